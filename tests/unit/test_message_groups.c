/* What the console makes of messages and depths that it already has. */
#include "../support/testing.h"

#include "penstock/base/field.h"
#include "penstock/service/compose.h"
#include "penstock/service/depth.h"
#include "penstock/service/message_groups.h"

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
        cmocka_unit_test(the_trend_follows_the_last_minute),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
