/* The elements and attributes that a kind of XML document has. Names carry no namespace. */
#pragma once

#include "penstock/base/error.h"

#include <libxml/tree.h>

typedef struct {
    char *name; /* an attribute's starts with @ */
    char *type; /* or NULL */
    char *description;
    bool repeats;
    guint count;                /* in a sample: how often it occurs... */
    guint holders;              /* ...in how many of its parent's occurrences... */
    const xmlNode *last_holder; /* ...and the latest of those, while it is being read */
    GPtrArray *children;
    GHashTable *by_name;
} XmlShape;

/* Both give a nameless shape whose children are the possible root elements. */
XmlShape *xml_shape_from_sample(const xmlDoc *sample);
XmlShape *xml_shape_from_schema(const xmlDoc *schema);
void xml_shape_free(XmlShape *shape);

/* For a sample's shape: what each occurrence had in the sample is required, and more is allowed. */
bool xml_shape_check(const XmlShape *shape, const xmlDoc *document, GError **error);
void xml_shape_list_fields(const XmlShape *shape, GPtrArray *fields);

/* ERROR_INVALID: "/order/item[2], line 7: " and the problem. */
bool xml_fail_at(const xmlNode *node, const char *problem, GError **error);

#define ELEMENTS_FOR_EACH(child, parent)                                                           \
    for (xmlNode * (child) = xmlFirstElementChild((xmlNode *)(parent)); (child);                   \
         (child) = xmlNextElementSibling(child))
