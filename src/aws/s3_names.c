#include "penstock/aws/s3_names.h"

#include "penstock/aws/endpoint.h"

#define SCHEME "s3://"

bool s3_is_url(const char *text) {
    return text && g_str_has_prefix(text, SCHEME);
}

char *s3_url(const char *bucket, const char *key) {
    return g_strconcat(SCHEME, bucket, "/", key, NULL);
}

char *s3_bucket_arn(const char *region, const char *bucket) {
    return g_strdup_printf("arn:%s:s3:::%s", aws_partition(region)->name, bucket);
}

static const char *without_scheme(const char *text) {
    return text + (s3_is_url(text) ? strlen(SCHEME) : 0);
}

char *s3_bucket_name(const char *bucket) {
    g_autoptr(Arn) arn = arn_parse(bucket);
    const char *name = without_scheme(arn ? arn->resource : bucket);
    return g_strndup(name, strcspn(name, "/"));
}

const char *s3_after_bucket(const char *text) {
    const char *slash = strchr(without_scheme(text), '/');
    return slash ? slash + 1 : NULL;
}

const char *key_file_name(const char *key) {
    const char *slash = strrchr(key, '/');
    return slash ? slash + 1 : key;
}
