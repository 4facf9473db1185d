/* Text with ${header}, ${$.path}, ${body}, ${variable}, ${uuid()}, ${now('%Y')} and
 * ${name:-fallback} in it. Substituted text is never expanded again. A compiled template is
 * immutable, so threads share it. */
#pragma once

#include "penstock/data/scope.h"

typedef struct Template Template;

/* Variables (or NULL) are bound now, and win over a header of the same name. ERROR_USAGE. */
Template *template_compile(const char *text, const Pairs *variables, GError **error);
void template_free(Template *template);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Template, template_free)

/* Its text when nothing in it depends on the message or the moment; otherwise NULL. */
const char *template_constant(const Template *template);

/* A missing value is ERROR_INVALID. */
char *template_render(const Template *template, const Scope *scope, GError **error);
/* For a body, which may be binary. A NUL follows its end. "${body}" copies nothing. */
GBytes *template_render_bytes(const Template *template, const Scope *scope, GError **error);
/* A template that is exactly one ${...} keeps its value's type; any other gives a string. */
Json *template_evaluate(const Template *template, const Scope *scope, GError **error);

/* A template, or a setting, that stands for exactly this text. */
char *template_quote(const char *text);

/* For a setting that is fixed for a whole run: only variables and fallbacks may appear in it. */
char *template_expand_variables(const char *text, const Pairs *variables, GError **error);
