/* Setting up objects on `queue_server`, and seeing what its buckets hold. */
#pragma once

#include "flows.h"
#include "queues.h"

#include "penstock/aws/s3.h"

void store_bucket(const char *bucket);
/* Returns the ETag. */
const char *store_with(const char *bucket, const char *key, const char *text, const Pairs *headers);
#define store(bucket, key, text) store_with(bucket, key, text, NULL)

const char *stored_text(const char *bucket, const char *key);
/* In order, joined by spaces. */
const char *stored_keys(const char *bucket);

/* The lines of a scratch file, sorted and joined by spaces; the file is then removed. */
const char *take_lines(const char *name);
