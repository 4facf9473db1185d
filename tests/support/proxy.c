#include "proxy.h"

#include "proxy_batch.h"

#include "penstock/base/workers.h"
#include "penstock/sandbox/wire.h"

enum {
    FAULT_KINDS = 11,
    DEFAULT_PAUSE_MS = 100,
};

struct Proxy {
    const Server *backend;
    Mock *mock;

    GMutex lock;
    Faults faults;
    int happened[FAULT_KINDS];
    int total;
    gint64 outage_ends;
};

static bool is_one_of(const MockRequest *request, const char *const *operations) {
    return g_strv_contains(operations, request->operation);
}

static bool is_upload(const MockRequest *request) {
    return is_one_of(request, ARGUMENTS("PutObject", "UploadPart")) &&
           g_bytes_get_size(request->body) > 0;
}

static bool can_apply(Fault kind, const MockRequest *request) {
    switch (kind) {
    case FAULT_ERROR_IN_200:
        return is_one_of(request,
                         ARGUMENTS("CopyObject", "UploadPartCopy", "CompleteMultipartUpload"));
    case FAULT_PARTIAL_BATCH:
        return g_str_has_suffix(request->operation, "Batch");
    case FAULT_FLIPPED_BYTE:
        return is_upload(request) || is_one_of(request, ARGUMENTS("GetObject", "ReceiveMessage"));
    default:
        return true;
    }
}

/* 0 for none. */
static Fault choose(Proxy *proxy, const MockRequest *request, GRand *random, int *pause_ms) {
    HOLD_LOCK(&proxy->lock);
    const Faults *faults = &proxy->faults;
    *pause_ms = faults->pause_ms ? faults->pause_ms : DEFAULT_PAUSE_MS;
    if (g_get_monotonic_time() < proxy->outage_ends) {
        return FAULT_OUTAGE;
    }
    guint32 seeds[] = {faults->seed, g_str_hash(request->operation), (guint32)request->number};
    g_rand_set_seed_array(random, seeds, G_N_ELEMENTS(seeds));
    int candidates[FAULT_KINDS];
    int count = 0;
    for (int bit = 0; bit < FAULT_KINDS; bit++) {
        if ((faults->kinds & 1 << bit) && can_apply(1 << bit, request)) {
            candidates[count++] = bit;
        }
    }
    if (count == 0 || g_rand_double(random) >= faults->rate ||
        (faults->limit > 0 && proxy->total >= faults->limit) ||
        (faults->operation && !text_equal(faults->operation, request->operation))) {
        return 0;
    }
    int bit = candidates[g_rand_int_range(random, 0, count)];
    proxy->happened[bit]++;
    proxy->total++;
    if (1 << bit == FAULT_OUTAGE) {
        proxy->outage_ends =
            *pause_ms < 0 ? G_MAXINT64 : g_get_monotonic_time() + (gint64)*pause_ms * 1000;
    }
    return 1 << bit;
}

static void flip_byte(const MockRequest *request, MockReply *reply, const Server *backend) {
    if (is_upload(request)) {
        gsize size = g_bytes_get_size(request->body);
        char *data = g_memdup2(request->text, size);
        data[size / 2] ^= 1;
        g_autoptr(GBytes) body = g_bytes_new_take(data, size);
        MockRequest changed = *request;
        changed.body = body;
        mock_forward(&changed, reply, backend->endpoint);
        return;
    }
    mock_forward(request, reply, backend->endpoint);
    char *target = reply->body->str + reply->body->len / 2;
    if (wire_sqs_operation(request->headers)) {
        /* A letter or digit of the first body, so that the reply is still JSON. */
        target = strstr(reply->body->str, "\"Body\":");
        target = target ? strpbrk(target + strlen("\"Body\":"), "cdehijklmpqvwxy0123456789") : NULL;
    }
    if (target && reply->status / 100 == 2 && reply->body->len > 0) {
        *target ^= 1;
    }
}

static void throttle(const MockRequest *request, MockReply *reply) {
    if (wire_sqs_operation(request->headers)) {
        mock_reply_error(request, reply, 403, "RequestThrottled");
    } else if (wire_is_form(request->method, request->path)) {
        mock_reply_error(request, reply, 429, "Throttled");
    } else {
        mock_reply_error(request, reply, 503, "SlowDown");
    }
}

static void relay(const MockRequest *request, MockReply *reply, void *data) {
    Proxy *proxy = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    int pause_ms = 0;
    Fault fault = choose(proxy, request, random, &pause_ms);
    switch (fault) {
    case FAULT_DROP:
    case FAULT_OUTAGE:
        reply->delivery = MOCK_DROP;
        break;
    case FAULT_STALL:
        g_usleep((gulong)MAX(pause_ms, 0) * 1000);
        reply->delivery = pause_ms < 0 ? MOCK_STALL : MOCK_DROP;
        break;
    case FAULT_SERVER_ERROR:
    case FAULT_ERROR_IN_200:
        mock_reply_error(request, reply, fault == FAULT_SERVER_ERROR ? 500 : 200, "InternalError");
        break;
    case FAULT_THROTTLE:
        throttle(request, reply);
        break;
    case FAULT_EXPIRED_TOKEN:
        mock_reply_error(request, reply, 400, "ExpiredToken");
        break;
    case FAULT_PARTIAL_BATCH:
        forward_part_of_batch(request, reply, proxy->backend, random);
        break;
    case FAULT_FLIPPED_BYTE:
        flip_byte(request, reply, proxy->backend);
        break;
    default:
        mock_forward(request, reply, proxy->backend->endpoint);
        if (fault) {
            reply->delivery = fault == FAULT_CUT && reply->body->len > 0 ? MOCK_CUT : MOCK_DROP;
        }
    }
}

Proxy *proxy_start(const Server *backend) {
    Proxy *proxy = g_new0(Proxy, 1);
    proxy->backend = backend;
    proxy->mock = mock_start(relay, proxy);
    mock_stop_logging(proxy->mock);
    return proxy;
}

void proxy_free(Proxy *proxy) {
    if (proxy) {
        mock_free(proxy->mock);
        g_free(proxy);
    }
}

const Server *use_proxy(const Proxy *proxy) {
    return use_mock(proxy->mock);
}

void proxy_set_faults(Proxy *proxy, Faults faults) {
    HOLD_LOCK(&proxy->lock);
    proxy->faults = faults;
    proxy->outage_ends = 0;
    proxy->total = 0;
    memset(proxy->happened, 0, sizeof proxy->happened);
}

void proxy_set_gone(Proxy *proxy, bool gone) {
    mock_set_gone(proxy->mock, gone);
}

int proxy_requests(Proxy *proxy, const char *operation) {
    return mock_count(proxy->mock, operation);
}

int proxy_faults(Proxy *proxy, Fault kinds) {
    HOLD_LOCK(&proxy->lock);
    int count = 0;
    for (int bit = 0; bit < FAULT_KINDS; bit++) {
        count += kinds & 1 << bit ? proxy->happened[bit] : 0;
    }
    return count;
}
