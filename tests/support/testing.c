#include "testing.h"

#include "penstock/base/files.h"
#include "penstock/base/workers.h"
#include "penstock/service/process.h"

#include <stdio.h>

_Thread_local GError *must;

void test_start(void) {
    if (g_getenv("PENSTOCK") == NULL) {
        g_error("run the tests through 'make test', which gives them a scratch HOME");
    }
    process_start();
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!text_is_empty(g_getenv("ONLY"))) {
        cmocka_set_test_filter(g_getenv("ONLY"));
    }
}

void test_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s\n", keep_text(g_strdup_vprintf(format, arguments)));
    va_end(arguments);
    _fail(file, line);
    abort();
}

void must_failed(const char *call, const char *file, int line) {
    const char *cause = format_text("%s", must ? must->message : "no error was set");
    g_clear_error(&must);
    test_fail(file, line, "%s failed: %s", call, cause);
}

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line) {
    if (text == NULL || (strstr(text, part) != NULL) != wanted) {
        test_fail(file, line, "expected %s\"%s\" in:\n%s", wanted ? "" : "no ", part,
                  text ? text : "(null)");
    }
}

void check_error(GError **error, ErrorCode code, const char *part, const char *file, int line) {
    if (!error_is(*error, code)) {
        test_fail(file, line, "expected error code %d, got %d: %s", code,
                  *error ? (*error)->code : -1, *error ? (*error)->message : "no error");
    }
    check_contains((*error)->message, part, true, file, line);
    g_clear_error(error);
}

void skip_because(const char *reason) {
    printf("skipped: %s\n", reason);
    skip();
    abort();
}

const char *public_data(const char *name) {
    const char *path = format_text("../shared/data/%s", name);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        skip_because(format_text("the public test data set %s is absent", name));
    }
    return path;
}

const char *keep_text(char *text) {
    static GMutex lock;
    static GSList *kept;
    HOLD_LOCK(&lock);
    kept = g_slist_prepend(kept, text);
    return kept->data;
}

const char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep_text(text);
}

const char *scratch_path(const char *name) {
    return keep_text(g_build_filename(g_get_home_dir(), name, NULL));
}

const char *scratch_file(const char *name, const char *content) {
    const char *path = scratch_path(name);
    MUST(files_make_parents(path, &must));
    MUST(g_file_set_contents_full(path, content, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, &must));
    return path;
}

const char *file_content(const char *path) {
    char *content = NULL;
    MUST(g_file_get_contents(path, &content, NULL, &must));
    return keep_text(content);
}

void wait_until(bool (*ready)(void *data), void *data, const char *what) {
    gint64 limit = g_get_monotonic_time() + 180 * G_TIME_SPAN_SECOND;
    while (!ready(data)) {
        if (g_get_monotonic_time() > limit) {
            fail_msg("gave up waiting for %s", what);
        }
        g_usleep(20 * G_TIME_SPAN_MILLISECOND);
    }
}

int scratch_count(const char *name) {
    g_autoptr(GDir) listing = g_dir_open(scratch_path(name), 0, NULL);
    int count = 0;
    while (listing && g_dir_read_name(listing)) {
        count++;
    }
    return count;
}
