/* How a transfer is going, in words and as a bar. */
#include "transfer_jobs.h"

enum {
    STRIP_BAR_WIDTH = 16
};

static void add_part(GString *text, char *part, const char *suffix) {
    g_string_append_printf(text, "%s%s%s", text->len ? " " GLYPH_DOT " " : "", part, suffix);
    g_free(part);
}

static void describe_running(GString *text, const TransferProgress *progress) {
    g_autofree char *done = text_count(progress->done + progress->skipped + progress->held);
    g_autofree char *files = text_count(progress->files);
    add_part(text, g_strdup_printf("%s of %s%s", done, files, progress->counted ? "" : "+"), "");
    if (progress->bytes_per_second > 0) {
        add_part(text, text_size((guint64)progress->bytes_per_second), "/s");
    }
    if (progress->left_ms >= 0) {
        add_part(text, text_duration((progress->left_ms / 1000 + 1) * 1000), " left");
    }
    if (progress->failed > 0) {
        add_part(text, text_count(progress->failed), " failed");
    }
}

static void describe_ended(GString *text, const TransferJob *job,
                           const TransferProgress *progress) {
    static const char *const verbs[] = {[TRANSFER_COPY] = "Copied",
                                        [TRANSFER_MOVE] = "Moved",
                                        [TRANSFER_SYNC] = "Synced",
                                        [TRANSFER_DELETE] = "Deleted"};
    if (job->error) {
        g_string_append(text, job->cancelled ? "Cancelled" : job->error->message);
    }
    if (job->renamed > 0) {
        g_autofree char *items = text_plural(job->renamed, "item");
        add_part(text, g_strconcat("Moved ", items, NULL), "");
    }
    if (progress->done > 0 || (job->error == NULL && progress->held + job->renamed == 0)) {
        g_autofree char *files = text_plural(progress->done, "file");
        add_part(text, g_strconcat(verbs[job->action], " ", files, NULL), "");
    }
    if (progress->done > 0 && progress->bytes_done > 0) {
        add_part(text, text_size((guint64)progress->bytes_done), "");
    }
    if (progress->skipped > 0) {
        add_part(text, text_count(progress->skipped), " up to date");
    }
    if (progress->held > 0) {
        add_part(text, text_count(progress->held),
                 !job->answered     ? " there already: overwrite?"
                 : job->overwritten ? " passed on to be overwritten"
                                    : " not overwritten");
    }
}

static Role role_of(const TransferJob *job) {
    if (job->task) {
        return ROLE_ACCENT;
    }
    if (job->retried && !transfer_job_has_question(job)) {
        return ROLE_MUTED;
    }
    if (job->error && !job->cancelled) {
        return ROLE_ERROR;
    }
    return job->cancelled || transfer_job_has_question(job) ? ROLE_WARNING : ROLE_GOOD;
}

char *transfer_job_status(const TransferJob *job, Role *role) {
    TransferProgress progress = transfer_progress(job->transfer);
    GString *text = g_string_new(job->retried ? "Retried: " : NULL);
    if (job->task == NULL) {
        describe_ended(text, job, &progress);
    } else if (job->cancelled) {
        g_string_append(text, "Cancelling");
    } else {
        describe_running(text, &progress);
    }
    *role = role_of(job);
    return g_string_free(text, FALSE);
}

void transfer_job_draw_bar(const TransferJob *job, Rect area) {
    TransferProgress progress = transfer_progress(job->transfer);
    double fraction = job->task || job->error ? progress.fraction : 1;
    bool unknown = job->task && !progress.counted;
    g_autofree char *percent = unknown ? NULL : g_strdup_printf("%d%%", (int)(fraction * 100));
    draw_text_right(rect_cut_right(&area, 5), ROLE_MUTED, percent);
    draw_progress(area, role_of(job), unknown ? -1 : fraction);
}

void transfer_jobs_draw_strip(Rect *area) {
    const GPtrArray *jobs = transfer_jobs();
    const TransferJob *shown = NULL;
    int running = 0;
    for (guint i = 0; i < jobs->len; i++) {
        const TransferJob *job = jobs->pdata[i];
        bool troubled = role_of(job) == ROLE_ERROR || transfer_job_has_question(job);
        running += job->task != NULL;
        shown = job->task || (troubled && running == 0) ? job : shown;
    }
    if (shown == NULL) {
        return;
    }
    Rect line = rect_inset(rect_cut_bottom(area, 1), 1, 0);
    Role role = ROLE_TEXT;
    g_autofree char *status = transfer_job_status(shown, &role);
    g_autofree char *others = running > 1 ? g_strdup_printf(" +%d more", running - 1) : NULL;
    Rect key = rect_cut_right(&line, 13);
    draw_span(&key, ROLE_KEY, "  t ");
    draw_span(&key, ROLE_MUTED, "transfers");
    if (shown->task) {
        transfer_job_draw_bar(shown, rect_cut_left(&line, STRIP_BAR_WIDTH));
        rect_cut_left(&line, 2);
    } else {
        draw_spanf(&line, role, "%s ", role == ROLE_ERROR ? GLYPH_BAD : GLYPH_WARNING);
    }
    draw_span(&line, role, status);
    draw_span(&line, ROLE_STRONG, others);
    draw_spanf(&line, ROLE_MUTED, "  %s", shown->title);
}
