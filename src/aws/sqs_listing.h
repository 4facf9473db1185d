#pragma once

#include "penstock/aws/sqs.h"

typedef struct {
    const char *operation;
    const char *member;    /* of the reply, that holds the URLs */
    const char *queue_url; /* may be NULL, as may the next */
    const char *prefix;
} UrlListing;

/* Queue URLs, from every page. */
GStrv sqs_list_urls(AwsClient *client, const UrlListing *listing, GCancellable *cancellable,
                    GError **error);
