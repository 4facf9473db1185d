/* The engine's promises, shown with a source and a destination that only keep notes. */
#include "../support/flows.h"

#include "penstock/base/workers.h"
#include "penstock/steps/registry.h"

static struct {
    GMutex lock;
    const char *const *items; /* "BODY" or "GROUP:BODY" */
    Progress resume;
    GString *settled;
    GString *stored;
    GQueue waiting; /* of Pending and body in turn, confirmed only by a flush */
    GCancellable *stop;
} notes;

static PollResult poll_items(G_GNUC_UNUSED Step *step, Poll *poll, G_GNUC_UNUSED GError **error) {
    for (int room = poll_wanted(poll); *notes.items && room > 0; notes.items++, room--) {
        g_auto(GStrv) parts = g_strsplit(*notes.items, ":", 2);
        const char *body = parts[1] ? parts[1] : parts[0];
        poll_add(poll, &(SourceItem){
                           .message = message_new(body_new_bytes(bytes_take_text(g_strdup(body)))),
                           .id = body,
                           .group = parts[1] ? parts[0] : NULL,
                           .handle = (void *)*notes.items,
                           .resume = notes.resume});
    }
    return *notes.items ? POLL_MORE : POLL_ENDED;
}

static void note_settlement(G_GNUC_UNUSED Step *step, void *item, const Settlement *settlement) {
    static const char *const words[] = {"delivered", "filtered", "failed", "released"};
    HOLD_LOCK(&notes.lock);
    g_string_append_printf(notes.settled, "[%s %s %s]", (const char *)item,
                           words[settlement->outcome],
                           settlement->safe_to_remove ? "gone" : "stays");
    if (settlement->progress.failed) {
        g_clear_pointer(&notes.resume.failed, g_array_unref);
        notes.resume =
            (Progress){settlement->progress.seen, g_array_copy(settlement->progress.failed)};
    }
}

static bool store_later(StepCall *call, Message *message, GError **error) {
    const char *body = g_bytes_get_data(body_bytes(message_body(message), NULL, NULL), NULL);
    if (g_str_equal(body, "stop")) {
        g_cancellable_cancel(notes.stop);
    }
    Pending *pending = step_defer(call, message);
    g_mutex_lock(&notes.lock);
    g_queue_push_tail(&notes.waiting, pending);
    g_queue_push_tail(&notes.waiting, (void *)format_text("%s", body));
    g_mutex_unlock(&notes.lock);
    return step_emit(call, message, error);
}

static void confirm_all(G_GNUC_UNUSED Step *step) {
    while (true) {
        g_mutex_lock(&notes.lock);
        Pending *pending = g_queue_pop_head(&notes.waiting);
        const char *body = g_queue_pop_head(&notes.waiting);
        bool refused = body && g_str_has_prefix(body, "bad");
        if (body && !refused) {
            g_string_append_printf(notes.stored, "%s;", body);
        }
        g_mutex_unlock(&notes.lock);
        if (pending == NULL) {
            return;
        }
        pending_settle(pending,
                       refused ? g_error_new(PENSTOCK_ERROR, ERROR_INVALID, "refused") : NULL);
    }
}

static const StepType items_step = {
    .name = "items",
    .source = &(const SourceType){
        .lanes = 1, .finite = true, .poll = poll_items, .settle = note_settlement}};
static const StepType store_step = {
    .name = "store", .destination = true, .process = store_later, .flush = confirm_all};

static FlowResult run_with(RunOptions options, const char *const *items, const char *rest) {
    const StepType *types[] = {&items_step,
                               &store_step,
                               flow_find_type(step_types, "filter"),
                               flow_find_type(step_types, "split"),
                               flow_find_type(step_types, "template"),
                               flow_find_type(step_types, "log"),
                               NULL};
    notes.items = items;
    g_string_truncate(notes.settled, 0);
    g_string_truncate(notes.stored, 0);
    g_cancellable_reset(notes.stop);
    return run_flow_with_types(json_text("{'source':{'type':'items'},%s}", rest), types, options,
                               notes.stop);
}

static FlowResult run(const char *const *items, const char *rest) {
    g_clear_pointer(&notes.resume.failed, g_array_unref);
    notes.resume.seen = 0;
    return run_with((RunOptions){0}, items, rest);
}

#define STORE "{'type':'store'}"
#define SPLIT "{'type':'split','delimiter':','}"
#define KEEP_A "'type':'filter','where':'body =~ `^a`'"

TEST(an_item_leaves_only_when_every_piece_is_confirmed) {
    assert_tally(run(ARGUMENTS("a,b", "c,bad"), "'steps':[" SPLIT "," STORE "]"), 2, 1, 0, 1, 0);
    assert_string_equal(notes.settled->str, "[a,b delivered gone][c,bad failed stays]");
}

TEST(a_rejected_message_stays_unless_otherwise_keeps_it) {
    assert_tally(run(ARGUMENTS("b"), "'steps':[{" KEEP_A "}," STORE "]"), 1, 0, 1, 0, 0);
    assert_string_equal(notes.settled->str, "[b filtered stays]");
    run(ARGUMENTS("b"), "'steps':[{" KEEP_A ",'otherwise':[{'type':'log','text':'x'}]}]");
    assert_string_equal(notes.settled->str, "[b filtered stays]");
    run(ARGUMENTS("b", "bad"), "'steps':[{" KEEP_A ",'otherwise':[" STORE "]}]");
    assert_string_equal(notes.settled->str, "[b filtered gone][bad failed stays]");
}

TEST(dropped_pieces_count_as_handled) {
    run(ARGUMENTS("b,c"), "'steps':[" SPLIT ",{" KEEP_A "}," STORE "]");
    assert_string_equal(notes.settled->str, "[b,c delivered gone]");
    assert_string_equal(notes.stored->str, "");
}

TEST(a_failure_holds_back_its_group_and_no_other) {
    FlowResult result =
        run(ARGUMENTS("A:a1", "A:bad", "A:a3", "B:b1", "B:b2"), "'steps':[" STORE "]");
    assert_tally(result, 5, 3, 0, 1, 1);
    assert_string_equal(notes.stored->str, "a1;b1;b2;");
    assert_contains(notes.settled->str, "[A:a3 released stays]");
}

TEST(on_error_frees_an_item_only_if_it_keeps_the_message) {
    const char *keep = "'steps':[" STORE "],'on_error':{'steps':[{'type':'template','body':'${"
                       "errorStep} ${errorMessage} ${body}'}," STORE "]}";
    assert_tally(run(ARGUMENTS("bad"), keep), 1, 0, 0, 1, 0);
    assert_string_equal(notes.stored->str, "store refused bad;");
    assert_string_equal(notes.settled->str, "[bad failed gone]");
    run(ARGUMENTS("bad"), "'steps':[" STORE "],'on_error':[{'type':'log','text':'x'}]");
    assert_string_equal(notes.settled->str, "[bad failed stays]");
    run(ARGUMENTS("bad"), "'steps':[" STORE "],'on_error':[" STORE "]");
    assert_string_equal(notes.settled->str, "[bad failed stays]");
}

TEST(a_second_try_sends_only_the_records_that_failed) {
    const char *flow = "'steps':[" SPLIT "," STORE "]";
    run(ARGUMENTS("a,bad,c,bad,e"), flow);
    assert_string_equal(notes.stored->str, "a;c;e;");
    assert_tally(run_with((RunOptions){0}, ARGUMENTS("a,b,c,d,e,f"), flow), 1, 1, 0, 0, 0);
    assert_string_equal(notes.stored->str, "b;d;f;");
}

TEST(stopping_settles_what_is_under_way_and_releases_the_rest) {
    assert_tally(run(ARGUMENTS("a", "stop", "c"), "'steps':[" STORE "]"), 3, 2, 0, 0, 1);
    assert_string_equal(notes.stored->str, "a;stop;");
}

TEST(a_limit_counts_what_is_delivered) {
    FlowResult result = run_with((RunOptions){.limit = 2}, ARGUMENTS("b", "a1", "c", "a2", "a3"),
                                 "'steps':[{" KEEP_A "}," STORE "]");
    assert_tally(result, 4, 2, 2, 0, 0);
}

TEST(a_rehearsal_never_lets_an_item_go) {
    run_with((RunOptions){.rehearsal = true}, ARGUMENTS("a"), "'steps':[]");
    assert_string_equal(notes.settled->str, "[a delivered stays]");
}

TEST(named_parts_leave_the_body_alone) {
    run(ARGUMENTS("a"),
        "'steps':[{'type':'template','body':'<${body}>','out':'x'},{'type':'store','in':'x'}," STORE
        "]");
    assert_string_equal(notes.stored->str, "<a>;a;");
    assert_contains(run(ARGUMENTS("a"), "'steps':[{'type':'store','in':'y'}]").log,
                    "no part named 'y'");
}

TEST(every_problem_is_reported_with_its_step_and_field) {
    const char *problems =
        problems_in(json_text("{'conection':'x','source':{'type':'sqs.poll','queu':'a','wait':'1h'}"
                              ",'steps':[{'type':'filtr'},"
                              "{'type':'filter','otherwise':[{'type':'sqs.send','attributes':[{'"
                              "name':'a'}]}]},{'type':'sqs.poll'},"
                              "{'type':'sqs.send','queue':'q.fifo','delay':5,'group':'a "
                              "b'},{'type':'sqs.delete','queue':'${nowhere}'}]}"));
    assert_contains(problems, "conection: unknown field; did you mean 'connection'?");
    assert_contains(problems, "source (sqs.poll): queu: unknown field; did you mean 'queue'?");
    assert_contains(problems, "source (sqs.poll): wait: 1h is outside 0s to 20s");
    assert_contains(problems,
                    "steps[0] (filtr): type: unknown step 'filtr'; did you mean 'filter'?");
    assert_contains(problems, "steps[1] (filter): where: a value is required");
    assert_contains(problems,
                    "steps[1].otherwise[0] (sqs.send): attributes: [0].value: a value is required");
    assert_contains(problems, "steps[2] (sqs.poll): type: sqs.poll can only be a flow's source");
    assert_contains(problems, "steps[3] (sqs.send): delay: a FIFO queue takes no delay");
    assert_contains(problems, "steps[3] (sqs.send): group: ");
    assert_contains(problems, "steps[4] (sqs.delete): queue: ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_item_leaves_only_when_every_piece_is_confirmed),
        cmocka_unit_test(a_rejected_message_stays_unless_otherwise_keeps_it),
        cmocka_unit_test(dropped_pieces_count_as_handled),
        cmocka_unit_test(a_failure_holds_back_its_group_and_no_other),
        cmocka_unit_test(on_error_frees_an_item_only_if_it_keeps_the_message),
        cmocka_unit_test(a_second_try_sends_only_the_records_that_failed),
        cmocka_unit_test(stopping_settles_what_is_under_way_and_releases_the_rest),
        cmocka_unit_test(a_limit_counts_what_is_delivered),
        cmocka_unit_test(a_rehearsal_never_lets_an_item_go),
        cmocka_unit_test(named_parts_leave_the_body_alone),
        cmocka_unit_test(every_problem_is_reported_with_its_step_and_field),
    };
    notes.settled = g_string_new(NULL);
    notes.stored = g_string_new(NULL);
    notes.stop = g_cancellable_new();
    return RUN_TESTS(tests, NULL, NULL);
}
