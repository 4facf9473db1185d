/* Listings of keys and of versions. Replies are read as a stream of elements: a tree of one page
 * would cost more than everything else in a listing. */
#include "penstock/aws/s3.h"

#include "penstock/base/text.h"

#include <libxml/parser.h>

typedef struct {
    S3Page *page;
    GArray *versions; /* of S3Version, in a listing of those; otherwise the page has the entries */
    const char *root; /* the name that it must have */
    int depth;
    GString *text;
    S3Version row;
    Pairs *facts; /* the root's other children */
    bool damaged;
    char time_text[sizeof "2027-01-02T15:04:05"]; /* neighbours often share one */
    gint64 time;
} Reading;

static void on_start(void *data, const xmlChar *name, G_GNUC_UNUSED const xmlChar *prefix,
                     G_GNUC_UNUSED const xmlChar *uri, G_GNUC_UNUSED int namespace_count,
                     G_GNUC_UNUSED const xmlChar **namespaces, G_GNUC_UNUSED int attribute_count,
                     G_GNUC_UNUSED int defaulted, G_GNUC_UNUSED const xmlChar **attributes) {
    Reading *reading = data;
    reading->damaged |= ++reading->depth == 1 && !g_str_equal(name, reading->root);
    g_string_truncate(reading->text, 0);
}

static void on_text(void *data, const xmlChar *text, int length) {
    g_string_append_len(((Reading *)data)->text, (const char *)text, length);
}

static gint64 read_time(Reading *reading, const char *text) {
    if (strncmp(text, reading->time_text, sizeof reading->time_text - 1) != 0) {
        g_strlcpy(reading->time_text, text, sizeof reading->time_text);
        reading->time = aws_parse_time(text);
    }
    return reading->time;
}

static void read_field(Reading *reading, const char *name, char *text) {
    GStringChunk *strings = reading->page->strings;
    S3Entry *entry = &reading->row.entry;
    if (g_str_equal(name, "Key") || g_str_equal(name, "Prefix")) {
        entry->key = g_string_chunk_insert(strings, text);
    } else if (g_str_equal(name, "LastModified")) {
        entry->modified = read_time(reading, text);
    } else if (g_str_equal(name, "ETag")) {
        text += *text == '"';
        entry->etag = g_string_chunk_insert_len(strings, text, (gssize)strcspn(text, "\""));
    } else if (g_str_equal(name, "Size")) {
        entry->size = g_ascii_strtoll(text, NULL, 10);
        reading->damaged |= entry->size < 0;
    } else if (g_str_equal(name, "StorageClass")) {
        entry->storage_class = g_string_chunk_insert_const(strings, text);
    } else if (g_str_equal(name, "VersionId")) {
        reading->row.id = g_string_chunk_insert(strings, text);
    } else if (g_str_equal(name, "IsLatest")) {
        reading->row.latest = g_str_equal(text, "true");
    }
}

static void read_child_of_root(Reading *reading, const char *name) {
    S3Version *row = &reading->row;
    row->entry.folder = g_str_equal(name, "CommonPrefixes");
    row->delete_marker = g_str_equal(name, "DeleteMarker");
    if (reading->versions && (row->delete_marker || g_str_equal(name, "Version"))) {
        reading->damaged |= row->entry.key == NULL || text_is_empty(row->id);
        g_array_append_vals(reading->versions, row, 1);
    } else if (row->entry.folder || g_str_equal(name, "Contents")) {
        reading->damaged |= row->entry.key == NULL;
        g_array_append_vals(reading->page->entries, &row->entry, 1);
    } else {
        pairs_add(reading->facts, name, reading->text->str);
    }
    *row = (S3Version){0};
}

static void on_end(void *data, const xmlChar *name, G_GNUC_UNUSED const xmlChar *prefix,
                   G_GNUC_UNUSED const xmlChar *uri) {
    Reading *reading = data;
    if (reading->depth == 3) {
        read_field(reading, (const char *)name, reading->text->str);
    } else if (reading->depth == 2) {
        read_child_of_root(reading, (const char *)name);
    }
    reading->depth--;
}

static void ignore_error(G_GNUC_UNUSED void *data, G_GNUC_UNUSED xmlErrorPtr error) {
}

/* In place. AWS writes a space as '+', so this is form decoding. */
static bool decode_key(char *key) {
    if (key == NULL || !strpbrk(key, "+%")) {
        return true;
    }
    g_autofree char *decoded = g_uri_unescape_string(g_strdelimit(key, "+", ' '), NULL);
    if (decoded) {
        memcpy(key, decoded, strlen(decoded) + 1);
    }
    return decoded != NULL;
}

/* Only now, since the element that declares the encoding may come last. */
static void decode_keys(Reading *reading) {
    GArray *rows = reading->versions ? reading->versions : reading->page->entries;
    size_t stride = g_array_get_element_size(rows);
    for (guint i = 0; i < rows->len; i++) {
        reading->damaged |= !decode_key((char *)((S3Entry *)(rows->data + i * stride))->key);
    }
    reading->damaged |= !decode_key((char *)pairs_get(reading->facts, "NextKeyMarker"));
}

static bool repeats(const Pairs *query, const char *sent, const Pairs *facts, const char *next) {
    return text_equal(pairs_get(query, sent), pairs_get(facts, next));
}

/* As when a gateway drops the parameter that names the page. */
static bool stands_still(const Pairs *query, const Pairs *facts) {
    return text_equal(pairs_get(facts, "IsTruncated"), "true") &&
           (pairs_get(query, "continuation-token") || pairs_get(query, "key-marker")) &&
           repeats(query, "continuation-token", facts, "NextContinuationToken") &&
           repeats(query, "key-marker", facts, "NextKeyMarker") &&
           repeats(query, "version-id-marker", facts, "NextVersionIdMarker");
}

/* Fills the reading's page or versions. Returns the root's other children, among which `marker`
 * is there only if the listing goes on. */
static Pairs *list(AwsClient *client, AwsCall call, Reading *reading, const char *marker,
                   GCancellable *cancellable, GError **error) {
    call.service = AWS_S3;
    call.method = "GET";
    call.harmless = true;
    g_autoptr(AwsReply) reply = aws_call(client, &call, cancellable, error);
    if (reply == NULL) {
        return NULL;
    }
    g_autoptr(GString) text = reading->text = g_string_new(NULL);
    g_autoptr(Pairs) facts = reading->facts = pairs_new();
    /* With no handler for entities, none is declared, expanded or fetched. */
    xmlSAXHandler handler = {.initialized = XML_SAX2_MAGIC,
                             .startElementNs = on_start,
                             .endElementNs = on_end,
                             .characters = on_text,
                             .ignorableWhitespace = on_text,
                             .serror = (xmlStructuredErrorFunc)ignore_error};
    const char *body = g_bytes_get_data(reply->body, NULL);
    size_t filler = strspn(body, " \t\r\n");
    int size = (int)(g_bytes_get_size(reply->body) - filler);
    reading->damaged |= xmlSAXUserParseMemory(&handler, reading, body + filler, size) != 0;
    if (text_equal(pairs_get(facts, "EncodingType"), "url")) {
        decode_keys(reading);
    }
    if (text_equal(pairs_get(facts, "IsTruncated"), "true")) {
        reading->damaged |= text_is_empty(pairs_get(facts, marker));
    } else {
        pairs_set(facts, marker, NULL);
    }
    if (stands_still(call.query, facts)) {
        fail(error, ERROR_UNSUPPORTED, "s3:%s on s3://%s/: the server repeats one page without end",
             call.operation, call.bucket);
        return NULL;
    }
    if (reading->damaged) {
        fail(error, ERROR_RETRY, "s3:%s on s3://%s/: the reply is not a whole listing",
             call.operation, call.bucket);
        return NULL;
    }
    return g_steal_pointer(&facts);
}

S3Page *s3_list_page(AwsClient *client, const S3ListRequest *request, GCancellable *cancellable,
                     GError **error) {
    g_autoptr(Pairs) query = pairs_of("list-type", "2", "encoding-type", "url", NULL);
    pairs_add(query, "prefix", request->prefix);
    pairs_add(query, "start-after", request->start_after);
    pairs_add(query, "continuation-token", request->token);
    pairs_add(query, "delimiter", request->folders ? "/" : NULL);
    if (request->max_keys > 0) {
        pairs_add_printf(query, "max-keys", "%d", request->max_keys);
    }
    AwsCall call = {.operation = "ListObjectsV2", .bucket = request->bucket, .query = query};
    g_autoptr(S3Page) page = s3_page_new();
    Reading reading = {.page = page, .root = "ListBucketResult"};
    g_autoptr(Pairs) facts =
        list(client, call, &reading, "NextContinuationToken", cancellable, error);
    if (facts == NULL) {
        return NULL;
    }
    page->next_token = g_strdup(pairs_get(facts, "NextContinuationToken"));
    s3_page_sort(page);
    return g_steal_pointer(&page);
}

bool s3_for_each_version(AwsClient *client, const char *bucket, const char *prefix,
                         VisitVersion visit, void *data, GCancellable *cancellable,
                         GError **error) {
    g_autoptr(Pairs) query =
        pairs_of("versions", "", "encoding-type", "url", "prefix", prefix, NULL);
    AwsCall call = {.operation = "ListObjectVersions", .bucket = bucket, .query = query};
    do {
        g_autoptr(S3Page) strings = s3_page_new();
        g_autoptr(GArray) versions = g_array_new(FALSE, FALSE, sizeof(S3Version));
        Reading reading = {.page = strings, .versions = versions, .root = "ListVersionsResult"};
        g_autoptr(Pairs) facts = list(client, call, &reading, "NextKeyMarker", cancellable, error);
        if (facts == NULL) {
            return false;
        }
        for (guint i = 0; i < versions->len; i++) {
            GError *cause = NULL;
            if (!visit(&g_array_index(versions, S3Version, i), data, &cause)) {
                if (cause) {
                    g_propagate_error(error, cause);
                }
                return cause == NULL;
            }
        }
        pairs_set(query, "key-marker", pairs_get(facts, "NextKeyMarker"));
        pairs_set(query, "version-id-marker", pairs_get(facts, "NextVersionIdMarker"));
    } while (pairs_get(query, "key-marker"));
    return true;
}

S3Page *s3_page_new(void) {
    S3Page *page = g_new0(S3Page, 1);
    page->entries = g_array_new(FALSE, FALSE, sizeof(S3Entry));
    page->strings = g_string_chunk_new(16 * 1024);
    return page;
}

static int compare_entries(const void *left, const void *right) {
    return strcmp(((const S3Entry *)left)->key, ((const S3Entry *)right)->key);
}

void s3_page_sort(S3Page *page) {
    g_array_sort(page->entries, compare_entries);
}

void s3_page_free(S3Page *page) {
    if (page == NULL) {
        return;
    }
    g_array_unref(page->entries);
    g_string_chunk_free(page->strings);
    g_free(page->next_token);
    g_free(page);
}
