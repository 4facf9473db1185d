/* Which rows a table shows, in what order, and which are selected and marked. */
#include "table_state.h"

#include "penstock/tui/ui.h"

enum {
    BATCH_ROWS = 4096,
    SLICE_MS = 8,
    /* The frame that answers the key takes a whole slice too. */
    FIRST_SLICE_MS = 1,
};

Table *table_new(const TableType *type, void *state) {
    Table *table = g_new(Table, 1);
    *table = (Table){
        .type = *type,
        .state = state,
        .scratch = {g_string_new(NULL), g_string_new(NULL)},
        .shown = g_array_new(FALSE, FALSE, sizeof(guint32)),
        .sort_column = -1,
        .filter = {.editor = editor_new(EDITOR_LINE, NULL)},
        .marks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    while (table->column_count < MOST_COLUMNS && type->columns[table->column_count].title) {
        table->column_count++;
    }
    return table;
}

void table_free(Table *table) {
    if (table) {
        g_string_free(table->scratch[0], TRUE);
        g_string_free(table->scratch[1], TRUE);
        g_array_unref(table->shown);
        g_hash_table_unref(table->marks);
        editor_free(table->filter.editor);
        g_free(table->selected_key);
        g_free(table->error);
        g_free(table->error_advice);
        g_free(table);
    }
}

const char *table_key(Table *table, size_t row) {
    GString *out = g_string_truncate(table->scratch[0], 0);
    if (table->type.key) {
        table->type.key(table->state, row, out);
    } else {
        table->type.cell(table->state, row, 0, out);
    }
    return out->str;
}

static bool passes_filter(Table *table, size_t row) {
    const char *filter = table_filter(table);
    if (*filter == '\0') {
        return true;
    }
    GString *out = g_string_truncate(table->scratch[0], 0);
    if (table->type.searched) {
        table->type.searched(table->state, row, out);
        return search_find(out->str, out->str + out->len, filter) != NULL;
    }
    for (int column = 0; column < table->column_count; column++) {
        table->type.cell(table->state, row, column, g_string_truncate(out, 0));
        if (search_find(out->str, out->str + out->len, filter)) {
            return true;
        }
    }
    return false;
}

static int compare_cells(Table *table, size_t left, size_t right) {
    int column = table->sort_column;
    if (table->type.compare) {
        return table->type.compare(table->state, left, right, column);
    }
    GString **text = table->scratch;
    table->type.cell(table->state, left, column, g_string_truncate(text[0], 0));
    table->type.cell(table->state, right, column, g_string_truncate(text[1], 0));
    if (table->type.columns[column].right && text[0]->len != text[1]->len) {
        return text[0]->len < text[1]->len ? -1 : 1;
    }
    return g_ascii_strcasecmp(text[0]->str, text[1]->str);
}

/* No two rows are equal, so that a row's position can be found by bisection. */
static int compare_rows(const void *left_row, const void *right_row, void *data) {
    Table *table = data;
    guint32 left = *(const guint32 *)left_row;
    guint32 right = *(const guint32 *)right_row;
    int order = 0;
    if (table->type.rank) {
        order = table->type.rank(table->state, left) - table->type.rank(table->state, right);
    }
    if (order == 0 && table->sort_column >= 0) {
        order = table->descending ? compare_cells(table, right, left)
                                  : compare_cells(table, left, right);
    }
    return order ? order : (left > right) - (left < right);
}

/* How many of the first `end` shown rows come before `row`. */
static size_t position_among(Table *table, guint32 row, size_t end) {
    const guint32 *shown = &g_array_index(table->shown, guint32, 0);
    if (end == 0 || compare_rows(&shown[end - 1], &row, table) < 0) {
        return end;
    }
    size_t start = 0;
    while (start < end) {
        size_t middle = start + (end - start) / 2;
        if (compare_rows(&shown[middle], &row, table) < 0) {
            start = middle + 1;
        } else {
            end = middle;
        }
    }
    return start;
}

/* From the back, so that each shown row moves at most once. */
static void merge(Table *table, guint32 *batch, size_t count) {
    g_qsort_with_data(batch, (int)count, sizeof *batch, compare_rows, table);
    size_t end = table->shown->len;
    g_array_set_size(table->shown, (guint)(end + count));
    for (; count > 0; count--) {
        guint32 *shown = &g_array_index(table->shown, guint32, 0);
        size_t position = position_among(table, batch[count - 1], end);
        memmove(shown + position + count, shown + position, (end - position) * sizeof *shown);
        shown[position + count - 1] = batch[count - 1];
        end = position;
    }
}

static void examine_batch(Table *table) {
    guint32 batch[BATCH_ROWS];
    size_t count = 0;
    gssize selected = table->selected_key && !table->seeking ? table_selected(table) : -1;
    for (size_t end = MIN(table->count, table->examined + BATCH_ROWS); table->examined < end;) {
        size_t row = table->examined++;
        if (!passes_filter(table, row)) {
            continue;
        }
        batch[count++] = (guint32)row;
        if (table->seeking && g_str_equal(table_key(table, row), table->selected_key)) {
            table->seeking = false;
            selected = (gssize)row;
        }
    }
    merge(table, batch, count);
    if (selected >= 0) {
        /* The selected row stays on its line of the screen. */
        size_t line = table->cursor - MIN(table->first, table->cursor);
        table->cursor = position_among(table, (guint32)selected, table->shown->len);
        table->first = table->cursor - MIN(line, table->cursor);
    }
}

static void examine_for(Table *table, gint64 milliseconds) {
    gint64 limit = g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
    while (table->examined < table->count) {
        examine_batch(table);
        if (g_get_monotonic_time() > limit) {
            ui_redraw();
            return;
        }
    }
}

void table_advance(Table *table) {
    examine_for(table, SLICE_MS);
}

static void rebuild(Table *table) {
    g_array_set_size(table->shown, 0);
    table->examined = 0;
    table->seeking = table->selected_key != NULL;
    examine_for(table, FIRST_SLICE_MS);
}

static void remember_selection(Table *table) {
    gssize row = table_selected(table);
    g_free(table->selected_key);
    table->selected_key = row < 0 ? NULL : g_strdup(table_key(table, (size_t)row));
    table->seeking = false;
}

static void forget_selection(Table *table) {
    g_clear_pointer(&table->selected_key, g_free);
    table->cursor = table->first = 0;
}

static void drop_vanished_marks(Table *table) {
    g_autoptr(GHashTable) earlier = table->marks;
    table->marks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t row = 0; row < table->count && g_hash_table_size(earlier) > 0; row++) {
        void *key = NULL;
        if (g_hash_table_steal_extended(earlier, table_key(table, row), &key, NULL)) {
            g_hash_table_add(table->marks, key);
        }
    }
}

void table_reload(Table *table, size_t count) {
    table->count = count;
    table_set_error(table, NULL, NULL);
    table->loading = false;
    drop_vanished_marks(table);
    rebuild(table);
}

void table_grow(Table *table, size_t count) {
    table->count = count;
    if (table->examined < BATCH_ROWS) {
        table_advance(table);
    }
}

void table_reset(Table *table) {
    editor_set_text(table->filter.editor, NULL);
    table->filter.typing = false;
    forget_selection(table);
    table_reload(table, 0);
}

void table_set_loading(Table *table, bool loading) {
    if (loading) {
        table_set_error(table, NULL, NULL);
    }
    table->loading = loading;
}

void table_set_error(Table *table, const GError *error, const char *advice) {
    g_free(table->error);
    g_free(table->error_advice);
    table->error = error ? g_strdup(error->message) : NULL;
    table->error_advice = g_strdup(advice);
    table->loading &= error == NULL;
}

size_t table_shown_count(const Table *table) {
    return table->shown->len;
}

size_t table_shown_row(const Table *table, size_t position) {
    return g_array_index(table->shown, guint32, position);
}

void table_visible_range(const Table *table, size_t *first, size_t *end) {
    *end = MIN(table->first + (size_t)MAX(1, table->rows.height), table->shown->len);
    *first = MIN(table->first, *end);
}

gssize table_selected(const Table *table) {
    size_t count = table->shown->len;
    return count == 0 ? -1 : (gssize)table_shown_row(table, MIN(table->cursor, count - 1));
}

void table_select_key(Table *table, const char *key) {
    char *copy = g_strdup(key);
    g_free(table->selected_key);
    table->selected_key = copy;
    rebuild(table);
}

void table_select(Table *table, size_t row) {
    for (size_t position = 0; position < table->shown->len; position++) {
        if (table_shown_row(table, position) == row) {
            table->cursor = position;
            remember_selection(table);
            return;
        }
    }
    if (row < table->count) {
        table_select_key(table, table_key(table, row));
    }
}

size_t table_marked_count(const Table *table) {
    return g_hash_table_size(table->marks);
}

bool table_is_marked(Table *table, size_t row) {
    return table_marked_count(table) > 0 &&
           g_hash_table_contains(table->marks, table_key(table, row));
}

GArray *table_chosen(Table *table) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t row = 0; row < table->count && table_marked_count(table) > 0; row++) {
        if (table_marked_count(table) == table->count || table_is_marked(table, row)) {
            g_array_append_val(rows, row);
        }
    }
    if (rows->len == 0 && table_selected(table) >= 0) {
        size_t row = (size_t)table_selected(table);
        g_array_append_val(rows, row);
    }
    return rows;
}

void table_clear_marks(Table *table) {
    g_hash_table_remove_all(table->marks);
}

void table_sort(Table *table, int column, bool descending) {
    table->sort_column = column;
    table->descending = descending;
    rebuild(table);
}

const char *table_filter(const Table *table) {
    return editor_text(table->filter.editor);
}

/* A new filter starts at its first match; clearing one stays on the row that was found. */
static void apply_filter(Table *table) {
    if (*table_filter(table)) {
        forget_selection(table);
    } else {
        remember_selection(table);
    }
    rebuild(table);
}

void table_set_filter(Table *table, const char *text) {
    editor_set_text(table->filter.editor, text);
    apply_filter(table);
}

static void mark_all_shown(Table *table) {
    while (table->examined < table->count) {
        examine_batch(table);
    }
    bool added = false;
    for (size_t position = 0; position < table->shown->len; position++) {
        const char *key = table_key(table, table_shown_row(table, position));
        added |= g_hash_table_add(table->marks, g_strdup(key));
    }
    if (!added) {
        table_clear_marks(table);
    }
}

static bool mark_input(Table *table, const Input *input) {
    if (input_is(input, "Space") && table_selected(table) >= 0) {
        const char *key = table_key(table, (size_t)table_selected(table));
        if (!g_hash_table_remove(table->marks, key)) {
            g_hash_table_add(table->marks, g_strdup(key));
        }
        table->cursor = MIN(table->cursor + 1, table->shown->len - 1);
        remember_selection(table);
    } else if (input_is(input, "Ctrl-A")) {
        mark_all_shown(table);
    } else if (input_is(input, "Esc") && table_marked_count(table) > 0) {
        table_clear_marks(table);
    } else {
        return false;
    }
    return true;
}

/* Numbers start with the largest, which is what one sorts them for. */
static void sort_by(Table *table, int column, bool reverse) {
    forget_selection(table);
    table_sort(table, column,
               reverse ? !table->descending : column >= 0 && table->type.columns[column].right);
}

static bool sort_input(Table *table, const Input *input) {
    int column = table->sort_column;
    if (input_is(input, "< >")) {
        int step = input_is(input, ">") ? 1 : table->column_count;
        do {
            column = (column + 1 + step) % (table->column_count + 1) - 1;
        } while (column >= 0 && (table->type.columns[column].unsorted || !table->widths[column]));
        sort_by(table, column, false);
        return true;
    }
    if (input_is(input, "I")) {
        sort_by(table, MAX(0, column), true);
        return true;
    }
    if (input->kind != INPUT_CLICK || !rect_contains(table->titles, input->x, input->y)) {
        return false;
    }
    int x = table->titles.x + 2;
    for (column = 0; column < table->column_count; column++) {
        x += table->widths[column] ? table->widths[column] + 2 : 0;
        if (input->x < x && table->widths[column] && !table->type.columns[column].unsorted) {
            sort_by(table, column, column == table->sort_column);
            break;
        }
    }
    return true;
}

static void click(Table *table, const Input *input) {
    size_t position = table->first + (size_t)(input->y - table->rows.y);
    if (!rect_contains(table->rows, input->x, input->y) || position >= table->shown->len) {
        return;
    }
    table->filter.typing = false;
    if (position == table->cursor && table->focused) {
        ui_press("Enter");
    }
    table->cursor = position;
    remember_selection(table);
}

bool table_input(Table *table, const Input *input) {
    if (input_is_mouse(input) && !rect_contains(table->area, input->x, input->y)) {
        return false;
    }
    if (!table->type.fixed && search_bar_input(&table->filter, input)) {
        if (editor_take_change(table->filter.editor)) {
            apply_filter(table);
        }
        return true;
    }
    table->cursor = MIN(table->cursor, MAX(1, table->shown->len) - 1);
    if (input_move(input, &table->cursor, table->shown->len, table->rows.height)) {
        remember_selection(table);
        return true;
    }
    if ((table->type.marks && mark_input(table, input)) ||
        (!table->type.fixed && sort_input(table, input))) {
        return true;
    }
    if (input->kind == INPUT_CLICK) {
        click(table, input);
        return true;
    }
    /* The key is probably an action on this row, which a refresh must then not move away from. */
    if (!table->seeking) {
        remember_selection(table);
    }
    return false;
}
