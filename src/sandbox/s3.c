/* S3's dispatch, and the operations on buckets themselves. */
#include "s3.h"

enum {
    LONGEST_KEY = 1024
};

XmlTree *read_document(Exchange *exchange) {
    XmlTree *document = xml_parse(exchange->body, NULL);
    if (document == NULL) {
        refuse(exchange, 400, "MalformedXML", "The body is not well-formed XML");
    }
    return document;
}

static bool list_buckets(Exchange *exchange, G_GNUC_UNUSED S3Request *request) {
    reply_open(exchange, "Buckets");
    TREE_FOR_EACH (node, g_tree_node_first(exchange->sandbox->storage->buckets)) {
        const Bucket *bucket = g_tree_node_value(node);
        reply_open(exchange, "Bucket");
        reply_text(exchange, "Name", bucket->name);
        reply_time(exchange, "CreationDate", bucket->created);
        reply_close(exchange, "Bucket");
    }
    reply_close(exchange, "Buckets");
    return true;
}

/* As in us-east-1, creating one's own bucket again succeeds. */
static bool create_bucket(Exchange *exchange, S3Request *request) {
    const char *name = request->bucket_name;
    if (!g_regex_match_simple("^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$", name, G_REGEX_DOLLAR_ENDONLY,
                              0) ||
        strstr(name, "..") || g_hostname_is_ip_address(name)) {
        return refuse(exchange, 400, "InvalidBucketName",
                      "A bucket's name is 3 to 63 lower-case letters, digits, dots and hyphens");
    }
    if (request->bucket == NULL) {
        local_bucket_create(exchange->sandbox, name);
    }
    pairs_add_printf(exchange->reply_headers, "location", "/%s", name);
    return true;
}

static bool locate_bucket(Exchange *exchange, G_GNUC_UNUSED S3Request *request) {
    pairs_add(exchange->reply_headers, "x-amz-bucket-region", SANDBOX_REGION);
    return true;
}

static bool delete_bucket(Exchange *exchange, S3Request *request) {
    if (g_tree_nnodes(request->bucket->histories) > 0) {
        return refuse(exchange, 409, "BucketNotEmpty",
                      "The bucket still holds objects or versions");
    }
    g_tree_remove(exchange->sandbox->storage->buckets, request->bucket_name);
    exchange->status = 204;
    return true;
}

static bool get_versioning(Exchange *exchange, S3Request *request) {
    reply_text(exchange, "Status", request->bucket->versioning);
    return true;
}

static bool put_versioning(Exchange *exchange, S3Request *request) {
    g_autoptr(XmlTree) document = read_document(exchange);
    const char *status = xml_text(document, "Status");
    if (!text_equal(status, "Enabled") && !text_equal(status, "Suspended")) {
        return refuse(exchange, 400, "MalformedXML", "The status is Enabled or Suspended");
    }
    g_free(request->bucket->versioning);
    request->bucket->versioning = g_strdup(status);
    return true;
}

const S3Operation s3_bucket_operations[] = {
    {"ListBuckets", list_buckets, "ListAllMyBucketsResult"},
    {"CreateBucket", create_bucket, NULL},
    {"HeadBucket", locate_bucket, NULL},
    {"GetBucketLocation", locate_bucket, "LocationConstraint"},
    {"DeleteBucket", delete_bucket, NULL},
    {"GetBucketVersioning", get_versioning, "VersioningConfiguration"},
    {"PutBucketVersioning", put_versioning, NULL},
    {0},
};

static const S3Operation *find_operation(const char *name) {
    static const S3Operation *const tables[] = {s3_read_operations,    s3_write_operations,
                                                s3_listing_operations, s3_multipart_operations,
                                                s3_bucket_operations,  s3_notification_operations};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const S3Operation *operation = tables[i]; operation->name; operation++) {
            if (text_equal(operation->name, name)) {
                return operation;
            }
        }
    }
    return NULL;
}

static void request_clear(S3Request *request) {
    g_free(request->bucket_name);
    g_free(request->etag);
    pairs_free(request->checksums);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(S3Request, request_clear)

static bool read_target(Exchange *exchange, S3Request *request) {
    const char *path = exchange->path + (*exchange->path == '/');
    size_t length = strcspn(path, "/");
    request->bucket_name = g_strndup(path, length);
    request->key = path + length + (path[length] == '/');
    bool is_text = g_utf8_validate(path, -1, NULL);
    PAIRS_FOR_EACH (pair, exchange->query) {
        is_text = is_text && g_utf8_validate(pair->value, -1, NULL);
    }
    if (!is_text) {
        return refuse(exchange, 400, "InvalidURI", "The address is not UTF-8");
    }
    return strlen(request->key) <= LONGEST_KEY ||
           refuse(exchange, 400, "KeyTooLongError", "A key is at most 1024 bytes");
}

bool serve_s3(Exchange *exchange) {
    exchange->operation =
        wire_s3_operation(exchange->method, exchange->path, exchange->query, exchange->headers);
    const S3Operation *operation = find_operation(exchange->operation);
    if (operation == NULL) {
        return refuse(exchange, 501, "NotImplemented", "The sandbox does not serve this operation");
    }
    g_auto(S3Request) request = {0};
    if (!read_target(exchange, &request) || !check_payload(exchange, &request)) {
        return false;
    }
    HOLD_LOCK(&exchange->sandbox->storage_lock);
    request.bucket = g_tree_lookup(exchange->sandbox->storage->buckets, request.bucket_name);
    if (request.bucket == NULL && operation->handle != list_buckets &&
        operation->handle != create_bucket) {
        return refuse(exchange, 404, "NoSuchBucket", "The specified bucket does not exist");
    }
    if (operation->root) {
        g_string_printf(exchange->reply, "<%s xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">",
                        operation->root);
    }
    bool done = operation->handle(exchange, &request);
    if (operation->root) {
        reply_close(exchange, operation->root);
    }
    return done;
}
