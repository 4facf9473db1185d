#include "groups.h"
#include "prompt.h"

#include "penstock/aws/config.h"
#include "penstock/service/connections.h"
#include "penstock/service/key_file.h"
#include "penstock/service/validate.h"

typedef struct {
    Connection connection; /* first, so that the offsets in connection_fields hold */
    char *import_csv;
    bool secret_stdin;
    bool session_token_stdin;
    bool kafka_password_stdin;
} Settings;

static const Field secret_flags[] = {
    {.name = "secret_stdin",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(Settings, secret_stdin),
     .help = "Read the secret key, or else the Kafka password, from standard input."},
    {.name = "session_token_stdin",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(Settings, session_token_stdin),
     .help = "Read a session token from the next line."},
    {.name = "kafka_password_stdin",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(Settings, kafka_password_stdin),
     .help = "Read the Kafka password from the next line."},
    {.name = "import_csv",
     .type = FIELD_FILE,
     .offset = offsetof(Settings, import_csv),
     .help = "Take the keys from the IAM console's .csv file."},
};

enum {
    MOST_FLAGS = 48
};

static Field add_flags[MOST_FLAGS];
static Field edit_flags[MOST_FLAGS];

/* A connection's fields are its flags, but for the secrets, which no argument may hold. */
static void derive_flags(Field *flag, bool with_name) {
    FIELDS_FOR_EACH (field, connection_fields) {
        if (field->type != FIELD_SECRET && (with_name || !g_str_equal(field->name, "name"))) {
            *flag = *field;
            flag->required = false;
            flag->shown_when = NULL;
            flag->fallback = NULL;
            flag++;
        }
    }
    memcpy(flag, secret_flags, sizeof secret_flags);
}

__attribute__((constructor)) static void prepare_flags(void) {
    derive_flags(add_flags, false);
    derive_flags(edit_flags, true);
}

static Pairs *changes_asked(const Invocation *invocation, GError **error) {
    const Settings *settings = invocation->settings;
    const GlobalFlags *global = &invocation->global;
    g_autoptr(Pairs) changes =
        pairs_of("profile", global->profile, "region", global->region, "endpoint_url",
                 global->endpoint_url, "ca_bundle", global->ca_bundle, NULL);
    PAIRS_FOR_EACH (flag, invocation->flags) {
        if (fields_find(connection_fields, flag->name)) {
            pairs_set(changes, flag->name, flag->value);
        }
    }
    int ways = !text_is_empty(pairs_get(changes, "access_key")) +
               !text_is_empty(pairs_get(changes, "profile")) + (settings->import_csv != NULL);
    if (ways > 1) {
        fail(error, ERROR_USAGE, "give only one of --access-key, --import-csv and --profile");
        return NULL;
    }
    if (settings->import_csv) {
        g_autoptr(Pairs) keys = key_file_read(settings->import_csv, error);
        if (keys == NULL) {
            return NULL;
        }
        pairs_set(keys, "name", NULL);
        pairs_add_all(changes, keys);
    } else if (settings->connection.access_key && !settings->secret_stdin) {
        fail(error, ERROR_USAGE, "--access-key needs --secret-stdin, and the secret key there");
        return NULL;
    }
    return g_steal_pointer(&changes);
}

static bool read_secret(const Invocation *invocation, Pairs *values, const char *name,
                        GError **error) {
    const Field *field = fields_find(connection_fields, name);
    g_autoptr(Pairs) tidy = connection_tidy(values);
    if (!field_is_shown(connection_fields, field, tidy)) {
        return fail(error, ERROR_USAGE,
                    "a secret on standard input needs its --access-key or --kafka-user");
    }
    g_autoptr(SecretText) secret = prompt_secret_line(field->label, invocation->cancellable, error);
    pairs_set(values, name, secret);
    return secret && (*secret || fail(error, ERROR_USAGE, "standard input holds no %s", name));
}

static bool read_secrets(const Invocation *invocation, Pairs *values, GError **error) {
    const Settings *settings = invocation->settings;
    bool has_key = pairs_get(values, "access_key") && settings->import_csv == NULL;
    return (!settings->secret_stdin ||
            read_secret(invocation, values, has_key ? "secret_key" : "kafka_password", error)) &&
           (!settings->session_token_stdin ||
            read_secret(invocation, values, "session_token", error)) &&
           (!settings->kafka_password_stdin ||
            read_secret(invocation, values, "kafka_password", error));
}

/* A flag that would be dropped, such as --external-id without a role, is a slip worth stopping. */
static bool check_all_apply(const Pairs *values, const Pairs *changes, GError **error) {
    g_autoptr(Pairs) tidy = connection_tidy(values);
    PAIRS_FOR_EACH (change, changes) {
        const Field *field = fields_find(connection_fields, change->name);
        if (*change->value && !field_is_shown(connection_fields, field, tidy)) {
            return fail(error, ERROR_USAGE, "%s applies only with %s", field->name,
                        field->shown_when);
        }
    }
    return true;
}

static bool save(Invocation *invocation, Pairs *values, const Pairs *replaces, GError **error) {
    g_autoptr(Pairs) changes = changes_asked(invocation, error);
    if (changes == NULL) {
        return false;
    }
    connection_change(values, changes);
    if (!check_all_apply(values, changes, error) || !read_secrets(invocation, values, error)) {
        return false;
    }
    if (!connections_save(values, &(SaveOptions){.replaces = replaces}, invocation->cancellable,
                          error)) {
        return fail_within(error, "nothing was saved");
    }
    const char *name = pairs_get(values, "name");
    cli_notice("Saved %s. To try it: penstock connection validate %s", name, name);
    if (pairs_get(changes, "access_key") && !pairs_get(values, "endpoint_url") &&
        aws_variable("AWS_ENDPOINT_URL")) {
        cli_notice("It goes to AWS: keys of its own follow --endpoint-url, not AWS_ENDPOINT_URL.");
    }
    return true;
}

static bool add(Invocation *invocation, GError **error) {
    g_autoptr(Pairs) values = pairs_of("name", invocation->operands[0], NULL);
    return save(invocation, values, NULL, error);
}

static bool edit(Invocation *invocation, GError **error) {
    const char *name = invocation->operands[0];
    if (!connections_is_saved_name(name)) {
        return fail(error, ERROR_USAGE, "%s is not a saved connection", name);
    }
    g_autoptr(Pairs) before = connections_get(name, error);
    g_autoptr(Pairs) values = pairs_copy(before);
    return before && save(invocation, values, before, error);
}

static bool remove_connection(Invocation *invocation, GError **error) {
    if (!connections_remove(invocation->operands[0], invocation->cancellable, error)) {
        return false;
    }
    cli_notice("Removed %s.", invocation->operands[0]);
    return true;
}

static void print_json(const Pairs *values) {
    g_autoptr(Json) object = json_new_object();
    json_add_string(object, "name", pairs_get(values, "name"));
    FIELDS_FOR_EACH (field, connection_fields) {
        if (field->type == FIELD_BOOLEAN && field_is_shown(connection_fields, field, values)) {
            json_add_boolean(object, field->name, connection_is_on(values, field->name));
        } else if (json_get(object, field->name) == NULL) {
            json_add_string(object, field->name, pairs_get(values, field->name));
        }
    }
    cli_print_json(object);
}

static void print_table(void) {
    g_autoptr(GPtrArray) rows = connections_survey(NULL);
    g_autoptr(TextTable) table =
        text_table_new(CHOICES("NAME", "SIGN-IN", "REGION", "SERVER", "ACCESS", "DESCRIPTION"));
    for (guint i = 0; i < rows->len; i++) {
        const Pairs *values = rows->pdata[i];
        g_autofree char *sign_in = connection_describe_sign_in(values);
        const char *cells[] = {pairs_get(values, "name"),
                               sign_in,
                               pairs_get(values, "region"),
                               connection_describe_server(values),
                               connection_is_on(values, "read_only") ? "read-only" : "full",
                               pairs_get(values, "description")};
        if (connections_is_saved_name(cells[0])) {
            text_table_add(table, cells);
        }
    }
    text_table_print(table);
}

static bool list(Invocation *invocation, GError **error) {
    g_autoptr(GPtrArray) saved = connections_list(error);
    if (saved == NULL) {
        return false;
    }
    if (invocation->global.json) {
        for (guint i = 0; i < saved->len; i++) {
            print_json(saved->pdata[i]);
        }
    } else if (saved->len > 0) {
        print_table();
    } else {
        cli_notice("No connections are saved. Add one with 'penstock connection add NAME'.");
    }
    return true;
}

static bool show(Invocation *invocation, GError **error) {
    g_autoptr(Pairs) values = connections_get(invocation->operands[0], error);
    if (values == NULL) {
        return false;
    }
    if (invocation->global.json) {
        print_json(values);
        return true;
    }
    g_autoptr(TextTable) table = text_table_new(CHOICES("", ""));
    text_table_add(table, CHOICES("Name", invocation->operands[0]));
    FIELDS_FOR_EACH (field, connection_fields) {
        bool hidden = field->type == FIELD_SECRET && !field->advanced &&
                      field_is_shown(connection_fields, field, values);
        const char *value = hidden ? "********" : pairs_get(values, field->name);
        if (value && !g_str_equal(field->name, "name")) {
            text_table_add(table, CHOICES(field->label, value));
        }
    }
    text_table_print(table);
    return true;
}

typedef struct {
    bool json;
    size_t printed;
} Report;

static void print_check(const Check *check, bool json) {
    if (json) {
        g_autoptr(Pairs) members =
            pairs_of("check", check->name, "state", check_state_name(check->state), "cause",
                     check->cause, "detail", check->detail, "fix", check->fix, NULL);
        g_autoptr(Json) object = json_from_pairs(members);
        cli_print_json(object);
        return;
    }
    g_autofree char *text = check_describe(check);
    cli_print_lines(text, 0);
}

static void print_finished(const Checklist *checklist, void *data) {
    Report *report = data;
    while (report->printed < checklist->count &&
           checklist->checks[report->printed].state > CHECK_RUNNING) {
        print_check(&checklist->checks[report->printed++], report->json);
    }
}

static bool validate(Invocation *invocation, GError **error) {
    if (invocation->operands[0]) {
        g_free(invocation->global.connection);
        invocation->global.connection = g_strdup(invocation->operands[0]);
    }
    Session *session = cli_session(invocation, error);
    Report report = {.json = invocation->global.json};
    g_autoptr(Checklist) checklist =
        session ? validate_session(session, print_finished, &report, invocation->cancellable, error)
                : NULL;
    if (checklist == NULL) {
        return false;
    }
    print_finished(checklist, &report);
    g_autofree char *summary = checklist_summary(checklist);
    cli_notice("%s", summary);
    return checklist_failure(checklist) == NULL;
}

const Command connection_commands[] = {
    {.name = "connection add",
     .operands = "NAME",
     .summary = "Save a connection",
     .details = "Secrets go to the keyring; if that fails, nothing is saved. With no keys and no "
                "profile, the connection signs in as the AWS CLI would.",
     .example = "penstock connection add prod --import-csv keys.csv --region eu-west-1 --read-only",
     .fields = add_flags,
     .settings_size = sizeof(Settings),
     .run = add},
    {.name = "connection list",
     .summary = "List the saved connections",
     .example = "penstock connection list --json",
     .run = list},
    {.name = "connection show",
     .operands = "NAME",
     .summary = "Show a connection's settings",
     .example = "penstock connection show prod",
     .run = show},
    {.name = "connection validate",
     .operands = "[NAME]",
     .summary = "Try a connection out, changing nothing",
     .details = "Checks reach, clock, credentials, identity and each service. A failure names its "
                "cause and its fix. With no name, it tries what the AWS CLI would use.",
     .example = "penstock connection validate prod",
     .run = validate},
    {.name = "connection edit",
     .operands = "NAME",
     .summary = "Change or rename a connection",
     .details = "Only the settings that are given change. An empty value clears one.",
     .example = "penstock connection edit prod --colour red --no-read-only",
     .fields = edit_flags,
     .settings_size = sizeof(Settings),
     .run = edit},
    {.name = "connection remove",
     .operands = "NAME",
     .summary = "Remove a connection and its secrets",
     .example = "penstock connection remove prod",
     .run = remove_connection},
    {0},
};
