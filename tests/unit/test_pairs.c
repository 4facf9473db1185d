#include "../support/testing.h"

#include "penstock/base/pairs.h"

TEST(random_changes_agree_with_a_hash_table) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 50; round++) {
        g_autoptr(Pairs) pairs = pairs_new_sized(1 + round % 9, 1 + 10 * (size_t)round);
        g_autoptr(GHashTable) model = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        for (int change = 0; change < 100; change++) {
            const char name[] = {(char)g_rand_int_range(random, 'a', 'z'), '\0'};
            int length = g_rand_int_range(random, -10, 60);
            char *value = length < 0 ? NULL : g_strnfill((gsize)length, (char)('0' + change % 10));
            pairs_set(pairs, name, value);
            pairs_set(pairs, name, pairs_get(pairs, name));
            g_hash_table_insert(model, GINT_TO_POINTER(*name), value);
        }
        for (char name[] = "a"; *name < 'z'; name[0]++) {
            assert_int_equal(g_strcmp0(pairs_get(pairs, name),
                                       g_hash_table_lookup(model, GINT_TO_POINTER(*name))),
                             0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_changes_agree_with_a_hash_table),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
