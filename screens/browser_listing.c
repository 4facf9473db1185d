/* Filling a pane in the background: its rows as they arrive, and the sizes of its folders. */
#include "browser.h"

const Field find_fields[] = {
    {.name = "name",
     .label = "Name",
     .offset = offsetof(FindQuery, pattern),
     .help = "Any part of the name, or a pattern such as *.csv or 2026/*/*.gz."},
    {.name = "larger",
     .label = "At least",
     .type = FIELD_SIZE,
     .offset = offsetof(FindQuery, min_size),
     .help = "A size, such as 10MiB."},
    {.name = "smaller",
     .label = "At most",
     .type = FIELD_SIZE,
     .offset = offsetof(FindQuery, max_size),
     .help = "A size. 0 finds the empty files."},
    {.name = "since",
     .label = "Changed since",
     .type = FIELD_TIME,
     .offset = offsetof(FindQuery, newer_than),
     .help = "A date or time, or how long ago: 2026-03-01, 2h, 7d."},
    {.name = "before",
     .label = "Changed before",
     .type = FIELD_TIME,
     .offset = offsetof(FindQuery, older_than),
     .help = "A date or time, or how long ago: 2026-03-01, 2h, 7d."},
    {0},
};

typedef struct {
    Location *folder;
    PaneScope scope;
    char *text;
    FindQuery query;
    char *wanted;
} Request;

static void request_free(void *data) {
    Request *request = data;
    location_free(request->folder);
    g_free(request->text);
    fields_clear(find_fields, &request->query);
    g_free(request->wanted);
    g_free(request);
}

static Listing *open_listing(const Request *request, GCancellable *cancellable) {
    if (request->scope == SCOPE_FIND) {
        return location_find(request->folder, &request->query, cancellable);
    }
    Location start = *request->folder;
    g_autofree char *key = g_strconcat(start.path, request->text, NULL);
    ListOptions options = {0};
    if (request->scope == SCOPE_PREFIX) {
        start.path = key;
    } else if (request->scope == SCOPE_FROM) {
        /* A listing starts after a key, so the name itself needs a start just before it. */
        *g_utf8_find_prev_char(key, key + strlen(key)) = '\0';
        options.start_after = *key ? key : NULL;
    }
    return location_list(&start, &options, cancellable);
}

static void post_run(Task *task, const Request *request, const S3Entry *run, size_t count) {
    size_t folder_length = strlen(request->folder->path);
    while (request->scope == SCOPE_FROM && count > 0 &&
           strcmp(run->key + folder_length, request->text) < 0) {
        run++;
        count--;
    }
    Entries *entries = entries_new();
    entries_add_run(entries, run, count, folder_length);
    task_post(task, entries);
}

/* Keys that may not list can often still read what they were told about. */
static void post_what_is_known(Task *task, const Request *request, GCancellable *cancellable) {
    const Location *folder = request->folder;
    if (request->wanted) {
        g_autoptr(Location) file = location_child(folder, request->wanted);
        S3Entry entry = {.key = file->path};
        g_autofree char *etag = NULL;
        if (location_stat(file, &entry.size, &entry.modified, &etag, cancellable, NULL)) {
            post_run(task, request, &entry, 1);
        }
    } else if (folder->session && folder->bucket == NULL) {
        g_autoptr(Location) home = browser_home(folder->session);
        g_autofree char *key = g_strconcat(home->bucket, "/", NULL);
        post_run(task, request, &(S3Entry){.key = key, .folder = true}, key != NULL);
    }
}

static bool list(Task *task, void *data, GCancellable *cancellable, GError **error) {
    const Request *request = data;
    g_autoptr(Listing) listing = open_listing(request, cancellable);
    const S3Entry *run = NULL;
    gssize count = 0;
    while ((count = listing_next(listing, &run, error)) > 0) {
        post_run(task, request, run, (size_t)count);
    }
    if (error_is(*error, ERROR_DENIED)) {
        post_what_is_known(task, request, cancellable);
    }
    return count == 0;
}

static void take_incoming(Pane *pane) {
    entries_free(pane->entries);
    pane->entries = g_steal_pointer(&pane->incoming);
    table_reload(pane->table, entries_count(pane->entries));
}

static void enter_wanted(Pane *pane) {
    g_autofree char *name = g_strconcat(pane->wanted, "/", NULL);
    g_autoptr(Location) folder = location_child(pane->folder, name);
    pane_go(pane, folder);
}

static bool has_entry(const Pane *pane, const char *name) {
    const Entry *entry = entries_seek(pane->entries, name);
    return entry && g_str_equal(entry->name, name);
}

static void look_for_wanted(Pane *pane) {
    g_autofree char *as_folder = g_strconcat(pane->wanted, "/", NULL);
    if (has_entry(pane, pane->wanted)) {
        g_clear_pointer(&pane->wanted, g_free);
    } else if (has_entry(pane, as_folder)) {
        enter_wanted(pane);
    }
}

static void arrived(void *state, void *more) {
    Pane *pane = state;
    entries_add_all(pane->incoming ? pane->incoming : pane->entries, more);
    size_t count = entries_count(pane->entries);
    if (pane->incoming == NULL) {
        table_grow(pane->table, count);
    } else if (entries_seek(pane->incoming, entries_at(pane->entries, count - 1)->name)) {
        take_incoming(pane);
        table_set_loading(pane->table, true);
    }
    if (pane->wanted) {
        look_for_wanted(pane);
    }
}

static const char *advice_for(const Pane *pane, const GError *error) {
    if (error_is(error, ERROR_DENIED) && pane->folder->session) {
        return "Press o and type a bucket and prefix that these keys may list.";
    }
    return "Ctrl-R tries again, o goes elsewhere, and C changes the connection.";
}

static void report_missing(Pane *pane) {
    const Entry *next = entries_seek(pane->entries, pane->wanted);
    if (next && g_str_has_prefix(next->name, pane->wanted)) {
        table_select_key(pane->table, next->name);
    } else {
        ui_toast(ROLE_WARNING, "There is no %s here.%s", pane->wanted,
                 pane->folder->session ? " V shows deleted objects." : "");
    }
    g_clear_pointer(&pane->wanted, g_free);
}

static void listed(void *state, G_GNUC_UNUSED void *data, const GError *error) {
    Pane *pane = state;
    if (pane->incoming && (error == NULL || error_is(error, ERROR_MISSING))) {
        take_incoming(pane);
    }
    g_clear_pointer(&pane->incoming, entries_free);
    table_set_loading(pane->table, false);
    if (pane->wanted && error_is(error, ERROR_DENIED)) {
        enter_wanted(pane);
    } else if (error) {
        table_set_error(pane->table, error, advice_for(pane, error));
    } else if (pane->wanted) {
        report_missing(pane);
    } else if (pane->stale) {
        pane_refresh(pane);
    }
}

static const TaskType list_task = {.work = list,
                                   .done = listed,
                                   .free = request_free,
                                   .progress = arrived,
                                   .free_item = (GDestroyNotify)entries_free};

static void read_query(const Pairs *values, FindQuery *query) {
    fields_apply(find_fields, values, query, NULL);
    query->only_empty = query->max_size == 0;
    query->min_size = MAX(0, query->min_size);
    query->max_size = MAX(0, query->max_size);
    query->newer_than = MAX(0, query->newer_than);
    query->older_than = MAX(0, query->older_than);
}

void pane_list(Pane *pane) {
    Request request = {.folder = location_copy(pane->folder),
                       .scope = pane->scope,
                       .text = g_strdup(pane->scope_text),
                       .wanted = g_strdup(pane->wanted)};
    if (pane->scope == SCOPE_FIND) {
        read_query(pane->query, &request.query);
    }
    pane->stale = false;
    table_set_loading(pane->table, true);
    task_start_for(pane->screen, pane, &list_task, g_memdup2(&request, sizeof request));
}

void pane_refresh(void *state) {
    Pane *pane = state;
    entries_free(pane->incoming);
    pane->incoming = entries_count(pane->entries) > 0 ? entries_new() : NULL;
    pane_list(pane);
}

void pane_refresh_soon(Pane *pane) {
    pane->stale = true;
    if (!task_is_running_for(pane, &list_task)) {
        pane_refresh(pane);
    }
}

typedef struct {
    Task *task;
    Location *parent;
    Pairs *folders; /* their names */
    const char *current;
    FolderSize total;
} Measure;

static void post_size(const FolderSize *size, void *data) {
    const Measure *measure = data;
    Entry entry = {.name = measure->current, .size = size->bytes};
    task_post(measure->task, g_memdup2(&entry, sizeof entry));
}

static bool measure_folders(Task *task, void *data, GCancellable *cancellable, GError **error) {
    Measure *measure = data;
    measure->task = task;
    PAIRS_FOR_EACH (name, measure->folders) {
        g_autoptr(Location) folder = location_child(measure->parent, name->name);
        ListOptions options = {.recursive = true, .links = LINKS_AS_FILES};
        g_autoptr(Listing) listing = location_list(folder, &options, cancellable);
        FolderSize size = {0};
        measure->current = name->name;
        if (!listing_measure(listing, &size, post_size, measure, error)) {
            return false;
        }
        post_size(&size, measure);
        measure->total.files += size.files;
        measure->total.bytes += size.bytes;
    }
    return true;
}

static void show_size(void *state, void *item) {
    const Entry *size = item;
    Entry *entry = entries_seek(((Pane *)state)->entries, size->name);
    if (entry && g_str_equal(entry->name, size->name)) {
        entry->size = size->size;
        entry->measured = true;
    }
}

static void measured(void *state, void *data, const GError *error) {
    Pane *pane = state;
    const Measure *measure = data;
    if (error) {
        ui_toast_error(error);
        return;
    }
    g_autofree char *size = text_size((guint64)measure->total.bytes);
    g_autofree char *files = text_plural(measure->total.files, "file");
    ui_toast(ROLE_STRONG, "%s in %s", size, files);
    /* A sort by size has new values to go by. */
    table_reload(pane->table, entries_count(pane->entries));
    table_set_loading(pane->table, task_is_running_for(pane, &list_task));
}

static void measure_free(void *data) {
    Measure *measure = data;
    location_free(measure->parent);
    pairs_free(measure->folders);
    g_free(measure);
}

static const TaskType measure_task = {.work = measure_folders,
                                      .done = measured,
                                      .free = measure_free,
                                      .progress = show_size,
                                      .free_item = g_free};

void pane_measure(Pane *pane) {
    Measure measure = {.parent = location_copy(pane->folder), .folders = pairs_new()};
    g_autoptr(GArray) rows = table_chosen(pane->table);
    for (guint i = 0; i < rows->len; i++) {
        const Entry *entry = entries_at(pane->entries, g_array_index(rows, size_t, i));
        if (entry->folder) {
            pairs_add(measure.folders, entry->name, "");
        } else {
            measure.total.files++;
            measure.total.bytes += entry->size;
        }
    }
    ui_toast(ROLE_TEXT, "Adding up" GLYPH_MORE);
    task_start_for(pane->screen, pane, &measure_task, g_memdup2(&measure, sizeof measure));
}

void pane_stop_measuring(Pane *pane) {
    task_cancel_for(pane, &measure_task);
}
