/* Setting up queues on `queue_server`, and seeing what they hold. */
#pragma once

#include "queue_contents.h"

/* These return the URL. */
const char *given_queue(const char *name);
const char *given_queue_with_dead_letters(const char *name, const char *dead_letter_queue,
                                          int max_receives);

void given_message(const char *url, const char *body, const char *group);
/* `count` bodies of the form {"id":N,"error":"..."}: of each ten, six say "timeout", three
 * "bad_currency" and one "unknown_sku". Each has the attribute tenant=shop. */
void given_failed_orders(const char *url, int count);
/* Fails every message of `url` until it has moved to its dead-letter queue. */
void let_messages_die(const char *url);

gint64 visible_in(const char *url);
gint64 in_flight_in(const char *url);

/* For a list of tests: runs one on moto and again on the sandbox, with `queue_server` set. */
extern const Server *queue_server;
#define ON_EACH_SERVER(test)                                                                       \
    {#test " on moto", run_on_moto, NULL, NULL, (void *)(test)}, {                                 \
#test " on the sandbox", run_on_sandbox, NULL, NULL, (void *)(test)                        \
    }
void run_on_moto(void **test);
void run_on_sandbox(void **test);
