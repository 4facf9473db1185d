#include "terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <vterm.h>

#define FRAME_START "\033[?2026h"
#define FRAME_END "\033[?2026l"

enum {
    PATIENCE_SECONDS = 90,
    QUIET_MS = 1000
};

struct Terminal {
    int master;
    pid_t child;
    bool ended;
    bool answered; /* the question before quitting */ /* it has closed the pty */
    VTerm *emulator;
    VTermScreen *screen;
    GString *output;
    size_t emulated; /* how much of the output the emulator has had */
    const char *err_path;
    bool alternate_screen, cursor_hidden, mouse;
};

/* So that a failed test's terminal is not also reported as a leak. */
static GSList *open_terminals;

typedef bool (*Condition)(Terminal *terminal, const void *data);

static int on_property(VTermProp property, VTermValue *value, void *data) {
    Terminal *terminal = data;
    if (property == VTERM_PROP_ALTSCREEN) {
        terminal->alternate_screen = value->boolean;
    } else if (property == VTERM_PROP_CURSORVISIBLE) {
        terminal->cursor_hidden = !value->boolean;
    } else if (property == VTERM_PROP_MOUSE) {
        terminal->mouse = value->number != VTERM_PROP_MOUSE_NONE;
    }
    return 1;
}

static void become_terminal_owner(G_GNUC_UNUSED void *data) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    ioctl(STDIN_FILENO, TIOCSCTTY, 0);
}

Terminal *terminal_spawn(const char *const *command, const char *const *environment) {
    static const VTermScreenCallbacks callbacks = {.settermprop = on_property};
    static int serial;
    Terminal *terminal = g_new0(Terminal, 1);
    terminal->err_path = scratch_file(format_text(".terminals/%d.err", serial++), "");
    open_terminals = g_slist_prepend(open_terminals, terminal);
    terminal->output = g_string_new(NULL);
    terminal->emulator = vterm_new(24, 80);
    vterm_set_utf8(terminal->emulator, 1);
    terminal->screen = vterm_obtain_screen(terminal->emulator);
    vterm_screen_set_callbacks(terminal->screen, &callbacks, terminal);
    vterm_screen_enable_altscreen(terminal->screen, 1);
    vterm_screen_reset(terminal->screen, 1);

    g_auto(GStrv) variables = g_environ_setenv(g_get_environ(), "TERM", "xterm-256color", TRUE);
    variables = g_environ_setenv(variables, "EDITOR", "true", FALSE);
    for (; environment && *environment; environment++) {
        g_auto(GStrv) parts = g_strsplit(*environment, "=", 2);
        variables = g_environ_setenv(variables, parts[0], parts[1], TRUE);
    }
    g_autofree const char **words =
        g_memdup2(command, (g_strv_length((char **)command) + 1) * sizeof *command);
    words[0] = g_str_equal(words[0], "penstock") ? g_getenv("PENSTOCK") : words[0];

    int slave = -1;
    struct winsize size = {.ws_row = 24, .ws_col = 80};
    assert_int_equal(openpty(&terminal->master, &slave, NULL, NULL, &size), 0);
    fcntl(terminal->master, F_SETFD, FD_CLOEXEC);
    fcntl(terminal->master, F_SETFL, O_NONBLOCK);
    int err = open(terminal->err_path, O_WRONLY | O_CLOEXEC);
    MUST(g_spawn_async_with_fds(
        NULL, (char **)words, variables, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH,
        become_terminal_owner, NULL, &terminal->child, slave, slave, err, &must));
    close(slave);
    close(err);
    return terminal;
}

/* libvterm 0.1 wraps a column early after "repeat the last character", so that is spelled out. */
static gboolean spell_out(const GMatchInfo *match, GString *out, G_GNUC_UNUSED void *unused) {
    g_autofree char *character = g_match_info_fetch(match, 1);
    g_autofree char *count = g_match_info_fetch(match, 2);
    for (gint64 left = g_ascii_strtoll(count, NULL, 10); left >= 0; left--) {
        g_string_append(out, character);
    }
    return FALSE;
}

/* A frame that has started is held back until it ends, so that no test sees half of one. */
static void emulate(Terminal *terminal) {
    const char *start = terminal->output->str + terminal->emulated;
    size_t size = terminal->output->len - terminal->emulated;
    const char *frame = g_strrstr_len(start, (gssize)size, FRAME_START);
    if (frame && !terminal->ended && strstr(frame, FRAME_END) == NULL) {
        size = (size_t)(frame - start);
    }
    g_autoptr(GRegex) repeat = g_regex_new("([ -~])\033\\[([0-9]+)b", G_REGEX_RAW, 0, NULL);
    g_autofree char *bytes =
        g_regex_replace_eval(repeat, start, (gssize)size, 0, 0, spell_out, NULL, NULL);
    vterm_input_write(terminal->emulator, bytes, strlen(bytes));
    terminal->emulated += size;
}

/* Whether any output came within that time. */
static bool pump(Terminal *terminal, int milliseconds) {
    struct pollfd ready = {.fd = terminal->master, .events = POLLIN};
    poll(&ready, !terminal->ended, milliseconds);
    size_t before = terminal->output->len;
    char buffer[16384];
    ssize_t size = 0;
    while ((size = read(terminal->master, buffer, sizeof buffer)) > 0) {
        g_string_append_len(terminal->output, buffer, size);
    }
    terminal->ended |= size == 0 || errno == EIO;
    emulate(terminal);
    return terminal->output->len > before;
}

/* `places` (or NULL) receives the position of each byte of the text. */
static char *read_screen(Terminal *terminal, GArray *places) {
    int rows = 0;
    int columns = 0;
    vterm_get_size(terminal->emulator, &rows, &columns);
    GString *text = g_string_new(NULL);
    for (VTermPos at = {0}; at.row < rows; at.row++) {
        VTermScreenCell cell;
        for (at.col = 0; at.col < columns; at.col += cell.width) {
            vterm_screen_get_cell(terminal->screen, at, &cell);
            bool blank = cell.chars[0] == 0 || cell.chars[0] == (uint32_t)-1;
            g_string_append_unichar(text, blank ? ' ' : cell.chars[0]);
            for (int i = 1; !blank && i < VTERM_MAX_CHARS_PER_CELL && cell.chars[i]; i++) {
                g_string_append_unichar(text, cell.chars[i]);
            }
            while (places && places->len < text->len) {
                g_array_append_val(places, at);
            }
        }
        while (text->len > 0 && text->str[text->len - 1] == ' ') {
            g_string_truncate(text, text->len - 1);
        }
        g_string_append_c(text, '\n');
        if (places) {
            g_array_set_size(places, (guint)text->len);
        }
    }
    return g_string_free(text, FALSE);
}

const char *terminal_text(Terminal *terminal) {
    pump(terminal, 0);
    return keep_text(read_screen(terminal, NULL));
}

const char *terminal_output(Terminal *terminal) {
    pump(terminal, 0);
    return keep_text(g_strdup(terminal->output->str));
}

static void await(Terminal *terminal, Condition holds, const void *data, const char *what) {
    gint64 limit = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
    pump(terminal, 0);
    while (!holds(terminal, data)) {
        if (terminal->ended || g_get_monotonic_time() > limit) {
            kill(terminal->child, SIGKILL);
            fail_msg(
                "%s waiting for %s\n--- screen\n%s--- alternate %d, cursor hidden %d, mouse %d\n"
                "--- err\n%.6000s",
                terminal->ended ? "the program ended while" : "gave up", what,
                terminal_text(terminal), terminal->alternate_screen, terminal->cursor_hidden,
                terminal->mouse, file_content(terminal->err_path));
        }
        pump(terminal, 100);
    }
}

static bool shows(Terminal *terminal, const void *text) {
    g_autofree char *screen = read_screen(terminal, NULL);
    return strstr(screen, text) != NULL;
}

static bool lacks(Terminal *terminal, const void *text) {
    return !terminal->ended && !shows(terminal, text);
}

static bool matches(Terminal *terminal, const void *pattern) {
    g_autofree char *screen = read_screen(terminal, NULL);
    return g_regex_match_simple(pattern, screen, G_REGEX_MULTILINE, 0);
}

static bool is_raw(Terminal *terminal, G_GNUC_UNUSED const void *unused) {
    struct termios modes;
    return tcgetattr(terminal->master, &modes) == 0 && !(modes.c_lflag & (ICANON | ECHO));
}

static bool is_restored(Terminal *terminal, G_GNUC_UNUSED const void *unused) {
    return !terminal->alternate_screen && !terminal->cursor_hidden && !terminal->mouse &&
           !is_raw(terminal, NULL);
}

static bool has_drawn(Terminal *terminal, G_GNUC_UNUSED const void *unused) {
    return terminal->output->len > 0;
}

static bool has_ended(Terminal *terminal, G_GNUC_UNUSED const void *unused) {
    return terminal->ended;
}

void terminal_wait_for(Terminal *terminal, const char *text) {
    await(terminal, shows, text, format_text("\"%s\"", text));
}

void terminal_wait_gone(Terminal *terminal, const char *text) {
    await(terminal, lacks, text, format_text("\"%s\" to go", text));
}

void terminal_wait_match(Terminal *terminal, const char *pattern) {
    await(terminal, matches, pattern, format_text("/%s/", pattern));
}

void terminal_wait_restored(Terminal *terminal) {
    await(terminal, is_restored, NULL, "the terminal to be restored");
}

void terminal_type(Terminal *terminal, const char *text) {
    /* Until the program has set the pty's modes, the kernel would edit the input. */
    await(terminal, has_drawn, NULL, "the program to start");
    for (size_t left = strlen(text); left > 0 && !terminal->ended;) {
        ssize_t written = write(terminal->master, text, left);
        pump(terminal, written > 0 ? 0 : 10);
        text += MAX(written, 0);
        left -= (size_t)MAX(written, 0);
    }
}

static const char *const named_keys[][2] = {
    {"Enter", "\r"},
    {"Esc", "\033"},
    {"Tab", "\t"},
    {"Shift-Tab", "\033[Z"},
    {"Space", " "},
    {"Backspace", "\177"},
    {"Del", "\033[3~"},
    {"Up", "\033OA"},
    {"Down", "\033OB"},
    {"Right", "\033OC"},
    {"Left", "\033OD"},
    {"Home", "\033OH"},
    {"End", "\033OF"},
    {"PgUp", "\033[5~"},
    {"PgDn", "\033[6~"},
    {"Ctrl-Left", "\033[1;5D"},
    {"Ctrl-Right", "\033[1;5C"},
    {"Shift-Up", "\033[1;2A"},
    {"Shift-Down", "\033[1;2B"},
    {"F1", "\033OP"},
    {"F2", "\033OQ"},
    {"F3", "\033OR"},
    {"F4", "\033OS"},
    {"F5", "\033[15~"},
    {"F6", "\033[17~"},
    {"F7", "\033[18~"},
    {"F8", "\033[19~"},
    {"F9", "\033[20~"},
    {"F10", "\033[21~"},
    {"F11", "\033[23~"},
    {"F12", "\033[24~"},
};

static const char *bytes_of(const char *key) {
    for (size_t i = 0; i < G_N_ELEMENTS(named_keys); i++) {
        if (g_str_equal(named_keys[i][0], key)) {
            return named_keys[i][1];
        }
    }
    if (g_str_has_prefix(key, "Ctrl-") && strlen(key) == 6) {
        return format_text("%c", key[5] & 0x1f);
    }
    if (g_utf8_strlen(key, -1) != 1) {
        fail_msg("there is no key named '%s'", key);
    }
    return key;
}

void terminal_keys(Terminal *terminal, const char *keys) {
    g_auto(GStrv) names = g_strsplit(keys, " ", -1);
    for (char **name = names; *name; name++) {
        terminal_type(terminal, bytes_of(*name));
    }
}

void terminal_paste(Terminal *terminal, const char *text) {
    terminal_type(terminal, format_text("\033[200~%s\033[201~", text));
}

void terminal_jump(Terminal *terminal, const char *target) {
    terminal_type(terminal, format_text(":%s\r", target));
}

static void click_at(Terminal *terminal, int x, int y) {
    terminal_type(terminal,
                  format_text("\033[<0;%d;%dM\033[<0;%d;%dm", x + 1, y + 1, x + 1, y + 1));
}

void terminal_click(Terminal *terminal, const char *text) {
    TerminalCell cell = terminal_cell(terminal, text);
    click_at(terminal, cell.x, cell.y);
}

void terminal_scroll(Terminal *terminal, int x, int y, int notches) {
    for (int i = 0; i < abs(notches); i++) {
        terminal_type(terminal,
                      format_text("\033[<%d;%d;%dM", notches < 0 ? 64 : 65, x + 1, y + 1));
    }
}

void terminal_resize(Terminal *terminal, int width, int height) {
    pump(terminal, 0);
    /* libvterm cannot hold a wide character in one column. */
    vterm_set_size(terminal->emulator, MAX(height, 2), MAX(width, 2));
    struct winsize size = {.ws_row = (unsigned short)height, .ws_col = (unsigned short)width};
    assert_int_equal(ioctl(terminal->master, TIOCSWINSZ, &size), 0);
}

void terminal_signal(Terminal *terminal, int number) {
    assert_int_equal(kill(terminal->child, number), 0);
}

static const char *random_key(GRand *random) {
    static const char letters[] = "abcdefghijklmnoprstuvwxyzACDEGIMNPRSTUX0123456789/:?<>+-=.$";
    int kind = g_rand_int_range(random, 0, 10);
    if (kind == 0) {
        return format_text("Ctrl-%c", "AEKRSUWY"[g_rand_int_range(random, 0, 8)]);
    }
    return kind < 5 ? format_text("%c", letters[g_rand_int_range(random, 0, sizeof letters - 1)])
                    : named_keys[g_rand_int_range(random, 0, kind < 7 ? 3 : 20)][0];
}

void terminal_monkey(Terminal *terminal, guint32 seed, int count, const char *except) {
    static const char *const pastes[] = {"", "日本語 e\u0301\n\ttwo\n", "\a\xff${$.a[",
                                         "{\"a\": 1}"};
    static const int sizes[][2] = {{1, 1},   {3, 2},   {200, 4}, {9, 50},
                                   {40, 12}, {80, 24}, {150, 45}};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_auto(GStrv) excepted = g_strsplit(except ? except : "", " ", -1);
    for (int i = 0; i < count && !terminal->ended; i++) {
        int kind = g_rand_int_range(random, 0, 20);
        int x = g_rand_int_range(random, 0, 60);
        int y = g_rand_int_range(random, 2, 22);
        const char *key = random_key(random);
        if (kind == 0) {
            const int *size = sizes[(size_t)x % G_N_ELEMENTS(sizes)];
            terminal_resize(terminal, size[0], size[1]);
        } else if (kind == 1) {
            terminal_paste(terminal, pastes[(size_t)x % G_N_ELEMENTS(pastes)]);
        } else if (kind == 2) {
            terminal_scroll(terminal, x, y, x % 2 ? 1 : -1);
        } else if (kind == 3) {
            /* A click on the footer would press its key, so clicks come at a known size. */
            terminal_resize(terminal, 80, 24);
            pump(terminal, 50);
            click_at(terminal, x, y);
        } else if (!g_strv_contains((const char *const *)excepted, key)) {
            terminal_keys(terminal, key);
        }
        pump(terminal, 5);
    }
    terminal_resize(terminal, 80, 24);
}

static int rgb_of(Terminal *terminal, VTermColor colour) {
    if (VTERM_COLOR_IS_DEFAULT_FG(&colour) || VTERM_COLOR_IS_DEFAULT_BG(&colour)) {
        return -1;
    }
    vterm_screen_convert_color_to_rgb(terminal->screen, &colour);
    return colour.rgb.red << 16 | colour.rgb.green << 8 | colour.rgb.blue;
}

TerminalCell terminal_cell(Terminal *terminal, const char *text) {
    terminal_wait_for(terminal, text);
    g_autoptr(GArray) places = g_array_new(FALSE, TRUE, sizeof(VTermPos));
    g_autofree char *screen = read_screen(terminal, places);
    VTermPos at = g_array_index(places, VTermPos, strstr(screen, text) - screen);
    return terminal_cell_at(terminal, at.col, at.row);
}

TerminalCell terminal_cell_at(Terminal *terminal, int x, int y) {
    VTermScreenCell cell;
    vterm_screen_get_cell(terminal->screen, (VTermPos){.row = y, .col = x}, &cell);
    return (TerminalCell){.foreground = rgb_of(terminal, cell.fg),
                          .background = rgb_of(terminal, cell.bg),
                          .bold = cell.attrs.bold,
                          .reverse = cell.attrs.reverse,
                          .underline = cell.attrs.underline,
                          .x = x,
                          .y = y,
                          .character = cell.chars[0]};
}

typedef struct {
    const char *mask;
    const char *expected;
} Snapshot;

static gboolean hide(const GMatchInfo *match, GString *out, G_GNUC_UNUSED void *unused) {
    g_autofree char *text = g_match_info_fetch(match, 0);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        g_string_append_c(out, *at == '\n' ? '\n' : '#');
    }
    return FALSE;
}

static char *masked_screen(Terminal *terminal, const char *mask) {
    g_autofree char *screen = read_screen(terminal, NULL);
    g_autoptr(GRegex) regex = NULL;
    MUST(regex = g_regex_new(mask ? mask : "(?!)", G_REGEX_MULTILINE, 0, &must));
    return g_regex_replace_eval(regex, screen, -1, 0, 0, hide, NULL, NULL);
}

static bool equals_snapshot(Terminal *terminal, const void *data) {
    const Snapshot *snapshot = data;
    g_autofree char *screen = masked_screen(terminal, snapshot->mask);
    return g_str_equal(screen, snapshot->expected);
}

void terminal_snapshot(Terminal *terminal, const char *name, const char *mask) {
    const char *path = format_text("tests/screens/snapshots/%s.txt", name);
    if (text_is_empty(g_getenv("UPDATE_SNAPSHOTS"))) {
        Snapshot snapshot = {mask, file_content(path)};
        await(terminal, equals_snapshot, &snapshot,
              format_text("%s (UPDATE_SNAPSHOTS=1 rewrites it):\n%s", path, snapshot.expected));
        return;
    }
    /* With nothing to wait for, take the screen once it has stopped changing. */
    Snapshot latest = {mask, ""};
    while (!equals_snapshot(terminal, &latest)) {
        latest.expected = keep_text(masked_screen(terminal, mask));
        gint64 limit = g_get_monotonic_time() + QUIET_MS * G_TIME_SPAN_MILLISECOND;
        while (g_get_monotonic_time() < limit) {
            pump(terminal, 100);
        }
    }
    MUST(g_file_set_contents(path, latest.expected, -1, &must));
}

Outcome terminal_finish(Terminal *terminal) {
    await(terminal, has_ended, NULL, "the program to end");
    int status = 0;
    waitpid(terminal->child, &status, 0);
    Outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                       terminal_text(terminal), file_content(terminal->err_path)};
    close(terminal->master);
    vterm_free(terminal->emulator);
    g_string_free(terminal->output, TRUE);
    open_terminals = g_slist_remove(open_terminals, terminal);
    g_free(terminal);
    assert_lacks(outcome.err, "Sanitizer");
    assert_lacks(outcome.err, "runtime error:");
    return outcome;
}

/* A key is lost when it arrives just as $EDITOR takes the terminal, so it is pressed again. */
static bool has_quit(Terminal *terminal, const void *data) {
    gint64 *next_press = (gint64 *)data;
    bool asking = shows(terminal, "Quit?");
    if (!terminal->ended && is_raw(terminal, NULL) &&
        (g_get_monotonic_time() >= *next_press || (asking && !terminal->answered))) {
        terminal_keys(terminal, asking ? "y" : "Ctrl-C");
        terminal->answered = asking;
        *next_press = g_get_monotonic_time() + 10 * G_TIME_SPAN_SECOND;
    }
    return terminal->ended;
}

void terminal_quit(Terminal *terminal) {
    await(terminal, is_raw, NULL, "the screens");
    gint64 next_press = 0;
    await(terminal, has_quit, &next_press, "the program to quit");
    terminal_wait_restored(terminal);
    expect_status(0, terminal_finish(terminal));
}
