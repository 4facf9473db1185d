#include "stored.h"

#include "shelf.h"

#include <stdlib.h>
#include <unistd.h>

void store_bucket(const char *bucket) {
    MUST(s3_create_bucket(queue_server->client, bucket, NULL, &must));
}

const char *store_with(const char *bucket, const char *key, const char *text,
                       const Pairs *headers) {
    return shelf_put_with((Shelf){queue_server, bucket}, key, text, headers);
}

const char *stored_text(const char *bucket, const char *key) {
    const char *text = shelf_get((Shelf){queue_server, bucket}, key);
    if (text == NULL) {
        test_fail(__FILE__, __LINE__, "cannot read s3://%s/%s", bucket, key);
    }
    return text;
}

const char *stored_keys(const char *bucket) {
    return shelf_keys_joined((Shelf){queue_server, bucket}, " ");
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

const char *take_lines(const char *name) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents(scratch_path(name), &text, NULL, NULL)) {
        return "";
    }
    unlink(scratch_path(name));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    qsort(lines, g_strv_length(lines), sizeof *lines, by_text);
    return keep_text(g_strjoinv(" ", lines));
}
