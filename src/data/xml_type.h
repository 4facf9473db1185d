/* A rule for XML documents: an XSD, or the shape of a sample. Nothing external is ever read. */
#pragma once

#include "penstock/base/error.h"

typedef struct XmlType XmlType;

XmlType *xml_type_from_schema(GBytes *text, GError **error);
XmlType *xml_type_from_sample(GBytes *text, GError **error);
void xml_type_free(XmlType *type);

/* ERROR_INVALID gives the element's path, its line and the rule. */
bool xml_type_validate(const XmlType *type, GBytes *text, GError **error);
void xml_type_list_fields(const XmlType *type, GPtrArray *fields);
