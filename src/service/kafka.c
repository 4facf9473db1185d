#include "penstock/service/kafka.h"

enum {
    REASON_SIZE = 512
};

rd_kafka_conf_t *kafka_configure(const Pairs *properties, GError **error) {
    char reason[REASON_SIZE];
    rd_kafka_conf_t *configuration = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(configuration, NULL);
    PAIRS_FOR_EACH (property, properties) {
        if (rd_kafka_conf_set(configuration, property->name, property->value, reason,
                              sizeof reason) != RD_KAFKA_CONF_OK) {
            rd_kafka_conf_destroy(configuration);
            fail(error, ERROR_USAGE, "Kafka: %s", reason);
            return NULL;
        }
    }
    return configuration;
}

rd_kafka_t *kafka_start_producer(const rd_kafka_conf_t *configuration, GError **error) {
    char reason[REASON_SIZE];
    rd_kafka_conf_t *copy = rd_kafka_conf_dup(configuration);
    rd_kafka_t *kafka = rd_kafka_new(RD_KAFKA_PRODUCER, copy, reason, sizeof reason);
    if (kafka == NULL) {
        rd_kafka_conf_destroy(copy);
        fail(error, ERROR_FAILED, "Kafka: %s", reason);
    }
    return kafka;
}
