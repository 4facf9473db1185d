/* JSON Schema, drafts 4, 6, 7 and 2020-12. Immutable once compiled. */
#pragma once

#include "penstock/data/json.h"

typedef struct JsonSchema JsonSchema;

/* Copies the document. ERROR_USAGE names the place, and the keyword that is wrong or unsupported.
 */
JsonSchema *json_schema_new(const Json *document, GError **error);
void json_schema_free(JsonSchema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonSchema, json_schema_free)

/* ERROR_INVALID: "$.items[2].quantity: minimum: must be at least 1, but is 0". */
bool json_schema_validate(const JsonSchema *schema, const Json *value, GError **error);
void json_schema_list_fields(const JsonSchema *schema, GPtrArray *fields);

/* A schema that asks for the members and types of a sample, and allows more members. */
Json *json_schema_infer(const Json *sample);
