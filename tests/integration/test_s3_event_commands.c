/* s3 notify, s3 trace and s3 replay. */
#include "../support/mock.h"
#include "../support/stored.h"

#include "penstock/jobs/replay.h"
#include "penstock/service/notify.h"

static const char *policy_of(const char *url) {
    g_autoptr(Pairs) attributes = sqs_get_attributes(queue_server->client, url, NULL, NULL);
    return keep_text(g_strdup(pairs_get(attributes, "Policy")));
}

static void set_policy(const char *url, const char *sid) {
    g_autoptr(Pairs) change = pairs_of(
        "Policy",
        json_text("{'Version':'2012-10-17','Statement':[{'Sid':'%s','Effect':'Allow','Principal':{'"
                  "AWS':'123456789012'},'Action':'sqs:ReceiveMessage','Resource':'*'}]}",
                  sid),
        NULL);
    MUST(sqs_set_attributes(queue_server->client, url, change, NULL, &must));
}

TEST(notify_shows_the_change_and_keeps_other_rules_and_statements) {
    store_bucket("wired");
    const char *url = given_queue("wired");
    given_queue("wired.fifo");
    set_policy(url, "Theirs");
    Outcome asked = penstock("s3", "notify", "s3://wired/a/", "wired");
    assert_contains(asked.out, "add ");
    assert_contains(asked.err, "--yes");
    assert_lacks(policy_of(url), "s3.amazonaws.com");
    penstock_ok("s3", "notify", "s3://wired/a/", "wired", "--id", "first", "-y");
    assert_contains(penstock_ok("s3", "notify", "wired", "--queue", "wired", "--prefix", "b/",
                                "--suffix", ".csv", "-y")
                        .out,
                    "keep    first");
    assert_contains(policy_of(url), "Theirs");
    assert_contains(policy_of(url), "arn:aws:s3:::wired");
    assert_contains(penstock_ok("s3", "notify", "s3://wired/a/", "wired").err, "Nothing to change");
    assert_contains(expect_status(1, penstock("s3", "notify", "wired", "wired", "-y")).err,
                    "overlaps first");
    assert_contains(expect_status(2, penstock("s3", "notify", "wired/c/", "wired.fifo", "-y")).err,
                    "FIFO");
    store("wired", "a/1", "x");
    store("wired", "b/2.csv", "x");
    store("wired", "b/3.txt", "x");
    const char *events = take_bodies(queue_server, url);
    assert_contains(events, "\"first\"");
    assert_contains(events, "2.csv");
    assert_lacks(events, "3.txt");
    penstock_ok("s3", "notify", "wired", "--remove", "first", "-y");
    const char *rules = penstock_ok("s3", "notify", "wired", "--json").out;
    assert_lacks(rules, "first");
    assert_contains(rules, "\"suffix\":\".csv\"");
}

TEST(a_plan_that_has_gone_stale_is_not_applied) {
    store_bucket("stale");
    const char *url = given_queue("stale");
    g_autoptr(Pairs) values = pairs_new();
    g_autoptr(Session) session = session_open(values, NULL);
    g_autoptr(NotifyPlan) plan = NULL;
    MUST(plan = notify_plan(session, "stale", &(NotifySettings){.queue = "stale"}, NULL, &must));
    set_policy(url, "Newer");
    GError *error = NULL;
    assert_false(notify_apply(session, plan, NULL, &error));
    assert_error(&error, ERROR_CONFLICT, "changed meanwhile");
    assert_contains(policy_of(url), "Newer");
}

TEST(trace_names_the_hop_that_fails) {
    store_bucket("traced");
    store("traced", "in/a.csv", "x");
    store("traced", "in/b.CSV", "x");
    assert_contains(expect_status(1, penstock("s3", "trace", "s3://traced/in/a.csv")).out,
                    "no notification rule");
    penstock_ok("topic", "create", "traced");
    penstock_ok("s3", "notify", "s3://traced/in/", "--suffix", ".csv", "--topic", "traced", "-y");
    assert_contains(expect_status(1, penstock("s3", "trace", "s3://traced/in/b.CSV")).out,
                    "has .CSV: letter case counts");
    assert_contains(expect_status(1, penstock("s3", "trace", "s3://traced/in/a.csv")).out,
                    "0 subscriptions");

    given_queue("traced-dead");
    const char *url = given_queue_with_dead_letters("traced", "traced-dead", 3);
    penstock_ok("topic", "subscribe", "traced", "traced");
    assert_contains(penstock_ok("s3", "trace", "s3://traced/in/a.csv").out,
                    "dead letters traced-dead: empty");
    set_policy(url, "Theirs");
    assert_contains(expect_status(1, penstock("s3", "trace", "s3://traced/in/a.csv")).err,
                    "the queue policy traced");

    g_autoptr(Mock) mock = mock_start_denying(queue_server, "GetQueueAttributes");
    use_mock(mock);
    assert_contains(penstock_ok("s3", "trace", "s3://traced/in/a.csv", "--json").out,
                    json_text("'hop':'queue','name':'traced','status':'unknown'"));
    assert_int_equal(mock_count(mock, "ReceiveMessage"), 0);
    use_server(queue_server);
    given_queue("picky");
    penstock_ok("topic", "subscribe", "traced", "picky", "--filter", "{\"country\":[\"DE\"]}");
    assert_contains(penstock("s3", "trace", "s3://traced/in/a.csv").out, "S3 sets no attributes");
}

TEST(replay_previews_then_carries_on_where_it_stopped) {
    store_bucket("outage");
    const char *url = given_queue("outage");
    for (int i = 0; i < 5; i++) {
        store("outage", format_text("in/a b+%d", i), format_text("%d", i));
    }
    store("outage", "other", "x");
    assert_contains(
        penstock_ok("s3", "replay", "s3://outage/in/", "outage", "--dry-run", "--json").out,
        "{\"count\":5,\"size\":5,\"sample\":{\"Records\"");
    assert_contains(penstock_ok("s3", "replay", "s3://outage/in/", "--until", "2020-01-01").out,
                    "No object");
    assert_int_equal(visible_in(url), 0);

    g_autoptr(Pairs) none = pairs_new();
    g_autoptr(Session) session = session_open(none, NULL);
    g_autoptr(Pairs) values = pairs_of("prefix", "in/", "queue", "outage", "since", "1d", NULL);
    RunOptions options = {0};
    Flow *flow = NULL;
    MUST(flow = replay_flow(session, "outage", values, &options, &must));
    options.limit = 2;
    g_autoptr(Run) run = run_new(flow, &options);
    MUST(run_execute(run, NULL, NULL, &must));
    assert_contains(
        penstock_ok("s3", "replay", "s3://outage/in/", "outage", "--since", "1d", "--rate", "500")
            .err,
        "3 received = 3 delivered");
    drain_flow("{'version':1,'name':'consumer','source':{'type':'sqs.poll','queue':'outage'},'"
               "steps':[{'type':'s3.event','fetch':true},{'type':'file.write','path':'%s'}]}",
               scratch_path("replayed"));
    assert_string_equal(take_lines("replayed"), "0 1 2 3 4");
    assert_contains(
        penstock_ok("s3", "replay", "s3://outage/in/", "outage", "--since", "1d", "--reset").err,
        "5 delivered");
    assert_contains(expect_status(1, penstock("s3", "replay", "outage", "typo", "--dry-run")).err,
                    "check the queue's name");
}

TEST(a_rule_for_keys_with_special_characters_fires) {
    store_bucket("special");
    const char *url = given_queue("special");
    penstock_ok("s3", "notify", "s3://special/dt=1/a b+é/", "special", "--id", "odd", "-y");
    store("special", "dt=1/a b+é/x", "x");
    assert_contains(take_bodies(queue_server, url), "\"odd\"");
    assert_contains(penstock_ok("s3", "trace", "s3://special/dt=1/a b+é/x").out, "rule odd");
    assert_contains(penstock_ok("s3", "notify", "s3://special/dt=1/a b+é/", "special").err,
                    "Nothing to change");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_SERVER(notify_shows_the_change_and_keeps_other_rules_and_statements),
        ON_EACH_SERVER(a_plan_that_has_gone_stale_is_not_applied),
        ON_EACH_SERVER(trace_names_the_hop_that_fails),
        ON_EACH_SERVER(replay_previews_then_carries_on_where_it_stopped),
        ON_EACH_SERVER(a_rule_for_keys_with_special_characters_fires),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
