/* The dialogs that ask for text. */
#include "penstock/tui/dialog.h"

#include "penstock/base/text.h"
#include "penstock/tui/ui.h"

enum {
    LINE_WIDTH = 62,
    TEXT_WIDTH = 110,
    TEXT_HEIGHT = 30
};

typedef struct {
    Screen *screen;
    Prompt prompt; /* with strings of its own */
    Editor *editor;
    GError *error;
    char *name; /* what must be typed, to confirm */
    Handler confirmed;
} Asking;

static bool is_large(void *state) {
    return ((Asking *)state)->prompt.kind == EDITOR_TEXT;
}

static bool is_small(void *state) {
    return !is_large(state);
}

static void draw(void *state, Rect area) {
    Asking *asking = state;
    int width = MIN(is_large(asking) ? TEXT_WIDTH : LINE_WIDTH, area.width - 8);
    int text_height = asking->prompt.text ? draw_wrapped_height(width, asking->prompt.text) + 1 : 0;
    g_autofree char *problem =
        asking->error ? g_strconcat(GLYPH_BAD " ", asking->error->message, NULL) : NULL;
    int problem_height = MIN(3, draw_wrapped_height(width, problem));
    int height = is_large(asking) ? TEXT_HEIGHT : text_height + 1 + problem_height;
    Rect inside = dialog_frame(area, asking->prompt.title, width, height);
    draw_wrapped(rect_cut_bottom(&inside, problem_height), ROLE_ERROR, problem);
    draw_wrapped(rect_cut_top(&inside, MIN(text_height, inside.height - 1)), ROLE_TEXT,
                 asking->prompt.text);
    if (is_small(asking)) {
        draw_fill(inside, ROLE_INPUT);
        draw_span(&inside, ROLE_KEY, "› ");
    }
    editor_draw(asking->editor, inside, true);
}

static bool check(Asking *asking) {
    g_clear_error(&asking->error);
    return asking->prompt.check == NULL ||
           asking->prompt.check(asking->prompt.state, editor_text(asking->editor), &asking->error);
}

static bool input(void *state, const Input *input) {
    Asking *asking = state;
    /* One Esc closes a line's prompt, even with suggestions showing. */
    bool used =
        !(is_small(asking) && input_is(input, "Esc")) && editor_input(asking->editor, input);
    if (editor_take_change(asking->editor)) {
        check(asking);
    }
    /* Choosing a suggestion with Enter answers a line's prompt too. */
    return used && !(is_small(asking) && input_is(input, "Enter"));
}

static void accept(void *state) {
    Asking *asking = state;
    const char *text = editor_text(asking->editor);
    if (!check(asking)) {
        return;
    }
    if (asking->name == NULL) {
        screen_close(asking->screen);
        asking->prompt.entered(asking->prompt.state, text);
    } else if (g_str_equal(text, asking->name)) {
        screen_close(asking->screen);
        asking->confirmed(asking->prompt.state);
    } else {
        fail(&asking->error, ERROR_USAGE, "That is not the name.");
    }
}

static void take_edited(void *state, const char *text) {
    Asking *asking = state;
    editor_set_text(asking->editor, text);
    check(asking);
}

static void edit_externally(void *state) {
    const char *text = editor_text(((Asking *)state)->editor);
    ui_edit_externally(text, *text == '{' || *text == '[' ? ".json" : ".txt", take_edited, state);
}

static const char *unsaved(void *state) {
    Asking *asking = state;
    bool changed =
        is_large(asking) && !g_str_equal(editor_text(asking->editor), asking->prompt.initial);
    return changed ? "Your changes to the text will be lost." : NULL;
}

static void asking_free(void *state) {
    Asking *asking = state;
    g_free((char *)asking->prompt.title);
    g_free((char *)asking->prompt.text);
    secret_text_free((char *)asking->prompt.initial);
    editor_free(asking->editor);
    g_clear_error(&asking->error);
    g_free(asking->name);
    g_free(asking);
}

static const Action actions[] = {
    {.key = "Enter", .label = "accept", .run = accept, .shown = is_small},
    {.key = "Ctrl-S", .label = "accept", .run = accept, .shown = is_large},
    {.key = "Ctrl-O", .label = "open in $EDITOR", .run = edit_externally, .shown = is_large},
    {0},
};

static const ScreenType type = {.actions = actions,
                                .draw = draw,
                                .input = input,
                                .unsaved = unsaved,
                                .free = asking_free,
                                .dialog = true};

static Asking *ask(const Prompt *prompt) {
    Asking *asking = g_new0(Asking, 1);
    asking->prompt = *prompt;
    asking->prompt.title = g_strdup(prompt->title);
    asking->prompt.text = g_strdup(prompt->text);
    asking->prompt.initial = g_strdup(prompt->initial ? prompt->initial : "");
    asking->editor = editor_new(prompt->kind, prompt->initial);
    editor_set_placeholder(asking->editor, prompt->placeholder);
    editor_set_completer(asking->editor, prompt->complete, prompt->state);
    asking->screen = screen_push(&type, asking, NULL);
    return asking;
}

Screen *dialog_prompt(const Prompt *prompt) {
    return ask(prompt)->screen;
}

Screen *dialog_confirm_name(const char *title, const char *text, const char *name,
                            Handler confirmed, void *state) {
    g_autofree char *question = g_strdup_printf("%s\n\nType %s to confirm.", text, name);
    Asking *asking = ask(&(Prompt){.title = title, .text = question, .state = state});
    asking->name = g_strdup(name);
    asking->confirmed = confirmed;
    return asking->screen;
}
