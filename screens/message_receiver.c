/* The part of the messages screen that receives: the cost first, then the scan. */
#include "messages.h"

#include "penstock/base/workers.h"

enum {
    RELOAD_MS = 300,
    TEXT_WIDTH = 64
};

struct Receiver {
    DeskView *view;
    Desk desk;
    Handler reload;
    ReceiveCost *cost;
    GError *error; /* why the cost is not known */
    bool started;
    gint64 limit;
    GCancellable *stop; /* of the scan under way */
};

typedef struct {
    Session *session;
    char *url;
    ReceiveCost *cost;
} Pricing;

static bool find_cost(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable,
                      GError **error) {
    Pricing *pricing = data;
    pricing->cost = queue_receive_cost(pricing->session, pricing->url, cancellable, error);
    return pricing->cost != NULL;
}

static void take_cost(void *state, void *data, const GError *error) {
    Receiver *receiver = state;
    receiver->cost = g_steal_pointer(&((Pricing *)data)->cost);
    receiver->error = error ? g_error_copy(error) : NULL;
}

static void pricing_free(void *data) {
    Pricing *pricing = data;
    session_unref(pricing->session);
    g_free(pricing->url);
    receive_cost_free(pricing->cost);
    g_free(pricing);
}

static const TaskType cost_task = {.work = find_cost, .done = take_cost, .free = pricing_free};

typedef struct {
    Peek *peek;
    gint64 limit;
    GCancellable *stop;
} Scan;

static bool scan(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    const Scan *request = data;
    g_autoptr(CancelLink) link = cancel_link_new(cancellable, request->stop);
    return peek_scan(request->peek, request->limit, request->stop, error);
}

static void scanned(void *state, G_GNUC_UNUSED void *data, const GError *error) {
    Receiver *receiver = state;
    receiver->desk.scanning = false;
    screen_stop_timer(receiver->view->screen, receiver->reload);
    receiver->reload(receiver->view);
    PeekStatus status = peek_status(receiver->desk.peek);
    if (error) {
        ui_toast_error(error);
    } else if (!status.exhausted && !status.full && status.seen < status.depth) {
        ui_toast(ROLE_TEXT, "Press n for a hundred more, or a for all.");
    }
}

static void scan_free(void *data) {
    Scan *request = data;
    desk_drop_peek(request->peek);
    g_object_unref(request->stop);
    g_free(request);
}

static const TaskType scan_task = {.work = scan, .done = scanned, .free = scan_free};

static void start_scan(void *state) {
    Receiver *receiver = state;
    Screen *screen = receiver->view->screen;
    g_clear_object(&receiver->stop);
    receiver->stop = g_cancellable_new();
    receiver->started = true;
    receiver->desk.scanning = true;
    Scan request = {peek_ref(receiver->desk.peek), receiver->limit, g_object_ref(receiver->stop)};
    task_start_for(screen, receiver, &scan_task, g_memdup2(&request, sizeof request));
    screen_every(screen, RELOAD_MS, receiver->reload);
}

void receiver_start(Receiver *receiver, gint64 limit) {
    receiver->limit = limit;
    /* Released messages would be received, and counted, once more. */
    bool again = receiver->started && peek_status(receiver->desk.peek).held == 0;
    if (receiver->cost->risky && (again || !receiver->started)) {
        dialog_confirm("Receive anyway?", receiver->cost->text, "Receive", start_scan, receiver);
    } else {
        start_scan(receiver);
    }
}

void receiver_stop(Receiver *receiver) {
    g_cancellable_cancel(receiver->stop);
}

bool receiver_has_started(const Receiver *receiver) {
    return receiver->started;
}

const char *receiver_obstacle(const Receiver *receiver) {
    return receiver->cost ? NULL : "the queue's settings have not been read";
}

static void draw_choice(Rect *area, const char *key, const char *text) {
    Rect line = rect_cut_top(area, 1);
    draw_text(rect_cut_left(&line, 7), ROLE_KEY, key);
    draw_text(line, ROLE_TEXT, text);
}

void receiver_draw_cost(const Receiver *receiver, Rect area) {
    Rect inside = draw_box(area, sqs_queue_name(receiver->desk.url), true);
    const ReceiveCost *cost = receiver->cost;
    if (receiver->error) {
        draw_error(inside, receiver->error->message, "Press Esc to go back.");
        return;
    }
    if (cost == NULL) {
        draw_loading(inside, "Reading the queue's settings");
        return;
    }
    int width = MIN(TEXT_WIDTH, inside.width - 2);
    Rect text = rect_centre(inside, width, draw_wrapped_height(width, cost->text) + 6);
    draw_text(rect_cut_top(&text, 2), cost->risky ? ROLE_WARNING : ROLE_HEADING,
              cost->risky ? GLYPH_WARNING " A peek at this queue has a risk"
                          : "SQS has no harmless peek");
    rect_cut_top(&text, draw_wrapped(text, ROLE_TEXT, cost->text) + 1);
    g_autofree char *depth = text_count(cost->visible);
    g_autofree char *all = g_strdup_printf("Receive all%s%s", cost->visible > 0 ? ", about " : "",
                                           cost->visible > 0 ? depth : "");
    draw_choice(&text, "Enter", "Receive the first 100, and hold them until you leave");
    draw_choice(&text, "a", all);
    draw_choice(&text, "Esc", "Leave the queue alone");
}

Receiver *receiver_new(DeskView *view, const char *url, Handler reload) {
    Session *session = screen_session(view->screen);
    Receiver *receiver = g_new(Receiver, 1);
    *receiver =
        (Receiver){view, {.peek = peek_new(session, url), .url = g_strdup(url)}, .reload = reload};
    view->desk = &receiver->desk;
    Pricing pricing = {session_ref(session), g_strdup(url), NULL};
    task_start_for(view->screen, receiver, &cost_task, g_memdup2(&pricing, sizeof pricing));
    return receiver;
}

void receiver_free(Receiver *receiver) {
    desk_drop_peek(receiver->desk.peek);
    g_free(receiver->desk.url);
    receive_cost_free(receiver->cost);
    g_clear_error(&receiver->error);
    g_clear_object(&receiver->stop);
    g_free(receiver);
}
