/* Setting up queues on the server in use, and seeing what they hold. */
#pragma once

#include "servers.h"

#include "penstock/aws/sqs.h"

/* These return the URL. */
const char *given_queue(const Server *server, const char *name);
const char *given_queue_with_dead_letters(const Server *server, const char *name,
                                          const char *dead_letter_queue, int max_receives);

void given_message(const Server *server, const char *url, const char *body, const char *group);
/* `count` bodies of the form {"id":N,"error":"..."}: of each ten, six say "timeout", three
 * "bad_currency" and one "unknown_sku". Each has the attribute tenant=shop. */
void given_failed_orders(const Server *server, const char *url, int count);
/* Fails every message of `url` until it has moved to its dead-letter queue. */
void let_messages_die(const Server *server, const char *url);

gint64 visible_in(const Server *server, const char *url);
gint64 in_flight_in(const Server *server, const char *url);
/* Receives and deletes everything visible: a list of SqsMessage. */
GPtrArray *take_messages(const Server *server, const char *url);
/* The same as their bodies, joined by spaces. */
const char *take_bodies(const Server *server, const char *url);
