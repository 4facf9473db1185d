#include "penstock/aws/s3.h"

#include "penstock/base/text.h"

static const char *keep(S3Page *page, const char *text) {
    return text ? g_string_chunk_insert(page->strings, text) : NULL;
}

/* AWS writes a space as '+', so this is form decoding. NULL for a key that is absent or damaged. */
static const char *keep_key(S3Page *page, const char *text, bool encoded) {
    if (text == NULL || !encoded || !strpbrk(text, "+%")) {
        return keep(page, text);
    }
    g_autofree char *spaced = g_strdelimit(g_strdup(text), "+", ' ');
    g_autofree char *decoded = g_uri_unescape_string(spaced, NULL);
    return keep(page, decoded);
}

static S3Entry read_object(S3Page *page, const XmlElement *object, bool encoded) {
    g_autofree char *etag = s3_plain_etag(xml_text(object, "ETag"));
    const char *size = xml_text(object, "Size");
    return (S3Entry){.key = keep_key(page, xml_text(object, "Key"), encoded),
                     .etag = keep(page, etag),
                     .storage_class = keep(page, xml_text(object, "StorageClass")),
                     .size = size ? g_ascii_strtoll(size, NULL, 10) : 0,
                     .modified = aws_parse_time(xml_text(object, "LastModified"))};
}

static int compare_entries(const void *left, const void *right) {
    return strcmp(((const S3Entry *)left)->key, ((const S3Entry *)right)->key);
}

static bool read_page(S3Page *page, const XmlTree *reply) {
    bool encoded = text_equal(xml_text(reply, "EncodingType"), "url");
    XML_FOR_EACH (element, reply, "*") {
        S3Entry entry = {.folder = g_str_equal(xml_name(element), "CommonPrefixes")};
        if (entry.folder) {
            entry.key = keep_key(page, xml_text(element, "Prefix"), encoded);
        } else if (g_str_equal(xml_name(element), "Contents")) {
            entry = read_object(page, element, encoded);
        } else {
            continue;
        }
        if (entry.key == NULL) {
            return false;
        }
        g_array_append_val(page->entries, entry);
    }
    s3_page_sort(page);
    if (text_equal(xml_text(reply, "IsTruncated"), "true")) {
        page->next_token = g_strdup(xml_text(reply, "NextContinuationToken"));
        return !text_is_empty(page->next_token);
    }
    return g_str_equal(xml_name(reply), "ListBucketResult");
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
    AwsCall call = {.service = AWS_S3,
                    .operation = "ListObjectsV2",
                    .method = "GET",
                    .bucket = request->bucket,
                    .query = query,
                    .harmless = true,
                    .xml = true};
    g_autoptr(AwsReply) reply = aws_call(client, &call, cancellable, error);
    if (reply == NULL) {
        return NULL;
    }
    g_autoptr(S3Page) page = s3_page_new();
    if (!read_page(page, reply->xml)) {
        fail(error, ERROR_FAILED, "s3:ListObjectsV2 on s3://%s/: the reply is not a whole listing",
             request->bucket);
        return NULL;
    }
    return g_steal_pointer(&page);
}

S3Page *s3_page_new(void) {
    S3Page *page = g_new0(S3Page, 1);
    page->entries = g_array_new(FALSE, FALSE, sizeof(S3Entry));
    page->strings = g_string_chunk_new(16 * 1024);
    return page;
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

/* Sets `more` when the listing goes on, with its markers in `query`. */
static bool visit_versions(const XmlTree *reply, Pairs *query, VisitVersion visit, void *data,
                           bool *more, GError **error) {
    g_autoptr(S3Page) strings = s3_page_new();
    bool encoded = text_equal(xml_text(reply, "EncodingType"), "url");
    XML_FOR_EACH (element, reply, "*") {
        bool marker = g_str_equal(xml_name(element), "DeleteMarker");
        if (!marker && !g_str_equal(xml_name(element), "Version")) {
            continue;
        }
        S3Version version = {read_object(strings, element, encoded), xml_text(element, "VersionId"),
                             text_equal(xml_text(element, "IsLatest"), "true"), marker};
        if (version.entry.key == NULL || text_is_empty(version.id)) {
            return fail(error, ERROR_FAILED, "s3:ListObjectVersions: the reply is damaged");
        }
        GError *cause = NULL;
        if (!visit(&version, data, &cause)) {
            if (cause) {
                g_propagate_error(error, cause);
            }
            return cause == NULL;
        }
    }
    pairs_set(query, "key-marker", keep_key(strings, xml_text(reply, "NextKeyMarker"), encoded));
    pairs_set(query, "version-id-marker", xml_text(reply, "NextVersionIdMarker"));
    *more = text_equal(xml_text(reply, "IsTruncated"), "true");
    return !*more || !text_is_empty(pairs_get(query, "key-marker")) ||
           fail(error, ERROR_FAILED, "s3:ListObjectVersions: the reply is not a whole listing");
}

bool s3_for_each_version(AwsClient *client, const char *bucket, const char *prefix,
                         VisitVersion visit, void *data, GCancellable *cancellable,
                         GError **error) {
    g_autoptr(Pairs) query =
        pairs_of("versions", "", "encoding-type", "url", "prefix", prefix, NULL);
    AwsCall call = {.service = AWS_S3,
                    .operation = "ListObjectVersions",
                    .method = "GET",
                    .bucket = bucket,
                    .query = query,
                    .harmless = true,
                    .xml = true};
    for (bool more = true; more;) {
        more = false;
        g_autoptr(AwsReply) reply = aws_call(client, &call, cancellable, error);
        if (reply == NULL || !visit_versions(reply->xml, query, visit, data, &more, error)) {
            return false;
        }
    }
    return true;
}
