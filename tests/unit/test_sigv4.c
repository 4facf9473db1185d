#include "../support/testing.h"

#include "penstock/aws/client.h"
#include "penstock/aws/sigv4.h"
#include "penstock/data/json.h"

typedef struct {
    const char *method;
    const char *path;
    Pairs *query;
    Pairs *headers;
    const char *body;
} Example;

/* Penstock only ever sends "/" to the services that tidy paths, so the signer leaves that out. */
static char *tidy_path(const char *path) {
    g_autofree char *rooted = g_strconcat("///", path, NULL);
    g_autofree char *tidy = g_canonicalize_filename(rooted, "/");
    bool slash = g_str_has_suffix(path, "/") && !g_str_has_suffix(tidy, "/");
    return g_strconcat(tidy, slash ? "/" : "", NULL);
}

static void read_target(Example *example, const char *target, bool normalize) {
    g_auto(GStrv) parts = g_strsplit(target, "?", 2);
    GString *path = g_string_new(NULL);
    sigv4_append_encoded(path, normalize ? keep_text(tidy_path(parts[0])) : parts[0], true);
    example->path = keep_text(g_string_free(path, FALSE));
    GUriParamsIter parameters;
    g_uri_params_iter_init(&parameters, parts[1] ? parts[1] : "", -1, "&", G_URI_PARAMS_NONE);
    char *name = NULL;
    char *value = NULL;
    while (g_uri_params_iter_next(&parameters, &name, &value, NULL)) {
        pairs_add(example->query, keep_text(name), keep_text(value));
    }
}

static Example read_example(const char *folder, bool normalize) {
    Example example = {.query = pairs_new(), .headers = pairs_new()};
    g_auto(GStrv) halves =
        g_strsplit(file_content(format_text("%s/request.txt", folder)), "\n\n", 2);
    example.body = format_text("%s", halves[1] ? halves[1] : "");
    g_autoptr(GString) head = g_string_new(halves[0]);
    g_string_replace(head, "\n ", " ", 0);
    g_auto(GStrv) lines = g_strsplit(head->str, "\n", -1);
    *strrchr(lines[0], ' ') = '\0';
    g_auto(GStrv) first = g_strsplit(lines[0], " ", 2);
    example.method = format_text("%s", first[0]);
    read_target(&example, first[1], normalize);
    for (char **line = lines + 1; *line && **line; line++) {
        g_auto(GStrv) header = g_strsplit(*line, ":", 2);
        pairs_add(example.headers, header[0], header[1]);
    }
    return example;
}

static void check_example(const char *folder, bool presigned) {
    g_autoptr(Json) context =
        json_parse(file_content(format_text("%s/context.json", folder)), -1, NULL);
    const Json *keys = json_get(context, "credentials");
    bool omit_token = json_is_true(json_get(context, "omit_session_token"));
    g_autoptr(Credentials) credentials = credentials_new(
        json_get_string(keys, "access_key_id"), json_get_string(keys, "secret_access_key"),
        omit_token ? NULL : json_get_string(keys, "token"), 0);
    Example example = read_example(folder, json_is_true(json_get(context, "normalize")));
    HexDigest hash = digest_sha256_hex(example.body, strlen(example.body));
    SigningRequest request = {example.method,
                              example.path,
                              example.query,
                              example.headers,
                              hash.text,
                              json_get_string(context, "region"),
                              json_get_string(context, "service"),
                              aws_parse_time(json_get_string(context, "timestamp"))};
    const char *signature = NULL;
    if (presigned) {
        sigv4_presign(&request, credentials,
                      json_integer(json_get(context, "expiration_in_seconds"), 0));
        signature = pairs_get(example.query, "X-Amz-Signature");
    } else {
        pairs_add(example.headers, "x-amz-content-sha256",
                  json_is_true(json_get(context, "sign_body")) ? hash.text : NULL);
        sigv4_sign(&request, credentials);
        signature = strrchr(pairs_get(example.headers, "authorization"), '=') + 1;
    }
    const char *wanted =
        file_content(format_text("%s/%s-signature.txt", folder, presigned ? "query" : "header"));
    if (!g_str_has_prefix(wanted, signature)) {
        fail_msg("%s (%s): got %s, expected %s", folder, presigned ? "query" : "header", signature,
                 wanted);
    }
    pairs_free(example.query);
    pairs_free(example.headers);
}

TEST(the_public_suite_passes_in_both_forms) {
    const char *suite = public_data("sigv4/v4");
    g_autoptr(GDir) folders = g_dir_open(suite, 0, NULL);
    int count = 0;
    for (const char *name = NULL; (name = g_dir_read_name(folders)); count++) {
        check_example(format_text("%s/%s", suite, name), false);
        check_example(format_text("%s/%s", suite, name), true);
    }
    assert_int_equal(count, 38);
}

TEST(a_query_is_sorted_by_encoded_name_and_then_value) {
    g_autoptr(Pairs) query =
        pairs_of("Param-3", "c", "Param", "b b", "Param", "a+/", "uploads", "", NULL);
    assert_string_equal(keep_text(sigv4_encode_query(query)),
                        "Param=a%2B%2F&Param=b%20b&Param-3=c&uploads=");
}

TEST(encoding_round_trips_any_bytes) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 500; round++) {
        char text[32] = "";
        for (int i = g_rand_int_range(random, 0, 31); i > 0; i--) {
            text[strlen(text)] = (char)g_rand_int_range(random, 1, 256);
        }
        g_autoptr(GString) encoded = g_string_new(NULL);
        sigv4_append_encoded(encoded, text, false);
        assert_int_equal(strspn(encoded->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.~%"),
                         encoded->len);
        assert_string_equal(keep_text(g_uri_unescape_string(encoded->str, NULL)), text);
    }
}

static const char *address(const char *region, const char *custom, const char *bucket,
                           const char *key) {
    g_auto(Endpoint) endpoint = {0};
    MUST(endpoint_resolve(&(EndpointRequest){.service = AWS_S3,
                                             .region = region,
                                             .custom_url = custom,
                                             .bucket = bucket,
                                             .key = key},
                          &endpoint, &must));
    return format_text("%s://%s%s", endpoint.scheme, endpoint.host, endpoint.path);
}

TEST(keys_are_encoded_once_and_never_tidied) {
    assert_string_equal(address("eu-west-1", NULL, "shop", "a//../b c+%"),
                        "https://shop.s3.eu-west-1.amazonaws.com/a//../b%20c%2B%25");
    assert_string_equal(address("cn-north-1", NULL, "a.b", "/x"),
                        "https://s3.cn-north-1.amazonaws.com.cn/a.b//x");
    assert_string_equal(address("us-east-1", "http://[::1]:9000/", "shop", NULL),
                        "http://[::1]:9000/shop");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_public_suite_passes_in_both_forms),
        cmocka_unit_test(a_query_is_sorted_by_encoded_name_and_then_value),
        cmocka_unit_test(encoding_round_trips_any_bytes),
        cmocka_unit_test(keys_are_encoded_once_and_never_tidied),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
