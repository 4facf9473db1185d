/* The main loop: input, signals, posts from other threads, frames, and the way out. */
#include "canvas.h"
#include "display.h"
#include "stack.h"

#include "penstock/base/workers.h"
#include "penstock/tui/dialog.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    FRAME_MS = 33,
    ANIMATION_MS = 100,
    POSTS_SLICE_MS = 10,
    MOST_LABELS = 5,
    /* Asking to quit stops the work, asking again cancels it, and this many times gives up. */
    QUITS_TO_GIVE_UP = 3
};

typedef struct {
    Handler handler;
    void *data;
} Call;

static const int watched_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP, SIGCONT};

static struct {
    const UiSetup *setup;
    GMainLoop *main;
    GSource *frame;
    GSource *mail;
    guint keyboard;
    int signal_pipe[2];
    GQueue at_exit;
    GQueue pressed;
    gint64 last_frame;
    Screen *drawn;
    Screen *question;
    int quits;
    bool lent;
} loop;

static GMutex mail_lock;
static GQueue mailbox = G_QUEUE_INIT;
static atomic_bool stale;

const UiSetup *loop_setup(void) {
    return loop.setup;
}

bool loop_is_quitting(void) {
    return loop.quits > 0;
}

bool ui_is_demo(void) {
    return loop.setup->demo;
}

static Call *call_new(Handler handler, void *data) {
    Call call = {handler, data};
    return g_memdup2(&call, sizeof call);
}

static bool call_and_free(Call *call) {
    if (call == NULL) {
        return false;
    }
    call->handler(call->data);
    g_free(call);
    return true;
}

void ui_at_exit(GDestroyNotify destroy, void *data) {
    g_queue_push_head(&loop.at_exit, call_new(destroy, data));
}

void ui_post(Handler handler, void *data) {
    HOLD_LOCK(&mail_lock);
    g_queue_push_tail(&mailbox, call_new(handler, data));
    if (loop.mail) {
        g_source_set_ready_time(loop.mail, 0);
    }
}

static Call *take_mail(void) {
    HOLD_LOCK(&mail_lock);
    if (mailbox.length == 0 && loop.mail) {
        g_source_set_ready_time(loop.mail, -1);
    }
    return g_queue_pop_head(&mailbox);
}

static void schedule_frame(G_GNUC_UNUSED void *unused) {
    if (loop.frame) {
        g_source_set_ready_time(loop.frame, loop.last_frame + FRAME_MS * G_TIME_SPAN_MILLISECOND);
    }
}

void ui_redraw(void) {
    if (!atomic_exchange(&stale, true)) {
        ui_post(schedule_frame, NULL);
    }
}

/* In slices, so that a flood of posts cannot keep keys and frames waiting. */
static gboolean on_mail(G_GNUC_UNUSED void *unused) {
    gint64 limit = g_get_monotonic_time() + POSTS_SLICE_MS * G_TIME_SPAN_MILLISECOND;
    while (g_get_monotonic_time() < limit && call_and_free(take_mail())) {
    }
    schedule_frame(NULL);
    return G_SOURCE_CONTINUE;
}

static void draw_frame(void) {
    display_begin();
    frame_draw();
    loop.drawn = screen_top();
}

static gboolean on_frame(G_GNUC_UNUSED void *unused) {
    g_source_set_ready_time(loop.frame, -1);
    if (loop_is_quitting()) {
        stack_close_all();
    }
    stack_settle();
    stale = false;
    if (loop.lent) {
        return G_SOURCE_CONTINUE;
    }
    if (screen_top() == NULL && tasks_count() == 0) {
        g_main_loop_quit(loop.main);
        return G_SOURCE_CONTINUE;
    }
    loop.last_frame = g_get_monotonic_time();
    draw_frame();
    display_show();
    if (canvas.animated) {
        g_source_set_ready_time(loop.frame,
                                loop.last_frame + ANIMATION_MS * G_TIME_SPAN_MILLISECOND);
    }
    return G_SOURCE_CONTINUE;
}

static void quit_now(G_GNUC_UNUSED void *unused) {
    if (++loop.quits >= QUITS_TO_GIVE_UP && tasks_count() > 0) {
        display_close();
        _exit(1);
    }
    stack_close_all();
    tasks_stop_background();
}

static void forget_question(G_GNUC_UNUSED void *unused) {
    loop.question = NULL;
}

void ui_quit(void) {
    g_autoptr(GPtrArray) labels = tasks_background_labels();
    const char *loss = stack_unsaved();
    if (loop_is_quitting() || loop.question || (labels->len == 0 && loss == NULL)) {
        quit_now(NULL);
        return;
    }
    g_autoptr(GString) text = g_string_new(loss);
    if (labels->len > 0) {
        g_string_append_printf(text, "%sQuitting stops what is still running:", loss ? "\n\n" : "");
    }
    for (guint i = 0; i < MIN(labels->len, MOST_LABELS); i++) {
        g_string_append_printf(text, "\n  • %s", (const char *)labels->pdata[i]);
    }
    if (labels->len > MOST_LABELS) {
        g_string_append_printf(text, "\n  and %u more", labels->len - MOST_LABELS);
    }
    loop.question = dialog_confirm("Quit?", text->str, "Quit", quit_now, NULL);
    screen_keep(loop.question, NULL, forget_question);
}

/* `target` is 0 for the whole job, as the terminal's own Ctrl-Z would have it. */
static void suspend(pid_t target) {
    struct sigaction ours;
    if (!loop.lent) {
        display_leave();
    }
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    kill(target, SIGTSTP);
    sigaction(SIGTSTP, &ours, NULL);
    if (!loop.lent) {
        display_enter();
    }
}

static void dispatch(const Input *input) {
    /* Input that comes faster than frames must still find the layout and the hints up to date.
     * Plain typing needs neither. */
    if (loop.drawn != screen_top() || input->text == NULL || input_is(input, "?")) {
        draw_frame();
    }
    if (input_is(input, "Ctrl-C")) {
        ui_quit();
    } else if (input_is(input, "Ctrl-Z")) {
        suspend(0);
    } else if (input_is(input, "Ctrl-L")) {
        display_resize();
    } else if (screen_top()) {
        keymap_dispatch(input);
    }
    if (loop.drawn != screen_top()) {
        loop.drawn = NULL;
    }
    stack_settle();
}

static void dispatch_pressed(G_GNUC_UNUSED void *unused) {
    while (loop.pressed.length > 0) {
        g_autofree char *key = g_queue_pop_head(&loop.pressed);
        const char *text = g_str_equal(key, "Space") ? " " : strlen(key) == 1 ? key : NULL;
        dispatch(&(Input){.key = key, .text = text});
    }
}

void ui_press(const char *key) {
    g_queue_push_tail(&loop.pressed, g_strdup(key));
    ui_post(dispatch_pressed, NULL);
}

static bool on_input(const Input *input) {
    frame_clear_toast();
    dispatch(input);
    dispatch_pressed(NULL);
    /* The frame rate holds back background news, and not the answer to a key. */
    loop.last_frame = 0;
    schedule_frame(NULL);
    return !loop.lent;
}

static gboolean on_keyboard(G_GNUC_UNUSED int descriptor, GIOCondition condition,
                            G_GNUC_UNUSED void *unused) {
    if (condition & (G_IO_HUP | G_IO_ERR | G_IO_NVAL)) {
        loop.keyboard = 0;
        if (!loop_is_quitting()) {
            quit_now(NULL);
        }
        return G_SOURCE_REMOVE;
    }
    keyboard_read(on_input);
    return G_SOURCE_CONTINUE;
}

static void watch_keyboard(void) {
    loop.keyboard = g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP | G_IO_ERR, on_keyboard, NULL);
}

void loop_lend_terminal(void) {
    loop.lent = true;
    g_clear_handle_id(&loop.keyboard, g_source_remove);
    display_leave();
}

void loop_reclaim_terminal(void) {
    loop.lent = false;
    display_enter();
    watch_keyboard();
    schedule_frame(NULL);
}

static void on_signal(int number) {
    int saved = errno;
    char byte = (char)number;
    G_GNUC_UNUSED ssize_t written = write(loop.signal_pipe[1], &byte, 1);
    errno = saved;
}

static gboolean on_signal_pipe(int descriptor, G_GNUC_UNUSED GIOCondition condition,
                               G_GNUC_UNUSED void *unused) {
    for (char number; read(descriptor, &number, 1) == 1;) {
        /* While the terminal is lent, Ctrl-C is meant for the other program. */
        bool ignored = (number == SIGINT && loop.lent) || (number == SIGHUP && loop_is_quitting());
        if (number == SIGTSTP) {
            suspend(getpid());
        } else if (number == SIGWINCH || number == SIGCONT) {
            if (!loop.lent) {
                display_resize();
            }
        } else if (!ignored) {
            quit_now(NULL);
        }
    }
    ui_redraw();
    return G_SOURCE_CONTINUE;
}

static gboolean dispatch_source(G_GNUC_UNUSED GSource *source, GSourceFunc callback, void *data) {
    return callback(data);
}

/* A source that runs when its ready time says so. */
static GSource *add_source(GSourceFunc callback) {
    static GSourceFuncs functions = {.dispatch = dispatch_source};
    GSource *source = g_source_new(&functions, sizeof(GSource));
    g_source_set_callback(source, callback, NULL, NULL);
    g_source_set_ready_time(source, 0);
    g_source_attach(source, NULL);
    g_source_unref(source);
    return source;
}

static void run_screens(void) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GMainLoop) main_loop = loop.main = g_main_loop_new(NULL, FALSE);
    guint signals = g_unix_fd_add(loop.signal_pipe[0], G_IO_IN, on_signal_pipe, NULL);
    loop.mail = add_source(on_mail);
    loop.frame = add_source(on_frame);
    watch_keyboard();
    if (!theme_restore(&error)) {
        ui_toast_error(error);
    }
    loop.setup->start(loop.setup->state);
    g_main_loop_run(main_loop);

    while (call_and_free(take_mail()) || call_and_free(g_queue_pop_head(&loop.at_exit))) {
    }
    frame_clear_toast();
    g_clear_handle_id(&loop.keyboard, g_source_remove);
    g_source_remove(signals);
    g_clear_pointer(&loop.frame, g_source_destroy);
    HOLD_LOCK(&mail_lock);
    g_clear_pointer(&loop.mail, g_source_destroy);
}

bool ui_run(const UiSetup *setup, GError **error) {
    if (pipe2(loop.signal_pipe, O_CLOEXEC | O_NONBLOCK) != 0) {
        return fail_errno(error, "cannot start the screens");
    }
    /* Before ncurses starts, which would otherwise install handlers of its own. */
    struct sigaction earlier[G_N_ELEMENTS(watched_signals)];
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < G_N_ELEMENTS(watched_signals); i++) {
        sigaction(watched_signals[i], &action, &earlier[i]);
    }
    loop.setup = setup;
    bool opened = display_open(error);
    if (opened) {
        run_screens();
        display_close();
    }
    for (size_t i = 0; i < G_N_ELEMENTS(watched_signals); i++) {
        sigaction(watched_signals[i], &earlier[i], NULL);
    }
    close(loop.signal_pipe[0]);
    close(loop.signal_pipe[1]);
    return opened;
}
