#include "penstock/sandbox/wire.h"

#include "penstock/base/text.h"
#include "penstock/codec/xml_tree.h"
#include "penstock/data/json.h"

char *wire_decode(const char *text) {
    g_autofree char *spaced = g_strdelimit(g_strdup(text), "+", ' ');
    char *decoded = g_uri_unescape_string(spaced, NULL);
    return decoded ? decoded : g_strdup(text);
}

Pairs *wire_parse_form(const char *text) {
    Pairs *form = pairs_new();
    g_autofree char *copy = g_strdup(text);
    for (char *rest = copy; !text_is_empty(rest);) {
        char *encoded = strsep(&rest, "&");
        g_autofree char *name = wire_decode(strsep(&encoded, "="));
        g_autofree char *value = wire_decode(encoded ? encoded : "");
        pairs_add(form, name, value);
    }
    return form;
}

const char *wire_sqs_operation(const Pairs *headers) {
    const char *target = pairs_get(headers, "x-amz-target");
    return target && g_str_has_prefix(target, "AmazonSQS.") ? strchr(target, '.') + 1 : NULL;
}

bool wire_is_form(const char *method, const char *path) {
    return text_equal(method, "POST") && text_equal(path, "/");
}

typedef struct {
    const char *method;
    const char *flag; /* the query parameter that selects it; NULL for the plain request */
    const char *name;
    const char *name_when_copying;
} S3Route;

static const S3Route bucket_routes[] = {
    {"GET", "list-type", "ListObjectsV2", NULL},
    {"GET", "versions", "ListObjectVersions", NULL},
    {"GET", "uploads", "ListMultipartUploads", NULL},
    {"GET", "location", "GetBucketLocation", NULL},
    {"GET", "versioning", "GetBucketVersioning", NULL},
    {"PUT", "versioning", "PutBucketVersioning", NULL},
    {"GET", "notification", "GetBucketNotificationConfiguration", NULL},
    {"PUT", "notification", "PutBucketNotificationConfiguration", NULL},
    {"POST", "delete", "DeleteObjects", NULL},
    {"PUT", NULL, "CreateBucket", NULL},
    {"HEAD", NULL, "HeadBucket", NULL},
    {"DELETE", NULL, "DeleteBucket", NULL},
    {0},
};

static const S3Route object_routes[] = {
    {"POST", "uploads", "CreateMultipartUpload", NULL},
    {"PUT", "uploadId", "UploadPart", "UploadPartCopy"},
    {"POST", "uploadId", "CompleteMultipartUpload", NULL},
    {"DELETE", "uploadId", "AbortMultipartUpload", NULL},
    {"GET", "uploadId", "ListParts", NULL},
    {"POST", "restore", "RestoreObject", NULL},
    {"GET", "tagging", "GetObjectTagging", NULL},
    {"PUT", "tagging", "PutObjectTagging", NULL},
    {"DELETE", "tagging", "DeleteObjectTagging", NULL},
    {"GET", NULL, "GetObject", NULL},
    {"HEAD", NULL, "HeadObject", NULL},
    {"PUT", NULL, "PutObject", "CopyObject"},
    {"DELETE", NULL, "DeleteObject", NULL},
    {0},
};

/* Keeps "DELETE ?policy" from being taken for the deletion of the bucket itself. */
static bool names_subresource(const Pairs *query) {
    PAIRS_FOR_EACH (pair, query) {
        if (*pair->value == '\0') {
            return true;
        }
    }
    return false;
}

const char *wire_s3_operation(const char *method, const char *path, const Pairs *query,
                              const Pairs *headers) {
    if (strlen(path) <= 1) {
        return text_equal(method, "GET") ? "ListBuckets" : "";
    }
    const char *slash = strchr(path + 1, '/');
    for (const S3Route *route = slash && slash[1] ? object_routes : bucket_routes; route->method;
         route++) {
        if (text_equal(route->method, method) &&
            (route->flag ? pairs_get(query, route->flag) != NULL : !names_subresource(query))) {
            bool copying = route->name_when_copying && pairs_get(headers, "x-amz-copy-source");
            return copying ? route->name_when_copying : route->name;
        }
    }
    return "";
}

void wire_append_error(GString *out, AwsService service, const char *code, const char *message) {
    g_autofree char *text = g_utf8_make_valid(message, -1);
    if (service == AWS_SQS) {
        g_string_append_printf(out, "{\"__type\":\"com.amazonaws.sqs#%s\",\"message\":", code);
        json_append_quoted(out, text, strlen(text));
        g_string_append_c(out, '}');
        return;
    }
    g_string_append(out,
                    service == AWS_S3 ? "<Error>" : "<ErrorResponse><Error><Type>Sender</Type>");
    xml_append_element(out, "Code", code);
    xml_append_element(out, "Message", text);
    g_string_append(out, service == AWS_S3 ? "</Error>" : "</Error></ErrorResponse>");
}
