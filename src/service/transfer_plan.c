/* Turns a route into items. A sync merges the two listings, which both come in key order, so that
 * neither is held in memory. */
#include "transfer_state.h"

#include <fnmatch.h>
#include <sys/stat.h>

enum {
    /* An object's time is in whole seconds, and our clock is not the server's. */
    SETTLED_AFTER_SECONDS = 2
};

typedef struct {
    Transfer *transfer;
    Route *route;
    bool source_has_gaps; /* so a file that it seems to lack may be there after all */
} Planner;

/* One end's listing, an entry at a time. */
typedef struct {
    Listing *listing; /* NULL at its end */
    size_t folder_length;
    const S3Entry *entry;
    gssize left;
} Side;

static void side_clear(Side *side) {
    g_clear_pointer(&side->listing, listing_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static bool side_advance(Side *side, GError **error) {
    if (side->left > 1) {
        side->left--;
        side->entry++;
        return true;
    }
    side->left = listing_next(side->listing, &side->entry, error);
    if (side->left <= 0) {
        side_clear(side);
    }
    return side->left >= 0;
}

static const char *side_below(const Side *side) {
    return side->entry->key + side->folder_length;
}

bool transfer_selects(const Transfer *transfer, const Route *route, const char *below) {
    bool selected = true;
    PAIRS_FOR_EACH (filter, transfer->options.filters) {
        /* As in the AWS CLI, a pattern may also spell a local file's whole path. */
        g_autofree char *absolute = NULL;
        if (*filter->value == '/' && route->source->session == NULL) {
            g_autofree char *path =
                g_strconcat(route->source->path, route->folder ? below : "", NULL);
            absolute = g_canonicalize_filename(path, NULL);
        }
        if (fnmatch(filter->value, absolute ? absolute : below, FNM_NOESCAPE) == 0) {
            selected = g_str_equal(filter->name, "include");
        }
    }
    return selected;
}

/* Takes both. */
static void fail_item(Transfer *transfer, Item *item, GError *cause) {
    item->error = cause;
    transfer_count(transfer, item);
    transfer_settle(transfer, item, FILE_FAILED, NULL);
}

static void on_left_out(const char *path, GError *cause, void *data) {
    Planner *planner = data;
    const char *below = path + strlen(planner->route->source->path);
    planner->source_has_gaps |= g_str_has_suffix(below, "/");
    if (error_is_cancelled(cause) || !transfer_selects(planner->transfer, planner->route, below)) {
        g_error_free(cause);
        return;
    }
    planner->source_has_gaps = true;
    Item *item = item_new(planner->route, below, NULL);
    item->refused = error_is(cause, ERROR_INVALID);
    fail_item(planner->transfer, item, cause);
}

static bool is_within(const char *folder, const char *below) {
    return folder && g_str_has_prefix(below, folder);
}

static bool check_name(const Route *route, const char *below, GError **error) {
    if (route->target == NULL) {
        return true;
    }
    if (is_within(route->source_within, below)) {
        return fail(error, ERROR_CONFLICT, "it would overwrite another file of the same source");
    }
    return route->target->session || path_check_below(below, error);
}

typedef enum {
    SAME,
    DIFFERENT,
    UNSURE, /* only the content can tell */
} Likeness;

/* A download gives its file the object's time. That proves it current, unless the object could
 * have been replaced again within the same second. */
static Likeness compare_with_file(const S3Entry *object, const S3Entry *file) {
    struct stat status;
    return object->modified == file->modified && stat(file->key, &status) == 0 &&
                   status.st_ctime >= object->modified + SETTLED_AFTER_SECONDS
               ? SAME
               : UNSURE;
}

static Likeness compare(const Planner *planner, const S3Entry *source, const S3Entry *target) {
    if (source->size != target->size) {
        return DIFFERENT;
    }
    if (planner->transfer->options.size_only || source->size == 0) {
        return SAME;
    }
    bool from_bucket = planner->route->source->session != NULL;
    bool to_bucket = planner->route->target->session != NULL;
    if (from_bucket && !to_bucket) {
        return compare_with_file(source, target);
    }
    if (source->modified < target->modified) {
        return SAME;
    }
    if (from_bucket) {
        return source->etag && g_strcmp0(source->etag, target->etag) == 0 ? SAME : DIFFERENT;
    }
    if (source->modified > target->modified) {
        return DIFFERENT;
    }
    return to_bucket ? compare_with_file(target, source) : SAME;
}

/* `existing` is the target's entry of the same name, in a sync. */
static void plan_file(Planner *planner, const Side *source, const S3Entry *existing) {
    Transfer *transfer = planner->transfer;
    const Route *route = planner->route;
    const char *below = side_below(source);
    if (is_within(route->target_within, below) || !transfer_selects(transfer, route, below)) {
        return;
    }
    Likeness likeness = existing ? compare(planner, source->entry, existing) : DIFFERENT;
    S3Entry entry = *source->entry;
    if (likeness == UNSURE && entry.etag == NULL) {
        entry.etag = existing->etag;
    }
    Item *item = item_new(route, below, &entry);
    GError *cause = NULL;
    item->refused = !check_name(route, below, &cause);
    item->suspect = likeness == UNSURE;
    if (item->refused) {
        fail_item(transfer, item, cause);
    } else if (likeness == SAME) {
        transfer_count(transfer, item);
        transfer_settle(transfer, item, FILE_SKIPPED, NULL);
    } else {
        lanes_add(transfer, item);
    }
}

static void plan_extra(Planner *planner, const Side *target) {
    const Route *route = planner->route;
    const char *below = side_below(target);
    /* A local listing has no entry to match the object that stands for a folder. */
    bool is_marker = target->entry->size == 0 && g_str_has_suffix(target->entry->key, "/");
    if (!planner->transfer->options.delete_extra || planner->source_has_gaps ||
        (is_marker && (route->source->session == NULL || *below == '\0')) ||
        is_within(route->source_within, below) ||
        !transfer_selects(planner->transfer, route, below)) {
        return;
    }
    Item *item = item_new(route, below, target->entry);
    item->deletes = item->extra = true;
    lanes_add(planner->transfer, item);
}

static void open_sides(Planner *planner, Side *source, Side *target) {
    const TransferOptions *options = &planner->transfer->options;
    const Route *route = planner->route;
    /* Whatever deletes does not go through a link, to files that lie outside the folder. */
    LinkPolicy links = transfer_removes(planner->transfer) ? LINKS_AS_FILES : LINKS_FOLLOW;
    ListOptions listing = {.recursive = true,
                           .start_after = route->planned_to,
                           .page_size = options->page_size,
                           .links = options->skip_links ? LINKS_SKIP : links,
                           .left_out = on_left_out,
                           .data = planner,
                           .empty_folders = options->carry_empty_folders && route->target};
    source->listing = location_list(route->source, &listing, planner->transfer->cancellable);
    source->folder_length = strlen(route->source->path);
    if (options->action == TRANSFER_SYNC &&
        (route->target->session || g_file_test(route->target->path, G_FILE_TEST_EXISTS))) {
        listing = (ListOptions){.recursive = true,
                                .page_size = options->page_size,
                                .links = options->delete_extra ? LINKS_SKIP : LINKS_FOLLOW};
        target->listing = location_list(route->target, &listing, planner->transfer->cancellable);
        target->folder_length = strlen(route->target->path);
    }
}

static bool plan_folder(Planner *planner, GError **error) {
    Route *route = planner->route;
    g_auto(Side) source = {0};
    g_auto(Side) target = {0};
    open_sides(planner, &source, &target);
    bool going = side_advance(&source, error) && (!target.listing || side_advance(&target, error));
    while (going &&
           (source.listing || (target.listing && planner->transfer->options.delete_extra))) {
        if (g_cancellable_set_error_if_cancelled(planner->transfer->cancellable, error)) {
            return false;
        }
        int order = source.listing ? -1 : 1;
        if (source.listing && target.listing) {
            order = strcmp(side_below(&source), side_below(&target));
        }
        if (order > 0) {
            plan_extra(planner, &target);
        } else {
            plan_file(planner, &source, order == 0 ? target.entry : NULL);
            g_free(route->planned_to);
            route->planned_to = g_strdup(source.entry->key);
            going = side_advance(&source, error);
        }
        going = going && (order < 0 || side_advance(&target, error));
    }
    return going;
}

void transfer_plan(Transfer *transfer, Route *route) {
    Planner planner = {transfer, route, false};
    GError *cause = route->refusal ? g_error_copy(route->refusal) : NULL;
    if (cause || g_cancellable_set_error_if_cancelled(transfer->cancellable, &cause) ||
        (route->folder && !plan_folder(&planner, &cause))) {
        fail_item(transfer, item_new(route, "", NULL), cause);
        return;
    }
    if (!route->folder &&
        (route->selected || transfer_selects(transfer, route, location_name(route->source)))) {
        lanes_add(transfer, item_new(route, "", NULL));
    }
    route->planned = true;
}
