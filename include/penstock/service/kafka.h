#pragma once

#include "penstock/base/error.h"
#include "penstock/base/pairs.h"

#include <librdkafka/rdkafka.h>

/* A client's configuration with these properties, which keeps librdkafka's log off the terminal. */
rd_kafka_conf_t *kafka_configure(const Pairs *properties, GError **error);
/* Leaves the configuration with the caller. */
rd_kafka_t *kafka_start_producer(const rd_kafka_conf_t *configuration, GError **error);
