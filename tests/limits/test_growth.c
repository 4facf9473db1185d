/* Ten times the input may cost about ten times as much, and a stream no more memory at all. */
#include "../support/capped.h"
#include "../support/sandbox.h"
#include "../support/shelf.h"

#include "penstock/aws/sqs.h"

/* Work that grows with the square would be 100 times as much. The slack covers runs that are too
 * short to time. */
static void assert_in_proportion(const char *what, Usage small, Usage large, bool streams) {
    expect_status(small.outcome.status, large.outcome);
    print_message("%s: %.2f s, %d MiB; then %.2f s, %d MiB\n", what, small.seconds, small.mebibytes,
                  large.seconds, large.mebibytes);
    if (large.seconds > 25 * small.seconds + 0.3 ||
        large.mebibytes > (streams ? small.mebibytes + 32 : 10 * small.mebibytes)) {
        fail_msg("%s grows out of proportion", what);
    }
}

typedef struct {
    const char *what;
    Pattern file;
    int repeats; /* in the smaller run */
    const char *steps;
    bool streams;
} Growth;

#define DECODE(format) "{'type':'decode','format':'" format "'}"
#define ENCODE(format) "{'type':'encode','format':'" format "'}"
#define WHERE(condition) "{'type':'filter','where':'" condition "'}"

static const Growth growths[] = {
    {"CSV rows", {"a,b\n", "#,'x #'\n", ""}, 30000, DECODE("csv") "," ENCODE("csv"), true},
    {"CSV to Excel", {"a,b\n", "#,x #\n", ""}, 5000, DECODE("csv") "," ENCODE("excel"), true},
    {"CSV columns", {"id", ",c#", "\n"}, 1600, DECODE("csv"), false},
    {"CSV columns of one name", {"id", ",c", "\n"}, 1600, DECODE("csv"), false},
    {"a CSV cell", {"a,b\n1,'", "line #\n", "'\n"}, 100000, DECODE("csv"), false},
    {"empty CSV rows", {"a,b\n", ",\n\n", "1,2\n"}, 200000, DECODE("csv"), true},
    {"empty rows above the header", {"", "\r\n", "a,b\n1,2\n"}, 200000, DECODE("csv"), true},
    {"a line", {"", "0123456789", "\n"}, 150000, DECODE("lines"), false},
    {"JSON lines", {"", "{'a':#}\n", ""}, 30000, DECODE("json") "," WHERE("$.a > 5"), true},
    {"a JSON array", {"[", "{'a':#},", "{}]"}, 30000, DECODE("json") "," ENCODE("json"), true},
    {"a JSON record", {"{'a':[", "#,\n", "0]}"}, 100000, DECODE("json"), false},
    {"JSON members to CSV",
     {"{", "'m#':1,", "'z':0}"},
     1600,
     DECODE("json") "," ENCODE("csv"),
     false},
    {"JSON members to map",
     {"{", "'m#':1,", "'z':0}"},
     20000,
     "{'type':'map','keep':true,'fields':{'y':'${$.z}'},'remove':['m1']}",
     false},
    {"JSON members to compare",
     {"{'a':{", "'m#':1,", "'z':0}}"},
     20000,
     WHERE("$.a == $.a"),
     false},
    {"elements to split", {"[", "{'a':#},", "{}]"}, 20000, "{'type':'split','path':'$[*]'}", false},
    {"pieces to split", {"", "piece #;", ""}, 30000, "{'type':'split','delimiter':';'}", true},
    {"descendants", {"[", "{'a':{'b':#}},", "{}]"}, 20000, WHERE("$..[?@.b < 0]"), false},
    {"a body to search", {"", "word # ", ""}, 100000, WHERE("${body} =~ `needle`"), false},
    {"XML records",
     {"<r>", "<o a='#'><b>x</b></o>", "</r>"},
     20000,
     "{'type':'decode','format':'xml','records':'o'}",
     true},
    {"XML names", {"<r>", "<n#>x</n#>", "</r>"}, 5000, DECODE("xml"), false},
    {"XML attributes", {"<r", " a#='x'", "/>"}, 100, DECODE("xml"), false},
    {"XML text", {"<r><![CDATA[", "text > # ", "]]></r>"}, 60000, DECODE("xml"), false},
    {"an XML attribute", {"<r a='", "text > # ", "'/>"}, 60000, DECODE("xml"), false},
};

static Usage run_on(const Growth *growth, int repeats) {
    const char *path = pattern_file("input", growth->file, repeats);
    return capped("flow", "run", flow_on_file(path, growth->steps), "--drain");
}

static void check_growth(void **state) {
    const Growth *growth = *state;
    Usage small = run_on(growth, growth->repeats);
    expect_status(0, small.outcome);
    assert_in_proportion(growth->what, small, run_on(growth, 10 * growth->repeats),
                         growth->streams);
}

static Usage check_flow(Pattern flow, int repeats) {
    Usage usage = capped("flow", "check", pattern_file("flow.json", flow, repeats));
    expect_status(0, usage.outcome);
    return usage;
}

#define TIMER "{'version':1,'source':{'type':'timer','every':'1s'},"

TEST(parts_of_a_flow_file) {
    static const Pattern flows[] = {
        {TIMER "'steps':[{'type':'log'}],'variables':{", "'v#':'x',", "'z':'x'}}"},
        {TIMER "'steps':[{'type':'set','headers':{", "'h#':'${$.a#}',", "'z':'x'}}]}"},
        {TIMER "'steps':[{'type':'map','fields':{", "'f#':'${$.a#}',", "'z':'x'}}]}"},
        {TIMER "'steps':[{'type':'filter','where':'", "$.id == # || ", "$.z'}]}"},
        {TIMER "'steps':[{'type':'log'}],'types':{'t':{'json_schema':{'properties':{",
         "'p#':{'type':'string'},", "'z':{}}}}}}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flows); i++) {
        assert_in_proportion(flows[i].unit, check_flow(flows[i], 1000), check_flow(flows[i], 10000),
                             false);
    }
}

static Usage validate_members(int count) {
    const char *body = pattern_file("body.json", (Pattern){"{", "'m#':[#],", "'z':0}"}, count);
    Usage usage =
        capped("flow", "run", "--drain",
               flow_file("{'version':1,'source':{'type':'file.read','path':'%s'},'types':{'t':{"
                         "'json_instance':'%s'}},'steps':[{'type':'validate','data_type':'t'}]}",
                         body, body));
    expect_status(0, usage.outcome);
    return usage;
}

TEST(members_to_validate) {
    assert_in_proportion("members", validate_members(5000), validate_members(50000), false);
}

static Usage list_profiles(int count) {
    pattern_file(".aws/config", (Pattern){"", "[profile p#]\nregion = eu-west-1\n", ""}, count);
    Usage usage = capped("connection", "list");
    scratch_file(".aws/config", "");
    expect_status(0, usage.outcome);
    return usage;
}

TEST(profiles) {
    assert_in_proportion("profiles", list_profiles(2000), list_profiles(20000), false);
}

typedef struct {
    Usage read, up, again, poll, down, removal;
} FolderUsage;

static FolderUsage move_files(int count) {
    Shelf shelf = shelf_new(use_sandbox());
    const char *name = format_text("files-%d", count);
    for (int i = 0; i < count; i++) {
        scratch_file(format_text("%s/%d.csv", name, i), "a,b\n1,2\n");
    }
    const char *folder = scratch_path(name);
    const char *url = shelf_url(shelf, "");
    FolderUsage usage;
    usage.read = capped("flow", "run", "--drain", flow_on_file(folder, DECODE("csv")));
    usage.up = capped("s3", "sync", folder, url, "--quiet");
    usage.again = capped("s3", "sync", folder, url, "--delete", "--size-only");
    usage.poll = capped("flow", "run", "--drain",
                        flow_file("{'version':1,'source':{'type':'s3.poll','bucket':'%s'},"
                                  "'steps':[" DECODE("csv") "]}",
                                  shelf.bucket));
    usage.down = capped("s3", "sync", url, format_text("%s-back", folder), "--quiet");
    usage.removal = capped("s3", "rm", url, "--recursive", "--yes", "--quiet");
    expect_status(0, usage.up.outcome);
    expect_status(0, usage.poll.outcome);
    return usage;
}

TEST(small_files) {
    FolderUsage few = move_files(300);
    FolderUsage many = move_files(3000);
    assert_in_proportion("file.read", few.read, many.read, true);
    assert_in_proportion("sync up", few.up, many.up, true);
    assert_in_proportion("sync again", few.again, many.again, true);
    assert_in_proportion("s3.poll", few.poll, many.poll, true);
    assert_in_proportion("sync down", few.down, many.down, true);
    assert_in_proportion("rm", few.removal, many.removal, true);
}

static void make_queue(const char *name) {
    g_autofree char *url = NULL;
    MUST(url = sqs_create_queue(use_sandbox()->client, name, NULL, NULL, &must));
}

static Usage list_queues(int first, int end) {
    for (int i = first; i < end; i++) {
        make_queue(format_text("tenant-%d", i));
    }
    Usage usage = capped("queue", "list");
    assert_contains(usage.outcome.out, format_text("tenant-%d ", end - 1));
    return usage;
}

TEST(queues) {
    Usage few = list_queues(0, 250);
    assert_in_proportion("queue list", few, list_queues(250, 2500), true);
}

typedef struct {
    Usage import, peek, export;
} QueueUsage;

static QueueUsage pass_messages(int count) {
    const char *queue = format_text("orders-%d", count);
    make_queue(queue);
    Pattern record = {"", "{'version':1,'Body':'{\\'id\\':#}'}\n", ""};
    QueueUsage usage;
    usage.import = capped("queue", "import", queue, pattern_file("in.jsonl", record, count));
    usage.peek = capped("queue", "peek", queue, "--group-by", "$.id", "--yes");
    usage.export = capped("queue", "export", queue, scratch_path(queue), "--yes");
    expect_status(0, usage.import.outcome);
    expect_status(0, usage.peek.outcome);
    expect_status(0, usage.export.outcome);
    return usage;
}

TEST(messages) {
    QueueUsage few = pass_messages(1000);
    QueueUsage many = pass_messages(10000);
    assert_in_proportion("import", few.import, many.import, true);
    assert_in_proportion("peek", few.peek, many.peek, false);
    assert_in_proportion("export", few.export, many.export, false);
}

int main(void) {
    enum {
        OTHERS = 6
    };
    struct CMUnitTest tests[OTHERS + G_N_ELEMENTS(growths)] = {
        cmocka_unit_test(parts_of_a_flow_file),
        cmocka_unit_test(members_to_validate),
        cmocka_unit_test(profiles),
        cmocka_unit_test(small_files),
        cmocka_unit_test(queues),
        cmocka_unit_test(messages),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(growths); i++) {
        tests[OTHERS + i] = (struct CMUnitTest){growths[i].what, check_growth,
                                                .initial_state = (void *)&growths[i]};
    }
    return RUN_TESTS(tests, NULL, NULL);
}
