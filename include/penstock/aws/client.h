/* One identity's way to AWS. A call is addressed, signed afresh for each attempt and retried; a
 * skewed clock, a bucket in another region and an expired token are put right on the way. Threads
 * share a client. */
#pragma once

#include "penstock/aws/credentials.h"
#include "penstock/aws/endpoint.h"
#include "penstock/codec/xml_tree.h"
#include "penstock/net/http.h"

typedef struct AwsClient AwsClient;

typedef struct {
    const char *region;
    const char *endpoints[AWS_SERVICE_COUNT]; /* NULL for AWS itself */
    S3Style s3_style;
    bool fips;
    bool dual_stack;
    bool anonymous;      /* every call goes unsigned */
    bool requester_pays; /* agrees to the charges of S3 buckets that ask for that */
    HttpSettings http;
    int max_attempts; /* 0 for the default */
    /* The name of a read-only connection: every call that is not marked `harmless` is refused. */
    const char *read_only_name;
} AwsSettings;

/* Takes the provider, which may be NULL when every call is anonymous. */
AwsClient *aws_client_new(const AwsSettings *settings, CredentialProvider *provider);
void aws_client_free(AwsClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AwsClient, aws_client_free)

const AwsSettings *aws_client_settings(const AwsClient *client);
CredentialProvider *aws_client_provider(const AwsClient *client);
/* The region that a bucket has turned out to be in, or else the client's. Borrowed. */
const char *aws_client_bucket_region(AwsClient *client, const char *bucket);

typedef enum {
    AWS_PACE_NORMAL,   /* 60 s an attempt, 120 s in all */
    AWS_PACE_QUICK,    /* 10 s and 30 s: inspection and STS */
    AWS_PACE_TRANSFER, /* cut off only after 60 s without progress */
} AwsPace;

typedef struct {
    AwsService service;
    const char *operation; /* AWS's name for it */
    const char *resource;  /* for errors; S3 calls name their bucket and key without it */
    const char *region;    /* NULL for the client's */
    const char *method;    /* NULL for POST */
    const char *bucket;
    const char *key;
    const Pairs *query;
    const Pairs *headers; /* names in lower case */
    GBytes *body;
    AwsPace pace;
    ByteMeter sent;        /* optional: follows the body on its way */
    bool harmless;         /* changes nothing, or only what the operator has confirmed */
    bool anonymous;        /* sent unsigned */
    bool unsigned_payload; /* S3: a checksum header already covers the body */
    bool stream;           /* leave a successful reply's body unread */
    /* The body is XML, to be parsed. One that is cut short, or whose root is Error, fails the
     * attempt whatever the status. */
    bool xml;
    const char
        *root; /* the name that its root must have, where an empty reply would mean success */
} AwsCall;

typedef struct {
    HttpResponse *http; /* status and headers; with `stream`, the body too */
    GBytes *body;       /* unless `stream`; a NUL follows its end */
    XmlTree *xml;       /* with `xml` */
} AwsReply;

/* Returns a 2xx reply, which must be freed before the client. Any other outcome is an error whose
 * remote code is AWS's, or "HTTP404" and the like for a reply that has none. */
AwsReply *aws_call(AwsClient *client, const AwsCall *call, GCancellable *cancellable,
                   GError **error);
void aws_reply_free(AwsReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AwsReply, aws_reply_free)

/* For a call whose reply says nothing more than that it worked. */
bool aws_call_void(AwsClient *client, const AwsCall *call, GCancellable *cancellable,
                   GError **error);

/* A URL that lets its holder make this call. */
char *aws_presign(AwsClient *client, const AwsCall *call, gint64 lifetime_seconds,
                  GCancellable *cancellable, GError **error);

/* The form protocol of SNS and STS: posts `form` (or NULL) with the call's operation as Action.
 * Returns the reply, whose root holds an element named after the operation: "PublishResult". */
XmlTree *aws_form_call(AwsClient *client, const AwsCall *call, const Pairs *form,
                       GCancellable *cancellable, GError **error);

/* An error from a code and message of AWS's, such as one entry's failure in a batch. */
GError *aws_error_new(const char *code, const char *message, int http_status);

/* A random pause that grows with the number of failures, and is longer after throttling. */
gint64 aws_backoff_ms(int failures, const GError *cause);

/* Unix seconds from an ISO 8601 time in a reply; 0 when it is NULL or no time. */
gint64 aws_parse_time(const char *text);
