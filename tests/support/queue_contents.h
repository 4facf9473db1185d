/* Filling queues, and seeing what is in them. */
#pragma once

#include "servers.h"

#include "penstock/aws/sqs.h"

/* `attributes` are names and values in turn, or NULL. Returns the URL. */
const char *make_queue(const Server *server, const char *name, const char *const *attributes);
/* On a FIFO queue, a body's first character is its group. */
void fill_queue(const Server *server, const char *url, const char *const *bodies);
/* Bodies {"n":0} and onwards; on a FIFO queue, in the group n % `groups`. */
void fill_queue_numbered(const Server *server, const char *url, int count, int groups);

/* Receives and deletes all that is visible: SqsMessage, in order of arrival. */
GPtrArray *empty_queue(const Server *server, const char *url);
/* The same as their bodies joined by spaces, which are sorted unless the queue is FIFO. */
const char *take_bodies(const Server *server, const char *url);
/* Visible, in flight and delayed together. */
gint64 queue_depth(const Server *server, const char *url);
