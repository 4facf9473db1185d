/* The first screen: saved connections, and the ways in that the AWS CLI already has. */
#include "connection_screens.h"
#include "resource_picker.h"

#include "penstock/aws/chain.h"
#include "penstock/service/connections.h"
#include "penstock/service/key_file.h"

enum {
    COLUMN_NAME,
    COLUMN_SIGN_IN,
    COLUMN_REGION,
    COLUMN_SERVER,
    COLUMN_ACCESS,
    COLUMN_DESCRIPTION,
};

enum {
    DETAILS_HEIGHT = 6,
    LABEL_WIDTH = 10,
};

typedef void (*Destination)(Session *session);

typedef struct {
    Screen *screen;
    Table *table;
    GPtrArray *rows;     /* of Pairs, from connections_survey() */
    GError *problem;     /* with a file that the rows come from */
    Destination heading; /* where to go once the selected connection has its secret */
} Connections;

static const Pairs *selected(const Connections *list) {
    gssize row = table_selected(list->table);
    return row < 0 ? NULL : list->rows->pdata[row];
}

static const char *selected_name(const Connections *list) {
    return pairs_get(selected(list), "name");
}

static bool is_current(const Connections *list, const char *name) {
    Session *session = screen_session(list->screen);
    return session && text_equal(session_name(session), name);
}

static void reload(void *state) {
    Connections *list = state;
    g_clear_pointer(&list->rows, g_ptr_array_unref);
    g_clear_error(&list->problem);
    list->rows = connections_survey(&list->problem);
    table_reload(list->table, list->rows->len);
}

static Role cell(void *state, size_t row, int column, GString *out) {
    const Pairs *values = ((Connections *)state)->rows->pdata[row];
    g_autofree char *sign_in =
        column == COLUMN_SIGN_IN ? connection_describe_sign_in(values) : NULL;
    const char *server = connection_describe_server(values);
    const char *texts[] = {
        [COLUMN_NAME] = pairs_get(values, "name"),
        [COLUMN_SIGN_IN] = sign_in,
        [COLUMN_REGION] = pairs_get(values, "region"),
        [COLUMN_SERVER] = strstr(server, "://") ? strstr(server, "://") + 3 : server,
        [COLUMN_ACCESS] = connection_is_on(values, "read_only") ? "read-only" : NULL,
        [COLUMN_DESCRIPTION] = pairs_get(values, "description"),
    };
    static const Role roles[] = {ROLE_STRONG, ROLE_TEXT,    ROLE_TEXT,
                                 ROLE_TEXT,   ROLE_WARNING, ROLE_MUTED};
    g_string_append(out, texts[column] ? texts[column] : "");
    return roles[column];
}

static bool draw_name(void *state, size_t row, int column, Rect area) {
    const Connections *list = state;
    const Pairs *values = list->rows->pdata[row];
    const char *name = pairs_get(values, "name");
    const char *colour = pairs_get(values, "colour");
    if (column == COLUMN_NAME) {
        draw_span(&area, ROLE_GOOD, is_current(list, name) ? GLYPH_ON " " : "  ");
        draw_span(&area, colour ? role_of_colour(colour) : ROLE_STRONG, name);
    }
    return column == COLUMN_NAME;
}

static void draw_details(const Pairs *values, Rect area) {
    Rect inside = rect_inset(draw_box(area, pairs_get(values, "name"), false), 1, 0);
    g_autofree char *sign_in = connection_describe_sign_in(values);
    g_autoptr(GString) defaults = g_string_new(NULL);
    for (const char *const *name = CHOICES("bucket", "queue", "topic", "kafka_brokers", "proxy");
         *name; name++) {
        if (pairs_get(values, *name)) {
            g_string_append_printf(defaults, "%s%s %s", defaults->len ? ", " : "",
                                   fields_find(connection_fields, *name)->label,
                                   pairs_get(values, *name));
        }
    }
    const char *lines[][2] = {{"About", pairs_get(values, "description")},
                              {"Signs in", sign_in},
                              {"Server", connection_describe_server(values)},
                              {"Uses", defaults->str}};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        if (!text_is_empty(lines[i][1])) {
            draw_labelled(&inside, LABEL_WIDTH, lines[i][0], ROLE_TEXT, lines[i][1]);
        }
    }
}

static void draw_notice(Rect *area, Role role, const char *text) {
    Rect strip = rect_cut_top(area, draw_wrapped_height(area->width - 2, text));
    draw_wrapped(rect_inset(strip, 1, 0), role, text);
}

static void draw(void *state, Rect area) {
    Connections *list = state;
    if (ui_is_demo()) {
        draw_notice(
            &area, ROLE_ACCENT,
            "Welcome to a made-up shop on a server inside Penstock. Try anything: it is all "
            "thrown away on exit. Press Enter to look around.");
    }
    if (list->problem) {
        draw_notice(&area, ROLE_ERROR, list->problem->message);
    }
    if (selected(list) && area.height > 2 * DETAILS_HEIGHT) {
        draw_details(selected(list), rect_cut_bottom(&area, DETAILS_HEIGHT));
    }
    table_draw(list->table, area, "Connections", true);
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
    const char *no_aws = kafka ? "This connection is only for Kafka" : NULL;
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
    g_autoptr(Session) session = session_open_named(name, NULL, &error);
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
    secret_prompt_open(selected(state), secret_held, state);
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

/* The current session is kept, with its command-line overrides and any MFA login. */
static void enter(Connections *list, Destination heading) {
    list->heading = heading;
    if (!is_current(list, selected_name(list)) && !make_current(list, selected_name(list))) {
        return;
    }
    if (pairs_get(selected(list), CONNECTION_SECRET_ID) && heading != validate_open) {
        task_start(list->screen, &secret_task, pairs_copy(selected(list)));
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
    reload(list);
    table_set_filter(list->table, "");
    table_select_key(list->table, name);
    screen_set_session(list->screen, NULL);
    make_current(list, name);
}

static void press_new(void *state) {
    g_autoptr(Pairs) values = pairs_of("type", "aws", "sign_in", "keys", NULL);
    connection_form_create(values, (SaveListener){saved, state});
}

static void press_edit(void *state) {
    connection_form_edit(selected(state), (SaveListener){saved, state});
}

static void press_duplicate(void *state) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Pairs) values = connections_get(selected_name(state), &error);
    if (values == NULL) {
        ui_toast_error(error);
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
    Connections *list = state;
    reload(list);
    if (error) {
        ui_toast_error(error);
        return;
    }
    if (is_current(list, name)) {
        screen_set_session(list->screen, NULL);
    }
    ui_toast(ROLE_GOOD, "Deleted %s", (const char *)name);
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
        pairs_get(selected(state), CONNECTION_SECRET_ID) ? " and its secret" : "");
    dialog_confirm("Delete connection", text, "Delete", remove_selected, state);
}

static const char *needs_row(void *state) {
    return selected(state) ? NULL : "No connection is selected; press n to make one";
}

static const char *needs_saved(void *state) {
    if (selected(state) && !connections_is_saved_name(selected_name(state))) {
        return "This one is the AWS CLI's; press c to save a connection that uses it";
    }
    return needs_row(state);
}

static const char *needs_secret(void *state) {
    return pairs_get(selected(state), CONNECTION_SECRET_ID) ? NULL : "It has no secret of its own";
}

static const Action actions[] = {
    {"Enter", "open", "Make it the current connection, and go on.", press_open,
     .disabled = needs_row},
    {"n", "new", "Fill in, validate, name and save a connection.", .run = press_new},
    {"v", "validate", "Check that it works, changing nothing.", press_validate,
     .disabled = needs_row},
    {"e", "edit", "Change or rename it.", press_edit, .disabled = needs_saved},
    {"i", "import", "Start from the IAM console's key .csv.", .run = press_import},
    {"d Del", "delete", "Delete it, with its secret.", press_delete, .disabled = needs_saved},
    {"c", "duplicate", "Start a new connection from this one.", press_duplicate,
     .disabled = needs_row},
    {"1", "queues", "Open its queues.", press_queues, .disabled = needs_row},
    {"2", "buckets", "Open its buckets.", press_buckets, .disabled = needs_row},
    {"3", "topics", "Open its topics.", press_topics, .disabled = needs_row},
    {"4", "flows", "Open the flows, on this connection.", press_flows, .disabled = needs_row},
    {"s", NULL, "Type its secret, to be held until exit.", press_secret, .disabled = needs_secret},
    {"r", NULL, "Read the connections and ~/.aws again.", .run = reload},
    {0},
};

static bool input(void *state, const Input *event) {
    return table_input(((Connections *)state)->table, event);
}

static void connections_free(void *state) {
    Connections *list = state;
    table_free(list->table);
    g_ptr_array_unref(list->rows);
    g_clear_error(&list->problem);
    g_free(list);
}

static const Column columns[] = {
    [COLUMN_NAME] = {"Name", .width = 18, .flex = 2},
    [COLUMN_SIGN_IN] = {"Signs in", .width = 14, .flex = 2, .drop = 2},
    [COLUMN_REGION] = {"Region", .width = 14},
    [COLUMN_SERVER] = {"Server", .width = 12, .flex = 2, .drop = 1},
    [COLUMN_ACCESS] = {"Access", .width = 9},
    [COLUMN_DESCRIPTION] = {"Description", .width = 20, .flex = 4, .drop = 3},
    {0},
};

void connections_open(Session *session) {
    static const TableType table_type = {
        .columns = columns,
        .cell = cell,
        .draw_cell = draw_name,
        .noun = "connection",
        .advice = "Press n to make one, or i to import the IAM console's key .csv. To look around "
                  "without an account, run 'penstock --demo'."};
    static const ScreenType type = {.title = "Connections",
                                    .actions = actions,
                                    .draw = draw,
                                    .input = input,
                                    .resume = reload,
                                    .free = connections_free};
    credentials_set_mfa_prompt(mfa_prompt_ask);
    Connections *list = g_new0(Connections, 1);
    list->table = table_new(&table_type, list);
    list->screen = screen_push(&type, list, session);
    reload(list);
    if (session) {
        table_select_key(list->table, session_name(session));
    }
}
