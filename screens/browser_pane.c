/* One pane of the browser: where it is, and how its rows look. */
#include "browser.h"
#include "transfer_jobs.h"

enum {
    NAME,
    SIZE,
    MODIFIED
};

static const Column columns[] = {
    [NAME] = {"Name", 20, .flex = 1},
    [SIZE] = {"Size", 9, .right = true},
    [MODIFIED] = {"Modified", 16, .drop = 1, .right = true},
    {0},
};

static const Entry *entry_at(const Pane *pane, size_t row) {
    return entries_at(pane->entries, row);
}

static Role cell(void *state, size_t row, int column, GString *out) {
    const Entry *entry = entry_at(state, row);
    if (column == NAME) {
        g_string_append(out, entry->name);
        return entry->folder ? ROLE_ACCENT : entry->archived ? ROLE_MUTED : ROLE_TEXT;
    }
    if (column == SIZE && entry->archived) {
        g_string_append(out, "archived");
        return ROLE_WARNING;
    }
    if (column == SIZE && (!entry->folder || entry->measured)) {
        g_autofree char *size = text_size((guint64)entry->size);
        g_string_append(out, size);
        return entry->folder ? ROLE_ACCENT : ROLE_TEXT;
    }
    if (column == MODIFIED && entry->modified > 0) {
        g_autofree char *time = text_time(entry->modified);
        g_string_append_printf(out, "%.*s", columns[MODIFIED].width, time);
    }
    return ROLE_MUTED;
}

static void name_of(void *state, size_t row, GString *out) {
    g_string_append(out, entry_at(state, row)->name);
}

static int compare(void *state, size_t left_row, size_t right_row, int column) {
    const Entry *left = entry_at(state, left_row);
    const Entry *right = entry_at(state, right_row);
    if (column == NAME) {
        return g_ascii_strcasecmp(left->name, right->name);
    }
    gint64 difference =
        column == SIZE ? left->size - right->size : left->modified - right->modified;
    return (difference > 0) - (difference < 0);
}

static int folders_first(void *state, size_t row) {
    return !entry_at(state, row)->folder;
}

static const TableType pane_table = {
    .columns = columns,
    .cell = cell,
    .compare = compare,
    .rank = folders_first,
    .searched = name_of,
    .noun = "item",
    .advice = "Backspace goes back, and o goes elsewhere.",
    .marks = true,
};

void pane_init(Pane *pane, Screen *screen) {
    *pane = (Pane){.screen = screen, .entries = entries_new()};
    pane->table = table_new(&pane_table, pane);
}

void pane_clear(Pane *pane) {
    table_free(pane->table);
    location_free(pane->folder);
    g_free(pane->scope_text);
    pairs_free(pane->query);
    entries_free(pane->entries);
    entries_free(pane->incoming);
    g_free(pane->wanted);
}

/* Takes `folder`. `selected` and `scope_text` may be NULL, and may be the pane's own. */
static void show(Pane *pane, Location *folder, const char *selected, PaneScope scope,
                 const char *scope_text) {
    g_autoptr(Location) earlier_folder = pane->folder;
    g_autoptr(Entries) earlier_entries = pane->entries;
    g_autofree char *earlier_text = pane->scope_text;
    pane->folder = folder;
    pane->entries = entries_new();
    pane->scope = scope;
    pane->scope_text = g_strdup(scope_text);
    g_clear_pointer(&pane->incoming, entries_free);
    pane_stop_measuring(pane);
    table_reset(pane->table);
    if (selected) {
        table_select_key(pane->table, selected);
    }
    pane_list(pane);
}

void pane_go(Pane *pane, const Location *location) {
    Location *parent = location_is_folder(location) ? NULL : location_parent(location);
    g_free(pane->wanted);
    pane->wanted = parent ? g_strdup(location_name(location)) : NULL;
    pane->depth = 0;
    show(pane, parent ? parent : location_as_folder(location), pane->wanted, SCOPE_ALL, NULL);
}

void pane_enter(Pane *pane) {
    g_clear_pointer(&pane->wanted, g_free);
    pane->depth++;
    show(pane, pane_selected(pane), NULL, SCOPE_ALL, NULL);
}

void pane_go_up(Pane *pane) {
    if (pane->scope != SCOPE_ALL) {
        pane_narrow(pane, SCOPE_ALL, NULL);
        return;
    }
    const Location *folder = pane->folder;
    g_autofree char *name =
        *folder->path ? g_strdup(location_name(folder)) : g_strconcat(folder->bucket, "/", NULL);
    g_clear_pointer(&pane->wanted, g_free);
    pane->depth = MAX(0, pane->depth - 1);
    show(pane, location_parent(folder), name, SCOPE_ALL, NULL);
}

void pane_narrow(Pane *pane, PaneScope scope, const char *text) {
    g_clear_pointer(&pane->wanted, g_free);
    show(pane, location_copy(pane->folder), NULL, scope, text);
}

bool pane_lists_buckets(const Pane *pane) {
    return pane->folder->session && pane->folder->bucket == NULL;
}

const Entry *pane_entry(const Pane *pane) {
    gssize row = table_selected(pane->table);
    return row < 0 ? NULL : entry_at(pane, (size_t)row);
}

Location *pane_selected(const Pane *pane) {
    const Entry *entry = pane_entry(pane);
    return entry ? location_child(pane->folder, entry->name) : NULL;
}

GPtrArray *pane_chosen(const Pane *pane) {
    g_autoptr(GArray) rows = table_chosen(pane->table);
    GPtrArray *chosen = locations_new();
    for (guint i = 0; i < rows->len; i++) {
        const Entry *entry = entry_at(pane, g_array_index(rows, size_t, i));
        g_ptr_array_add(chosen, location_child(pane->folder, entry->name));
    }
    return chosen;
}

/* By hand rather than as the box's title, since it is the end of a long path that matters. */
static void draw_place(const Pane *pane, Rect edge, bool focused) {
    Session *session = pane->folder->session;
    const Connection *connection = session ? session_connection(session) : NULL;
    Role badge =
        connection && connection->colour ? role_of_colour(connection->colour) : ROLE_BUTTON;
    g_autofree char *name = g_strdup_printf(" %s ", session ? session_name(session) : "local");
    draw_text(rect_cut_left(&edge, MIN(draw_width(name), edge.width / 2)), badge, name);
    g_autofree char *place = location_text(pane->folder);
    draw_span(&edge, ROLE_TEXT, " ");
    Rect room = rect_cut_left(&edge, MIN(draw_width(place), edge.width - 1));
    draw_text_tail(room, focused ? ROLE_HEADING : ROLE_MUTED, place);
    draw_span(&edge, ROLE_TEXT, " ");
}

void pane_draw(Pane *pane, Rect area, bool focused) {
    static const char *const scopes[] = {
        [SCOPE_PREFIX] = "Starting with", [SCOPE_FROM] = "From", [SCOPE_FIND] = "Found:"};
    pane->area = area;
    if (pane->scope != SCOPE_ALL) {
        Rect line = rect_inset(rect_cut_top(&area, 1), 1, 0);
        draw_spanf(&line, ROLE_MUTED, "%s ", scopes[pane->scope]);
        draw_span(&line, ROLE_STRONG, pane->scope_text);
    }
    table_draw(pane->table, area, "", focused);
    draw_place(pane, rect_inset(rect_row(area, 0), 1, 0), focused);
}
