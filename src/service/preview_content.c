/* Decides what kind of file some bytes start, and lays it out. */
#include "preview_content.h"

#include "penstock/base/text.h"
#include "penstock/codec/survey.h"
#include "penstock/data/json_path.h"

static void free_row(void *data) {
    PreviewRow *row = data;
    g_strfreev(row->cells);
    g_free(row->problem);
    g_free(row);
}

void preview_free(Preview *preview) {
    if (preview == NULL) {
        return;
    }
    g_free(preview->note);
    g_bytes_unref(preview->bytes);
    g_free(preview->text);
    g_ptr_array_unref(preview->columns);
    g_ptr_array_unref(preview->rows);
    g_ptr_array_unref(preview->sheets);
    g_free(preview->sheet);
    g_free(preview->delimiter);
    g_free(preview->encoding);
    g_free(preview->records);
    g_free(preview);
}

static void set_note(Preview *preview, const char *text) {
    if (preview->note == NULL) {
        preview->note = g_strdup(text);
    }
}

static void copy_new_names(GPtrArray *to, const GPtrArray *from) {
    while (from && to->len < from->len) {
        g_ptr_array_add(to, g_strdup(from->pdata[to->len]));
    }
}

static GStrv cells_of(const Record *record, const GPtrArray *columns) {
    g_autoptr(Json) object = json_parse(record->text, (gssize)record->size, NULL);
    GStrv cells = g_new0(char *, columns->len + 1);
    const Json *member = json_first(object);
    for (guint i = 0; i < columns->len; i++) {
        bool present = member && g_str_equal(json_name(member), columns->pdata[i]);
        cells[i] = present ? json_to_text(member) : g_strdup("");
        member = present ? json_next(member) : member;
    }
    return cells;
}

typedef struct {
    Preview *preview;
    size_t size;
    guint bad_rows;
    bool had_enough;
} Filling;

static bool add_row(const Record *record, void *data, GError **error) {
    enum {
        SIZE_LIMIT = 16 * PREVIEW_SIZE
    };
    Filling *filling = data;
    Preview *preview = filling->preview;
    if (preview->rows->len == 0) {
        preview->sheet = g_strdup(record->sheet);
        preview->delimiter = g_strdup(delimiter_name(record->facts->delimiter));
    }
    bool same_sheet = text_equal(record->sheet, preview->sheet);
    if (!same_sheet || preview->rows->len == PREVIEW_ROWS || filling->size > SIZE_LIMIT) {
        filling->had_enough = true;
        preview->cut_off |= same_sheet;
        return fail(error, ERROR_FAILED, "the preview is full");
    }
    copy_new_names(preview->columns, record->facts->columns);
    PreviewRow *row = g_new0(PreviewRow, 1);
    row->line = record->line;
    if (record->problem) {
        row->problem = g_strdup(record->problem->message);
        row->cells = g_new0(char *, 2);
        row->cells[0] = g_utf8_make_valid(record->text, (gssize)record->size);
        filling->bad_rows++;
    } else {
        row->cells = cells_of(record, preview->columns);
    }
    filling->size += record->size;
    g_ptr_array_add(preview->rows, row);
    return true;
}

/* Returns the number of bad rows. */
static guint read_table(Preview *preview, Reader *reader, const ReadOptions *options,
                        GCancellable *cancellable, GError **error) {
    Filling filling = {.preview = preview};
    if (!records_read(reader, options, add_row, &filling, cancellable, error) &&
        filling.had_enough) {
        g_clear_error(error);
    }
    return filling.bad_rows;
}

static void show_workbook(Preview *preview, Spool *start, const char *sheet,
                          GCancellable *cancellable) {
    g_autoptr(Reader) reader = spool_reader(start);
    g_autoptr(GError) problem = NULL;
    preview->kind = PREVIEW_TABLE;
    preview->format = read_format_names[READ_EXCEL];
    preview->cut_off = false;
    read_table(preview, reader, &(ReadOptions){.format = READ_EXCEL, .sheet = sheet}, cancellable,
               &problem);
    if (preview->sheet == NULL && preview->sheets->len > 0) {
        preview->sheet = g_strdup(sheet ? sheet : preview->sheets->pdata[0]);
    }
    set_note(preview, problem ? problem->message : NULL);
}

static bool has_table_name(const char *name) {
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return strstr(lower, ".csv") || strstr(lower, ".tsv");
}

/* Prose has commas too, so a file that is not named as a table must look like one. */
static bool show_csv(Preview *preview, const char *name, const char *delimiter,
                     GCancellable *cancellable) {
    g_autoptr(Reader) reader = reader_new_bytes(preview->bytes);
    g_autoptr(GError) problem = NULL;
    bool cut_off = preview->cut_off;
    guint bad_rows =
        read_table(preview, reader, &(ReadOptions){.delimiter = delimiter}, cancellable, &problem);
    /* The last row may be a part of one. */
    if (cut_off && preview->rows->len > 1 && preview->rows->len < PREVIEW_ROWS) {
        g_ptr_array_remove_index(preview->rows, preview->rows->len - 1);
    }
    bool named = delimiter || has_table_name(name);
    bool regular = preview->columns->len > 1 && 10 * bad_rows <= preview->rows->len &&
                   !text_equal(preview->delimiter, "space") && !text_equal(preview->delimiter, ":");
    if (named) {
        set_note(preview, problem ? problem->message : NULL);
        preview->format = read_format_names[READ_CSV];
    }
    if (preview->rows->len > 0 && (named || regular)) {
        return true;
    }
    preview->cut_off = cut_off;
    g_ptr_array_set_size(preview->rows, 0);
    g_ptr_array_set_size(preview->columns, 0);
    g_clear_pointer(&preview->delimiter, g_free);
    return false;
}

/* The first member of the top level that is a list of objects. The text may be cut off. */
static char *guess_json_records(const char *text) {
    g_autoptr(GRegex) pattern = g_regex_new(
        "^\\s*\\{(?:[^][{}]|\\{[^{}]*+\\})*?(\"[^\"]*+\")\\s*:\\s*\\[\\s*\\{", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *start = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), 2048));
    g_autofree char *quoted =
        g_regex_match(pattern, start, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    g_autoptr(Json) name = quoted ? json_parse(quoted, -1, NULL) : NULL;
    if (name == NULL) {
        return NULL;
    }
    GString *path = g_string_new("$");
    json_path_append_name(path, json_string(name));
    return g_string_free(path, FALSE);
}

static bool show_json(Preview *preview) {
    const char *text = preview->text;
    const char *first = text + strspn(text, " \t\r\n");
    if (*first != '{' && *first != '[') {
        return false;
    }
    g_autoptr(GError) problem = NULL;
    g_autoptr(Json) document = json_parse(text, -1, &problem);
    g_autoptr(Json) line = json_parse(first, (gssize)strcspn(first, "\r\n"), NULL);
    /* "[INFO] started" and "[2027-01-02] ..." are logs. */
    if (!document && !line && !strchr("\"{[", first[1 + strspn(first + 1, " \t\r\n")])) {
        return false;
    }
    if (document || line == NULL) {
        preview->records = guess_json_records(text);
    }
    if (document) {
        g_free(preview->text);
        preview->text = json_print_pretty(document);
    } else if (line == NULL && !preview->cut_off) {
        set_note(preview, problem->message);
    }
    return true;
}

/* Of the elements that follow one of their own name, the one that opens first. */
static char *guess_xml_records(const char *text) {
    g_autoptr(GRegex) pattern = g_regex_new(
        "(?:</([\\w:.-]++)>|<([\\w:.-]++)[^<>]*/>)\\s*+(?=<(\\1|\\2)[\\s/>])", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char *best = NULL;
    const char *best_start = NULL;
    int tries = 200;
    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match) && tries-- > 0;
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 3);
        g_autofree char *tag = g_strconcat("<", name, NULL);
        const char *start = strstr(text, tag);
        if (best == NULL || start < best_start) {
            g_free(best);
            best = g_steal_pointer(&name);
            best_start = start;
        }
    }
    return best;
}

static bool is_binary(const GString *start) {
    size_t controls = 0;
    for (size_t i = 0; i < start->len; i++) {
        controls += (guchar)start->str[i] < ' ' && !strchr("\t\n\r\f\x1b\x01\x1f", start->str[i]);
    }
    return strlen(start->str) < start->len || 50 * controls > start->len;
}

static void show_text(Preview *preview, const Survey *survey, const char *name,
                      const PreviewOptions *options, GCancellable *cancellable) {
    const GString *start = survey->start;
    const char *valid_end = NULL;
    g_utf8_validate_len(start->str, start->len, &valid_end);
    if (start->str + start->len - valid_end > (preview->cut_off ? 3 : 0)) {
        set_note(preview,
                 "some of it is not UTF-8 text; choose its encoding, such as windows-1252");
        valid_end = start->str + start->len;
    }
    preview->text = g_utf8_make_valid(start->str, valid_end - start->str);
    preview->encoding = g_strdup(survey->encoding);
    if (show_json(preview)) {
        preview->kind = PREVIEW_JSON;
        preview->format = read_format_names[READ_JSON];
    } else if (preview->text[strspn(preview->text, " \t\r\n")] == '<') {
        preview->kind = PREVIEW_XML;
        preview->format = read_format_names[READ_XML];
        preview->records = guess_xml_records(preview->text);
    } else if (show_csv(preview, name, options->delimiter, cancellable)) {
        preview->kind = PREVIEW_TABLE;
        preview->format = read_format_names[READ_CSV];
    } else {
        preview->kind = PREVIEW_TEXT;
        preview->format = preview->format ? preview->format : read_format_names[READ_LINES];
    }
}

static GBytes *raw_start(const Spool *start) {
    size_t size = (size_t)MIN(spool_size(start), PREVIEW_SIZE);
    char *bytes = g_malloc0(size + 1);
    return g_bytes_new_take(bytes, spool_read(start, 0, bytes, size, NULL) ? size : 0);
}

Preview *preview_content(Spool *start, const char *name, gint64 size, const PreviewOptions *options,
                         GCancellable *cancellable, GError **error) {
    static const PreviewOptions defaults = {0};
    options = options ? options : &defaults;
    g_autoptr(Reader) reader = spool_reader(start);
    g_autoptr(GError) problem = NULL;
    Survey survey;
    survey_file(reader, options->encoding, PREVIEW_SIZE, &survey, cancellable, &problem);
    g_autoptr(GString) content = survey.start;
    g_autofree char *member = survey.member;
    bool partial = spool_size(start) < size;
    bool opened = content->len > 0 || problem == NULL;
    g_autoptr(Preview) preview = g_new(Preview, 1);
    *preview = (Preview){
        .size = size,
        .cut_off = opened ? partial || !survey.whole : size > PREVIEW_SIZE,
        .note = g_strdup(survey.refusal),
        .bytes = opened ? g_bytes_new(content->str, content->len) : raw_start(start),
        .columns = g_ptr_array_new_with_free_func(g_free),
        .rows = g_ptr_array_new_with_free_func(free_row),
        .sheets = survey.sheets,
        .compression = survey.compression,
    };
    /* Where only the start was fetched, an archive seems cut off without being so. */
    if (problem && partial && strstr(problem->message, "cut off")) {
        set_note(preview, opened ? NULL : "the archive is too large to look inside");
    } else if (problem) {
        set_note(preview, problem->message);
    }
    if (survey.sheets->len > 0) {
        show_workbook(preview, start, options->sheet, cancellable);
    } else if (opened && survey.refusal == NULL && !is_binary(content)) {
        show_text(preview, &survey, member && has_table_name(member) ? member : name, options,
                  cancellable);
    }
    return g_cancellable_set_error_if_cancelled(cancellable, error) ? NULL
                                                                    : g_steal_pointer(&preview);
}
