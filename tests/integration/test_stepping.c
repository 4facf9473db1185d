/* Stepped runs: the same results as free ones, holds, breakpoints, edits and a bounded history. */
#include "../support/queue_contents.h"
#include "../support/queues.h"
#include "../support/record_files.h"
#include "../support/sandbox.h"

#include "penstock/flow/comparison.h"
#include "penstock/flow/stepping.h"
#include "penstock/steps/registry.h"
#include "penstock/steps/sample.h"

#include <malloc.h>

static Stepping *start(const char *text, SteppingSetup setup) {
    g_autoptr(Json) document = NULL;
    MUST(document = json_parse(text, -1, &must));
    g_autoptr(Session) session = queue_server ? session_open(NULL, NULL) : NULL;
    setup.session = session;
    Stepping *stepping =
        stepping_start(flow_new(document, &(FlowContext){.types = step_types}), &setup);
    assert_int_equal(stepping_wait(stepping), STEPPING_PAUSED);
    return stepping;
}

static Stepping *start_on(const char *body, const char *steps) {
    g_autoptr(Message) input = sample_from_text(json_text("%s", body));
    return start(json_text("{'version':1,'source':{'type':'timer'},%s}", steps),
                 (SteppingSetup){.input = input});
}

/* "PLACE@POSITION kind", or "end". */
static const char *where(Stepping *stepping) {
    static const char *const kinds[] = {"waiting",  "passed", "rejected",
                                        "absorbed", "failed", "settled"};
    if (stepping_wait(stepping) == STEPPING_ENDED) {
        return "end";
    }
    g_autoptr(Frame) frame = stepping_latest(stepping);
    return format_text("%s@%s %s", frame->place, frame->position, kinds[frame->kind]);
}

static const char *go(Stepping *stepping, Pace pace) {
    stepping_go(stepping, pace);
    return where(stepping);
}

static const char *body_after(Stepping *stepping) {
    g_autoptr(Frame) frame = stepping_latest(stepping);
    GBytes *bytes = body_bytes(message_body(frame->after->message), NULL, NULL);
    return keep_text(g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)));
}

static void break_at(Stepping *stepping, const char *place, const char *condition, bool on_error) {
    g_autoptr(Pairs) breakpoints = pairs_of(place, condition, NULL);
    stepping_set_breakpoints(stepping, breakpoints, on_error);
}

static const char *branching_flow(const char *prefix) {
    for (const char *const *name = ARGUMENTS("large", "small", "bad"); *name; name++) {
        given_queue(format_text("%s-%s", prefix, *name));
    }
    fill_queue(queue_server, given_queue(prefix),
               ARGUMENTS("[{\"n\":1},{\"n\":19.90,\"id\":\"a\"}]", "[{\"n\":30}]",
                         "[{\"n\":40,\"id\":\"b\"},{\"n\":2}]"));
    return json_text(
        "{'version':1,'variables':{'q':'%s'},'source':{'type':'sqs.poll','queue':'${q}'},"
        "'steps':[{'type':'split','path':'$[*]'},{'type':'filter','where':'$.n > 10',"
        "'otherwise':[{'type':'sqs.send','queue':'${q}-small'}]},"
        "{'type':'map','fields':{'id':'${$.id}','total':'${$.n}'}},"
        "{'type':'sqs.send','queue':'${q}-large'}],"
        "'on_error':{'steps':[{'type':'sqs.send','queue':'${q}-bad'}]}}",
        prefix);
}

static const char *held_by(const char *prefix, const char *suffix) {
    return take_bodies(queue_server, given_queue(format_text("%s%s", prefix, suffix)));
}

TEST(stepped_and_free_runs_give_the_same_output) {
    FlowResult unstepped = run_flow_text(branching_flow("free"), (RunOptions){.drain = true});
    g_autoptr(Stepping) stepping = start(branching_flow("stepped"), (SteppingSetup){.sends = true});
    while (!g_str_equal(go(stepping, PACE_STEP), "end")) {
    }
    Tally tally = run_tally(stepping_run(stepping));
    assert_memory_equal(&tally, &unstepped.tally, sizeof tally);
    static const char *const expected[][2] = {
        {"-large", "{\"id\":\"a\",\"total\":19.90} {\"id\":\"b\",\"total\":40}"},
        {"-small", "{\"n\":1} {\"n\":2}"},
        {"-bad", "{\"n\":30}"},
        {"", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        assert_string_equal(held_by("free", expected[i][0]), expected[i][1]);
        assert_string_equal(held_by("stepped", expected[i][0]), expected[i][1]);
    }
}

static const char *forwarding(const char *from) {
    given_message(make_queue(queue_server, from, ARGUMENTS("VisibilityTimeout", "2")), "one", NULL);
    given_queue(format_text("%s-out", from));
    return json_text("{'version':1,'source':{'type':'sqs.poll','queue':'%s'},"
                     "'steps':[{'type':'log'},{'type':'sqs.send','queue':'%s-out'}]}",
                     from, from);
}

static const char *url_of(const char *name) {
    return keep_text(sqs_resolve_url(queue_server->client, name, NULL, NULL));
}

TEST(a_pause_longer_than_the_visibility_timeout_delivers_one_copy) {
    Stepping *stepping = start(forwarding("paused"), (SteppingSetup){.sends = true});
    /* Another consumer waits for longer than the timeout, and gets nothing. */
    g_autoptr(GPtrArray) stolen = NULL;
    MUST(stolen = sqs_receive(queue_server->client, url_of("paused"),
                              &(SqsReceive){.max_messages = 1, .wait_seconds = 5}, NULL, &must));
    assert_int_equal(stolen->len, 0);
    assert_string_equal(go(stepping, PACE_ALL), "end");
    stepping_free(stepping);
    assert_string_equal(take_bodies(queue_server, url_of("paused-out")), "one");
    assert_int_equal(queue_depth(queue_server, url_of("paused")), 0);
}

TEST(leaving_releases_and_sends_nothing_more) {
    Stepping *stepping = start(forwarding("left"), (SteppingSetup){.sends = true});
    assert_string_equal(go(stepping, PACE_STEP), "steps[0]@ passed");
    assert_int_equal(in_flight_in(url_of("left")), 1);
    stepping_free(stepping);
    assert_int_equal(visible_in(url_of("left")), 1);
    assert_int_equal(queue_depth(queue_server, url_of("left-out")), 0);
}

TEST(a_rehearsal_shows_the_send_and_the_delete_and_does_neither) {
    Stepping *stepping = start(forwarding("tried"), (SteppingSetup){0});
    assert_string_equal(go(stepping, PACE_ITEM), "@ settled");
    g_autoptr(Frame) end = stepping_latest(stepping);
    const Note *sent = end->parent->notes->pdata[0];
    assert_string_equal(sent->target, "tried-out");
    assert_string_equal(json_get_string(sent->details, "body"), "one");
    assert_string_equal(((Note *)end->notes->pdata[0])->text, "delete from");
    stepping_free(stepping);
    assert_int_equal(visible_in(url_of("tried")), 1);
    assert_int_equal(queue_depth(queue_server, url_of("tried-out")), 0);
}

#define NESTED                                                                                     \
    "'steps':[{'type':'split','path':'$[*]'},{'type':'filter','where':'$.n > 1','otherwise':"      \
    "[{'type':'log'}]},{'type':'template','body':'${$.id}'}],"                                     \
    "'on_error':{'steps':[{'type':'file.write','path':'errors'}]}"

TEST(branches_and_error_steps_are_stepped_too) {
    g_autoptr(Stepping) stepping = start_on("[{'n':1},{'n':2}]", NESTED);
    for (const char *const *turn =
             ARGUMENTS("steps[0]@1 passed", "steps[1]@1 rejected", "steps[1].otherwise[0]@1 passed",
                       "steps[0]@2 passed", "steps[1]@2 passed", "steps[2]@2 failed",
                       "on_error.steps[0]@2 passed", "end");
         *turn; turn++) {
        assert_string_equal(go(stepping, PACE_STEP), *turn);
    }
}

TEST(breakpoints_pause_before_a_step_and_an_edit_goes_on) {
    g_autoptr(Stepping) stepping = start_on("[{'n':2,'id':1},{'n':3},{'n':4},{'n':5}]", NESTED);
    break_at(stepping, "steps[2]", "$.n == 3", true);
    assert_string_equal(go(stepping, PACE_ITEM), "steps[2]@2 waiting");
    assert_true(
        stepping_edit(stepping, body_new_record(json_parse("{\"id\":\"x\"}", -1, NULL)), NULL));
    assert_string_equal(go(stepping, PACE_STEP), "steps[2]@2 passed");
    assert_string_equal(body_after(stepping), "x");
    assert_string_equal(go(stepping, PACE_ITEM), "steps[2]@3 failed");
    assert_false(stepping_edit(stepping, NULL, json_new_object()));
    break_at(stepping, NULL, NULL, false);
    assert_string_equal(go(stepping, PACE_ITEM), "end");
}

TEST(a_run_can_go_straight_to_a_record) {
    g_autoptr(Message) input = sample_from_text(json_text("[{'n':2},{'n':1},{'n':3,'id':7}]"));
    const char *flow = json_text("{'version':1,'source':{'type':'timer'}," NESTED "}");
    g_autoptr(Stepping) reached =
        start(flow, (SteppingSetup){.input = input, .place = "steps[2]", .position = "3"});
    assert_string_equal(where(reached), "steps[2]@3 passed");
    g_autoptr(Stepping) stopped =
        start(flow, (SteppingSetup){.input = input, .place = "steps[2]", .position = "2"});
    assert_string_equal(where(stopped), "steps[1]@2 rejected");
}

TEST(a_step_that_gathers_has_a_turn_of_its_own) {
    g_autoptr(Stepping) stepping =
        start_on("{'n':1}", "'steps':[{'type':'encode','format':'csv'}]");
    assert_string_equal(go(stepping, PACE_STEP), "steps[0]@ passed");
    assert_contains(body_after(stepping), "n");
    assert_string_equal(go(stepping, PACE_STEP), "end");
}

#ifdef __SANITIZE_ADDRESS__
size_t __sanitizer_get_current_allocated_bytes(void);
#define allocated() __sanitizer_get_current_allocated_bytes()
#else
#define allocated() (mallinfo2().uordblks + mallinfo2().hblkhd)
#endif

TEST(a_large_zipped_file_is_stepped_by_record_in_flat_memory) {
    GString *rows = g_string_new("id;note\n");
    for (int i = 1; i <= 12000; i++) {
        g_string_append_printf(rows, "%d;%02000d\n", i, i);
    }
    const char *path = scratch_bytes(
        "large.zip", zipped("large.csv", keep_bytes(g_string_free_to_bytes(rows)), NULL));
    size_t at_start = allocated();
    g_autoptr(Stepping) stepping =
        start(json_text("{'version':1,'source':{'type':'file.read','path':'%s'},'steps':[{'type':"
                        "'decode','format':'csv'},{'type':'map','fields':{'id':'${$.id}'}}]}",
                        path),
              (SteppingSetup){0});
    assert_string_equal(go(stepping, PACE_STEP), "steps[0]@1 passed");
    assert_string_equal(go(stepping, PACE_STEP), "steps[1]@1 passed");
    break_at(stepping, "steps[1]", "$.id == 2000 || $.id == 11000", true);
    assert_string_equal(go(stepping, PACE_ITEM), "steps[1]@2000 waiting");
    size_t early = allocated();
    assert_string_equal(go(stepping, PACE_ITEM), "steps[1]@11000 waiting");
    assert_true(early < at_start + (size_t)16 * 1024 * 1024);
    assert_true(allocated() < early + (size_t)1024 * 1024);

    Frame *frame = stepping_latest(stepping);
    assert_true(message_is_file(frame_origin(frame)));
    int kept = 0;
    for (; frame; kept++) {
        g_autoptr(Frame) later = frame;
        frame = stepping_neighbour(stepping, later, -1);
    }
    assert_int_equal(kept, STEPPING_HISTORY_FRAMES);
}

static Json *random_object(GRand *random) {
    Json *object = json_new_object();
    for (char name[] = "a"; *name < 'k'; (*name)++) {
        if (g_rand_int_range(random, 0, 4) > 0) {
            json_add_integer(object, name, g_rand_int_range(random, 0, 2));
        }
    }
    return object;
}

TEST(a_comparison_keeps_both_sides_and_marks_only_what_differs) {
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (int round = 0; round < 300; round++) {
        g_autoptr(Json) before = random_object(random);
        g_autoptr(Json) after = random_object(random);
        g_autoptr(GArray) rows = compare_values(before, after);
        g_autoptr(GString) left = g_string_new(NULL);
        g_autoptr(GString) right = g_string_new(NULL);
        size_t unmarked = 0;
        for (guint i = 0; i < rows->len; i++) {
            const ComparedRow *row = &g_array_index(rows, ComparedRow, i);
            g_string_append(left, row->before.text ? row->before.text : "");
            g_string_append(right, row->after.text ? row->after.text : "");
            unmarked += !row->changed;
        }
        g_autoptr(Json) left_again = json_parse(left->str, -1, NULL);
        g_autoptr(Json) right_again = json_parse(right->str, -1, NULL);
        assert_true(json_equal(before, left_again) && json_equal(after, right_again));
        size_t shared = 2; /* the braces */
        JSON_FOR_EACH (member, before) {
            shared += json_equal(member, json_get(after, json_name(member)));
        }
        assert_int_equal(unmarked, shared);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_comparison_keeps_both_sides_and_marks_only_what_differs),
        cmocka_unit_test(branches_and_error_steps_are_stepped_too),
        cmocka_unit_test(breakpoints_pause_before_a_step_and_an_edit_goes_on),
        cmocka_unit_test(a_run_can_go_straight_to_a_record),
        cmocka_unit_test(a_step_that_gathers_has_a_turn_of_its_own),
        cmocka_unit_test(a_large_zipped_file_is_stepped_by_record_in_flat_memory),
        ON_EACH_SERVER(stepped_and_free_runs_give_the_same_output),
        ON_EACH_SERVER(a_pause_longer_than_the_visibility_timeout_delivers_one_copy),
        ON_EACH_SERVER(leaving_releases_and_sends_nothing_more),
        ON_EACH_SERVER(a_rehearsal_shows_the_send_and_the_delete_and_does_neither),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
