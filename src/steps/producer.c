#include "producer.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/service/kafka.h"

#include <stdatomic.h>

enum {
    POLL_MS = 100,
    ROOM_WAIT_MS = 2,
    ASK_MS = 1000,
    FIRST_ANSWER_MS = 10 * 1000,
    REASON_SIZE = 512,
};

struct Producer {
    ProducerSettings settings;
    char *topic;
    char *brokers;
    rd_kafka_conf_t *configuration;
    GRWLock replacing; /* of `kafka`, after a fatal error */
    rd_kafka_t *kafka;
    GThread *reporter;
    atomic_bool closing;
    char last_fault[REASON_SIZE]; /* only the thread that polls uses it */
};

static GError *error_for(const Producer *producer, rd_kafka_resp_err_t code, const char *fault) {
    GError *error = NULL;
    if (g_cancellable_set_error_if_cancelled(producer->settings.abandon, &error)) {
        return error;
    }
    switch (code) {
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TRANSPORT:
        fail(&error, ERROR_UNREACHABLE, "no answer from Kafka at %s%s%s", producer->brokers,
             *fault ? ": " : "", fault);
        break;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
        fail(&error, ERROR_MISSING, "there is no Kafka topic %s: %s", producer->topic,
             producer->settings.create ? "the brokers do not create topics on first use"
                                       : "correct the name, or set \"create\": true to make it");
        break;
    default:
        fail(&error, code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ? ERROR_INVALID : ERROR_FAILED,
             "cannot publish to the Kafka topic %s: %s", producer->topic, rd_kafka_err2str(code));
    }
    return error;
}

static void on_report(G_GNUC_UNUSED rd_kafka_t *kafka, const rd_kafka_message_t *record,
                      void *data) {
    const Producer *producer = data;
    producer->settings.delivered(
        record->_private,
        record->err ? error_for(producer, record->err, producer->last_fault) : NULL);
}

static void on_fault(G_GNUC_UNUSED rd_kafka_t *kafka, int code, const char *reason, void *data) {
    /* This one only sums up the others, which name the cause. */
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        g_strlcpy(((Producer *)data)->last_fault, reason, REASON_SIZE);
    }
}

static bool configure(Producer *producer, GError **error) {
    g_autoptr(Pairs) properties = pairs_of(
        "client.id", "penstock", "enable.idempotence", "true",
        /* With more, a later batch's success counts for an earlier one, which loses records on a
         * broker that does not check sequence numbers. */
        "max.in.flight", "1",
        /* Places keys where Java clients do. */
        "partitioner", "murmur2_random",
        /* Above the largest SQS message; the broker's own limit applies after compression. */
        "message.max.bytes", "16777216", "compression.type", "lz4", "queue.buffering.max.kbytes",
        "20480", "queue.buffering.max.messages", "20000", "socket.nagle.disable", "true",
        "allow.auto.create.topics", producer->settings.create ? "true" : "false", NULL);
    pairs_add_printf(properties, "message.timeout.ms", "%d", (int)producer->settings.timeout_ms);
    pairs_add_all(properties, producer->settings.properties);
    producer->configuration = kafka_configure(properties, error);
    if (producer->configuration == NULL) {
        return false;
    }
    rd_kafka_conf_set_opaque(producer->configuration, producer);
    rd_kafka_conf_set_dr_msg_cb(producer->configuration, on_report);
    rd_kafka_conf_set_error_cb(producer->configuration, on_fault);
    return true;
}

static rd_kafka_resp_err_t ask_for_topic(Producer *producer) {
    rd_kafka_topic_t *topic = rd_kafka_topic_new(producer->kafka, producer->topic, NULL);
    if (topic == NULL) {
        return rd_kafka_last_error();
    }
    const rd_kafka_metadata_t *metadata = NULL;
    rd_kafka_resp_err_t code = rd_kafka_metadata(producer->kafka, 0, topic, &metadata, ASK_MS);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        code = metadata->topic_cnt > 0 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
        rd_kafka_metadata_destroy(metadata);
    }
    rd_kafka_topic_destroy(topic);
    return code;
}

/* Left to itself, librdkafka says nothing of a dead broker until a record times out. */
static bool find_topic(Producer *producer, GCancellable *cancellable, GError **error) {
    gint64 end =
        g_get_monotonic_time() + 1000 * MIN(producer->settings.timeout_ms, FIRST_ANSWER_MS);
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    while ((code = ask_for_topic(producer)) != RD_KAFKA_RESP_ERR_NO_ERROR) {
        rd_kafka_poll(producer->kafka, POLL_MS);
        bool may_pass = code == RD_KAFKA_RESP_ERR__TIMED_OUT ||
                        code == RD_KAFKA_RESP_ERR__TRANSPORT ||
                        code == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE || producer->settings.create;
        if (g_cancellable_set_error_if_cancelled(cancellable, error)) {
            return false;
        }
        if (!may_pass || g_get_monotonic_time() >= end) {
            g_propagate_error(error, error_for(producer, code, producer->last_fault));
            return false;
        }
    }
    return true;
}

static void give_up_records(rd_kafka_t *kafka) {
    rd_kafka_purge(kafka, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
}

/* After a fatal error a client refuses every record, for good. */
static void replace_client(Producer *producer) {
    rd_kafka_t *broken = producer->kafka;
    rd_kafka_t *fresh = kafka_start_producer(producer->configuration, NULL);
    if (fresh) {
        g_rw_lock_writer_lock(&producer->replacing);
        producer->kafka = fresh;
        g_rw_lock_writer_unlock(&producer->replacing);
        give_up_records(broken);
        rd_kafka_flush(broken, -1);
        rd_kafka_destroy(broken);
    }
}

static void *serve_reports(void *data) {
    Producer *producer = data;
    char reason[REASON_SIZE];
    while (!producer->closing) {
        rd_kafka_poll(producer->kafka, POLL_MS);
        if (g_cancellable_is_cancelled(producer->settings.abandon)) {
            give_up_records(producer->kafka);
        } else if (rd_kafka_fatal_error(producer->kafka, reason, sizeof reason)) {
            replace_client(producer);
        }
    }
    return NULL;
}

Producer *producer_open(const ProducerSettings *settings, GCancellable *cancellable,
                        GError **error) {
    Producer *producer = g_new0(Producer, 1);
    producer->settings = *settings;
    producer->topic = g_strdup(settings->topic);
    producer->brokers = g_strdup(pairs_get(settings->properties, "bootstrap.servers"));
    g_rw_lock_init(&producer->replacing);
    producer->kafka =
        configure(producer, error) ? kafka_start_producer(producer->configuration, error) : NULL;
    if (producer->kafka == NULL || !find_topic(producer, cancellable, error)) {
        producer_free(producer);
        return NULL;
    }
    producer->reporter = g_thread_new("kafka", serve_reports, producer);
    return producer;
}

void producer_free(Producer *producer) {
    producer->closing = true;
    if (producer->reporter) {
        g_thread_join(producer->reporter);
    }
    g_clear_pointer(&producer->kafka, rd_kafka_destroy);
    g_clear_pointer(&producer->configuration, rd_kafka_conf_destroy);
    g_rw_lock_clear(&producer->replacing);
    g_free(producer->topic);
    g_free(producer->brokers);
    g_free(producer);
}

/* Kafka reads NULL as a deletion, which an empty body is not. */
static void *bytes_start(GBytes *bytes) {
    return (void *)(g_bytes_get_size(bytes) > 0 ? g_bytes_get_data(bytes, NULL) : "");
}

void producer_send(Producer *producer, GBytes *key, GBytes *value, const Pairs *headers,
                   void *token) {
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    rd_kafka_headers_t *list = rd_kafka_headers_new(0);
    PAIRS_FOR_EACH (header, headers) {
        rd_kafka_header_add(list, header->name, -1, header->value, -1);
    }
    do {
        g_rw_lock_reader_lock(&producer->replacing);
        code = rd_kafka_producev(
            producer->kafka, RD_KAFKA_V_TOPIC(producer->topic),
            RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
            RD_KAFKA_V_KEY(key ? bytes_start(key) : NULL, key ? g_bytes_get_size(key) : 0),
            RD_KAFKA_V_VALUE(bytes_start(value), g_bytes_get_size(value)), RD_KAFKA_V_HEADERS(list),
            RD_KAFKA_V_OPAQUE(token), RD_KAFKA_V_END);
        g_rw_lock_reader_unlock(&producer->replacing);
    } while (code == RD_KAFKA_RESP_ERR__QUEUE_FULL &&
             sleep_unless_cancelled(ROOM_WAIT_MS, producer->settings.abandon, NULL));
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        rd_kafka_headers_destroy(list);
        producer->settings.delivered(token, error_for(producer, code, ""));
    }
}
