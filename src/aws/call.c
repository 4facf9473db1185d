/* One call: its attempts, and the corrections made between them. */
#include "client_state.h"
#include "refusal.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/sigv4.h"
#include "penstock/base/text.h"
#include "penstock/base/workers.h"

#define PAYER "x-amz-request-payer"

enum {
    /* Ten 1 MiB messages fit, even with every character escaped. */
    LARGEST_REPLY = 96 * 1024 * 1024,
    /* No service refuses a signature for less than five minutes of skew. */
    SKEW_WORTH_CORRECTING_SECONDS = 4 * 60,
    USUAL_HEADERS = 10,
    USUAL_HEADER_BYTES = 640,
};

static const struct {
    gint64 attempt_ms;
    gint64 total_ms;
} paces[] = {
    [AWS_PACE_NORMAL] = {60000, 120000},
    [AWS_PACE_QUICK] = {10000, 30000},
    [AWS_PACE_TRANSFER] = {60000, G_MAXINT32},
};

typedef struct {
    AwsClient *client;
    const AwsCall *call;
    gint64 deadline_ms;
    HexDigest body_hash;

    /* What the latest attempt was signed with. */
    Credentials *credentials;
    const char *region;
    gint64 clock_offset;

    /* Each correction is made once, so that two of them cannot chase each other. */
    bool moved_region;
    bool set_clock;
    bool refreshed;
    bool awaited_login;
} Attempts;

static void attempts_clear(Attempts *attempts) {
    credentials_unref(attempts->credentials);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempts, attempts_clear)

static bool is_signed(const Attempts *attempts) {
    return !attempts->call->anonymous && !attempts->client->settings.anonymous;
}

static gint64 time_left_ms(const Attempts *attempts) {
    return attempts->deadline_ms - g_get_monotonic_time() / 1000;
}

/* Settles where the next attempt goes and who signs it. The caller sets the query and headers. */
static bool prepare(Attempts *attempts, Endpoint *endpoint, SigningRequest *signing,
                    GCancellable *cancellable, GError **error) {
    AwsClient *client = attempts->client;
    const AwsCall *call = attempts->call;
    attempts->region = call->region ? call->region : client->settings.region;
    if (call->bucket && call->region == NULL) {
        attempts->region = aws_client_bucket_region(client, call->bucket);
    }
    EndpointRequest where = {call->service,
                             attempts->region,
                             client->settings.endpoints[call->service],
                             client->settings.s3_style,
                             call->bucket,
                             call->key,
                             client->settings.fips,
                             client->settings.dual_stack};
    if (!endpoint_resolve(&where, endpoint, error)) {
        return false;
    }
    if (is_signed(attempts)) {
        credentials_unref(attempts->credentials);
        attempts->credentials = credential_provider_get(client->provider, cancellable, error);
    }
    attempts->clock_offset = client->clock_offset;
    signing->method = call->method ? call->method : "POST";
    signing->path = endpoint->path;
    signing->payload_hash =
        *attempts->body_hash.text ? attempts->body_hash.text : SIGV4_UNSIGNED_PAYLOAD;
    signing->region = attempts->region;
    signing->service = aws_service_name(call->service);
    signing->time = g_get_real_time() / G_USEC_PER_SEC + attempts->clock_offset;
    pairs_add(signing->headers, "host", endpoint->host);
    return !is_signed(attempts) || attempts->credentials;
}

static const char *payer_of(const AwsClient *client) {
    return client->settings.requester_pays ? "requester" : NULL;
}

static char *url_of(const Endpoint *endpoint, const Pairs *query) {
    g_autofree char *encoded = sigv4_encode_query(query);
    return g_strconcat(endpoint->scheme, "://", endpoint->host, endpoint->path, *encoded ? "?" : "",
                       encoded, NULL);
}

static HttpResponse *send_once(Attempts *attempts, GCancellable *cancellable, GError **error) {
    const AwsCall *call = attempts->call;
    g_auto(Endpoint) endpoint = {0};
    g_autoptr(Pairs) headers = pairs_new_sized(USUAL_HEADERS, USUAL_HEADER_BYTES);
    pairs_add_all(headers, call->headers);
    SigningRequest signing = {.query = (Pairs *)call->query, .headers = headers};
    if (!prepare(attempts, &endpoint, &signing, cancellable, error)) {
        return NULL;
    }
    if (call->service == AWS_S3) {
        pairs_add(headers, "x-amz-content-sha256", signing.payload_hash);
        pairs_add(headers, PAYER, payer_of(attempts->client));
    }
    if (is_signed(attempts)) {
        sigv4_sign(&signing, attempts->credentials);
    }
    g_autofree char *url = url_of(&endpoint, call->query);
    HttpRequest request = {
        .method = signing.method,
        .url = url,
        .headers = headers,
        .body = call->body,
        .timeout_ms = CLAMP(time_left_ms(attempts), 1000, paces[call->pace].attempt_ms),
        .patient = call->pace == AWS_PACE_TRANSFER,
        .bulky = call->stream && pairs_get(call->headers, "range"),
        .sent = call->sent,
    };
    return http_send(attempts->client->pool, &request, cancellable, error);
}

static AwsReply *attempt(Attempts *attempts, Refusal *refusal, GCancellable *cancellable) {
    g_autoptr(AwsReply) reply = g_new0(AwsReply, 1);
    reply->http = send_once(attempts, cancellable, &refusal->error);
    if (reply->http == NULL) {
        return NULL;
    }
    bool accepted = http_status(reply->http) / 100 == 2;
    if (accepted && attempts->call->stream) {
        return g_steal_pointer(&reply);
    }
    reply->body = http_read_all(reply->http, LARGEST_REPLY, cancellable, &refusal->error);
    if (reply->body == NULL) {
        return NULL;
    }
    if (accepted && attempts->call->xml) {
        reply->xml = xml_parse(reply->body, NULL);
        const char *root = xml_name(reply->xml);
        const char *wanted = attempts->call->root;
        accepted = !text_equal(root, "Error");
        if (root == NULL || (accepted && wanted && !g_str_equal(root, wanted))) {
            fail(&refusal->error, ERROR_RETRY,
                 "the reply is cut short, or is not from this service");
            return NULL;
        }
    }
    if (!accepted) {
        refusal_read(refusal, reply->http, reply->body);
        return NULL;
    }
    return g_steal_pointer(&reply);
}

/* Some refusals mean another region without naming it. HeadBucket's does, even when it is denied.
 */
static bool ask_for_region(Attempts *attempts, const Refusal *refusal, GCancellable *cancellable) {
    static const char *const codes[] = {"HTTP301",
                                        "HTTP307",
                                        "HTTP400",
                                        "PermanentRedirect",
                                        "TemporaryRedirect",
                                        "IllegalLocationConstraintException",
                                        NULL};
    const AwsCall *call = attempts->call;
    if (refusal->region || call->bucket == NULL || call->region || attempts->moved_region ||
        g_str_equal(call->operation, "HeadBucket") ||
        !g_strv_contains(codes, error_remote_code(refusal->error))) {
        return false;
    }
    attempts->moved_region = true;
    s3_head_bucket(attempts->client, call->bucket, cancellable, NULL);
    return !text_equal(aws_client_bucket_region(attempts->client, call->bucket), attempts->region);
}

/* Learns from a refusal; true when the next attempt will differ and should go at once. */
static bool correct(Attempts *attempts, const Refusal *refusal) {
    AwsClient *client = attempts->client;
    const AwsCall *call = attempts->call;
    if (refusal->region && call->bucket && call->region == NULL && !attempts->moved_region &&
        !text_equal(refusal->region, attempts->region)) {
        client_remember_region(client, call->bucket, refusal->region);
        return attempts->moved_region = true;
    }
    /* The services name skew in several ways, and a HEAD's reply not at all: go by the Date. */
    gint64 offset = refusal->server_time - g_get_real_time() / G_USEC_PER_SEC;
    bool signature_refused = error_is(refusal->error, ERROR_DENIED) ||
                             error_is(refusal->error, ERROR_CREDENTIALS) ||
                             error_is(refusal->error, ERROR_INVALID);
    if (signature_refused && refusal->server_time > 0 && !attempts->set_clock &&
        ABS(offset - attempts->clock_offset) > SKEW_WORTH_CORRECTING_SECONDS) {
        client->clock_offset = offset;
        return attempts->set_clock = true;
    }
    bool may_have_expired =
        error_is(refusal->error, ERROR_EXPIRED) || error_has_remote_code(refusal->error, "HTTP400");
    if (may_have_expired && attempts->credentials && !attempts->refreshed) {
        credential_provider_reject(client->provider, attempts->credentials);
        return attempts->refreshed = true;
    }
    return false;
}

/* The time spent waiting for the operator does not count against the call. */
static bool await_login(Attempts *attempts, const GError *cause, GCancellable *cancellable) {
    if (!error_is(cause, ERROR_EXPIRED) || !is_signed(attempts) || attempts->awaited_login) {
        return false;
    }
    gint64 start = g_get_monotonic_time();
    attempts->awaited_login = credential_provider_await_login(
        attempts->client->provider, attempts->credentials, cause, cancellable);
    attempts->deadline_ms += (g_get_monotonic_time() - start) / 1000;
    return attempts->awaited_login;
}

gint64 aws_backoff_ms(int failures, const GError *cause) {
    gint64 first = error_is(cause, ERROR_THROTTLED) ? 500 : 50;
    gint64 ceiling = MIN(first << CLAMP(failures - 1, 0, 10), 20000);
    return g_random_int_range((gint32)ceiling / 4, (gint32)ceiling + 1);
}

static AwsReply *retry_until_settled(Attempts *attempts, GCancellable *cancellable,
                                     GError **error) {
    for (int failures = 0;;) {
        g_auto(Refusal) refusal = {.server_time = -1};
        AwsReply *reply = attempt(attempts, &refusal, cancellable);
        if (reply) {
            return reply;
        }
        if (ask_for_region(attempts, &refusal, cancellable) || correct(attempts, &refusal) ||
            await_login(attempts, refusal.error, cancellable)) {
            continue;
        }
        gint64 pause = aws_backoff_ms(++failures, refusal.error);
        if (!error_may_pass(refusal.error) || failures >= attempts->client->settings.max_attempts ||
            pause >= time_left_ms(attempts)) {
            g_propagate_error(error, g_steal_pointer(&refusal.error));
            return NULL;
        }
        if (!sleep_unless_cancelled(pause, cancellable, error)) {
            return NULL;
        }
    }
}

static void name_call_in_error(const AwsCall *call, GError **error) {
    const char *service = aws_service_name(call->service);
    if (call->bucket) {
        fail_within(error, "s3:%s on s3://%s/%s", call->operation, call->bucket,
                    call->key ? call->key : "");
    } else if (call->resource) {
        fail_within(error, "%s:%s on %s", service, call->operation, call->resource);
    } else {
        fail_within(error, "%s:%s", service, call->operation);
    }
}

AwsReply *aws_call(AwsClient *client, const AwsCall *call, GCancellable *cancellable,
                   GError **error) {
    g_auto(Attempts) attempts = {
        .client = client,
        .call = call,
        .deadline_ms = g_get_monotonic_time() / 1000 + paces[call->pace].total_ms,
    };
    if (!call->unsigned_payload) {
        gsize size = 0;
        const void *body = call->body ? g_bytes_get_data(call->body, &size) : NULL;
        attempts.body_hash = digest_sha256_hex(body, size);
    }
    AwsReply *reply = NULL;
    if (client->settings.read_only_name && !call->harmless) {
        fail(error, ERROR_READ_ONLY, "refused, because the connection %s is read-only",
             client->settings.read_only_name);
    } else {
        reply = retry_until_settled(&attempts, cancellable, error);
    }
    if (reply == NULL) {
        name_call_in_error(call, error);
    }
    return reply;
}

bool aws_call_void(AwsClient *client, const AwsCall *call, GCancellable *cancellable,
                   GError **error) {
    g_autoptr(AwsReply) reply = aws_call(client, call, cancellable, error);
    return reply != NULL;
}

void aws_reply_free(AwsReply *reply) {
    if (reply == NULL) {
        return;
    }
    http_response_free(reply->http);
    g_clear_pointer(&reply->body, g_bytes_unref);
    xml_free(reply->xml);
    g_free(reply);
}

char *aws_presign(AwsClient *client, const AwsCall *call, gint64 lifetime_seconds,
                  GCancellable *cancellable, GError **error) {
    g_auto(Attempts) attempts = {.client = client, .call = call};
    g_auto(Endpoint) endpoint = {0};
    g_autoptr(Pairs) query = pairs_copy(call->query);
    g_autoptr(Pairs) headers = pairs_copy(call->headers);
    SigningRequest signing = {.query = query, .headers = headers};
    if (!prepare(&attempts, &endpoint, &signing, cancellable, error)) {
        return NULL;
    }
    if (is_signed(&attempts)) {
        pairs_add(query, PAYER, payer_of(client));
        sigv4_presign(&signing, attempts.credentials, lifetime_seconds);
    }
    return url_of(&endpoint, query);
}

XmlTree *aws_form_call(AwsClient *client, const AwsCall *call, const Pairs *form,
                       GCancellable *cancellable, GError **error) {
    const char *version = call->service == AWS_STS ? "2011-06-15" : "2010-03-31";
    g_autoptr(Pairs) all = pairs_of("Action", call->operation, "Version", version, NULL);
    pairs_add_all(all, form);
    g_autoptr(GBytes) body = bytes_take_text(sigv4_encode_query(all));
    g_autoptr(Pairs) headers =
        pairs_of("content-type", "application/x-www-form-urlencoded; charset=utf-8", NULL);
    AwsCall post = *call;
    post.headers = headers;
    post.body = body;
    post.xml = true;
    g_autofree char *root = g_strconcat(call->operation, "Response", NULL);
    post.root = root;
    g_autoptr(AwsReply) reply = aws_call(client, &post, cancellable, error);
    return reply ? g_steal_pointer(&reply->xml) : NULL;
}
