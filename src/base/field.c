#include "penstock/base/field.h"

#include "penstock/base/text.h"

#include <math.h>

/* Room for a member of any type. */
typedef union {
    char *text;
    GStrv list;
    gint64 integer;
    double number;
    int choice;
    bool boolean;
} Member;

const Field *fields_find(const Field *fields, const char *name) {
    FIELDS_FOR_EACH (field, fields) {
        if (g_str_equal(field->name, name)) {
            return field;
        }
    }
    return NULL;
}

const char *fields_nearest(const Field *fields, const char *name) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FIELDS_FOR_EACH (field, fields) {
        g_ptr_array_add(names, (void *)field->name);
    }
    g_ptr_array_add(names, NULL);
    return text_nearest(name, (const char *const *)names->pdata);
}

static const char *or_fallback(const Field *field, const char *text) {
    return text_is_empty(text) ? field->fallback : text;
}

bool field_is_shown(const Field *fields, const Field *field, const Pairs *values) {
    if (field->shown_when == NULL) {
        return true;
    }
    g_auto(GStrv) words = g_strsplit_set(field->shown_when, "=|", -1);
    const Field *other = fields_find(fields, words[0]);
    const char *text = or_fallback(other, pairs_get(values, other->name));
    if (text == NULL || !field_is_shown(fields, other, values)) {
        return false;
    }
    if (other->type == FIELD_BOOLEAN) {
        bool on = false;
        field_parse_boolean(text, &on, NULL);
        text = on ? "true" : "false";
    }
    for (char **wanted = words + 1; *wanted; wanted++) {
        if (g_ascii_strcasecmp(*wanted, text) == 0) {
            return true;
        }
    }
    return words[1] == NULL && !g_str_equal(text, "false");
}

static char *describe_limit(const Field *field, gint64 limit) {
    switch (field->type) {
    case FIELD_DURATION:
        return text_duration(limit);
    case FIELD_SIZE:
        return text_size((guint64)limit);
    default:
        return text_count(limit);
    }
}

static bool check_range(const Field *field, const char *text, double value, GError **error) {
    if (field->maximum <= field->minimum ||
        (value >= (double)field->minimum && value <= (double)field->maximum)) {
        return true;
    }
    g_autofree char *least = describe_limit(field, field->minimum);
    g_autofree char *most = describe_limit(field, field->maximum);
    return fail(error, ERROR_USAGE, "%s is outside %s to %s", text, least, most);
}

static bool parse_integer(const char *text, gint64 *value, GError **error) {
    g_autofree char *digits = g_strstrip(g_strdup(text));
    return g_ascii_string_to_signed(digits, 10, G_MININT64, G_MAXINT64, value, NULL) ||
           fail(error, ERROR_USAGE, "'%s' is not a whole number", text);
}

static bool parse_number(const char *text, double *value, GError **error) {
    char *end = NULL;
    *value = g_ascii_strtod(text, &end);
    return (*end == '\0' && isfinite(*value)) ||
           fail(error, ERROR_USAGE, "'%s' is not a number", text);
}

static bool parse_choice(const Field *field, const char *text, int *value, GError **error) {
    for (int i = 0; field->choices[i]; i++) {
        if (g_ascii_strcasecmp(field->choices[i], text) == 0) {
            *value = i;
            return true;
        }
    }
    g_autofree char *all = g_strjoinv(", ", (char **)field->choices);
    return fail(error, ERROR_USAGE, "'%s' is not one of %s", text, all);
}

static bool check_regex(const char *text, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) regex = g_regex_new(text, 0, 0, &cause);
    return regex || fail(error, ERROR_USAGE, "%s", cause->message);
}

static GStrv split_lines(const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GStrvBuilder) entries = g_strv_builder_new();
    for (char **line = lines; *line; line++) {
        if (**line) {
            g_strv_builder_add(entries, *line);
        }
    }
    return g_strv_builder_end(entries);
}

/* A bare number is read in the unit that the field's default is written in. */
static gint64 bare_unit_ms(const Field *field) {
    return field->fallback && g_str_has_suffix(field->fallback, "ms") ? 1 : 1000;
}

static bool parse(const Field *field, const char *text, void *member, GError **error) {
    gint64 *integer = member;
    switch (field->type) {
    case FIELD_BOOLEAN:
        return field_parse_boolean(text, member, error);
    case FIELD_INTEGER:
        return parse_integer(text, integer, error) &&
               check_range(field, text, (double)*integer, error);
    case FIELD_NUMBER:
        return parse_number(text, member, error) &&
               check_range(field, text, *(double *)member, error);
    case FIELD_DURATION:
        return field_parse_duration(text, bare_unit_ms(field), integer, error) &&
               check_range(field, text, (double)*integer, error);
    case FIELD_SIZE:
        return field_parse_size(text, integer, error) &&
               check_range(field, text, (double)*integer, error);
    case FIELD_TIME:
        return field_parse_time(text, integer, error);
    case FIELD_CHOICE:
        return parse_choice(field, text, member, error);
    case FIELD_LIST:
        *(GStrv *)member = split_lines(text);
        return true;
    default:
        *(char **)member = g_strdup(text);
        return field->type != FIELD_REGEX || check_regex(text, error);
    }
}

static void mark_unset(const Field *field, void *member) {
    if (field->type == FIELD_CHOICE) {
        *(int *)member = FIELD_UNSET;
    } else if (field->type == FIELD_DURATION || field->type == FIELD_SIZE ||
               field->type == FIELD_TIME) {
        *(gint64 *)member = FIELD_UNSET;
    }
}

static bool store(const Field *field, const char *text, bool required, void *member,
                  GError **error) {
    text = or_fallback(field, text);
    if (text) {
        return parse(field, text, member, error);
    }
    mark_unset(field, member);
    return !required || fail(error, ERROR_USAGE, "a value is required");
}

static void clear_member(const Field *field, void *member) {
    if (field->type == FIELD_LIST) {
        g_clear_pointer((GStrv *)member, g_strfreev);
    } else if (field->type < FIELD_BOOLEAN) {
        g_clear_pointer((char **)member, secret_text_free);
    }
}

bool field_check(const Field *field, const char *text, GError **error) {
    Member scratch = {0};
    bool valid = store(field, text, field->required, &scratch, error);
    clear_member(field, &scratch);
    return valid;
}

bool fields_apply(const Field *fields, const Pairs *values, void *settings, GError **error) {
    FIELDS_FOR_EACH (field, fields) {
        bool required = field->required && field_is_shown(fields, field, values);
        void *member = (char *)settings + field->offset;
        if (!store(field, pairs_get(values, field->name), required, member, error)) {
            return fail_within(error, "%s", field->name);
        }
    }
    return true;
}

void fields_clear(const Field *fields, void *settings) {
    FIELDS_FOR_EACH (field, fields) {
        clear_member(field, (char *)settings + field->offset);
    }
}
