/* What can be done to a whole queue, from the list of queues and from the inspector alike. */
#pragma once

#include "penstock/service/queues.h"
#include "penstock/tui/tui.h"

/* Comes first in the state of a screen that uses QUEUE_ACTIONS. */
typedef struct {
    Screen *screen;
    /* The queue to act on, borrowed; NULL while there is none. */
    QueueInfo *(*current)(void *state);
    Handler changed;
    Handler deleted;
    Table *table; /* where a new queue is to be selected; or NULL */
} QueueSubject;

const char *queue_action_needs_queue(void *subject);
const char *queue_action_needs_attributes(void *subject);
const char *queue_action_needs_dead_letters(void *subject);

void queue_action_peek(void *subject);
void queue_action_send(void *subject);
void queue_action_dead_letters(void *subject);
void queue_action_redrive(void *subject);
void queue_action_move(void *subject);
void queue_action_copy(void *subject);
void queue_action_export(void *subject);
void queue_action_import(void *subject);
void queue_action_flow(void *subject);
void queue_action_create(void *subject);
void queue_action_edit(void *subject);
void queue_action_copy_url(void *subject);
void queue_action_purge(void *subject);
void queue_action_delete(void *subject);

/* clang-format off */
#define QUEUE_ACTIONS \
    {"p", "peek", "Receive messages to read, group and act on; says the cost first.", \
     queue_action_peek, .disabled = queue_action_needs_queue}, \
    {"s", "send", "Write a message and send it.", \
     queue_action_send, .disabled = queue_action_needs_queue, .writes = true}, \
    {"d", "dead letters", "Inspect this queue's dead-letter queue.", \
     queue_action_dead_letters, .disabled = queue_action_needs_dead_letters}, \
    {"r", "redrive", "Send dead letters back to where they came from.", \
     queue_action_redrive, .disabled = queue_action_needs_queue, .writes = true}, \
    {"m", "move", "Move messages to a queue on any connection.", \
     queue_action_move, .disabled = queue_action_needs_queue, .writes = true}, \
    {"c", NULL, "Copy messages to a queue on any connection.", \
     queue_action_copy, .disabled = queue_action_needs_queue}, \
    {"x", "export", "Write messages to a JSON Lines file.", \
     queue_action_export, .disabled = queue_action_needs_queue}, \
    {"i", NULL, "Send the messages of an export.", \
     queue_action_import, .disabled = queue_action_needs_queue, .writes = true}, \
    {"e", "edit", "Change the queue's settings.", \
     queue_action_edit, .disabled = queue_action_needs_attributes, .writes = true}, \
    {"f", NULL, "Start a flow that polls this queue.", \
     queue_action_flow, .disabled = queue_action_needs_queue}, \
    {"y", NULL, "Copy the queue's URL.", \
     queue_action_copy_url, .disabled = queue_action_needs_queue}, \
    {"P", "purge", "Discard every message.", \
     queue_action_purge, .disabled = queue_action_needs_queue, .writes = true}, \
    {"D Del", "delete", "Delete the queue.", \
     queue_action_delete, .disabled = queue_action_needs_queue, .writes = true}
/* clang-format on */
