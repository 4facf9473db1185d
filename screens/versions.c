/* The versions and delete markers of one object, or of everything below a folder. */
#include "change.h"
#include "object_screens.h"
#include "screens.h"
#include "transfer_jobs.h"

#include "penstock/service/objects.h"

enum {
    BATCH_ROWS = 1000
};

enum {
    NAME,
    STATE,
    MODIFIED,
    SIZE,
    ID
};

typedef struct {
    Screen *screen;
    Location *location;
    Location *destination;
    Handler changed;
    void *state;
    Pairs *asked; /* the key and version to restore */
    Table *table;
    GArray *rows; /* of S3Version, which own their key and id */
} Versions;

static const Column columns[] = {
    [NAME] = {"Name", 16, .flex = 2},
    [STATE] = {"State", 10, .flex = 0},
    [MODIFIED] = {"Modified", 19, .flex = 0},
    [SIZE] = {"Size", 9, .right = true},
    [ID] = {"Version", 10, .flex = 1, .drop = 1},
    {0},
};

static const S3Version *version_at(const Versions *versions, size_t row) {
    return &g_array_index(versions->rows, S3Version, row);
}

static Role state_cell(const S3Version *version, GString *out) {
    if (version->delete_marker) {
        g_string_append(out, version->latest ? "deleted" : "old delete");
        return version->latest ? ROLE_ERROR : ROLE_MUTED;
    }
    g_string_append(out, version->latest ? "current" : "older");
    return version->latest ? ROLE_GOOD : ROLE_MUTED;
}

static Role cell(void *state, size_t row, int column, GString *out) {
    const Location *location = ((Versions *)state)->location;
    const S3Version *version = version_at(state, row);
    g_autofree char *text = NULL;
    if (column == STATE) {
        return state_cell(version, out);
    }
    if (column == NAME) {
        g_string_append(out, location_is_folder(location)
                                 ? version->entry.key + strlen(location->path)
                                 : location_name(location));
    } else if (column == ID) {
        g_string_append(out, version->id);
    } else if (column == MODIFIED || !version->delete_marker) {
        text = column == SIZE ? text_size((guint64)version->entry.size)
                              : text_time(version->entry.modified);
        g_string_append(out, text);
    }
    return column == ID || !version->latest ? ROLE_MUTED : ROLE_TEXT;
}

static void key(void *state, size_t row, GString *out) {
    const S3Version *version = version_at(state, row);
    g_string_append_printf(out, "%s %s", version->id, version->entry.key);
}

/* What the State column says, so that "/deleted" finds what can be undeleted. */
static void searched(void *state, size_t row, GString *out) {
    cell(state, row, NAME, out);
    cell(state, row, STATE, g_string_append_c(out, ' '));
    cell(state, row, ID, g_string_append_c(out, ' '));
}

static gint64 sort_value(const S3Version *version, int column) {
    return column == SIZE       ? version->entry.size
           : column == MODIFIED ? version->entry.modified
                                : -2 * version->latest - version->delete_marker;
}

static int compare(void *state, size_t left_row, size_t right_row, int column) {
    const S3Version *left = version_at(state, left_row);
    const S3Version *right = version_at(state, right_row);
    if (column == NAME || column == ID) {
        return column == ID ? strcmp(left->id, right->id)
                            : strcmp(left->entry.key, right->entry.key);
    }
    gint64 difference = sort_value(left, column) - sort_value(right, column);
    return (difference > 0) - (difference < 0);
}

static const TableType version_table = {.columns = columns,
                                        .cell = cell,
                                        .key = key,
                                        .compare = compare,
                                        .searched = searched,
                                        .noun = "version",
                                        .advice = "Nothing is stored here, deleted or not."};

static void version_clear(void *data) {
    S3Version *version = data;
    g_free((char *)version->entry.key);
    g_free((char *)version->id);
}

static GArray *rows_new(void) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(S3Version));
    g_array_set_clear_func(rows, version_clear);
    return rows;
}

typedef struct {
    Task *task;
    GArray *rows;
} Batch;

static bool collect(const S3Version *version, void *data, G_GNUC_UNUSED GError **error) {
    Batch *batch = data;
    S3Version copy = {{.key = g_strdup(version->entry.key),
                       .size = version->entry.size,
                       .modified = version->entry.modified},
                      g_strdup(version->id ? version->id : "null"),
                      version->latest,
                      version->delete_marker};
    g_array_append_val(batch->rows, copy);
    if (batch->rows->len == BATCH_ROWS) {
        task_post(batch->task, batch->rows);
        batch->rows = rows_new();
    }
    return true;
}

static bool list(Task *task, void *location, GCancellable *cancellable, GError **error) {
    Batch batch = {task, rows_new()};
    bool listed = object_versions(location, location_is_folder(location), collect, &batch,
                                  cancellable, error);
    task_post(task, batch.rows);
    return listed;
}

static void arrived(void *state, void *item) {
    Versions *versions = state;
    gsize count = 0;
    g_autofree S3Version *more = g_array_steal(item, &count);
    g_array_append_vals(versions->rows, more, (guint)count);
    table_grow(versions->table, versions->rows->len);
}

static void listed(void *state, G_GNUC_UNUSED void *data, const GError *error) {
    Table *table = ((Versions *)state)->table;
    table_set_loading(table, false);
    table_set_error(table, error, "Ctrl-R tries again.");
}

static void refresh(void *state) {
    static const TaskType type = {.work = list,
                                  .done = listed,
                                  .free = (GDestroyNotify)location_free,
                                  .progress = arrived,
                                  .free_item = (GDestroyNotify)g_array_unref};
    Versions *versions = state;
    g_array_set_size(versions->rows, 0);
    table_reload(versions->table, 0);
    table_set_loading(versions->table, true);
    task_start(versions->screen, &type, location_copy(versions->location));
}

static const S3Version *selected(const Versions *versions) {
    gssize row = table_selected(versions->table);
    return row < 0 ? NULL : version_at(versions, (size_t)row);
}

/* Borrowed. */
static Location selected_location(const Versions *versions) {
    const S3Version *version = selected(versions);
    return (Location){versions->location->session, versions->location->bucket, version->entry.key,
                      version->id};
}

static void show_preview(void *state) {
    Location object = selected_location(state);
    preview_open(object.session, &object);
}

static void show_details(void *state) {
    Location object = selected_location(state);
    object_details_open(&object);
}

static void make_link(void *state) {
    Location object = selected_location(state);
    object_ask_link(((Versions *)state)->screen, &object);
}

static void copy(void *state) {
    Location object = selected_location(state);
    GPtrArray *sources = locations_new();
    g_ptr_array_add(sources, location_copy(&object));
    transfer_ask_where(TRANSFER_COPY, sources, ((Versions *)state)->destination, NULL, NULL);
}

static char *bring_back(const Change *change, GCancellable *cancellable, GError **error) {
    Location object = {change->session, change->target, pairs_get(change->values, "key"),
                       pairs_get(change->values, "version")};
    bool back = object.version ? object_restore_version(&object, cancellable, error)
                               : object_undelete(&object, cancellable, error);
    return back ? g_strconcat(object.version ? "Restored " : "Undeleted ", object.path, NULL)
                : NULL;
}

static void brought_back(void *state) {
    Versions *versions = state;
    refresh(versions);
    versions->changed(versions->state);
}

static void start_bringing_back(Versions *versions, const Pairs *values) {
    const Location *place = versions->location;
    change_start(versions->screen, &(Change){bring_back, place->session, place->bucket, values,
                                             .changed = brought_back, .state = versions});
}

static void undelete(void *state) {
    g_autoptr(Pairs) values = pairs_of("key", selected(state)->entry.key, NULL);
    start_bringing_back(state, values);
}

static void restore(void *state) {
    start_bringing_back(state, ((Versions *)state)->asked);
}

static void ask_restore(void *state) {
    Versions *versions = state;
    const S3Version *version = selected(versions);
    pairs_free(versions->asked);
    versions->asked = pairs_of("key", version->entry.key, "version", version->id, NULL);
    g_autofree char *name = text_escape(version->entry.key, -1);
    g_autofree char *time = text_time(version->entry.modified);
    g_autofree char *text = g_strdup_printf(
        "Make the version of %s the current %s?\n\nIt is copied on top, and no version is removed.",
        time, name);
    dialog_confirm("Restore", text, "Restore", restore, state);
}

static const char *needs_content(void *state) {
    const S3Version *version = selected(state);
    return version && !version->delete_marker ? NULL : "select a version that has content";
}

static const char *needs_older(void *state) {
    return selected(state) && selected(state)->latest ? "select an older version"
                                                      : needs_content(state);
}

static bool is_deleted(void *state) {
    const S3Version *version = selected(state);
    return version && version->delete_marker && version->latest;
}

static void show_transfers(G_GNUC_UNUSED void *state) {
    transfers_open();
}

static const Action actions[] = {
    {"u", "undelete", "Remove the delete markers that hide the object.", undelete,
     .shown = is_deleted, .writes = true},
    {"Enter", "preview", "Look inside this version.", show_preview, .disabled = needs_content},
    {"c F5", "copy", "Download or copy this version.", copy, .disabled = needs_content},
    {"r", "restore", "Make this version the current one.", ask_restore, needs_older,
     .writes = true},
    {"i", "details", "Show its headers and tags.", show_details, .disabled = needs_content},
    {"L", NULL, "Make a presigned link to this version.", make_link, .disabled = needs_content},
    {"t", NULL, "Show the transfers.", .run = show_transfers},
    {"Ctrl-R", NULL, "List the versions again.", .run = refresh},
    {0},
};

static void draw(void *state, Rect area) {
    Versions *versions = state;
    g_autofree char *title = location_text(versions->location);
    transfer_jobs_draw_strip(&area);
    table_draw(versions->table, area, title, true);
}

static bool input(void *state, const Input *event) {
    transfer_jobs_look_away();
    return table_input(((Versions *)state)->table, event);
}

static void versions_free(void *state) {
    Versions *versions = state;
    location_free(versions->location);
    location_free(versions->destination);
    pairs_free(versions->asked);
    table_free(versions->table);
    g_array_unref(versions->rows);
    g_free(versions);
}

static const ScreenType versions_screen = {
    .title = "Versions", .actions = actions, .draw = draw, .input = input, .free = versions_free};

void versions_open(const Location *location, const Location *destination, Handler changed,
                   void *state) {
    Versions *versions = g_new(Versions, 1);
    *versions = (Versions){.location = location_copy(location),
                           .destination = location_copy(destination),
                           .changed = changed,
                           .state = state,
                           .table = table_new(&version_table, versions),
                           .rows = rows_new()};
    versions->screen = screen_push(&versions_screen, versions, location->session);
    transfer_jobs_watch(versions->screen, NULL, NULL);
    refresh(versions);
}
