#include "penstock/service/key_file.h"

#include "penstock/aws/config.h"
#include "penstock/base/text.h"
#include "penstock/codec/records.h"

enum {
    LARGEST_FILE = 1024 * 1024
};

/* Headings, reduced to their letters, and the connection fields that they fill. */
static const struct {
    const char *heading;
    const char *field;
} columns[] = {
    {"accesskeyid", "access_key"},
    {"awsaccesskeyid", "access_key"},
    {"secretaccesskey", "secret_key"},
    {"awssecretaccesskey", "secret_key"},
    {"awssecretkey", "secret_key"},
    {"sessiontoken", "session_token"},
    {"username", "name"},
};

static const char *field_for(const char *heading, size_t length) {
    g_autoptr(GString) letters = g_string_new(NULL);
    for (size_t i = 0; i < length; i++) {
        if (g_ascii_isalpha(heading[i])) {
            g_string_append_c(letters, g_ascii_tolower(heading[i]));
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        if (g_str_equal(columns[i].heading, letters->str)) {
            return columns[i].field;
        }
    }
    return NULL;
}

static const char *field_of_cell(const Json *cell) {
    const char *text = json_string(cell);
    return text ? field_for(text, strlen(text)) : NULL;
}

static bool is_header(const Json *row) {
    bool access_key = false;
    bool secret_key = false;
    JSON_FOR_EACH (cell, row) {
        access_key |= text_equal(field_of_cell(cell), "access_key");
        secret_key |= text_equal(field_of_cell(cell), "secret_key");
    }
    return access_key && secret_key;
}

/* A secret may start with '+', which a spreadsheet guards with a quote or turns into a formula. */
static void add_cell(Pairs *values, const char *field, const char *text) {
    if (field == NULL || text == NULL) {
        return;
    }
    g_autoptr(SecretText) value = g_strdup(text);
    g_strstrip(value);
    bool guarded = g_str_has_prefix(value, "'+") || g_str_has_prefix(value, "=+");
    pairs_set(values, field, *value ? value + guarded : NULL);
}

static Pairs *read_row(const Json *header, const Json *row) {
    Pairs *values = pairs_new();
    const Json *cell = json_first(row);
    JSON_FOR_EACH (heading, header) {
        add_cell(values, field_of_cell(heading), json_string(cell));
        cell = cell ? json_next(cell) : NULL;
    }
    return values;
}

/* The root user's old file has no header, but lines of NAME=VALUE. */
static void read_assignment(Pairs *values, const Json *row) {
    const char *text = json_string(json_first(row));
    const char *equals = text ? strchr(text, '=') : NULL;
    if (equals) {
        add_cell(values, field_for(text, (size_t)(equals - text)), equals + 1);
    }
}

static Pairs *find_keys(const Json *rows, GError **error) {
    g_autoptr(Pairs) found = pairs_new();
    const Json *header = NULL;
    JSON_FOR_EACH (row, rows) {
        if (is_header(row)) {
            header = row;
            continue;
        }
        if (header == NULL) {
            read_assignment(found, row);
            continue;
        }
        g_autoptr(Pairs) values = read_row(header, row);
        const char *key = pairs_get(values, "access_key");
        const char *earlier = pairs_get(found, "access_key");
        if (key == NULL || pairs_get(values, "secret_key") == NULL) {
            continue;
        }
        if (earlier && !g_str_equal(earlier, key)) {
            fail(error, ERROR_INVALID, "it holds several keys; keep only the row that you want");
            return NULL;
        }
        pairs_add_all(found, earlier ? NULL : values);
    }
    return g_steal_pointer(&found);
}

static bool check_keys(const Pairs *values, GError **error) {
    const char *secret = pairs_get(values, "secret_key");
    if (secret == NULL || pairs_get(values, "access_key") == NULL) {
        return fail(error, ERROR_INVALID,
                    "it holds no key under the headings 'Access key ID' and 'Secret access key'");
    }
    return !g_regex_match_simple("^(#.*[?!]|Err:\\d+)$", secret, 0, 0) ||
           fail(error, ERROR_INVALID,
                "a spreadsheet took the secret key for a formula, and saved an error in its "
                "place; use the file as it was downloaded, or make a new key");
}

Pairs *key_file_read(const char *path, GError **error) {
    g_autofree char *full = g_str_equal(path, "-") ? g_strdup(path) : aws_config_path(path);
    g_autoptr(Reader) file = reader_new_file(full, error);
    if (file == NULL) {
        return NULL;
    }
    g_autoptr(GBytes) bytes = reader_read_all(file, LARGEST_FILE, NULL, error);
    g_autoptr(Reader) reader = bytes ? reader_new_bytes(bytes) : NULL;
    g_autoptr(Json) rows =
        reader ? records_read_all(reader, &(ReadOptions){.no_header = true}, NULL, error) : NULL;
    g_autoptr(Pairs) values = rows ? find_keys(rows, error) : NULL;
    if (values == NULL || !check_keys(values, error)) {
        fail_within(error, "cannot import %s", path);
        return NULL;
    }
    return g_steal_pointer(&values);
}
