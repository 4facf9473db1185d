/* The sandbox's state, and one request with its reply. */
#pragma once

#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/codec/xml_tree.h"
#include "penstock/sandbox/sandbox.h"
#include "penstock/sandbox/wire.h"

#include <stdatomic.h>

typedef struct Storage Storage;
typedef struct Queues Queues;

struct Sandbox {
    struct MHD_Daemon *daemon;
    int port;
    char *endpoint;
    char *access_key;
    char *secret_key;
    _Atomic gint64 clock_shift_ms;
    GCancellable *stopping;

    /* A bucket's notification takes the second lock while it holds the first, never the reverse. */
    GMutex storage_lock;
    Storage *storage;
    GMutex messaging_lock;
    Queues *queues;
    GTree *topics;
};

typedef struct {
    Sandbox *sandbox;
    int socket;
    AwsService service;
    const char *operation;

    const char *method;
    char *encoded_path;
    char *path;
    Pairs *query;
    Pairs *headers; /* names in lower case */
    GBytes *body;   /* a NUL follows its end */
    Pairs *form;    /* SNS and STS */

    int status;
    Pairs *reply_headers;
    GString *reply;
    GBytes *content;     /* sent in place of `reply` */
    const char *refusal; /* AWS's code, once refused */
    char *reason;
} Exchange;

/* Unix milliseconds on the sandbox's clock. */
gint64 sandbox_now(const Sandbox *sandbox);

/* Returns false, so that a handler can `return refuse(...)`. */
bool refuse(Exchange *exchange, int status, const char *code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* For a batch, which reports one entry's refusal and carries on. */
void exchange_forgive(Exchange *exchange);
bool exchange_client_left(const Exchange *exchange);

static inline const char *exchange_header(const Exchange *exchange, const char *name) {
    return pairs_get(exchange->headers, name);
}

/* Elements of an XML reply. */
void reply_open(Exchange *exchange, const char *name);
void reply_close(Exchange *exchange, const char *name);
void reply_text(Exchange *exchange, const char *name, const char *text);
void reply_number(Exchange *exchange, const char *name, gint64 number);
void reply_time(Exchange *exchange, const char *name, gint64 unix_ms);

/* "2027-01-02T15:04:05.678Z" */
char *precise_time(gint64 unix_ms);
/* Of 1 to `longest` letters, digits, hyphens and underscores, before any `suffix`. */
bool is_plain_name(const char *name, size_t longest, const char *suffix);
/* A tree with names for keys, which its values own. */
GTree *name_tree_new(GDestroyNotify free_value);

#define TREE_FOR_EACH(node, first)                                                                 \
    for (GTreeNode * (node) = (first); (node); (node) = g_tree_node_next(node))

bool check_signature(Exchange *exchange);

bool serve_s3(Exchange *exchange);
bool serve_sqs(Exchange *exchange);
bool serve_sns(Exchange *exchange);
bool serve_sts(Exchange *exchange);
