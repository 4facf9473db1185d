/* Filling a template in. The scope is NULL where there is no message. */
#include "template_parts.h"

#include "penstock/data/json_text.h"

/* A value that is either borrowed from the message or made for the occasion. */
typedef struct {
    const Json *value; /* NULL when it is missing */
    Json *owned;
} Found;

static void found_clear(Found *found) {
    json_free(found->owned);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Found, found_clear)

static Json *take_string(char *text) {
    g_autofree char *taken = text;
    return json_new_string(taken);
}

static char *format_now(const Scope *scope, const char *format) {
    g_autoptr(GDateTime) now = scope_now(scope);
    return g_date_time_format(now, format);
}

static Json *body_text(const Scope *scope, GError **error) {
    GBytes *bytes = scope->bytes(scope->message, error);
    return bytes ? json_new_text(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error)
                 : NULL;
}

static bool look_up(const Part *part, const Scope *scope, Found *found, GError **error) {
    Evaluation evaluation = {.scope = scope};
    switch (part->kind) {
    case PART_HEADER:
        found->value = scope ? scope->header(scope->message, part->text) : NULL;
        break;
    case PART_PATH:
        if (part->path->singular) {
            found->value = path_follow(part->path, &evaluation, NULL);
        } else {
            found->owned = json_path_evaluate(part->path, scope, &evaluation.error);
        }
        break;
    case PART_BODY:
        if (part->place != PLACE_JSON_STRING) {
            found->value = scope->record(scope->message, &evaluation.error);
        }
        if (found->value == NULL && evaluation.error == NULL) {
            found->owned = body_text(scope, &evaluation.error);
        }
        break;
    case PART_UUID:
        found->owned = scope && scope->frozen_time
                           ? json_new_string("00000000-0000-0000-0000-000000000000")
                           : take_string(g_uuid_string_random());
        break;
    case PART_NOW:
        found->owned = take_string(format_now(scope, part->text));
        break;
    default:
        found->owned = json_new_string(part->text);
    }
    found->value = found->owned ? found->owned : found->value;
    return evaluation_succeeded(&evaluation, error);
}

static bool fail_missing(const Part *part, const Scope *scope, GError **error) {
    if (part->kind == PART_PATH && scope->record(scope->message, NULL) == NULL) {
        return fail(error, ERROR_INVALID, "${%s} has no value: the body is not JSON", part->text);
    }
    return fail(error, ERROR_INVALID, "${%s} has no value: %s; write ${%s:-fallback} to allow that",
                part->text,
                part->kind == PART_PATH ? "the body has nothing at that path"
                                        : "there is no such header or variable",
                part->text);
}

/* Written out as 0, true, null or [], a fallback has that type. */
static Json *evaluate_fallback(const Template *fallback, const Scope *scope, GError **error) {
    const Part *only = fallback->parts->len == 1 ? template_part(fallback, 0) : NULL;
    g_autoptr(Json) typed =
        only && only->kind == PART_TEXT ? json_parse(only->text, -1, NULL) : NULL;
    return typed && json_string(typed) == NULL ? g_steal_pointer(&typed)
                                               : template_evaluate(fallback, scope, error);
}

/* Whatever the value holds, it cannot change the structure of a document around it. */
static void append_value(GString *out, const Json *value, Place place) {
    if (place == PLACE_PLAIN) {
        json_append_text(out, value);
        return;
    }
    g_autofree char *text = json_to_text(value);
    if (place == PLACE_XML) {
        g_autofree char *escaped = g_markup_escape_text(text, -1);
        g_string_append(out, escaped);
    } else if (place == PLACE_JSON_STRING) {
        gsize start = out->len;
        json_append_quoted(out, text, strlen(text));
        g_string_erase(g_string_truncate(out, out->len - 1), (gssize)start, 1);
    } else {
        g_autoptr(Json) spelled = json_string(value) ? json_parse(text, -1, NULL) : NULL;
        json_append_compact(out, spelled ? spelled : value);
    }
}

static bool append_body(GString *out, const Scope *scope, GError **error) {
    GBytes *bytes = scope->bytes(scope->message, error);
    if (bytes) {
        g_string_append_len(out, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    }
    return bytes != NULL;
}

static bool append_template(GString *out, const Template *template, const Scope *scope,
                            GError **error);

static bool append_part(GString *out, const Part *part, const Scope *scope, GError **error) {
    if (part->place == PLACE_PLAIN && (part->kind == PART_TEXT || part->kind == PART_CONSTANT)) {
        json_append_unmarked(out, part->text);
        return true;
    }
    if (part->place == PLACE_PLAIN && part->kind == PART_BODY) {
        return append_body(out, scope, error);
    }
    g_auto(Found) found = {0};
    if (!look_up(part, scope, &found, error)) {
        return false;
    }
    if (found.value == NULL && part->fallback == NULL) {
        return fail_missing(part, scope, error);
    }
    if (found.value == NULL && part->place == PLACE_PLAIN) {
        return append_template(out, part->fallback, scope, error);
    }
    if (found.value == NULL) {
        found.value = found.owned = template_evaluate(part->fallback, scope, error);
    }
    if (found.value) {
        append_value(out, found.value, part->place);
    }
    return found.value != NULL;
}

static bool append_template(GString *out, const Template *template, const Scope *scope,
                            GError **error) {
    for (guint i = 0; i < template->parts->len; i++) {
        if (!append_part(out, template_part(template, i), scope, error)) {
            return false;
        }
    }
    return true;
}

static GString *render(const Template *template, const Scope *scope, GError **error) {
    g_autoptr(GString) out = g_string_new(NULL);
    return append_template(out, template, scope, error) ? g_steal_pointer(&out) : NULL;
}

char *template_render(const Template *template, const Scope *scope, GError **error) {
    g_autoptr(GString) out = render(template, scope, error);
    if (out && !g_utf8_validate_len(out->str, out->len, NULL)) {
        fail(error, ERROR_INVALID, "the value holds a NUL or bytes that are not UTF-8 text");
        return NULL;
    }
    return out ? g_string_free(g_steal_pointer(&out), FALSE) : NULL;
}

GBytes *template_render_bytes(const Template *template, const Scope *scope, GError **error) {
    if (template->parts->len == 1 && template_part(template, 0)->kind == PART_BODY) {
        GBytes *body = scope->bytes(scope->message, error);
        return body ? g_bytes_ref(body) : NULL;
    }
    GString *out = render(template, scope, error);
    return out ? g_string_free_to_bytes(out) : NULL;
}

Json *template_evaluate(const Template *template, const Scope *scope, GError **error) {
    if (template->parts->len != 1) {
        g_autoptr(GString) out = render(template, scope, error);
        return out ? json_new_text(out->str, out->len, error) : NULL;
    }
    const Part *part = template_part(template, 0);
    g_auto(Found) found = {0};
    if (!look_up(part, scope, &found, error)) {
        return NULL;
    }
    if (found.value) {
        return found.owned ? g_steal_pointer(&found.owned) : json_copy(found.value);
    }
    if (part->fallback) {
        return evaluate_fallback(part->fallback, scope, error);
    }
    fail_missing(part, scope, error);
    return NULL;
}
