/* What surrounds every screen: header, breadcrumbs, toast and footer. */
#include "canvas.h"
#include "stack.h"

#include "penstock/base/text.h"

enum {
    TOAST_SECONDS = 8,
    TOAST_LINES = 4,
    KEY_GAP = 2
};

/* Something that can be clicked: a key in the footer, or a breadcrumb. */
typedef struct {
    Rect area;
    const Action *action;
    const Screen *screen;
} Target;

typedef struct {
    const Action *action;
    bool disabled;
} FooterKey;

static Target targets[96];
static size_t target_count;

static struct {
    char *text;
    Role role;
    guint timer;
} toast;

void frame_clear_toast(void) {
    g_clear_pointer(&toast.text, g_free);
    g_clear_handle_id(&toast.timer, g_source_remove);
}

static gboolean fade_toast(G_GNUC_UNUSED void *unused) {
    frame_clear_toast();
    ui_redraw();
    return G_SOURCE_REMOVE;
}

void ui_toast(Role role, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    frame_clear_toast();
    toast.text = text;
    toast.role = role;
    if (role == ROLE_GOOD || role == ROLE_TEXT) {
        toast.timer = g_timeout_add_seconds(TOAST_SECONDS, fade_toast, NULL);
    }
    ui_redraw();
}

void ui_toast_error(const GError *error) {
    ui_toast(ROLE_ERROR, "%s", error->message);
}

static void draw_toast(Rect body) {
    if (toast.text == NULL) {
        return;
    }
    int height = draw_wrapped_height(body.width - 4, toast.text);
    Rect area = rect_cut_bottom(&body, MIN(height, TOAST_LINES));
    draw_fill(area, ROLE_INPUT);
    area = rect_inset(area, 1, 0);
    const char *glyph = toast.role == ROLE_GOOD      ? GLYPH_GOOD
                        : toast.role == ROLE_WARNING ? GLYPH_WARNING
                        : toast.role == ROLE_ERROR   ? GLYPH_BAD
                                                     : GLYPH_POINTER;
    draw_text(rect_cut_left(&area, 2), toast.role, glyph);
    draw_wrapped(area, toast.role, toast.text);
}

static void add_target(Target target) {
    if (target_count < G_N_ELEMENTS(targets)) {
        targets[target_count++] = target;
    }
}

static void go_back_to(const Screen *screen) {
    for (Screen *before = NULL; screen_top() != screen && screen_top() != before;) {
        before = screen_top();
        screen_back();
        if (screen_top()->below == before) {
            return; /* it is asking about unsaved work */
        }
    }
}

bool frame_click(const Input *input) {
    for (size_t i = 0; input->kind == INPUT_CLICK && i < target_count; i++) {
        if (!rect_contains(targets[i].area, input->x, input->y)) {
            continue;
        }
        if (targets[i].action) {
            g_autofree char *key = action_key(targets[i].action);
            ui_press(key);
        } else if (!screen_top()->type->dialog) {
            go_back_to(targets[i].screen);
        }
        return true;
    }
    return false;
}

static void draw_badge(Rect *line, Role role, const char *text) {
    draw_text(rect_cut_right(line, draw_width(text)), role, text);
    rect_cut_right(line, 1);
}

static void draw_header(Rect line, Session *session) {
    const Connection *connection = session ? session_connection(session) : NULL;
    draw_fill(line, role_of_colour(connection ? connection->colour : NULL));
    if (ui_is_demo()) {
        draw_badge(&line, ROLE_MATCH,
                   line.width >= 80 && !(connection && connection->read_only)
                       ? " DEMO: thrown away on exit "
                       : " DEMO ");
    }
    if (connection && connection->read_only) {
        draw_badge(&line, ROLE_INPUT, " READ-ONLY ");
    }
    if (line.width >= 50 || session == NULL) {
        draw_span(&line, ROLE_STRONG, " Penstock ");
        draw_span(&line, ROLE_TEXT, "│");
    }
    if (session == NULL) {
        draw_span(&line, ROLE_TEXT, " no connection chosen");
        return;
    }
    draw_spanf(&line, ROLE_STRONG, " %s", session_name(session));
    const UiSetup *setup = loop_setup();
    const char *account = setup->account ? setup->account(setup->state, session) : NULL;
    if (!text_is_empty(account)) {
        draw_spanf(&line, ROLE_TEXT, " · %s", account);
    }
    draw_spanf(&line, ROLE_TEXT, " · %s", session_region(session));
}

/* `room` is what is left for this crumb and those before it; the oldest give way. */
static void draw_crumb(Rect *line, const Screen *screen, int room) {
    const Screen *below = screen->below;
    while (below && below->type->dialog) {
        below = below->below;
    }
    room -= draw_width(screen->title) + 3;
    if (below && room >= draw_width(below->title) + (below->below ? 4 : 0)) {
        draw_crumb(line, below, room);
        draw_span(line, ROLE_BORDER, " › ");
    } else if (below) {
        draw_span(line, ROLE_BORDER, "… › ");
    }
    Rect area = rect_cut_left(line, draw_width(screen->title));
    draw_text_tail(area, screen == stack_base() ? ROLE_STRONG : ROLE_MUTED, screen->title);
    add_target((Target){.area = area, .screen = screen});
}

static void draw_breadcrumbs(Rect line) {
    line = rect_inset(line, 1, 0);
    g_autoptr(GPtrArray) labels = tasks_background_labels();
    if (labels->len > 0) {
        g_autofree char *text = g_strdup_printf(GLYPH_ON " %u running", labels->len);
        draw_badge(&line, ROLE_ACCENT, text);
    }
    if (stack_base()) {
        draw_crumb(&line, stack_base(), line.width);
    }
}

static int key_width(FooterKey key) {
    g_autofree char *name = action_key(key.action);
    return draw_width(name) + 1 + draw_width(key.action->label) + (key.disabled ? 2 : 0);
}

/* These two keep their place beside the global keys, however many others a screen has. */
static bool is_pinned(const Action *action) {
    g_autofree char *key = action_key(action);
    return g_str_equal(key, "/") || g_str_equal(key, "Esc");
}

static void list_key(const Action *action, const char *disabled, void *keys) {
    FooterKey key = {action, disabled != NULL};
    if (action->label) {
        g_array_append_val(keys, key);
    }
}

/* A key that cannot work is in brackets, which no theme can hide. */
static void draw_key(Rect area, FooterKey key) {
    add_target((Target){.area = area, .action = key.action});
    g_autofree char *name = action_key(key.action);
    if (key.disabled) {
        draw_spanf(&area, ROLE_MUTED, "(%s %s)", name, key.action->label);
    } else {
        draw_span(&area, ROLE_KEY, name);
        draw_spanf(&area, ROLE_TEXT, " %s", key.action->label);
    }
}

static void draw_footer(Rect area) {
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(FooterKey));
    keymap_visit_screen(list_key, keys);
    guint own = keys->len;
    keymap_visit_global(list_key, keys);
    rect_cut_left(&area, 1);
    Rect last = rect_cut_bottom(&area, 1);
    rect_cut_right(&last, 1);
    for (guint i = keys->len; i-- > 0;) {
        FooterKey key = g_array_index(keys, FooterKey, i);
        if ((i >= own || is_pinned(key.action)) && key_width(key) <= last.width) {
            draw_key(rect_cut_right(&last, key_width(key)), key);
            rect_cut_right(&last, KEY_GAP);
            g_array_remove_index(keys, i);
        }
    }
    Rect *line = area.height > 0 ? &area : &last;
    for (guint i = 0; i < keys->len; i++) {
        FooterKey key = g_array_index(keys, FooterKey, i);
        if (key_width(key) > line->width && key_width(key) <= last.width) {
            line = &last;
        }
        if (key_width(key) <= line->width) {
            draw_key(rect_cut_left(line, key_width(key) + KEY_GAP), key);
        }
    }
}

static void draw_screen(const Screen *screen, Rect body) {
    if (screen->type->dialog && screen->below) {
        draw_screen(screen->below, body);
        canvas_fade(body);
    }
    keymap_reset_hints();
    screen->type->draw(screen->state, body);
    editor_draw_suggestions(body);
}

static void draw_farewell(Rect area) {
    g_autoptr(GPtrArray) labels = tasks_background_labels();
    g_autofree char *headline =
        g_strdup_printf("%s Stopping %s", draw_spinner(),
                        labels->len > 0 ? (const char *)labels->pdata[0] : "the last requests");
    draw_empty(area, headline, "Ctrl-C cancels instead of waiting.");
}

void frame_draw(void) {
    Rect body = {0, 0, canvas.width, canvas.height};
    target_count = 0;
    if (screen_top() == NULL) {
        draw_farewell(body);
        return;
    }
    draw_header(rect_cut_top(&body, 1), screen_top()->session);
    draw_breadcrumbs(rect_cut_top(&body, canvas.height >= 10));
    Rect footer = rect_cut_bottom(&body, canvas.height >= 16 ? 2 : 1);
    draw_screen(screen_top(), body);
    draw_toast(body);
    draw_footer(footer);
}
