/* What the loop, the stack, the tasks and the frame know of each other. */
#pragma once

#include "penstock/tui/ui.h"

struct Screen {
    const ScreenType *type;
    void *state;
    Screen *below;
    char *title;
    Session *session;
    GSList *timers;
    GSList *kept;
    bool closed;
    bool covered; /* by a screen that is no dialog, since it was last on top */
};

/* screen.c */
/* The top screen that is no dialog. */
Screen *stack_base(void);
void stack_close_all(void);
/* Frees the closed screens and resumes an uncovered one. Call it outside any handler. */
void stack_settle(void);
/* Of any screen; NULL when nothing would be lost. */
const char *stack_unsaved(void);

/* keymap.c */
void keymap_dispatch(const Input *input);
/* Forgets the widgets' hints, before a screen is drawn. */
void keymap_reset_hints(void);
/* Calls `visit` for each key that applies to the top screen, with the reason if it is disabled. */
typedef void (*KeyVisitor)(const Action *action, const char *disabled, void *data);
void keymap_visit_screen(KeyVisitor visit, void *data);
void keymap_visit_global(KeyVisitor visit, void *data);
/* The first of an action's keys. */
char *action_key(const Action *action);

/* help.c */
void help_open(void *unused);

/* frame.c */
void frame_draw(void);
/* A click on a breadcrumb or a key in the footer. */
bool frame_click(const Input *input);
void frame_clear_toast(void);

/* task.c */
void tasks_drop(const Screen *screen);
void tasks_stop_background(void);
guint tasks_count(void);
/* The labels of the background tasks, borrowed. */
GPtrArray *tasks_background_labels(void);

/* loop.c */
const UiSetup *loop_setup(void);
bool loop_is_quitting(void);
/* Lends the terminal to another program; tasks and timers go on meanwhile. */
void loop_lend_terminal(void);
void loop_reclaim_terminal(void);

/* editor_draw.c: the list of completions goes over everything else on its screen. */
void editor_draw_suggestions(Rect area);
