/* The value of a FIELD_MAP as rows to edit. In a `nested` one, which builds a record, a row's name
 * is a path without its "$.": "customer.name", "['a.b']". */
#pragma once

#include "penstock/data/data_type.h"

typedef struct Mapping Mapping;

typedef struct {
    char *name;
    char *value; /* NULL for a field of the target type that has none yet */
    char *type;  /* these two come from the target type; otherwise NULL */
    char *description;
} MappingRow;

/* `text` is JSON, or NULL. */
Mapping *mapping_new(const char *text, bool nested);
void mapping_free(Mapping *mapping);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mapping, mapping_free)

/* NULL when it is empty. */
char *mapping_text(const Mapping *mapping);
/* Lists the fields of this type (or NULL) first, mapped or not. */
void mapping_set_target(Mapping *mapping, const DataType *type);
/* MappingRows, until the next change. */
const GPtrArray *mapping_rows(const Mapping *mapping);

/* Whether a row, now called `old_name` (or NULL), can have this name without replacing another. */
bool mapping_check_name(const Mapping *mapping, const char *old_name, const char *name,
                        GError **error);
/* A number, boolean or array stays one as long as the new value reads as JSON. */
void mapping_set(Mapping *mapping, const char *old_name, const char *name, const char *value);
void mapping_remove(Mapping *mapping, const char *name);

/* The name for a row that takes this path or header: "name" for "$.customer.name". */
char *mapping_name_for(const Mapping *mapping, const char *reference);
/* Gives each row with no value the DataField whose name is the same but for case and punctuation.
 * Returns how many it found. */
int mapping_match_names(Mapping *mapping, const GPtrArray *sources);
