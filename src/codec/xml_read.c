/* Each record element becomes JSON: "@name" for an attribute, an array for a repeated child, and
 * "#text" for text that stands beside either. */
#include "reading.h"
#include "xml_stream.h"

#include "penstock/base/text.h"

typedef struct {
    char *name;
    GString *values; /* as JSON, with commas between */
    bool repeated;
} Member;

typedef struct {
    char *name; /* as written, with its prefix */
    char *uri;
    GString *text;
    GPtrArray *members;
    GHashTable *by_name;
    bool has_children;
    bool nil;
} Element;

typedef struct {
    Reading *reading;
    GStrv wanted;     /* the record element's name, after those of any parents */
    int record_depth; /* -1 between records */
    gint64 line;
    size_t size;
    bool found;
    bool has_content; /* the root does */
    int depth;
    Element open[XML_DEPTH_LIMIT];
    GString *out;
} Walk;

static void free_member(void *data) {
    Member *member = data;
    g_free(member->name);
    g_string_free(member->values, TRUE);
    g_free(member);
}

/* Where the next value of that name goes. */
static GString *add_member(Element *element, const char *name) {
    Member *member = g_hash_table_lookup(element->by_name, name);
    if (member) {
        member->repeated = true;
        return g_string_append_c(member->values, ',');
    }
    member = g_new(Member, 1);
    *member = (Member){g_strdup(name), g_string_new(NULL), false};
    g_ptr_array_add(element->members, member);
    g_hash_table_insert(element->by_name, member->name, member);
    return member->values;
}

static char *qualify(const char *mark, const char *prefix, const char *name) {
    return g_strconcat(mark, prefix ? prefix : "", prefix && name ? ":" : "", name, NULL);
}

static bool has_name(const Element *element, const char *wanted) {
    const char *colon = strchr(element->name, ':');
    const char *local = colon ? colon + 1 : element->name;
    const char *brace = *wanted == '{' ? strchr(wanted, '}') : NULL;
    if (brace) {
        g_autofree char *uri = g_strndup(wanted + 1, (gsize)(brace - wanted - 1));
        return text_equal(element->uri, uri) && g_str_equal(local, brace + 1);
    }
    return g_str_equal(wanted, "*") || g_str_equal(wanted, local) ||
           g_str_equal(wanted, element->name);
}

static bool is_record(const Walk *walk, int depth) {
    int count = (int)g_strv_length(walk->wanted);
    for (int i = 0; i < count; i++) {
        if (i > depth || !has_name(&walk->open[depth - i], walk->wanted[count - 1 - i])) {
            return false;
        }
    }
    return true;
}

static bool grow(Walk *walk, size_t size, GError **error) {
    walk->size += size;
    return reading_check_size(walk->reading, walk->line, walk->size, error);
}

static bool add_attributes(Walk *walk, Element *element, const XmlTag *tag, GError **error) {
    size_t size = 2 * strlen(element->name) + 5;
    for (int i = 0; i < tag->attribute_count; i++) {
        XmlAttribute attribute = xml_attribute_at(tag, i);
        if (attribute.prefix && g_str_equal(attribute.name, "nil") && *attribute.value == 't') {
            element->nil = true;
            continue;
        }
        g_autofree char *name = qualify("@", attribute.prefix, attribute.name);
        json_append_quoted(add_member(element, name), attribute.value, attribute.size);
        size += strlen(name) + attribute.size;
    }
    for (int i = 0; i < tag->namespace_count && !element->nil; i++) {
        g_autofree char *name = qualify("@", "xmlns", tag->namespaces[2 * i]);
        const char *uri = tag->namespaces[2 * i + 1] ? tag->namespaces[2 * i + 1] : "";
        json_append_quoted(add_member(element, name), uri, strlen(uri));
        size += strlen(name) + strlen(uri);
    }
    return grow(walk, size, error);
}

static bool start_element(void *data, const XmlTag *tag, GError **error) {
    Walk *walk = data;
    Element *element = &walk->open[tag->depth];
    if (element->text == NULL) {
        element->text = g_string_new(NULL);
        element->members = g_ptr_array_new_with_free_func(free_member);
        element->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    }
    g_free(element->name);
    g_free(element->uri);
    element->name = qualify("", tag->prefix, tag->name);
    element->uri = walk->record_depth < 0 ? g_strdup(tag->uri) : NULL;
    element->has_children = element->nil = false;
    walk->depth = tag->depth;
    walk->has_content |= tag->depth > 0;
    if (walk->record_depth < 0 && is_record(walk, tag->depth)) {
        walk->record_depth = tag->depth;
        walk->line = tag->line;
        walk->size = 0;
        walk->found = true;
    }
    return walk->record_depth < 0 || add_attributes(walk, element, tag, error);
}

static bool add_text(void *data, const char *text, size_t size, GError **error) {
    Walk *walk = data;
    if (walk->record_depth < 0) {
        return true;
    }
    g_string_append_len(walk->open[walk->depth].text, text, (gssize)size);
    return grow(walk, size, error);
}

static void print_element(GString *out, Element *element, bool as_object) {
    const char *text = element->has_children ? g_strstrip(element->text->str) : element->text->str;
    if (element->members->len == 0 && !as_object) {
        element->nil ? (void)g_string_append(out, "null")
                     : json_append_quoted(out, text, strlen(text));
        return;
    }
    if (*text) {
        json_append_quoted(add_member(element, "#text"), text, strlen(text));
    }
    g_string_append_c(out, '{');
    for (guint i = 0; i < element->members->len; i++) {
        const Member *member = element->members->pdata[i];
        g_string_append(out, i > 0 ? "," : "");
        json_append_quoted(out, member->name, strlen(member->name));
        g_string_append(out, member->repeated ? ":[" : ":");
        g_string_append_len(out, member->values->str, (gssize)member->values->len);
        g_string_append(out, member->repeated ? "]" : "");
    }
    g_string_append_c(out, '}');
}

static bool end_element(void *data, G_GNUC_UNUSED const char *name, int depth, GError **error) {
    Walk *walk = data;
    Element *element = &walk->open[depth];
    walk->depth = depth - 1;
    if (walk->record_depth < 0) {
        return true;
    }
    bool whole = depth == walk->record_depth;
    if (!whole) {
        element[-1].has_children = true;
    }
    print_element(whole ? g_string_truncate(walk->out, 0) : add_member(element - 1, element->name),
                  element, whole);
    g_string_truncate(element->text, 0);
    g_hash_table_remove_all(element->by_name);
    g_ptr_array_set_size(element->members, 0);
    if (whole) {
        walk->record_depth = -1;
    }
    return !whole || reading_emit(walk->reading, walk->out->str, walk->out->len, walk->line, error);
}

/* At the slashes, but not those in a {namespace}. */
static GStrv split_path(const char *path) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *at = path ? path : ""; *(at += strspn(at, "/"));) {
        size_t uri = *at == '{' ? strcspn(at, "}") : 0;
        g_autofree char *name = g_strndup(at, uri + strcspn(at + uri, "/"));
        g_strv_builder_add(names, name);
        at += strlen(name);
    }
    return g_strv_builder_end(names);
}

static void free_walk(Walk *walk) {
    for (Element *element = walk->open; element < walk->open + XML_DEPTH_LIMIT && element->text;
         element++) {
        g_free(element->name);
        g_free(element->uri);
        g_string_free(element->text, TRUE);
        g_ptr_array_unref(element->members);
        g_hash_table_unref(element->by_name);
    }
    g_strfreev(walk->wanted);
    g_string_free(walk->out, TRUE);
    g_free(walk);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Walk, free_walk)

bool xml_read(Reading *reading, Input *input, GError **error) {
    static const XmlHandlers handlers = {start_element, end_element, add_text};
    const ReadOptions *options = reading->options;
    g_autoptr(Walk) walk = g_new0(Walk, 1);
    walk->reading = reading;
    walk->wanted = split_path(options->records);
    walk->record_depth = -1;
    walk->out = g_string_new(NULL);
    bool converted = reading->facts.encoding || !text_is_empty(options->encoding);
    return xml_stream(&input->reader, converted, &handlers, walk, reading->cancellable, error) &&
           (walk->found || !walk->has_content ||
            fail(error, ERROR_INVALID, "the document has no element %s; check `records`",
                 options->records));
}
