/* One short change to a queue or topic, made off the UI thread and reported in a toast. */
#pragma once

#include "penstock/service/queues.h"
#include "penstock/tui/tui.h"

typedef struct Change Change;
struct Change {
    /* Runs on another thread. Returns what to tell the operator, or NULL with an error. */
    char *(*make)(const Change *change, GCancellable *cancellable, GError **error);
    /* Its inputs, which are copied. */
    Session *session;
    const char *target;
    const Pairs *values;
    QueueInfo *info;
    SqsMessage *message;

    Form *form;      /* optional: shows an error in place, and closes on success */
    Handler changed; /* optional */
    void *state;
};

void change_start(Screen *screen, const Change *change);

/* For a FormType. The picker lists what `connection` has, or for NULL `session`. */
bool form_can_pick_resource(void *state, const Field *field);
void form_pick_resource(Session *session, const char *connection, Form *form, const Field *field);

/* Asks for a message, starting from `original` (or NULL), and sends it to a queue or topic. */
typedef struct {
    const char *target;
    bool to_topic;
    SqsMessage *original;
    bool unwrapped;     /* edit what is inside its SNS envelope */
    bool in_own_editor; /* start in $EDITOR */
} Composition;

void composer_open(Screen *screen, const Composition *composition);
