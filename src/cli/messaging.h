/* What the queue and topic commands share. */
#pragma once

#include "command.h"

#include "penstock/aws/message.h"

typedef struct {
    GStrv attributes;
    char *group;
    char *deduplication;
    gint64 delay;  /* queues */
    char *subject; /* topics */
} SendFlags;

extern const Field queue_send_fields[];
extern const Field topic_publish_fields[];

typedef char *(*SendFunction)(Session *session, const char *target, const Outgoing *message,
                              GCancellable *cancellable, GError **error);

/* Runs a command of the form TARGET BODY with SendFlags, and prints the message's id. */
bool cli_send_message(Invocation *invocation, SendFunction send, GError **error);

/* An access policy, indented under its heading. Nothing for NULL. */
void cli_print_policy(const char *policy);
