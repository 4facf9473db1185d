#include "penstock/flow/comparison.h"

#include "penstock/base/text.h"

enum {
    LARGEST_PARSED = 1024 * 1024,
    MOST_LINES = 2000,
    LONGEST_LINE = 4000,
    HEX_BYTES_A_LINE = 8,
    MOST_HEX_BYTES = 64,
};

static void clear_line(void *line) {
    g_free(((ComparedLine *)line)->text);
}

static void clear_row(void *row) {
    clear_line(&((ComparedRow *)row)->before);
    clear_line(&((ComparedRow *)row)->after);
}

static GArray *array_new(size_t size, GDestroyNotify clear) {
    GArray *array = g_array_new(FALSE, FALSE, (guint)size);
    g_array_set_clear_func(array, clear);
    return array;
}

/* Takes the text. */
static void add_line(GArray *lines, LineStyle style, char *text) {
    g_array_append_vals(lines, &(ComparedLine){text, style}, 1);
}

static void add_text(GArray *lines, LineStyle style, const char *text, size_t size) {
    const char *end = text + size;
    for (int count = 0; text < end && count < MOST_LINES; count++) {
        const char *feed = memchr(text, '\n', (size_t)(end - text));
        size_t length = (size_t)((feed ? feed : end) - text);
        size_t shown = length > 0 && text[length - 1] == '\r' ? length - 1 : length;
        g_autofree char *line = text_escape(text, (gssize)MIN(shown, LONGEST_LINE));
        add_line(lines, style, g_strconcat(line, shown > LONGEST_LINE ? "…" : "", NULL));
        text += length + (feed != NULL);
    }
    if (text < end) {
        add_line(lines, LINE_REMARK, g_strdup("… and more lines"));
    }
}

static void add_value(GArray *lines, const Json *value) {
    g_autofree char *text = json_print_pretty(value);
    add_text(lines, LINE_JSON, text, strlen(text));
}

static void add_hex(GArray *lines, const guchar *data, size_t size) {
    for (size_t start = 0; start < MIN(size, MOST_HEX_BYTES); start += HEX_BYTES_A_LINE) {
        GString *line = g_string_new(NULL);
        for (size_t i = start; i < MIN(size, start + HEX_BYTES_A_LINE); i++) {
            g_string_append_printf(line, "%s%02x", i > start ? " " : "", data[i]);
        }
        add_line(lines, LINE_TEXT, g_string_free(line, FALSE));
    }
}

static void add_size(GArray *lines, const char *what, gint64 size) {
    g_autofree char *text = size < 0 ? g_strdup("unknown size") : text_size((guint64)size);
    add_line(lines, LINE_REMARK, g_strdup_printf("%s %s", what, text));
}

/* `head` is NULL for a body in memory, and for a stream that was not read. */
static void add_body(GArray *lines, Body *body, GBytes *head) {
    gint64 whole = body_size(body);
    if (body_is_stream(body) && head == NULL) {
        add_size(lines, "A stream of", whole);
        return;
    }
    gsize size = 0;
    const char *data = g_bytes_get_data(head ? head : body_bytes(body, NULL, NULL), &size);
    g_autoptr(Json) value =
        size > 0 && size <= LARGEST_PARSED ? json_parse(data, (gssize)size, NULL) : NULL;
    size = MIN(size, LARGEST_PARSED);
    if (size == 0) {
        add_line(lines, LINE_REMARK, g_strdup(whole > 0 ? "Not readable" : "Empty"));
    } else if (value) {
        add_value(lines, value);
    } else if (memchr(data, '\0', size)) {
        add_size(lines, "Binary data,", whole);
        add_hex(lines, (const guchar *)data, size);
    } else {
        if (whole > (gint64)size || (whole < 0 && size == SNAPSHOT_HEAD_SIZE)) {
            add_size(lines, "The start of", whole);
        }
        add_text(lines, LINE_TEXT, data, size);
    }
}

static GArray *body_lines(const Snapshot *snapshot) {
    GArray *lines = array_new(sizeof(ComparedLine), clear_line);
    if (snapshot == NULL) {
        return lines;
    }
    add_body(lines, message_body(snapshot->message), snapshot->head);
    g_auto(GStrv) names = message_part_names(snapshot->message);
    for (char **name = names; *name; name++) {
        add_line(lines, LINE_HEADING, g_strconcat("Part ", *name, NULL));
        add_body(lines, message_part(snapshot->message, *name), NULL);
    }
    return lines;
}

static GArray *header_lines(const Snapshot *snapshot) {
    GArray *lines = array_new(sizeof(ComparedLine), clear_line);
    g_autoptr(Json) headers = snapshot ? message_headers(snapshot->message) : NULL;
    if (headers) {
        add_line(lines, LINE_HEADING, g_strdup("Headers"));
    }
    JSON_FOR_EACH (header, headers) {
        g_autofree char *value = json_to_text(header);
        g_autofree char *line = g_strconcat(json_name(header), ": ", value, NULL);
        add_line(lines, LINE_TEXT, text_escape(line, (gssize)MIN(strlen(line), LONGEST_LINE)));
    }
    return lines;
}

/* A member that gains or loses a neighbour gains or loses a comma, which is no change to it. */
static size_t telling_length(const ComparedLine *line) {
    return strlen(line->text) - (line->style == LINE_JSON && g_str_has_suffix(line->text, ","));
}

static bool same_line(const GArray *before, size_t i, const GArray *after, size_t j) {
    const ComparedLine *left = &g_array_index(before, ComparedLine, i);
    const ComparedLine *right = &g_array_index(after, ComparedLine, j);
    size_t length = telling_length(left);
    return strncmp(left->text, right->text, length) == 0 && length == telling_length(right);
}

/* For each pair of suffixes, the length of their longest common subsequence. */
static guint16 *common_lengths(const GArray *before, const GArray *after) {
    size_t width = after->len + 1;
    guint16 *lengths = g_new0(guint16, (before->len + 1) * width);
    for (size_t i = before->len; i-- > 0;) {
        for (size_t j = after->len; j-- > 0;) {
            guint16 *cell = &lengths[i * width + j];
            *cell =
                same_line(before, i, after, j) ? cell[width + 1] + 1 : MAX(cell[width], cell[1]);
        }
    }
    return lengths;
}

static ComparedLine copy_line(const GArray *lines, size_t index, size_t end) {
    if (index >= end) {
        return (ComparedLine){0};
    }
    const ComparedLine *line = &g_array_index(lines, ComparedLine, index);
    return (ComparedLine){g_strdup(line->text), line->style};
}

/* Takes both lists. Lines that went and lines that came at one place share their rows. */
static void align(GArray *rows, GArray *before, GArray *after, bool marks) {
    g_array_set_size(before, MIN(before->len, 2 * MOST_LINES));
    g_array_set_size(after, MIN(after->len, 2 * MOST_LINES));
    g_autofree guint16 *lengths = common_lengths(before, after);
    size_t width = after->len + 1;
    for (size_t i = 0, j = 0; i < before->len || j < after->len; i++, j++) {
        size_t first_i = i;
        size_t first_j = j;
        while (i < before->len && j < after->len && !same_line(before, i, after, j)) {
            *(lengths[(i + 1) * width + j] >= lengths[i * width + j + 1] ? &i : &j) += 1;
        }
        if (i == before->len || j == after->len) {
            i = before->len;
            j = after->len;
        }
        for (; first_i < i || first_j < j; first_i++, first_j++) {
            ComparedRow row = {copy_line(before, first_i, i), copy_line(after, first_j, j),
                               .changed = marks};
            g_array_append_val(rows, row);
        }
        if (i < before->len) {
            ComparedRow row = {copy_line(before, i, i + 1), copy_line(after, j, j + 1),
                               .changed = false};
            g_array_append_val(rows, row);
        }
    }
    g_array_unref(before);
    g_array_unref(after);
}

/* Takes both lists. */
static void set_beside(GArray *rows, GArray *before, GArray *after) {
    for (size_t i = 0; i < MAX(before->len, after->len); i++) {
        ComparedRow row = {copy_line(before, i, before->len), copy_line(after, i, after->len),
                           .unrelated = true};
        g_array_append_val(rows, row);
    }
    g_array_unref(before);
    g_array_unref(after);
}

/* A file and one of its rows, or a notification and its file. */
static bool is_other_kind(const Message *before, const Message *after) {
    g_autofree char *from = message_position(before);
    g_autofree char *to = message_position(after);
    return message_body(before) != message_body(after) &&
           (message_is_file(before) != message_is_file(after) || !g_str_equal(from, to));
}

GArray *compare_snapshots(const Snapshot *before, const Snapshot *after) {
    GArray *rows = array_new(sizeof(ComparedRow), clear_row);
    GArray *left = body_lines(before);
    GArray *right = body_lines(after);
    if (before && after && is_other_kind(before->message, after->message)) {
        set_beside(rows, left, right);
    } else {
        align(rows, left, right, before && after);
    }
    align(rows, header_lines(before), header_lines(after), before && after);
    return rows;
}

static GArray *value_lines(const Json *value) {
    GArray *lines = array_new(sizeof(ComparedLine), clear_line);
    if (value) {
        add_value(lines, value);
    }
    return lines;
}

GArray *compare_values(const Json *before, const Json *after) {
    GArray *rows = array_new(sizeof(ComparedRow), clear_row);
    align(rows, value_lines(before), value_lines(after), true);
    return rows;
}

bool values_are_identical(const Json *left, const Json *right) {
    g_autofree char *left_text = left ? json_print(left) : NULL;
    g_autofree char *right_text = right ? json_print(right) : NULL;
    return text_equal(left_text, right_text);
}
