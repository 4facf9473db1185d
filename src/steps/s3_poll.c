#include "flow_ledger.h"
#include "manifest.h"
#include "object_message.h"
#include "selection.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/service/listing.h"

enum {
    LANES = 32,
    LONGEST_PAUSE_MS = 30 * 1000,
    FIRST_RETRY_SECONDS = 30,
    LONGEST_RETRY_SECONDS = 15 * 60,
    MOST_ABSENT_NAMED = 20,
};

/* An object from a listing, until it is delivered. */
typedef struct {
    Step *step;
    gint64 size;
    gint64 modified;
    gint64 due;   /* monotonic seconds before which it is not taken again */
    guint listed; /* the number of the last listing that had it */
    int failures;
    bool busy;
    bool finished;    /* deleted or remembered */
    const char *etag; /* follows the key */
    char key[];
} Item;

typedef struct {
    StepBucket bucket;
    char *folder;
    bool subfolders;
    char *prefix;
    GStrv names;
    char *regex;
    char *manifest_location;
    gint64 delay;
    gint64 max_objects;
    bool deletes;
    bool delete_filtered;

    Selection *selection;
    Manifest *manifest;
    Ledger *ledger;
    Workers *deleters;
    GPtrArray *waiting; /* of Item, the next one last */
    gint64 pause;
    bool listed_whole; /* the last listing came to its end */
    bool any_selected; /* in any listing, even if it was delivered before */
    GMutex mutex;
    GHashTable *taken; /* Item by key: those at work, and those that stay in the bucket */
    guint listing;
} State;

static const Field fields[] = {
    BUCKET_FIELD(State, false),
    {.name = "folder",
     .label = "Folder",
     .offset = offsetof(State, folder),
     .help = "The folder to collect from. Empty means the whole bucket."},
    {.name = "subfolders",
     .label = "Include subfolders",
     .type = FIELD_BOOLEAN,
     .fallback = "true",
     .offset = offsetof(State, subfolders),
     .help = "Also collect from the folders within it."},
    {.name = "prefix",
     .label = "Names start with",
     .offset = offsetof(State, prefix),
     .help = "Take only files whose path within the folder starts with this text."},
    {.name = "names",
     .label = "File names",
     .type = FIELD_LIST,
     .offset = offsetof(State, names),
     .help = "Take only these files, each a name or a path within the folder."},
    {.name = "regex",
     .label = "Names match",
     .type = FIELD_REGEX,
     .offset = offsetof(State, regex),
     .help = "Take only files whose name, or path within the folder, matches: \\.csv$"},
    {.name = "manifest",
     .label = "Manifest",
     .offset = offsetof(State, manifest_location),
     .help = "Take only the files listed in this CSV object, or in a folder of them."},
    {.name = "delay",
     .label = "Delay",
     .type = FIELD_DURATION,
     .fallback = "500ms",
     .offset = offsetof(State, delay),
     .help = "The pause after a listing with nothing new. It doubles, up to 30s, until one has."},
    {.name = "max_objects",
     .label = "Files a poll",
     .type = FIELD_INTEGER,
     .fallback = "10",
     .offset = offsetof(State, max_objects),
     .help = "How many files one poll takes, newest first. 0 means all."},
    {.name = "delete",
     .label = "Delete afterwards",
     .type = FIELD_BOOLEAN,
     .fallback = "false",
     .offset = offsetof(State, deletes),
     .help = "Delete a file once it is delivered. Otherwise it is remembered, and not sent again."},
    {.name = "delete_filtered",
     .label = "Delete rejected files",
     .type = FIELD_BOOLEAN,
     .fallback = "false",
     .offset = offsetof(State, delete_filtered),
     .help = "Delete a file that a filter rejects. Otherwise it stays in the bucket."},
    CREATE_BUCKET_FIELD(State),
    {0},
};

static const Permission permissions[] = {
    {.action = "s3:ListBucket", .field = "bucket"},
    {.action = "s3:GetObject", .field = "bucket", .on_objects = true},
    {.action = "s3:DeleteObject", .field = "bucket", .on_objects = true, .when = "delete"},
    {.action = "s3:DeleteObject", .field = "bucket", .on_objects = true, .when = "delete_filtered"},
    CREATE_BUCKET_PERMISSION,
    {0},
};

static void check(Step *step) {
    const char *chosen = NULL;
    for (const char *const *name = CHOICES("prefix", "names", "regex", "manifest"); *name; name++) {
        if (text_is_empty(step_value(step, *name))) {
            continue;
        }
        if (chosen) {
            step_problem(step, *name, "cannot be used with %s: choose one way to select files",
                         chosen);
        }
        chosen = *name;
    }
}

static bool open_bucket(Step *step, GCancellable *cancellable, GError **error) {
    State *state = step_state(step);
    if (!step_bucket_open(step, &state->bucket, cancellable, error) ||
        ((state->deletes || state->delete_filtered) && !step_is_rehearsal(step) &&
         !session_check_writable(step_session(step), error))) {
        return false;
    }
    g_autofree char *folder = step_folder(step, state->folder);
    g_autofree char *place = s3_url(state->bucket.name, folder);
    state->ledger = flow_ledger_open(step, place, error);
    if (state->ledger == NULL) {
        return false;
    }
    state->selection = selection_new(step);
    if (state->manifest_location) {
        state->manifest =
            manifest_new(step_session(step), state->bucket.name, folder, state->manifest_location);
    }
    state->deleters = workers_new(LANES);
    state->waiting = g_ptr_array_new_with_free_func(g_free);
    state->taken = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    return true;
}

static gint64 now(void) {
    return g_get_monotonic_time() / G_USEC_PER_SEC;
}

static Item *item_new(Step *step, const S3Entry *entry) {
    const char *etag = entry->etag ? entry->etag : "";
    size_t key_size = strlen(entry->key) + 1;
    Item *item = g_malloc0(sizeof(Item) + key_size + strlen(etag) + 1);
    item->step = step;
    item->size = entry->size;
    item->modified = entry->modified;
    memcpy(item->key, entry->key, key_size);
    item->etag = memcpy(item->key + key_size, etag, strlen(etag) + 1);
    return item;
}

/* Whether this run has the object in hand, or has left it for now. */
static bool is_taken(State *state, const S3Entry *entry) {
    HOLD_LOCK(&state->mutex);
    Item *item = g_hash_table_lookup(state->taken, entry->key);
    if (item == NULL) {
        return false;
    }
    item->listed = state->listing;
    return item->busy || (text_equal(item->etag, entry->etag) && now() < item->due);
}

static bool consider(const S3Entry *entry, void *data, GError **error) {
    State *state = step_state(data);
    if (!selection_takes(state->selection, entry->key) ||
        (state->manifest && !manifest_names(state->manifest, entry->key))) {
        return true;
    }
    state->any_selected = true;
    if (is_taken(state, entry)) {
        return true;
    }
    LedgerState known = state->deletes
                            ? LEDGER_UNKNOWN
                            : ledger_find(state->ledger, entry->key, entry->etag, NULL, error);
    if (known != LEDGER_DONE && known != LEDGER_ERROR) {
        g_ptr_array_add(state->waiting, item_new(data, entry));
    }
    return known != LEDGER_ERROR;
}

static int oldest_first(const void *left, const void *right) {
    const Item *first = *(Item *const *)left;
    const Item *second = *(Item *const *)right;
    if (first->modified != second->modified) {
        return first->modified < second->modified ? -1 : 1;
    }
    return strcmp(second->key, first->key);
}

/* An item that ends while a listing is under way may still be in it, so it is dropped only here. */
static gboolean is_over(G_GNUC_UNUSED void *key, void *value, void *data) {
    const Item *item = value;
    const State *state = data;
    return !item->busy &&
           (item->finished || (state->listed_whole && item->listed < state->listing));
}

static bool take_listing(Step *step, GCancellable *cancellable, GError **error) {
    State *state = step_state(step);
    if (state->manifest && !manifest_refresh(state->manifest, cancellable, error)) {
        return false;
    }
    g_mutex_lock(&state->mutex);
    g_hash_table_foreach_remove(state->taken, is_over, state);
    state->listing++;
    g_mutex_unlock(&state->mutex);
    ListingRequest request = {.bucket = state->bucket.name,
                              .prefix = state->selection->start,
                              .folders = !state->subfolders};
    g_autoptr(Listing) listing = listing_new(step_session(step), &request, cancellable);
    state->listed_whole = listing_for_each(listing, consider, step, error);
    if (!state->listed_whole) {
        g_ptr_array_set_size(state->waiting, 0);
    }
    g_ptr_array_sort(state->waiting, oldest_first);
    return state->listed_whole;
}

static S3Object object_of(const State *state, const Item *item) {
    return (S3Object){.bucket = state->bucket.name, .key = item->key, .etag = item->etag};
}

static Message *message_for(const State *state, const Item *item) {
    S3Object object = object_of(state, item);
    Message *message = message_new(object_body_new(step_session(item->step), &object, item->size));
    message_name_object(message, &object, item->size);
    message_mark_object(message, &object, item->size);
    g_autofree char *modified = text_iso_time(item->modified);
    message_set_header_text(message, "s3LastModified", modified);
    const char *within = item->key + strlen(state->selection->folder);
    g_autofree char *subfolder = g_strndup(within, MAX(key_file_name(within) - within - 1, 0));
    message_set_header_text(message, "fileSubfolder", subfolder);
    return message;
}

static bool add_next(State *state, Poll *poll, GError **error) {
    Item *item = state->waiting->pdata[state->waiting->len - 1];
    Progress resume = {0};
    if (ledger_find(state->ledger, item->key, item->etag, &resume, error) == LEDGER_ERROR) {
        return false;
    }
    g_autoptr(GArray) failed = resume.failed;
    g_ptr_array_steal_index_fast(state->waiting, state->waiting->len - 1);
    g_mutex_lock(&state->mutex);
    const Item *earlier = g_hash_table_lookup(state->taken, item->key);
    item->failures = earlier ? earlier->failures : 0;
    item->busy = true;
    item->listed = state->listing;
    g_hash_table_replace(state->taken, item->key, item);
    g_mutex_unlock(&state->mutex);

    g_autofree char *url = s3_url(state->bucket.name, item->key);
    g_autofree char *id = g_strjoin("\n", url, item->etag, NULL);
    poll_add(poll, &(SourceItem){.message = message_for(state, item),
                                 .id = id,
                                 .label = url,
                                 .handle = item,
                                 .resume = {resume.seen, failed}});
    return true;
}

static PollResult poll_bucket(Step *step, Poll *poll, GError **error) {
    State *state = step_state(step);
    if (state->waiting->len == 0 && !state->bucket.imagined &&
        !take_listing(step, poll_cancellable(poll), error)) {
        return POLL_FAILED;
    }
    if (state->waiting->len == 0) {
        state->pause = MAX(state->delay, MIN(2 * state->pause, LONGEST_PAUSE_MS));
        poll_set_pause(poll, state->pause);
        return POLL_EMPTY;
    }
    state->pause = 0;
    /* "All" still comes a few at a time: a message is far larger than its line in a listing. */
    gint64 most = state->max_objects > 0 ? MIN(state->max_objects, LANES) : LANES;
    for (most = MIN(most, poll_wanted(poll)); most > 0 && state->waiting->len > 0; most--) {
        if (!add_next(state, poll, error)) {
            return POLL_FAILED;
        }
    }
    return POLL_MORE;
}

/* With `stays`, the item is kept in mind for as long as the listings have it. */
static void put_down(Item *item, bool stays, gint64 due) {
    State *state = step_state(item->step);
    HOLD_LOCK(&state->mutex);
    item->busy = false;
    item->due = due;
    item->finished = !stays;
}

static bool remember(const Item *item, const Progress *progress) {
    const State *state = step_state(item->step);
    g_autoptr(GError) error = NULL;
    if (ledger_record(state->ledger, item->key, item->etag, progress, &error)) {
        return true;
    }
    step_remark(item->step, true, "%s will be sent again: %s", item->key, error->message);
    return false;
}

/* The same file may be uploaded again. Only a manifest, which goes on naming it, needs a trace. */
static bool forget(const State *state, const Item *item, GError **error) {
    return state->manifest ? ledger_record(state->ledger, item->key, "deleted", NULL, error)
                           : ledger_forget(state->ledger, item->key, error);
}

static void delete_item(void *data) {
    Item *item = data;
    S3Object object = object_of(step_state(item->step), item);
    g_autoptr(GError) error = NULL;
    bool gone = delete_unless_replaced(item->step, &object, &error);
    if (gone && !forget(step_state(item->step), item, &error)) {
        step_warn(item->step, "%s", error->message);
    } else if (!gone) {
        step_remark(item->step, true, "%s was handled but not deleted: %s", item->key,
                    error->message);
    }
    put_down(item, !gone, G_MAXINT64);
}

static void settle(Step *step, void *handle, const Settlement *settlement) {
    State *state = step_state(step);
    Item *item = handle;
    bool delivered = settlement->safe_to_remove || settlement->outcome == OUTCOME_DELIVERED;
    bool goes = delivered ? state->deletes
                          : settlement->outcome == OUTCOME_FILTERED && state->delete_filtered;
    if (goes && step_reports_effects(step)) {
        g_autofree char *url = s3_url(state->bucket.name, item->key);
        step_report_effect(step, "delete", url, json_new_object());
    }
    if (goes && !step_is_rehearsal(step)) {
        workers_run(state->deleters, delete_item, item);
    } else if (settlement->safe_to_remove) {
        put_down(item, !remember(item, NULL), G_MAXINT64);
    } else if (delivered || settlement->outcome == OUTCOME_FILTERED) {
        put_down(item, true, G_MAXINT64);
    } else {
        if (settlement->progress.seen > 0) {
            remember(item, &settlement->progress);
        }
        gint64 wait = MIN(FIRST_RETRY_SECONDS << MIN(item->failures, 8), LONGEST_RETRY_SECONDS);
        item->failures++;
        put_down(item, true, step_is_bounded(step) ? G_MAXINT64 : now() + wait);
    }
}

static void checkpoint(Step *step, void *handle, const Progress *progress) {
    const Item *item = handle;
    /* A fault is reported when the file ends, and it is noted again. */
    ledger_record(((State *)step_state(step))->ledger, item->key, item->etag, progress, NULL);
}

static bool was_ever_taken(const State *state, const char *key) {
    return ledger_find(state->ledger, key, "", NULL, NULL) != LEDGER_UNKNOWN;
}

static void finish(Step *step) {
    State *state = step_state(step);
    workers_wait(state->deleters);
    if (state->listed_whole && !state->any_selected) {
        step_remark(step, false, "no file that starts with s3://%s/%s is one to collect",
                    state->bucket.name, state->selection->start);
    }
    if (state->manifest == NULL || !state->listed_whole) {
        return;
    }
    g_autoptr(GPtrArray) absent = manifest_absent(state->manifest);
    int count = 0;
    for (guint i = 0; i < absent->len; i++) {
        const ManifestEntry *entry = absent->pdata[i];
        if (!was_ever_taken(state, entry->path) && !was_ever_taken(state, entry->in_folder) &&
            ++count <= MOST_ABSENT_NAMED) {
            step_remark(step, true, "%s, line %ld, names %s, which is not in s3://%s/%s",
                        entry->file, (long)entry->line, entry->path, state->bucket.name,
                        state->selection->folder);
        }
    }
    if (count > MOST_ABSENT_NAMED) {
        step_remark(step, true, "%d more listed files are absent", count - MOST_ABSENT_NAMED);
    }
}

static void close_bucket(Step *step) {
    State *state = step_state(step);
    g_clear_pointer(&state->deleters, workers_free);
    g_clear_pointer(&state->taken, g_hash_table_unref);
    g_clear_pointer(&state->waiting, g_ptr_array_unref);
    g_clear_pointer(&state->manifest, manifest_free);
    g_clear_pointer(&state->selection, selection_free);
    g_clear_pointer(&state->ledger, ledger_free);
    step_bucket_close(&state->bucket);
}

const StepType s3_poll_step = {
    .name = "s3.poll",
    .summary = "Take files from a bucket",
    .fields = fields,
    .permissions = permissions,
    .state_size = sizeof(State),
    .connects = true,
    .check = check,
    .open = open_bucket,
    .close = close_bucket,
    .source = &(const SourceType){.lanes = LANES,
                                  .poll = poll_bucket,
                                  .settle = settle,
                                  .checkpoint = checkpoint,
                                  .finish = finish},
};
