/* Measuring text: what each character looks like on this terminal, and how wide it is. */
#include "canvas.h"

#include "penstock/base/text.h"

#include <wchar.h>

/* Zero when it has no likeness. */
static char ascii_likeness(gunichar character) {
    static const struct {
        const char *glyphs;
        char likeness;
    } likenesses[] = {
        {"─━═—–╌", '-'}, {"│║┆▏▕", '|'}, {"✓✔", '+'},      {"✗✘×", 'x'},   {"▲⚠", '!'},
        {"●•◆■", '*'},   {"○◇□", 'o'},   {"▸▶►→›»↳", '>'}, {"◂◀←‹«", '<'}, {"▾▼↓", 'v'},
        {"▴↑", '^'},     {"·░▂", '.'},   {"…≈", '~'},      {"▁", '_'},     {"▃▄", ':'},
        {"▅▆", '='},     {"┃", '#'},     {"‘’", '\''},     {"“”", '"'},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(likenesses); i++) {
        if (g_utf8_strchr(likenesses[i].glyphs, -1, character)) {
            return likenesses[i].likeness;
        }
    }
    bool box_line = character >= 0x2500 && character < 0x2580;
    bool block = character >= 0x2580 && character < 0x25a0;
    return box_line ? '+' : block ? '#' : '\0';
}

Letter letter_at(const char *at, const char *end) {
    Letter letter = {.size = 1, .width = 1, .character = (guchar)*at};
    if (g_ascii_isprint(*at)) {
        return letter;
    }
    gunichar character = g_utf8_get_char_validated(at, end - at);
    if (g_unichar_validate(character)) {
        letter.size = (size_t)(g_utf8_next_char(at) - at);
        letter.character = character;
    }
    g_autofree char *escaped = text_escape(at, (gssize)letter.size);
    if (*escaped == '\\') {
        letter.width = (int)g_strlcpy(letter.escape, escaped, sizeof letter.escape);
    } else if (canvas.unicode && wcwidth((wchar_t)character) >= 0) {
        letter.width = wcwidth((wchar_t)character);
    } else if (ascii_likeness(character)) {
        letter.character = (gunichar)ascii_likeness(character);
    } else {
        letter.width = g_snprintf(letter.escape, sizeof letter.escape, "\\u%04x", character);
    }
    return letter;
}

int letters_width(const char *start, const char *end) {
    int width = 0;
    while (start < end) {
        Letter letter = letter_at(start, end);
        width += letter.width;
        start += letter.size;
    }
    return width;
}

const char *letters_fit(const char *start, const char *end, int width) {
    while (start < end) {
        Letter letter = letter_at(start, end);
        width -= letter.width;
        if (width < 0) {
            break;
        }
        start += letter.size;
    }
    return start;
}

const char *letters_wrap(const char *start, const char *end, int width) {
    const char *limit = letters_fit(start, end, width);
    if (limit == end) {
        return end;
    }
    if (limit == start || *limit == ' ') {
        return limit + letter_at(limit, end).size;
    }
    /* Breaking early for a word that is too long for any row would only waste this one. */
    const char *space = memrchr(start, ' ', (size_t)(limit - start));
    if (space == NULL) {
        return limit;
    }
    const char *next_limit = letters_fit(space + 1, end, width);
    bool word_fits = next_limit == end || memchr(limit, ' ', (size_t)(next_limit - limit) + 1);
    return word_fits ? space + 1 : limit;
}

int draw_width(const char *text) {
    return text ? letters_width(text, text + strlen(text)) : 0;
}
