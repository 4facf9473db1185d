/* Each source of credentials, seen by the key that signs a call. One mock on loopback plays STS,
 * SSO, a container's agent and an instance's metadata service. */
#include "../support/keyring.h"
#include "../support/mock.h"

#include "penstock/aws/chain.h"
#include "penstock/aws/sts.h"
#include "penstock/base/files.h"
#include "penstock/base/workers.h"
#include "penstock/service/session.h"

#include <stdatomic.h>
#include <sys/stat.h>

#define SECRET "hush-hush"
#define ROLE "arn:aws:iam::111122223333:role/"
#define KEYS(id) "aws_access_key_id = " id "\naws_secret_access_key = " SECRET "\n"
#define METADATA_KEYS(id)                                                                          \
    "{\"AccessKeyId\":\"" id "\",\"SecretAccessKey\":\"" SECRET "\",\"Token\":\"" SECRET           \
    "-token\","                                                                                    \
    "\"Expiration\":\"2999-01-01T00:00:00Z\"}"
#define ROLES_PATH "/latest/meta-data/iam/security-credentials/"

static Mock *mock;
static atomic_int prompts;
static atomic_bool metadata_has_only_v1;

static char *signer_of(const MockRequest *request) {
    const char *header = pairs_get(request->headers, "authorization");
    const char *start = header ? strchr(header, '=') : NULL;
    return start ? g_strndup(start + 1, strcspn(start + 1, "/")) : g_strdup("nobody");
}

/* The new key tells who asked for which role: "BASE:Admin#1". */
static void play_sts(const MockRequest *request, MockReply *reply) {
    g_autofree char *signer = signer_of(request);
    g_autoptr(GHashTable) form = g_uri_parse_params(request->text, -1, "&", 0, NULL);
    const char *role = g_hash_table_lookup(form, "RoleArn");
    if (role == NULL) {
        g_string_printf(reply->body,
                        "<GetCallerIdentityResponse><GetCallerIdentityResult><Arn>%s</Arn>"
                        "</GetCallerIdentityResult></GetCallerIdentityResponse>",
                        signer);
    } else if (g_str_has_suffix(role, "Forbidden")) {
        mock_reply_error(request, reply, 403, "AccessDenied");
    } else {
        g_string_printf(reply->body,
                        "<%sResponse><%sResult><Credentials><AccessKeyId>%s:%s#%d</AccessKeyId>"
                        "<SecretAccessKey>" SECRET "</SecretAccessKey><SessionToken>" SECRET
                        "-token</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>"
                        "</Credentials></%sResult></%sResponse>",
                        request->operation, request->operation, signer, strrchr(role, '/') + 1,
                        request->number, request->operation, request->operation);
    }
}

static void play_sso(const MockRequest *request, MockReply *reply) {
    if (g_str_equal(request->path, "/token")) {
        bool good = strstr(request->text, "\"refreshToken\":\"" SECRET "-refresh\"");
        mock_reply(reply, good ? 200 : 400, "{\"accessToken\":\"" SECRET "-sso\"}");
    } else if (text_equal(pairs_get(request->headers, "x-amz-sso_bearer_token"), SECRET "-sso")) {
        g_string_printf(reply->body,
                        "{\"roleCredentials\":{\"accessKeyId\":\"SSO:%s:%s\",\"secretAccessKey\":"
                        "\"" SECRET "\",\"sessionToken\":\"t\",\"expiration\":32472144000000}}",
                        pairs_get(request->query, "account_id"),
                        pairs_get(request->query, "role_name"));
    } else {
        reply->status = 401;
    }
}

static void play_metadata(const MockRequest *request, MockReply *reply) {
    bool has_token = text_equal(pairs_get(request->headers, "x-aws-ec2-metadata-token"), "pass");
    if (g_str_equal(request->method, "PUT")) {
        mock_reply(reply, metadata_has_only_v1 ? 405 : 200, "pass");
    } else if (!has_token && !metadata_has_only_v1) {
        reply->status = 401;
    } else {
        mock_reply(reply, 200,
                   g_str_equal(request->path, ROLES_PATH "web") ? METADATA_KEYS("INSTANCE")
                                                                : "web");
    }
}

static void play(const MockRequest *request, MockReply *reply, G_GNUC_UNUSED void *data) {
    g_autofree char *signer = signer_of(request);
    if (g_str_has_prefix(request->path, "/latest/")) {
        play_metadata(request, reply);
    } else if (g_str_equal(request->path, "/container")) {
        bool good = text_equal(pairs_get(request->headers, "authorization"), SECRET "-pod");
        mock_reply(reply, good ? 200 : 403, METADATA_KEYS("CONTAINER"));
    } else if (g_str_equal(request->path, "/token") || g_str_has_prefix(request->path, "/fed")) {
        play_sso(request, reply);
    } else if (strstr(request->text, "Action=")) {
        play_sts(request, reply);
    } else if (request->number >= 3 && g_str_has_suffix(signer, "#1")) {
        mock_reply_error(request, reply, 400, "ExpiredToken");
    }
}

static int set_up(G_GNUC_UNUSED void **state) {
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (g_regex_match_simple("^AWS_|_proxy$", *name, 0, 0)) {
            g_unsetenv(*name);
        }
    }
    files_remove_tree(scratch_path(".aws"));
    mock = mock_start(play, NULL);
    g_setenv("AWS_ENDPOINT_URL", mock_endpoint(mock), TRUE);
    g_setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", mock_endpoint(mock), TRUE);
    credentials_set_mfa_prompt(NULL);
    return 0;
}

static int tear_down(G_GNUC_UNUSED void **state) {
    mock_free(mock);
    return 0;
}

/* The signer, as the real program reports it; or else all that it printed. */
static const char *identity(const char *profile) {
    Outcome outcome = profile ? penstock("connection", "validate", "--profile", profile)
                              : penstock("connection", "validate");
    const char *line = strstr(outcome.out, "ok        Identity     ");
    line = line ? line + strlen("ok        Identity     ") : NULL;
    return line ? keep_text(g_strndup(line, strcspn(line, "\n")))
                : format_text("%s%s", outcome.out, outcome.err);
}

static Session *open_profile(const char *profile) {
    Session *session = NULL;
    MUST(session = session_open_named(format_text("profile:%s", profile), NULL, &must));
    return session;
}

TEST(the_environment_beats_a_profile_unless_one_is_named) {
    scratch_file(".aws/credentials", "[default]\n" KEYS("DEFAULT") "[dev]\n" KEYS("DEV"));
    scratch_file(".aws/config", "[profile dev]\n" KEYS("LOSER") "[profile old]\n" KEYS("OLD"));
    assert_string_equal(identity(NULL), "DEFAULT");
    g_setenv("AWS_PROFILE", "dev", TRUE);
    assert_string_equal(identity(NULL), "DEV");
    g_setenv("AWS_ACCESS_KEY_ID", "VARIABLE", TRUE);
    assert_contains(identity(NULL), "set both");
    g_setenv("AWS_SECRET_ACCESS_KEY", SECRET, TRUE);
    g_setenv("AWS_SESSION_TOKEN", SECRET "-token", TRUE);
    assert_string_equal(identity(NULL), "VARIABLE");
    const MockRequest *request = mock_request(mock, "GetCallerIdentity", 2);
    assert_string_equal(pairs_get(request->headers, "x-amz-security-token"), SECRET "-token");
    assert_string_equal(identity("old"), "OLD");
    assert_contains(identity("dve"), "did you mean 'dev'");
}

TEST(a_credential_process_is_run_and_its_failure_is_final) {
    const char *keys = scratch_file(
        "inputs/my keys.json",
        "{\"Version\":1,\"AccessKeyId\":\"PROCESS\",\"SecretAccessKey\":\"" SECRET "\"}");
    const char *cut = scratch_file("inputs/cut.json", "{\"SecretAccessKey\":\"" SECRET);
    scratch_file(".aws/config",
                 format_text("[profile good]\ncredential_process = cat \"%s\"\n"
                             "[profile cut]\ncredential_process = cat %s\n"
                             "[profile bad]\ncredential_process = sh -c 'echo vault sealed >&2; "
                             "exit 3' " SECRET "\n" KEYS("FALLBACK"),
                             keys, cut));
    assert_string_equal(identity("good"), "PROCESS");
    assert_contains(identity("cut"), "is not JSON");
    assert_contains(identity("bad"), "vault sealed");
}

TEST(a_console_login_is_exported_by_the_aws_cli) {
    const char *script = scratch_file(
        "inputs/bin/aws", "#!/bin/sh\necho '{\"Version\":1,\"AccessKeyId\":\"'\"$2:${5#*=}\"'\","
                          "\"SecretAccessKey\":\"" SECRET "\"}'\n");
    assert_int_equal(chmod(script, 0700), 0);
    g_setenv("PATH", format_text("%s:%s", scratch_path("inputs/bin"), g_getenv("PATH")), TRUE);
    scratch_file(".aws/config", "[profile me]\nlogin_session = arn:aws:iam::1:user/me\n");
    assert_string_equal(identity("me"), "export-credentials:me");
}

TEST(roles_chain_and_carry_their_external_id) {
    scratch_file(".aws/config",
                 "[profile base]\n" KEYS(
                     "BASE") "[profile hop]\nrole_arn = " ROLE "Hop\nsource_profile = base\n"
                             "[profile end]\nrole_arn = " ROLE
                             "End\nsource_profile = hop\nexternal_id = x7\n"
                             "duration_seconds = 900\nrole_session_name = me\n"
                             "[profile no]\nrole_arn = " ROLE "Forbidden\nsource_profile = base\n"
                             "[profile loop]\nrole_arn = " ROLE "Loop\nsource_profile = loop\n");
    assert_string_equal(identity("end"), "BASE:Hop#1:End#2");
    const char *form = mock_request(mock, "AssumeRole", 1)->text;
    assert_contains(form, "DurationSeconds=900&ExternalId=x7");
    assert_contains(form, "RoleSessionName=me");
    assert_contains(identity("no"), "denied role: sts:AssumeRole on " ROLE "Forbidden");
    assert_contains(identity("loop"), "circle");
}

static char *answer_prompt(const char *serial, G_GNUC_UNUSED GCancellable *cancellable,
                           G_GNUC_UNUSED GError **error) {
    prompts++;
    return g_strdup(g_str_equal(serial, "device-1") ? "123456" : "000000");
}

static void call_sts(void *session) {
    g_free(sts_caller_arn(session_client(session), NULL, NULL));
}

TEST(many_threads_share_one_mfa_prompt) {
    scratch_file(".aws/config",
                 "[profile mfa]\n" KEYS("BASE") "role_arn = " ROLE "Admin\n"
                                                "source_profile = mfa\nmfa_serial = device-1\n");
    g_autoptr(Session) session = open_profile("mfa");
    GError *error = NULL;
    assert_null(session_identify(session, NULL, &error));
    assert_error(&error, ERROR_CREDENTIALS, "MFA device device-1");
    credentials_set_mfa_prompt(answer_prompt);
    g_autoptr(Workers) workers = workers_new(16);
    for (int i = 0; i < 16; i++) {
        workers_run(workers, call_sts, session);
    }
    workers_wait(workers);
    assert_int_equal(mock_count(mock, "GetCallerIdentity"), 16);
    assert_int_equal(prompts, 1);
    assert_contains(mock_request(mock, "AssumeRole", 0)->text, "device-1&TokenCode=123456");
}

static void put_five_objects(Session *session) {
    g_autoptr(GBytes) body = g_bytes_new_static("part", 4);
    for (int i = 0; i < 5; i++) {
        AwsCall call = {.service = AWS_S3,
                        .operation = "PutObject",
                        .method = "PUT",
                        .bucket = "bucket",
                        .key = "key",
                        .body = body};
        MUST(aws_call_void(session_client(session), &call, NULL, &must));
    }
    assert_int_equal(mock_count(mock, "PutObject"), 6);
}

TEST(a_role_that_expires_in_a_job_is_assumed_again) {
    scratch_file(".aws/config", "[profile job]\n" KEYS("BASE") "role_arn = " ROLE "Job\n"
                                                               "source_profile = job\n");
    g_autoptr(Session) session = open_profile("job");
    put_five_objects(session);
    assert_int_equal(mock_count(mock, "AssumeRole"), 2);
}

TEST(keys_renewed_in_the_file_are_picked_up_in_a_job) {
    scratch_file(".aws/credentials", "[saml]\n" KEYS("FILE#1"));
    g_autoptr(Session) session = open_profile("saml");
    assert_string_equal(session_identify(session, NULL, NULL), "FILE#1");
    scratch_file(".aws/credentials", "[saml]\n" KEYS("FILE#2"));
    put_five_objects(session);
}

TEST(a_web_identity_is_traded_unsigned) {
    g_setenv("AWS_WEB_IDENTITY_TOKEN_FILE", scratch_path("inputs/jwt"), TRUE);
    assert_contains(identity(NULL), "AWS_ROLE_ARN");
    g_setenv("AWS_ROLE_ARN", ROLE "Pod", TRUE);
    assert_contains(identity(NULL), "no credentials: the web identity token");
    scratch_file("inputs/jwt", SECRET "-jwt\n");
    assert_string_equal(identity(NULL), "nobody:Pod#1");
    assert_true(g_str_has_suffix(mock_request(mock, "AssumeRoleWithWebIdentity", 0)->text,
                                 "WebIdentityToken=" SECRET "-jwt"));
}

static void cache_token(const char *key, const char *token, const char *expiry,
                        const char *refresh) {
    const char *hash = keep_text(g_compute_checksum_for_string(G_CHECKSUM_SHA1, key, -1));
    scratch_file(
        format_text(".aws/sso/cache/%s.json", hash),
        format_text("{\"accessToken\":\"%s\",\"expiresAt\":\"%s\",\"refreshToken\":\"%s\"}", token,
                    expiry, refresh));
}

TEST(an_sso_login_is_used_renewed_or_asked_for) {
    scratch_file(
        ".aws/config",
        "[profile new]\nsso_session = firm\nsso_account_id = 1\nsso_role_name = Dev\n"
        "[sso-session firm]\nsso_start_url = https://firm.invalid\nsso_region = eu-west-1\n"
        "[profile old]\nsso_start_url = https://old.invalid\nsso_region = eu-west-1\n"
        "sso_account_id = 2\nsso_role_name = Ops\n");
    assert_contains(identity("new"), "aws sso login --profile new");
    cache_token("https://old.invalid", SECRET "-sso", "2999-01-01T00:00:00UTC", "");
    assert_string_equal(identity("old"), "SSO:2:Ops");
    cache_token("firm", "stale", "2020-01-01T00:00:00Z", SECRET "-refresh");
    assert_string_equal(identity("new"), "SSO:1:Dev");
    cache_token("firm", "stale", "2020-01-01T00:00:00Z", "spent");
    assert_contains(identity("new"), "expired SSO login");
    cache_token("firm", "revoked", "2999-01-01T00:00:00Z", "");
    assert_contains(identity("new"), "no longer accepted");
}

TEST(a_container_is_asked_directly_with_its_token) {
    g_setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", format_text("%s/container", mock_endpoint(mock)),
             TRUE);
    assert_contains(identity(NULL), "the container's credentials endpoint: access is denied");
    g_setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", scratch_file("inputs/pod", SECRET "-pod\n"),
             TRUE);
    assert_string_equal(identity(NULL), "CONTAINER");

    g_setenv("http_proxy", format_text("127.0.0.1:%d", free_port()), TRUE);
    g_autoptr(Session) session = session_open(NULL, NULL);
    g_autoptr(Credentials) keys = NULL;
    MUST(keys = credential_provider_get(aws_client_provider(session_client(session)), NULL, &must));
    assert_string_equal(keys->session_token, SECRET "-token");
}

/* Only the address is judged here: nothing is sent. */
TEST(a_container_address_must_be_safe) {
    g_setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://elsewhere.invalid/keys", TRUE);
    GError *error = NULL;
    assert_null(container_credentials_url(&error));
    assert_error(&error, ERROR_CREDENTIALS, "must be HTTPS");
}

TEST(an_instance_is_the_last_resort) {
    assert_string_equal(identity(NULL), "INSTANCE");
    scratch_file(".aws/config", "[profile ec2]\nrole_arn = " ROLE "App\n"
                                "credential_source = Ec2InstanceMetadata\n");
    assert_string_equal(identity("ec2"), "INSTANCE:App#1");
    metadata_has_only_v1 = true;
    assert_string_equal(identity(NULL), "INSTANCE");
    g_setenv("AWS_EC2_METADATA_V1_DISABLED", "true", TRUE);
    assert_contains(identity(NULL), "no credentials found");
    metadata_has_only_v1 = false;
    g_setenv("AWS_EC2_METADATA_DISABLED", "true", TRUE);
    assert_contains(identity(NULL), "no credentials found");
}

TEST(no_secret_reached_a_file_or_an_output) {
    assert_never_leaked(SECRET);
}

#define FRESH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        FRESH(the_environment_beats_a_profile_unless_one_is_named),
        FRESH(a_credential_process_is_run_and_its_failure_is_final),
        FRESH(a_console_login_is_exported_by_the_aws_cli),
        FRESH(roles_chain_and_carry_their_external_id),
        FRESH(many_threads_share_one_mfa_prompt),
        FRESH(a_role_that_expires_in_a_job_is_assumed_again),
        FRESH(keys_renewed_in_the_file_are_picked_up_in_a_job),
        FRESH(a_web_identity_is_traded_unsigned),
        FRESH(an_sso_login_is_used_renewed_or_asked_for),
        FRESH(a_container_is_asked_directly_with_its_token),
        FRESH(a_container_address_must_be_safe),
        FRESH(an_instance_is_the_last_resort),
        cmocka_unit_test(no_secret_reached_a_file_or_an_output),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
