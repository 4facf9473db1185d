#include "penstock/aws/sqs_admin.h"

#include "sqs_listing.h"

#include "penstock/base/text.h"

Pairs *sqs_list_tags(AwsClient *client, const char *url, GCancellable *cancellable,
                     GError **error) {
    AwsCall call = {.operation = "ListQueueTags", .pace = AWS_PACE_QUICK, .harmless = true};
    g_autoptr(Json) reply = sqs_call(client, &call, url, json_new_object(), cancellable, error);
    return reply ? json_to_pairs(json_get(reply, "Tags")) : NULL;
}

GStrv sqs_list_dead_letter_sources(AwsClient *client, const char *url, GCancellable *cancellable,
                                   GError **error) {
    /* This one member of SQS's API starts in lower case. */
    UrlListing listing = {"ListDeadLetterSourceQueues", "queueUrls", .queue_url = url};
    return sqs_list_urls(client, &listing, cancellable, error);
}

/* Move tasks name their queue by ARN, which also gives the region. Takes `request`. */
static Json *call_on_task(AwsClient *client, AwsCall call, const char *source_arn, Json *request,
                          GCancellable *cancellable, GError **error) {
    g_autoptr(Arn) arn = arn_parse(source_arn);
    call.region = arn ? arn->region : NULL;
    call.resource = sqs_queue_name(source_arn);
    return sqs_call(client, &call, NULL, request, cancellable, error);
}

bool sqs_start_move_task(AwsClient *client, const char *source_arn, const char *destination_arn,
                         gint64 rate, GCancellable *cancellable, GError **error) {
    Json *request = json_new_object();
    json_add_string(request, "SourceArn", source_arn);
    json_add_string(request, "DestinationArn", destination_arn);
    if (rate > 0) {
        json_add_integer(request, "MaxNumberOfMessagesPerSecond", rate);
    }
    AwsCall call = {.operation = "StartMessageMoveTask"};
    g_autoptr(Json) reply = call_on_task(client, call, source_arn, request, cancellable, error);
    return reply != NULL;
}

Pairs *sqs_latest_move_task(AwsClient *client, const char *source_arn, GCancellable *cancellable,
                            GError **error) {
    Json *request = json_new_object();
    json_add_string(request, "SourceArn", source_arn);
    AwsCall call = {.operation = "ListMessageMoveTasks", .pace = AWS_PACE_QUICK, .harmless = true};
    g_autoptr(Json) reply = call_on_task(client, call, source_arn, request, cancellable, error);
    const Json *task = json_first(json_get(reply, "Results"));
    if (reply && task == NULL) {
        fail(error, ERROR_MISSING, "SQS lists no move task on %s", sqs_queue_name(source_arn));
    }
    return task ? json_to_pairs(task) : NULL;
}

bool sqs_cancel_move_task(AwsClient *client, const char *source_arn, const char *handle,
                          GCancellable *cancellable, GError **error) {
    Json *request = json_new_object();
    json_add_string(request, "TaskHandle", handle);
    AwsCall call = {.operation = "CancelMessageMoveTask"};
    g_autoptr(Json) reply = call_on_task(client, call, source_arn, request, cancellable, error);
    return reply != NULL;
}
