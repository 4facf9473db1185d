#include "penstock/data/json_template.h"

#include "penstock/base/text.h"

struct JsonTemplate {
    char *name; /* as a member of an object */
    /* One of these three. */
    Template *text;
    Json *constant;
    GPtrArray *children;
    bool is_object;
};

void json_template_free(JsonTemplate *template) {
    if (template) {
        g_free(template->name);
        template_free(template->text);
        json_free(template->constant);
        g_clear_pointer(&template->children, g_ptr_array_unref);
        g_free(template);
    }
}

static bool compile_children(JsonTemplate *template, const Json *shape, const Pairs *variables,
                             GError **error) {
    template->is_object = json_type(shape) == JSON_OBJECT;
    template->children = g_ptr_array_new_with_free_func((GDestroyNotify)json_template_free);
    JSON_FOR_EACH (member, shape) {
        JsonTemplate *child = json_template_new(member, variables, error);
        if (child == NULL) {
            return template->is_object && fail_within(error, "%s", json_name(member));
        }
        child->name = template->is_object ? g_strdup(json_name(member)) : NULL;
        g_ptr_array_add(template->children, child);
    }
    return true;
}

JsonTemplate *json_template_new(const Json *shape, const Pairs *variables, GError **error) {
    g_autoptr(JsonTemplate) template = g_new0(JsonTemplate, 1);
    bool compiled = true;
    if (json_string(shape)) {
        template->text = template_compile(json_string(shape), variables, error);
        compiled = template->text != NULL;
    } else if (json_first(shape)) {
        compiled = compile_children(template, shape, variables, error);
    } else {
        template->constant = json_copy(shape);
    }
    return compiled ? g_steal_pointer(&template) : NULL;
}

JsonTemplate *json_template_compile(const char *text, const Pairs *variables, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(Json) shape = json_parse(text_is_empty(text) ? "{}" : text, -1, &cause);
    if (shape == NULL) {
        fail(error, ERROR_USAGE, "%s", cause->message);
        return NULL;
    }
    return json_template_new(shape, variables, error);
}

Json *json_template_evaluate(const JsonTemplate *template, const Scope *scope, GError **error) {
    if (template->children == NULL) {
        return template->text ? template_evaluate(template->text, scope, error)
                              : json_copy(template->constant);
    }
    g_autoptr(Json) result = template->is_object ? json_new_object() : json_new_array();
    for (guint i = 0; i < template->children->len; i++) {
        const JsonTemplate *child = template->children->pdata[i];
        Json *value = json_template_evaluate(child, scope, error);
        if (value == NULL) {
            if (child->name) {
                fail_within(error, "%s", child->name);
            }
            return NULL;
        }
        if (child->name) {
            json_add(result, child->name, value);
        } else {
            json_append(result, value);
        }
    }
    return g_steal_pointer(&result);
}

bool json_template_merge(const JsonTemplate *template, const Scope *scope, Json *target,
                         GError **error) {
    for (guint i = 0; template->is_object && i < template->children->len; i++) {
        const JsonTemplate *child = template->children->pdata[i];
        Json *old = json_get(target, child->name);
        bool done = false;
        if (child->is_object && json_type(old) == JSON_OBJECT) {
            done = json_template_merge(child, scope, old, error);
        } else {
            Json *value = json_template_evaluate(child, scope, error);
            done = value && json_set(target, child->name, value);
        }
        if (!done) {
            return fail_within(error, "%s", child->name);
        }
    }
    return true;
}
