/* The `/` line on the bottom edge of a table or a viewer. */
#pragma once

#include "penstock/tui/editor.h"

typedef struct {
    Editor *editor;
    bool typing;
} SearchBar;

/* Takes `/`, the typing that follows, and Esc while there is text. The editor says what changed. */
bool search_bar_input(SearchBar *bar, const Input *input);
bool search_bar_is_shown(const SearchBar *bar);
void search_bar_draw(SearchBar *bar, Rect line, bool focused);

/* The first occurrence in a range, whatever the case; NULL when there is none. */
const char *search_find(const char *start, const char *end, const char *wanted);
