#include "canvas.h"
#include "editor_state.h"

#include "penstock/base/text.h"

Editor *editor_new(EditorKind kind, const char *text) {
    Editor *editor = g_new0(Editor, 1);
    editor->kind = kind;
    /* Roomy, so that growing leaves no copy of a secret behind. */
    editor->text = g_string_sized_new(kind == EDITOR_SECRET ? 4096 : 0);
    editor->suggestions = g_ptr_array_new_with_free_func(g_free);
    editor_set_text(editor, text);
    return editor;
}

void editor_free(Editor *editor) {
    if (editor) {
        explicit_bzero(editor->text->str, editor->text->allocated_len);
        g_string_free(editor->text, TRUE);
        g_ptr_array_unref(editor->suggestions);
        secret_text_free(editor->cut);
        g_free(editor->placeholder);
        g_free(editor);
    }
}

const char *editor_text(const Editor *editor) {
    return editor->text->str;
}

static void close_suggestions(Editor *editor) {
    g_ptr_array_set_size(editor->suggestions, 0);
    editor->suggestion = 0;
    editor->browsing = false;
}

void editor_set_text(Editor *editor, const char *text) {
    g_string_assign(editor->text, text ? text : "");
    editor->cursor = editor->kind == EDITOR_TEXT ? 0 : editor->text->len;
    editor->first = 0;
    close_suggestions(editor);
}

void editor_set_placeholder(Editor *editor, const char *text) {
    g_free(editor->placeholder);
    editor->placeholder = g_strdup(text);
}

void editor_set_completer(Editor *editor, Completer complete, void *state) {
    editor->complete = complete;
    editor->state = state;
}

bool editor_take_change(Editor *editor) {
    bool changed = editor->changed;
    editor->changed = false;
    return changed;
}

static Letter letter_in(const Editor *editor, size_t at) {
    return letter_at(editor->text->str + at, editor->text->str + editor->text->len);
}

/* A character and those that combine with it move as one. */
static size_t editor_next(const Editor *editor, size_t at) {
    while (at < editor->text->len) {
        at += letter_in(editor, at).size;
        if (at == editor->text->len || letter_in(editor, at).width > 0) {
            break;
        }
    }
    return at;
}

size_t editor_previous(const Editor *editor, size_t at) {
    const char *text = editor->text->str;
    while (at > 0) {
        const char *previous = g_utf8_find_prev_char(text, text + at);
        at = previous ? (size_t)(previous - text) : 0;
        if (letter_in(editor, at).width > 0) {
            break;
        }
    }
    return at;
}

static bool in_word(const Editor *editor, size_t at) {
    char byte = editor->text->str[at];
    return g_ascii_isalnum(byte) || byte == '_' || (guchar)byte >= 0x80;
}

static size_t word_start(const Editor *editor) {
    size_t at = editor->cursor;
    while (at > 0 && !in_word(editor, at - 1)) {
        at--;
    }
    while (at > 0 && in_word(editor, at - 1)) {
        at--;
    }
    return at;
}

static size_t word_end(const Editor *editor) {
    size_t at = editor->cursor;
    while (at < editor->text->len && !in_word(editor, at)) {
        at++;
    }
    while (in_word(editor, at)) {
        at++;
    }
    return at;
}

static size_t line_start(const Editor *editor) {
    const char *text = editor->text->str;
    const char *feed = editor->kind == EDITOR_TEXT ? memrchr(text, '\n', editor->cursor) : NULL;
    return feed ? (size_t)(feed - text) + 1 : 0;
}

static size_t line_end(const Editor *editor) {
    return editor->kind == EDITOR_TEXT
               ? editor->cursor + strcspn(editor->text->str + editor->cursor, "\n")
               : editor->text->len;
}

/* Those that start with what was typed come before those that only contain it. */
static void suggest(Editor *editor) {
    close_suggestions(editor);
    if (editor->complete == NULL) {
        return;
    }
    g_autofree char *before = g_strndup(editor->text->str, editor->cursor);
    size_t start = 0;
    g_auto(GStrv) candidates = editor->complete(editor->state, before, &start);
    editor->replace_from = MIN(start, editor->cursor);
    const char *typed = before + editor->replace_from;
    if (candidates == NULL || g_strv_contains((const char *const *)candidates, typed)) {
        return;
    }
    int leading = 0;
    for (char **candidate = candidates; *candidate; candidate++) {
        const char *found = strcasestr(*candidate, typed);
        if (found) {
            g_ptr_array_insert(editor->suggestions, found == *candidate ? leading++ : -1,
                               g_strdup(*candidate));
        }
    }
}

static void replace(Editor *editor, size_t start, size_t end, const char *text) {
    g_string_erase(editor->text, (gssize)start, (gssize)(end - start));
    g_string_insert(editor->text, (gssize)start, text);
    editor->cursor = start + strlen(text);
    editor->changed |= end > start || *text;
    suggest(editor);
}

static void cut(Editor *editor, size_t start, size_t end) {
    if (end > start) {
        secret_text_free(editor->cut);
        editor->cut = g_strndup(editor->text->str + start, end - start);
        replace(editor, start, end, "");
    }
}

static void insert(Editor *editor, const Input *input) {
    g_autoptr(SecretText) text = g_strdup(input->text);
    /* What is copied from a page or a file tends to bring its line's end along. */
    if (input->kind == INPUT_PASTE && editor->kind == EDITOR_SECRET) {
        g_strstrip(text);
    } else if (editor->kind == EDITOR_LINE && g_str_has_suffix(text, "\n")) {
        g_strchomp(text);
    }
    replace(editor, editor->cursor, editor->cursor, text);
}

static bool use_suggestions(Editor *editor, const Input *input) {
    size_t count = editor->suggestions->len;
    if (count == 0) {
        return false;
    }
    if (input_is(input, "Tab") || (editor->browsing && input_is(input, "Enter"))) {
        g_autofree char *chosen = g_strdup(editor->suggestions->pdata[editor->suggestion]);
        replace(editor, editor->replace_from, editor->cursor, chosen);
    } else if (input_is(input, "Up Down")) {
        size_t step = input_is(input, "Up") ? count - 1 : editor->browsing;
        editor->suggestion = (editor->suggestion + step) % count;
        editor->browsing = true;
    } else if (input_is(input, "Esc")) {
        close_suggestions(editor);
    } else {
        return false;
    }
    return true;
}

static bool edit(Editor *editor, const Input *input) {
    size_t cursor = editor->cursor;
    if (input->text) {
        insert(editor, input);
    } else if (input_is(input, "Backspace")) {
        replace(editor, editor_previous(editor, cursor), cursor, "");
    } else if (input_is(input, "Del Ctrl-D")) {
        replace(editor, cursor, editor_next(editor, cursor), "");
    } else if (input_is(input, "Ctrl-W")) {
        cut(editor, word_start(editor), cursor);
    } else if (input_is(input, "Ctrl-U")) {
        cut(editor, line_start(editor), cursor);
    } else if (input_is(input, "Ctrl-K")) {
        size_t end = line_end(editor);
        cut(editor, cursor, end > cursor ? end : editor_next(editor, cursor));
    } else if (input_is(input, "Ctrl-Y")) {
        replace(editor, cursor, cursor, editor->cut ? editor->cut : "");
    } else if (editor->kind == EDITOR_TEXT && input_is(input, "Enter")) {
        replace(editor, cursor, cursor, "\n");
    } else {
        return false;
    }
    return true;
}

static bool move(Editor *editor, const Input *input) {
    bool over = input_is_mouse(input) && rect_contains(editor->area, input->x, input->y);
    bool rows = editor->kind == EDITOR_TEXT;
    if (input_is(input, "Left Ctrl-B")) {
        editor->cursor = editor_previous(editor, editor->cursor);
    } else if (input_is(input, "Right Ctrl-F")) {
        editor->cursor = editor_next(editor, editor->cursor);
    } else if (input_is(input, "Ctrl-Left")) {
        editor->cursor = word_start(editor);
    } else if (input_is(input, "Ctrl-Right")) {
        editor->cursor = word_end(editor);
    } else if (input_is(input, "Home Ctrl-A")) {
        editor->cursor = line_start(editor);
    } else if (input_is(input, "End Ctrl-E")) {
        editor->cursor = line_end(editor);
    } else if (over && input->kind == INPUT_CLICK) {
        editor_move_to(editor, input->x, input->y);
    } else if (rows && over) {
        editor_move_rows(editor, input->scroll);
    } else if (rows && input_is(input, "Up Down PgUp PgDn")) {
        int distance = input_is(input, "Up Down") ? 1 : editor->area.height;
        editor_move_rows(editor, input_is(input, "Up PgUp") ? -distance : distance);
    } else {
        return false;
    }
    return true;
}

bool editor_input(Editor *editor, const Input *input) {
    if (use_suggestions(editor, input) || edit(editor, input)) {
        return true;
    }
    close_suggestions(editor);
    return move(editor, input);
}
