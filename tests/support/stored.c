#include "stored.h"

#include <stdlib.h>
#include <unistd.h>

void store_bucket(const char *bucket) {
    MUST(s3_create_bucket(queue_server->client, bucket, NULL, &must));
}

const char *store_with(const char *bucket, const char *key, const char *text,
                       const Pairs *headers) {
    g_autoptr(GBytes) body = g_bytes_new(text, strlen(text));
    char *etag = NULL;
    MUST(etag = s3_put(queue_server->client, &(S3Object){.bucket = bucket, .key = key}, body,
                       headers, NULL, &must));
    return keep_text(etag);
}

const char *stored_text(const char *bucket, const char *key) {
    g_autoptr(AwsReply) reply = NULL;
    g_autoptr(GBytes) body = NULL;
    MUST(reply = s3_get(queue_server->client, &(S3Object){.bucket = bucket, .key = key}, 0, 0, NULL,
                        &must));
    MUST(body = http_read_all(reply->http, BODY_MEMORY_LIMIT, NULL, &must));
    return keep_text(g_strndup(g_bytes_get_data(body, NULL), g_bytes_get_size(body)));
}

const char *stored_keys(const char *bucket) {
    g_autoptr(S3Page) page = NULL;
    MUST(page =
             s3_list_page(queue_server->client, &(S3ListRequest){.bucket = bucket}, NULL, &must));
    GString *keys = g_string_new(NULL);
    for (guint i = 0; i < page->entries->len; i++) {
        g_string_append_printf(keys, "%s%s", i ? " " : "",
                               g_array_index(page->entries, S3Entry, i).key);
    }
    return keep_text(g_string_free(keys, FALSE));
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
