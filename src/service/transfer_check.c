/* What is refused before anything is written. */
#include "object_copy.h"
#include "transfer_state.h"

#include "penstock/base/files.h"
#include "penstock/base/text.h"

#include <stdlib.h>

bool path_check_below(const char *below, GError **error) {
    for (const char *part = below; *part;) {
        size_t length = strcspn(part, "/");
        if (length <= 2 && strspn(part, ".") >= length) {
            return fail(error, ERROR_INVALID, "%s, so it cannot be saved under its own name",
                        length == 2   ? "the key has '..' in its path"
                        : length == 1 ? "the key has '.' in its path"
                                      : "the key has a leading or repeated slash");
        }
        part += length + (part[length] == '/');
    }
    return true;
}

static char *comparable_path(const Route *route, const Location *end) {
    if (end->session) {
        return g_strdup(end->path);
    }
    g_autofree char *real = files_resolve(end->path);
    return g_build_filename(real, route->folder ? "/" : NULL, NULL);
}

static bool keep_first_key(const S3Entry *entry, void *key, G_GNUC_UNUSED GError **error) {
    *(char **)key = g_strdup(entry->key);
    return false;
}

/* An endpoint has many spellings and a bucket may have aliases, so this asks both ends about one of
 * the source's objects. It errs on the side of yes. */
static bool shares_tree(const Route *route, GCancellable *cancellable) {
    const Location *source = route->source;
    const Location *target = route->target;
    if (!source->session || !target->session) {
        return !source->session && !target->session;
    }
    bool same_name = g_str_equal(source->bucket, target->bucket);
    if (same_name && sessions_are_one(source->session, target->session)) {
        return true;
    }
    if (!same_name && !g_str_has_suffix(source->bucket, "-s3alias") &&
        !g_str_has_suffix(target->bucket, "-s3alias")) {
        return false;
    }
    g_autofree char *key = route->folder ? NULL : g_strdup(source->path);
    if (route->folder) {
        ListOptions options = {.recursive = true, .page_size = 1};
        g_autoptr(Listing) listing = location_list(source, &options, cancellable);
        if (listing_for_each(listing, keep_first_key, &key, NULL) && key == NULL) {
            return false;
        }
    }
    if (key == NULL) {
        return true;
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(Pairs) here =
        s3_head(session_client(source->session), &(S3Object){.bucket = source->bucket, .key = key},
                cancellable, NULL);
    g_autoptr(Pairs) there =
        s3_head(session_client(target->session), &(S3Object){.bucket = target->bucket, .key = key},
                cancellable, &cause);
    if (here == NULL || there == NULL) {
        return !error_is(cause, ERROR_MISSING);
    }
    return text_equal(pairs_get(here, "etag"), pairs_get(there, "etag")) &&
           text_equal(pairs_get(here, "last-modified"), pairs_get(there, "last-modified"));
}

typedef struct {
    const Transfer *transfer;
    const Route *route;
    const char *within;
} Overlap;

static bool refuse_selected(const S3Entry *entry, void *data, GError **error) {
    const Overlap *overlap = data;
    g_autofree char *below =
        g_strconcat(overlap->within, entry->key + strlen(overlap->route->target->path), NULL);
    bool is_own_marker = g_str_equal(below, overlap->within);
    return is_own_marker || !transfer_selects(overlap->transfer, overlap->route, below) ||
           fail(error, ERROR_INVALID,
                "the destination lies inside the source, so %s would be both read and "
                "overwritten; leave it out with --exclude '%s*'",
                below, overlap->within);
}

/* Files that are in the target already would be replaced before their own turn came. */
static void check_target_inside(Transfer *transfer, Route *route, const char *within) {
    route->target_within = g_strdup(within);
    if (route->planned_to) {
        return;
    }
    Overlap overlap = {transfer, route, within};
    g_autoptr(Listing) listing =
        location_list(route->target, &(ListOptions){.recursive = true}, transfer->cancellable);
    if (!listing_for_each(listing, refuse_selected, &overlap, &route->refusal) &&
        !error_is(route->refusal, ERROR_INVALID)) {
        /* The planner lists the same keys, and meets the same fault. */
        g_clear_error(&route->refusal);
    }
}

static void check_overlap(Transfer *transfer, Route *route) {
    g_autofree char *source = comparable_path(route, route->source);
    g_autofree char *target = comparable_path(route, route->target);
    bool same = g_str_equal(source, target);
    bool target_inside = route->folder && !same && g_str_has_prefix(target, source);
    bool source_inside = route->folder && !same && g_str_has_prefix(source, target);
    /* Copying an object onto itself is the way to change its class or metadata. */
    bool harmful = same && (transfer->options.action == TRANSFER_MOVE || !route->source->session);
    if (!(harmful || target_inside || source_inside) ||
        !shares_tree(route, transfer->cancellable)) {
        return;
    }
    if (harmful) {
        fail(&route->refusal, ERROR_INVALID, "cannot %s it onto itself",
             transfer_verb(transfer, route, false));
    } else if (target_inside) {
        check_target_inside(transfer, route, target + strlen(source));
    } else {
        route->source_within = g_strdup(source + strlen(target));
    }
}

static bool check_end(const Location *end, bool written, GError **error) {
    if (end == NULL || end->session == NULL) {
        return true;
    }
    if (text_is_empty(end->bucket)) {
        return fail(error, ERROR_USAGE, "name a bucket: s3://BUCKET/KEY");
    }
    return !written || session_check_writable(end->session, error);
}

bool transfer_check(Transfer *transfer, GError **error) {
    const TransferOptions *options = &transfer->options;
    for (guint i = 0; i < transfer->routes->len; i++) {
        Route *route = transfer->routes->pdata[i];
        if (!check_end(route->source, transfer_removes(transfer) && !options->dry_run, error) ||
            !check_end(route->target, !options->dry_run, error)) {
            return false;
        }
        if (route->target && route->refusal == NULL) {
            check_overlap(transfer, route);
        }
    }
    return true;
}
