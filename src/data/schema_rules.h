/* A compiled JSON Schema: a graph of nodes, each a list of rules, one for each keyword. */
#pragma once

#include "decimal.h"
#include "json_schema.h"

typedef struct Rule Rule;
typedef struct Validation Validation;

typedef struct {
    const Json *source;
    char *base;     /* the URI that its references start from */
    char *location; /* "#/properties/id", for errors */
    GArray *rules;  /* in the order of schema_keywords */
    bool tracks;    /* it asks which children the other rules have left unevaluated */
} SchemaNode;

/* A value under test. */
typedef struct Visit Visit;
struct Visit {
    Validation *validation;
    const Json *value;
    const Visit *parent;   /* the container's; NULL at the root */
    GHashTable *evaluated; /* the children that rules have covered; NULL when nobody asks */
    bool quiet;            /* failing is no error, as in one branch of anyOf */
};

typedef enum {
    TAKES_ANYTHING,
    TAKES_TYPES,
    TAKES_LIST,
    TAKES_NAMES,
    TAKES_BOOLEAN,
    TAKES_COUNT,
    TAKES_NUMBER,
    TAKES_NUMBER_OR_BOOLEAN,
    TAKES_DIVISOR,
    TAKES_PATTERN,
    TAKES_REFERENCE,
    TAKES_SCHEMA,
    TAKES_SCHEMAS,
    TAKES_SCHEMA_OR_SCHEMAS,
    TAKES_NAMED_SCHEMAS,
    TAKES_PATTERN_SCHEMAS,
    TAKES_DEPENDENCIES, /* named schemas, or named lists of names */
    TAKES_UNSUPPORTED,
} KeywordArgument;

typedef struct {
    const char *name;
    KeywordArgument takes;
    JsonType applies_to; /* JSON_ABSENT for every type */
    /* NULL for a keyword that only another one reads. */
    bool (*check)(const Rule *rule, const Visit *visit);
    bool in_place; /* its schemas test the same value, and not its children */
    bool lower;    /* a lower bound */
} Keyword;

extern const Keyword schema_keywords[];

struct Rule {
    const Keyword *keyword;
    const SchemaNode *owner;
    const Json *argument;
    GPtrArray *nodes;    /* its schemas, in order */
    GHashTable *named;   /* the same by name; or the values of an enum */
    GPtrArray *patterns; /* of GRegex, in order */
    Decimal number;
};

struct JsonSchema {
    Json *document;
    GHashTable *nodes; /* by source */
    const SchemaNode *root;
};

#define RULES_FOR_EACH(rule, node)                                                                 \
    for (Rule * (rule) = (Rule *)(node)->rules->data;                                              \
         (rule) && (rule) < (Rule *)(node)->rules->data + (node)->rules->len; (rule)++)

const Rule *schema_rule(const SchemaNode *node, const char *keyword);
const char *schema_type_name(JsonType type); /* "object", "string", ... */
/* Whether `name` is one of JSON Schema's types, and if `value` is given, that value's. */
bool schema_type_matches(const char *name, const Json *value);
/* The argument of "type" in words: "string or null". */
char *schema_types_text(const Json *types);

bool schema_check(const SchemaNode *node, const Visit *visit);
/* Records the path of the value, the keyword and what is wrong. Returns false. */
bool schema_refuse(const char *keyword, const Visit *visit, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* The same, ending with ", but is" and the start of the value. */
bool schema_refuse_value(const Rule *rule, const Visit *visit, const char *demand);
/* A search that is given up ends the whole validation. */
bool schema_search(const GRegex *pattern, const char *text, const Visit *visit);
