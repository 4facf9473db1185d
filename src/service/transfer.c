/* Building a transfer, and keeping its books. */
#include "transfer_state.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/service/audit.h"

#include <ftw.h>
#include <unistd.h>

Item *item_new(const Route *route, const char *below, const S3Entry *entry) {
    const char *etag = entry ? entry->etag : NULL;
    size_t below_size = strlen(below) + 1;
    size_t etag_size = etag ? strlen(etag) + 1 : 0;
    Item *item = g_malloc(sizeof(Item) + below_size + etag_size);
    *item = (Item){.route = route,
                   .size = entry ? entry->size : 0,
                   .modified = entry ? entry->modified : 0,
                   .listed = entry != NULL,
                   .deletes = route->target == NULL};
    memcpy(item->below, below, below_size);
    item->etag = etag ? memcpy(item->below + below_size, etag, etag_size) : NULL;
    return item;
}

void item_free(Item *item) {
    g_clear_error(&item->error);
    g_free(item);
}

static Location *below(const Location *end, const Item *item) {
    return item->route->folder ? location_child(end, item->below) : location_copy(end);
}

Location *item_source(const Item *item) {
    return below(item->extra ? item->route->target : item->route->source, item);
}

Location *item_target(const Item *item) {
    return item->deletes ? NULL : below(item->route->target, item);
}

static void route_free(Route *route) {
    location_free(route->source);
    location_free(route->target);
    g_clear_error(&route->refusal);
    g_free(route->planned_to);
    g_free(route->source_within);
    g_free(route->target_within);
    g_free(route);
}

Transfer *transfer_new(const TransferOptions *options) {
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){
        .options = *options,
        .routes = g_ptr_array_new_with_free_func((GDestroyNotify)route_free),
        .targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .cancellable = g_cancellable_new(),
        .failed = g_ptr_array_new_with_free_func((GDestroyNotify)item_free),
        .held = g_ptr_array_new_with_free_func((GDestroyNotify)item_free),
        .unfinished = g_ptr_array_new_with_free_func((GDestroyNotify)item_free),
        .threads = g_ptr_array_new(),
    };
    transfer->options.filters = pairs_copy(options->filters);
    transfer->options.headers = pairs_copy(options->headers);
    return transfer;
}

void transfer_free(Transfer *transfer) {
    if (transfer == NULL) {
        return;
    }
    g_ptr_array_unref(transfer->failed);
    g_ptr_array_unref(transfer->held);
    g_ptr_array_unref(transfer->unfinished);
    g_ptr_array_unref(transfer->threads);
    g_ptr_array_unref(transfer->routes);
    g_hash_table_unref(transfer->targets);
    g_object_unref(transfer->cancellable);
    g_clear_error(&transfer->stopped_by);
    pairs_free((Pairs *)transfer->options.filters);
    pairs_free((Pairs *)transfer->options.headers);
    g_free(transfer);
}

static Route *add_route(Transfer *transfer, const Location *source, const Location *target,
                        bool folder) {
    Route *route = g_new(Route, 1);
    *route = (Route){.source = location_copy(source),
                     .target = target ? location_copy(target) : NULL,
                     .folder = folder};
    g_ptr_array_add(transfer->routes, route);
    if (target && !g_hash_table_add(transfer->targets, location_text(target))) {
        fail(&route->refusal, ERROR_CONFLICT, "another source has the same destination");
    }
    return route;
}

void transfer_add_file(Transfer *transfer, const Location *source, const Location *target) {
    add_route(transfer, source, target, false);
}

void transfer_add_folder(Transfer *transfer, const Location *source, const Location *target) {
    add_route(transfer, source, target, true);
}

void transfer_add_named(Transfer *transfer, const Location *source, const Location *folder,
                        const char *name) {
    /* A link is shown as the folder that it leads to, but removing it must not empty that. */
    g_autofree char *unslashed = g_strndup(source->path, MAX(strlen(source->path), 1) - 1);
    Location link = {.path = unslashed};
    bool is_link = transfer_removes(transfer) && source->session == NULL &&
                   location_is_folder(source) && g_file_test(unslashed, G_FILE_TEST_IS_SYMLINK);
    source = is_link ? &link : source;
    g_autofree char *own_name = g_strndup(name, strlen(name) - is_link);
    g_autoptr(Location) target = folder ? location_child(folder, own_name) : NULL;
    Route *route = add_route(transfer, source, target, location_is_folder(source));
    if (target && target->session == NULL && route->refusal == NULL) {
        path_check_below(own_name, &route->refusal);
    }
}

void transfer_add_into(Transfer *transfer, const Location *source, const Location *folder) {
    bool whole_bucket = source->bucket && *source->path == '\0';
    g_autofree char *name =
        whole_bucket ? g_strconcat(source->bucket, "/", NULL) : g_strdup(location_name(source));
    transfer_add_named(transfer, source, folder, name);
}

const char *transfer_verb(const Transfer *transfer, const Route *route, bool deletes) {
    if (deletes || transfer->options.action == TRANSFER_MOVE) {
        return deletes ? "delete" : "move";
    }
    if (!route->source->session == !route->target->session) {
        return "copy";
    }
    return route->source->session ? "download" : "upload";
}

void transfer_count(Transfer *transfer, const Item *item) {
    HOLD_LOCK(&transfer->lock);
    transfer->progress.files++;
    transfer->progress.bytes += item->deletes ? 0 : item->size;
}

void transfer_stop(Transfer *transfer, GError *cause) {
    if (!g_atomic_pointer_compare_and_exchange(&transfer->stopped_by, NULL, cause)) {
        g_error_free(cause);
    }
    g_cancellable_cancel(transfer->cancellable);
}

/* Whether every other file would fail in the same way. A network that has worked may come back. */
static bool is_general(Transfer *transfer, const GError *error) {
    HOLD_LOCK(&transfer->lock);
    bool unreachable = error_is(error, ERROR_UNREACHABLE) || error_is(error, ERROR_PROXY);
    return error_is(error, ERROR_EXPIRED) || error_is(error, ERROR_CREDENTIALS) ||
           error_is(error, ERROR_CERTIFICATE) || error_is(error, ERROR_USAGE) ||
           error_has_remote_code(error, "NoSuchBucket") ||
           (unreachable && transfer->progress.done == 0);
}

static void report(const Transfer *transfer, const Item *item, FileOutcome outcome,
                   const char *check) {
    if (transfer->options.report == NULL) {
        return;
    }
    g_autoptr(Location) source = item_source(item);
    g_autoptr(Location) target = item_target(item);
    const char *verb = transfer_verb(transfer, item->route, item->deletes);
    FileReport file = {outcome, verb, source, target, item->size, check, item->error};
    transfer->options.report(&file, transfer->options.data);
}

void transfer_settle(Transfer *transfer, Item *item, FileOutcome outcome, const char *check) {
    if (item->error && is_general(transfer, item->error)) {
        transfer_stop(transfer, g_steal_pointer(&item->error));
    }
    bool unfinished = outcome == FILE_FAILED && (!item->error || error_is_cancelled(item->error));
    if (!unfinished) {
        report(transfer, item, outcome, check);
    }
    gint64 size = item->deletes ? 0 : item->size;
    transfer->bytes_done += (outcome == FILE_DONE ? size : 0) - item->bytes_done;

    HOLD_LOCK(&transfer->lock);
    TransferProgress *progress = &transfer->progress;
    progress->bytes -= outcome == FILE_DONE || unfinished ? 0 : size;
    if (unfinished) {
        g_ptr_array_add(transfer->unfinished, item);
    } else if (outcome == FILE_FAILED || outcome == FILE_HELD) {
        g_ptr_array_add(outcome == FILE_HELD ? transfer->held : transfer->failed, item);
    } else {
        ++*(outcome == FILE_DONE ? &progress->done : &progress->skipped);
        item_free(item);
    }
}

static int remove_if_empty(const char *path, G_GNUC_UNUSED const struct stat *status, int kind,
                           G_GNUC_UNUSED struct FTW *place) {
    if (kind == FTW_DP) {
        rmdir(path);
    }
    return 0;
}

static void remove_emptied_folders(const Transfer *transfer) {
    const TransferOptions *options = &transfer->options;
    for (guint i = 0; i < transfer->routes->len; i++) {
        const Route *route = transfer->routes->pdata[i];
        if (transfer_removes(transfer) && options->remove_emptied_folders && !options->dry_run &&
            route->folder && route->planned && !route->refusal && !route->source->session) {
            nftw(route->source->path, remove_if_empty, 16, FTW_DEPTH | FTW_PHYS);
        }
    }
}

static GError *run(Transfer *transfer) {
    GError *cause = NULL;
    if (!transfer_check(transfer, &cause)) {
        return cause;
    }
    for (guint i = 0; i < transfer->routes->len; i++) {
        transfer_plan(transfer, transfer->routes->pdata[i]);
    }
    lanes_finish(transfer);
    if (transfer->stopped_by) {
        return g_error_copy(transfer->stopped_by);
    }
    bool complete = transfer->unfinished->len == 0;
    for (guint i = 0; i < transfer->routes->len; i++) {
        complete &= ((const Route *)transfer->routes->pdata[i])->planned;
    }
    if (!complete && g_cancellable_set_error_if_cancelled(transfer->cancellable, &cause)) {
        return cause;
    }
    remove_emptied_folders(transfer);
    if (transfer->failed->len > 0) {
        g_autofree char *failed = text_count(transfer->failed->len);
        g_autofree char *all = text_plural(transfer->progress.files, "file");
        fail(&cause, ERROR_FAILED, "%s of %s failed", failed, all);
    }
    return cause;
}

static void audit(const Transfer *transfer, const GError *outcome) {
    static const char *const actions[] = {[TRANSFER_COPY] = "s3 cp",
                                          [TRANSFER_MOVE] = "s3 mv",
                                          [TRANSFER_SYNC] = "s3 sync",
                                          [TRANSFER_DELETE] = "s3 rm"};
    if (transfer->options.dry_run || transfer->routes->len == 0) {
        return;
    }
    const Route *route = transfer->routes->pdata[0];
    Session *session = route->target ? route->target->session : NULL;
    g_autofree char *title = transfer_title(transfer);
    audit_record(session ? session : route->source->session, actions[transfer->options.action],
                 title, outcome);
}

bool transfer_run(Transfer *transfer, GCancellable *cancellable, GError **error) {
    g_autoptr(CancelLink) link = cancel_link_new(cancellable, transfer->cancellable);
    g_mutex_lock(&transfer->lock);
    transfer->started = g_get_monotonic_time();
    transfer->samples[0] = transfer->samples[1] = (Sample){.time = transfer->started};
    g_mutex_unlock(&transfer->lock);

    GError *outcome = run(transfer);
    audit(transfer, outcome);
    if (outcome) {
        g_propagate_error(error, outcome);
    }
    HOLD_LOCK(&transfer->lock);
    transfer->progress.elapsed_ms = (g_get_monotonic_time() - transfer->started) / 1000;
    transfer->progress.finished = true;
    return outcome == NULL;
}

static void add_again(Transfer *again, const GPtrArray *items) {
    for (guint i = 0; i < items->len; i++) {
        const Item *item = items->pdata[i];
        /* A route that failed as a whole is added again as a whole. */
        if (!item->route->planned && !item->listed && *item->below == '\0') {
            continue;
        }
        g_autoptr(Location) source = item_source(item);
        g_autoptr(Location) target = item_target(item);
        bool unread_folder = item->route->folder && !item->listed && location_is_folder(source);
        Route *route = add_route(again, source, target, unread_folder);
        if (item->refused && route->refusal == NULL) {
            route->refusal = g_error_copy(item->error);
        }
        route->selected = true;
    }
}

Transfer *transfer_new_retry(Transfer *ended) {
    Transfer *again = transfer_new(&ended->options);
    /* A sync finds out for itself what is left. */
    bool afresh = ended->options.action == TRANSFER_SYNC;
    if (!afresh) {
        add_again(again, ended->failed);
        add_again(again, ended->unfinished);
    }
    for (guint i = 0; i < ended->routes->len; i++) {
        const Route *old = ended->routes->pdata[i];
        if (afresh || !old->planned) {
            Route *route = add_route(again, old->source, old->target, old->folder);
            route->planned_to = afresh ? NULL : g_strdup(old->planned_to);
            route->selected = old->selected;
            g_clear_error(&route->refusal);
            route->refusal = old->refusal ? g_error_copy(old->refusal) : NULL;
        }
    }
    return again;
}

Transfer *transfer_new_overwriting(Transfer *ended) {
    Transfer *again = transfer_new(&ended->options);
    again->options.overwrite = OVERWRITE_ALWAYS;
    add_again(again, ended->held);
    return again;
}
