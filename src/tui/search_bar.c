#include "search_bar.h"

bool search_bar_is_shown(const SearchBar *bar) {
    return bar->typing || *editor_text(bar->editor);
}

bool search_bar_input(SearchBar *bar, const Input *input) {
    if (input_is(input, "Esc") && search_bar_is_shown(bar)) {
        editor_input(bar->editor, &(Input){.key = "End"});
        editor_input(bar->editor, &(Input){.key = "Ctrl-U"});
        bar->typing = false;
        return true;
    }
    if (!bar->typing) {
        bar->typing = input_is(input, "/");
        return bar->typing;
    }
    if (input_is(input, "Enter")) {
        bar->typing = false;
        return true;
    }
    return editor_input(bar->editor, input);
}

void search_bar_draw(SearchBar *bar, Rect line, bool focused) {
    static const Action typing[] = {
        {.key = "Enter", .label = "keep", .help = "Keep the text and stop typing."},
        {0},
    };
    static const Action shown[] = {
        {.key = "Esc", .label = "clear", .help = "Clear the text after /."},
        {0},
    };
    if (!search_bar_is_shown(bar)) {
        return;
    }
    bar->typing &= focused;
    int width = draw_width(editor_text(bar->editor)) + 3;
    line = rect_cut_left(&line, bar->typing ? MAX(width, 24) : width);
    draw_fill(line, ROLE_INPUT);
    draw_span(&line, ROLE_KEY, " /");
    editor_draw(bar->editor, line, bar->typing);
    if (bar->typing) {
        screen_hint(typing);
    }
    if (focused) {
        screen_hint(shown);
    }
}

static gunichar folded(const char **at, const char *end) {
    gunichar character =
        (guchar) * *at < 0x80 ? (guchar) * *at : g_utf8_get_char_validated(*at, end - *at);
    if (character < 0x80 || !g_unichar_validate(character)) {
        return (guchar)g_ascii_tolower(*(*at)++);
    }
    *at = g_utf8_next_char(*at);
    return g_unichar_tolower(character);
}

const char *search_find(const char *start, const char *end, const char *wanted) {
    const char *wanted_end = wanted + strlen(wanted);
    if (wanted == wanted_end) {
        return NULL;
    }
    gunichar first = folded(&wanted, wanted_end);
    while (start < end) {
        const char *candidate = start;
        bool same = folded(&start, end) == first;
        const char *left = start;
        for (const char *right = wanted; same && right < wanted_end;) {
            same = left < end && folded(&left, end) == folded(&right, wanted_end);
        }
        if (same) {
            return candidate;
        }
    }
    return NULL;
}
