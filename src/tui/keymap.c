/* Which keys apply now, and what they do. */
#include "stack.h"

static struct {
    const Action *tables[8];
    size_t count;
    bool typing;
} hints;

void keymap_reset_hints(void) {
    hints.count = 0;
    hints.typing = false;
}

void screen_hint(const Action *keys) {
    if (hints.count < G_N_ELEMENTS(hints.tables)) {
        hints.tables[hints.count++] = keys;
    }
}

void screen_hint_typing(void) {
    hints.typing = true;
}

char *action_key(const Action *action) {
    return g_strndup(action->key, strcspn(action->key, " "));
}

static void go_back(G_GNUC_UNUSED void *state) {
    screen_back();
}

static void jump(G_GNUC_UNUSED void *state) {
    loop_setup()->jump(loop_setup()->state);
}

static void quit(G_GNUC_UNUSED void *state) {
    ui_quit();
}

static bool on_screen(G_GNUC_UNUSED void *state) {
    return !screen_top()->type->dialog;
}

static bool can_go_back(void *state) {
    return on_screen(state) && screen_top()->below;
}

static bool on_dialog(void *state) {
    return !on_screen(state);
}

static bool can_jump(void *state) {
    return on_screen(state) && loop_setup()->jump;
}

static bool typing_on_screen(void *state) {
    return on_screen(state) && hints.typing;
}

static const Action global_actions[] = {
    {.key = "Esc", .label = "back", .run = go_back, .shown = can_go_back},
    {.key = "Esc", .label = "close", .run = go_back, .shown = on_dialog},
    {.key = ":", .label = "jump", .run = jump, .shown = can_jump},
    {.key = "F1", .label = "help", .run = help_open, .shown = typing_on_screen},
    {.key = "? F1", .label = "help", .run = help_open, .shown = on_screen},
    {.key = "q", .label = "quit", .run = quit, .shown = on_screen},
    {0},
};

static bool is_shown(const Action *action) {
    return action->shown == NULL || action->shown(screen_top()->state);
}

static const char *why_disabled(const Action *action) {
    const Screen *screen = screen_top();
    if (action->writes && screen->session && !session_check_writable(screen->session, NULL)) {
        return "this connection is read-only";
    }
    return action->disabled ? action->disabled(screen->state) : NULL;
}

static const Action *find(const Action *actions, const Input *input) {
    for (const Action *action = actions; action && action->key; action++) {
        if (input_is(input, action->key) && is_shown(action)) {
            return action;
        }
    }
    return NULL;
}

void keymap_dispatch(const Input *input) {
    const Screen *screen = screen_top();
    if (frame_click(input) || (screen->type->input && screen->type->input(screen->state, input)) ||
        screen != screen_top()) {
        return;
    }
    const Action *action = find(screen->type->actions, input);
    action = action ? action : find(global_actions, input);
    if (action == NULL || action->run == NULL) {
        return;
    }
    const char *reason = why_disabled(action);
    if (reason) {
        ui_toast(ROLE_WARNING, "%s is unavailable: %s", action->label ? action->label : input->key,
                 reason);
    } else {
        action->run(screen->state);
    }
}

/* Whether a widget's hint, among the first `count`, takes the action's key. */
static bool is_taken(const Action *action, size_t count) {
    g_autofree char *key = action_key(action);
    bool taken = hints.typing && (strlen(key) == 1 || g_str_equal(key, "Space"));
    for (size_t i = 0; i < count && !taken; i++) {
        taken = find(hints.tables[i], &(Input){.key = key}) != NULL;
    }
    return taken;
}

void keymap_visit_screen(KeyVisitor visit, void *data) {
    for (const Action *action = screen_top()->type->actions; action && action->key; action++) {
        if (is_shown(action) && !is_taken(action, hints.count)) {
            visit(action, why_disabled(action), data);
        }
    }
    for (size_t i = 0; i < hints.count; i++) {
        for (const Action *action = hints.tables[i]; action->key; action++) {
            visit(action, NULL, data);
        }
    }
}

void keymap_visit_global(KeyVisitor visit, void *data) {
    for (const Action *action = global_actions; action->key; action++) {
        g_autofree char *key = action_key(action);
        if (is_shown(action) && !is_taken(action, hints.count) &&
            find(screen_top()->type->actions, &(Input){.key = key}) == NULL) {
            visit(action, NULL, data);
        }
    }
}
