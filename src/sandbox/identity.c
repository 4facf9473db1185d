/* Who is calling: the check of a request's signature, and STS. */
#include "exchange.h"

#include "penstock/aws/client.h"
#include "penstock/aws/sigv4.h"

#include <openssl/crypto.h>

enum {
    LONGEST_SKEW_SECONDS = 15 * 60,
    LONGEST_PRESIGNED_SECONDS = 7 * 24 * 3600,
};

/* The parts of X-Amz-Credential. */
enum {
    SCOPE_KEY,
    SCOPE_DAY,
    SCOPE_REGION,
    SCOPE_SERVICE,
    SCOPE_PARTS = 5
};

/* What the request says of itself, from its Authorization header or its query. */
typedef struct {
    bool presigned;
    GStrv scope;
    GStrv header_names;
    char *signature;
    gint64 time;
} Claim;

static void claim_clear(Claim *claim) {
    g_strfreev(claim->scope);
    g_strfreev(claim->header_names);
    g_free(claim->signature);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Claim, claim_clear)

static char *claimed(const Exchange *exchange, bool presigned, const char *name) {
    g_autofree char *label =
        presigned ? g_strconcat("X-Amz-", name, NULL) : g_strconcat(name, "=", NULL);
    const char *found = presigned ? pairs_get(exchange->query, label)
                                  : strstr(exchange_header(exchange, "authorization"), label);
    found = found ? found + (presigned ? 0 : strlen(label)) : "";
    return g_strndup(found, strcspn(found, ", "));
}

static bool read_claim(Exchange *exchange, Claim *claim) {
    bool is_s3 = exchange->service == AWS_S3;
    claim->presigned = pairs_get(exchange->query, "X-Amz-Signature") != NULL;
    if (!claim->presigned && exchange_header(exchange, "authorization") == NULL) {
        return refuse(exchange, 403, is_s3 ? "AccessDenied" : "MissingAuthenticationToken",
                      "The sandbox serves only requests signed with Signature Version 4");
    }
    g_autofree char *scope = claimed(exchange, claim->presigned, "Credential");
    g_autofree char *names = claimed(exchange, claim->presigned, "SignedHeaders");
    claim->scope = g_strsplit(scope, "/", -1);
    claim->header_names = g_strsplit(names, ";", -1);
    claim->signature = claimed(exchange, claim->presigned, "Signature");
    claim->time = aws_parse_time(claim->presigned ? pairs_get(exchange->query, "X-Amz-Date")
                                                  : exchange_header(exchange, "x-amz-date"));
    if (g_strv_length(claim->scope) != SCOPE_PARTS || claim->time == 0 ||
        !g_strv_contains((const char *const *)claim->header_names, "host")) {
        return refuse(exchange, 400, is_s3 ? "AuthorizationHeaderMalformed" : "IncompleteSignature",
                      "A signature needs a credential scope, a date and a signed host");
    }
    return text_equal(claim->scope[SCOPE_KEY], exchange->sandbox->access_key) ||
           refuse(exchange, 403, is_s3 ? "InvalidAccessKeyId" : "InvalidClientTokenId",
                  "The access key is not the sandbox's");
}

static bool check_time(Exchange *exchange, const Claim *claim) {
    gint64 age = g_get_real_time() / G_USEC_PER_SEC - claim->time;
    if (!claim->presigned) {
        return ABS(age) <= LONGEST_SKEW_SECONDS ||
               refuse(exchange, 403,
                      exchange->service == AWS_S3 ? "RequestTimeTooSkewed" : "RequestExpired",
                      "The request's time is more than 15 minutes from the server's");
    }
    gint64 lifetime = pairs_get_integer(exchange->query, "X-Amz-Expires", -1);
    if (lifetime < 0 || lifetime > LONGEST_PRESIGNED_SECONDS) {
        return refuse(exchange, 400, "AuthorizationQueryParametersError",
                      "X-Amz-Expires must be at most 604800 seconds");
    }
    return (age <= lifetime && age >= -LONGEST_SKEW_SECONDS) ||
           refuse(exchange, 403, "AccessDenied", "Request has expired");
}

static bool gather_signed_headers(Exchange *exchange, const Claim *claim, Pairs *headers) {
    PAIRS_FOR_EACH (header, exchange->headers) {
        if (g_strv_contains((const char *const *)claim->header_names, header->name)) {
            pairs_add(headers, header->name, header->value);
        } else if (exchange->service == AWS_S3 && g_str_has_prefix(header->name, "x-amz-")) {
            return refuse(exchange, 403, "AccessDenied", "The header %s is not signed",
                          header->name);
        }
    }
    return true;
}

bool check_signature(Exchange *exchange) {
    g_auto(Claim) claim = {0};
    g_autoptr(Pairs) headers = pairs_new();
    if (!read_claim(exchange, &claim) || !check_time(exchange, &claim) ||
        !gather_signed_headers(exchange, &claim, headers)) {
        return false;
    }
    /* S3 signs the hash that the client declares; the payload is checked against it afterwards. */
    HexDigest body_hash = {0};
    const char *payload_hash = body_hash.text;
    if (exchange->service != AWS_S3) {
        body_hash = digest_sha256_hex(g_bytes_get_data(exchange->body, NULL),
                                      g_bytes_get_size(exchange->body));
    } else {
        payload_hash = claim.presigned ? SIGV4_UNSIGNED_PAYLOAD
                                       : exchange_header(exchange, "x-amz-content-sha256");
    }
    if (payload_hash == NULL) {
        return refuse(exchange, 400, "InvalidRequest",
                      "The header x-amz-content-sha256 is missing");
    }
    pairs_set(exchange->query, "X-Amz-Signature", NULL);
    SigningRequest request = {.method = exchange->method,
                              .path = exchange->encoded_path,
                              .query = exchange->query,
                              .headers = headers,
                              .payload_hash = payload_hash,
                              .region = claim.scope[SCOPE_REGION],
                              .service = claim.scope[SCOPE_SERVICE],
                              .time = claim.time};
    HexDigest expected = sigv4_signature(&request, exchange->sandbox->secret_key);
    if (strlen(claim.signature) != strlen(expected.text) ||
        CRYPTO_memcmp(claim.signature, expected.text, strlen(expected.text)) != 0) {
        return refuse(exchange, 403, "SignatureDoesNotMatch",
                      "The request's signature is not the one that the sandbox calculated");
    }
    return text_equal(request.service, aws_service_name(exchange->service)) ||
           refuse(exchange, 400, "InvalidAction", "The sandbox does not serve this %s request",
                  request.service);
}

bool serve_sts(Exchange *exchange) {
    if (!text_equal(exchange->operation, "GetCallerIdentity")) {
        return refuse(exchange, 400, "InvalidAction",
                      "Of STS, the sandbox serves only GetCallerIdentity");
    }
    reply_open(exchange, "GetCallerIdentityResponse");
    reply_open(exchange, "GetCallerIdentityResult");
    reply_text(exchange, "Arn", "arn:aws:iam::" SANDBOX_ACCOUNT ":user/sandbox");
    reply_text(exchange, "UserId", "AIDAPENSTOCKSANDBOX00");
    reply_text(exchange, "Account", SANDBOX_ACCOUNT);
    reply_close(exchange, "GetCallerIdentityResult");
    reply_close(exchange, "GetCallerIdentityResponse");
    return true;
}
