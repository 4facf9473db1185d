/* Parts are found through their relationships, since other programs than Excel name them freely. */
#include "xlsx.h"

#include "penstock/base/text.h"

enum {
    STRINGS_IN_MEMORY = 16 * 1024 * 1024,
    LIST_LIMIT = 100000, /* of sheets, relationships or styles; Excel allows 65,490 styles */
};

bool workbook_walk(Workbook *workbook, const char *part, const XmlHandlers *handlers, void *data,
                   GError **error) {
    g_autoptr(Reader) reader = zip_open(workbook->zip, part, error);
    return reader && xml_stream(reader, false, handlers, data, workbook->cancellable, error);
}

gint64 xlsx_integer(const XmlTag *tag, const char *name) {
    XmlAttribute attribute = xml_attribute(tag, name);
    gint64 value = 0;
    for (size_t i = 0; i < attribute.size; i++) {
        if (!g_ascii_isdigit(attribute.value[i]) || i > 12) {
            return -1;
        }
        value = 10 * value + (attribute.value[i] - '0');
    }
    return attribute.size > 0 ? value : -1;
}

static bool check_list(guint length, GError **error) {
    return length < LIST_LIMIT ||
           fail(error, ERROR_INVALID, "the workbook has more than the limit of %d parts or styles",
                LIST_LIMIT);
}

typedef struct {
    Workbook *workbook;
    const char *folder;
    /* Part names: a worksheet's by its id, and any other's by "/" and the last word of its type. */
    GHashTable *parts;
} Relations;

static bool add_relation(void *data, const XmlTag *tag, GError **error) {
    Relations *relations = data;
    g_autofree char *id = xml_attribute_text(tag, "Id");
    g_autofree char *type = xml_attribute_text(tag, "Type");
    g_autofree char *target = xml_attribute_text(tag, "Target");
    const char *kind = type ? strrchr(type, '/') : NULL;
    if (id && kind && target) {
        g_autofree char *path =
            g_canonicalize_filename(g_strdelimit(target, "\\", '/'), relations->folder);
        g_hash_table_insert(relations->parts, g_strdup(g_str_equal(kind, "/worksheet") ? id : kind),
                            g_strdup(path + 1));
    }
    return check_list(g_hash_table_size(relations->parts), error);
}

static bool read_relations(Relations *relations, const char *part, GError **error) {
    const char *slash = strrchr(part, '/');
    int length = slash ? (int)(slash + 1 - part) : 0;
    g_autofree char *folder = g_strdup_printf("/%.*s", length, part);
    g_autofree char *list = g_strdup_printf("%s_rels/%s.rels", folder + 1, part + length);
    relations->folder = folder;
    return workbook_walk(relations->workbook, list, &(XmlHandlers){.start = add_relation},
                         relations, error);
}

static bool add_sheet(void *data, const XmlTag *tag, GError **error) {
    Relations *relations = data;
    Workbook *workbook = relations->workbook;
    if (g_str_equal(tag->name, "workbookPr")) {
        g_autofree char *epoch = xml_attribute_text(tag, "date1904");
        workbook->from_1904 |= text_equal(epoch, "1") || text_equal(epoch, "true");
    } else if (g_str_equal(tag->name, "sheet")) {
        g_autofree char *id = xml_attribute_text(tag, "id");
        g_autofree char *name = xml_attribute_text(tag, "name");
        /* A chart's sheet has no cells, and is not among the parts. */
        const char *part = id && name ? g_hash_table_lookup(relations->parts, id) : NULL;
        if (part) {
            GString *text = g_string_new(NULL);
            xlsx_append_text(text, name);
            g_ptr_array_add(workbook->sheet_names, g_string_free(text, FALSE));
            g_ptr_array_add(workbook->sheet_parts, g_strdup(part));
        }
    }
    return check_list(workbook->sheet_names->len, error);
}

typedef struct {
    GArray *styles;
    GHashTable *codes; /* by format number */
    bool in_formats;
    bool in_cell_styles;
} StyleList;

static bool add_style(void *data, const XmlTag *tag, GError **error) {
    StyleList *list = data;
    gint64 format = xlsx_integer(tag, "numFmtId");
    if (tag->depth == 1) {
        list->in_formats = g_str_equal(tag->name, "numFmts");
        list->in_cell_styles = g_str_equal(tag->name, "cellXfs");
    } else if (list->in_formats) {
        g_hash_table_insert(list->codes, GINT_TO_POINTER(format),
                            xml_attribute_text(tag, "formatCode"));
    } else if (list->in_cell_styles && g_str_equal(tag->name, "xf")) {
        NumberStyle style =
            xlsx_number_style(format, g_hash_table_lookup(list->codes, GINT_TO_POINTER(format)));
        g_array_append_val(list->styles, style);
    }
    return check_list(MAX(list->styles->len, g_hash_table_size(list->codes)), error);
}

static bool read_styles(Workbook *workbook, const char *part, GError **error) {
    g_autoptr(GHashTable) codes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    StyleList list = {.styles = workbook->styles, .codes = codes};
    return workbook_walk(workbook, part, &(XmlHandlers){.start = add_style}, &list, error);
}

typedef struct {
    Workbook *workbook;
    GString *stored;
    GString *text;
    bool in_text;
    bool in_phonetics; /* a reading aid above Japanese text, and no part of the value */
} StringList;

static bool start_string_part(void *data, const XmlTag *tag, G_GNUC_UNUSED GError **error) {
    StringList *list = data;
    list->in_phonetics |= g_str_equal(tag->name, "rPh");
    list->in_text = !list->in_phonetics && g_str_equal(tag->name, "t");
    return true;
}

static bool add_string_text(void *data, const char *text, size_t size, GError **error) {
    StringList *list = data;
    g_string_append_len(list->stored, text, list->in_text ? (gssize)size : 0);
    return list->stored->len <= RECORD_SIZE_LIMIT ||
           fail(error, ERROR_INVALID, "a cell is larger than the limit of 16 MiB");
}

static bool mark_string_end(Workbook *workbook, GError **error) {
    gint64 end = spool_size(workbook->strings);
    return spool_append(workbook->string_ends, &end, sizeof end, error);
}

static bool end_string_part(void *data, const char *name, int depth, GError **error) {
    StringList *list = data;
    list->in_text = false;
    list->in_phonetics &= !g_str_equal(name, "rPh");
    if (depth != 1 || !g_str_equal(name, "si")) {
        return true;
    }
    xlsx_append_text(g_string_truncate(list->text, 0), list->stored->str);
    g_string_truncate(list->stored, 0);
    return spool_append(list->workbook->strings, list->text->str, list->text->len, error) &&
           mark_string_end(list->workbook, error);
}

static bool read_strings(Workbook *workbook, const char *part, GError **error) {
    static const XmlHandlers handlers = {start_string_part, end_string_part, add_string_text};
    g_autoptr(GString) stored = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    StringList list = {.workbook = workbook, .stored = stored, .text = text};
    return mark_string_end(workbook, error) &&
           workbook_walk(workbook, part, &handlers, &list, error);
}

bool workbook_append_string(const Workbook *workbook, gint64 index, GString *out, GError **error) {
    gint64 bounds[2];
    gint64 count = spool_size(workbook->string_ends) / (gint64)sizeof *bounds - 1;
    if (index < 0 || index >= count) {
        return fail(error, ERROR_INVALID, "the workbook is damaged: a cell's text is missing");
    }
    if (!spool_read(workbook->string_ends, index * (gint64)sizeof *bounds, bounds, sizeof bounds,
                    error)) {
        return false;
    }
    size_t size = (size_t)(bounds[1] - bounds[0]);
    g_string_set_size(out, out->len + size);
    return spool_read(workbook->strings, bounds[0], out->str + out->len - size, size, error);
}

static bool read_parts(Workbook *workbook, GError **error) {
    g_autoptr(GHashTable) parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Relations relations = {.workbook = workbook, .parts = parts};
    if (!read_relations(&relations, "", error)) {
        return false;
    }
    g_autofree char *index = g_strdup(g_hash_table_lookup(parts, "/officeDocument"));
    if (index == NULL || g_str_has_suffix(index, ".bin")) {
        return fail(error, ERROR_INVALID, "this is %s; save it as .xlsx",
                    index ? "a binary .xlsb workbook" : "not a workbook");
    }
    if (!read_relations(&relations, index, error) ||
        !workbook_walk(workbook, index, &(XmlHandlers){.start = add_sheet}, &relations, error)) {
        return false;
    }
    if (workbook->sheet_names->len == 0) {
        return fail(error, ERROR_INVALID, "this document has no worksheet");
    }
    const char *styles = g_hash_table_lookup(parts, "/styles");
    const char *strings = g_hash_table_lookup(parts, "/sharedStrings");
    return (!styles || !zip_has(workbook->zip, styles) || read_styles(workbook, styles, error)) &&
           (!strings || !zip_has(workbook->zip, strings) || read_strings(workbook, strings, error));
}

Workbook *workbook_open(Zip *zip, GCancellable *cancellable, GError **error) {
    g_autoptr(Workbook) workbook = g_new(Workbook, 1);
    *workbook = (Workbook){.zip = zip,
                           .cancellable = cancellable,
                           .sheet_names = g_ptr_array_new_with_free_func(g_free),
                           .sheet_parts = g_ptr_array_new_with_free_func(g_free),
                           .styles = g_array_new(FALSE, FALSE, sizeof(NumberStyle)),
                           .strings = spool_new(STRINGS_IN_MEMORY),
                           .string_ends = spool_new(STRINGS_IN_MEMORY / 2)};
    return read_parts(workbook, error) ? g_steal_pointer(&workbook) : NULL;
}

void workbook_free(Workbook *workbook) {
    g_ptr_array_unref(workbook->sheet_names);
    g_ptr_array_unref(workbook->sheet_parts);
    g_array_unref(workbook->styles);
    spool_unref(workbook->strings);
    spool_unref(workbook->string_ends);
    g_free(workbook);
}
