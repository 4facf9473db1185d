/* What the console makes of messages and depths that it already has. */
#include "../support/testing.h"

#include "penstock/base/field.h"
#include "penstock/jobs/selection.h"
#include "penstock/service/compose.h"
#include "penstock/service/depth.h"
#include "penstock/service/message_groups.h"
#include "penstock/service/queue_board.h"

static SqsMessage *add(GPtrArray *list, const char *body) {
    g_autoptr(Json) wire = json_new_object();
    json_add_string(wire, "Body", body);
    SqsMessage *message = sqs_message_from_json(wire);
    g_ptr_array_add(list, message);
    return message;
}

static const char *counts(const GPtrArray *messages, const char *key) {
    g_autoptr(GPtrArray) groups = NULL;
    MUST(groups = messages_group(messages, key, &must));
    const char *text = "";
    for (guint i = 0; i < groups->len; i++) {
        const MessageGroup *group = groups->pdata[i];
        text = format_text("%s%s=%u ", text, group->literal ? group->literal : "-",
                           group->messages->len);
    }
    return text;
}

static const char enveloped[] =
    "{\"Type\":\"Notification\",\"TopicArn\":\"arn:aws:sns:r:1:t\",\"Message\":\"{\\\"n\\\": "
    "\\\"Ünï\\\"}\",\"MessageAttributes\":{\"tenant\":{\"Type\":\"String\",\"Value\":\"b\"}}}";

TEST(groups_keep_exact_values_and_look_inside_envelopes) {
    g_autoptr(GPtrArray) list = message_list_new();
    attributes_add(add(list, "{\"n\":9007199254740993}")->attributes, "tenant", "String", "a");
    add(list, "{\"n\":9007199254740992}");
    add(list, "{\"n\":\"Ünï\"}");
    add(list, enveloped);
    add(list, "not JSON");
    assert_string_equal(counts(list, "$.n"),
                        "\"Ünï\"=2 -=1 9007199254740992=1 9007199254740993=1 ");
    assert_string_equal(counts(list, "tenant"), "-=3 \"a\"=1 \"b\"=1 ");
    GError *error = NULL;
    assert_null(messages_group(list, "$.[", &error));
    assert_error(&error, ERROR_USAGE, "");
}

TEST(the_key_that_explains_failures_is_suggested_first) {
    g_autoptr(GPtrArray) list = message_list_new();
    for (int i = 0; i < 40; i++) {
        add(list, format_text("{\"id\":%d,\"app\":1,\"country\":%d,\"last error\":{\"code\":%d}}",
                              i, i % 2, i % 3));
    }
    g_autoptr(Pairs) keys = messages_suggest_keys(list);
    assert_string_equal(keys->items[0].name, "$['last error'].code");
    assert_string_equal(keys->items[1].name, "$.country");
}

TEST(a_search_sees_what_the_operator_sees) {
    g_autoptr(GPtrArray) list = message_list_new();
    const SqsMessage *message = add(list, enveloped);
    assert_true(message_mentions(message, "üNÏ"));
    assert_true(message_mentions(message, "\"n\":"));
    assert_false(message_mentions(message, "absent"));
    assert_string_equal(keep_text(message_excerpt(message, 9)), "{\"n\": \"Ün");
    assert_string_equal(keep_text(message_excerpt(add(list, "\n a\n\t  b"), 80)), "a b");
}

TEST(any_attribute_survives_being_edited_as_text) {
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    const char *const pieces[] = {"\"", "\n", "=", ":", " ", "\\", "é", "x", "\r", "\\n"};
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) value = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 1, 6); left > 0; left--) {
            g_string_append(value, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        }
        g_autoptr(Attributes) before = attributes_new();
        attributes_add(before, "a.b", round % 2 ? "String" : "String.label", value->str);
        g_autofree char *text = compose_print_attributes(before);
        assert_lacks(text, "\n");
        g_autoptr(Attributes) after = compose_parse_attributes(CHOICES(text), NULL);
        assert_string_equal(attributes_find(after, "a.b")->value, value->str);
        assert_string_equal(attributes_find(after, "a.b")->type,
                            attributes_find(before, "a.b")->type);
    }
}

TEST(an_edit_changes_only_what_was_edited) {
    g_autoptr(GPtrArray) list = message_list_new();
    const SqsMessage *compact = add(list, "{\"id\":9007199254740993,\"amount\":1.10,\"to\":\"a\"}");
    g_autoptr(GString) text = g_string_new(keep_text(message_for_edit(compact, true)));
    assert_contains(text->str, "\n  \"amount\": 1.10,\n");
    g_string_replace(text, "\"a\"", "\"b\"", 1);
    g_string_append_c(text, '\n');
    assert_string_equal(keep_text(message_from_edit(compact, true, text->str)),
                        "{\"id\":9007199254740993,\"amount\":1.10,\"to\":\"b\"}");
    assert_string_equal(keep_text(message_from_edit(compact, true, "{ broken")), "{ broken");

    const SqsMessage *wrapped = add(list, enveloped);
    assert_string_equal(
        keep_text(message_from_edit(wrapped, true, keep_text(message_for_edit(wrapped, true)))),
        enveloped);
    const char *rewrapped = keep_text(message_from_edit(wrapped, true, "plain"));
    assert_contains(rewrapped, "\"Message\":\"plain\",\"MessageAttributes\"");
}

TEST(a_selection_becomes_a_condition_that_picks_it_alone) {
    g_autoptr(GPtrArray) all = message_list_new();
    const char *const bodies[] = {"{\"n\":1}", "{\"n\":1}", "{\"n\":\"${x}\"}",
                                  "{}",        enveloped,   enveloped};
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        add(all, bodies[i])->id = g_uuid_string_random();
    }
    g_autoptr(GPtrArray) groups = messages_group(all, "$.n", NULL);
    for (guint i = 0; i < groups->len; i++) {
        const MessageGroup *group = groups->pdata[i];
        g_autofree char *wanted = selection_group_condition(group, "$.n");
        g_autofree char *condition = selection_condition(all, group->messages, wanted);
        g_autoptr(GPtrArray) picked = NULL;
        MUST(picked = selection_where(all, condition, &must));
        assert_int_equal(picked->len, group->messages->len);
        assert_memory_equal(picked->pdata, group->messages->pdata, picked->len * sizeof(void *));
        assert_true(i > 0 || g_str_equal(condition, "$.n == 1"));
    }
}

TEST(of_thousands_of_queues_those_on_screen_are_read_first) {
    g_autoptr(GPtrArray) urls = g_ptr_array_new();
    for (int i = 0; i < 5000; i++) {
        g_ptr_array_add(urls, (char *)format_text("https://sqs/1/q%d", i));
    }
    g_ptr_array_add(urls, NULL);
    g_autoptr(QueueBoard) board = board_new();
    board_set_queues(board, (const char *const *)urls->pdata);
    g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_array_append_vals(watched, (size_t[]){4000, 4001}, 2);
    guint read = 0;
    for (GStrv due = NULL; (due = board_due(board, watched, 1000)); g_strfreev(due)) {
        assert_true(read > 0 ||
                    g_strv_equal((const char *const *)due,
                                 CHOICES("https://sqs/1/q4000", "https://sqs/1/q4001")));
        g_autoptr(GPtrArray) infos =
            g_ptr_array_new_with_free_func((GDestroyNotify)queue_info_unref);
        for (char **url = due; *url; url++, read++) {
            g_ptr_array_add(
                infos, queue_info_new(
                           *url, pairs_of("ApproximateNumberOfMessages", "7", "RedrivePolicy",
                                          g_str_has_suffix(*url, "/q1")
                                              ? "{\"deadLetterTargetArn\":\"arn:aws:sqs:r:1:q9\"}"
                                              : NULL,
                                          NULL)));
        }
        board_update(board, infos, 1000);
    }
    assert_int_equal(read, 5000);
    assert_string_equal(keep_text(board_alarm(board)), "7 dead letters in q9");
    g_auto(GStrv) later = board_due(board, watched, 20000);
    assert_int_equal(g_strv_length(later), 3);
}

TEST(the_trend_follows_the_last_minute) {
    DepthHistory history = {0};
    for (int second = 0; second < 200; second++) {
        depth_add(&history, second < 100 ? 100 : 5180 - 20 * second, second * 1000);
    }
    assert_string_equal(keep_text(depth_trend(&history)), "draining 20/s, empty in 1m");
    depth_add(&history, 50, 400 * 1000);
    depth_add(&history, 55, 402 * 1000);
    assert_string_equal(keep_text(depth_trend(&history)), "growing 2.5/s");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_keep_exact_values_and_look_inside_envelopes),
        cmocka_unit_test(the_key_that_explains_failures_is_suggested_first),
        cmocka_unit_test(a_search_sees_what_the_operator_sees),
        cmocka_unit_test(any_attribute_survives_being_edited_as_text),
        cmocka_unit_test(an_edit_changes_only_what_was_edited),
        cmocka_unit_test(a_selection_becomes_a_condition_that_picks_it_alone),
        cmocka_unit_test(of_thousands_of_queues_those_on_screen_are_read_first),
        cmocka_unit_test(the_trend_follows_the_last_minute),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
