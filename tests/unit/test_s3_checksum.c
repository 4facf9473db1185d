#include "../support/testing.h"

#include "penstock/aws/s3_checksum.h"

static const char *const check_values[][3] = {
    {"CRC32", "x-amz-checksum-crc32", "y/Q5Jg=="},
    {"CRC32C", "x-amz-checksum-crc32c", "4waSgw=="},
    {"CRC64NVME", "x-amz-checksum-crc64nvme", "rosUhgp5mIg="},
    {"SHA1", "x-amz-checksum-sha1", "98O8HYCOBHMq32eZZczDTKeuNEE="},
    {"SHA256", "x-amz-checksum-sha256", "FeKw08M4keuw8e9gnsQZQgwg4yDOlMZfvIwzEkSOsiU="},
    {"MD5", "etag", "\"25f9e794323b453885f5181f1b624d0b\""},
};

TEST(each_sum_accepts_its_check_value_and_refuses_other_bytes) {
    for (size_t i = 0; i < G_N_ELEMENTS(check_values); i++) {
        g_autoptr(Pairs) headers = pairs_of(check_values[i][1], check_values[i][2], NULL);
        g_autoptr(S3Checksum) right = s3_checksum_new(headers);
        assert_string_equal(s3_checksum_name(right), check_values[i][0]);
        s3_checksum_add(right, "123456789", 9);
        MUST(s3_checksum_verify(right, &must));

        g_autoptr(S3Checksum) wrong = s3_checksum_new(headers);
        s3_checksum_add(wrong, "123456780", 9);
        GError *error = NULL;
        assert_false(s3_checksum_verify(wrong, &error));
        assert_error(&error, ERROR_RETRY, check_values[i][0]);
    }
}

static void assert_no_sum(Pairs *headers) {
    g_autoptr(S3Checksum) sum = s3_checksum_new(headers);
    assert_string_equal(s3_checksum_name(sum), "size");
    s3_checksum_add(sum, "x", 1);
    MUST(s3_checksum_verify(sum, &must));
    pairs_free(headers);
}

TEST(what_only_looks_like_a_sum_is_not_used) {
    const char *hex = "\"0123456789abcdef0123456789abcdef\"";
    const char *parts = "\"0123456789abcdef0123456789abcdef-3\"";
    assert_no_sum(pairs_of("etag", parts, NULL));
    assert_no_sum(pairs_of("etag", hex, "x-amz-server-side-encryption", "aws:kms", NULL));
    assert_no_sum(
        pairs_of("etag", hex, "x-amz-server-side-encryption-customer-algorithm", "AES256", NULL));
    assert_no_sum(pairs_of("etag", parts, "x-amz-checksum-crc32", "y/Q5Jg==-3", NULL));
    assert_no_sum(pairs_of("etag", parts, "x-amz-checksum-crc32", "y/Q5Jg==", NULL));
    assert_no_sum(
        pairs_of("x-amz-checksum-crc32", "y/Q5Jg==", "x-amz-checksum-type", "COMPOSITE", NULL));
}

TEST(joined_pieces_sum_to_the_whole) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    guint8 data[5000];
    for (size_t i = 0; i < sizeof data; i++) {
        data[i] = (guint8)g_rand_int(random);
    }
    for (int round = 0; round < 300; round++) {
        g_autoptr(Pairs) headers = pairs_of(check_values[round % 3][1], "?", NULL);
        g_autoptr(S3Checksum) whole = s3_checksum_new(headers);
        g_autoptr(S3Checksum) joined = s3_checksum_new(headers);
        int size = g_rand_int_range(random, 0, sizeof data);
        s3_checksum_add(whole, data, (size_t)size);
        for (int done = 0, step = 0; done < size; done += step) {
            step = g_rand_int_range(random, 0, size - done + 1);
            g_autoptr(S3Checksum) piece = s3_checksum_new(headers);
            s3_checksum_add(piece, data + done, (size_t)step);
            s3_checksum_join(joined, piece);
        }
        g_autofree char *expected = s3_checksum_finish(whole);
        g_autofree char *actual = s3_checksum_finish(joined);
        assert_string_equal(actual, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sum_accepts_its_check_value_and_refuses_other_bytes),
        cmocka_unit_test(what_only_looks_like_a_sum_is_not_used),
        cmocka_unit_test(joined_pieces_sum_to_the_whole),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
