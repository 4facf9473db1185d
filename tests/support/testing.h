/* What every test includes. Tests run from the project's root, in a scratch HOME. */
#pragma once

#include "penstock/base/error.h"
#include "penstock/base/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* cmocka has a fail() of its own; tests use fail_msg(). */
#include <cmocka.h>
#undef fail
#undef fail_msg
#define fail_msg(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
G_NORETURN void test_fail(const char *file, int line, const char *format, ...) G_GNUC_PRINTF(3, 4);

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

/* The body of main(). ONLY=pattern in the environment picks tests by name. */
#define RUN_TESTS(tests, setup, teardown)                                                          \
    (test_start(), cmocka_run_group_tests(tests, setup, teardown))
void test_start(void);

/* For a call's last argument: fails the test with the error's message if the call sets one.
 * Use as `MUST(thing = thing_new(..., &must))`. */
extern _Thread_local GError *must;
#define MUST(call) ((call) && !must ? (void)0 : must_failed(#call, __FILE__, __LINE__))
G_NORETURN void must_failed(const char *call, const char *file, int line);

#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, bool wanted, const char *file, int line);

/* Checks an error's code and a part of its message, then clears it. */
#define assert_error(error, code, part) check_error(error, code, part, __FILE__, __LINE__)
void check_error(GError **error, ErrorCode code, const char *part, const char *file, int line);

/* Ends the test as skipped, and has the runner say why. */
G_NORETURN void skip_because(const char *reason);
/* A folder of public test data, which is kept beside the project; skips the test without it. */
const char *public_data(const char *name);

/* These return strings that last as long as the test program. */
const char *keep_text(char *text);
const char *format_text(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* A path in the scratch HOME. */
const char *scratch_path(const char *name);
/* Writes a file there, with the folders above it, and returns its path. */
const char *scratch_file(const char *name, const char *content);
/* The entries in a scratch folder; 0 when there is no such folder. */
int scratch_count(const char *name);
const char *file_content(const char *path);

/* Polls until `ready` is true. The limit only keeps a broken test from hanging. */
void wait_until(bool (*ready)(void *data), void *data, const char *what);
