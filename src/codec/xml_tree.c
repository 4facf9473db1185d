#include "penstock/codec/xml_tree.h"

#include <libxml/parser.h>

XmlTree *xml_parse(GBytes *bytes, GError **error) {
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    /* S3 sends filler whitespace ahead of a slow reply. */
    for (; size > 0 && g_ascii_isspace(*text); size--) {
        text++;
    }
    int options = XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NOCDATA |
                  XML_PARSE_COMPACT;
    xmlDoc *document =
        size > 0 && size <= INT_MAX ? xmlReadMemory(text, (int)size, NULL, NULL, options) : NULL;
    if (document == NULL) {
        fail(error, ERROR_INVALID, "not well-formed XML");
        return NULL;
    }
    return xmlDocGetRootElement(document);
}

void xml_free(XmlTree *tree) {
    if (tree) {
        xmlFreeDoc(tree->doc);
    }
}

const char *xml_name(const XmlElement *element) {
    return element ? (const char *)element->name : NULL;
}

static XmlElement *first_named(XmlElement *node, const char *name, size_t length) {
    for (; node; node = node->next) {
        if (node->type == XML_ELEMENT_NODE &&
            (*name == '*' ||
             (strncmp(xml_name(node), name, length) == 0 && node->name[length] == '\0'))) {
            return node;
        }
    }
    return NULL;
}

XmlElement *xml_find(const XmlElement *parent, const char *path) {
    if (parent == NULL) {
        return NULL;
    }
    size_t length = strcspn(path, "/");
    XmlElement *child = first_named(parent->children, path, length);
    return path[length] == '/' ? xml_find(child, path + length + 1) : child;
}

XmlElement *xml_next(const XmlElement *element, const char *name) {
    return first_named(element->next, name, strlen(name));
}

const char *xml_text(const XmlElement *parent, const char *path) {
    const XmlElement *element = path ? xml_find(parent, path) : parent;
    if (element == NULL) {
        return NULL;
    }
    const xmlNode *text = element->children;
    return text && text->type == XML_TEXT_NODE ? (const char *)text->content : "";
}

char *xml_copy_text(const XmlElement *parent, const char *path) {
    const char *text = xml_text(parent, path);
    return g_strdup(text ? text : "");
}

void xml_append_element(GString *out, const char *name, const char *text) {
    if (text == NULL) {
        return;
    }
    g_autofree char *markup = g_markup_escape_text(text, -1);
    g_autoptr(GString) escaped = g_string_new(markup);
    g_string_replace(escaped, "\r", "&#13;", 0);
    g_string_replace(escaped, "\n", "&#10;", 0);
    g_string_append_printf(out, "<%s>%s</%s>", name, escaped->str, name);
}

void xml_append_tree(GString *out, const XmlElement *element) {
    xmlBuffer *buffer = xmlBufferCreate();
    xmlNodeDump(buffer, element->doc, (xmlNode *)element, 0, 0);
    g_string_append(out, (const char *)xmlBufferContent(buffer));
    xmlBufferFree(buffer);
}
