#include "../support/testing.h"

#include "penstock/service/key_file.h"

#define ID "AKIAMADEUP0000000000"
#define SECRET "+made/up+secret0000000000000000000000000"
#define HEADER "Access key ID,Secret access key\n"

TEST(every_layout_gives_the_same_key) {
    const char *files[] = {
        "\xEF\xBB\xBF"
        "Access key ID,Secret access key\r\n" ID "," SECRET "\r\n",
        "User name,Password,Access key ID,Secret access key,Console login link\n"
        "ana,,\"" ID "\"," SECRET ",https://example.invalid/console\n",
        "User Name,Access Key Id,Secret Access Key\n\"ana\"," ID "," SECRET,
        "AWSAccessKeyId=" ID "\r\nAWSSecretKey=" SECRET,
        "My keys;\n;\nACCESS KEY ID;SECRET ACCESS KEY\n " ID " ;'" SECRET "\n;\n",
        "Secret access key\tAccess key ID\n=" SECRET "\t" ID "\n",
        "sep=;\nAccess key ID;Secret access key\n" ID ";" SECRET "\n" ID ";" SECRET "\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(Pairs) values = NULL;
        MUST(values = key_file_read(scratch_file("keys.csv", files[i]), &must));
        assert_string_equal(pairs_get(values, "access_key"), ID);
        assert_string_equal(pairs_get(values, "secret_key"), SECRET);
        assert_true(text_equal(pairs_get(values, "name"), strstr(files[i], "ana") ? "ana" : NULL));
    }
}

TEST(a_file_without_one_usable_key_is_refused_and_not_quoted) {
    const char *cases[][2] = {
        {"", "holds no key"},
        {HEADER, "holds no key"},
        {ID "," SECRET "\n", "headings"},
        {"User name,Password,Console sign-in URL\nana," SECRET ",x\n", "holds no key"},
        {HEADER ID ",#NAME?\n", "formula"},
        {HEADER ID "," SECRET "\nAKIAOTHER," SECRET "\n", "several keys"},
        {HEADER ID ",\"" SECRET "\n", "line 2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        assert_null(key_file_read(scratch_file("keys.csv", cases[i][0]), &error));
        assert_lacks(error->message, "made/up");
        assert_error(&error, ERROR_INVALID, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gives_the_same_key),
        cmocka_unit_test(a_file_without_one_usable_key_is_refused_and_not_quoted),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
