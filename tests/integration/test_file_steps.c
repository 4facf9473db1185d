/* file.read, decode, encode and file.write, in flows. */
#include "../support/record_files.h"
#include "../support/servers.h"

#include <signal.h>

#define CSV "{'type':'decode','format':'csv'},"
#define JSON "{'type':'decode','format':'json'},"

static const char *write_to(const char *name) {
    return format_text("{'type':'file.write','path':'%s'}",
                       *name == '/' || *name == '-' ? name : scratch_path(name));
}

/* `more` follows the steps in the flow's object. */
static const char *flow_of(const char *input, const char *steps, const char *output,
                           const char *more) {
    return json_text("{'version':1,'name':'t','source':{'type':'file.read','path':'%s'},"
                     "'steps':[%s%s]%s}",
                     input, steps, write_to(output), more);
}

static FlowResult run(const char *input, const char *steps, const char *output) {
    return run_flow_text(flow_of(input, steps, output, ""), (RunOptions){0});
}

static const char *written(const char *name) {
    return keep_text(g_strdelimit(g_strdup(file_content(scratch_path(name))), "\"", '\''));
}

TEST(a_folder_is_read_in_order_and_rows_know_their_origin) {
    scratch_file("tree/10.csv", "a\n\nz\n");
    scratch_file("tree/9.csv", "a\ny\n");
    scratch_file("tree/1/deep.csv", "a\nx\n");
    scratch_file("tree/.hidden", "a\nno\n");
    FlowResult result =
        run(scratch_path("tree"),
            CSV "{'type':'template','body':'${fileName}:${lineNumber} ${$.a}'},", "tree.txt");
    assert_tally(result, .received = 3, .delivered = 3);
    assert_string_equal(written("tree.txt"), "deep.csv:2 x\n9.csv:2 y\n10.csv:3 z\n");
    assert_contains(run(scratch_path("absent"), "", "x").error, "No such file");
}

TEST(standard_input_goes_to_standard_output) {
    const char *flow = flow_file("%s", flow_of("-", CSV, "-", ""));
    Outcome outcome = penstock_with_input("a;b\n1;2\n", "flow", "run", flow);
    assert_string_equal(expect_status(0, outcome).out, "{\"a\":\"1\",\"b\":\"2\"}\n");
}

TEST(a_terminal_gets_escapes_and_a_pipe_the_bytes) {
    const char *flow = flow_file("%s", flow_of(scratch_file("clear.txt", "\x1b[2J"), "", "-", ""));
    assert_string_equal(penstock_ok("flow", "run", flow).out, "\x1b[2J\n");
    const char *script = "import pty, os, sys; pty.spawn([os.environ['PENSTOCK'], *sys.argv[1:]])";
    Outcome shown =
        run_program(ARGUMENTS(fetched_program("python"), "-c", script, "flow", "run", flow), NULL);
    assert_contains(shown.out, "\\x1b[2J");
    assert_lacks(shown.out, "\x1b[2J");
}

TEST(a_torn_last_line_does_not_spoil_the_next) {
    scratch_file("torn.jsonl", "{\"a\":");
    assert_true(run(scratch_file("one.csv", "a\n1\n"), CSV, "torn.jsonl").clean);
    assert_string_equal(written("torn.jsonl"), "{'a':\n{'a':'1'}\n");
}

TEST(a_full_disk_or_a_closed_pipe_fails_the_item) {
    const char *input = scratch_file("one.csv", "a\n1\n");
    FlowResult result = run(input, CSV, "/dev/full");
    assert_tally(result, .received = 1, .failed = 1);
    assert_contains(result.log, "No space left");

    const char *rows = scratch_file("long.txt", keep_text(g_strnfill(900000, 'x')));
    Outcome outcome =
        run_program(ARGUMENTS("bash", "-c", "set -o pipefail; \"$PENSTOCK\" flow run \"$0\" | true",
                              flow_file("%s", flow_of(rows, "", "-", ""))),
                    NULL);
    assert_contains(expect_status(1, outcome).err, "Broken pipe");
}

TEST(a_failed_write_leaves_the_file_as_it_was) {
    scratch_file("limited.txt", "before\n");
    const char *rows = scratch_file("long.txt", keep_text(g_strnfill(900000, 'x')));
    Outcome outcome = run_program(
        ARGUMENTS("bash", "-c", "trap '' XFSZ; ulimit -f 200; exec \"$PENSTOCK\" flow run \"$0\"",
                  flow_file("%s", flow_of(rows, "", "limited.txt", ""))),
        NULL);
    assert_contains(expect_status(1, outcome).err, "File too large");
    assert_string_equal(written("limited.txt"), "before\n");
}

TEST(a_flow_cannot_write_into_what_it_reads) {
    const char *input = scratch_file("loop/a.csv", "to\nloop\n");
    assert_contains(problems_in(flow_of(input, "", "loop/../loop/a.csv", "")), "cannot also write");
    assert_contains(problems_in(flow_of(scratch_path("loop"), "", "loop/out/${fileName}", "")),
                    "cannot also write");
    assert_string_equal(problems_in(flow_of(scratch_path("loop"), "", "loop.out", "")), "");
    assert_contains(run(input, CSV, "${$.to}/a.csv").log, "cannot also write");
}

TEST(a_value_cannot_lead_a_path_out_of_its_folder) {
    FlowResult result =
        run(scratch_file("paths.csv", "to\nok\n../escaped\n"), CSV, "by/${$.to}.txt");
    assert_contains(result.log, "leads out of the folder");
    assert_string_equal(written("by/ok.txt"), "{'to':'ok'}\n");
    assert_false(g_file_test(scratch_path("escaped.txt"), G_FILE_TEST_EXISTS));
}

TEST(a_rehearsal_writes_nothing) {
    const char *flow = flow_of(scratch_file("one.csv", "a\n1\n"), CSV, "dry/out.jsonl", "");
    assert_contains(run_flow_text(flow, (RunOptions){.rehearsal = true}).effects, "dry/out.jsonl");
    assert_false(g_file_test(scratch_path("dry"), G_FILE_TEST_EXISTS));
}

TEST(a_bad_row_goes_to_on_error_with_its_line) {
    const char *input = scratch_file("bad.csv", "a,b\n1,2\n3\n4,5\n");
    FlowResult result = run(input, CSV, "good.jsonl");
    assert_tally(result, .received = 1, .failed = 1);
    assert_contains(result.log, "bad.csv, line 3");
    assert_string_equal(written("good.jsonl"), "{'a':'1','b':'2'}\n{'a':'4','b':'5'}\n");

    const char *route = format_text(
        ",'on_error':{'steps':[{'type':'template','body':'${lineNumber}: ${body}'},%s]}",
        write_to("rejects"));
    result = run_flow_text(flow_of(input, CSV, "good.jsonl", route), (RunOptions){0});
    assert_tally(result, .received = 1, .delivered = 1);
    assert_string_equal(written("rejects"), "3: 3\n");
}

TEST(a_filtered_document_stays_but_a_filtered_row_is_handled) {
    const char *steps = JSON "{'type':'filter','where':'$.a > 5'},";
    assert_tally(run(scratch_file("doc.json", "{\"a\":1}"), steps, "x"), .received = 1,
                 .filtered = 1);
    assert_tally(run(scratch_file("rows.json", "[{\"a\":1},{\"a\":9}]"), steps, "x"), .received = 1,
                 .delivered = 1);
}

TEST(a_notification_is_never_decoded_as_its_object) {
    const char *input = scratch_file("event.json", "{}");
    const char *steps = "{'type':'set','headers':{'s3FetchStatus':'%s'}}," JSON;
    assert_contains(run(input, format_text(steps, "OVERSIZED"), "events").log, "was not fetched");
    assert_true(run(input, format_text(steps, "NOT_APPLICABLE"), "events").clean);
    assert_false(g_file_test(scratch_path("events"), G_FILE_TEST_EXISTS));
}

TEST(each_collected_file_gives_one_output) {
    scratch_file("feed/jan.csv", "a\n1\n2\n");
    scratch_bytes("feed/feb.csv.gz", gzipped(BYTES("a\n3\n")));
    scratch_file("feed/bad.csv", "a,b\n1,2\n3\n");
    FlowResult result = run(scratch_path("feed"),
                            CSV "{'type':'encode','format':'json','pretty':false,'max_records':1},"
                                "{'type':'log','text':'${contentType}'},",
                            "made/${fileName}");
    assert_tally(result, .received = 3, .delivered = 2, .failed = 1);
    assert_contains(result.log, "application/json");
    assert_string_equal(written("made/jan.json"), "[{'a':'1'},{'a':'2'}]\n");
    assert_string_equal(written("made/feb.json"), "[{'a':'3'}]\n");
    assert_int_equal(scratch_count("made"), 2);
}

TEST(per_record_gives_each_its_own_file) {
    assert_true(run(scratch_file("two.csv", "a\n1\n2\n"),
                    CSV "{'type':'encode','format':'json','layout':'per_record'},",
                    "each/${fileName}")
                    .clean);
    assert_string_equal(written("each/two_2.json"), "{\n  'a': '2'\n}\n");
    assert_int_equal(scratch_count("each"), 2);
}

TEST(single_messages_are_gathered_up_to_a_count) {
    FlowResult result = drain_flow(
        "{'version':1,'name':'t','source':{'type':'timer','every':'1ms','count':7},'steps':["
        "{'type':'map','fields':{'a':'x'}},"
        "{'type':'encode','format':'csv','max_records':3,'max_age':'1h'},%s]}",
        write_to("batches/${fileName}"));
    assert_tally(result, .received = 7, .delivered = 7);
    assert_int_equal(scratch_count("batches"), 3);
}

static bool has_output(void *name) {
    return scratch_count(name) > 0;
}

TEST(gathering_ends_with_age_while_the_source_goes_on) {
    const char *flow =
        flow_file("{'version':1,'name':'t','source':{'type':'timer','every':'20ms'},'steps':["
                  "{'type':'encode','format':'jsonl','max_records':0,'max_age':'50ms'},%s]}",
                  write_to("aged/${fileName}"));
    Process *process = process_spawn(ARGUMENTS("penstock", "flow", "run", flow), NULL, NULL);
    wait_until(has_output, "aged", "a gathered file");
    process_signal(process, SIGINT);
    assert_contains(process_finish(process).err, "0 failed");
}

TEST(a_buffer_keeps_its_bytes_and_an_archive_is_not_appended_to) {
    GBytes *binary = BYTES("\0\1\xff no line end");
    const char *input = scratch_bytes("raw.bin", binary);
    assert_true(run(input, "{'type':'encode','format':'buffer'},", "copy.bin").clean);
    assert_true(g_bytes_equal(file_bytes(scratch_path("copy.bin")), binary));

    const char *steps = "{'type':'encode','format':'buffer','compress':'zip'},";
    assert_true(run(input, steps, "zips/${fileName}").clean);
    assert_contains(run(input, steps, "zips/raw.bin.zip").log, "cannot append a ZIP");
}

TEST(impossible_settings_are_refused_before_the_run) {
    const char *problems = problems_in(
        flow_of("-",
                "{'type':'decode','format':'csv','delimiter':'semicolons','encoding':'klingon'},"
                "{'type':'decode','format':'json','records':'$.a['},"
                "{'type':'encode','format':'excel','sheet':'a/b'},"
                "{'type':'encode','format':'json','layout':'keyed'},",
                "-", ""));
    static const char *const fields[] = {"delimiter:", "encoding:", "records:", "sheet:", "key:"};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        assert_contains(problems, fields[i]);
    }
}

TEST(a_source_that_keeps_up_does_not_cut_an_output_short) {
    drain_flow("{'version':1,'name':'t','source':{'type':'timer','every':0,'count':600},"
               "'steps':[{'type':'encode','format':'jsonl','max_age':'1h'},%s]}",
               write_to("whole/${fileName}"));
    assert_int_equal(scratch_count("whole"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_folder_is_read_in_order_and_rows_know_their_origin),
        cmocka_unit_test(standard_input_goes_to_standard_output),
        cmocka_unit_test(a_terminal_gets_escapes_and_a_pipe_the_bytes),
        cmocka_unit_test(a_torn_last_line_does_not_spoil_the_next),
        cmocka_unit_test(a_full_disk_or_a_closed_pipe_fails_the_item),
        cmocka_unit_test(a_failed_write_leaves_the_file_as_it_was),
        cmocka_unit_test(a_flow_cannot_write_into_what_it_reads),
        cmocka_unit_test(a_value_cannot_lead_a_path_out_of_its_folder),
        cmocka_unit_test(a_rehearsal_writes_nothing),
        cmocka_unit_test(a_bad_row_goes_to_on_error_with_its_line),
        cmocka_unit_test(a_filtered_document_stays_but_a_filtered_row_is_handled),
        cmocka_unit_test(a_notification_is_never_decoded_as_its_object),
        cmocka_unit_test(each_collected_file_gives_one_output),
        cmocka_unit_test(per_record_gives_each_its_own_file),
        cmocka_unit_test(single_messages_are_gathered_up_to_a_count),
        cmocka_unit_test(gathering_ends_with_age_while_the_source_goes_on),
        cmocka_unit_test(a_buffer_keeps_its_bytes_and_an_archive_is_not_appended_to),
        cmocka_unit_test(impossible_settings_are_refused_before_the_run),
        cmocka_unit_test(a_source_that_keeps_up_does_not_cut_an_output_short),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
