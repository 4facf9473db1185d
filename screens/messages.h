/* The screens on a peek: the list of messages, their groups, and one message. */
#pragma once

#include "penstock/service/message_groups.h"
#include "penstock/service/peek.h"
#include "penstock/tui/tui.h"

/* States the cost of receiving, and receives only when asked. Leaving releases the messages. */
void messages_open(Session *session, const char *url);

/* What these screens share. The first of them owns it, and the others stand above that one. */
typedef struct {
    Peek *peek;
    char *url;
    bool scanning;
    gint64 last_input_us;
} Desk;

/* Comes first in the state of each of these screens. */
typedef struct {
    Screen *screen;
    Desk *desk;
    /* The messages to act on, and perhaps a condition that stands for them. May be empty. */
    GPtrArray *(*chosen)(void *state, char **condition);
    bool (*has_choice)(void *state);
} DeskView;

/* Makes the desk of `view`, and finds out the cost of receiving. `reload` is called with the view
 * as messages arrive. */
typedef struct Receiver Receiver;
Receiver *receiver_new(DeskView *view, const char *url, Handler reload);
void receiver_free(Receiver *receiver);
/* Why it cannot start, or NULL. */
const char *receiver_obstacle(const Receiver *receiver);
/* Asks first where that is risky. A limit of 0 is none. */
void receiver_start(Receiver *receiver, gint64 limit);
void receiver_stop(Receiver *receiver);
bool receiver_has_started(const Receiver *receiver);
void receiver_draw_cost(const Receiver *receiver, Rect area);

/* A list of some of the messages. `condition` may be NULL. */
void messages_open_some(Desk *desk, const char *title, GPtrArray *messages, const char *condition);
/* Asks for the key first. */
void groups_ask(DeskView *view, GPtrArray *messages, const char *condition);
void message_viewer_open(Desk *desk, GPtrArray *messages, guint index);

/* Starts the timer that keeps the status fresh, and lets go of a FIFO queue that is left alone. */
void desk_watch(DeskView *view);
void desk_note_input(Desk *desk);
/* Unrefs it off the UI thread, since the last reference waits for the release. */
void desk_drop_peek(Peek *peek);
/* Cuts the lines that say what is held off the top of `area`. */
void desk_draw_status(const Desk *desk, Rect *area);
/* Both conditions, either of which may be NULL. */
char *conditions_join(const char *one, const char *other);
void message_describe(Viewer *viewer, const SqsMessage *message, bool unwrapped);

const char *desk_needs_choice(void *view);
const char *desk_needs_holds(void *view);
void desk_redrive(void *view);
void desk_move(void *view);
void desk_copy(void *view);
void desk_export(void *view);
void desk_discard(void *view);
void desk_step(void *view);
void desk_open_flow(void *view);
void desk_apply(void *view);
void desk_release(void *state);

/* clang-format off */
#define DESK_ACTIONS(when) \
    {"r", "redrive", "Send the chosen messages back to where they came from.", \
     desk_redrive, desk_needs_holds, when, .writes = true}, \
    {"m", "move", "Move them to a queue on any connection.", \
     desk_move, desk_needs_holds, when, .writes = true}, \
    {"x", "export", "Write them to a JSON Lines file, and perhaps delete them.", \
     desk_export, desk_needs_holds, when, .writes = false}, \
    {"t", "step", "Step the first of them through a flow, with side effects off.", \
     desk_step, desk_needs_choice, when, .writes = false}, \
    {"f", "flow", "Start a flow for them in the wizard.", \
     desk_open_flow, desk_needs_choice, when, .writes = false}, \
    {"A", NULL, "Run them through the steps of a saved flow.", \
     desk_apply, desk_needs_holds, when, .writes = false}, \
    {"c", NULL, "Copy them to a queue on any connection.", \
     desk_copy, desk_needs_holds, when, .writes = false}, \
    {"D Del", "delete", "Delete them for good.", \
     desk_discard, desk_needs_holds, when, .writes = true}, \
    {"u", NULL, "Give every held message back to the queue now.", \
     desk_release, NULL, when, .writes = false}
/* clang-format on */
