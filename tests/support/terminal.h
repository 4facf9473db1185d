/* Drives a program on a pty, and reads its screen through libvterm. Input is asynchronous: follow
 * it with a wait. A wait that gives up fails the test and shows the screen. */
#pragma once

#include "program.h"

typedef struct Terminal Terminal;

/* At 80x24, as xterm-256color. `command` and `environment` are as for process_spawn(). Standard
 * error goes to a file. The program dies with the test. */
Terminal *terminal_spawn(const char *const *command, const char *const *environment);
#define terminal_penstock(...) terminal_spawn(ARGUMENTS("penstock", __VA_ARGS__), NULL)

/* Key names as in tui/input.h, with spaces between: "Down Down Enter Ctrl-S q". */
void terminal_keys(Terminal *terminal, const char *keys);
void terminal_type(Terminal *terminal, const char *text);
void terminal_paste(Terminal *terminal, const char *text);
/* Types `:`, the target and Enter. */
void terminal_jump(Terminal *terminal, const char *target);
/* Waits for the text, and clicks its first character. */
void terminal_click(Terminal *terminal, const char *text);
/* Turns the wheel over a cell; negative is up. */
void terminal_scroll(Terminal *terminal, int x, int y, int notches);
void terminal_resize(Terminal *terminal, int width, int height);
void terminal_signal(Terminal *terminal, int number);
/* Seeded random keys, pastes, clicks and resizes, ending at 80x24. It never sends q, Ctrl-C, Ctrl-Z
 * or the keys in `except`. */
void terminal_monkey(Terminal *terminal, guint32 seed, int count, const char *except);

void terminal_wait_for(Terminal *terminal, const char *text);
void terminal_wait_gone(Terminal *terminal, const char *text);
/* A regular expression, in which ^ and $ match at each line. */
void terminal_wait_match(Terminal *terminal, const char *pattern);

/* The last whole frame, a line a row, without trailing spaces. Lasts as long as the program. */
const char *terminal_text(Terminal *terminal);
/* Every byte that the program has written. */
const char *terminal_output(Terminal *terminal);

typedef struct {
    int foreground, background; /* 0xRRGGBB, or -1 for the terminal's own */
    bool bold, reverse, underline;
    int x, y;
    gunichar character; /* 0 in an empty cell */
} TerminalCell;

/* Waits for the text, and describes its first character. */
TerminalCell terminal_cell(Terminal *terminal, const char *text);
/* A cell of the frame that was read last. */
TerminalCell terminal_cell_at(Terminal *terminal, int x, int y);
/* Waits until the terminal is as a shell needs it: main screen, cursor, echo, no mouse. */
void terminal_wait_restored(Terminal *terminal);

/* Waits until the screen equals tests/screens/snapshots/NAME.txt; UPDATE_SNAPSHOTS=1 writes the
 * file instead. Each character that the regular expression `mask` (or NULL) matches reads as #. */
void terminal_snapshot(Terminal *terminal, const char *name, const char *mask);

/* Waits for the end and frees the terminal. `out` is the last screen. A sanitizer's report fails
 * the test. */
Outcome terminal_finish(Terminal *terminal);
/* Quits from any screen, agreeing to any question, and checks for status 0 and a restored terminal.
 */
void terminal_quit(Terminal *terminal);
