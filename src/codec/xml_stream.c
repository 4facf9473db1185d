#include "xml_stream.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>

enum {
    CHUNK_SIZE = 64 * 1024,
    ATTRIBUTE_SLOTS = 5, /* name, prefix, URI, value, end of value */
    /* libxml2's time grows with the square of either. */
    MOST_ATTRIBUTES = 10000,
    MOST_NAMES = 200000,
};

typedef struct {
    xmlParserCtxt *parser;
    const XmlHandlers *handlers;
    void *data;
    int depth;
    GError *error;
} Stream;

XmlAttribute xml_attribute_at(const XmlTag *tag, int index) {
    const char *const *slots = tag->attributes + ATTRIBUTE_SLOTS * index;
    return (XmlAttribute){slots[0], slots[1], slots[3], (size_t)(slots[4] - slots[3])};
}

XmlAttribute xml_attribute(const XmlTag *tag, const char *name) {
    for (int i = 0; i < tag->attribute_count; i++) {
        if (g_str_equal(tag->attributes[ATTRIBUTE_SLOTS * i], name)) {
            return xml_attribute_at(tag, i);
        }
    }
    return (XmlAttribute){0};
}

char *xml_attribute_text(const XmlTag *tag, const char *name) {
    XmlAttribute attribute = xml_attribute(tag, name);
    return g_strndup(attribute.value, attribute.size);
}

static void on_start(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     G_GNUC_UNUSED int defaulted, const xmlChar **attributes) {
    Stream *stream = data;
    XmlTag tag = {(const char *)name,
                  (const char *)prefix,
                  (const char *)uri,
                  stream->depth++,
                  xmlSAX2GetLineNumber(stream->parser),
                  namespace_count,
                  (const char *const *)namespaces,
                  attribute_count,
                  (const char *const *)attributes};
    if (stream->error == NULL && tag.depth >= XML_DEPTH_LIMIT) {
        fail(&stream->error, ERROR_INVALID, "line %ld: nesting deeper than the limit of %d levels",
             (long)tag.line, XML_DEPTH_LIMIT);
    }
    if (stream->error == NULL) {
        stream->handlers->start(stream->data, &tag, &stream->error);
    }
}

static void on_end(void *data, const xmlChar *name, G_GNUC_UNUSED const xmlChar *prefix,
                   G_GNUC_UNUSED const xmlChar *uri) {
    Stream *stream = data;
    stream->depth--;
    if (stream->error == NULL && stream->handlers->end) {
        stream->handlers->end(stream->data, (const char *)name, stream->depth, &stream->error);
    }
}

static void on_text(void *data, const xmlChar *text, int size) {
    Stream *stream = data;
    if (stream->error == NULL && stream->handlers->text) {
        stream->handlers->text(stream->data, (const char *)text, (size_t)size, &stream->error);
    }
}

static void on_entity(void *data, const xmlChar *name, G_GNUC_UNUSED int type,
                      G_GNUC_UNUSED const xmlChar *public_id,
                      G_GNUC_UNUSED const xmlChar *system_id, G_GNUC_UNUSED xmlChar *content) {
    Stream *stream = data;
    if (stream->error == NULL) {
        fail(&stream->error, ERROR_INVALID,
             "line %d: the XML declares the entity %s; entities are never expanded or fetched",
             xmlSAX2GetLineNumber(stream->parser), name);
    }
    xmlStopParser(stream->parser);
}

static void on_error(void *data, xmlError *problem) {
    Stream *stream = data;
    /* An undeclared prefix or an odd URI leaves the data clear. */
    if (stream->error || problem->level < XML_ERR_ERROR || problem->domain == XML_FROM_NAMESPACE) {
        return;
    }
    const char *message = problem->message ? problem->message : "";
    if (strstr(message, "UTF-8") || problem->code == XML_ERR_INVALID_ENCODING) {
        fail(&stream->error, ERROR_INVALID,
             "line %d: the XML is not in the charset that it claims; set `encoding`",
             problem->line);
    } else if (strstr(message, "Huge input")) {
        fail(&stream->error, ERROR_INVALID,
             "line %d: a tag, comment or CDATA section is longer than the limit of 10 MB",
             problem->line);
    } else if (problem->code == XML_ERR_DOCUMENT_END && stream->depth > 0) {
        fail(&stream->error, ERROR_INVALID, "line %d: the XML is cut off", problem->line);
    } else {
        fail(&stream->error, ERROR_INVALID, "line %d: not well-formed XML: %.*s", problem->line,
             (int)strcspn(message, "\n"), message);
    }
}

/* Conversion faults come here, and would otherwise be printed. */
static void ignore_message(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *format, ...) {
}

/* libxml2 reads a tag only once it is whole, so its attributes are judged by their = signs. */
static int count_waiting_attributes(const xmlParserCtxt *parser) {
    int count = 0;
    const xmlChar *end = parser->input->end;
    for (const xmlChar *at = parser->input->cur;
         parser->instate == XML_PARSER_START_TAG && (at = memchr(at, '=', (size_t)(end - at)));
         at++) {
        count++;
    }
    return count;
}

static void check_bulk(Stream *stream) {
    int line = xmlSAX2GetLineNumber(stream->parser);
    if (count_waiting_attributes(stream->parser) > MOST_ATTRIBUTES) {
        fail(&stream->error, ERROR_INVALID,
             "line %d: an element has more than the limit of 10,000 attributes", line);
    } else if (xmlDictSize(stream->parser->dict) > MOST_NAMES) {
        fail(&stream->error, ERROR_INVALID,
             "line %d: the XML has more than the limit of 200,000 different names", line);
    }
}

static void feed(Stream *stream, Reader *source, GCancellable *cancellable) {
    g_autofree char *chunk = g_malloc(CHUNK_SIZE);
    bool started = false;
    for (gssize size = 1; size > 0 && stream->error == NULL;) {
        size = reader_read(source, chunk, CHUNK_SIZE, cancellable, &stream->error);
        /* An empty line before the declaration is common, though XML forbids it. */
        gssize skipped = 0;
        for (; !started && skipped < size && g_ascii_isspace(chunk[skipped]); skipped++) {
            stream->parser->input->line += chunk[skipped] == '\n';
        }
        started |= skipped < size;
        if (size >= 0 &&
            xmlParseChunk(stream->parser, chunk + skipped, (int)(size - skipped), size == 0) != 0 &&
            stream->error == NULL && (stream->parser->disableSAX || !stream->parser->wellFormed)) {
            fail(&stream->error, ERROR_INVALID,
                 "line %d: the XML is not in the charset that it claims; set `encoding`",
                 xmlSAX2GetLineNumber(stream->parser));
        }
        if (stream->error == NULL) {
            check_bulk(stream);
        }
    }
}

bool xml_stream(Reader *source, bool converted, const XmlHandlers *handlers, void *data,
                GCancellable *cancellable, GError **error) {
    xmlSAXHandler sax = {.initialized = XML_SAX2_MAGIC,
                         .startElementNs = on_start,
                         .endElementNs = on_end,
                         .characters = on_text,
                         .ignorableWhitespace = on_text,
                         .cdataBlock = on_text,
                         .entityDecl = on_entity,
                         .serror = on_error};
    xmlSetGenericErrorFunc(NULL, ignore_message);
    Stream stream = {.handlers = handlers, .data = data};
    stream.parser = xmlCreatePushParserCtxt(&sax, &stream, NULL, 0, NULL);
    /* No entity gets past on_entity(), so NOENT only decodes &amp; and its kind in attributes. */
    xmlCtxtUseOptions(stream.parser,
                      XML_PARSE_NONET | XML_PARSE_NOENT | (converted ? XML_PARSE_IGNORE_ENC : 0));
    feed(&stream, source, cancellable);
    xmlFreeDoc(stream.parser->myDoc);
    xmlFreeParserCtxt(stream.parser);
    if (stream.error) {
        g_propagate_error(error, stream.error);
        return false;
    }
    return true;
}
