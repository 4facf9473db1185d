/* Turns the terminal's bytes into named keys, pastes and mouse events. */
#include "display.h"

#include "penstock/base/text.h"
#include "penstock/tui/ui.h"

#include <curses.h>

#define PASTE_END "\033[201~"

enum {
    ESCAPE = 27,
    ESCAPE_WAIT_MS = 25,
    WHEEL_LINES = 3,
    LARGEST_PASTE = 2 * 1024 * 1024,
    /* Above the codes that ncurses gives to a terminal's extended keys. */
    CODE_PASTE = KEY_MAX + 1000,
    CODE_WORD_LEFT,
    CODE_WORD_RIGHT
};

static const struct {
    int code;
    const char *name;
    const char *sequences[3]; /* what terminals send whatever their description says */
} keys[] = {
    {'\r', "Enter", {0}},
    {'\n', "Enter", {0}},
    {KEY_ENTER, "Enter", {0}},
    {'\t', "Tab", {0}},
    {ESCAPE, "Esc", {0}},
    {'\b', "Backspace", {0}},
    {127, "Backspace", {0}},
    {KEY_BACKSPACE, "Backspace", {0}},
    {KEY_BTAB, "Shift-Tab", {"\033[Z"}},
    {KEY_DC, "Del", {"\033[3~"}},
    {KEY_UP, "Up", {"\033[A", "\033OA"}},
    {KEY_DOWN, "Down", {"\033[B", "\033OB"}},
    {KEY_RIGHT, "Right", {"\033[C", "\033OC"}},
    {KEY_LEFT, "Left", {"\033[D", "\033OD"}},
    {KEY_HOME, "Home", {"\033[H", "\033OH", "\033[1~"}},
    {KEY_END, "End", {"\033[F", "\033OF", "\033[4~"}},
    {KEY_PPAGE, "PgUp", {"\033[5~"}},
    {KEY_NPAGE, "PgDn", {"\033[6~"}},
    {KEY_SR, "Shift-Up", {"\033[1;2A"}},
    {KEY_SF, "Shift-Down", {"\033[1;2B"}},
    {CODE_WORD_LEFT, "Ctrl-Left", {"\033[1;5D", "\033[1;3D"}},
    {CODE_WORD_RIGHT, "Ctrl-Right", {"\033[1;5C", "\033[1;3C"}},
    {CODE_PASTE, NULL, {"\033[200~"}},
};

/* Either may be split between reads. */
static GString *paste;
static char character[8];

void keyboard_open(void) {
    raw();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    typeahead(-1);
    set_escdelay(ESCAPE_WAIT_MS);
    mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    mouseinterval(0);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(keys[i].sequences) && keys[i].sequences[j]; j++) {
            define_key(keys[i].sequences[j], 0);
            define_key(keys[i].sequences[j], keys[i].code);
        }
    }
}

void keyboard_close(void) {
    if (paste) {
        explicit_bzero(paste->str, paste->len);
        g_string_free(g_steal_pointer(&paste), TRUE);
    }
}

/* Terminals send a pasted line break as a carriage return. */
static char *pasted_text(void) {
    g_string_truncate(paste, paste->len - strlen(PASTE_END));
    g_auto(GStrv) lines = g_strsplit(paste->str, "\r\n", -1);
    g_autofree char *joined = g_strdelimit(g_strjoinv("\n", lines), "\r", '\n');
    return g_utf8_make_valid(joined, -1);
}

static bool continue_paste(int code, bool (*handle)(const Input *input)) {
    size_t marker = strlen(PASTE_END);
    if (code > 0 && code <= 0xff) {
        g_string_append_c(paste, (char)code);
    }
    if (paste->len < marker || strcmp(paste->str + paste->len - marker, PASTE_END) != 0) {
        if (paste->len > LARGEST_PASTE + 2 * marker) {
            g_string_erase(paste, LARGEST_PASTE, 1);
        }
        return true;
    }
    bool too_large = paste->len > LARGEST_PASTE + marker;
    g_autoptr(SecretText) text = pasted_text();
    keyboard_close();
    if (too_large) {
        ui_toast(ROLE_ERROR, "Nothing was pasted: the limit is 2 MiB");
        return true;
    }
    return handle(&(Input){.kind = INPUT_PASTE, .key = "", .text = text});
}

static bool read_mouse(bool (*handle)(const Input *input)) {
    /* Events that came together are handed out newest first. */
    MEVENT events[16];
    size_t count = 0;
    while (count < G_N_ELEMENTS(events) && getmouse(&events[count]) == OK) {
        count++;
    }
    bool more = true;
    while (count > 0 && more) {
        const MEVENT *event = &events[--count];
        Input input = {.kind = INPUT_CLICK, .key = "", .x = event->x, .y = event->y};
        if (event->bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED)) {
            input.kind = INPUT_SCROLL;
            input.scroll = event->bstate & BUTTON4_PRESSED ? -WHEEL_LINES : WHEEL_LINES;
        }
        if (input.scroll || event->bstate & BUTTON1_PRESSED) {
            more = handle(&input);
        }
    }
    return more;
}

/* The sequence of a key that we do not know must not act as Esc and some letters. */
static bool skip_unknown_sequence(void) {
    int code = getch();
    if (code != '[') {
        if (code != ERR) {
            ungetch(code);
        }
        return false;
    }
    do {
        code = getch();
    } while (code >= ' ' && code < '@');
    return true;
}

static bool continue_character(int byte, bool (*handle)(const Input *input)) {
    size_t length = (byte & 0xc0) == 0x80 ? strlen(character) : 0;
    character[length] = (char)byte;
    character[length + 1] = '\0';
    gunichar decoded = g_utf8_get_char_validated(character, (gssize)length + 1);
    if (decoded == (gunichar)-2 && length < 3) {
        return true;
    }
    char text[sizeof character];
    g_strlcpy(text, character, sizeof text);
    character[0] = '\0';
    return !g_unichar_validate(decoded) ||
           handle(&(Input){.key = byte == ' ' ? "Space" : text, .text = text});
}

static bool translate(int code, bool (*handle)(const Input *input)) {
    if (paste) {
        return continue_paste(code, handle);
    }
    if (code == CODE_PASTE) {
        paste = g_string_new(NULL);
        return true;
    }
    if (code == KEY_MOUSE) {
        return read_mouse(handle);
    }
    if (code == ESCAPE && skip_unknown_sequence()) {
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i].code == code) {
            return handle(&(Input){.key = keys[i].name});
        }
    }
    char name[16];
    if (code >= KEY_F(1) && code <= KEY_F(12)) {
        g_snprintf(name, sizeof name, "F%d", code - KEY_F0);
    } else if (code < ' ') {
        g_snprintf(name, sizeof name, "Ctrl-%c", code + '@');
    } else {
        return code > 0xff || continue_character(code, handle);
    }
    return handle(&(Input){.key = name});
}

void keyboard_read(bool (*handle)(const Input *input)) {
    for (int code = getch(); code != ERR && translate(code, handle);) {
        code = getch();
    }
}
