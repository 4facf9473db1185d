#include "penstock/aws/message.h"

#include "penstock/base/text.h"

static void attribute_free(void *data) {
    Attribute *attribute = data;
    g_free(attribute->name);
    g_free(attribute->type);
    g_free(attribute->value);
    g_free(attribute);
}

Attributes *attributes_new(void) {
    return g_ptr_array_new_with_free_func(attribute_free);
}

void attributes_add(Attributes *attributes, const char *name, const char *type, const char *value) {
    Attribute *attribute = g_new(Attribute, 1);
    *attribute = (Attribute){g_strdup(name), g_strdup(type), g_strdup(value)};
    g_ptr_array_add(attributes, attribute);
}

const Attribute *attributes_find(const Attributes *attributes, const char *name) {
    ATTRIBUTES_FOR_EACH (attribute, attributes) {
        if (g_str_equal(attribute->name, name)) {
            return attribute;
        }
    }
    return NULL;
}

bool attribute_is_binary(const Attribute *attribute) {
    return g_str_has_prefix(attribute->type, "Binary");
}

size_t outgoing_size(const Outgoing *message) {
    size_t size = message->body_length;
    ATTRIBUTES_FOR_EACH (attribute, message->attributes) {
        size_t value = attribute_is_binary(attribute) ? strcspn(attribute->value, "=") * 3 / 4
                                                      : strlen(attribute->value);
        size += strlen(attribute->name) + strlen(attribute->type) + value;
    }
    return size;
}

/* Whole blocks only, in a form that the compiler turns into vector instructions. */
static size_t plain_ascii_length(const char *text, size_t length) {
    enum {
        BLOCK = 32
    };
    size_t plain = 0;
    for (; length - plain >= BLOCK; plain += BLOCK) {
        guint8 other = 0;
        for (size_t i = 0; i < BLOCK; i++) {
            gint8 byte = (gint8)text[plain + i];
            other |= (byte < ' ') & (byte != '\t') & (byte != '\n') & (byte != '\r');
        }
        if (other) {
            break;
        }
    }
    return plain;
}

static bool check_characters(const char *what, const char *text, size_t length, GError **error) {
    if (length == 0) {
        return fail(error, ERROR_INVALID, "%s is empty, which AWS refuses", what);
    }
    const char *stop = NULL;
    size_t plain = plain_ascii_length(text, length);
    g_utf8_validate_len(text + plain, length - plain, &stop);
    const guchar *at = (const guchar *)text + plain;
    for (; at < (const guchar *)stop; at++) {
        bool control = *at < 0x20 && *at != '\t' && *at != '\n' && *at != '\r';
        if (control || (at[0] == 0xef && at[1] == 0xbf && at[2] >= 0xbe)) {
            break;
        }
    }
    size_t good = (size_t)(at - (const guchar *)text);
    return good == length ||
           fail(error, ERROR_INVALID,
                "%s holds a control character or binary data at byte %zu, which AWS refuses; "
                "send it as base64",
                what, good + 1);
}

static bool matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0);
}

static bool is_attribute_name(const char *name) {
    size_t length = strlen(name);
    return length > 0 && length <= 256 &&
           strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-") == length && *name != '.' &&
           name[length - 1] != '.' && !strstr(name, "..") &&
           g_ascii_strncasecmp(name, "AWS.", 4) != 0 &&
           g_ascii_strncasecmp(name, "Amazon.", 7) != 0;
}

static bool has_type(const Attribute *attribute, const char *type) {
    size_t length = strcspn(attribute->type, ".");
    return length == strlen(type) && strncmp(attribute->type, type, length) == 0;
}

static bool is_number(const char *text) {
    char *end = NULL;
    double size = ABS(g_ascii_strtod(text, &end));
    return *end == '\0' && text[strspn(text, G_CSET_DIGITS "+-.eE")] == '\0' && size <= 1e126;
}

static bool check_attribute(const Attribute *attribute, GError **error) {
    if (!is_attribute_name(attribute->name)) {
        return fail(error, ERROR_INVALID,
                    "a name is up to 256 letters, digits, '_', '-' and single inner dots, and "
                    "does not start with AWS. or Amazon.");
    }
    if (!check_characters("the value", attribute->value, strlen(attribute->value), error)) {
        return false;
    }
    if (has_type(attribute, "Number")) {
        return is_number(attribute->value) ||
               fail(error, ERROR_INVALID, "'%s' is not a number", attribute->value);
    }
    if (has_type(attribute, "Binary")) {
        return (strlen(attribute->value) % 4 == 0 &&
                matches("^[A-Za-z0-9+/]++={0,2}$", attribute->value)) ||
               fail(error, ERROR_INVALID, "a Binary value must be base64");
    }
    return has_type(attribute, "String") ||
           fail(error, ERROR_INVALID, "'%s' is not String, Number or Binary", attribute->type);
}

static bool check_attributes(const Attributes *attributes, GError **error) {
    if (attributes && attributes->len > AWS_MAX_ATTRIBUTES) {
        return fail(error, ERROR_INVALID, "the message has %u attributes, and the limit is %d",
                    attributes->len, AWS_MAX_ATTRIBUTES);
    }
    ATTRIBUTES_FOR_EACH (attribute, attributes) {
        if (attributes_find(attributes, attribute->name) != attribute) {
            return fail(error, ERROR_INVALID, "the attribute '%s' is given twice", attribute->name);
        }
        if (!check_attribute(attribute, error)) {
            return fail_within(error, "attribute '%s'", attribute->name);
        }
    }
    return true;
}

static bool check_id(const char *what, const char *id, GError **error) {
    size_t good = 0;
    while (id && g_ascii_isgraph(id[good])) {
        good++;
    }
    return id == NULL || (good > 0 && good <= 128 && id[good] == '\0') ||
           fail(error, ERROR_INVALID,
                "the %s '%s' must be 1 to 128 ASCII letters, digits or punctuation, with no spaces",
                what, id);
}

static bool check_subject(const char *subject, GError **error) {
    return text_is_empty(subject) ||
           (g_utf8_validate(subject, -1, NULL) && g_utf8_strlen(subject, -1) < 100 &&
            !matches("[\\x00-\\x1f\\x7f]", subject)) ||
           fail(error, ERROR_INVALID, "the subject must be one line of under 100 characters");
}

bool outgoing_check(const Outgoing *message, GError **error) {
    size_t size = outgoing_size(message);
    if (size > AWS_MAX_MESSAGE_BYTES) {
        g_autofree char *count = text_count((gint64)size);
        return fail(error, ERROR_INVALID, "the message is %s bytes, and the limit is 1 MiB", count);
    }
    if (message->delayed && (message->delay_seconds < 0 || message->delay_seconds > 900)) {
        return fail(error, ERROR_INVALID, "the delay must be 0 to 900 seconds");
    }
    return check_characters("the body", message->body, message->body_length, error) &&
           check_attributes(message->attributes, error) &&
           check_id("group id", message->group, error) &&
           check_id("deduplication id", message->deduplication, error) &&
           check_subject(message->subject, error);
}
