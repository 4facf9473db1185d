/* What the screens on a peek have in common: its status, and acting on chosen messages. */
#include "messages.h"
#include "queue_jobs.h"

enum {
    WATCH_MS = 5000,
    FIFO_IDLE_SECONDS = 60
};

void desk_note_input(Desk *desk) {
    desk->last_input_us = g_get_monotonic_time();
}

static bool release(G_GNUC_UNUSED Task *task, void *peek, G_GNUC_UNUSED GCancellable *cancellable,
                    G_GNUC_UNUSED GError **error) {
    peek_release(peek);
    return true;
}

static void drop_peek(void *peek) {
    peek_unref(peek);
}

void desk_drop_peek(Peek *peek) {
    task_clean_up(drop_peek, peek);
}

static const TaskType release_task = {.work = release, .free = (GDestroyNotify)desk_drop_peek};

void desk_release(void *state) {
    DeskView *view = state;
    if (view->desk->scanning) {
        ui_toast(ROLE_WARNING, "Messages are still being received.");
    } else {
        task_start(view->screen, &release_task, peek_ref(view->desk->peek));
    }
}

static void watch(void *state) {
    DeskView *view = state;
    Desk *desk = view->desk;
    if (screen_top() != view->screen) {
        desk_note_input(desk);
    }
    bool idle =
        g_get_monotonic_time() - desk->last_input_us > FIFO_IDLE_SECONDS * G_TIME_SPAN_SECOND;
    if (idle && sqs_is_fifo(desk->url) && !desk->scanning && peek_status(desk->peek).held > 0) {
        desk_release(view);
        ui_toast(ROLE_WARNING,
                 "Released after a minute without a key, so that its FIFO groups move again.");
    }
}

void desk_watch(DeskView *view) {
    desk_note_input(view->desk);
    screen_every(view->screen, WATCH_MS, watch);
}

void desk_draw_status(const Desk *desk, Rect *area) {
    PeekStatus status = peek_status(desk->peek);
    g_autofree char *summary = peek_summary(&status);
    g_autofree char *held = text_count(status.held);
    g_autofree char *gone = text_count(status.deleted);
    Rect line = rect_inset(rect_cut_top(area, 1), 1, 0);
    if (desk->scanning) {
        draw_spanf(&line, ROLE_ACCENT, "%s Receiving", draw_spinner());
    } else if (status.held > 0) {
        draw_spanf(&line, ROLE_ACCENT, GLYPH_ON " Holding %s", held);
    } else {
        draw_span(&line, ROLE_MUTED, GLYPH_OFF " Holding none");
    }
    draw_spanf(&line, ROLE_MUTED, "  " GLYPH_DOT "  %s", summary);
    if (status.deleted > 0) {
        draw_spanf(&line, ROLE_MUTED, "  " GLYPH_DOT "  %s taken out", gone);
    }
    if (status.held > 0 && !desk->scanning && line.width > draw_width(" u release")) {
        Rect hint = rect_cut_right(&line, draw_width("u release"));
        draw_span(&hint, ROLE_KEY, "u");
        draw_span(&hint, ROLE_MUTED, " release");
    }
    g_autofree char *caveat = peek_caveat(desk->peek);
    if (caveat) {
        rect_cut_top(area, draw_wrapped(rect_inset(*area, 1, 0),
                                        status.lost > 0 ? ROLE_ERROR : ROLE_WARNING, caveat));
    }
}

char *conditions_join(const char *one, const char *other) {
    return one && other ? g_strdup_printf("(%s) && (%s)", one, other) : g_strdup(one ? one : other);
}

const char *desk_needs_choice(void *view) {
    return ((DeskView *)view)->has_choice(view) ? NULL : "there is no message to act on";
}

const char *desk_needs_holds(void *view) {
    const char *obstacle = desk_needs_choice(view);
    return obstacle || peek_status(((DeskView *)view)->desk->peek).held > 0
               ? obstacle
               : "these are copies of released messages; receive them again first";
}

static void ask(DeskView *view, QueueJobKind kind, bool to_stepper) {
    g_autofree char *condition = NULL;
    g_autoptr(GPtrArray) messages = view->chosen(view, &condition);
    if (messages->len > 0) {
        job_ask(view->screen, &(JobRequest){kind, view->desk->url, view->desk->peek, messages,
                                            condition, to_stepper, NULL});
    }
}

void desk_redrive(void *view) {
    ask(view, QUEUE_REDRIVE, false);
}

void desk_move(void *view) {
    ask(view, QUEUE_MOVE, false);
}

void desk_copy(void *view) {
    ask(view, QUEUE_COPY, false);
}

void desk_export(void *view) {
    ask(view, QUEUE_EXPORT, false);
}

void desk_discard(void *view) {
    ask(view, QUEUE_DISCARD, false);
}

void desk_step(void *view) {
    ask(view, QUEUE_DRAFT, true);
}

void desk_open_flow(void *view) {
    ask(view, QUEUE_DRAFT, false);
}

void desk_apply(void *view) {
    ask(view, QUEUE_APPLY, false);
}
