/* SQS's protocol, and the calls on queues themselves. */
#include "penstock/aws/sqs.h"

#include "paging.h"
#include "sqs_listing.h"

#include "penstock/base/text.h"

static bool is_url(const char *queue) {
    return g_str_has_prefix(queue, "https://") || g_str_has_prefix(queue, "http://");
}

const char *sqs_queue_name(const char *queue) {
    const char *separator = strrchr(queue, is_url(queue) ? '/' : ':');
    return separator ? separator + 1 : queue;
}

bool sqs_is_fifo(const char *queue) {
    return g_str_has_suffix(queue, ".fifo");
}

static bool is_aws_domain(const char *domain, const char *region) {
    const AwsPartition *partition = aws_partition(region);
    domain += g_str_has_prefix(domain, "vpce.") ? strlen("vpce.") : 0;
    return g_str_equal(domain, partition->suffix) ||
           g_str_equal(domain, partition->dual_stack_suffix);
}

/* SQS reads only the account and name from a queue's URL, so a region missed here would send the
 * call to a queue of the same name in the client's region. */
static char *region_in_url(const char *url) {
    if (url == NULL || !is_url(url)) {
        return NULL;
    }
    const char *start = strstr(url, "//") + 2;
    g_autofree char *host = g_ascii_strdown(start, (gssize)strcspn(start, ":/"));
    if (g_str_equal(host, "queue.amazonaws.com")) {
        return g_strdup("us-east-1");
    }
    const char *dot = g_str_has_prefix(host, "vpce-") ? strchr(host, '.') : NULL;
    /* sqs.REGION.DOMAIN, sqs-fips.REGION.DOMAIN, or the older REGION.queue.DOMAIN */
    g_auto(GStrv) labels = g_strsplit(dot ? dot + 1 : host, ".", 3);
    if (g_strv_length(labels) < 3) {
        return NULL;
    }
    bool older = g_str_equal(labels[1], "queue");
    const char *region = labels[older ? 0 : 1];
    bool names_sqs = older || g_str_equal(labels[0], "sqs") || g_str_equal(labels[0], "sqs-fips");
    return names_sqs && is_aws_domain(labels[2], region) ? g_strdup(region) : NULL;
}

Json *sqs_call(AwsClient *client, const AwsCall *call, const char *queue_url, Json *request,
               GCancellable *cancellable, GError **error) {
    json_add_string(request, "QueueUrl", queue_url);
    g_autoptr(GBytes) body = bytes_take_text(json_print(request));
    json_free(request);
    g_autoptr(Pairs) headers =
        pairs_of("content-type", "application/x-amz-json-1.0", "x-amzn-query-mode", "true", NULL);
    pairs_add_printf(headers, "x-amz-target", "AmazonSQS.%s", call->operation);
    g_autofree char *region = region_in_url(queue_url);

    AwsCall post = *call;
    post.service = AWS_SQS;
    post.headers = headers;
    post.body = body;
    post.region = region ? region : call->region;
    post.resource = queue_url ? sqs_queue_name(queue_url) : call->resource;
    g_autoptr(AwsReply) reply = aws_call(client, &post, cancellable, error);
    if (reply == NULL) {
        return NULL;
    }
    Json *result = g_bytes_get_size(reply->body) == 0 ? json_new_object()
                                                      : json_parse_bytes(reply->body, NULL);
    if (result == NULL) {
        fail(error, ERROR_RETRY, "sqs:%s: the reply is damaged, or is not from SQS",
             call->operation);
    }
    return result;
}

static bool call_void(AwsClient *client, const char *operation, const char *url, Json *request,
                      GCancellable *cancellable, GError **error) {
    g_autoptr(Json) reply =
        sqs_call(client, &(AwsCall){.operation = operation}, url, request, cancellable, error);
    return reply != NULL;
}

static char *call_for_url(AwsClient *client, const AwsCall *call, Json *request,
                          GCancellable *cancellable, GError **error) {
    json_add_string(request, "QueueName", call->resource);
    g_autoptr(Json) reply = sqs_call(client, call, NULL, request, cancellable, error);
    const char *url = json_get_string(reply, "QueueUrl");
    if (reply && url == NULL) {
        fail(error, ERROR_FAILED, "sqs:%s: the reply names no queue", call->operation);
    }
    return g_strdup(url);
}

char *sqs_resolve_url(AwsClient *client, const char *queue, GCancellable *cancellable,
                      GError **error) {
    if (is_url(queue)) {
        return g_strndup(queue, strlen(queue) - g_str_has_suffix(queue, "/"));
    }
    g_autoptr(Arn) arn = arn_parse(queue);
    AwsCall call = {.operation = "GetQueueUrl",
                    .resource = arn ? arn->resource : queue,
                    .region = arn ? arn->region : NULL,
                    .pace = AWS_PACE_QUICK,
                    .harmless = true};
    Json *request = json_new_object();
    json_add_string(request, "QueueOwnerAWSAccountId", arn ? arn->account : NULL);
    return call_for_url(client, &call, request, cancellable, error);
}

GStrv sqs_list_urls(AwsClient *client, const UrlListing *listing, GCancellable *cancellable,
                    GError **error) {
    AwsCall call = {.operation = listing->operation, .pace = AWS_PACE_QUICK, .harmless = true};
    g_autoptr(GStrvBuilder) urls = g_strv_builder_new();
    g_autoptr(Pairs) page = pairs_new();
    do {
        Json *request = json_new_object();
        /* Without MaxResults, SQS stops at 1000 and does not say so. */
        json_add_integer(request, "MaxResults", 1000);
        json_add_string(request, "QueueNamePrefix", listing->prefix);
        json_add_string(request, "NextToken", pairs_get(page, "NextToken"));
        g_autoptr(Json) reply =
            sqs_call(client, &call, listing->queue_url, request, cancellable, error);
        if (reply == NULL) {
            return NULL;
        }
        JSON_FOR_EACH (url, json_get(reply, listing->member)) {
            if (json_string(url)) {
                g_strv_builder_add(urls, json_string(url));
            }
        }
        const char *token = json_get_string(reply, "NextToken");
        if (!paging_advance(page, "NextToken", token, call.operation, error)) {
            return NULL;
        }
    } while (pairs_get(page, "NextToken"));
    return g_strv_builder_end(urls);
}

GStrv sqs_list_queues(AwsClient *client, const char *prefix, GCancellable *cancellable,
                      GError **error) {
    UrlListing listing = {"ListQueues", "QueueUrls",
                          .prefix = text_is_empty(prefix) ? NULL : prefix};
    return sqs_list_urls(client, &listing, cancellable, error);
}

char *sqs_create_queue(AwsClient *client, const char *name, const Pairs *attributes,
                       GCancellable *cancellable, GError **error) {
    Json *request = json_new_object();
    Json *all = json_add(request, "Attributes", json_from_pairs(attributes));
    if (sqs_is_fifo(name)) {
        json_set(all, "FifoQueue", json_new_string("true"));
    }
    AwsCall call = {.operation = "CreateQueue", .resource = name};
    return call_for_url(client, &call, request, cancellable, error);
}

bool sqs_delete_queue(AwsClient *client, const char *url, GCancellable *cancellable,
                      GError **error) {
    return call_void(client, "DeleteQueue", url, json_new_object(), cancellable, error);
}

bool sqs_purge_queue(AwsClient *client, const char *url, GCancellable *cancellable,
                     GError **error) {
    return call_void(client, "PurgeQueue", url, json_new_object(), cancellable, error);
}

Pairs *sqs_get_attributes(AwsClient *client, const char *url, GCancellable *cancellable,
                          GError **error) {
    AwsCall call = {.operation = "GetQueueAttributes", .pace = AWS_PACE_QUICK, .harmless = true};
    Json *request = json_new_object();
    json_append(json_add(request, "AttributeNames", json_new_array()), json_new_string("All"));
    g_autoptr(Json) reply = sqs_call(client, &call, url, request, cancellable, error);
    return reply ? json_to_pairs(json_get(reply, "Attributes")) : NULL;
}

bool sqs_set_attributes(AwsClient *client, const char *url, const Pairs *attributes,
                        GCancellable *cancellable, GError **error) {
    Json *request = json_new_object();
    json_add(request, "Attributes", json_from_pairs(attributes));
    return call_void(client, "SetQueueAttributes", url, request, cancellable, error);
}
