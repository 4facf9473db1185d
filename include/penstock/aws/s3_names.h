/* How buckets and objects are spelled. A key is any UTF-8, and is never tidied. */
#pragma once

#include <stdbool.h>

/* Whether it starts with s3://. False for NULL. */
bool s3_is_url(const char *text);
/* "s3://bucket/key" */
char *s3_url(const char *bucket, const char *key);
/* As policies and events name it, in the region's partition. */
char *s3_bucket_arn(const char *region, const char *bucket);

/* The name within a bucket's name, ARN or s3:// URL. */
char *s3_bucket_name(const char *bucket);
/* What follows the bucket and its slash in a name, ARN or URL; NULL without one. Borrowed. */
const char *s3_after_bucket(const char *text);
/* What follows the last slash. Borrowed. */
const char *key_file_name(const char *key);
