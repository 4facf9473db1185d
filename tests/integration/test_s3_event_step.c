/* s3.event, on moto. */
#include "../support/stored.h"

static int set_up(G_GNUC_UNUSED void **state) {
    queue_server = use_moto();
    store_bucket("events");
    return 0;
}

static const char *record(const char *name, const char *object) {
    return json_text("{'eventVersion':'2.1','awsRegion':'us-east-1','eventName':'%s','s3':{'bucket'"
                     ":{'name':'events','arn':'arn:aws:s3:::events'},'object':{%s}}}",
                     name, object);
}

static const char *created(const char *object) {
    return format_text("{\"Records\":[%s]}", record("ObjectCreated:Put", object));
}

static const char *through_sns(const char *message) {
    g_autoptr(Pairs) members = pairs_of("Type", "Notification", "TopicArn",
                                        "arn:aws:sns:us-east-1:1:t", "Message", message, NULL);
    g_autoptr(Json) envelope = json_from_pairs(members);
    return keep_text(json_print(envelope));
}

static const char *from_event_bridge(const char *object) {
    return json_text("{'source':'aws.s3','detail-type':'Object "
                     "Created','detail':{'bucket':{'name':'events'},'object':{%s}}}",
                     object);
}

/* Runs one notification through s3.event and `then`, into the file "out". */
static FlowResult handle(const char *notification, const char *fields, const char *then) {
    g_autoptr(Message) input = message_new(body_new_bytes(bytes_take_text(g_strdup(notification))));
    return run_flow_text(
        json_text("{'version':1,'name':'events','source':{'type':'sqs.poll','queue':'q'},'steps':[{"
                  "'type':'s3.event',%s},%s,{'type':'file.write','path':'%s'}]}",
                  fields, then, scratch_path("out")),
        (RunOptions){.input = input});
}

static const char *shown(const char *notification, const char *fields, const char *template) {
    FlowResult result =
        handle(notification, fields, format_text("{'type':'template','body':'%s'}", template));
    assert_string_equal(result.clean ? "" : result.log, "");
    return take_lines("out");
}

TEST(every_shape_names_the_same_object_decoded_once) {
    const char *etag = store("events", "dt=1/a b+c%20.csv", "right");
    const char *classic = created("'key':'dt%3D1/a+b%2Bc%2520.csv'");
    const char *bridged = from_event_bridge("'key':'dt=1/a b+c%20.csv'");
    const char *encoded =
        from_event_bridge(format_text("'key':'dt%%3D1/a+b%%2Bc%%2520.csv','etag':'%s'", etag));
    for (const char *const *event =
             ARGUMENTS(classic, through_sns(classic), bridged, through_sns(bridged), encoded);
         *event; event++) {
        assert_string_equal(shown(*event, "'fetch':true", "${s3BucketName}|${s3ObjectKey}|${body}"),
                            "events|dt=1/a b+c%20.csv|right");
    }
    assert_string_equal(shown(bridged, "'fetch':false", "${s3EventFormat}"), "EventBridge");
    assert_string_equal(shown(classic, "'fetch':false", "${body}"), classic);
    assert_contains(handle(classic, "'bucket':'another'", "{'type':'log'}").log, "not another");
}

TEST(every_header_is_set_and_metadata_forges_none) {
    g_autoptr(Pairs) headers =
        pairs_of("content-type", "text/plain", "cache-control", "no-cache", "content-disposition",
                 "inline", "content-encoding", "identity", "x-amz-server-side-encryption", "AES256",
                 "x-amz-meta-tenant", "=?UTF-8?Q?caf=C3=A9?=", "x-amz-meta-sqsextra", "forged",
                 "x-amz-meta-filename", "../x", NULL);
    const char *etag = store_with("events", "in/meta", "hello", headers);
    const char *event = created(format_text("'key':'in/meta','size':5,'eTag':'%s'", etag));
    assert_string_equal(
        shown(event, "'fetch':true",
              "${s3EventName} ${s3EventFormat} ${s3BucketArn} ${s3Region} ${s3ObjectSize} "
              "${s3FetchStatus} ${s3ContentLength} ${s3ContentType} ${s3ContentEncoding} "
              "${s3StorageClass} ${s3ServerSideEncryption} ${s3CacheControl} "
              "${s3ContentDisposition}"),
        "ObjectCreated:Put S3Notification arn:aws:s3:::events us-east-1 5 FETCHED 5 text/plain "
        "identity STANDARD AES256 no-cache inline");
    assert_contains(
        shown(event, "'fetch':true", "${s3ObjectETag} ${s3FetchedObjectETag} ${s3LastModified}"),
        format_text("%s %s 20", etag, etag));
    assert_string_equal(
        shown(event, "'fetch':true",
              "${tenant} ${fileName} ${sqsextra:-none} ${filename:-none} ${s3Meta_sqsextra}"),
        "café meta none none forged");
}

TEST(text_is_read_in_the_declared_charset_or_else_the_field_s) {
    g_autoptr(Pairs) latin = pairs_of("content-type", "text/plain; charset=\"ISO-8859-1\"", NULL);
    g_autoptr(Pairs) unusable = pairs_of("content-type", "text/plain; charset=nonsense", NULL);
    store_with("events", "declared", "caf\xE9", latin);
    store_with("events", "bare", "\x80", unusable);
    assert_string_equal(shown(created("'key':'declared'"), "'fetch':true,'as':'text'", "${body}"),
                        "café");
    assert_string_equal(
        shown(created("'key':'bare'"), "'fetch':true,'encoding':'windows-1252'", "${body}"), "€");
    assert_contains(
        handle(created("'key':'bare'"), "'fetch':true,'as':'text'", "{'type':'log'}").log,
        "encoding");
}

TEST(an_oversized_object_or_a_removal_passes_on_the_notification) {
    store("events", "big", "0123456789");
    const char *big = created("'key':'big','size':1");
    const char *removal =
        format_text("{\"Records\":[%s]}", record("ObjectRemoved:Delete", "'key':'big'"));
    assert_string_equal(
        shown(big, "'fetch':true,'max_size':9", "${s3FetchStatus} ${s3FetchLimitBytes} ${body}"),
        format_text("OVERSIZED 9 %s", big));
    assert_string_equal(shown(removal, "'fetch':true", "${s3FetchStatus} ${body}"),
                        format_text("NOT_APPLICABLE %s", removal));
    assert_false(
        handle(big, "'fetch':true,'max_size':9", "{'type':'decode','format':'json'}").clean);
    assert_true(handle(removal, "'fetch':true", "{'type':'decode','format':'json'}").clean);
    assert_string_equal(take_lines("out"), "");
    const char *removing = "{'type':'s3.delete','bucket':'events','key':'${s3ObjectKey}'}";
    assert_contains(handle(big, "'fetch':true,'max_size':9", removing).log, "so it is kept");
    assert_true(handle(removal, "'fetch':true", removing).clean);
    assert_string_equal(stored_text("events", "big"), "0123456789");
    assert_string_equal(take_lines("out"), removal);
}

TEST(a_read_is_pinned_by_etag_or_version) {
    const char *old = store("events", "pinned", "old");
    expect_status(0, aws_cli("s3api", "put-bucket-versioning", "--bucket", "events",
                             "--versioning-configuration", "Status=Enabled"));
    store("events", "pinned", "first");
    g_autoptr(Pairs) head =
        s3_head(queue_server->client, &(S3Object){.bucket = "events", .key = "pinned"}, NULL, NULL);
    const char *version = pairs_get(head, "x-amz-version-id");
    store("events", "pinned", "second");
    assert_string_equal(shown(created(format_text("'key':'pinned','versionId':'%s'", version)),
                              "'fetch':true",
                              "${body} ${s3ObjectVersionId} ${s3FetchedObjectVersionId}"),
                        format_text("first %s %s", version, version));
    const char *stale = created(format_text("'key':'pinned','eTag':'%s'", old));
    assert_contains(handle(stale, "'fetch':true", "{'type':'log'}").log,
                    "replaced since its event");
    assert_string_equal(shown(stale, "'fetch':true,'missing':'skip'", "${body}"), "");
}

TEST(test_events_are_acknowledged_and_a_failed_fetch_is_not) {
    const char *url = given_queue("notifications");
    const char *test =
        json_text("{'Service':'Amazon S3','Event':'s3:TestEvent','Bucket':'events'}");
    store("events", "there", "fetched");
    const char *pair =
        format_text("{\"Records\":[%s,%s]}", record("ObjectCreated:Put", "'key':'there'"),
                    record("ObjectCreated:Put", "'key':'gone'"));
    given_message(url, test, NULL);
    given_message(url, through_sns(test), NULL);
    given_message(url, pair, NULL);
    FlowResult result =
        drain_flow("{'version':1,'name':'acks','source':{'type':'sqs.poll','queue':'notifications'}"
                   ",'steps':[{'type':'s3.event','fetch':true},{'type':'file.write','path':'%s'}]}",
                   scratch_path("out"));
    assert_tally(result, .received = 3, .delivered = 2, .failed = 1);
    assert_contains(result.log, "s3:TestEvent");
    assert_string_equal(take_lines("out"), "fetched");
    assert_string_equal(take_bodies(queue_server, url), pair);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_names_the_same_object_decoded_once),
        cmocka_unit_test(every_header_is_set_and_metadata_forges_none),
        cmocka_unit_test(text_is_read_in_the_declared_charset_or_else_the_field_s),
        cmocka_unit_test(an_oversized_object_or_a_removal_passes_on_the_notification),
        cmocka_unit_test(a_read_is_pinned_by_etag_or_version),
        cmocka_unit_test(test_events_are_acknowledged_and_a_failed_fetch_is_not),
    };
    return RUN_TESTS(tests, set_up, NULL);
}
