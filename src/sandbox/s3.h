/* S3's operations. Each runs under the storage lock. */
#pragma once

#include "storage.h"

typedef struct {
    char *bucket_name;
    const char *key;
    Bucket *bucket;
    /* Of the payload, which is checked and summed before the lock is taken. */
    char *etag;
    Pairs *checksums;
} S3Request;

typedef struct {
    const char *name;
    bool (*handle)(Exchange *exchange, S3Request *request);
    const char *root; /* the element round its reply; NULL when it writes none */
} S3Operation;

/* Each ends with {0}. */
extern const S3Operation s3_bucket_operations[];
extern const S3Operation s3_listing_operations[];
extern const S3Operation s3_read_operations[];
extern const S3Operation s3_write_operations[];
extern const S3Operation s3_multipart_operations[];
extern const S3Operation s3_notification_operations[];

/* The request's body as XML; NULL once refused. */
XmlTree *read_document(Exchange *exchange);

/* Decodes an aws-chunked body, and checks the payload against each hash that came with it. */
bool check_payload(Exchange *exchange, S3Request *request);
/* The quoted MD5. */
char *etag_of(GBytes *content);
/* Ignores quotes. "*" matches any. */
bool etag_matches(const char *wanted, const char *etag);
/* "x-amz-checksum-crc32" for "CRC32"; NULL for an algorithm that the sandbox lacks. */
const char *checksum_header(const char *algorithm);
/* "ChecksumCRC32" elements for such headers. */
void reply_checksums(Exchange *exchange, const Pairs *checksums);
char *checksum_of(const char *header, const void *data, size_t size);

/* The object that x-amz-copy-source names, if its conditions hold; NULL once refused. */
const Version *find_copy_source(Exchange *exchange);
/* The request's own object; NULL once refused. */
Version *find_object(Exchange *exchange, const S3Request *request);
/* "bytes=a-b", "bytes=a-" or "bytes=-n". `first` may then lie past the end. */
bool parse_range(const char *text, gint64 size, gint64 *first, gint64 *last);

/* Gives a version the type, metadata and tags of the request. */
bool describe_from_request(Exchange *exchange, Version *version);
bool check_write_conditions(Exchange *exchange, const S3Request *request);
/* Takes the version, stores it and announces `event`, such as "ObjectCreated:Put". */
void store_object(Exchange *exchange, const S3Request *request, Version *version,
                  const char *event);

void announce(Sandbox *sandbox, const Bucket *bucket, const char *event, const char *key,
              const Version *version);
