#include "display.h"

#include "canvas.h"
#include "style.h"

#include "penstock/base/text.h"
#include "penstock/tui/ui.h"

#include <curses.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define PASTE_ON "\033[?2004h"
#define PASTE_OFF "\033[?2004l"
#define MOUSE_OFF "\033[?1006;1000l"
#define CURSOR_ON "\033[?25h"
#define FRAME_START "\033[?2026h"
#define FRAME_END "\033[?2026l"

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGQUIT};

static struct {
    SCREEN *screen;
    bool modern; /* it takes xterm's private modes, or at least ignores them */
    volatile sig_atomic_t entered;
    struct termios shell_modes;
    char rescue[256]; /* what endwin() would send, ready for a signal handler */
    struct sigaction earlier[NSIG];
} display;

static void send_text(const char *text) {
    for (size_t left = strlen(text); left > 0;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(STDOUT_FILENO, text, left));
        if (written <= 0) {
            return;
        }
        text += written;
        left -= (size_t)written;
    }
}

static void send_mode(const char *sequence) {
    if (display.modern) {
        send_text(sequence);
    }
}

static void on_fatal_signal(int number) {
    if (display.entered) {
        send_text(display.rescue);
        tcsetattr(STDIN_FILENO, TCSANOW, &display.shell_modes);
    }
    sigaction(number, &display.earlier[number], NULL);
    raise(number);
}

static void prepare_for_crashes(void) {
    static const char *const capabilities[] = {"sgr0", "rmkx", "rmcup", "cnorm"};
    g_strlcpy(display.rescue, display.modern ? FRAME_END PASTE_OFF MOUSE_OFF : "",
              sizeof display.rescue);
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++) {
        const char *sequence = tigetstr(capabilities[i]);
        if (sequence && strstr(sequence, "$<") == NULL) {
            g_strlcat(display.rescue, sequence, sizeof display.rescue);
        }
    }
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
        sigaction(fatal_signals[i], &action, &display.earlier[fatal_signals[i]]);
    }
}

bool display_open(GError **error) {
    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &display.shell_modes) != 0) {
        return fail(error, ERROR_USAGE,
                    "the screens need a terminal (over SSH, use ssh -t); for scripts, see the "
                    "commands in 'penstock --help'");
    }
    display.screen = newterm(NULL, stdout, stdin);
    if (display.screen == NULL || tigetstr("cup") == NULL) {
        display_close();
        const char *name = g_getenv("TERM");
        return fail(error, ERROR_FAILED,
                    "the terminal type '%s' is unknown or cannot show screens; try "
                    "TERM=xterm-256color",
                    name ? name : "");
    }
    display.modern = tigetstr("kmous") != NULL;
    bool coloured = has_colors() && text_is_empty(g_getenv("NO_COLOR")) && start_color() == OK;
    if (coloured) {
        use_default_colors();
    }
    theme_set_colours(coloured ? COLORS : 0);
    canvas.unicode = g_get_charset(NULL);
    prepare_for_crashes();
    keyboard_open();
    display_enter();
    return true;
}

void display_close(void) {
    if (display.entered) {
        display_leave();
        for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
            sigaction(fatal_signals[i], &display.earlier[fatal_signals[i]], NULL);
        }
    } else if (display.screen) {
        endwin();
    }
    g_clear_pointer(&display.screen, delscreen);
    keyboard_close();
    canvas_free();
}

void display_leave(void) {
    send_mode(PASTE_OFF);
    endwin();
    /* Leaving the alternate screen restores the last saved cursor, which in libvterm's terminals
     * includes its being hidden. */
    send_mode(CURSOR_ON);
    display.entered = false;
}

void display_enter(void) {
    display.entered = true;
    refresh();
    send_mode(PASTE_ON);
    display_resize();
}

void display_resize(void) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0) {
        resize_term(size.ws_row, size.ws_col);
    }
    clearok(curscr, TRUE);
}

void display_begin(void) {
    canvas_begin(COLS, LINES);
}

static void show_cell(int x, int y, const Cell *cell) {
    Style style = theme_style(cell->ink, cell->background);
    attr_t attributes = (style.attributes & STYLE_BOLD ? A_BOLD : 0) |
                        (style.attributes & STYLE_DIM ? A_DIM : 0) |
                        (style.attributes & STYLE_UNDERLINE ? A_UNDERLINE : 0) |
                        (style.attributes & STYLE_REVERSE ? A_REVERSE : 0);
    bool plain = style.foreground == COLOUR_DEFAULT && style.background == COLOUR_DEFAULT;
    int pair = plain ? 0 : alloc_pair(style.foreground, style.background);
    wchar_t characters[CELL_CHARACTERS + 1] = {0};
    for (int i = 0; i < CELL_CHARACTERS; i++) {
        characters[i] = (wchar_t)cell->characters[i];
    }
    cchar_t shown;
    setcchar(&shown, characters, attributes, (short)MAX(pair, 0), NULL);
    mvadd_wch(y, x, &shown);
}

void display_show(void) {
    erase();
    for (int i = 0; i < canvas.width * canvas.height; i++) {
        if (canvas.cells[i].characters[0]) {
            show_cell(i % canvas.width, i / canvas.width, &canvas.cells[i]);
        }
    }
    bool has_cursor = move(canvas.cursor_y, canvas.cursor_x) == OK;
    send_mode(FRAME_START);
    curs_set(has_cursor);
    refresh();
    send_mode(FRAME_END);
}

void ui_copy(const char *text) {
    g_autofree char *encoded = g_base64_encode((const guchar *)text, strlen(text));
    g_autofree char *sequence = g_strdup_printf("\033]52;c;%s\a", encoded);
    send_mode(sequence);
}
