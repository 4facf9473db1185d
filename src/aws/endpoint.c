#include "penstock/aws/endpoint.h"

#include "penstock/aws/sigv4.h"

#define HOST_LABEL G_CSET_a_2_z G_CSET_DIGITS "-"

const char *aws_service_name(AwsService service) {
    static const char *const names[] = {
        [AWS_S3] = "s3", [AWS_SQS] = "sqs", [AWS_SNS] = "sns", [AWS_STS] = "sts"};
    return names[service];
}

const AwsPartition *aws_partition(const char *region) {
    static const AwsPartition partitions[] = {
        {"cn-", "aws-cn", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
        {"us-gov-", "aws-us-gov", "amazonaws.com", "api.aws"},
        {"eusc-", "aws-eusc", "amazonaws.eu", "api.amazonwebservices.eu"},
        {"us-iso-", "aws-iso", "c2s.ic.gov", "api.aws.ic.gov"},
        {"us-isob-", "aws-iso-b", "sc2s.sgov.gov", "api.aws.scloud"},
        {"eu-isoe-", "aws-iso-e", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"},
        {"us-isof-", "aws-iso-f", "csp.hci.ic.gov", "api.aws.hci.ic.gov"},
        {"", "aws", "amazonaws.com", "api.aws"},
    };
    const AwsPartition *partition = partitions;
    while (!g_str_has_prefix(region, partition->region_prefix)) {
        partition++;
    }
    return partition;
}

bool aws_region_is_valid(const char *region) {
    size_t length = region ? strlen(region) : 0;
    return length > 0 && length < 64 && strspn(region, HOST_LABEL G_CSET_A_2_Z "_") == length;
}

Arn *arn_parse(const char *text) {
    g_auto(GStrv) parts = g_strsplit(text, ":", 6);
    if (g_strv_length(parts) != 6 || !g_str_equal(parts[0], "arn")) {
        return NULL;
    }
    Arn *arn = g_new(Arn, 1);
    *arn = (Arn){g_strdup(parts[1]), g_strdup(parts[2]), g_strdup(parts[3]), g_strdup(parts[4]),
                 g_strdup(parts[5])};
    return arn;
}

void arn_free(Arn *arn) {
    if (arn == NULL) {
        return;
    }
    g_free(arn->partition);
    g_free(arn->service);
    g_free(arn->region);
    g_free(arn->account);
    g_free(arn->resource);
    g_free(arn);
}

/* A dot would fall outside AWS's wildcard certificate, so such a bucket goes in the path. */
static bool bucket_goes_in_host(const EndpointRequest *request) {
    size_t length = request->bucket ? strlen(request->bucket) : 0;
    bool fits = length >= 3 && length <= 63 && strspn(request->bucket, HOST_LABEL) == length;
    return fits && (request->style == S3_STYLE_VIRTUAL ||
                    (request->style == S3_STYLE_AUTO && request->custom_url == NULL));
}

static bool use_custom_url(const char *url, Endpoint *endpoint, GString *path, GError **error) {
    g_autoptr(GUri) uri =
        g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    bool secure = uri && g_str_equal(g_uri_get_scheme(uri), "https");
    if (host == NULL || *host == '\0' || (!secure && !g_str_equal(g_uri_get_scheme(uri), "http"))) {
        return fail(error, ERROR_USAGE, "the endpoint '%s' is not an https:// or http:// URL", url);
    }
    GString *authority = g_string_new(NULL);
    g_string_printf(authority, strchr(host, ':') ? "[%s]" : "%s", host);
    int port = g_uri_get_port(uri);
    if (port > 0 && port != (secure ? 443 : 80)) {
        g_string_append_printf(authority, ":%d", port);
    }
    endpoint->scheme = secure ? "https" : "http";
    endpoint->host = g_string_free(authority, FALSE);
    g_string_append(path, g_uri_get_path(uri));
    g_string_truncate(path, path->len - g_str_has_suffix(path->str, "/"));
    return true;
}

static char *aws_host(const EndpointRequest *request) {
    const AwsPartition *partition = aws_partition(request->region);
    bool s3 = request->service == AWS_S3;
    /* In GovCloud the plain names of the other services are FIPS endpoints already. */
    bool fips =
        request->fips && (s3 || request->dual_stack || !g_str_equal(partition->name, "aws-us-gov"));
    return g_strconcat(
        aws_service_name(request->service), fips ? "-fips" : "",
        s3 && request->dual_stack ? ".dualstack." : ".", request->region, ".",
        !s3 && request->dual_stack ? partition->dual_stack_suffix : partition->suffix, NULL);
}

bool endpoint_resolve(const EndpointRequest *request, Endpoint *endpoint, GError **error) {
    if (!aws_region_is_valid(request->region)) {
        return fail(error, ERROR_USAGE, "'%s' is not a region such as eu-west-1",
                    request->region ? request->region : "");
    }
    /* Either would turn a call on an object into the same call on its bucket, and so on up. */
    if ((request->bucket && *request->bucket == '\0') || (request->key && *request->key == '\0')) {
        return fail(error, ERROR_INVALID, "a bucket name or key cannot be empty");
    }
    g_autoptr(GString) path = g_string_new(NULL);
    if (request->custom_url == NULL) {
        endpoint->scheme = "https";
        endpoint->host = aws_host(request);
    } else if (!use_custom_url(request->custom_url, endpoint, path, error)) {
        return false;
    }
    if (bucket_goes_in_host(request)) {
        g_autofree char *host = endpoint->host;
        endpoint->host = g_strjoin(".", request->bucket, host, NULL);
    } else if (request->bucket) {
        sigv4_append_encoded(g_string_append_c(path, '/'), request->bucket, false);
    }
    if (request->key || path->len == 0) {
        sigv4_append_encoded(g_string_append_c(path, '/'), request->key ? request->key : "", true);
    }
    endpoint->path = g_string_free(g_steal_pointer(&path), FALSE);
    return true;
}

void endpoint_clear(Endpoint *endpoint) {
    g_free(endpoint->host);
    g_free(endpoint->path);
}
