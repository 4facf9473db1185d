/* split, extract, set, map, template, validate, log, throttle and timer, in real flows. */
#include "../support/flows.h"

#include "penstock/base/stream.h"

#define LOG "{'type':'log'}"

static const char *flow_of(const char *steps) {
    return json_text("{'version':1,'variables':{'stage':'prod'},"
                     "'types':{'Order':{'json_instance':{'id':1}}},"
                     "'source':{'type':'timer'},'steps':[%s]}",
                     steps);
}

/* Takes the body. */
static FlowResult run_on_body(Body *body, const char *steps) {
    g_autoptr(Message) input = message_new(body);
    message_set_header_text(input, "key", "in/2027/a.csv");
    return run_flow_text(flow_of(steps), (RunOptions){.input = input});
}

static FlowResult run_on(const char *body, const char *steps) {
    return run_on_body(body_new_bytes(bytes_take_text(g_strdup(json_text("%s", body)))), steps);
}

static void expect_log(const char *body, const char *steps, const char *log) {
    FlowResult result = run_on(body, steps);
    assert_tally(result, .received = 1, .delivered = 1);
    assert_string_equal(result.log, json_text("%s", log));
}

static void expect_failure(const char *body, const char *steps, const char *reason) {
    FlowResult result = run_on(body, steps);
    assert_tally(result, .received = 1, .failed = 1);
    assert_contains(result.log, reason);
}

TEST(split_takes_elements_or_matches) {
    expect_log("{'a':[{'n':1.10},'text',[2]]}",
               "{'type':'split','path':'$.a'},{'type':'log','text':'${splitIndex} ${key} ${body}'}",
               "0 in/2027/a.csv {'n':1.10}\n1 in/2027/a.csv text\n2 in/2027/a.csv [2]\n");
    expect_log("{'a':[[1,2]]}", "{'type':'split','path':'$.a[*]'}," LOG, "[1,2]\n");
    expect_log("{'a':{'n':1}}", "{'type':'split','path':'$.a'}," LOG, "{'n':1}\n");
}

TEST(a_split_that_yields_nothing_fails) {
    expect_failure("{'a':[]}", "{'type':'split','path':'$.a'}", "no values at $.a");
    expect_failure("{'a':null}", "{'type':'split','path':'$.a'}", "no values at $.a");
    expect_failure("{}", "{'type':'split','path':'$.a'}", "no values at $.a");
    expect_failure("text", "{'type':'split','path':'$.a'}", "not JSON");
    expect_failure(",,", "{'type':'split','delimiter':','}", "every piece is empty");
}

TEST(a_split_whose_filter_has_no_answer_fails) {
    expect_failure("['a','aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab']",
                   "{'type':'split','path':'$[?match(@, `(a+)+`)]'}", "limit");
}

TEST(pieces_that_a_filter_drops_are_handled) {
    expect_log("[1,2,3]", "{'type':'split','path':'$'},{'type':'filter','where':'$ == 2'}," LOG,
               "2\n");
}

TEST(split_cuts_text) {
    expect_log("\xef\xbb\xbf"
               "a\r\n\r\nb\nc",
               "{'type':'split','delimiter':'\\n'}," LOG, "a\nb\nc\n");
    expect_log("a\tb\t", "{'type':'split','delimiter':'\\\\t'}," LOG, "a\nb\n");
    expect_log("a b", "{'type':'split','delimiter':' '}," LOG, "a\nb\n");
}

/* Gives its text a few bytes at a time, so that reads end inside delimiters. */
typedef struct {
    Reader reader;
    const char *rest;
} Trickle;

static gssize read_trickle(Reader *reader, void *buffer, size_t size,
                           G_GNUC_UNUSED GCancellable *cancellable, G_GNUC_UNUSED GError **error) {
    Trickle *trickle = (Trickle *)reader;
    size_t count = strnlen(trickle->rest, MIN(size, 1 + strlen(trickle->rest) % 5));
    memcpy(buffer, trickle->rest, count);
    trickle->rest += count;
    return (gssize)count;
}

static void free_trickle(Reader *reader) {
    g_free(reader);
}

static Reader *open_trickle(void *text, G_GNUC_UNUSED GCancellable *cancellable,
                            G_GNUC_UNUSED GError **error) {
    Trickle *trickle = g_new(Trickle, 1);
    *trickle = (Trickle){{read_trickle, free_trickle}, text};
    return &trickle->reader;
}

TEST(split_streams_wherever_reads_end) {
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 3000; i++) {
        g_string_append_c(text, "--x"[g_rand_int_range(random, 0, 3)]);
    }
    g_auto(GStrv) pieces = g_strsplit(text->str, "--x-", -1);
    g_autoptr(GString) wanted = g_string_new(NULL);
    for (char **piece = pieces; *piece; piece++) {
        g_string_append_printf(wanted, "%s%s", *piece, **piece ? "\n" : "");
    }
    /* Too large to be held whole, by its stated size. */
    Body *body = body_new_stream(open_trickle, text->str, NULL, BODY_MEMORY_LIMIT + 1);
    assert_string_equal(run_on_body(body, "{'type':'split','delimiter':'--x-'}," LOG).log,
                        wanted->str);
}

TEST(extract_takes_paths_and_groups) {
    expect_log(
        "{'id':1.10,'note':'batch=42'}",
        "{'type':'extract','headers':{'a':'$.id','b':'batch=(\\\\d+)','c':'b.t','d':'${$.note}'}},"
        "{'type':'map','fields':{'all':['${a}','${b}','${c}','${d}']}}," LOG,
        "{'all':[1.10,'42','bat','batch=42']}\n");
    expect_log("",
               "{'type':'extract','from':'${key}','regex':'(\\\\d+)/(?<file>.+)',"
               "'headers':{'year':'1','name':'file'}},{'type':'log','text':'${year} ${name}'}",
               "2027 a.csv\n");
    expect_failure("{}", "{'type':'extract','headers':{'a':'$.id'}}", "a: nothing matches $.id");
    expect_log("{}",
               "{'type':'extract','optional':true,'headers':{'a':'$.id','b':'(x)?{'}},"
               "{'type':'log','text':'${a:-none} ${b:-none}'}",
               "none none\n");
}

#define RULES                                                                                      \
    "'headers':{'tier':'plain','from':'${stage}'},'rules':["                                       \
    "{'where':'$.n > 10','headers':{'tier':'silver'}},"                                            \
    "{'where':'$.n > 100 && from == `prod`','headers':{'tier':'gold after ${tier}'}}]},"           \
    "{'type':'log','text':'${tier}'}"

TEST(set_applies_rules_in_order) {
    expect_log("{'n':1}", "{'type':'set'," RULES, "plain\n");
    expect_log("{'n':500}", "{'type':'set'," RULES, "gold after silver\n");
    expect_log("{'n':500}", "{'type':'set','first_only':true," RULES, "silver\n");
    expect_failure("{}", "{'type':'set','rules':[{'headers':{'a':'${b}'}}]}",
                   "rules[0]: a: ${b} has no value");
}

TEST(map_keeps_the_digits_of_what_it_does_not_touch) {
    const char *order = "{'id':9007199254740993,'amt':1.10,'to':{'city':'Ulm','zip':1},'x':0}";
    expect_log(order, "{'type':'map','fields':{'n':'${$.id}','at':{'stage':'${stage}'}}}," LOG,
               "{'n':9007199254740993,'at':{'stage':'prod'}}\n");
    expect_log(order,
               "{'type':'map','keep':true,'remove':['x'],'fields':{'to':{'zip':'0${$.to.zip}'},'y':"
               "'${$.x}'}}," LOG,
               "{'id':9007199254740993,'amt':1.10,'to':{'city':'Ulm','zip':'01'},'y':0}\n");
    assert_tally(run_on(order, "{'type':'filter','where':'$.id == 9007199254740992'}"),
                 .received = 1, .filtered = 1);
    expect_failure("[]", "{'type':'map','keep':true,'fields':{'a':1}}", "the body is an array");
}

TEST(template_replaces_the_body_and_log_escapes_it) {
    expect_log("{'a':'x\\u001b[2J\\ny'}", "{'type':'template','body':'<${$.a}>'}," LOG,
               "<x\\x1b[2J\\ny>\n");
}

TEST(validate_fails_what_does_not_fit) {
    expect_log("{'id':2}", "{'type':'validate','data_type':'Order'}," LOG, "{'id':2}\n");
    expect_failure("{'id':'2'}", "{'type':'validate'}", "not a valid Order: $.id: type");
    expect_failure("{}", "{'type':'log','input_type':'Order'}", "\"id\" is missing");
}

TEST(settings_are_checked_before_a_run) {
    static const char *const cases[][2] = {
        {"{'type':'split'}", "either path or delimiter"},
        {"{'type':'split','path':'$','delimiter':','}", "either path or delimiter"},
        {"{'type':'extract','headers':{'a':'$.['}}", "headers: a: at character 3"},
        {"{'type':'extract','regex':'(a)','headers':{'a':'2'}}", "no group \"2\""},
        {"{'type':'set'}", "give headers, rules or both"},
        {"{'type':'set','rules':[{'where':'$.a = 1','headers':{'a':1}}]}", "write =="},
        {"{'type':'map'}", "fields: a value is required"},
        {"{'type':'map','remove':['a']}", "needs keep"},
        {"{'type':'map','fields':{'a':{'b':'$.id'}}}", "write ${$.id}"},
        {"{'type':'extract','headers':{'a':{'path':'$.a'}}}", "a: give the path"},
        {"{'type':'encode','format':'json','key':'rows'}", "key: needs"},
        {"{'type':'throttle','rate':0}", "must be above 0"},
        {"{'type':'validate','data_type':'Ordr'}", "did you mean \"Order\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_contains(problems_in(flow_of(cases[i][0])), cases[i][1]);
    }
}

/* Only the least time is asserted, which no load can break. */
static gint64 milliseconds_to_run(const char *flow, gint64 items) {
    gint64 start = g_get_monotonic_time();
    assert_tally(run_flow_text(json_text("%s", flow), (RunOptions){0}), .received = items,
                 .delivered = items);
    return (g_get_monotonic_time() - start) / 1000;
}

TEST(throttle_spaces_messages_across_lanes) {
    assert_true(milliseconds_to_run("{'version':1,'concurrency':8,"
                                    "'source':{'type':'timer','every':'0ms','count':41},"
                                    "'steps':[{'type':'throttle','rate':200}]}",
                                    41) >= 200);
}

TEST(timer_ticks_its_count) {
    assert_true(milliseconds_to_run(
                    "{'version':1,'source':{'type':'timer','every':'50ms','count':3}}", 3) >= 99);
    FlowResult result = drain_flow("{'version':1,'source':{'type':'timer','every':'1ms','count':2},"
                                   "'steps':[{'type':'log','text':'${$.count} ${timerCount}'}]}");
    assert_string_equal(result.log, "1 1\n2 2\n");
    assert_tally(drain_flow("{'version':1,'source':{'type':'timer','every':'1h'}}"), .received = 1,
                 .delivered = 1);
}

TEST(one_row_needs_no_list_around_it) {
    expect_log("{}",
               "{'type':'set','rules':{'where':'key','headers':{'a':1}}},"
               "{'type':'log','text':'${a}'}",
               "1\n");
}

TEST(a_filter_that_drops_every_piece_is_remarked_on) {
    FlowResult result =
        run_on("[{'a':1},{'a':2}]", "{'type':'split','path':'$'},{'type':'filter','where':'$.A'}");
    assert_contains(result.remarks, "(filter) let nothing through, out of 2 records");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(split_takes_elements_or_matches),
        cmocka_unit_test(a_split_that_yields_nothing_fails),
        cmocka_unit_test(a_split_whose_filter_has_no_answer_fails),
        cmocka_unit_test(pieces_that_a_filter_drops_are_handled),
        cmocka_unit_test(split_cuts_text),
        cmocka_unit_test(split_streams_wherever_reads_end),
        cmocka_unit_test(extract_takes_paths_and_groups),
        cmocka_unit_test(set_applies_rules_in_order),
        cmocka_unit_test(map_keeps_the_digits_of_what_it_does_not_touch),
        cmocka_unit_test(template_replaces_the_body_and_log_escapes_it),
        cmocka_unit_test(validate_fails_what_does_not_fit),
        cmocka_unit_test(settings_are_checked_before_a_run),
        cmocka_unit_test(throttle_spaces_messages_across_lanes),
        cmocka_unit_test(timer_ticks_its_count),
        cmocka_unit_test(one_row_needs_no_list_around_it),
        cmocka_unit_test(a_filter_that_drops_every_piece_is_remarked_on),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
