/* One message: its body, its attributes, and what it points to. */
#include "change.h"
#include "messages.h"

#include "screens.h"

#include "penstock/aws/config.h"
#include "penstock/service/archive.h"

enum {
    LABEL_WIDTH = 18
};

typedef struct {
    DeskView view;
    GPtrArray *messages;
    guint index;
    Viewer *viewer;
    bool unwrapped;

    S3Event *event; /* NULL unless the message announces objects */
    bool tracing;   /* what the menu of objects is for */
} Reading;

static char *location_of(const S3Event *event, guint index) {
    const S3EventRecord *record = &g_array_index(event->records, S3EventRecord, index);
    return g_strdup_printf("s3://%s/%s", record->bucket, record->key);
}

static void add_facts(Viewer *viewer, const SqsMessage *message) {
    static const char *const labels[][2] = {
        {"ApproximateReceiveCount", "Receives"},
        {"DeadLetterQueueSourceArn", "Dead letter of"},
        {"MessageGroupId", "Group"},
        {"MessageDeduplicationId", "Deduplication id"},
        {"SequenceNumber", "Sequence number"},
        {"SenderId", "Sender"},
        {"AWSTraceHeader", "Trace header"},
    };
    g_autofree char *sent = text_time(message_sent_time(message));
    g_autofree char *size = text_size(g_bytes_get_size(message->body));
    gint64 first_ms = pairs_get_integer(message->system, "ApproximateFirstReceiveTimestamp", 0);
    g_autofree char *first = first_ms > 0 ? text_time(first_ms / 1000) : NULL;
    viewer_add_heading(viewer, "Details");
    viewer_add_labelled(viewer, LABEL_WIDTH, "Id", ROLE_TEXT, message->id);
    viewer_add_labelled(viewer, LABEL_WIDTH, "Size", ROLE_TEXT, size);
    viewer_add_labelled(viewer, LABEL_WIDTH, "Sent", ROLE_TEXT, sent);
    viewer_add_labelled(viewer, LABEL_WIDTH, "First received", ROLE_TEXT, first);
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        viewer_add_labelled(viewer, LABEL_WIDTH, labels[i][1], ROLE_TEXT,
                            pairs_get(message->system, labels[i][0]));
    }
}

static void add_attribute(Viewer *viewer, const char *name, const char *type, const char *value) {
    g_autofree char *typed = g_strdup_printf("%s  (%s)", value ? value : "", type ? type : "?");
    viewer_add_labelled(viewer, MAX(LABEL_WIDTH, draw_width(name) + 2), name, ROLE_TEXT, typed);
}

static void add_envelope(Viewer *viewer, const Json *envelope) {
    viewer_add_heading(viewer, "SNS envelope");
    viewer_add_labelled(viewer, LABEL_WIDTH, "Topic", ROLE_TEXT,
                        json_get_string(envelope, "TopicArn"));
    viewer_add_labelled(viewer, LABEL_WIDTH, "Subject", ROLE_TEXT,
                        json_get_string(envelope, "Subject"));
    viewer_add_labelled(viewer, LABEL_WIDTH, "Published", ROLE_TEXT,
                        json_get_string(envelope, "Timestamp"));
    const Json *attributes = json_get(envelope, "MessageAttributes");
    JSON_FOR_EACH (attribute, json_type(attributes) == JSON_OBJECT ? attributes : NULL) {
        add_attribute(viewer, json_name(attribute), json_get_string(attribute, "Type"),
                      json_get_string(attribute, "Value"));
    }
}

void message_describe(Viewer *viewer, const SqsMessage *message, bool unwrapped) {
    g_autoptr(S3Event) event = message_s3_event(message);

    for (guint i = 0; event && i < event->records->len; i++) {
        g_autofree char *location = location_of(event, i);
        g_autofree char *heading =
            g_strconcat("S3 event ", g_array_index(event->records, S3EventRecord, i).name, NULL);
        viewer_add_heading(viewer, heading);
        viewer_addf(viewer, ROLE_ACCENT, "%s\n", location);
    }
    g_autoptr(Json) envelope = NULL;
    g_autofree char *content = message_content(message, &envelope);
    const char *body = unwrapped ? content : g_bytes_get_data(message->body, NULL);
    viewer_add_heading(viewer, envelope && unwrapped ? "Body, out of its SNS envelope" : "Body");
    viewer_add_data(viewer, body, strlen(body), unwrapped ? VIEW_AUTO : VIEW_TEXT);
    if (message->attributes->len > 0) {
        viewer_add_heading(viewer, "Attributes");
    }
    ATTRIBUTES_FOR_EACH (attribute, message->attributes) {
        add_attribute(viewer, attribute->name, attribute->type, attribute->value);
    }
    if (envelope && unwrapped) {
        add_envelope(viewer, envelope);
    }
    add_facts(viewer, message);
}

static SqsMessage *current(void *state) {
    const Reading *reading = state;
    return reading->messages->pdata[reading->index];
}

static void show(Reading *reading) {
    g_clear_pointer(&reading->event, s3_event_free);
    reading->event = message_s3_event(current(reading));
    viewer_clear(reading->viewer);
    viewer_scroll_to(reading->viewer, 0);
    message_describe(reading->viewer, current(reading), reading->unwrapped);
}

static void turn(Reading *reading, int step) {
    reading->index = (reading->index + reading->messages->len + step) % reading->messages->len;
    show(reading);
}

static void next(void *state) {
    turn(state, 1);
}

static void previous(void *state) {
    turn(state, -1);
}

static void toggle_raw(void *state) {
    Reading *reading = state;
    reading->unwrapped = !reading->unwrapped;
    show(reading);
}

static void compose(Reading *reading, bool in_own_editor) {
    SqsMessage *message = current(reading);
    const char *source = pairs_get(message->system, "DeadLetterQueueSourceArn");
    composer_open(reading->view.screen,
                  &(Composition){.target = source ? source : reading->view.desk->url,
                                 .original = message,
                                 .unwrapped = reading->unwrapped,
                                 .in_own_editor = in_own_editor});
}

static void edit(void *state) {
    compose(state, false);
}

static void edit_externally(void *state) {
    compose(state, true);
}

static void go_to_object(void *state, int index) {
    const Reading *reading = state;
    const S3EventRecord *record = &g_array_index(reading->event->records, S3EventRecord, index);
    Session *session = screen_session(reading->view.screen);
    g_autofree char *location = location_of(reading->event, (guint)index);
    if (reading->tracing) {
        trace_open(session, record->bucket, record->key);
    } else {
        bucket_browser_open(session, location);
    }
}

static void choose_object(Reading *reading, bool tracing) {
    guint count = reading->event->records->len;
    reading->tracing = tracing;
    if (count == 1) {
        go_to_object(reading, 0);
        return;
    }
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    g_autofree MenuItem *items = g_new0(MenuItem, count + 1);
    for (guint i = 0; i < count; i++) {
        g_ptr_array_add(labels, location_of(reading->event, i));
        items[i].label = labels->pdata[i];
    }
    dialog_menu("Which object?", NULL, items, go_to_object, reading);
}

static void open_object(void *state) {
    choose_object(state, false);
}

static void trace_object(void *state) {
    choose_object(state, true);
}

static bool is_event(void *state) {
    return ((Reading *)state)->event != NULL;
}

static char *write_file(const Change *change, G_GNUC_UNUSED GCancellable *cancellable,
                        GError **error) {
    return archive_save(change->target, change->message, error)
               ? g_strdup_printf("Saved to %s", change->target)
               : NULL;
}

static void save_to(void *state, const char *text) {
    g_autofree char *path = aws_config_path(text);
    change_start(((Reading *)state)->view.screen,
                 &(Change){.make = write_file, .target = path, .message = current(state)});
}

static void save(void *state) {
    g_autofree char *id =
        g_strcanon(g_strdup(current(state)->id), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
    g_autofree char *name = g_strdup_printf("message-%.8s.jsonl", id);
    dialog_prompt(&(Prompt){.title = "Save the message",
                            .text = "With its attributes, in a file that import reads.",
                            .initial = name,
                            .entered = save_to,
                            .state = state});
}

static void copy_body(void *state) {
    g_autofree char *content = message_content(current(state), NULL);
    ui_copy(((Reading *)state)->unwrapped ? content : g_bytes_get_data(current(state)->body, NULL));
    ui_toast(ROLE_GOOD, "Copied the body");
}

static const Action actions[] = {
    {"o", "object", "Open the event's object in the bucket browser.", open_object,
     .shown = is_event},
    {"e", "edit and send", "Edit a copy, and send it to a queue on any connection.", .run = edit},
    {"]", "next", "Show the next message.", .run = next},
    {"[", NULL, "Show the previous message.", .run = previous},
    {"s", "save", "Save the message to a file.", .run = save},
    DESK_ACTIONS(NULL),
    {"E", "$EDITOR", "Edit a copy in your own editor, and send it.", .run = edit_externally},
    {"v", "raw", "Switch between the readable body and its exact text.", .run = toggle_raw},
    {"T", "trace", "Follow the event's object from its bucket to its queues.", trace_object,
     .shown = is_event},
    {"y", NULL, "Copy the body.", .run = copy_body},
    {0},
};

static GPtrArray *chosen(void *state, G_GNUC_UNUSED char **condition) {
    GPtrArray *messages = message_list_new();
    g_ptr_array_add(messages, sqs_message_ref(current(state)));
    return messages;
}

static bool has_choice(G_GNUC_UNUSED void *state) {
    return true;
}

static void resume(void *state) {
    Reading *reading = state;
    desk_note_input(reading->view.desk);
    if (peek_has_deleted(reading->view.desk->peek, current(reading))) {
        screen_close(reading->view.screen);
    }
}

static void draw(void *state, Rect area) {
    Reading *reading = state;
    desk_draw_status(reading->view.desk, &area);
    g_autofree char *position = text_count(reading->index + 1);
    g_autofree char *count = text_count(reading->messages->len);
    g_autofree char *title =
        g_strdup_printf("Message %s of %s%s", position, count, reading->unwrapped ? "" : ", raw");
    viewer_draw(reading->viewer, area, title, true);
}

static bool input(void *state, const Input *event) {
    Reading *reading = state;
    desk_note_input(reading->view.desk);
    return viewer_input(reading->viewer, event);
}

static void reading_free(void *state) {
    Reading *reading = state;
    g_ptr_array_unref(reading->messages);
    g_clear_pointer(&reading->event, s3_event_free);
    viewer_free(reading->viewer);
    g_free(reading);
}

static const ScreenType viewer_screen = {
    .title = "Message",
    .actions = actions,
    .draw = draw,
    .input = input,
    .resume = resume,
    .free = reading_free,
};

void message_viewer_open(Desk *desk, GPtrArray *messages, guint index) {
    Reading *reading = g_new(Reading, 1);
    *reading = (Reading){.messages = g_ptr_array_ref(messages),
                         .index = index,
                         .viewer = viewer_new(),
                         .unwrapped = true};
    reading->view =
        (DeskView){screen_push(&viewer_screen, reading, NULL), desk, chosen, has_choice};
    desk_watch(&reading->view);
    show(reading);
}
