#pragma once

#include "penstock/aws/client.h"

#include <stdatomic.h>

struct AwsClient {
    AwsSettings settings; /* its strings live in `strings` */
    CredentialProvider *provider;
    HttpPool *pool;
    _Atomic gint64 clock_offset;

    GMutex lock;
    GStringChunk *strings;
    GHashTable *bucket_regions;
};

void client_remember_region(AwsClient *client, const char *bucket, const char *region);
