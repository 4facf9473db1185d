#include "penstock/service/connection.h"

#include "penstock/base/text.h"

#define HOST_AND_PORT "([\\w.-]+|\\[[0-9a-f:.]+\\]):\\d{1,5}"

/* No complaint quotes the value, which may be a secret pasted into the wrong place. */
static const struct {
    const char *field;
    const char *pattern;
    const char *complaint;
} shapes[] = {
    {"name", "^[^-:/\\p{C}][^:/\\p{C}]{0,63}$",
     "use at most 64 characters, with no ':' or '/', and no '-' first"},
    {"colour", "^(red|green|orange|yellow|blue|magenta|cyan)$",
     "use red, green, orange, yellow, blue, magenta or cyan"},
    {"access_key", "^[^\\s/,\\p{C}]+$", "an access key ID holds no space, comma or slash"},
    {"region", "^[a-z0-9_-]{1,63}$", "write a region's code, such as eu-west-1"},
    {"endpoint_url", "^https?://[^\\s/@?#]+(/[^\\s?#]*)?$",
     "write https://HOST[:PORT] or http://HOST[:PORT], with no login or query"},
    {"proxy", "^(https?://)?" HOST_AND_PORT "/?$",
     "write HOST:PORT; a proxy with a login goes in https_proxy, so that it is never saved"},
    {"role_arn", "^arn:[\\w-]+:[\\w-]+:[\\w-]*:\\w*:role/\\S+$",
     "write a role's ARN, such as arn:aws:iam::123456789012:role/NAME"},
    {"kafka_brokers", "^" HOST_AND_PORT "( *, *" HOST_AND_PORT ")*$",
     "write HOST:PORT, with commas between several"},
};

static bool has(const Pairs *values, const char *name) {
    return !text_is_empty(pairs_get(values, name));
}

static const char *implied_sign_in(const Pairs *values) {
    if (has(values, "access_key")) {
        return "keys";
    }
    return has(values, "profile") ? "profile" : NULL;
}

static const char *implied_type(const Pairs *values) {
    static const char *const aws_only[] = {"access_key", "profile", "region", "endpoint_url",
                                           "role_arn",   "bucket",  "queue",  "topic"};
    bool kafka = has(values, "kafka_brokers");
    for (size_t i = 0; kafka && i < G_N_ELEMENTS(aws_only); i++) {
        if (has(values, aws_only[i])) {
            return "both";
        }
    }
    return kafka ? "kafka" : "aws";
}

static void set_unless_present(Pairs *values, const char *name, const char *value) {
    if (!has(values, name)) {
        pairs_set(values, name, value);
    }
}

Pairs *connection_tidy(const Pairs *values) {
    g_autoptr(Pairs) all = pairs_copy(values);
    set_unless_present(all, "type", implied_type(all));
    set_unless_present(all, "sign_in", implied_sign_in(all));
    set_unless_present(all, "kafka_sasl", has(all, "kafka_user") ? "plain" : NULL);
    Pairs *tidy = pairs_new();
    FIELDS_FOR_EACH (field, connection_fields) {
        g_autoptr(SecretText) value = g_strdup(pairs_get(all, field->name));
        /* A password may really begin or end with a space. */
        if (value && !g_str_equal(field->name, "kafka_password")) {
            g_strstrip(value);
        }
        for (char *letter = field->choices ? value : NULL; letter && *letter; letter++) {
            *letter = g_ascii_tolower(*letter);
        }
        if (!text_is_empty(value) && field_is_shown(connection_fields, field, all)) {
            pairs_add(tidy, field->name, value);
        }
    }
    pairs_add(tidy, CONNECTION_SECRET_ID, pairs_get(values, CONNECTION_SECRET_ID));
    return tidy;
}

void connection_change(Pairs *values, const Pairs *changes) {
    PAIRS_FOR_EACH (change, changes) {
        pairs_set(values, change->name, *change->value ? change->value : NULL);
    }
    if (!has(changes, "sign_in") && implied_sign_in(changes)) {
        pairs_set(values, "sign_in", implied_sign_in(changes));
    }
    bool stays_both = text_equal(pairs_get(values, "type"), "both") && has(values, "kafka_brokers");
    if (!has(changes, "type") && !stays_both) {
        pairs_set(values, "type", implied_type(values));
    }
}

bool connection_is_on(const Pairs *values, const char *name) {
    bool on = false;
    return has(values, name) && field_parse_boolean(pairs_get(values, name), &on, NULL) && on;
}

Pairs *connection_secrets(const Pairs *values) {
    Pairs *secrets = pairs_new();
    FIELDS_FOR_EACH (field, connection_fields) {
        if (field->type == FIELD_SECRET && has(values, field->name)) {
            pairs_add(secrets, field->name, pairs_get(values, field->name));
        }
    }
    return secrets;
}

bool connection_check_field(const Field *field, const Pairs *values, GError **error) {
    g_autoptr(Pairs) tidy = connection_tidy(values);
    if (!field_is_shown(connection_fields, field, tidy)) {
        return true;
    }
    const char *value = pairs_get(tidy, field->name);
    if (value && !g_utf8_validate(value, -1, NULL)) {
        return fail(error, ERROR_USAGE, "it is not UTF-8 text");
    }
    for (size_t i = 0; value && i < G_N_ELEMENTS(shapes); i++) {
        if (g_str_equal(shapes[i].field, field->name) &&
            !g_regex_match_simple(shapes[i].pattern, value, G_REGEX_CASELESS, 0)) {
            return fail(error, ERROR_USAGE, "%s", shapes[i].complaint);
        }
    }
    bool needs_secret = field->type == FIELD_SECRET && !field->advanced;
    if (needs_secret && value == NULL && !has(tidy, CONNECTION_SECRET_ID)) {
        return fail(error, ERROR_USAGE, "a value is required");
    }
    return field_check(field, value, error);
}

Connection *connection_new(const Pairs *values, GError **error) {
    g_autoptr(Pairs) tidy = connection_tidy(values);
    FIELDS_FOR_EACH (field, connection_fields) {
        if (!connection_check_field(field, tidy, error)) {
            fail_within(error, "%s", field->name);
            return NULL;
        }
    }
    g_autoptr(Connection) connection = g_new0(Connection, 1);
    connection->secret_id = g_strdup(pairs_get(tidy, CONNECTION_SECRET_ID));
    return fields_apply(connection_fields, tidy, connection, error) ? g_steal_pointer(&connection)
                                                                    : NULL;
}

void connection_free(Connection *connection) {
    if (connection) {
        fields_clear(connection_fields, connection);
        g_free(connection->secret_id);
        g_free(connection);
    }
}

char *connection_describe_sign_in(const Pairs *values) {
    const char *key = pairs_get(values, "access_key");
    const char *role = pairs_get(values, "role_arn");
    GString *text = g_string_new(NULL);
    if (text_equal(pairs_get(values, "type"), "kafka")) {
        const char *user = pairs_get(values, "kafka_user");
        g_string_printf(text, user ? "user %s" : "no login", user);
    } else if (key && strlen(key) > 12 && g_str_is_ascii(key)) {
        g_string_printf(text, "key %.4s..%s", key, key + strlen(key) - 4);
    } else if (key) {
        g_string_printf(text, "key %s", key);
    } else if (has(values, "profile")) {
        g_string_printf(text, "profile %s", pairs_get(values, "profile"));
    } else {
        g_string_assign(text, "environment");
    }
    if (role && strchr(role, '/')) {
        g_string_append_printf(text, ", role %s", strrchr(role, '/') + 1);
    }
    return g_string_free(text, FALSE);
}

const char *connection_describe_server(const Pairs *values) {
    bool kafka = text_equal(pairs_get(values, "type"), "kafka");
    const char *server = pairs_get(values, kafka ? "kafka_brokers" : "endpoint_url");
    return server ? server : "AWS";
}
