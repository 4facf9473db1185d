/* Creating a connection (fill in, validate, name, save) and editing one. The checklist covers the
 * form and ends when it is left, so no result outlives the settings that it was for. */
#include "connection_screens.h"
#include "resource_picker.h"

#include "penstock/service/connections.h"
#include "penstock/service/keyring.h"

typedef struct {
    Screen *screen;
    Form *form;
    Form *naming;    /* the dialog of the last step, while it is open */
    Pairs *replaces; /* NULL when creating */
    KeyringTrouble keyring;
    SaveListener listener;
} Draft;

typedef struct {
    Pairs *values;
    Pairs *replaces;
    bool hold_secret;
} Saving;

static bool is_about_naming(G_GNUC_UNUSED void *state, const Field *field) {
    return g_strv_contains(CHOICES("name", "description", "colour", "read_only"), field->name);
}

static bool is_on_form(void *state, const Field *field) {
    return ((Draft *)state)->replaces || !is_about_naming(state, field);
}

static bool check_value(void *state, const Field *field, const char *text, GError **error) {
    g_autoptr(Pairs) values = pairs_copy(form_values(((Draft *)state)->form));
    pairs_set(values, field->name, text);
    return connection_check_field(field, values, error);
}

/* Also catches what the form's own checks pass over: a secret that is needed and empty. */
static bool check_form(Draft *draft) {
    FIELDS_FOR_EACH (field, connection_fields) {
        g_autoptr(GError) error = NULL;
        if (is_on_form(draft, field) &&
            !connection_check_field(field, form_values(draft->form), &error)) {
            form_set_error(draft->form, field->name, error->message);
            return false;
        }
    }
    return true;
}

static Session *open_draft(Draft *draft) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Pairs) values = pairs_copy(form_values(draft->form));
    if (draft->replaces == NULL) {
        pairs_set(values, "name", "unsaved");
        pairs_set(values, "colour", NULL);
    }
    Session *session = check_form(draft) ? session_open(values, &error) : NULL;
    if (error) {
        form_set_error(draft->form, NULL, error->message);
    }
    return session;
}

static bool run_save(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable,
                     GError **error) {
    const Saving *saving = data;
    SaveOptions options = {saving->replaces, saving->hold_secret};
    return connections_save(saving->values, &options, cancellable, error);
}

static void saving_free(void *data) {
    Saving *saving = data;
    pairs_free(saving->values);
    pairs_free(saving->replaces);
    g_free(saving);
}

static void start_save(Draft *draft, bool hold_secret);

static void return_to_form(Draft *draft) {
    while (screen_top() != draft->screen) {
        screen_close(screen_top());
    }
}

static void take_way_round(void *state, int choice) {
    Draft *draft = state;
    if (choice == 0 || choice == 3) {
        start_save(draft, choice == 0);
        return;
    }
    return_to_form(draft);
    form_set(draft->form, "sign_in", choice == 1 ? "profile" : "environment");
    form_focus(draft->form, choice == 1 ? "profile" : "sign_in");
}

static void offer_ways_round(Draft *draft, const GError *error) {
    bool has_keys = text_equal(pairs_get(form_values(draft->form), "sign_in"), "keys") &&
                    !text_equal(pairs_get(form_values(draft->form), "type"), "kafka");
    const char *no_keys = has_keys ? NULL : "Kafka has no other way to sign in";
    const MenuItem items[] = {
        {"Hold the secret until exit", "h", "Saves the other settings", NULL},
        {"Use a profile", "p", "From ~/.aws", no_keys},
        {"Use the environment", "e", "Whatever the AWS CLI would use", no_keys},
        {"Try the keyring again", "r", NULL, NULL},
        {0},
    };
    bool locked = keyring_trouble(error) == KEYRING_LOCKED;
    dialog_menu(locked ? "The keyring is locked" : "There is no keyring",
                "A secret is never written to a file, so nothing is saved yet.", items,
                take_way_round, draft);
}

static void save_done(void *state, void *data, const GError *error) {
    Draft *draft = state;
    const Saving *saving = data;
    KeyringTrouble trouble = keyring_trouble(error);
    if (error == NULL) {
        const char *name = pairs_get(saving->values, "name");
        screen_close(draft->screen);
        draft->listener.saved(draft->listener.state, name);
        ui_toast(ROLE_GOOD, "Saved %s%s", name,
                 saving->hold_secret ? "; its secret is held until exit" : "");
    } else if ((trouble == KEYRING_ABSENT || trouble == KEYRING_LOCKED) && !saving->hold_secret) {
        offer_ways_round(draft, error);
    } else if (draft->naming && trouble == KEYRING_FINE) {
        form_set_error(draft->naming, NULL, error->message);
    } else {
        return_to_form(draft);
        form_set_error(draft->form, NULL, error->message);
    }
}

static const TaskType save_task = {.work = run_save, .done = save_done, .free = saving_free};

static void start_save(Draft *draft, bool hold_secret) {
    /* Starting again would cancel a save that may have gone through already. */
    if (!task_is_running(draft->screen, &save_task)) {
        Saving saving = {connection_tidy(form_values(draft->form)),
                         draft->replaces ? pairs_copy(draft->replaces) : NULL, hold_secret};
        task_start(draft->screen, &save_task, g_memdup2(&saving, sizeof saving));
    }
}

static void press_save(void *state, Form *form) {
    if (pairs_get(form_values(form), "name") == NULL) {
        form_set_error(form, "name", "a value is required");
    } else if (check_form(state)) {
        start_save(state, false);
    }
}

static void naming_changed(void *state, Form *naming, const Field *field) {
    form_set(((Draft *)state)->form, field->name, pairs_get(form_values(naming), field->name));
}

static void naming_gone(void *state) {
    ((Draft *)state)->naming = NULL;
}

static void go_on_to_save(void *state) {
    static const Button buttons[] = {{"Save", press_save, false}, {0}};
    static const FormType type = {.fields = connection_fields,
                                  .buttons = buttons,
                                  .check = check_value,
                                  .shown = is_about_naming,
                                  .changed = naming_changed};
    Draft *draft = state;
    if (draft->replaces) {
        return_to_form(draft);
        press_save(draft, draft->form);
        return;
    }
    draft->naming = form_open("Name it", &type, form_values(draft->form), draft);
    screen_keep(form_screen(draft->naming), draft, naming_gone);
}

static void press_validate(void *state, G_GNUC_UNUSED Form *form) {
    g_autoptr(Session) session = open_draft(state);
    if (session) {
        validate_open_draft(session, go_on_to_save, state);
    }
}

static bool can_pick(G_GNUC_UNUSED void *state, const Field *field) {
    return resource_picker_serves(field) || g_str_equal(field->name, "profile");
}

static void pick(void *state, Form *form, const Field *field) {
    if (g_str_equal(field->name, "profile")) {
        g_autoptr(Pairs) profiles = connections_profiles();
        field_picker_open(form, field, profiles);
        return;
    }
    g_autoptr(Session) session = field->type == FIELD_REGION ? NULL : open_draft(state);
    if (session || field->type == FIELD_REGION) {
        resource_picker_open(form, field, session);
    }
}

static GStrv complete(void *state, const Field *field, const char *before, size_t *start) {
    return field->type == FIELD_FILE ? complete_path(state, before, start) : NULL;
}

static char *preview(void *state, const Field *field, const char *text) {
    bool has_saved = pairs_get(form_values(((Draft *)state)->form), CONNECTION_SECRET_ID);
    return field->type == FIELD_SECRET && has_saved && text_is_empty(text)
               ? g_strdup("Leave it empty to keep the saved one.")
               : NULL;
}

static bool check_keyring(G_GNUC_UNUSED Task *task, G_GNUC_UNUSED void *data,
                          GCancellable *cancellable, GError **error) {
    return keyring_check(cancellable, error);
}

static void keyring_checked(void *state, G_GNUC_UNUSED void *data, const GError *error) {
    ((Draft *)state)->keyring = keyring_trouble(error);
}

static const TaskType keyring_task = {.work = check_keyring, .done = keyring_checked};

static void draw(void *state, Rect area) {
    Draft *draft = state;
    Rect inside = rect_inset(draw_box(area, "Settings", true), 1, 0);
    if (task_is_running(draft->screen, &save_task)) {
        draw_box_note(area, ROLE_ACCENT, "saving" GLYPH_MORE);
    } else if (draft->replaces == NULL) {
        draw_box_note(area, ROLE_MUTED,
                      "fill in " GLYPH_ARROW " validate " GLYPH_ARROW " name " GLYPH_ARROW " save");
    }
    g_autoptr(Pairs) values = connection_tidy(form_values(draft->form));
    bool wants_secret =
        text_equal(pairs_get(values, "sign_in"), "keys") || pairs_get(values, "kafka_user");
    if (draft->keyring != KEYRING_FINE && wants_secret) {
        draw_textf(rect_cut_bottom(&inside, 1), ROLE_WARNING,
                   GLYPH_WARNING " %s: use a profile or the environment, or hold it until exit.",
                   draft->keyring == KEYRING_LOCKED ? "Keyring locked" : "No keyring");
    }
    form_draw(draft->form, inside, true);
}

static bool input(void *state, const Input *event) {
    return form_input(((Draft *)state)->form, event);
}

static const char *unsaved(void *state) {
    return form_is_changed(((Draft *)state)->form) ? "The connection has not been saved." : NULL;
}

static void draft_free(void *state) {
    Draft *draft = state;
    form_free(draft->form);
    pairs_free(draft->replaces);
    g_free(draft);
}

static const ScreenType form_screen_type = {.title = "New connection",
                                            .actions = (const Action[]){{0}},
                                            .draw = draw,
                                            .input = input,
                                            .unsaved = unsaved,
                                            .free = draft_free};

static void open_form(const Pairs *values, const char *replaces, SaveListener listener) {
    static const Button creating[] = {{"Validate", press_validate, false}, {0}};
    static const Button editing[] = {
        {"Save", press_save, false}, {"Validate", press_validate, false}, {0}};
    FormType type = {.fields = connection_fields,
                     .buttons = replaces ? editing : creating,
                     .check = check_value,
                     .preview = preview,
                     .complete = complete,
                     .can_pick = can_pick,
                     .pick = pick,
                     .shown = is_on_form};
    Draft *draft = g_new(Draft, 1);
    *draft = (Draft){.replaces = replaces ? pairs_copy(values) : NULL, .listener = listener};
    draft->form = form_new(&type, values, draft);
    draft->screen = screen_push(&form_screen_type, draft, NULL);
    /* The header must not name a connection that the form has nothing to do with. */
    screen_set_session(draft->screen, NULL);
    if (replaces) {
        screen_set_title(draft->screen, "Edit %s", replaces);
    } else if (text_equal(pairs_get(values, "sign_in"), "keys")) {
        form_focus(draft->form, pairs_get(values, "access_key") ? "region" : "access_key");
    }
    task_start(draft->screen, &keyring_task, NULL);
}

void connection_form_create(const Pairs *values, SaveListener listener) {
    open_form(values, NULL, listener);
}

void connection_form_edit(const Pairs *values, SaveListener listener) {
    open_form(values, pairs_get(values, "name"), listener);
}
