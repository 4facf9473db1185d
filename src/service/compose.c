#include "penstock/service/compose.h"

#include "penstock/base/text.h"
#include "penstock/data/json.h"

Attributes *compose_parse_attributes(const char *const *lines, GError **error) {
    g_autoptr(Attributes) attributes = attributes_new();
    for (; lines && *lines; lines++) {
        if (**lines == '\0') {
            continue;
        }
        const char *equals = strchr(*lines, '=');
        if (equals == NULL) {
            fail(error, ERROR_USAGE, "write the attribute '%s' as name=value or name:Type=value",
                 *lines);
            return NULL;
        }
        g_autofree char *left = g_strndup(*lines, equals - *lines);
        g_auto(GStrv) parts = g_strsplit(left, ":", 2);
        g_autoptr(Json) quoted = equals[1] == '"' ? json_parse(equals + 1, -1, NULL) : NULL;
        attributes_add(attributes, parts[0] ? g_strstrip(parts[0]) : "",
                       parts[0] && parts[1] ? g_strstrip(parts[1]) : "String",
                       json_string(quoted) ? json_string(quoted) : equals + 1);
    }
    return g_steal_pointer(&attributes);
}

char *compose_print_attributes(const Attributes *attributes) {
    GString *text = g_string_new(NULL);
    ATTRIBUTES_FOR_EACH (attribute, attributes) {
        const char *value = attribute->value;
        g_string_append_printf(text, "%s%s", text->len > 0 ? "\n" : "", attribute->name);
        if (!g_str_equal(attribute->type, "String")) {
            g_string_append_printf(text, ":%s", attribute->type);
        }
        g_string_append_c(text, '=');
        if (*value == '"' || strpbrk(value, "\r\n\t")) {
            json_append_quoted(text, value, strlen(value));
        } else {
            g_string_append(text, value);
        }
    }
    return g_string_free(text, FALSE);
}

bool compose_finish(Outgoing *message, const char *name, char **made_id, GError **error) {
    bool fifo = g_str_has_suffix(name, ".fifo");
    if (fifo && message->group == NULL) {
        return fail(error, ERROR_USAGE, "%s is FIFO, so the message needs a group", name);
    }
    if (fifo && message->delayed && message->delay_seconds != 0) {
        return fail(error, ERROR_USAGE, "%s is FIFO, so a message cannot have its own delay", name);
    }
    if (!fifo && message->deduplication) {
        return fail(error, ERROR_USAGE, "%s is not FIFO, so it takes no deduplication id", name);
    }
    if (fifo && message->deduplication == NULL) {
        *made_id = g_uuid_string_random();
        message->deduplication = *made_id;
    }
    return outgoing_check(message, error);
}
