/* The dialogs that show something, or ask yes or no. */
#include "penstock/tui/dialog.h"

#include "canvas.h"

enum {
    NARROW_WIDTH = 40,
    MESSAGE_WIDTH = 62,
    VIEW_WIDTH = 100
};

/* With a blank column at each side, which parts it from the screen behind. */
static Rect place_box(Rect area, int width, int height) {
    Rect room = rect_centre(area, width + 2, height);
    draw_fill(room, ROLE_TEXT);
    return rect_inset(room, area.width > NARROW_WIDTH, 0);
}

Rect dialog_frame(Rect area, const char *title, int width, int height) {
    int padding = area.height >= height + 4;
    Rect box = place_box(area, width + 6, height + 2 + 2 * padding);
    return rect_inset(draw_box(box, title, true), box.width > NARROW_WIDTH ? 2 : 0, padding);
}

typedef struct {
    Screen *screen;
    char *title;
    Viewer *viewer;
    int width;
    char *verb; /* NULL when there is nothing to confirm */
    Handler confirmed;
    void *state;
    bool on_verb;
    Rect buttons[2];
} Notice;

static void draw_view(void *state, Rect area) {
    Notice *notice = state;
    int width = MIN(notice->width + 4, area.width - 2);
    Rect box = place_box(area, width, viewer_height(notice->viewer, width - 4) + 2);
    viewer_draw(notice->viewer, box, notice->title, true);
}

static bool view_input(void *state, const Input *input) {
    Notice *notice = state;
    if (!viewer_input(notice->viewer, input) && input_is(input, "Enter Esc q ?")) {
        screen_close(notice->screen);
    }
    return true;
}

static void draw_notice(void *state, Rect area) {
    Notice *notice = state;
    int width = MIN(notice->width, area.width - 8);
    Rect inside =
        dialog_frame(area, notice->title, width, viewer_height(notice->viewer, width - 1) + 2);
    Rect line = rect_cut_bottom(&inside, 1);
    rect_cut_bottom(&inside, 1);
    viewer_draw(notice->viewer, inside, NULL, false);
    const char *other = notice->verb ? "Cancel" : "OK";
    line = rect_cut_right(&line, draw_width(other) + 4 +
                                     (notice->verb ? draw_width(notice->verb) + 6 : 0));
    if (notice->verb) {
        notice->buttons[1] = draw_button(&line, notice->verb, notice->on_verb);
    }
    notice->buttons[0] = draw_button(&line, other, !notice->on_verb);
}

static void decline(void *state) {
    screen_close(((Notice *)state)->screen);
}

static void confirm(void *state) {
    Notice *notice = state;
    screen_close(notice->screen);
    notice->confirmed(notice->state);
}

static bool notice_input(void *state, const Input *input) {
    Notice *notice = state;
    bool clicked = input->kind == INPUT_CLICK;
    if (notice->verb && input_is(input, "Left Right Tab Shift-Tab h l")) {
        notice->on_verb = !notice->on_verb;
    } else if (input_is(input, "Enter Space")) {
        (notice->on_verb ? confirm : decline)(notice);
    } else if (clicked && rect_contains(notice->buttons[1], input->x, input->y)) {
        confirm(notice);
    } else if (clicked && rect_contains(notice->buttons[0], input->x, input->y)) {
        decline(notice);
    } else {
        return input->text == NULL && viewer_input(notice->viewer, input);
    }
    return true;
}

static void notice_free(void *state) {
    Notice *notice = state;
    viewer_free(notice->viewer);
    g_free(notice->title);
    g_free(notice->verb);
    g_free(notice);
}

static const Action confirm_actions[] = {
    {.key = "y Y", .label = "yes", .run = confirm},
    {.key = "n N", .label = "no", .run = decline},
    {0},
};

static const ScreenType view_type = {
    .draw = draw_view, .input = view_input, .free = notice_free, .dialog = true};
static const ScreenType message_type = {
    .draw = draw_notice, .input = notice_input, .free = notice_free, .dialog = true};
static const ScreenType confirm_type = {.actions = confirm_actions,
                                        .draw = draw_notice,
                                        .input = notice_input,
                                        .free = notice_free,
                                        .dialog = true};

static Notice *open_notice(const ScreenType *type, const char *title, Viewer *viewer) {
    Notice *notice = g_new0(Notice, 1);
    notice->title = g_strdup(title ? title : "");
    notice->viewer = viewer ? viewer : viewer_new();
    notice->width = viewer ? VIEW_WIDTH : MESSAGE_WIDTH;
    notice->screen = screen_push(type, notice, NULL);
    return notice;
}

Screen *dialog_view(const char *title, Viewer *viewer) {
    return open_notice(&view_type, title, viewer)->screen;
}

Screen *dialog_message(const char *title, const char *text) {
    Notice *notice = open_notice(&message_type, title, NULL);
    viewer_add(notice->viewer, ROLE_TEXT, text);
    return notice->screen;
}

Screen *dialog_error(const char *title, const GError *error) {
    Notice *notice = open_notice(&message_type, title, NULL);
    viewer_add(notice->viewer, ROLE_ERROR, GLYPH_BAD " ");
    viewer_hang(notice->viewer);
    viewer_add(notice->viewer, ROLE_TEXT, error->message);
    return notice->screen;
}

Screen *dialog_confirm(const char *title, const char *text, const char *verb, Handler confirmed,
                       void *state) {
    Notice *notice = open_notice(&confirm_type, title, NULL);
    viewer_add(notice->viewer, ROLE_TEXT, text);
    notice->verb = g_strdup(verb);
    notice->confirmed = confirmed;
    notice->state = state;
    return notice->screen;
}
