#include "scopes.h"

#include "penstock/base/stream.h"

static struct {
    GBytes *bytes;
    Json *record;
    Json *headers;
} held;

static const Json *get_header(G_GNUC_UNUSED void *message, const char *name) {
    return json_get(held.headers, name);
}

static GBytes *get_bytes(G_GNUC_UNUSED void *message, GError **error) {
    if (held.bytes == NULL) {
        fail(error, ERROR_RETRY, "the body could not be read");
    }
    return held.bytes;
}

static const Json *get_record(void *message, GError **error) {
    return get_bytes(message, error) ? held.record : NULL;
}

const Scope *test_scope(const char *body, const char *headers) {
    static const Scope scope = {.header = get_header, .record = get_record, .bytes = get_bytes};
    g_clear_pointer(&held.bytes, g_bytes_unref);
    g_clear_pointer(&held.record, json_free);
    g_clear_pointer(&held.headers, json_free);
    if (body) {
        held.bytes = bytes_take_text(g_strdup(body));
        held.record = json_parse(body, -1, NULL);
    }
    MUST(held.headers = json_parse(headers ? headers : "{}", -1, &must));
    return &scope;
}
