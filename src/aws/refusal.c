#include "refusal.h"

#include "penstock/base/text.h"
#include "penstock/data/json.h"

typedef struct {
    const char *codes; /* each with a space before and after it */
    ErrorCode meaning;
    const char *fix;
} KnownError;

static const KnownError known_errors[] = {
    {" Throttling ThrottlingException ThrottledException RequestThrottled Throttled SlowDown"
     " RequestThrottledException TooManyRequestsException RequestLimitExceeded KMSThrottling"
     " BandwidthLimitExceeded LimitExceededException KmsThrottled KMS.ThrottlingException ",
     ERROR_THROTTLED, NULL},
    {" RequestTimeout RequestTimeoutException PriorRequestNotComplete InternalError InternalFailure"
     " ServiceUnavailable IDPCommunicationError ConditionalRequestConflict OperationAborted"
     " BadDigest XAmzContentSHA256Mismatch XAmzContentChecksumMismatch IncompleteBody ",
     ERROR_RETRY, NULL},
    {" SignatureDoesNotMatch InvalidSignatureException ", ERROR_CREDENTIALS,
     "the secret key is wrong for this access key"},
    {" InvalidAccessKeyId InvalidClientTokenId UnrecognizedClientException InvalidToken"
     " InvalidSecurity InvalidTokenId ",
     ERROR_CREDENTIALS, "the server does not know this access key or session token"},
    {" ExpiredToken ExpiredTokenException TokenRefreshRequired ", ERROR_EXPIRED,
     "sign in again for fresh credentials"},
    {" AccessDenied AccessDeniedException AuthorizationError ", ERROR_DENIED,
     "check the policies of this identity and of the resource"},
    {" QueueDoesNotExist AWS.SimpleQueueService.NonExistentQueue ", ERROR_MISSING,
     "check the queue's name and region"},
    {" NoSuchBucket NoSuchKey NoSuchVersion NoSuchUpload NotFound ResourceNotFoundException ",
     ERROR_MISSING, NULL},
    {" QueueNameExists QueueAlreadyExists BucketAlreadyExists BucketAlreadyOwnedByYou ",
     ERROR_CONFLICT, NULL},
    {" InvalidObjectState ", ERROR_FAILED, "the object is archived, and must be restored first"},
    {" NotImplemented InvalidAction UnknownOperationException UnsupportedOperation ",
     ERROR_UNSUPPORTED, NULL},
};

static const KnownError *find_known(const char *code) {
    g_autofree char *word = g_strconcat(" ", code, " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(known_errors); i++) {
        if (strstr(known_errors[i].codes, word)) {
            return &known_errors[i];
        }
    }
    return NULL;
}

/* For an error with no code, or one that is not in the table. */
typedef struct {
    ErrorCode meaning;
    const char *cause;
} StatusMeaning;

static StatusMeaning meaning_of_status(int status) {
    switch (status) {
    case 301:
    case 302:
    case 307:
    case 308:
        return (StatusMeaning){ERROR_FAILED,
                               "the server redirects elsewhere; check the endpoint and region"};
    case 400:
    case 413:
    case 416:
        return (StatusMeaning){ERROR_INVALID, "the request was refused"};
    case 401:
    case 403:
        return (StatusMeaning){ERROR_DENIED, "access is denied"};
    case 404:
        return (StatusMeaning){ERROR_MISSING, "it does not exist"};
    case 407:
        return (StatusMeaning){ERROR_PROXY, "the proxy wants a login"};
    case 409:
    case 412:
        return (StatusMeaning){ERROR_CONFLICT, "it has changed meanwhile"};
    case 429:
        return (StatusMeaning){ERROR_THROTTLED, "too many requests"};
    case 501:
        return (StatusMeaning){ERROR_UNSUPPORTED, "the server does not offer this"};
    default:
        /* An error inside a 200 counts as the server's own fault. */
        return (StatusMeaning){status >= 500 || status < 300 ? ERROR_RETRY : ERROR_FAILED,
                               "the server failed"};
    }
}

GError *aws_error_new(const char *code, const char *message, int http_status) {
    g_autofree char *name =
        text_is_empty(code) ? g_strdup_printf("HTTP%d", http_status) : g_strdup(code);
    const KnownError *known = find_known(name);
    StatusMeaning general = meaning_of_status(http_status);
    /* Some servers quote the signed request, session token included, after a line break. */
    message = text_is_empty(message) ? general.cause : message;
    g_autofree char *cause = g_strndup(message, MIN(strcspn(message, "\n"), 1000));
    if (g_str_has_suffix(cause, ".")) {
        cause[strlen(cause) - 1] = '\0';
    }
    const char *fix = known ? known->fix : NULL;
    GError *error = NULL;
    fail(&error, known ? known->meaning : general.meaning, "%s (%s)%s%s", cause, name,
         fix ? "; " : "", fix ? fix : "");
    error_set_remote_code(error, name);
    return error;
}

static GError *read_json_error(const Json *json, const HttpResponse *response) {
    const char *type = json_get_string(json, "__type");
    const char *message = json_get_string(json, "message");
    const char *legacy = pairs_get(http_headers(response), "x-amzn-query-error");
    g_autofree char *legacy_code = legacy ? g_strndup(legacy, strcspn(legacy, ";")) : NULL;
    const char *code = type && strchr(type, '#') ? strchr(type, '#') + 1 : type;
    return aws_error_new(code ? code : legacy_code,
                         message ? message : json_get_string(json, "Message"),
                         http_status(response));
}

static const XmlElement *find_xml_error(const XmlTree *tree) {
    const XmlElement *nested = xml_find(tree, "Error");
    nested = nested ? nested : xml_find(tree, "Errors/Error");
    return nested ? nested : tree;
}

void refusal_read(Refusal *refusal, const HttpResponse *response, GBytes *body) {
    const Pairs *headers = http_headers(response);
    const char *region = pairs_get(headers, "x-amz-bucket-region");
    g_autoptr(Json) json = json_parse_bytes(body, NULL);
    g_autoptr(XmlTree) tree = json ? NULL : xml_parse(body, NULL);
    const XmlElement *details = find_xml_error(tree);
    refusal->error = json ? read_json_error(json, response)
                          : aws_error_new(xml_text(details, "Code"), xml_text(details, "Message"),
                                          http_status(response));
    region = region ? region : xml_text(details, "Region");
    refusal->region = aws_region_is_valid(region) ? g_strdup(region) : NULL;
    refusal->server_time = http_parse_date(pairs_get(headers, "date"));
}

void refusal_clear(Refusal *refusal) {
    g_clear_error(&refusal->error);
    g_clear_pointer(&refusal->region, g_free);
}
