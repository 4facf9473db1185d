#include "penstock/aws/sigv4.h"

#include "penstock/base/text.h"

#include <openssl/evp.h>

#define ALGORITHM "AWS4-HMAC-SHA256"

typedef struct {
    char day[sizeof "20270102"];
    char moment[sizeof "20270102T150405Z"];
} Stamp;

static Stamp stamp_of(gint64 unix_seconds) {
    time_t moment = (time_t)unix_seconds;
    struct tm parts = {0};
    gmtime_r(&moment, &parts);
    Stamp stamp = {"", ""};
    strftime(stamp.moment, sizeof stamp.moment, "%Y%m%dT%H%M%SZ", &parts);
    memcpy(stamp.day, stamp.moment, sizeof stamp.day - 1);
    return stamp;
}

void sigv4_append_encoded(GString *out, const char *text, bool keep_slashes) {
    g_string_append_uri_escaped(out, text, keep_slashes ? "/" : NULL, FALSE);
}

char *sigv4_encode_query(const Pairs *query) {
    if (query == NULL || query->count == 0) {
        return g_strdup("");
    }
    /* The order is that of the encoded names, so encoding comes first. */
    g_autoptr(Pairs) encoded = pairs_new();
    PAIRS_FOR_EACH (pair, query) {
        g_autofree char *name = g_uri_escape_string(pair->name, NULL, FALSE);
        g_autoptr(SecretText) value = g_uri_escape_string(pair->value, NULL, FALSE);
        pairs_add(encoded, name, value);
    }
    pairs_sort(encoded);
    GString *out = g_string_new(NULL);
    PAIRS_FOR_EACH (pair, encoded) {
        g_string_append(out, out->len > 0 ? "&" : "");
        g_string_append(g_string_append_c(g_string_append(out, pair->name), '='), pair->value);
    }
    return g_string_free(out, FALSE);
}

static int compare_header_names(const void *left, const void *right) {
    return g_ascii_strcasecmp((*(const Pair *const *)left)->name,
                              (*(const Pair *const *)right)->name);
}

/* Trims, and squeezes each run of white space to one space. */
static void append_header_value(GString *out, const char *value) {
    static const char spaces[] = " \t\r\n";
    for (value += strspn(value, spaces); *value;) {
        size_t word = strcspn(value, spaces);
        g_string_append_len(out, value, (gssize)word);
        value += word + strspn(value + word, spaces);
        if (*value) {
            g_string_append_c(out, ' ');
        }
    }
}

/* Appends the canonical header lines to `block`, and returns the list of their names. */
static char *append_headers(GString *block, const Pairs *headers) {
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new((guint)headers->count);
    PAIRS_FOR_EACH (header, headers) {
        g_ptr_array_add(sorted, (void *)header);
    }
    /* The sort is stable, so repeats of a name stay in the order they are sent in. */
    g_ptr_array_sort(sorted, compare_header_names);
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < sorted->len; i++) {
        const Pair *header = sorted->pdata[i];
        if (i > 0 && compare_header_names(&sorted->pdata[i - 1], &sorted->pdata[i]) == 0) {
            block->str[block->len - 1] = ',';
        } else {
            size_t start = g_string_append(names, i > 0 ? ";" : "")->len;
            g_string_append(names, header->name);
            for (char *letter = names->str + start; *letter; letter++) {
                *letter = g_ascii_tolower(*letter);
            }
            g_string_append_c(g_string_append(block, names->str + start), ':');
        }
        append_header_value(block, header->value);
        g_string_append_c(block, '\n');
    }
    return g_string_free(names, FALSE);
}

static char *scope_of(const SigningRequest *request, const Stamp *stamp) {
    return g_strjoin("/", stamp->day, request->region, request->service, "aws4_request", NULL);
}

/* A key serves for a day, and deriving it costs more than all the rest of a signature. */
typedef struct {
    SecretText *secret_key;
    char *scope;
    EVP_MAC_CTX *mac;
} SigningKey;

static void signing_key_free(void *data) {
    g_autofree SigningKey *key = data;
    secret_text_free(key->secret_key);
    g_free(key->scope);
    EVP_MAC_CTX_free(key->mac);
}

/* A NULL key is the one before. */
static void authenticate(EVP_MAC_CTX *mac, const void *key, size_t key_size, const char *text,
                         guint8 result[SHA256_SIZE]) {
    if (!EVP_MAC_init(mac, key, key_size, NULL) ||
        !EVP_MAC_update(mac, (const guchar *)text, strlen(text)) ||
        !EVP_MAC_final(mac, result, NULL, SHA256_SIZE)) {
        g_error("OpenSSL cannot compute HMAC-SHA256");
    }
}

static SigningKey *signing_key_new(const char *secret_key, const char *scope) {
    EVP_MAC *algorithm = EVP_MAC_fetch(NULL, "HMAC", NULL);
    SigningKey *key = g_new(SigningKey, 1);
    *key = (SigningKey){g_strdup(secret_key), g_strdup(scope), EVP_MAC_CTX_new(algorithm)};
    EVP_MAC_free(algorithm);
    const OSSL_PARAM digest[] = {OSSL_PARAM_utf8_string("digest", "SHA256", 6), OSSL_PARAM_END};
    EVP_MAC_CTX_set_params(key->mac, digest);

    g_autoptr(SecretText) first = g_strconcat("AWS4", secret_key, NULL);
    g_auto(GStrv) parts = g_strsplit(scope, "/", -1);
    guint8 derived[SHA256_SIZE];
    authenticate(key->mac, first, strlen(first), parts[0], derived);
    for (char **part = parts + 1; *part; part++) {
        authenticate(key->mac, derived, sizeof derived, *part, derived);
    }
    EVP_MAC_init(key->mac, derived, sizeof derived, NULL);
    explicit_bzero(derived, sizeof derived);
    return key;
}

static HexDigest sign_text(const char *secret_key, const char *scope, const char *text) {
    static GPrivate latest = G_PRIVATE_INIT(signing_key_free);
    SigningKey *key = g_private_get(&latest);
    if (!key || !g_str_equal(key->secret_key, secret_key) || !g_str_equal(key->scope, scope)) {
        key = signing_key_new(secret_key, scope);
        g_private_replace(&latest, key);
    }
    guint8 signature[SHA256_SIZE];
    authenticate(key->mac, NULL, 0, text, signature);
    return digest_hex(signature, sizeof signature);
}

static HexDigest compute(const SigningRequest *request, const Stamp *stamp, const char *scope,
                         const char *secret_key, char **names) {
    g_autofree char *query = sigv4_encode_query(request->query);
    g_autoptr(GString) block = g_string_sized_new(512);
    *names = append_headers(block, request->headers);
    g_autofree char *canonical = g_strjoin("\n", request->method, request->path, query, block->str,
                                           *names, request->payload_hash, NULL);
    HexDigest hash = digest_sha256_hex(canonical, strlen(canonical));

    g_autofree char *text = g_strjoin("\n", ALGORITHM, stamp->moment, scope, hash.text, NULL);
    return sign_text(secret_key, scope, text);
}

HexDigest sigv4_signature(const SigningRequest *request, const char *secret_key) {
    Stamp stamp = stamp_of(request->time);
    g_autofree char *scope = scope_of(request, &stamp);
    g_autofree char *names = NULL;
    return compute(request, &stamp, scope, secret_key, &names);
}

void sigv4_sign(SigningRequest *request, const Credentials *credentials) {
    Stamp stamp = stamp_of(request->time);
    pairs_add(request->headers, "x-amz-date", stamp.moment);
    pairs_add(request->headers, "x-amz-security-token", credentials->session_token);
    g_autofree char *names = NULL;
    g_autofree char *scope = scope_of(request, &stamp);
    HexDigest signature = compute(request, &stamp, scope, credentials->secret_key, &names);
    g_autoptr(SecretText) authorization =
        g_strconcat(ALGORITHM " Credential=", credentials->access_key, "/", scope,
                    ", SignedHeaders=", names, ", Signature=", signature.text, NULL);
    pairs_add(request->headers, "authorization", authorization);
}

void sigv4_presign(SigningRequest *request, const Credentials *credentials,
                   gint64 lifetime_seconds) {
    Stamp stamp = stamp_of(request->time);
    g_autofree char *scope = scope_of(request, &stamp);
    g_autoptr(GString) block = g_string_new(NULL);
    g_autofree char *names = append_headers(block, request->headers);
    Pairs *query = request->query;
    pairs_add(query, "X-Amz-Algorithm", ALGORITHM);
    pairs_add_printf(query, "X-Amz-Credential", "%s/%s", credentials->access_key, scope);
    pairs_add(query, "X-Amz-Date", stamp.moment);
    pairs_add_printf(query, "X-Amz-Expires", "%" G_GINT64_FORMAT, lifetime_seconds);
    pairs_add(query, "X-Amz-SignedHeaders", names);
    pairs_add(query, "X-Amz-Security-Token", credentials->session_token);
    HexDigest signature = sigv4_signature(request, credentials->secret_key);
    pairs_add(query, "X-Amz-Signature", signature.text);
}
