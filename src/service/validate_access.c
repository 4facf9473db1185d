/* The checks that come before any service: reach, clock and credentials. */
#include "validate_checks.h"

#include "penstock/aws/config.h"

enum {
    PROBE_TIMEOUT_MS = 10000,
    SKEW_WORTH_TELLING_SECONDS = 60,
};

/* The bucket, queue or topic that the connection names for a service, or NULL. */
static const char *validation_resource(const Validation *validation, AwsService service) {
    const Connection *connection = validation->connection;
    const char *resources[AWS_SERVICE_COUNT] = {[AWS_S3] = connection->bucket,
                                                [AWS_SQS] = connection->queue,
                                                [AWS_SNS] = connection->topic};
    return resources[service];
}

bool validation_covers(const Validation *validation, AwsService service) {
    return !aws_settings_leave_out(aws_client_settings(validation->client), service) ||
           validation_resource(validation, service);
}

/* A closed network may let only one service through, so prefer one that is surely wanted. */
static AwsService service_to_probe(const Validation *validation) {
    AwsService choice = AWS_SNS;
    for (int service = AWS_SNS; service >= AWS_S3; service--) {
        if (validation_covers(validation, service) && (validation_resource(validation, service) ||
                                                       !validation_resource(validation, choice))) {
            choice = service;
        }
    }
    return choice;
}

static char *url_to_probe(const Validation *validation, GError **error) {
    const AwsSettings *settings = aws_client_settings(validation->client);
    AwsService service = service_to_probe(validation);
    EndpointRequest request = {.service = service,
                               .region = settings->region,
                               .custom_url = settings->endpoints[service],
                               .fips = settings->fips,
                               .dual_stack = settings->dual_stack};
    g_auto(Endpoint) endpoint = {0};
    return endpoint_resolve(&request, &endpoint, error)
               ? g_strconcat(endpoint.scheme, "://", endpoint.host, NULL)
               : NULL;
}

static void fail_to_reach(const Validation *validation, Check *check, const GError *error) {
    check_fail(check, error);
    const AwsSettings *settings = aws_client_settings(validation->client);
    g_autoptr(GPtrArray) codes = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (const AwsRegion *region = aws_regions; region->code; region++) {
        g_ptr_array_add(codes, (char *)region->code);
    }
    const char *const *known = (const char *const *)codes->pdata;
    if (error_is(error, ERROR_UNREACHABLE) && !settings->endpoints[service_to_probe(validation)] &&
        !g_strv_contains(known, settings->region)) {
        const char *meant = text_nearest(settings->region, known);
        check_advise(check, "wrong region", "AWS has no known region '%s'. Pick one such as %s.",
                     settings->region, meant ? meant : known[0]);
    }
}

/* Without TLS there is no tunnel, and a proxy's refusal arrives as if it were the server's. */
static bool is_from_proxy(const HttpResponse *response) {
    const char *type = pairs_get(http_headers(response), "content-type");
    bool page = type && g_str_has_prefix(type, "text/html");
    return http_status(response) == 407 || (page && http_status(response) >= 500) ||
           (page && http_status(response) == 403);
}

static bool wants_tls(HttpResponse *response, GCancellable *cancellable) {
    g_autoptr(GBytes) body =
        http_status(response) == 400 ? http_read_all(response, 4096, cancellable, NULL) : NULL;
    return body && strstr(g_bytes_get_data(body, NULL), "HTTPS");
}

void check_reach(Validation *validation, Check *check) {
    const HttpSettings *settings = &aws_client_settings(validation->client)->http;
    g_autoptr(GError) error = NULL;
    g_autofree char *url = url_to_probe(validation, &error);
    if (url == NULL) {
        check_conclude(check, CHECK_FAILED, "%s", error->message);
        check_advise(check, "wrong endpoint", "Correct it in the profile or the variable.");
        return;
    }
    g_autoptr(HttpPool) pool = http_pool_new(settings);
    HttpRequest request = {"GET", url, .timeout_ms = PROBE_TIMEOUT_MS};
    g_autoptr(HttpResponse) response = http_send(pool, &request, validation->cancellable, &error);
    const char *proxy = http_proxy_name(settings, url);
    bool secure = g_str_has_prefix(url, "https:");
    if (response && proxy && !secure && is_from_proxy(response)) {
        fail(&error, ERROR_PROXY, "the proxy %s answered HTTP %d for %s", proxy,
             http_status(response), url);
    }
    if (error) {
        fail_to_reach(validation, check, error);
    } else if (!secure && wants_tls(response, validation->cancellable)) {
        check_conclude(check, CHECK_FAILED, "%s speaks only TLS", url);
        check_advise(check, "wrong endpoint", "Start the endpoint with https://.");
    } else {
        gint64 date = http_parse_date(pairs_get(http_headers(response), "date"));
        validation->knows_time = date > 0;
        validation->server_lead = date - g_get_real_time() / G_USEC_PER_SEC;
        check_conclude(check, CHECK_PASSED, "%s answers %s%s%s", url,
                       secure ? "over trusted TLS" : "without TLS", proxy ? ", through " : "",
                       proxy ? proxy : "");
    }
}

void check_clock(Validation *validation, Check *check) {
    gint64 skew = ABS(validation->server_lead);
    if (!validation->knows_time) {
        check_conclude(check, CHECK_UNTESTED, "the server does not tell its time");
    } else if (skew < SKEW_WORTH_TELLING_SECONDS) {
        check_conclude(check, CHECK_PASSED, "agrees with the server's");
    } else {
        g_autofree char *amount = text_duration((skew + 30) / 60 * 60 * 1000);
        check_conclude(check, CHECK_WARNING, "%s %s the server's, which Penstock corrects for",
                       amount, validation->server_lead > 0 ? "behind" : "ahead of");
        check_advise(check, "clock skew",
                     "Set this machine's clock, for example with 'timedatectl set-ntp true'.");
    }
}

void check_credentials(Validation *validation, Check *check) {
    CredentialProvider *provider = aws_client_provider(validation->client);
    g_autoptr(GError) error = NULL;
    g_autoptr(Credentials) keys =
        credential_provider_get(provider, validation->cancellable, &error);
    if (keys == NULL) {
        check_fail(check, error);
        return;
    }
    g_autofree char *expiry = keys->expires ? text_time(keys->expires) : NULL;
    check_conclude(check, CHECK_PASSED, "%s%s%s", credential_provider_origin(provider),
                   expiry ? ", until " : "", expiry ? expiry : "");
}
