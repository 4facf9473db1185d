/* Services, partitions, ARNs, and where a request goes. */
#pragma once

#include "penstock/base/error.h"

typedef enum {
    AWS_S3,
    AWS_SQS,
    AWS_SNS,
    AWS_STS,
    AWS_SERVICE_COUNT
} AwsService;

const char *aws_service_name(AwsService service); /* "s3", as it is signed */

typedef struct {
    const char *region_prefix;
    const char *name;   /* in ARNs: "aws-cn" */
    const char *suffix; /* of hosts: "amazonaws.com.cn" */
    const char *dual_stack_suffix;
} AwsPartition;

const AwsPartition *aws_partition(const char *region);
/* Whether the name can safely become part of a host name. */
bool aws_region_is_valid(const char *region);

typedef struct {
    const char *code;
    const char *place;
} AwsRegion;

/* For a picker: those of every partition, ended by {0}. Others work too. */
extern const AwsRegion aws_regions[];

typedef struct {
    char *partition;
    char *service;
    char *region;
    char *account;
    char *resource;
} Arn;

/* NULL when the text is not an ARN. */
Arn *arn_parse(const char *text);
void arn_free(Arn *arn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arn, arn_free)

typedef enum {
    S3_STYLE_AUTO,
    S3_STYLE_PATH,
    S3_STYLE_VIRTUAL
} S3Style;

typedef struct {
    AwsService service;
    const char *region;
    const char *custom_url; /* NULL for AWS itself */
    S3Style style;
    const char *bucket; /* S3; may be NULL */
    const char *key;    /* S3; may be NULL */
    bool fips;
    bool dual_stack;
} EndpointRequest;

typedef struct {
    const char *scheme;
    char *host; /* with a port that is not the default */
    char *path; /* encoded */
} Endpoint;

bool endpoint_resolve(const EndpointRequest *request, Endpoint *endpoint, GError **error);
void endpoint_clear(Endpoint *endpoint);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Endpoint, endpoint_clear)
