/* Walks an XML stream without holding it. Nothing external is read, and a document that declares
 * entities is refused. */
#pragma once

#include "penstock/base/stream.h"

enum {
    XML_DEPTH_LIMIT = 100
};

typedef struct {
    const char *name; /* without its prefix */
    const char *prefix;
    const char *uri;
    int depth; /* 0 for the root */
    gint64 line;
    int namespace_count;
    const char *const *namespaces; /* prefix and URI in turn, of those declared here */
    int attribute_count;
    const char *const *attributes; /* for xml_attribute_at() */
} XmlTag;

typedef struct {
    const char *name;
    const char *prefix;
    const char *value; /* with no NUL after it */
    size_t size;
} XmlAttribute;

XmlAttribute xml_attribute_at(const XmlTag *tag, int index);
/* By name without prefix; its value is NULL when there is none. */
XmlAttribute xml_attribute(const XmlTag *tag, const char *name);
char *xml_attribute_text(const XmlTag *tag, const char *name);

/* False stops the walk, with `error` set. `end` and `text` are optional. */
typedef struct {
    bool (*start)(void *data, const XmlTag *tag, GError **error);
    bool (*end)(void *data, const char *name, int depth, GError **error);
    bool (*text)(void *data, const char *text, size_t size, GError **error);
} XmlHandlers;

/* Text that is `converted` to UTF-8 already is not held to its declaration. */
bool xml_stream(Reader *source, bool converted, const XmlHandlers *handlers, void *data,
                GCancellable *cancellable, GError **error);
