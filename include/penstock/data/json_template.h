/* A JSON value whose strings are templates, at any depth: {"id": "${$.id}", "tags": ["${kind}"]}.
 * Names, numbers, booleans and null stay as they are. Immutable, so threads share it. */
#pragma once

#include "penstock/data/template.h"

typedef struct JsonTemplate JsonTemplate;

/* From JSON text, such as a FIELD_MAP's. NULL or "" stands for {}. ERROR_USAGE. */
JsonTemplate *json_template_compile(const char *text, const Pairs *variables, GError **error);
JsonTemplate *json_template_new(const Json *shape, const Pairs *variables, GError **error);
void json_template_free(JsonTemplate *template);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonTemplate, json_template_free)

/* Each string as template_evaluate() gives it. The error starts with the member's name. */
Json *json_template_evaluate(const JsonTemplate *template, const Scope *scope, GError **error);
/* Sets the members of an object template in `target`. Where the template spells out an object and
 * `target` has one, the two are merged. `target` must not be something that `scope` sees. */
bool json_template_merge(const JsonTemplate *template, const Scope *scope, Json *target,
                         GError **error);
