/* s3.poll, s3.get, s3.put and s3.delete. */
#include "../support/mock.h"
#include "../support/stored.h"

#include <signal.h>

#define FLOW(source, steps) "{'version':1,'name':'test','source':{" source "},'steps':[" steps "]}"
#define POLL(fields) "'type':'s3.poll'," fields
#define KEYS_TO_FILE "{'type':'template','body':'${s3ObjectKey}'},{'type':'file.write','path':'%s'}"

static const char *polled(const char *fields) {
    FlowResult result =
        run_flow_text(json_text(FLOW(POLL("%s"), KEYS_TO_FILE), fields, scratch_path("keys")),
                      (RunOptions){.drain = true, .reset = true});
    assert_string_equal(result.error ? result.error : result.remarks, "");
    return take_lines("keys");
}

TEST(files_are_chosen_by_folder_prefix_name_or_regex) {
    store_bucket("choice");
    for (const char *const *key =
             ARGUMENTS("in/", "in/a.csv", "in/b.txt", "in/sub/a.csv", "inner/c.csv");
         *key; key++) {
        store("choice", *key, "");
    }
    assert_string_equal(polled("'bucket':'arn:aws:s3:::choice','folder':'/in/'"),
                        "in/a.csv in/b.txt in/sub/a.csv");
    assert_string_equal(polled("'bucket':'choice','folder':'in','subfolders':false"),
                        "in/a.csv in/b.txt");
    assert_string_equal(polled("'bucket':'choice','folder':'in','prefix':'b','max_objects':-1"),
                        "in/b.txt");
    assert_string_equal(polled("'bucket':'choice','names':['c.csv','in/a.csv']"),
                        "in/a.csv inner/c.csv");
    assert_string_equal(polled("'bucket':'choice','regex':'^a.*csv$'"), "in/a.csv in/sub/a.csv");
    assert_contains(problems_in(json_text(FLOW(POLL("'prefix':'a','regex':'b'"), ""))),
                    "choose one");
    assert_contains(drain_flow(FLOW(POLL("'bucket':'choice','folder':'im'"), "")).remarks,
                    "no file that starts with s3://choice/im/");
}

TEST(a_place_may_be_written_as_a_url) {
    store_bucket("urls");
    store("urls", "in/a.csv", "id\n1\n2,2\n");
    store("urls", "in/sub/b.csv", "b");
    store("urls", "lists/1.csv", "path\nsub/b.csv\n");
    for (const char *const *place =
             ARGUMENTS("'bucket':'s3://urls/in/sub'", "'bucket':'urls/in','folder':'./sub'",
                       "'bucket':'urls','folder':'s3://urls/in/sub/'",
                       "'bucket':'urls','folder':'in','names':'in/sub/b.csv'",
                       "'bucket':'urls','folder':'in','manifest':'s3://urls/lists/'");
         *place; place++) {
        assert_string_equal(polled(*place), "in/sub/b.csv");
    }
    assert_contains(drain_flow(FLOW(POLL("'bucket':'urls','folder':'s3://other/in'"), "")).error,
                    "not in the step's bucket");
    drain_flow("{'version':1,'source':{'type':'s3.get','bucket':'s3://urls/in','key':'a.csv'},"
               "'steps':[{'type':'decode','format':'csv','delimiter':','},"
               "{'type':'s3.put','bucket':'s3://urls/out'},"
               "{'type':'s3.delete','bucket':'urls','key':'s3://urls/lists/1.csv'}],"
               "'on_error':[{'type':'s3.put','bucket':'urls/out','folder':'bad'}]}");
    assert_string_equal(stored_keys("urls"), "in/a.csv in/sub/b.csv out/a_1.json out/bad/a_2.txt");
}

static bool has_many_lines(void *path) {
    return g_file_test(path, G_FILE_TEST_EXISTS) && strstr(file_content(path), "row 300\n");
}

/* The throttle, not the machine's speed, puts row 300 seconds after the first. */
TEST(a_killed_run_does_not_start_a_long_file_again) {
    g_autoptr(GString) rows = g_string_new(NULL);
    for (int i = 1; i <= 20000; i++) {
        g_string_append_printf(rows, "row %d\n", i);
    }
    store_bucket("long");
    store("long", "rows", rows->str);
    const char *flow =
        flow_file(FLOW(POLL("'bucket':'long'"), "{'type':'decode','format':'lines'},"
                                                "{'type':'throttle','rate':'${rate}'},"
                                                "{'type':'file.write','path':'%s'}"),
                  scratch_path("long"));
    Process *running =
        process_spawn(ARGUMENTS("penstock", "flow", "run", flow, "--set", "rate=100"), NULL, NULL);
    wait_until(has_many_lines, (void *)scratch_path("long"), "the first rows");
    process_signal(running, SIGKILL);
    process_finish(running);
    const char *before = file_content(scratch_path("long"));
    penstock_ok("flow", "run", flow, "--set", "rate=1000000", "--drain");
    const char *after = file_content(scratch_path("long")) + strlen(before);
    const char *resumed = strstr(rows->str, after + (*after == '\n'));
    assert_true(g_str_has_suffix(after, "row 20000\n"));
    assert_non_null(resumed);
    assert_in_range(resumed - rows->str, 1, strlen(before));
}

static void list_three_ages(G_GNUC_UNUSED const MockRequest *request, MockReply *reply,
                            G_GNUC_UNUSED void *data) {
    const char *entry = "<Contents><Key>%s</Key><ETag>e</ETag><Size>1</"
                        "Size><LastModified>%d-01-01T00:00:00Z</LastModified></Contents>";
    if (text_equal(request->method, "GET")) {
        g_string_append(reply->body, "<ListBucketResult>");
        g_string_append_printf(reply->body, entry, "a", 2021);
        g_string_append_printf(reply->body, entry, "b", 2023);
        g_string_append_printf(reply->body, entry, "c", 2022);
        g_string_append(reply->body, "</ListBucketResult>");
    }
}

TEST(one_listing_is_worked_through_newest_first) {
    g_autoptr(Mock) mock = mock_start(list_three_ages, NULL);
    use_mock(mock);
    drain_flow("{'version':1,'name':'ages','concurrency':1,'source':{" POLL(
                   "'bucket':'ages','max_objects':1") "},'steps':[" KEYS_TO_FILE "]}",
               scratch_path("ages"));
    assert_string_equal(file_content(scratch_path("ages")), "b\nc\na\n");
    assert_int_equal(mock_count(mock, "ListObjectsV2"), 2);
}

TEST(manifests_name_the_files_and_absent_ones_are_reported) {
    store_bucket("listed");
    for (const char *const *key = ARGUMENTS("in/a b.csv", "in/b.csv", "in/c.csv", "in/d.csv"); *key;
         key++) {
        store("listed", *key, "x");
    }
    const char *spellings[] = {
        "path\nin/a b.csv\nb.csv\n", "\uFEFFFile\r\n\r\n\"a b.csv\"\r\ns3://listed/in/b.csv",
        "size;File Name\n1;a b.csv\n;\n2;listed/in/b.csv\n", "in/a b.csv\nin/b.csv\n",
        "Files for Monday\n\nPath\na b.csv\nb.csv\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        store("listed", "lists/1.csv", spellings[i]);
        assert_string_equal(polled("'bucket':'listed','folder':'in','manifest':'lists/1.csv'"),
                            "in/a b.csv in/b.csv");
    }
    store("listed", "mac/cafe\u0301", "x");
    store("listed", "mac/list", "path\ncaf\u00E9\n");
    assert_string_equal(polled("'bucket':'listed','folder':'mac','manifest':'list','delete':true"),
                        "mac/cafe\u0301");
    store("listed", "lists/2.csv", "path\nc.csv\nlate.csv\n");
    const char *flow =
        json_text(FLOW(POLL("'bucket':'listed','folder':'in','manifest':'lists','delete':true"),
                       KEYS_TO_FILE),
                  scratch_path("named"));
    FlowResult result = run_flow_text(flow, (RunOptions){.drain = true});
    assert_false(result.clean);
    assert_contains(result.remarks, "lists/2.csv, line 3, names late.csv");
    assert_string_equal(stored_keys("listed"), "in/d.csv lists/1.csv lists/2.csv mac/list");
    store("listed", "in/late.csv", "x");
    assert_true(run_flow_text(flow, (RunOptions){.drain = true}).clean);
    assert_contains(drain_flow(FLOW(POLL("'bucket':'listed','manifest':'lsits'"), "")).error,
                    "no file or folder");
}

TEST(what_was_delivered_is_remembered_for_each_destination) {
    store_bucket("memory");
    store("memory", "a", "1");
    const char *flow =
        flow_file(FLOW(POLL("'bucket':'memory'"), "{'type':'file.write','path':'%s/${to}'}"),
                  scratch_path("."));
    assert_contains(penstock_ok("flow", "run", flow, "--set", "to=one", "--dry-run").err,
                    "1 delivered");
    penstock_ok("flow", "run", flow, "--set", "to=one", "--drain");
    assert_contains(penstock_ok("flow", "run", flow, "--set", "to=one", "--drain").err,
                    "0 received");
    store("memory", "a", "2");
    penstock_ok("flow", "run", flow, "--set", "to=one", "--drain");
    penstock_ok("flow", "run", flow, "--set", "to=one", "--drain", "--reset");
    penstock_ok("flow", "run", flow, "--set", "to=two", "--drain");
    assert_string_equal(take_lines("one"), "1 2 2");
    assert_string_equal(take_lines("two"), "2");
}

TEST(a_failed_file_stays_and_resumes_after_its_confirmed_rows) {
    store_bucket("resume");
    store("resume", "rows", "{\"n\":1}\n{\"m\":2}\n{\"n\":3}\n");
    const char *flow = FLOW(POLL("'bucket':'resume','delete':true"),
                            "{'type':'decode','format':'json'},{'type':'template','body':'%s'},{'"
                            "type':'file.write','path':'%s'}");
    assert_tally(drain_flow(flow, "${$.n}", scratch_path("rows")), .received = 1, .failed = 1);
    assert_string_equal(stored_keys("resume"), "rows");
    assert_tally(drain_flow(flow, "${$.n:-2}", scratch_path("rows")), .received = 1,
                 .delivered = 1);
    assert_string_equal(take_lines("rows"), "1 2 3");
    assert_string_equal(stored_keys("resume"), "");
}

TEST(a_rejected_file_stays_and_a_rehearsal_changes_nothing) {
    store_bucket("kept");
    store("kept", "no", "1");
    store("kept", "yes", "2");
    const char *flow = json_text(FLOW(POLL("'bucket':'kept','delete':true"),
                                      "{'type':'filter','where':'fileName == "
                                      "`yes`'},{'type':'s3.put','bucket':'made','create':true}"));
    FlowResult rehearsal = run_flow_text(flow, (RunOptions){.rehearsal = true});
    assert_contains(rehearsal.effects, "put s3://made/yes");
    assert_contains(rehearsal.effects, "delete s3://kept/yes");
    assert_string_equal(stored_keys("kept"), "no yes");
    assert_contains(drain_flow(FLOW(POLL("'bucket':'made'"), "")).error, "\"create\"");
    assert_tally(run_flow_text(flow, (RunOptions){.drain = true}), .received = 2, .delivered = 1,
                 .filtered = 1);
    assert_string_equal(stored_keys("kept"), "no");
    assert_string_equal(stored_text("made", "yes"), "2");
}

TEST(a_rejected_file_goes_when_that_is_asked_for) {
    store_bucket("dropped");
    const char *ways[][2] = {
        {",'delete_filtered':true", ""},
        {"", ",'otherwise':[{'type':'s3.delete','bucket':'dropped','key':'${s3ObjectKey}'}]"}};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        store("dropped", "no", "1");
        store("dropped", "yes", "2");
        const char *flow = json_text(
            FLOW(POLL("'bucket':'dropped'%s"), "{'type':'filter','where':'fileName == `yes`'%s}"),
            ways[i][0], ways[i][1]);
        assert_contains(run_flow_text(flow, (RunOptions){.rehearsal = true}).effects,
                        "delete s3://dropped/no");
        assert_string_equal(stored_keys("dropped"), "no yes");
        assert_true(run_flow_text(flow, (RunOptions){.drain = true}).clean);
        assert_string_equal(stored_keys("dropped"), "yes");
    }
}

static void replace_on_put(const MockRequest *request, MockReply *reply, G_GNUC_UNUSED void *data) {
    if (text_equal(request->operation, "PutObject")) {
        g_autoptr(GBytes) body = g_bytes_new_static("new", 3);
        g_free(s3_put(queue_server->client, &(S3Object){.bucket = "raced", .key = "in/a"}, body,
                      NULL, NULL, NULL));
    }
    mock_forward(request, reply, queue_server->endpoint);
}

TEST(an_object_replaced_meanwhile_is_not_deleted) {
    store_bucket("raced");
    store("raced", "in/a", "old");
    g_autoptr(Mock) mock = mock_start(replace_on_put, NULL);
    use_mock(mock);
    FlowResult result =
        run_flow_text(json_text(FLOW(POLL("'bucket':'raced','folder':'in','delete':true"),
                                     "{'type':'s3.put','bucket':'raced','folder':'out'}")),
                      (RunOptions){.drain = true, .limit = 1});
    assert_contains(result.log, "replaced meanwhile");
    assert_string_equal(stored_text("raced", "in/a"), "new");
    assert_string_equal(stored_text("raced", "out/a"), "old");
}

TEST(other_content_is_replaced_only_with_overwrite) {
    store_bucket("guard");
    store("guard", "a", "one");
    const char *flow = FLOW(
        "'type':'s3.get','bucket':'guard','key':'a'",
        "{'type':'s3.put','bucket':'guard','name':'b','owner_full_control':true,'overwrite':%s}");
    assert_true(drain_flow(flow, "false").clean);
    assert_true(drain_flow(flow, "false").clean);
    store("guard", "a", "two");
    assert_contains(drain_flow(flow, "false").log, "exists with other content");
    assert_string_equal(stored_text("guard", "b"), "one");
    assert_true(drain_flow(flow, "true").clean);
    assert_string_equal(stored_text("guard", "b"), "two");
    assert_contains(drain_flow(FLOW("'type':'s3.get','bucket':'guard','key':'absent'", "")).error,
                    "guard/absent");
}

TEST(two_outputs_never_share_a_key) {
    const char *namings[] = {"'name':'out.json','timestamp':true",
                             "'name':'out.json','overwrite':true", "'folder':'x'"};
    for (size_t i = 0; i < G_N_ELEMENTS(namings); i++) {
        const char *bucket = format_text("many-%zu", i);
        assert_true(drain_flow(FLOW("'type':'file.read','path':'%s'",
                                    "{'type':'decode','format':'csv'},{'type':'s3.put','bucket':'%"
                                    "s','create':true,%s}"),
                               scratch_file("three.csv", "n\n1\n1\n3\n"), bucket, namings[i])
                        .clean);
        g_auto(GStrv) keys = g_strsplit(stored_keys(bucket), " ", -1);
        assert_int_equal(g_strv_length(keys), 3);
        assert_true(g_str_has_suffix(keys[2], ".json"));
    }
}

TEST(output_inside_what_is_polled_is_refused) {
    store_bucket("loop");
    store("loop", "in/a.csv", "x");
    const char *flow =
        FLOW(POLL("'bucket':'loop','folder':'in','delete':true%s"), "{'type':'s3.put',%s}");
    assert_contains(problems_in(json_text(flow, "", "'bucket':'loop','folder':'in/done'")),
                    "falls inside");
    assert_contains(drain_flow(flow, "", "'bucket':'arn:aws:s3:::loop','folder':'in'").error,
                    "falls inside");
    assert_contains(drain_flow(flow, ",'regex':'csv$'", "'bucket':'loop','folder':'in'").log,
                    "falls inside");
    assert_string_equal(stored_keys("loop"), "in/a.csv");
    assert_true(
        drain_flow(flow, ",'subfolders':false", "'bucket':'loop','folder':'in/done'").clean);
    assert_string_equal(stored_keys("loop"), "in/done/a.csv");
}

TEST(the_collected_object_is_deleted_only_after_its_last_row) {
    store_bucket("last");
    store("last", "rows", "{\"n\":1}\n{\"m\":2}\n");
    const char *flow =
        FLOW("'type':'s3.get','bucket':'last','key':'rows'",
             "{'type':'decode','format':'json'},{'type':'template','body':'%s'},{'type':'file."
             "write','path':'%s'},{'type':'s3.delete','bucket':'last','key':'absent'},{'type':'s3."
             "delete','bucket':'${s3BucketName}','key':'${s3ObjectKey}'}");
    assert_false(drain_flow(flow, "${$.n}", scratch_path("last")).clean);
    assert_string_equal(stored_keys("last"), "rows");
    assert_true(drain_flow(flow, "${$.n:-2}", scratch_path("last")).clean);
    assert_string_equal(stored_keys("last"), "");
}

TEST(a_move_onto_itself_keeps_the_object) {
    store_bucket("itself");
    store("itself", "a", "only copy");
    assert_contains(drain_flow(FLOW("'type':'s3.get','bucket':'itself','key':'a'",
                                    "{'type':'s3.put','bucket':'itself'},{'type':'s3.delete','"
                                    "bucket':'itself','key':'a'}"))
                        .log,
                    "onto itself");
    assert_string_equal(stored_keys("itself"), "a");
}

static bool has_two_lines(void *path) {
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) &&
           strchr(text, '\n') != strrchr(text, '\n');
}

TEST(an_endless_poll_takes_each_file_once_and_holds_its_lock) {
    queue_server = use_minio();
    store_bucket("endless");
    store("endless", "a b+c", "1");
    store("endless", "b", "2");
    const char *flow = flow_file(
        FLOW(POLL("'bucket':'endless','delay':'10ms'"),
             "{'type':'s3.put','bucket':'mirror','create':true},{'type':'file.write','path':'%s'}"),
        scratch_path("endless"));
    Process *running = process_spawn(ARGUMENTS("penstock", "flow", "run", flow), NULL, NULL);
    wait_until(has_two_lines, (void *)scratch_path("endless"), "the first two files");
    assert_contains(expect_status(1, penstock("flow", "run", flow, "--drain")).err,
                    "running already");
    assert_string_equal(take_lines("endless"), "1 2");
    process_signal(running, SIGTERM);
    assert_contains(expect_status(0, process_finish(running)).err, "2 received = 2 delivered");
    assert_string_equal(stored_keys("mirror"), "a b+c b");
}

TEST(a_feed_is_collected_converted_and_forwarded) {
    store_bucket("feed");
    store("feed", "in/2027/usage.csv", "id;kwh\n007;19.90\n");
    assert_true(
        drain_flow(FLOW(POLL("'bucket':'feed','folder':'in','delete':true"),
                        "{'type':'decode','format':'csv'},{'type':'map','keep':true,'fields':{'"
                        "from':'${filePath}','size':'${fileSize}'}},"
                        "{'type':'encode','format':'json','pretty':false},{'type':'s3.put','bucket'"
                        ":'feed','folder':'out/${fileSubfolder}','timestamp':true}"))
            .clean);
    const char *key = stored_keys("feed");
    assert_true(g_regex_match_simple("^out/2027/usage_\\d{8}T\\d{9}Z\\.json$", key, 0, 0));
    assert_contains(
        stored_text("feed", key),
        json_text("{'id':'007','kwh':'19.90','from':'feed/in/2027/usage.csv','size':17}"));
    g_autoptr(Pairs) head =
        s3_head(queue_server->client, &(S3Object){.bucket = "feed", .key = key}, NULL, NULL);
    assert_contains(pairs_get(head, "content-type"), "application/json");
}

TEST(a_large_object_streams_and_the_connection_names_the_folder) {
    store_bucket("large");
    const char *text = keep_text(g_strnfill(2 * 1024 * 1024 + 1, 'x'));
    store("large", "acme/big", text);
    store("large", "other/big", "not ours");
    g_autoptr(Pairs) values = pairs_of("bucket", "large/acme", NULL);
    g_autoptr(Session) session = session_open(values, NULL);
    RunOptions options = {.session = session, .drain = true, .reset = true};
    for (int round = 0; round < 2; round++) {
        assert_tally(run_flow_text(json_text(FLOW("'type':'s3.poll'",
                                                  "{'type':'s3.get','key':'${s3ObjectKey}'},{'type'"
                                                  ":'s3.put','bucket':'large','folder':'copy'}")),
                                   options),
                     .received = 1, .delivered = 1);
    }
    assert_true(text_equal(stored_text("large", "copy/big"), text));

    pairs_set(values, "read_only", "true");
    g_autoptr(Session) guarded = session_open(values, NULL);
    options.session = guarded;
    assert_contains(run_flow_text(json_text(FLOW(POLL("'delete':true"), "")), options).error,
                    "read-only");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_SERVER(files_are_chosen_by_folder_prefix_name_or_regex),
        cmocka_unit_test(a_place_may_be_written_as_a_url),
        cmocka_unit_test(a_killed_run_does_not_start_a_long_file_again),
        cmocka_unit_test(one_listing_is_worked_through_newest_first),
        ON_EACH_SERVER(manifests_name_the_files_and_absent_ones_are_reported),
        ON_EACH_SERVER(what_was_delivered_is_remembered_for_each_destination),
        ON_EACH_SERVER(a_failed_file_stays_and_resumes_after_its_confirmed_rows),
        ON_EACH_SERVER(a_rejected_file_stays_and_a_rehearsal_changes_nothing),
        ON_EACH_SERVER(a_rejected_file_goes_when_that_is_asked_for),
        ON_EACH_SERVER(an_object_replaced_meanwhile_is_not_deleted),
        ON_EACH_SERVER(other_content_is_replaced_only_with_overwrite),
        ON_EACH_SERVER(two_outputs_never_share_a_key),
        ON_EACH_SERVER(output_inside_what_is_polled_is_refused),
        ON_EACH_SERVER(the_collected_object_is_deleted_only_after_its_last_row),
        ON_EACH_SERVER(a_move_onto_itself_keeps_the_object),
        cmocka_unit_test(an_endless_poll_takes_each_file_once_and_holds_its_lock),
        ON_EACH_SERVER(a_feed_is_collected_converted_and_forwarded),
        ON_EACH_SERVER(a_large_object_streams_and_the_connection_names_the_folder),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
