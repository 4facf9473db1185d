/* The named types in a flow's `types`: a JSON Schema, an XSD, or a sample whose shape is the rule.
 * A compiled type is immutable, so threads share it. */
#pragma once

#include "penstock/data/scope.h"

typedef struct DataType DataType;

/* "json_schema", "json_instance", "xml_schema", "xml_instance"; NULL-ended. An entry of `types`
 * has one of them, holding the definition or the name of its file, and perhaps a "description". */
extern const char *const data_type_kinds[];

/* Compiles the entry `name` of `types` (which may be NULL). Files are looked for from `folder`.
 * ERROR_USAGE, starting with the name. */
DataType *data_type_new(const Json *types, const char *name, const char *folder, GError **error);
void data_type_free(DataType *type);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataType, data_type_free)

/* What is wrong with a flow's `types` (which may be NULL): one text for each faulty entry. */
GStrv data_types_check(const Json *types, const char *folder);

const char *data_type_description(const DataType *type); /* "" when it has none */

/* ERROR_INVALID names the type, the path in the body and the rule that is broken. */
bool data_type_validate(const DataType *type, const Scope *scope, GError **error);

typedef struct {
    char *path; /* "$.items[*].sku"; for XML, in the record that `decode` makes of the root */
    char *type; /* "string", "number or null", "decimal", "any" */
    char *description; /* "" when it has none */
} DataField;

enum {
    DATA_TYPE_MAX_FIELDS = 2000
};

/* Its DataFields, each before those inside it. A type that holds itself is opened once. */
GPtrArray *data_type_fields(const DataType *type);
