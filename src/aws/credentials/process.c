/* credential_process: a program that prints keys. */
#include "sources.h"

/* It gets no standard input, which belongs to the screens or to the job. */
static SecretText *run(char **words, GCancellable *cancellable, GError **error) {
    g_autoptr(GSubprocess) child =
        g_subprocess_newv((const char *const *)words,
                          G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, error);
    g_autoptr(SecretText) output = NULL;
    g_autoptr(SecretText) complaint = NULL;
    if (child == NULL) {
        return NULL;
    }
    if (!g_subprocess_communicate_utf8(child, NULL, cancellable, &output, &complaint, error)) {
        g_subprocess_force_exit(child);
        return NULL;
    }
    if (!g_subprocess_get_successful(child)) {
        const char *last_line = strrchr(g_strstrip(complaint), '\n');
        fail(error, ERROR_CREDENTIALS, "it failed%s%.300s", *complaint ? ": " : "",
             last_line ? last_line + 1 : complaint);
        return NULL;
    }
    return g_steal_pointer(&output);
}

static Credentials *fetch(void *words, GCancellable *cancellable, GError **error) {
    g_autoptr(SecretText) output = run(words, cancellable, error);
    g_autoptr(SecretJson) reply = secret_json_parse(output, error);
    Credentials *credentials = NULL;
    if (reply && !text_equal(json_number(json_get(reply, "Version")), "1")) {
        fail(error, ERROR_CREDENTIALS, "what it gave lacks \"Version\": 1");
    } else {
        credentials = source_credentials(reply, "SessionToken", error);
    }
    if (credentials == NULL) {
        /* Only the program is named: its arguments may hold a secret. */
        fail_within(error, "the credential process %s", *(char **)words);
    }
    return credentials;
}

CredentialProvider *credential_provider_new_process(const char *command, const char *profile) {
    GStrv words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL)) {
        return credential_provider_new_failing(
            "the credential_process of profile '%s' has a quote that is not closed", profile);
    }
    g_autofree char *origin = g_strconcat("the credential process of profile ", profile, NULL);
    return credential_provider_new(origin, fetch, words, (GDestroyNotify)g_strfreev);
}
