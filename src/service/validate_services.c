/* Identity, S3, SQS and SNS. What the connection names must work; anything else may be denied or
 * absent, since a narrow key and a store with only S3 are both fine. */
#include "validate_checks.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/sns.h"
#include "penstock/aws/sqs.h"
#include "penstock/aws/sts.h"

static bool is_about_keys(const GError *error) {
    return error_is(error, ERROR_CREDENTIALS) || error_is(error, ERROR_EXPIRED) ||
           error_has_remote_code(error, "AuthorizationHeaderMalformed") ||
           error_has_remote_code(error, "RequestTimeTooSkewed");
}

/* A service denies by name only once it has verified the signature. A bare 403 could be anyone's.
 */
static bool proves_keys(const GError *error) {
    return error == NULL || (error_is(error, ERROR_DENIED) && !is_about_keys(error) &&
                             !g_str_has_prefix(error_remote_code(error), "HTTP"));
}

static bool is_custom(const Validation *validation, AwsService service) {
    return aws_client_settings(validation->client)->endpoints[service] != NULL;
}

static bool skip_uncovered(const Validation *validation, AwsService service, Check *check) {
    bool covered = validation_covers(validation, service);
    if (!covered) {
        check_conclude(check, CHECK_UNTESTED, "no endpoint is set for it, as for another service");
    }
    return !covered;
}

static bool list_buckets(const Validation *validation, GError **error) {
    g_autoptr(Pairs) query = pairs_of("max-buckets", "1", NULL);
    AwsCall call = {.service = AWS_S3,
                    .operation = "ListBuckets",
                    .method = "GET",
                    .query = query,
                    .pace = AWS_PACE_QUICK,
                    .harmless = true,
                    .xml = true};
    g_autoptr(AwsReply) reply = aws_call(validation->client, &call, validation->cancellable, error);
    return reply && (xml_find(reply->xml, "Buckets") ||
                     fail(error, ERROR_UNSUPPORTED, "the reply is not from S3"));
}

/* A store with no STS may call a signature wrong just because it was made for STS. */
static bool s3_accepts_keys(const Validation *validation) {
    g_autoptr(GError) error = NULL;
    return is_custom(validation, AWS_STS) && is_custom(validation, AWS_S3) &&
           (list_buckets(validation, &error) || proves_keys(error));
}

void check_identity(Validation *validation, Check *check) {
    if (skip_uncovered(validation, AWS_STS, check)) {
        return;
    }
    /* Not the session's remembered answer: the keys may have been revoked since. */
    g_autoptr(GError) error = NULL;
    g_autofree char *identity = sts_caller_arn(validation->client, validation->cancellable, &error);
    if (identity) {
        validation->keys_accepted = true;
        check_conclude(check, CHECK_PASSED, "%s", identity);
    } else if (is_about_keys(error) && !s3_accepts_keys(validation)) {
        check_fail(check, error);
    } else if (is_custom(validation, AWS_STS)) {
        check_conclude(check, CHECK_UNTESTED, "this server has no STS to tell it");
    } else {
        check_conclude(check, CHECK_UNTESTED, "%s", error->message);
    }
}

/* For a service in which the connection names nothing. */
static void judge_listing(Validation *validation, Check *check, AwsService service,
                          const char *action, const GError *error) {
    static const char *const nouns[] = {
        [AWS_S3] = "bucket", [AWS_SQS] = "queue", [AWS_SNS] = "topic"};
    bool accepted_before = validation->keys_accepted;
    validation->keys_accepted |= proves_keys(error);
    if (error == NULL) {
        check_conclude(check, CHECK_PASSED, "may list %ss", nouns[service]);
    } else if (proves_keys(error)) {
        check_conclude(check, CHECK_UNTESTED, "%s is denied; name a %s to test it", action,
                       nouns[service]);
    } else if (is_about_keys(error) && !accepted_before &&
               !checklist_failure(validation->checklist)) {
        check_fail(check, error);
    } else if (is_custom(validation, service) && !error_is(error, ERROR_UNREACHABLE)) {
        check_conclude(check, CHECK_UNTESTED, "this server does not offer it (%s)",
                       *error_remote_code(error) ? error_remote_code(error) : "no fitting reply");
    } else {
        check_conclude(check, CHECK_UNTESTED, "%s", error->message);
    }
}

static void judge_resource(Validation *validation, Check *check, const char *action,
                           const char *resource, const GError *error) {
    validation->keys_accepted |= proves_keys(error);
    if (error == NULL) {
        check_conclude(check, CHECK_PASSED, "%s works on %s", action, resource);
        return;
    }
    check_fail(check, error);
    if (text_equal(check->cause, "denied action")) {
        check_advise(check, check->cause, "Allow %s on %s to this identity.", action, resource);
    }
}

static void check_bucket(Validation *validation, Check *check, const char *place) {
    g_autofree char *bucket = s3_bucket_name(place);
    const char *prefix = s3_after_bucket(place) ? s3_after_bucket(place) : "";
    g_autoptr(Pairs) query =
        pairs_of("list-type", "2", "max-keys", "1", "delimiter", "/", "prefix", prefix, NULL);
    AwsCall call = {.service = AWS_S3,
                    .operation = "ListObjectsV2",
                    .method = "GET",
                    .bucket = bucket,
                    .query = query,
                    .pace = AWS_PACE_QUICK,
                    .harmless = true,
                    .xml = true};
    g_autoptr(GError) error = NULL;
    aws_call_void(validation->client, &call, validation->cancellable, &error);
    g_autofree char *url = s3_url(bucket, prefix);
    judge_resource(validation, check, "s3:ListBucket", url, error);
    const char *region = aws_client_bucket_region(validation->client, bucket);
    if (error && proves_keys(error) && *prefix == '\0') {
        /* From here, a key for one prefix looks the same as a key for none. */
        check_conclude(check, CHECK_WARNING, "s3:ListBucket is denied at the top of %s", url);
        check_advise(check, "denied action",
                     "If the key reaches one prefix, set the bucket to %s/PREFIX/ to test that.",
                     bucket);
    } else if (error == NULL && !g_str_equal(region, session_region(validation->session))) {
        check_conclude(check, CHECK_WARNING, "%s is in %s, where Penstock follows it", url, region);
        check_advise(check, "wrong region", "Set the region to %s to save the detour.", region);
    }
}

void check_s3(Validation *validation, Check *check) {
    g_autoptr(GError) error = NULL;
    if (validation->connection->bucket) {
        check_bucket(validation, check, validation->connection->bucket);
    } else if (!skip_uncovered(validation, AWS_S3, check)) {
        list_buckets(validation, &error);
        judge_listing(validation, check, AWS_S3, "s3:ListAllMyBuckets", error);
    }
}

void check_sqs(Validation *validation, Check *check) {
    AwsClient *client = validation->client;
    const char *queue = validation->connection->queue;
    g_autoptr(GError) error = NULL;
    if (queue) {
        g_autofree char *url = sqs_resolve_url(client, queue, validation->cancellable, &error);
        pairs_free(url ? sqs_get_attributes(client, url, validation->cancellable, &error) : NULL);
        judge_resource(validation, check, url ? "sqs:GetQueueAttributes" : "sqs:GetQueueUrl",
                       sqs_queue_name(queue), error);
    } else if (!skip_uncovered(validation, AWS_SQS, check)) {
        AwsCall call = {.operation = "ListQueues", .pace = AWS_PACE_QUICK, .harmless = true};
        Json *request = json_new_object();
        json_add_integer(request, "MaxResults", 1);
        json_free(sqs_call(client, &call, NULL, request, validation->cancellable, &error));
        judge_listing(validation, check, AWS_SQS, "sqs:ListQueues", error);
    }
}

void check_sns(Validation *validation, Check *check) {
    AwsClient *client = validation->client;
    const char *topic = validation->connection->topic;
    g_autoptr(GError) error = NULL;
    if (topic) {
        g_autofree char *arn = sns_resolve_arn(client, topic, validation->cancellable, &error);
        pairs_free(arn ? sns_get_attributes(client, arn, validation->cancellable, &error) : NULL);
        judge_resource(validation, check, "sns:GetTopicAttributes", sns_topic_name(topic), error);
    } else if (!skip_uncovered(validation, AWS_SNS, check)) {
        AwsCall call = {.operation = "ListTopics", .pace = AWS_PACE_QUICK, .harmless = true};
        g_autoptr(XmlTree) reply =
            sns_call(client, &call, NULL, NULL, validation->cancellable, &error);
        if (reply && xml_find(reply, "ListTopicsResult") == NULL) {
            fail(&error, ERROR_UNSUPPORTED, "the reply is not from SNS");
        }
        judge_listing(validation, check, AWS_SNS, "sns:ListTopics", error);
    }
}
