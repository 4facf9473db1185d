/* Start-up, and the `:` jumps between screens. */
#include "screens.h"

typedef struct {
    const Launch *launch;
    Session *session;
    GHashTable *identified; /* the sessions whose account has been asked for */
} App;

typedef struct {
    const char *name;
    void (*open)(Session *session);
    bool needs_session;
} Jump;

static void open_connections(G_GNUC_UNUSED Session *session) {
    /* It is the first screen, so only one with unsaved work can still be in the way. */
    screen_back();
}

static void open_buckets(Session *session) {
    bucket_browser_open(session, NULL);
}

static void open_transfers(G_GNUC_UNUSED Session *session) {
    transfers_open();
}

static const Jump jumps[] = {
    {"queues", queues_open, true},        {"topics", topics_open, true},
    {"buckets", open_buckets, true},      {"flows", flows_open, true},
    {"transfers", open_transfers, false}, {"connections", open_connections, false},
    {"validate", validate_open, true},    {0},
};

static bool switch_theme(const char *name, GError **error) {
    if (!theme_use(name, error)) {
        return false;
    }
    if (!theme_remember(error)) {
        return fail_within(error, "the theme lasts only until exit");
    }
    ui_toast(ROLE_GOOD, "The theme is now %s", name);
    return true;
}

static void theme_chosen(G_GNUC_UNUSED void *state, const char *name, G_GNUC_UNUSED bool listed) {
    g_autoptr(GError) error = NULL;
    if (!switch_theme(name, &error)) {
        ui_toast_error(error);
    }
}

static void pick_theme(void) {
    g_auto(GStrv) names = theme_names();
    g_autoptr(Pairs) items = pairs_new();
    for (char **name = names; *name; name++) {
        pairs_add(items, *name, g_str_equal(*name, theme_current()) ? "in use" : "");
    }
    picker_open(&(PickerSetup){
        .title = "Theme", .items = items, .current = theme_current(), .chosen = theme_chosen});
}

static GStrv jump_words(void) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const Jump *jump = jumps; jump->name; jump++) {
        g_strv_builder_add(words, jump->name);
    }
    g_strv_builder_add_many(words, "s3://", "theme", "q", NULL);
    return g_strv_builder_end(words);
}

static GStrv complete_jump(G_GNUC_UNUSED void *state, const char *before, size_t *start) {
    if (g_str_has_prefix(before, "theme ")) {
        *start = strlen("theme ");
        return theme_names();
    }
    return jump_words();
}

/* The start of a name is enough. */
static const Jump *find_jump(const char *word, GError **error) {
    for (const Jump *jump = jumps; jump->name; jump++) {
        if (g_ascii_strncasecmp(jump->name, word, strlen(word)) == 0) {
            return jump;
        }
    }
    g_auto(GStrv) words = jump_words();
    const char *nearest = text_nearest(word, (const char *const *)words);
    fail(error, ERROR_USAGE,
         nearest ? "there is no :%s; did you mean :%s?"
                 : "there is no :%s; try :queues, :buckets, :flows or an s3:// address",
         word, nearest);
    return NULL;
}

static bool is_bucket(const char *target) {
    return g_str_has_prefix(target, "s3://");
}

static bool is_queue(const char *target) {
    return g_str_has_prefix(target, "https://") || g_str_has_prefix(target, "http://") ||
           (g_str_has_prefix(target, "arn:") && strstr(target, ":sqs:"));
}

/* Goes where a `:` command or a command-line target says, such as "queues" or "s3://bucket/". */
static bool screens_jump(const char *target, GError **error) {
    if (g_strv_contains(CHOICES("q", "q!", "quit", "exit"), target)) {
        ui_quit();
        return true;
    }
    if (g_str_equal(target, "theme")) {
        pick_theme();
        return true;
    }
    if (g_str_has_prefix(target, "theme ")) {
        return switch_theme(strrchr(target, ' ') + 1, error);
    }
    const Jump *jump = NULL;
    if (!is_bucket(target) && !is_queue(target) && (jump = find_jump(target, error)) == NULL) {
        return false;
    }
    Session *current = screen_session(screen_top());
    if (current == NULL && (jump == NULL || jump->needs_session)) {
        return fail(error, ERROR_USAGE, "choose or create a connection first");
    }
    g_autoptr(Session) session = current ? session_ref(current) : NULL;
    /* Transfers are a glance aside, from which Esc should return. */
    if (jump == NULL || jump->open != open_transfers) {
        screen_unwind();
    }
    if (jump) {
        jump->open(session);
    } else if (is_bucket(target)) {
        bucket_browser_open(session, target);
    } else {
        queue_inspector_open(session, target);
    }
    return true;
}

static void jump_entered(G_GNUC_UNUSED void *state, const char *text) {
    g_autoptr(GError) error = NULL;
    g_autofree char *target = g_strstrip(g_strdup(text));
    if (*target && !screens_jump(target, &error)) {
        ui_toast_error(error);
    }
}

static void ask_where(G_GNUC_UNUSED void *state) {
    dialog_prompt(&(Prompt){.title = "Jump to",
                            .placeholder = "queues, topics, buckets, flows, s3://…, theme",
                            .complete = complete_jump,
                            .entered = jump_entered});
}

static bool identify(G_GNUC_UNUSED Task *task, void *session, GCancellable *cancellable,
                     GError **error) {
    return session_identify(session, cancellable, error) != NULL;
}

static void release_session(void *session) {
    session_unref(session);
}

/* Not on the first screen, where merely choosing a connection must not unlock a keyring or ask for
 * an MFA code. The demo has neither. */
static const char *account_of(void *state, Session *session) {
    static const TaskType task = {.work = identify, .free = release_session, .parallel = true};
    App *app = state;
    Screen *screen = screen_top();
    bool in_use = screen_below(screen) && !screen_is_dialog(screen);
    if ((in_use || app->launch->demo) && session_account(session) == NULL &&
        !g_hash_table_contains(app->identified, session)) {
        g_hash_table_add(app->identified, session_ref(session));
        while (screen_below(screen)) {
            screen = screen_below(screen);
        }
        task_start(screen, &task, session_ref(session));
    }
    return session_account(session);
}

static void start(void *state) {
    const App *app = state;
    const char *target = app->launch->target;
    connections_open(app->session);
    if (target == NULL) {
        return;
    }
    if (is_bucket(target)) {
        bucket_browser_open(app->session, target);
    } else if (is_queue(target)) {
        queue_inspector_open(app->session, target);
    } else if (app->launch->step) {
        stepper_open(app->session, NULL, target, app->launch->variables, NULL);
    } else {
        flow_wizard_open_file(app->session, target);
    }
}

static bool open_session(App *app, GError **error) {
    const Launch *launch = app->launch;
    if (launch->connection) {
        app->session = session_open_named(launch->connection, launch->overrides, error);
    } else if (launch->target || (launch->overrides && launch->overrides->count > 0)) {
        app->session = session_open(launch->overrides, error);
    } else {
        return true;
    }
    return app->session != NULL;
}

bool screens_run(const Launch *launch, GError **error) {
    App app = {.launch = launch};
    if (!open_session(&app, error)) {
        return false;
    }
    app.identified = g_hash_table_new_full(NULL, NULL, release_session, NULL);
    UiSetup setup = {.start = start,
                     .state = &app,
                     .demo = launch->demo,
                     .jump = ask_where,
                     .account = account_of};
    bool ran = ui_run(&setup, error);
    g_hash_table_unref(app.identified);
    session_unref(app.session);
    return ran;
}
