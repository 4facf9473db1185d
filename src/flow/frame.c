#include "penstock/flow/frame.h"

static GBytes *read_head(Body *body, GCancellable *cancellable) {
    g_autoptr(Reader) reader = body_open(body, cancellable, NULL);
    g_autofree char *head = g_malloc(SNAPSHOT_HEAD_SIZE);
    /* A stream that cannot be read fails the step that reads it, which says why. */
    gssize size = reader ? reader_fill(reader, head, SNAPSHOT_HEAD_SIZE, cancellable, NULL) : 0;
    return g_bytes_new(head, (gsize)MAX(size, 0));
}

Snapshot *snapshot_new(const Message *message, const Snapshot *earlier, GCancellable *cancellable) {
    Snapshot *snapshot = g_atomic_rc_box_new0(Snapshot);
    snapshot->message = message_copy(message);
    Body *body = message_body(message);
    if (body_is_stream(body)) {
        bool known = earlier && message_body(earlier->message) == body;
        snapshot->head = known ? g_bytes_ref(earlier->head) : read_head(body, cancellable);
    }
    return snapshot;
}

Snapshot *snapshot_ref(Snapshot *snapshot) {
    return snapshot ? g_atomic_rc_box_acquire(snapshot) : NULL;
}

static void snapshot_clear(void *data) {
    Snapshot *snapshot = data;
    message_free(snapshot->message);
    g_clear_pointer(&snapshot->head, g_bytes_unref);
}

void snapshot_unref(Snapshot *snapshot) {
    if (snapshot) {
        g_atomic_rc_box_release_full(snapshot, snapshot_clear);
    }
}

Note *note_new(const FlowEvent *event) {
    Note note = {event->kind, g_strdup(event->text), g_strdup(event->target),
                 json_copy(event->details)};
    return g_memdup2(&note, sizeof note);
}

void note_free(Note *note) {
    g_free(note->text);
    g_free(note->target);
    json_free(note->details);
    g_free(note);
}

Frame *frame_new(Frame content) {
    return g_atomic_rc_box_dup(sizeof content, &content);
}

Frame *frame_ref(Frame *frame) {
    return frame ? g_atomic_rc_box_acquire(frame) : NULL;
}

static void frame_clear(void *data) {
    Frame *frame = data;
    g_free(frame->place);
    g_free(frame->step);
    g_free(frame->position);
    frame_unref(frame->parent);
    snapshot_unref(frame->before);
    snapshot_unref(frame->after);
    g_clear_pointer(&frame->notes, g_ptr_array_unref);
    g_free(frame->error);
}

void frame_unref(Frame *frame) {
    if (frame) {
        g_atomic_rc_box_release_full(frame, frame_clear);
    }
}

Frame *frame_edited(const Frame *frame, Snapshot *onward) {
    bool waiting = frame->kind == FRAME_WAITING;
    return frame_new((Frame){.kind = frame->kind,
                             .place = g_strdup(frame->place),
                             .step = g_strdup(frame->step),
                             .position = g_strdup(frame->position),
                             .parent = frame_ref(frame->parent),
                             .before = snapshot_ref(waiting ? onward : frame->before),
                             .after = snapshot_ref(waiting ? NULL : onward),
                             .notes = frame->notes ? g_ptr_array_ref(frame->notes) : NULL,
                             .elapsed_us = frame->elapsed_us,
                             .item = frame->item,
                             .edited = true});
}

Snapshot *frame_onward(const Frame *frame) {
    return frame->kind == FRAME_WAITING  ? frame->before
           : frame->kind == FRAME_PASSED ? frame->after
                                         : NULL;
}

const Message *frame_origin(const Frame *frame) {
    while (frame->parent) {
        frame = frame->parent;
    }
    return frame->after ? frame->after->message : NULL;
}

const Frame *frame_at(const Frame *frame, const char *place) {
    while (frame && !g_str_equal(frame->place, place)) {
        frame = frame->parent;
    }
    return frame;
}

gint64 frame_weight(const Frame *frame) {
    Body *body = frame->after ? message_body(frame->after->message) : NULL;
    /* A step may load a stream whole, up to the limit, and the body then keeps those bytes. */
    gint64 size = body ? body_size(body) : 0;
    size = size < 0 || size > BODY_MEMORY_LIMIT ? SNAPSHOT_HEAD_SIZE : size;
    return frame->notes ? 2 * size : size;
}
