#include "../support/testing.h"

#include "penstock/aws/message.h"

TEST(a_refused_byte_is_found_wherever_it_stands) {
    static const char refused[] = {'\0', '\x01', '\x1f', '\x80', '\xff'};
    char body[100];
    for (size_t i = 0; i < sizeof body * sizeof refused; i++) {
        for (size_t at = 0; at < sizeof body; at++) {
            body[at] = "a\t \n~\r\x7f"[at % 7];
        }
        Outgoing message = {.body = body, .body_length = sizeof body};
        assert_true(outgoing_check(&message, NULL));

        body[i % sizeof body] = refused[i / sizeof body];
        g_autoptr(GError) error = NULL;
        assert_false(outgoing_check(&message, &error));
        g_autofree char *place = g_strdup_printf("at byte %zu,", i % sizeof body + 1);
        assert_contains(error->message, place);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refused_byte_is_found_wherever_it_stands),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
