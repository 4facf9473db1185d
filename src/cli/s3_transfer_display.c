/* A running transfer on the command line: the AWS CLI's line for each file, and a progress bar. */
#include "s3.h"

#include "penstock/base/workers.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    REDRAW_MS = 100,
    BAR_CELLS = 14,
    LOGIN_GLANCE_MS = 1000,
};

typedef struct {
    const ShownTransfer *shown;
    bool json;
    Transfer *transfer;
    GCancellable *ended;
    GMutex lock;
    char *bar; /* as it stands on the terminal's last line; NULL before the first */
    gint64 unchecked;
    GCancellable *interrupt;
    gint64 paused_at; /* how many files had arrived by the latest pause; -1 before the first */
} Display;

static void erase_bar(const Display *display) {
    if (display->bar) {
        fputs("\r\033[K", stderr);
    }
}

static void draw_bar(const Display *display) {
    if (display->bar) {
        fflush(stdout);
        fprintf(stderr, "\r%s\033[K", display->bar);
    }
}

static char *describe_progress(const TransferProgress *progress) {
    bool unicode = g_get_charset(NULL);
    GString *line = g_string_new(NULL);
    for (int cell = 0; cell < BAR_CELLS; cell++) {
        bool filled = cell < (int)(progress->fraction * BAR_CELLS);
        g_string_append(line, unicode ? (filled ? "█" : "░") : (filled ? "#" : "-"));
    }
    const char *open = progress->counted ? "" : "+";
    g_string_append_printf(line, " %3d%%", (int)(100 * progress->fraction));
    if (progress->bytes > 0 || progress->bytes_done > 0) {
        g_autofree char *done = text_size((guint64)MAX(progress->bytes_done, 0));
        g_autofree char *all = text_size((guint64)MAX(progress->bytes, progress->bytes_done));
        g_autofree char *rate = text_size((guint64)progress->bytes_per_second);
        g_string_append_printf(line, "  %s/%s%s  %s/s", done, all, open, rate);
    }
    if (progress->left_ms >= 0) {
        g_autofree char *left = text_duration((progress->left_ms / 1000 + 1) * 1000);
        g_string_append_printf(line, "  %s left", left);
    }
    if (progress->files != 1) {
        g_autofree char *settled =
            text_count(progress->done + progress->skipped + progress->failed);
        g_autofree char *files = text_count(progress->files);
        g_string_append_printf(line, "  %s/%s%s files", settled, files, open);
    }
    return g_string_free(line, FALSE);
}

static void *keep_drawing(void *data) {
    Display *display = data;
    while (sleep_unless_cancelled(REDRAW_MS, display->ended, NULL)) {
        TransferProgress progress = transfer_progress(display->transfer);
        g_autofree char *line = describe_progress(&progress);
        struct winsize window = {0};
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
        /* A line that wrapped could not be erased, and the terminal may add ^C to it. */
        glong width = MIN(g_utf8_strlen(line, -1), (window.ws_col > 3 ? window.ws_col : 80) - 3);
        HOLD_LOCK(&display->lock);
        g_free(display->bar);
        display->bar = g_utf8_substring(line, 0, width);
        draw_bar(display);
    }
    return NULL;
}

/* A job that has got nowhere yet is better started again. */
static bool await_login(const GError *cause, void *data) {
    Display *display = data;
    TransferProgress progress = transfer_progress(display->transfer);
    if (progress.done == 0 && progress.bytes_done == 0) {
        return false;
    }
    if (progress.done != display->paused_at) {
        display->paused_at = progress.done;
        HOLD_LOCK(&display->lock);
        erase_bar(display);
        cli_notice("Paused: %s.", cause->message);
        cli_notice("Sign in from another terminal and this carries on, or stop it with Ctrl-C.");
    }
    return sleep_unless_cancelled(LOGIN_GLANCE_MS, display->interrupt, NULL);
}

/* As the AWS CLI writes it: a local path has at least one slash, and no needless dot. */
static char *name_of(const Location *location) {
    const char *path = location->path;
    if (location->session || g_str_equal(path, "-")) {
        return location_text(location);
    }
    path += g_str_has_prefix(path, "./") ? 2 : 0;
    return g_strconcat(strchr(path, '/') ? "" : "./", path, NULL);
}

static void print_json(const Display *display, const FileReport *file) {
    static const char *const outcomes[] = {[FILE_DONE] = "done",
                                           [FILE_SKIPPED] = "skipped",
                                           [FILE_HELD] = "skipped",
                                           [FILE_FAILED] = "failed"};
    g_autofree char *source = location_text(file->source);
    g_autofree char *target = file->target ? location_text(file->target) : NULL;
    g_autoptr(Json) line = json_new_object();
    json_add_string(line, "action", file->verb);
    json_add_string(line, "source", source);
    json_add_string(line, "destination", target);
    if (file->target) {
        json_add_integer(line, "size", file->size);
    }
    json_add_string(line, "status",
                    display->shown->options.dry_run && file->outcome == FILE_DONE
                        ? "dryrun"
                        : outcomes[file->outcome]);
    json_add_string(line, "check", file->check);
    json_add_string(line, "error", file->error ? file->error->message : NULL);
    cli_print_json(line);
}

static void print_line(const Display *display, const FileReport *file) {
    g_autofree char *source = name_of(file->source);
    g_autofree char *target = file->target ? name_of(file->target) : NULL;
    const char *to = target ? " to " : "";
    if (file->error) {
        cli_notice("%s failed: %s%s%s: %s", file->verb, source, to, target ? target : "",
                   file->error->message);
    } else if (!g_str_equal(source, "-")) {
        cli_print("%s%s: %s%s%s", display->shown->options.dry_run ? "(dryrun) " : "", file->verb,
                  source, to, target ? target : "");
    }
}

static void on_file(const FileReport *file, void *data) {
    Display *display = data;
    if (file->outcome != FILE_FAILED && (display->shown->quiet || file->outcome != FILE_DONE)) {
        return;
    }
    HOLD_LOCK(&display->lock);
    display->unchecked += text_equal(file->check, "size");
    erase_bar(display);
    if (display->json) {
        print_json(display, file);
    }
    if (!display->json || file->error) {
        print_line(display, file);
    }
    draw_bar(display);
}

static void sum_up(const Display *display, bool watched) {
    const TransferOptions *options = &display->shown->options;
    TransferProgress progress = transfer_progress(display->transfer);
    g_autofree char *skipped = text_plural(progress.skipped, "file");
    if (display->unchecked > 0 && !display->json) {
        g_autofree char *unchecked = text_plural(display->unchecked, "file");
        cli_notice("%s checked by size only: S3 offers no checksum of the whole object", unchecked);
    }
    if (progress.skipped > 0 && options->overwrite == OVERWRITE_NEVER) {
        cli_notice("%s skipped: there already", skipped);
    } else if (watched && progress.skipped > 0 && options->action == TRANSFER_SYNC) {
        cli_notice("%s up to date", skipped);
    }
    if (watched && progress.bytes_done > 0 && !options->dry_run) {
        g_autofree char *files = text_plural(progress.done, "file");
        g_autofree char *size = text_size((guint64)progress.bytes_done);
        g_autofree char *time = text_duration(progress.elapsed_ms);
        g_autofree char *rate = text_size((guint64)progress.bytes_per_second);
        cli_notice("%s, %s in %s (%s/s)", files, size, time, rate);
    } else if (watched && progress.files == 0 && progress.counted) {
        cli_notice("no file matched");
    }
}

static void add_ends(Transfer *transfer, const ShownTransfer *shown) {
    if (shown->recursive) {
        g_autoptr(Location) source = location_as_folder(shown->source);
        g_autoptr(Location) target = shown->target ? location_as_folder(shown->target) : NULL;
        transfer_add_folder(transfer, source, target);
    } else if (shown->target && location_is_folder(shown->target)) {
        transfer_add_into(transfer, shown->source, shown->target);
    } else {
        transfer_add_file(transfer, shown->source, shown->target);
    }
}

bool s3_show_transfer(const Invocation *invocation, const ShownTransfer *shown, GError **error) {
    g_autoptr(GCancellable) ended = g_cancellable_new();
    Display display = {.shown = shown,
                       .json = invocation->global.json,
                       .ended = ended,
                       .interrupt = invocation->cancellable,
                       .paused_at = -1};
    TransferOptions options = shown->options;
    options.report = on_file;
    options.data = &display;
    g_autoptr(Transfer) transfer = display.transfer = transfer_new(&options);
    add_ends(transfer, shown);

    bool watched = shown->progress && !shown->quiet && isatty(STDERR_FILENO) &&
                   !text_equal(g_getenv("TERM"), "dumb");
    GThread *drawing = watched ? g_thread_new("progress", keep_drawing, &display) : NULL;
    g_autoptr(GError) cause = NULL;
    credentials_set_login_wait(watched && isatty(STDIN_FILENO) ? await_login : NULL, &display);
    bool done = transfer_run(transfer, invocation->cancellable, &cause);
    credentials_set_login_wait(NULL, NULL);
    g_cancellable_cancel(ended);
    if (drawing) {
        g_thread_join(drawing);
    }
    erase_bar(&display);
    g_free(display.bar);
    if (!shown->quiet) {
        sum_up(&display, watched);
    }
    /* One file's failure has been told in full. */
    TransferProgress progress = transfer_progress(transfer);
    if (cause && !(progress.files == 1 && progress.failed == 1)) {
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return done;
}
