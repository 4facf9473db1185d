#include "xml_shape.h"

#include "data_fields.h"

#include "penstock/base/text.h"
#include "penstock/data/json_path.h"

enum {
    READING_VISITS = 20 * DATA_TYPE_MAX_FIELDS,
    READING_DEPTH = 128,
};

static const char *name_of(const xmlNode *node) {
    return (const char *)node->name;
}

void xml_shape_free(XmlShape *shape) {
    if (shape) {
        g_free(shape->name);
        g_free(shape->type);
        g_free(shape->description);
        g_hash_table_unref(shape->by_name);
        g_ptr_array_unref(shape->children);
        g_free(shape);
    }
}

static XmlShape *shape_new(void) {
    XmlShape *shape = g_new0(XmlShape, 1);
    shape->children = g_ptr_array_new_with_free_func((GDestroyNotify)xml_shape_free);
    shape->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return shape;
}

/* Finds it or adds it. */
static XmlShape *child_named(XmlShape *parent, const char *name, bool attribute) {
    g_autofree char *full = g_strconcat(attribute ? "@" : "", name, NULL);
    XmlShape *child = g_hash_table_lookup(parent->by_name, full);
    if (child == NULL) {
        child = shape_new();
        child->name = g_steal_pointer(&full);
        g_ptr_array_add(parent->children, child);
        g_hash_table_insert(parent->by_name, child->name, child);
    }
    return child;
}

/* From a sample. */

static XmlShape *count_occurrence(XmlShape *shape, const xmlNode *holder) {
    shape->count++;
    shape->holders += shape->last_holder != holder;
    shape->repeats |= shape->last_holder == holder;
    shape->last_holder = holder;
    return shape;
}

static void learn(XmlShape *shape, const xmlNode *node) {
    bool element = node->type == XML_ELEMENT_NODE;
    for (const xmlAttr *at = element ? node->properties : NULL; at; at = at->next) {
        /* One in a namespace, such as xsi:schemaLocation, is about the document and not its data.
         */
        if (at->ns == NULL) {
            count_occurrence(child_named(shape, (const char *)at->name, true), node);
        }
    }
    for (const xmlNode *at = node->children; at && shape->type == NULL; at = at->next) {
        bool text = at->type == XML_TEXT_NODE || at->type == XML_CDATA_SECTION_NODE;
        shape->type = text && !xmlIsBlankNode(at) ? g_strdup("string") : NULL;
    }
    ELEMENTS_FOR_EACH (child, node) {
        learn(count_occurrence(child_named(shape, name_of(child), false), node), child);
    }
}

XmlShape *xml_shape_from_sample(const xmlDoc *sample) {
    XmlShape *shape = shape_new();
    shape->count = 1;
    learn(shape, (const xmlNode *)sample);
    return shape;
}

static void append_path(GString *path, const xmlNode *element) {
    if (element == NULL || element->type != XML_ELEMENT_NODE) {
        return;
    }
    append_path(path, element->parent);
    g_string_append_printf(path, "/%s", name_of(element));
    guint namesakes = 0;
    guint position = 0;
    ELEMENTS_FOR_EACH (sibling, element->parent) {
        namesakes += text_equal(name_of(sibling), name_of(element));
        position = sibling == element ? namesakes : position;
    }
    if (namesakes > 1) {
        g_string_append_printf(path, "[%u]", position);
    }
}

bool xml_fail_at(const xmlNode *node, const char *problem, GError **error) {
    g_autoptr(GString) path = g_string_new(NULL);
    const xmlNode *element = node && node->type != XML_ELEMENT_NODE ? node->parent : node;
    append_path(path, element);
    return element ? fail(error, ERROR_INVALID, "%s, line %ld: %s", path->str,
                          xmlGetLineNo(element), problem)
                   : fail(error, ERROR_INVALID, "/: %s", problem);
}

static bool holds(const xmlNode *node, const char *name) {
    if (*name == '@') {
        return xmlHasProp(node, (const xmlChar *)name + 1) != NULL;
    }
    ELEMENTS_FOR_EACH (child, node) {
        if (text_equal(name_of(child), name)) {
            return true;
        }
    }
    return false;
}

static bool check_node(const XmlShape *shape, const xmlNode *node, GError **error) {
    for (guint i = 0; i < shape->children->len; i++) {
        const XmlShape *wanted = shape->children->pdata[i];
        if (wanted->holders == shape->count && !holds(node, wanted->name)) {
            bool attribute = *wanted->name == '@';
            g_autofree char *problem =
                g_strdup_printf("required: the %s \"%s\" is missing",
                                attribute ? "attribute" : "element", wanted->name + attribute);
            return xml_fail_at(node, problem, error);
        }
    }
    ELEMENTS_FOR_EACH (child, node) {
        const XmlShape *known = g_hash_table_lookup(shape->by_name, name_of(child));
        if (known && !check_node(known, child, error)) {
            return false;
        }
    }
    return true;
}

bool xml_shape_check(const XmlShape *shape, const xmlDoc *document, GError **error) {
    return check_node(shape, (const xmlNode *)document, error);
}

/* From an XSD, for listing only: libxml2 does the checking. */

typedef struct {
    const xmlNode *schema;
    GHashTable *open; /* the declarations from the root to here */
    int visits;
} Reading;

/* Without any prefix; borrowed. */
static const char *local_value(const xmlNode *node, const char *attribute) {
    const xmlAttr *found = xmlHasProp(node, (const xmlChar *)attribute);
    const char *value = found && found->children ? (const char *)found->children->content : NULL;
    return value && strchr(value, ':') ? strchr(value, ':') + 1 : value;
}

static const xmlNode *find_global(const Reading *reading, const char *kind, const char *name) {
    ELEMENTS_FOR_EACH (node, name ? reading->schema : NULL) {
        if (text_equal(name_of(node), kind) && text_equal(local_value(node, "name"), name)) {
            return node;
        }
    }
    return NULL;
}

static void read_inside(Reading *reading, XmlShape *shape, const xmlNode *node, bool repeats);

static void read_type(Reading *reading, XmlShape *shape, const char *name) {
    const xmlNode *type = find_global(reading, "complexType", name);
    type = type ? type : find_global(reading, "simpleType", name);
    if (type) {
        read_inside(reading, shape, type, false);
    } else if (shape->type == NULL) {
        shape->type = g_strdup(name);
    }
}

static void read_declaration(Reading *reading, XmlShape *shape, const xmlNode *node, bool repeats) {
    const char *kind = name_of(node);
    const char *most = local_value(node, "maxOccurs");
    repeats |= most && !text_equal(most, "1") && !text_equal(most, "0");
    const xmlNode *referred = find_global(reading, kind, local_value(node, "ref"));
    node = referred ? referred : node;
    bool attribute = text_equal(kind, "attribute");
    if ((attribute || text_equal(kind, "element")) && local_value(node, "name")) {
        XmlShape *child = child_named(shape, local_value(node, "name"), attribute);
        child->repeats |= repeats;
        read_inside(reading, child, node, false);
        read_type(reading, child, local_value(node, "type"));
    } else if (text_equal(kind, "documentation") && shape->description == NULL) {
        xmlChar *text = xmlNodeGetContent(node);
        shape->description = g_strdup((const char *)text);
        xmlFree(text);
    } else if (!text_equal(kind, "enumeration")) {
        read_type(reading, shape, local_value(node, "base"));
        read_inside(reading, shape, node, repeats);
    }
}

static void read_inside(Reading *reading, XmlShape *shape, const xmlNode *node, bool repeats) {
    if (++reading->visits > READING_VISITS || g_hash_table_size(reading->open) > READING_DEPTH ||
        !g_hash_table_add(reading->open, (xmlNode *)node)) {
        return;
    }
    ELEMENTS_FOR_EACH (child, node) {
        read_declaration(reading, shape, child, repeats);
    }
    g_hash_table_remove(reading->open, node);
}

static void collect_references(const xmlNode *node, GHashTable *names) {
    ELEMENTS_FOR_EACH (child, node) {
        if (text_equal(name_of(child), "element") && local_value(child, "ref")) {
            g_hash_table_add(names, (char *)local_value(child, "ref"));
        }
        collect_references(child, names);
    }
}

XmlShape *xml_shape_from_schema(const xmlDoc *schema) {
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) referred = g_hash_table_new(g_str_hash, g_str_equal);
    Reading reading = {.schema = xmlDocGetRootElement(schema), .open = open};
    collect_references(reading.schema, referred);
    XmlShape *shape = shape_new();
    /* An element that others refer to is taken for a root only if there is no other. */
    for (int pass = 0; pass < 2 && shape->children->len == 0; pass++) {
        ELEMENTS_FOR_EACH (node, reading.schema) {
            const char *name = local_value(node, "name");
            if (text_equal(name_of(node), "element") && name &&
                (pass > 0 || !g_hash_table_contains(referred, name))) {
                read_declaration(&reading, shape, node, false);
            }
        }
    }
    return shape;
}

static void list_children(const XmlShape *shape, GString *path, GPtrArray *fields) {
    gsize length = path->len;
    for (guint i = 0; i < shape->children->len; i++) {
        const XmlShape *child = shape->children->pdata[i];
        json_path_append_name(path, child->name);
        if (child->repeats) {
            data_fields_add(fields, path->str, "array", child->description);
            g_string_append(path, "[*]");
        }
        const char *plain = child->type ? child->type : "string";
        if (data_fields_add(fields, path->str, child->children->len ? "object" : plain,
                            child->description)) {
            list_children(child, path, fields);
        }
        if (child->children->len > 0 && child->type) {
            json_path_append_name(path, "#text");
            data_fields_add(fields, path->str, child->type, NULL);
        }
        g_string_truncate(path, length);
    }
}

void xml_shape_list_fields(const XmlShape *shape, GPtrArray *fields) {
    g_autoptr(GString) path = g_string_new("$");
    for (guint i = 0; i < shape->children->len; i++) {
        list_children(shape->children->pdata[i], path, fields);
    }
}
