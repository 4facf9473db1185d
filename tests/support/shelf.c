#include "shelf.h"

Shelf shelf_new(const Server *server) {
    static int made;
    Shelf shelf = {server, format_text("shelf-%d", ++made)};
    MUST(s3_create_bucket(server->client, shelf.bucket, NULL, &must));
    return shelf;
}

const char *shelf_url(Shelf shelf, const char *key) {
    return format_text("s3://%s/%s", shelf.bucket, key);
}

const char *shelf_put_with(Shelf shelf, const char *key, const char *text, const Pairs *headers) {
    g_autoptr(GBytes) body = g_bytes_new(text, strlen(text));
    S3Object object = {.bucket = shelf.bucket, .key = key};
    char *etag = NULL;
    MUST(etag = s3_put(shelf.server->client, &object, body, headers, NULL, &must));
    return keep_text(etag);
}

void shelf_put(Shelf shelf, const char *key, const char *text) {
    shelf_put_with(shelf, key, text, NULL);
}

const char *shelf_get(Shelf shelf, const char *key) {
    S3Object object = {.bucket = shelf.bucket, .key = key};
    g_autoptr(AwsReply) reply = s3_get(shelf.server->client, &object, 0, 0, NULL, NULL);
    g_autoptr(GBytes) body = reply ? http_read_all(reply->http, G_MAXINT, NULL, NULL) : NULL;
    return body ? keep_text(g_strdup(g_bytes_get_data(body, NULL))) : NULL;
}

const char *shelf_header(Shelf shelf, const char *key, const char *name) {
    S3Object object = {.bucket = shelf.bucket, .key = key};
    g_autoptr(Pairs) headers = NULL;
    MUST(headers = s3_head(shelf.server->client, &object, NULL, &must));
    return pairs_get(headers, name) ? format_text("%s", pairs_get(headers, name)) : "";
}

const char *shelf_keys_joined(Shelf shelf, const char *separator) {
    g_autoptr(S3Page) page = NULL;
    S3ListRequest request = {.bucket = shelf.bucket};
    MUST(page = s3_list_page(shelf.server->client, &request, NULL, &must));
    GString *keys = g_string_new(NULL);
    for (guint i = 0; i < page->entries->len; i++) {
        g_string_append_printf(keys, "%s%s", i ? separator : "",
                               g_array_index(page->entries, S3Entry, i).key);
    }
    return keep_text(g_string_free(keys, FALSE));
}

const char *shelf_keys(Shelf shelf) {
    return shelf_keys_joined(shelf, "|");
}

static AwsReply *call_on_bucket(Shelf shelf, AwsCall call, const char *flag) {
    g_autoptr(Pairs) query = pairs_of(flag, "", NULL);
    call.service = AWS_S3;
    call.operation = flag;
    call.bucket = shelf.bucket;
    call.query = query;
    AwsReply *reply = NULL;
    MUST(reply = aws_call(shelf.server->client, &call, NULL, &must));
    return reply;
}

int shelf_open_uploads(Shelf shelf) {
    g_autoptr(AwsReply) reply =
        call_on_bucket(shelf, (AwsCall){.method = "GET", .xml = true}, "uploads");
    int count = 0;
    XML_FOR_EACH (upload, reply->xml, "Upload") {
        count++;
    }
    return count;
}

void shelf_keep_versions(Shelf shelf) {
    const char *xml = "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>";
    g_autoptr(GBytes) body = g_bytes_new_static(xml, strlen(xml));
    aws_reply_free(call_on_bucket(shelf, (AwsCall){.method = "PUT", .body = body}, "versioning"));
}

const char *noise_file(const char *name, size_t size) {
    const char *path = scratch_file(name, "");
    g_autofree guint64 *words = g_new(guint64, size / 8 + 1);
    guint64 state = g_str_hash(name) + size;
    for (size_t i = 0; i <= size / 8; i++) {
        words[i] = state = state * 6364136223846793005U + 1442695040888963407U;
    }
    MUST(g_file_set_contents_full(path, (char *)words, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0644,
                                  &must));
    return path;
}

void assert_same_files(const char *left, const char *right) {
    expect_status(0, run_program(ARGUMENTS("diff", "--recursive", "--brief", left, right), NULL));
}

const char *files_below(const char *folder) {
    const char *script = "find \"$0\" -type f -printf '%P\\n' | LC_ALL=C sort | paste -sd '|'";
    Outcome found = run_program(ARGUMENTS("sh", "-c", script, folder), NULL);
    return keep_text(g_strchomp(g_strdup(found.out)));
}
