/* Small XML documents held whole, such as a server's replies. Names are matched without their
 * namespace, and readers accept NULL, so look-ups chain. Nothing external is ever read. */
#pragma once

#include "penstock/base/error.h"

typedef struct _xmlNode XmlElement; // NOLINT(bugprone-reserved-identifier): libxml2's name
typedef XmlElement XmlTree;         /* the root element, which owns the document */

XmlTree *xml_parse(GBytes *bytes, GError **error);
void xml_free(XmlTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XmlTree, xml_free)

const char *xml_name(const XmlElement *element);
/* The first element at a path of names such as "Error/Code"; "*" matches any name. */
XmlElement *xml_find(const XmlElement *parent, const char *path);
/* The next sibling of that name. */
XmlElement *xml_next(const XmlElement *element, const char *name);
/* The text at a path, or of `parent` itself for a NULL path; NULL when there is no such element. */
const char *xml_text(const XmlElement *parent, const char *path);
/* The same as a new string, "" when there is no such element. */
char *xml_copy_text(const XmlElement *parent, const char *path);

#define XML_FOR_EACH(child, parent, name)                                                          \
    for (XmlElement * (child) = xml_find(parent, name); (child); (child) = xml_next(child, name))

/* Appends <name>text</name>, escaped so that line ends survive. A NULL text adds nothing. */
void xml_append_element(GString *out, const char *name, const char *text);
/* Appends an element as it was parsed, with all below it. */
void xml_append_tree(GString *out, const XmlElement *element);
