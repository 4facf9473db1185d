/* Asks the brokers who they are, which takes reach, TLS and SASL, and creates no topic. */
#include "validate_checks.h"

#include "penstock/service/kafka.h"

enum {
    PATIENCE_SECONDS = 10,
    GLANCE_MS = 250
};

typedef struct {
    rd_kafka_resp_err_t code;
    char *reason;
    bool all_down;
} Trouble;

static void note_trouble(G_GNUC_UNUSED rd_kafka_t *client, int code, const char *reason,
                         void *data) {
    Trouble *trouble = data;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        trouble->all_down = true;
    } else if (trouble->reason == NULL) {
        *trouble = (Trouble){code, g_strdup(reason), trouble->all_down};
    }
}

static rd_kafka_t *open_client(const Pairs *properties, Trouble *trouble) {
    g_autoptr(GError) error = NULL;
    rd_kafka_conf_t *settings = kafka_configure(properties, &error);
    rd_kafka_t *client = NULL;
    if (settings) {
        rd_kafka_conf_set_error_cb(settings, note_trouble);
        rd_kafka_conf_set_opaque(settings, trouble);
        client = kafka_start_producer(settings, &error);
        rd_kafka_conf_destroy(settings);
    }
    if (client == NULL) {
        *trouble = (Trouble){RD_KAFKA_RESP_ERR__INVALID_ARG, g_strdup(error->message), true};
    }
    return client;
}

/* 0 when none answers. Each try waits longer, so that a distant cluster has its time. */
static int count_brokers(rd_kafka_t *client, const Trouble *trouble, GCancellable *cancellable) {
    gint64 deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
    for (int wait = GLANCE_MS; g_get_monotonic_time() < deadline; wait += GLANCE_MS) {
        const struct rd_kafka_metadata *metadata = NULL;
        if (rd_kafka_metadata(client, 0, NULL, &metadata, wait) == RD_KAFKA_RESP_ERR_NO_ERROR) {
            int count = metadata->broker_cnt;
            rd_kafka_metadata_destroy(metadata);
            return count;
        }
        rd_kafka_poll(client, 0);
        if (trouble->all_down || g_cancellable_is_cancelled(cancellable)) {
            break;
        }
    }
    return 0;
}

static void explain(Check *check, const Trouble *trouble) {
    check_conclude(check, CHECK_FAILED, "%s",
                   trouble->reason ? trouble->reason : "no broker answers");
    if (trouble->code == RD_KAFKA_RESP_ERR__AUTHENTICATION) {
        check_advise(check, "wrong secret", "Check the SASL mechanism, the user and the password.");
    } else if (trouble->code == RD_KAFKA_RESP_ERR__SSL ||
               trouble->code == RD_KAFKA_RESP_ERR__INVALID_ARG) {
        check_advise(check, "untrusted certificate",
                     "Check that this port speaks TLS, and set the CA bundle to its authority.");
    } else {
        check_advise(check, "unreachable host",
                     "Check the brokers' addresses, and whether they demand TLS or SASL.");
    }
}

void check_kafka(Validation *validation, Check *check) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Pairs) properties =
        session_kafka_properties(validation->session, validation->cancellable, &error);
    if (properties == NULL) {
        check_fail(check, error);
        return;
    }
    Trouble trouble = {0};
    rd_kafka_t *client = open_client(properties, &trouble);
    int brokers = client ? count_brokers(client, &trouble, validation->cancellable) : 0;
    g_clear_pointer(&client, rd_kafka_destroy);
    if (brokers > 0) {
        g_autofree char *count = text_plural(brokers, "broker");
        check_conclude(check, CHECK_PASSED, "a cluster of %s answers over %s", count,
                       pairs_get(properties, "security.protocol"));
    } else {
        explain(check, &trouble);
    }
    g_free(trouble.reason);
}
