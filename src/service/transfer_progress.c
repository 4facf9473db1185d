/* What a transfer shows of itself while it runs. */
#include "transfer_state.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"

enum {
    RATE_WINDOW_US = 3 * G_USEC_PER_SEC
};

static void estimate(Transfer *transfer, TransferProgress *progress, gint64 files_settled) {
    Sample now = {g_get_monotonic_time(), progress->bytes_done, files_settled};
    progress->elapsed_ms = (now.time - transfer->started) / 1000;
    if (now.time - transfer->samples[1].time > RATE_WINDOW_US) {
        transfer->samples[0] = transfer->samples[1];
        transfer->samples[1] = now;
    }
    const Sample *then = &transfer->samples[0];
    double seconds = (double)MAX(now.time - then->time, 1) / G_USEC_PER_SEC;
    progress->bytes_per_second = (gint64)((double)MAX(now.bytes - then->bytes, 0) / seconds);
    bool by_bytes = progress->bytes > 0;
    gint64 lately = by_bytes ? now.bytes - then->bytes : now.files - then->files;
    gint64 left = by_bytes ? progress->bytes - now.bytes : progress->files - now.files;
    if (progress->counted && lately > 0 && left >= 0) {
        progress->left_ms = (gint64)(1000 * seconds * (double)left / (double)lately);
    }
}

TransferProgress transfer_progress(Transfer *transfer) {
    HOLD_LOCK(&transfer->lock);
    TransferProgress progress = transfer->progress;
    progress.failed = transfer->failed->len;
    progress.held = transfer->held->len;
    progress.bytes_done = transfer->bytes_done;
    progress.left_ms = progress.finished ? 0 : -1;
    gint64 settled = progress.done + progress.skipped + progress.held + progress.failed;
    if (progress.bytes > 0) {
        progress.fraction = MIN(1, (double)progress.bytes_done / (double)progress.bytes);
    } else {
        progress.fraction =
            progress.files > 0 ? (double)settled / (double)progress.files : progress.finished;
    }
    if (progress.finished) {
        progress.bytes_per_second = progress.bytes_done * 1000 / MAX(progress.elapsed_ms, 1);
    } else if (transfer->started > 0) {
        estimate(transfer, &progress, settled);
    }
    return progress;
}

char *transfer_title(const Transfer *transfer) {
    if (transfer->routes->len == 0) {
        return g_strdup("Nothing to do");
    }
    const Route *route = transfer->routes->pdata[0];
    bool several = transfer->routes->len > 1;
    const char *verb = transfer->options.action == TRANSFER_SYNC
                           ? "sync"
                           : transfer_verb(transfer, route, route->target == NULL);
    g_autofree char *first = location_text(route->source);
    GString *title = g_string_new(NULL);
    g_string_printf(title, "%c%s %s", g_ascii_toupper(*verb), verb + 1, first);
    if (several) {
        g_autofree char *others = text_count(transfer->routes->len - 1);
        g_string_append_printf(title, " and %s more", others);
    }
    if (route->target) {
        g_autoptr(Location) folder = several ? location_parent(route->target) : NULL;
        g_autofree char *target = location_text(folder ? folder : route->target);
        g_string_append_printf(title, " to %s", target);
    }
    return g_string_free(title, FALSE);
}

Pairs *transfer_failures(Transfer *transfer, size_t limit) {
    HOLD_LOCK(&transfer->lock);
    Pairs *failures = pairs_new();
    for (size_t i = 0; i < MIN(limit, transfer->failed->len); i++) {
        const Item *item = transfer->failed->pdata[i];
        g_autoptr(Location) source = item_source(item);
        g_autofree char *name = location_text(source);
        pairs_add(failures, name, item->error->message);
    }
    return failures;
}

GStrv transfer_held(Transfer *transfer, size_t limit) {
    HOLD_LOCK(&transfer->lock);
    size_t count = MIN(limit, transfer->held->len);
    GStrv names = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Location) target = item_target(transfer->held->pdata[i]);
        names[i] = location_text(target);
    }
    return names;
}
