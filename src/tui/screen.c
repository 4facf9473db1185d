#include "stack.h"

#include "penstock/tui/dialog.h"

typedef struct {
    Screen *screen;
    Handler tick;
    guint source;
    bool repeats;
} Timer;

typedef struct {
    void *data;
    GDestroyNotify destroy;
} Kept;

static Screen *top;
static GQueue closed = G_QUEUE_INIT;

Screen *screen_top(void) {
    return top;
}

Screen *screen_below(const Screen *screen) {
    return screen->below;
}

bool screen_is_dialog(const Screen *screen) {
    return screen->type->dialog;
}

Screen *stack_base(void) {
    Screen *screen = top;
    while (screen && screen->type->dialog) {
        screen = screen->below;
    }
    return screen;
}

bool screen_is_visible(const Screen *screen) {
    const Screen *above = top;
    while (above && above != screen && above->type->dialog) {
        above = above->below;
    }
    return above == screen;
}

Screen *screen_push(const ScreenType *type, void *state, Session *session) {
    Screen *screen = g_rc_box_new0(Screen);
    *screen = (Screen){.type = type, .state = state, .below = top, .title = g_strdup(type->title)};
    screen_set_session(screen, session || top == NULL ? session : top->session);
    for (Screen *below = top; below && !type->dialog; below = below->below) {
        below->covered = true;
    }
    top = screen;
    ui_redraw();
    return screen;
}

static void stop_work(Screen *screen) {
    tasks_drop(screen);
    while (screen->timers) {
        screen_stop_timer(screen, ((Timer *)screen->timers->data)->tick);
    }
}

void screen_close(Screen *screen) {
    while (!screen->closed) {
        top->closed = true;
        stop_work(top);
        g_queue_push_tail(&closed, top);
        top = top->below;
    }
    ui_redraw();
}

void stack_close_all(void) {
    while (top) {
        screen_close(top);
    }
}

static void release_kept(void *data) {
    Kept *kept = data;
    kept->destroy(kept->data);
    g_free(kept);
}

static void free_screen(Screen *screen) {
    /* Its last handler may have started more after closing it. */
    stop_work(screen);
    if (screen->type->free) {
        screen->type->free(screen->state);
    }
    g_slist_free_full(screen->kept, release_kept);
    session_unref(screen->session);
    g_free(screen->title);
    g_rc_box_release(screen);
}

void stack_settle(void) {
    while (closed.length > 0) {
        free_screen(g_queue_pop_head(&closed));
    }
    Screen *base = stack_base();
    if (base && base->covered) {
        base->covered = false;
        if (base->type->resume) {
            base->type->resume(base->state);
        }
    }
}

static const char *unsaved_in(const Screen *screen) {
    return screen->type->unsaved ? screen->type->unsaved(screen->state) : NULL;
}

const char *stack_unsaved(void) {
    const char *loss = NULL;
    for (const Screen *screen = top; screen && loss == NULL; screen = screen->below) {
        loss = unsaved_in(screen);
    }
    return loss;
}

static void discard(void *screen) {
    screen_close(screen);
}

void screen_back(void) {
    if (top == NULL || top->below == NULL) {
        return;
    }
    const char *loss = unsaved_in(top);
    if (loss) {
        dialog_confirm("Leave?", loss, "Leave", discard, top);
    } else {
        screen_close(top);
    }
}

void screen_unwind(void) {
    while (top && top->below && unsaved_in(top) == NULL) {
        screen_close(top);
    }
}

void screen_set_title(Screen *screen, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *title = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(screen->title);
    screen->title = title;
}

Session *screen_session(const Screen *screen) {
    return screen->session;
}

void screen_set_session(Screen *screen, Session *session) {
    g_autoptr(Session) earlier = screen->session;
    screen->session = session ? session_ref(session) : NULL;
}

void screen_keep(Screen *screen, void *data, GDestroyNotify destroy) {
    Kept kept = {data, destroy};
    screen->kept = g_slist_prepend(screen->kept, g_memdup2(&kept, sizeof kept));
}

void screen_stop_timer(Screen *screen, Handler tick) {
    for (GSList *link = screen->timers; link; link = link->next) {
        Timer *timer = link->data;
        if (timer->tick == tick) {
            screen->timers = g_slist_delete_link(screen->timers, link);
            g_source_remove(timer->source);
            return;
        }
    }
}

static gboolean on_timer(void *data) {
    Timer timer = *(Timer *)data;
    if (!timer.repeats) {
        screen_stop_timer(timer.screen, timer.tick);
    }
    if (!timer.repeats || screen_is_visible(timer.screen)) {
        timer.tick(timer.screen->state);
        ui_redraw();
    }
    return G_SOURCE_CONTINUE;
}

static void start_timer(Screen *screen, int milliseconds, Handler tick, bool repeats) {
    screen_stop_timer(screen, tick);
    if (screen->closed) {
        return;
    }
    Timer *timer = g_new(Timer, 1);
    *timer = (Timer){.screen = screen, .tick = tick, .repeats = repeats};
    timer->source =
        g_timeout_add_full(G_PRIORITY_DEFAULT, (guint)milliseconds, on_timer, timer, g_free);
    screen->timers = g_slist_prepend(screen->timers, timer);
}

void screen_every(Screen *screen, int milliseconds, Handler tick) {
    start_timer(screen, milliseconds, tick, true);
}

void screen_after(Screen *screen, int milliseconds, Handler tick) {
    start_timer(screen, milliseconds, tick, false);
}
