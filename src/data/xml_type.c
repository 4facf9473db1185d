#include "xml_type.h"

#include "xml_shape.h"

#include <libxml/parser.h>
#include <libxml/xmlschemas.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlParserCtxt, xmlFreeParserCtxt)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlSchemaParserCtxt, xmlSchemaFreeParserCtxt)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlSchemaValidCtxt, xmlSchemaFreeValidCtxt)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XmlType, xml_type_free)

struct XmlType {
    XmlShape *shape;
    xmlDoc *document; /* the XSD, which `schema` points into; NULL for a sample */
    xmlSchema *schema;
};

void xml_type_free(XmlType *type) {
    if (type) {
        xml_shape_free(type->shape);
        xmlSchemaFree(type->schema);
        xmlFreeDoc(type->document);
        g_free(type);
    }
}

static void keep_first_error(void *data, xmlError *report) {
    GError **error = data;
    if (*error || report->level < XML_ERR_ERROR) {
        return;
    }
    g_autofree char *problem = g_strchomp(g_strdup(report->message ? report->message : "invalid"));
    if (report->domain == XML_FROM_SCHEMASV) {
        xml_fail_at(report->node, problem, error);
    } else {
        fail(error, ERROR_INVALID, "line %d: %s", report->line, problem);
    }
}

static void keep_parser_error(void *parser, xmlError *report) {
    keep_first_error(((xmlParserCtxt *)parser)->_private, report);
}

static xmlDoc *parse(GBytes *text, GError **error) {
    static gsize ready;
    if (g_once_init_enter(&ready)) {
        xmlInitParser();
        g_once_init_leave(&ready, 1);
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(xmlParserCtxt) parser = xmlNewParserCtxt();
    parser->_private = (void *)&cause;
    parser->sax->serror = keep_parser_error;
    g_autoptr(xmlDoc) document =
        xmlCtxtReadMemory(parser, g_bytes_get_data(text, NULL), (int)g_bytes_get_size(text), NULL,
                          NULL, XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    if (g_bytes_get_size(text) > 0 && *(const char *)g_bytes_get_data(text, NULL) == '{') {
        fail(error, ERROR_INVALID, "this is a record, not XML text: validate before decode");
        return NULL;
    }
    if (document == NULL || cause) {
        fail(error, ERROR_INVALID, "not well-formed XML: %s",
             cause ? cause->message : "it is empty");
        return NULL;
    }
    if (document->intSubset && document->intSubset->entities) {
        fail(error, ERROR_INVALID, "entities declared in a DOCTYPE are not supported");
        return NULL;
    }
    return g_steal_pointer(&document);
}

/* libxml2 would open whatever these name. */
static bool check_self_contained(const xmlDoc *schema, GError **error) {
    ELEMENTS_FOR_EACH (node, xmlDocGetRootElement(schema)) {
        if (xmlHasProp(node, (const xmlChar *)"schemaLocation")) {
            return fail(
                error, ERROR_USAGE,
                "line %ld: xs:%s of another file is not supported; copy its declarations in",
                xmlGetLineNo(node), (const char *)node->name);
        }
    }
    return true;
}

XmlType *xml_type_from_schema(GBytes *text, GError **error) {
    g_autoptr(XmlType) type = g_new0(XmlType, 1);
    type->document = parse(text, error);
    if (type->document == NULL || !check_self_contained(type->document, error)) {
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(xmlSchemaParserCtxt) parser = xmlSchemaNewDocParserCtxt(type->document);
    xmlSchemaSetParserStructuredErrors(parser, keep_first_error, (void *)&cause);
    type->shape = xml_shape_from_schema(type->document);
    type->schema = xmlSchemaParse(parser);
    if (type->schema == NULL) {
        fail(error, ERROR_USAGE, "not a valid XSD 1.0 schema: %s",
             cause ? cause->message : "no root");
        return NULL;
    }
    return g_steal_pointer(&type);
}

XmlType *xml_type_from_sample(GBytes *text, GError **error) {
    g_autoptr(xmlDoc) sample = parse(text, error);
    if (sample == NULL) {
        return NULL;
    }
    XmlType *type = g_new0(XmlType, 1);
    type->shape = xml_shape_from_sample(sample);
    return type;
}

bool xml_type_validate(const XmlType *type, GBytes *text, GError **error) {
    g_autoptr(xmlDoc) document = parse(text, error);
    if (document == NULL || type->schema == NULL) {
        return document && xml_shape_check(type->shape, document, error);
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(xmlSchemaValidCtxt) validator = xmlSchemaNewValidCtxt(type->schema);
    xmlSchemaSetValidStructuredErrors(validator, keep_first_error, (void *)&cause);
    return xmlSchemaValidateDoc(validator, document) == 0 ||
           fail(error, ERROR_INVALID, "%s", cause ? cause->message : "it could not be checked");
}

void xml_type_list_fields(const XmlType *type, GPtrArray *fields) {
    xml_shape_list_fields(type->shape, fields);
}
