/* Input past a limit of docs/limits.md is refused by name, before it has cost much. */
#include "../support/capped.h"
#include "../support/mock.h"
#include "../support/record_files.h"
#include "../support/sandbox.h"
#include "../support/shelf.h"

#include "penstock/aws/sqs.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

static void assert_refused(Usage usage, const char *words, int mebibytes) {
    print_message("%.2f s, %d MiB: %.200s\n", usage.seconds, usage.mebibytes, usage.outcome.err);
    assert_contains(usage.outcome.err, words);
    assert_in_range(usage.outcome.status, 1, 2);
    assert_in_range(usage.mebibytes, 0, mebibytes);
    assert_true(usage.seconds < 5);
    /* The message does not quote all of what was too long. */
    assert_in_range(strlen(usage.outcome.err), 0, 2000);
}

static Usage run_on(const char *path, const char *steps) {
    return capped("flow", "run", flow_on_file(path, steps), "--drain");
}

typedef struct {
    const char *what;
    Pattern text;
    int repeats;
    const char *steps; /* that read the text; NULL when it is a flow */
    const char *words;
} Excess;

#define DECODE(format) "{'type':'decode','format':'" format "'}"
#define ENCODE(format) "{'type':'encode','format':'" format "'}"
#define WHERE(condition) "{'type':'filter','where':'" condition "'}"
#define FLOW "{'version':1,'source':{'type':'timer','every':'1s'},'steps':["
#define SIXTY_FOUR "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

enum {
    PER_MIB = MIB / 64
};

static const Excess excesses[] = {
    {"CSV cell", {"a,b\n1,'", SIXTY_FOUR, ""}, 70 * PER_MIB, DECODE("csv"), "limit of 16"},
    {"line", {"", SIXTY_FOUR, ""}, 70 * PER_MIB, DECODE("lines"), "limit of 16"},
    {"JSON record", {"['", SIXTY_FOUR, "']"}, 70 * PER_MIB, DECODE("json"), "limit of 16"},
    {"XML text", {"<r>", SIXTY_FOUR, "</r>"}, 70 * PER_MIB, DECODE("xml"), "limit of 16"},
    {"XML comment", {"<r><!--", SIXTY_FOUR, "--></r>"}, 70 * PER_MIB, DECODE("xml"), "10 MB"},
    {"XML tag", {"<r a='", SIXTY_FOUR, "'/>"}, 70 * PER_MIB, DECODE("xml"), "10 MB"},
    {"XML attributes", {"<r", " a#=''", "/>"}, 300000, DECODE("xml"), "10,000 attributes"},
    {"XML names",
     {"<r>", "<o><n#/></o>", "</r>"},
     2000000,
     "{'type':'decode','format':'xml','records':'o'}",
     "200,000"},
    {"XML nesting", {"", "<a>", ""}, MIB, DECODE("xml"), "limit of 100 levels"},
    {"JSON nesting", {"", "[", ""}, MIB, DECODE("json"), "limit of 256 levels"},
    {"nesting of a body", {"", "[", ""}, MIB, WHERE("$.a"), "256 levels"},
    {"columns read", {"id", ",c#", "\n"}, MIB, DECODE("csv"), "limit of 16,384"},
    {"columns written", {"{", "'m#':1,", "'z':0}"}, 100000, ENCODE("csv"), "limit of 16,384"},
    {"Excel cell", {"{'a':'", "x", "'}"}, 32768, ENCODE("excel"), "32767 characters"},
    {"body", {"", SIXTY_FOUR, ""}, 70 * PER_MIB, WHERE("$.a"), "64 MiB"},
    {"piece",
     {"", SIXTY_FOUR, ""},
     70 * PER_MIB,
     "{'type':'split','delimiter':';'}",
     "limit of 64"},
    {"backtracking", {"{'a':'", "a", "!'}"}, 100, WHERE("$.a =~ `^(a+)+$`"), "limit"},
    {"nested filters",
     {"[", "{'a':#},", "{}]"},
     100000,
     WHERE("$[?$[?@.a < 0]]"),
     "5 million steps"},
    {"pairs compared",
     {"[", "{'a':#,'b':-1},", "{}]"},
     100000,
     WHERE("$[*].a == $[*].b"),
     "5 million steps"},
    {"matches",
     {"[[[[[[[[[[[[", "[#],", "0]]]]]]]]]]]]"},
     10000,
     WHERE("$..*..*..*..*..*..*"),
     "5 million steps"},
    {"flow file", {FLOW, SIXTY_FOUR, ""}, 9 * PER_MIB, NULL, "limit of 8"},
    {"steps", {FLOW, "{'type':'log'},", "{'type':'log'}]}"}, 100000, NULL, "500"},
    {"condition",
     {FLOW "{'type':'filter','where':'", "$.a || ", "$.a'}]}"},
     100000,
     NULL,
     "limit of 256"},
    {"nesting of a condition",
     {FLOW "{'type':'filter','where':'", "(", "'}]}"},
     100000,
     NULL,
     "64 levels"},
    {"template",
     {FLOW "{'type':'template','body':'", SIXTY_FOUR, "'}]}"},
     5 * PER_MIB,
     NULL,
     "limit of 4"},
    {"nesting of fallbacks",
     {FLOW "{'type':'template','body':'", "${a:-", "'}]}"},
     100000,
     NULL,
     "64 levels"},
    {"chain of $ref",
     {FLOW "{'type':'log'}],'types':{'t':{'json_schema':{'$ref':'#/a0','a0':", "",
      "{'$ref':'#'}}}}}"},
     0,
     NULL,
     "circle"},
};

static void check_excess(void **state) {
    const Excess *excess = *state;
    const char *path = pattern_file("input", excess->text, excess->repeats);
    assert_refused(excess->steps ? run_on(path, excess->steps) : capped("flow", "check", path),
                   excess->words, 200);
}

TEST(bad_rows) {
    const char *path = pattern_file("rows.csv", (Pattern){"a,b\n1,2\n", "#\n", ""}, MIB);
    const char *log = expect_status(1, run_on(path, DECODE("csv")).outcome).err;
    assert_contains(log, "rows.csv is given up at the limit of 1,000 failed rows");
    assert_lacks(log, "line 1003");
}

/* Far more than memory, and no room on the disk. */
static const char *hollow_file(const char *name) {
    const char *path = scratch_file(name, "");
    assert_int_equal(truncate(path, 16L * 1024 * MIB), 0);
    return path;
}

TEST(files_of_settings) {
    const char *huge = hollow_file("huge.json");
    assert_refused(capped("flow", "check", huge), "limit of 8", 100);
    assert_refused(
        capped("flow", "check",
               flow_file(FLOW "{'type':'log'}],'types':{'t':{'json_schema':'%s'}}}", huge)),
        "limit of 16", 100);
    assert_refused(capped("connection", "add", "new", "--import-csv", huge), "limit of 1", 100);
    const char *const names[] = {".aws/config", ".config/penstock/connections.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *path = hollow_file(names[i]);
        Usage usage = capped(i == 0 ? "--profile" : "-c", "prod", "queue", "list");
        unlink(path);
        assert_refused(usage, "limit of 16", 100);
    }
}

static Usage use_profile(const char *config) {
    const char *path = scratch_file(".aws/config", config);
    Usage usage = capped("--profile", "p0", "queue", "list");
    unlink(path);
    return usage;
}

TEST(profiles) {
    assert_refused(use_profile(pattern_text((Pattern){"[profile p0]\n", "k# = v\n", ""}, 500000)),
                   "1000 lines", 100);
    g_autoptr(GString) chain = g_string_new(NULL);
    for (int i = 0; i < 10000; i++) {
        g_string_append_printf(
            chain, "[profile p%d]\nrole_arn = arn:aws:iam::1:role/r\nsource_profile = p%d\n", i,
            i + 1);
    }
    assert_refused(use_profile(chain->str), "100 roles", 100);
}

TEST(compression) {
    g_autoptr(GBytes) spaces = g_bytes_new_take(g_strnfill(8 * MIB, ' '), 8 * MIB);
    GBytes *member = gzipped(spaces);
    GBytes *bomb = member;
    for (int i = 0; i < 10; i++) {
        bomb = join_bytes(bomb, bomb);
    }
    assert_refused(run_on(scratch_bytes("bomb.gz", join_bytes(gzipped(BYTES("<r>")), bomb)),
                          "{'type':'decode','format':'xml','records':'o'}"),
                   "800", 100);
    GBytes *onion = gzipped(gzipped(gzipped(gzipped(BYTES("a,b\n")))));
    assert_refused(run_on(scratch_bytes("onion.gz", onion), DECODE("csv")), "limit of 3", 100);
}

TEST(entries_of_a_zip_file) {
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_open_filename(zip, scratch_path("many.zip"));
    for (int i = 0; i <= 10000; i++) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, format_text("%d.csv", i));
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_write_header(zip, entry);
        archive_entry_free(entry);
    }
    assert_int_equal(archive_write_free(zip), ARCHIVE_OK);
    assert_refused(run_on(scratch_path("many.zip"), DECODE("csv")), "entries", 100);
}

TEST(messages_keys_and_links) {
    g_autofree char *url = NULL;
    MUST(url = sqs_create_queue(use_sandbox()->client, "orders", NULL, NULL, &must));
    const char *large = pattern_file("large", (Pattern){"", "x", ""}, MIB + 1);
    assert_refused(run_on(large, "{'type':'sqs.send','queue':'orders'}"), "1 MiB", 100);
    assert_refused(run_on(hollow_file("huge"), "{'type':'sqs.send','queue':'orders'}"), "64 MiB",
                   100);
    assert_refused(capped("topic", "publish", "events", "a", "--subject",
                          pattern_text((Pattern){"", "s", ""}, 100)),
                   "100 characters", 100);
    assert_refused(capped("queue", "import", "orders", scratch_path("huge")), "line 1", 100);
    Shelf shelf = shelf_new(use_sandbox());
    const char *key = pattern_text((Pattern){"", "k", ""}, 1025);
    assert_contains(capped("s3", "cp", large, shelf_url(shelf, key)).outcome.err, "1,024 bytes");
    assert_refused(capped("s3", "presign", shelf_url(shelf, "a"), "--expires-in", "604801"), "7",
                   100);
}

static void reply_at_length(const MockRequest *request, MockReply *reply,
                            G_GNUC_UNUSED void *data) {
    if (text_equal(request->operation, "ListQueues")) {
        memset(g_string_set_size(reply->body, 100 * MIB)->str, ' ', 100 * MIB);
    }
    for (int i = 0; reply->body->len == 0 && i < 50000; i++) {
        pairs_add(reply->headers, "x-filler", "more");
    }
}

TEST(replies) {
    g_autoptr(Mock) mock = mock_start(reply_at_length, NULL);
    use_mock(mock);
    assert_refused(capped("queue", "list"), "limit of 96", 200);
    assert_refused(capped("topic", "list"), "limit of 256 KiB", 100);
}

/* Should a refusal not come, the call goes no further than the sandbox. */
static int use_loopback(G_GNUC_UNUSED void **state) {
    use_sandbox();
    return 0;
}

int main(void) {
    enum {
        OTHERS = 7
    };
    struct CMUnitTest tests[OTHERS + G_N_ELEMENTS(excesses)] = {
        cmocka_unit_test(files_of_settings),
        cmocka_unit_test(profiles),
        cmocka_unit_test(compression),
        cmocka_unit_test(entries_of_a_zip_file),
        cmocka_unit_test(messages_keys_and_links),
        cmocka_unit_test(replies),
        cmocka_unit_test(bad_rows),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(excesses); i++) {
        tests[OTHERS + i] = (struct CMUnitTest){excesses[i].what, check_excess,
                                                .initial_state = (void *)&excesses[i]};
    }
    return RUN_TESTS(tests, use_loopback, NULL);
}
