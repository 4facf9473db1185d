/* The terminal itself. Only display.c and keyboard.c know ncurses. */
#pragma once

#include "penstock/base/error.h"
#include "penstock/tui/input.h"

/* From here until display_close(), a crash restores the terminal first. */
bool display_open(GError **error);
void display_close(void);

/* Hands the terminal back for a while, and takes it again. */
void display_leave(void);
void display_enter(void);
/* Takes the terminal's size afresh, and repaints everything with the next frame. */
void display_resize(void);

/* A frame is drawn on the canvas between these. */
void display_begin(void);
void display_show(void);

void keyboard_open(void);
void keyboard_close(void);
/* Hands over the input that is waiting, for as long as `handle` returns true. */
void keyboard_read(bool (*handle)(const Input *input));
