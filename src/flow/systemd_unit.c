#include "penstock/flow/deploy.h"

#include "penstock/base/text.h"
#include "penstock/service/connections.h"

/* Where the shell's settings are not secret, the unit carries them over. */
static const char *const carried_variables[] = {"XDG_CONFIG_HOME",
                                                "XDG_STATE_HOME",
                                                "AWS_PROFILE",
                                                "AWS_REGION",
                                                "AWS_DEFAULT_REGION",
                                                "AWS_CONFIG_FILE",
                                                "AWS_SHARED_CREDENTIALS_FILE",
                                                "AWS_CA_BUNDLE",
                                                "AWS_ENDPOINT_URL",
                                                "AWS_ENDPOINT_URL_S3",
                                                "AWS_ENDPOINT_URL_SQS",
                                                "AWS_ENDPOINT_URL_SNS",
                                                "AWS_ENDPOINT_URL_STS",
                                                NULL};

/* For a setting that runs to the end of its line, where a last backslash would join the next. */
static void append_plain(GString *unit, const char *setting, const char *value) {
    g_autofree char *escaped = text_escape(value, -1);
    g_autoptr(GString) text = g_string_new(escaped);
    g_string_replace(text, "%", "%%", 0);
    g_string_append_printf(unit, "%s=%s%s\n", setting, text->str,
                           g_str_has_suffix(escaped, "\\") ? "\\" : "");
}

static void append_word(GString *unit, const char *word, bool expands_variables) {
    if (*word && word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/.,:=_-")] == '\0') {
        g_string_append(unit, word);
        return;
    }
    g_autofree char *escaped = g_strescape(word, NULL);
    g_autoptr(GString) text = g_string_new(escaped);
    g_string_replace(text, "%", "%%", 0);
    g_string_replace(text, "$", expands_variables ? "$$" : "$", 0);
    g_string_append_printf(unit, "\"%s\"", text->str);
}

static void append_environment(GString *unit) {
    for (const char *const *name = carried_variables; *name; name++) {
        if (!text_is_empty(g_getenv(*name))) {
            g_autofree char *setting = g_strjoin("=", *name, g_getenv(*name), NULL);
            append_word(g_string_append(unit, "Environment="), setting, false);
            g_string_append_c(unit, '\n');
        }
    }
}

static void append_credential(GString *unit, const char *connection, const char *field) {
    g_autofree char *id = g_strjoin(".", connection, field, NULL);
    g_autofree char *path = g_strconcat("/etc/credstore.encrypted/", id, NULL);
    g_autofree char *quoted = g_shell_quote(path);
    g_autofree char *shown = text_escape(quoted, -1);
    g_autofree char *setting = g_strjoin(":", id, path, NULL);
    g_string_append_printf(unit,
                           "# A service has no keyring. Type the %s into:\n"
                           "#   systemd-ask-password -n | sudo systemd-creds encrypt - %s\n",
                           field, shown);
    append_plain(unit, "LoadCredentialEncrypted", setting);
}

static bool append_sign_in(GString *unit, const char *name, GError **error) {
    if (name == NULL) {
        g_string_append(
            unit,
            "# Signs in as the AWS CLI would: with a profile in ~/.aws, or this machine's role.\n");
        return true;
    }
    g_autoptr(Pairs) values = connections_get(name, error);
    g_autoptr(Connection) connection = values ? connection_new(values, error) : NULL;
    if (connection && connection->access_key) {
        append_credential(unit, name, "secret_key");
    }
    if (connection && connection->kafka_user) {
        append_credential(unit, name, "kafka_password");
    }
    return connection != NULL;
}

static bool append_sign_ins(GString *unit, const Flow *flow, const char *usual, GError **error) {
    g_autoptr(Pairs) seen = pairs_new();
    const GPtrArray *steps = flow_steps(flow);
    for (guint i = 0; i < steps->len; i++) {
        const char *name = step_connection_name(steps->pdata[i]);
        name = name ? name : usual;
        if (step_type(steps->pdata[i])->connects && pairs_get(seen, name ? name : "") == NULL) {
            pairs_add(seen, name ? name : "", "");
            if (!append_sign_in(unit, name, error)) {
                return false;
            }
        }
    }
    return true;
}

char *flow_unit(const Flow *flow, const UnitOptions *options, GError **error) {
    g_autoptr(GString) unit = g_string_new("[Unit]\n");
    g_autofree char *description = g_strconcat("Penstock flow ", flow_name(flow), NULL);
    append_plain(unit, "Description", description);
    g_string_append(unit,
                    "Wants=network-online.target\nAfter=network-online.target\n\n[Service]\n");
    g_string_append(unit, options->bounded ? "Type=oneshot\n" : "Type=exec\n");
    g_autofree char *folder = g_get_current_dir();
    append_plain(unit, "User", g_get_user_name());
    append_plain(unit, "WorkingDirectory", folder);
    append_environment(unit);
    if (!append_sign_ins(unit, flow, options->connection, error)) {
        return NULL;
    }
    g_string_append(unit, "ExecStart=");
    for (const char *const *word = options->command; *word; word++) {
        append_word(unit, *word, true);
        g_string_append_c(unit, word[1] ? ' ' : '\n');
    }
    if (!options->bounded) {
        g_string_append(unit, "Restart=on-failure\nRestartSec=10\n# A bad flow file will not mend "
                              "itself.\nRestartPreventExitStatus=2\n");
    }
    g_string_append(
        unit, "TimeoutStopSec=150\nNoNewPrivileges=yes\n\n[Install]\nWantedBy=multi-user.target\n");
    return g_string_free(g_steal_pointer(&unit), FALSE);
}
