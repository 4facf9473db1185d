/* A proxy on loopback that makes a good server misbehave, and counts requests by operation.
 *
 *     g_autoptr(Proxy) proxy = proxy_start(use_sandbox());
 *     proxy_set_faults(proxy, (Faults){.kinds = FAULT_ALL, .rate = 0.1, .seed = 7});
 *     use_proxy(proxy);
 */
#pragma once

#include "mock.h"

typedef enum {
    FAULT_DROP = 1 << 0,          /* hangs up before the server has acted */
    FAULT_STALL = 1 << 1,         /* the same, after `pause_ms` of silence */
    FAULT_CUT = 1 << 2,           /* the reply's body stops halfway */
    FAULT_LOST_REPLY = 1 << 3,    /* hangs up after the server has acted */
    FAULT_SERVER_ERROR = 1 << 4,  /* a 500 */
    FAULT_THROTTLE = 1 << 5,      /* in each service's own words */
    FAULT_ERROR_IN_200 = 1 << 6,  /* S3's copies and completions */
    FAULT_PARTIAL_BATCH = 1 << 7, /* one entry of an SQS or SNS batch never reaches the server */
    FAULT_EXPIRED_TOKEN = 1 << 8,
    FAULT_FLIPPED_BYTE = 1 << 9, /* in an upload, a download or a received message */
    FAULT_OUTAGE = 1 << 10,      /* hangs up on every request for `pause_ms` */
    FAULT_ALL = (1 << 11) - 1,
} Fault;

/* Whether the nth request of an operation fails, and how, follows from the seed alone. */
typedef struct {
    Fault kinds;
    double rate; /* the share of requests that fail, of those that a kind can apply to */
    guint32 seed;
    const char *operation; /* only this one; NULL for all */
    int limit;             /* no more faults than this; 0 for no limit */
    int pause_ms;          /* 0 for 100; negative for as long as the client waits */
} Faults;

typedef struct Proxy Proxy;

/* With no faults until they are set. The backend must speak plain HTTP. */
Proxy *proxy_start(const Server *backend);
void proxy_free(Proxy *proxy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Proxy, proxy_free)

/* Points the environment at the proxy. */
const Server *use_proxy(const Proxy *proxy);
/* Also starts the count of faults afresh. */
void proxy_set_faults(Proxy *proxy, Faults faults);
/* While it is gone, connections are refused. */
void proxy_set_gone(Proxy *proxy, bool gone);

/* Requests seen, faulted or not. A NULL operation stands for all. */
int proxy_requests(Proxy *proxy, const char *operation);
/* How many faults of these kinds have happened. */
int proxy_faults(Proxy *proxy, Fault kinds);
