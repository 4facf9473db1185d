#include "../support/testing.h"

#include "penstock/data/json.h"

#define PICK(random, list) ((list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))])

static Json *parse(const char *text) {
    Json *value = NULL;
    MUST(value = json_parse(text, -1, &must));
    return value;
}

static void assert_prints(const Json *value, const char *wanted) {
    g_autofree char *text = json_print(value);
    assert_string_equal(text, wanted);
}

TEST(numbers_keep_their_text_through_an_edit) {
    g_autoptr(Json) order = parse("{\"id\":9007199254740993,\"amt\":1.10,\"x\":-0.0E+00,\"s\":1}");
    json_set(order, "s", json_new_string("new"));
    assert_prints(order, "{\"id\":9007199254740993,\"amt\":1.10,\"x\":-0.0E+00,\"s\":\"new\"}");
    assert_null(json_new_number("01"));
}

TEST(strings_keep_every_character) {
    g_autoptr(Json) value = parse("\xef\xbb\xbf{\"a\\u0000b\": \"\\u0000\\ud83d\\ude00\\/\\té\"} ");
    assert_prints(value, "{\"a\\u0000b\":\"\\u0000😀/\\té\"}");
    g_autoptr(GString) text = g_string_new(NULL);
    json_append_text(text, json_first(value));
    assert_int_equal(text->len, 9);
    assert_memory_equal(text->str, "\0😀/\té", 9);
    GError *error = NULL;
    assert_null(json_new_text("a\xff", 2, &error));
    assert_error(&error, ERROR_INVALID, "byte 2");
}

TEST(faults_are_named_and_placed) {
    static const char *const cases[][2] = {
        {"", "ends too soon at line 1, column 1"},
        {"{\"a\":1,\n \"é\":01}", "a malformed number at line 2, column 6"},
        {"[1,]", "a syntax error at line 1, column 4"},
        {"{\"a\":1,}", "a syntax error"},
        {"{a:1}", "a name without quotes"},
        {"[1 2]", "a syntax error"},
        {"[1}", "a syntax error"},
        {"1 2", "more text after the value"},
        {"tru", "a syntax error"},
        {"1.", "a malformed number"},
        {"\"abc", "a string that never ends"},
        {"\"a\tb\"", "a control character"},
        {"\"\\x\"", "a bad escape"},
        {"\"\\", "a bad escape"},
        {"\"\\ud83d\"", "a bad \\u escape"},
        {"\"\\ude00\"", "a bad \\u escape"},
        {"\"\xc0\x80\"", "not UTF-8"},
        {"\"\xe2\x82\"", "not UTF-8"},
    };
    GError *error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_null(json_parse(cases[i][0], -1, &error));
        assert_error(&error, ERROR_INVALID, cases[i][1]);
    }
    assert_null(json_parse("1\0", 2, NULL));
    assert_null(json_parse(keep_text(g_strnfill(1000000, '[')), -1, &error));
    assert_error(&error, ERROR_INVALID, "limit of 256 levels at line 1, column 257");
}

TEST(equality_is_by_value) {
    g_autoptr(Json) left = parse("{\"a\":[1.50,-0,1e2],\"b\":null}");
    g_autoptr(Json) same = parse("{\"b\":null,\"a\":[15e-1,0,100]}");
    g_autoptr(Json) other = parse("{\"b\":null,\"a\":[1.5,0,100.00000000000000000001]}");
    assert_true(json_equal(left, same));
    assert_false(json_equal(left, other));
    g_autoptr(GHashTable) set = json_value_set_new();
    assert_true(g_hash_table_add(set, left));
    assert_true(g_hash_table_contains(set, same));
    assert_false(g_hash_table_contains(set, other));
}

TEST(parts_of_parsed_trees_outlive_them) {
    Json *first = parse("{\"keep\":{\"a\":[1,2]},\"drop\":3}");
    Json *second = parse("[\"x\",\"y\"]");
    g_autoptr(Json) kept = json_detach(first, json_get(first, "keep"));
    json_add(kept, "b", json_detach(second, json_at(second, 1)));
    json_append(second, json_detach(first, json_first(first)));
    json_add(kept, "c", second);
    json_free(first);
    json_set(kept, json_name(json_first(kept)), json_new_boolean(true));
    assert_prints(kept, "{\"a\":true,\"b\":\"y\",\"c\":[\"x\",3]}");
}

static void write_string(GRand *random, GString *out) {
    static const char *const pieces[] = {"a",   "seven c", "é",       "😀",    "\\\"", "\\\\",
                                         "\\n", "\\u0000", "\\u001f", "\x7f", "{",    "1"};
    g_string_append_c(out, '"');
    for (int i = g_rand_int_range(random, 0, 8); i > 0; i--) {
        g_string_append(out, PICK(random, pieces));
    }
    g_string_append_c(out, '"');
}

/* In the very spelling that the printer uses. */
static void write_value(GRand *random, GString *out, int depth) {
    static const char *const scalars[] = {"null",
                                          "true",
                                          "false",
                                          "0",
                                          "-0",
                                          "19.90",
                                          "1E+400",
                                          "9007199254740993",
                                          "-0.000000000000000000001e-7"};
    int kind = g_rand_int_range(random, 0, depth > 0 ? 4 : 2);
    if (kind == 0) {
        g_string_append(out, PICK(random, scalars));
    } else if (kind == 1) {
        write_string(random, out);
    } else {
        g_string_append_c(out, kind == 2 ? '[' : '{');
        for (int i = g_rand_int_range(random, 0, 6); i > 0; i--) {
            if (kind == 3) {
                write_string(random, out);
                g_string_append_c(out, ':');
            }
            write_value(random, out, depth - 1);
            g_string_append(out, i > 1 ? "," : "");
        }
        g_string_append_c(out, kind == 2 ? ']' : '}');
    }
}

TEST(random_documents_survive_round_trips) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        write_value(random, text, 4);
        g_autoptr(Json) value = parse(text->str);
        g_autoptr(Json) copy = json_copy(value);
        g_autofree char *pretty = json_print_pretty(copy);
        g_autoptr(Json) again = parse(pretty);
        assert_prints(value, text->str);
        assert_prints(again, text->str);
    }
}

TEST(damaged_documents_are_refused_or_stable) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        write_value(random, text, 2);
        int place = g_rand_int_range(random, 0, (int)text->len);
        text->str[place] = (char)g_rand_int(random);
        gsize length = g_rand_boolean(random) ? text->len : (gsize)place + 1;
        g_autofree char *exact = g_memdup2(text->str, length);
        GError *error = NULL;
        g_autoptr(Json) value = json_parse(exact, (gssize)length, &error);
        if (value == NULL) {
            assert_error(&error, ERROR_INVALID, "at line");
            continue;
        }
        g_autofree char *printed = json_print(value);
        g_autoptr(Json) again = parse(printed);
        assert_prints(again, printed);
    }
}

TEST(edits_agree_with_a_plain_array) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(Json) array = parse("[0,0,0]");
    g_autoptr(GArray) model = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(int)), 3);
    for (int round = 1; round < 3000; round++) {
        guint index = (guint)g_rand_int_range(random, 0, (int)model->len + 1);
        if (index == model->len || g_rand_int_range(random, 0, 3) == 0) {
            json_insert(array, index, json_new_integer(round));
            g_array_insert_val(model, index, round);
        } else {
            json_free(json_detach(array, json_at(array, index)));
            g_array_remove_index(model, index);
        }
        assert_int_equal(json_length(array), model->len);
        for (guint i = 0; i < model->len; i++) {
            assert_int_equal(json_integer(json_at(array, i), -1), g_array_index(model, int, i));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_keep_their_text_through_an_edit),
        cmocka_unit_test(strings_keep_every_character),
        cmocka_unit_test(faults_are_named_and_placed),
        cmocka_unit_test(equality_is_by_value),
        cmocka_unit_test(parts_of_parsed_trees_outlive_them),
        cmocka_unit_test(random_documents_survive_round_trips),
        cmocka_unit_test(damaged_documents_are_refused_or_stable),
        cmocka_unit_test(edits_agree_with_a_plain_array),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
