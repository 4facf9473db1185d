/* Field tables, and the text helpers beneath them. */
#include "../support/testing.h"

#include "penstock/base/field.h"

typedef struct {
    int mode;
    char *host;
    gint64 wait;
    gint64 pause;
    GStrv names;
} Settings;

static const Field fields[] = {
    {.name = "mode",
     .type = FIELD_CHOICE,
     .choices = CHOICES("direct", "proxy"),
     .fallback = "direct",
     .offset = offsetof(Settings, mode)},
    {.name = "host",
     .required = true,
     .shown_when = "mode=proxy",
     .offset = offsetof(Settings, host)},
    {.name = "wait", .type = FIELD_DURATION, .maximum = 20000, .offset = offsetof(Settings, wait)},
    {.name = "pause",
     .type = FIELD_DURATION,
     .fallback = "500ms",
     .offset = offsetof(Settings, pause)},
    {.name = "names", .type = FIELD_LIST, .offset = offsetof(Settings, names)},
    {0},
};

TEST(defaults_apply_and_a_bare_number_takes_the_unit_of_the_default) {
    Settings settings = {0};
    g_autoptr(Pairs) values = pairs_of("wait", "5", "pause", "5", "names", "a\n\nb c", NULL);
    MUST(fields_apply(fields, values, &settings, &must));
    assert_int_equal(settings.wait, 5000);
    assert_int_equal(settings.pause, 5);
    assert_true(g_strv_equal((const char *const *)settings.names, CHOICES("a", "b c")));
    fields_clear(fields, &settings);
    MUST(fields_apply(fields, NULL, &settings, &must));
    assert_int_equal(settings.wait, FIELD_UNSET);
    assert_int_equal(settings.pause, 500);
}

TEST(a_field_is_required_only_when_it_applies) {
    Settings settings = {0};
    GError *error = NULL;
    g_autoptr(Pairs) values = pairs_of("mode", "Proxy", NULL);
    assert_false(fields_apply(fields, values, &settings, &error));
    assert_error(&error, ERROR_USAGE, "host: a value is required");
    assert_false(field_check(fields_find(fields, "wait"), "21s", &error));
    assert_error(&error, ERROR_USAGE, "outside 0s to 20s");
    assert_string_equal(fields_nearest(fields, "hots"), "host");
    assert_null(fields_nearest(fields, "unrelated"));
}

TEST(quantities_are_read_as_people_type_them) {
    gint64 value = 0;
    MUST(field_parse_duration("1h 30m", 1000, &value, &must));
    assert_int_equal(value, 5400000);
    MUST(field_parse_size("1.5 MiB", &value, &must));
    assert_int_equal(value, 1572864);
    MUST(field_parse_time("2024-01-01 01:00+01:00", &value, &must));
    assert_int_equal(value, 1704067200);
    for (const char *const *bad =
             CHOICES("", "-1s", "1e3", "5 5", "1h30", "0x10", "nan", "99999999999999999999d");
         *bad; bad++) {
        assert_false(field_parse_duration(*bad, 1000, &value, NULL));
    }
}

TEST(a_printed_duration_reads_back) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 1000; round++) {
        gint64 given = g_rand_int_range(random, 0, 3600) * (gint64)(round % 2 ? 1000 : 60000);
        given %= 86400000;
        gint64 read = -1;
        MUST(field_parse_duration(keep_text(text_duration(given)), 1, &read, &must));
        assert_int_equal(read, given);
    }
}

TEST(escaped_text_is_printable_whatever_the_bytes) {
    assert_string_equal(keep_text(text_escape("é\x1b[2J\r\xc2\x9b\xff", -1)),
                        "é\\x1b[2J\\r\\u009b\\xff");
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 2000; round++) {
        char bytes[24];
        for (size_t i = 0; i < sizeof bytes; i++) {
            bytes[i] = (char)g_rand_int(random);
        }
        g_autofree char *safe = text_escape(bytes, sizeof bytes);
        assert_true(g_utf8_validate(safe, -1, NULL));
        for (const char *at = safe; *at; at = g_utf8_next_char(at)) {
            assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
        }
    }
}

TEST(quantities_are_printed_for_people) {
    assert_string_equal(keep_text(text_count(-1234567)), "-1,234,567");
    assert_string_equal(keep_text(text_size(1048575)), "1.0 MiB");
    assert_string_equal(keep_text(text_duration(3900000)), "1h 5m");
    assert_string_equal(keep_text(text_plural(1, "queue")), "1 queue");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_apply_and_a_bare_number_takes_the_unit_of_the_default),
        cmocka_unit_test(a_field_is_required_only_when_it_applies),
        cmocka_unit_test(quantities_are_read_as_people_type_them),
        cmocka_unit_test(a_printed_duration_reads_back),
        cmocka_unit_test(escaped_text_is_printable_whatever_the_bytes),
        cmocka_unit_test(quantities_are_printed_for_people),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
