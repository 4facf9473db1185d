/* The first screen: saved connections, and the ways in that the AWS CLI already has. */
#include "connections_state.h"
#include "resource_picker.h"

#include "penstock/aws/chain.h"
#include "penstock/service/connections.h"
#include "penstock/service/key_file.h"

static const char *selected_name(const Connections *list) {
    return pairs_get(connections_selected(list), "name");
}

static gboolean has_name(const void *values, const void *name) {
    return text_equal(pairs_get(values, "name"), name);
}

/* Its row says where it really goes, which flags may have changed. */
static void show_launched(Connections *list) {
    const char *name = session_name(list->launched);
    guint row = list->rows->len;
    if (!g_ptr_array_find_with_equal_func(list->rows, name, has_name, &row)) {
        g_ptr_array_add(list->rows, pairs_of("name", name, NULL));
    }
    const AwsSettings *settings = aws_client_settings(session_client(list->launched));
    pairs_set(list->rows->pdata[row], "region", settings->region);
    pairs_set(list->rows->pdata[row], "endpoint_url", settings->endpoints[AWS_S3]);
}

static bool is_launched(const Connections *list, const char *name) {
    return list->launched && text_equal(session_name(list->launched), name);
}

/* Once the connection has changed, the session that was opened from it is out of date. */
static void forget(Connections *list, const char *name) {
    if (is_launched(list, name)) {
        g_clear_pointer(&list->launched, session_unref);
    }
    if (connections_is_current(list, name)) {
        screen_set_session(list->screen, NULL);
    }
}

static void reload(void *state) {
    Connections *list = state;
    g_clear_pointer(&list->rows, g_ptr_array_unref);
    g_clear_error(&list->problem);
    list->rows = connections_survey(&list->problem);
    if (list->launched) {
        show_launched(list);
    }
    table_reload(list->table, list->rows->len);
}

static void open_buckets(Session *session) {
    bucket_browser_open(session, NULL);
}

static const Destination destinations[] = {queues_open, open_buckets, topics_open, flows_open,
                                           validate_open};

static void destination_chosen(void *state, int index) {
    destinations[index](screen_session(((Connections *)state)->screen));
}

static void go_on(Connections *list) {
    Session *session = screen_session(list->screen);
    if (list->heading) {
        list->heading(session);
        return;
    }
    bool kafka = session_connection(session)->type == CONNECTION_KAFKA;
    const char *no_aws = kafka ? "this connection is only for Kafka" : NULL;
    const MenuItem items[] = {
        {"Queues", "1", "Depths, dead letters, messages", no_aws},
        {"Buckets", "2", "Browse, preview, copy", no_aws},
        {"Topics", "3", "Subscriptions, publish", no_aws},
        {"Flows", "4", "Build, step through, run", NULL},
        {"Validate", "v", "Check that it works", NULL},
        {0},
    };
    dialog_menu(session_name(session), NULL, items, destination_chosen, list);
}

static bool make_current(Connections *list, const char *name) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Session) session = is_launched(list, name) ? session_ref(list->launched)
                                                         : session_open_named(name, NULL, &error);
    if (session == NULL) {
        dialog_error("Cannot open it", error);
        return false;
    }
    screen_set_session(list->screen, session);
    return true;
}

static void secret_held(void *state) {
    if (make_current(state, selected_name(state))) {
        go_on(state);
    }
}

static void ask_for_secret(void *state) {
    secret_prompt_open(connections_selected(state), secret_held, state);
}

static void press_secret(void *state) {
    ((Connections *)state)->heading = NULL;
    ask_for_secret(state);
}

static bool find_secret(G_GNUC_UNUSED Task *task, void *values, GCancellable *cancellable,
                        GError **error) {
    g_autoptr(Pairs) secrets = connections_read_secrets(values, cancellable, error);
    return secrets != NULL;
}

static void secret_sought(void *state, void *values, const GError *error) {
    Connections *list = state;
    if (screen_top() != list->screen ||
        !text_equal(selected_name(list), pairs_get(values, "name"))) {
        return;
    }
    if (error == NULL) {
        go_on(list);
        return;
    }
    ask_for_secret(list);
    ui_toast(ROLE_WARNING, "%s", error->message);
}

static const TaskType secret_task = {
    .work = find_secret, .done = secret_sought, .free = (GDestroyNotify)pairs_free};

/* The current session is kept, so that an MFA code is not asked for again. */
static void enter(Connections *list, Destination heading) {
    list->heading = heading;
    if (!connections_is_current(list, selected_name(list)) &&
        !make_current(list, selected_name(list))) {
        return;
    }
    if (pairs_get(connections_selected(list), CONNECTION_SECRET_ID) && heading != validate_open) {
        task_start(list->screen, &secret_task, pairs_copy(connections_selected(list)));
    } else {
        go_on(list);
    }
}

static void press_open(void *state) {
    enter(state, NULL);
}

static void press_queues(void *state) {
    enter(state, queues_open);
}

static void press_buckets(void *state) {
    enter(state, open_buckets);
}

static void press_topics(void *state) {
    enter(state, topics_open);
}

static void press_flows(void *state) {
    enter(state, flows_open);
}

static void press_validate(void *state) {
    enter(state, validate_open);
}

static void saved(void *state, const char *name) {
    Connections *list = state;
    forget(list, name);
    forget(list, list->edited);
    reload(list);
    table_set_filter(list->table, "");
    table_select_key(list->table, name);
    make_current(list, name);
}

static void press_new(void *state) {
    g_autoptr(Pairs) values = pairs_of("type", "aws", "sign_in", "keys", NULL);
    connection_form_create(values, (SaveListener){saved, state});
}

static Pairs *selected_as_saved(const Connections *list) {
    g_autoptr(GError) error = NULL;
    Pairs *values = connections_get(selected_name(list), &error);
    if (values == NULL) {
        ui_toast_error(error);
    }
    return values;
}

static void press_edit(void *state) {
    Connections *list = state;
    g_autoptr(Pairs) values = selected_as_saved(list);
    if (values) {
        g_free(list->edited);
        list->edited = g_strdup(selected_name(list));
        connection_form_edit(values, (SaveListener){saved, state});
    }
}

static void press_duplicate(void *state) {
    g_autoptr(Pairs) values = selected_as_saved(state);
    if (values == NULL) {
        return;
    }
    const char *name = pairs_get(values, "name");
    g_autofree char *copy =
        name ? g_strconcat(name, "-copy", NULL) : g_strdup(pairs_get(values, "profile"));
    pairs_set(values, "name", copy);
    connection_form_create(values, (SaveListener){saved, state});
}

static bool read_key_file(G_GNUC_UNUSED Task *task, void *values,
                          G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) keys = key_file_read(pairs_get(values, "path"), error);
    pairs_set(values, "path", NULL);
    pairs_add_all(values, keys);
    return keys != NULL;
}

static void key_file_done(void *state, void *values, const GError *error) {
    if (error) {
        dialog_error("Import", error);
    } else {
        connection_form_create(values, (SaveListener){saved, state});
    }
}

static void import_from(void *state, const char *path) {
    static const TaskType import_task = {
        .work = read_key_file, .done = key_file_done, .free = (GDestroyNotify)pairs_free};
    /* A lone hyphen would be standard input, which is the keyboard. */
    task_start(((Connections *)state)->screen, &import_task,
               pairs_of("path", g_str_equal(path, "-") ? "./-" : path, "type", "aws", "sign_in",
                        "keys", NULL));
}

static void press_import(void *state) {
    dialog_prompt(&(Prompt){.title = "Import a key",
                            .text = "The .csv file that the IAM console gave you:",
                            .placeholder = "~/Downloads/me_accessKeys.csv",
                            .complete = complete_path,
                            .entered = import_from,
                            .state = state});
}

static bool run_remove(G_GNUC_UNUSED Task *task, void *name, GCancellable *cancellable,
                       GError **error) {
    return connections_remove(name, cancellable, error);
}

static void removed(void *state, void *name, const GError *error) {
    if (error) {
        ui_toast_error(error);
    } else {
        forget(state, name);
        ui_toast(ROLE_GOOD, "Deleted %s", (const char *)name);
    }
    reload(state);
}

static void remove_selected(void *state) {
    static const TaskType remove_task = {
        .work = run_remove, .done = removed, .free = g_free, .parallel = true};
    task_start(((Connections *)state)->screen, &remove_task, g_strdup(selected_name(state)));
}

static void press_delete(void *state) {
    g_autofree char *text = g_strdup_printf(
        "Delete %s%s? Nothing changes on the server, but flows that name it will fail.",
        selected_name(state),
        pairs_get(connections_selected(state), CONNECTION_SECRET_ID) ? " and its secret" : "");
    dialog_confirm("Delete connection", text, "Delete", remove_selected, state);
}

static const char *needs_row(void *state) {
    return connections_selected(state) ? NULL : "no connection is selected; press n to make one";
}

static const char *needs_saved(void *state) {
    if (connections_selected(state) && !connections_is_saved_name(selected_name(state))) {
        return "this one is the AWS CLI's; press c to save a connection that uses it";
    }
    return needs_row(state);
}

static const char *needs_secret(void *state) {
    return pairs_get(connections_selected(state), CONNECTION_SECRET_ID)
               ? NULL
               : "it has no secret of its own";
}

static const Action actions[] = {
    {"Enter", "open", "Make it the current connection, and go on.", press_open,
     .disabled = needs_row},
    {"n", "new", "Fill in, validate, name and save a connection.", .run = press_new},
    {"v", "validate", "Check that it works, changing nothing.", press_validate,
     .disabled = needs_row},
    {"e", "edit", "Change or rename it.", press_edit, .disabled = needs_saved},
    {"i", "import", "Start from the IAM console's key .csv.", .run = press_import},
    {"D d Del", "delete", "Delete it, with its secret.", press_delete, .disabled = needs_saved},
    {"c", "duplicate", "Start a new connection from this one.", press_duplicate,
     .disabled = needs_row},
    {"1", "queues", "Open its queues.", press_queues, .disabled = needs_row},
    {"2", "buckets", "Open its buckets.", press_buckets, .disabled = needs_row},
    {"3", "topics", "Open its topics.", press_topics, .disabled = needs_row},
    {"4", "flows", "Open the flows, on this connection.", press_flows, .disabled = needs_row},
    {"s", NULL, "Type its secret, to be held until exit.", press_secret, .disabled = needs_secret},
    {"Ctrl-R r", NULL, "Read the connections and ~/.aws again.", .run = reload},
    {0},
};

static bool input(void *state, const Input *event) {
    return table_input(((Connections *)state)->table, event);
}

static void connections_free(void *state) {
    Connections *list = state;
    table_free(list->table);
    session_unref(list->launched);
    g_free(list->edited);
    g_ptr_array_unref(list->rows);
    g_clear_error(&list->problem);
    g_free(list);
}

void connections_open(Session *session) {
    static const ScreenType type = {.title = "Connections",
                                    .actions = actions,
                                    .draw = connections_draw,
                                    .input = input,
                                    .resume = reload,
                                    .free = connections_free};
    credentials_set_mfa_prompt(mfa_prompt_ask);
    Connections *list = g_new0(Connections, 1);
    list->table = table_new(&connections_table, list);
    list->launched = session ? session_ref(session) : NULL;
    g_autofree char *usual = connections_usual_name();
    g_autoptr(Session) first = session ? session_ref(session) : NULL;
    if (first == NULL && usual) {
        first = session_open_named(usual, NULL, NULL);
    }
    list->screen = screen_push(&type, list, first);
    reload(list);
    if (first) {
        table_select_key(list->table, session_name(first));
    }
}
