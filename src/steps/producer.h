/* An idempotent Kafka producer for one topic. Threads share it. */
#pragma once

#include "penstock/base/error.h"
#include "penstock/base/pairs.h"

typedef struct Producer Producer;

/* A record's delivery report, on the producer's thread. Takes `error`, which is NULL on success. */
typedef void (*Delivered)(void *token, GError *error);

typedef struct {
    const Pairs *properties; /* librdkafka's, for reaching the brokers */
    const char *topic;
    bool create;
    gint64 timeout_ms;     /* for one record's confirmation */
    GCancellable *abandon; /* gives up every record that is still unconfirmed */
    Delivered delivered;
} ProducerSettings;

/* Fails unless a broker answers and has the topic. */
Producer *producer_open(const ProducerSettings *settings, GCancellable *cancellable,
                        GError **error);
/* Every record must have been reported. */
void producer_free(Producer *producer);

/* Copies the record, waiting for room. It is reported with `token` once, even if it is refused. */
void producer_send(Producer *producer, GBytes *key, GBytes *value, const Pairs *headers,
                   void *token);
