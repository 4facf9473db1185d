/* Writing a message in two steps: its body, then where it goes and with what. */
#include "change.h"

#include "penstock/service/compose.h"
#include "penstock/service/message_groups.h"
#include "penstock/service/topics.h"

typedef struct {
    Screen *screen;
    Composition composition; /* owns its target and its original */
    char *text;              /* as it is edited */
    Form *form;              /* NULL until the body has been written once */
} Composer;

static const Field fields[] = {
    {.name = "queue",
     .label = "To queue",
     .type = FIELD_QUEUE,
     .help = "Name, URL or ARN of the queue."},
    {.name = "topic",
     .label = "To topic",
     .type = FIELD_TOPIC,
     .help = "Name or ARN of the topic."},
    {.name = "connection",
     .label = "On connection",
     .type = FIELD_CONNECTION,
     .help = "The destination's connection, when it is another."},
    {.name = "subject", .label = "Subject", .help = "One line, for subscribers that show one."},
    {.name = "attributes",
     .label = "Attributes",
     .type = FIELD_LIST,
     .help = "One a line: name=value, or name:Number=5, or name:Binary=base64."},
    {.name = "group",
     .label = "FIFO group",
     .help = "Needed on FIFO; on a standard queue it names a tenant."},
    {.name = "deduplication",
     .label = "Deduplication id",
     .advanced = true,
     .help = "FIFO only; a new one unless given."},
    {.name = "delay",
     .label = "Delay",
     .type = FIELD_DURATION,
     .maximum = 900000,
     .advanced = true,
     .help = "Keep the message hidden for this long."},
    {0},
};

static char *send_message(const Change *change, GCancellable *cancellable, GError **error) {
    const Pairs *values = change->values;
    const char *connection = pairs_get(values, "connection");
    const char *lines = pairs_get(values, "attributes");
    const char *body = pairs_get(values, "body");
    const char *delay = pairs_get(values, "delay");
    g_auto(GStrv) entries = g_strsplit(lines ? lines : "", "\n", -1);
    g_autoptr(Attributes) attributes =
        compose_parse_attributes((const char *const *)entries, error);
    gint64 delay_ms = 0;
    if (attributes == NULL || (delay && !field_parse_duration(delay, 1000, &delay_ms, error))) {
        return NULL;
    }
    g_autoptr(Session) session =
        connection && !g_str_equal(connection, session_name(change->session))
            ? session_open_named(connection, NULL, error)
            : session_ref(change->session);
    Outgoing message = {.body = body,
                        .body_length = strlen(body),
                        .attributes = attributes,
                        .group = pairs_get(values, "group"),
                        .deduplication = pairs_get(values, "deduplication"),
                        .subject = pairs_get(values, "subject"),
                        .delayed = delay != NULL,
                        .delay_seconds = (int)((delay_ms + 999) / 1000)};
    bool to_topic = pairs_get(values, "topic") != NULL;
    g_autofree char *id = session ? (to_topic ? topic_publish : queue_send)(
                                        session, change->target, &message, cancellable, error)
                                  : NULL;
    return id ? g_strdup_printf("Sent to %s on %s as %s", sqs_queue_name(change->target),
                                session_name(session), id)
              : NULL;
}

static void press_send(void *state, Form *form) {
    const Composer *composer = state;
    const Composition *composition = &composer->composition;
    const char *field = composition->to_topic ? "topic" : "queue";
    g_autoptr(Pairs) values = form_shown_values(form);
    if (pairs_get(values, field) == NULL) {
        form_set_error(form, field, "a value is required");
        return;
    }
    /* The form shows only the name, which alone could mean a queue of another account or region. */
    const char *name = pairs_get(values, field);
    bool as_offered =
        g_str_equal(name, sqs_queue_name(composition->target)) && !pairs_get(values, "connection");
    g_autofree char *body =
        message_from_edit(composition->original, composition->unwrapped, composer->text);
    pairs_set(values, "body", body);
    change_start(composer->screen, &(Change){.make = send_message,
                                             .session = screen_session(composer->screen),
                                             .target = as_offered ? composition->target : name,
                                             .values = values,
                                             .form = form});
}

static void ask_for_body(Composer *composer);

static void press_edit(void *state, G_GNUC_UNUSED Form *form) {
    ask_for_body(state);
}

static bool is_shown(void *state, const Field *field) {
    bool to_topic = ((const Composer *)state)->composition.to_topic;
    return !g_strv_contains(to_topic ? CHOICES("queue", "delay") : CHOICES("topic", "subject"),
                            field->name);
}

static void pick(void *state, Form *form, const Field *field) {
    const Composer *composer = state;
    form_pick_resource(screen_session(composer->screen), pairs_get(form_values(form), "connection"),
                       form, field);
}

static char *describe_body(void *state, const Field *field, G_GNUC_UNUSED const char *text) {
    const Composer *composer = state;
    if (field->type != FIELD_QUEUE && field->type != FIELD_TOPIC) {
        return NULL;
    }
    g_autofree char *size = text_size(strlen(composer->text));
    g_autoptr(GError) fault = NULL;
    g_autoptr(Json) parsed = json_parse(composer->text, -1, &fault);
    bool meant_as_json = strspn(composer->text, "{[") > 0;
    return fault && meant_as_json
               ? g_strdup_printf("The body is not valid JSON: %s", fault->message)
               : g_strdup_printf("The body is %s of %s.", size, parsed ? "JSON" : "text");
}

static const FormType form_type = {
    .fields = fields,
    .buttons =
        (const Button[]){{"Send", press_send, false}, {"Edit the body", press_edit, true}, {0}},
    .preview = describe_body,
    .can_pick = form_can_pick_resource,
    .pick = pick,
    .shown = is_shown,
};

static void open_form(Composer *composer) {
    const Composition *composition = &composer->composition;
    const SqsMessage *original = composition->original;
    g_autofree char *attributes = compose_print_attributes(original ? original->attributes : NULL);
    g_autoptr(Pairs) values =
        pairs_of(composition->to_topic ? "topic" : "queue", sqs_queue_name(composition->target),
                 "attributes", *attributes ? attributes : NULL, "group",
                 original ? pairs_get(original->system, "MessageGroupId") : NULL, NULL);
    composer->form =
        form_open(composition->to_topic ? "Publish" : "Send", &form_type, values, composer);
    /* Counts as a change, so that Esc asks before the body is dropped. */
    form_set(composer->form, "body", "written");
}

static void take_body(void *state, const char *text) {
    Composer *composer = state;
    g_free(composer->text);
    composer->text = g_strdup(text);
    if (composer->form == NULL) {
        open_form(composer);
    }
}

static void ask_for_body(Composer *composer) {
    dialog_prompt(&(Prompt){.title = "Message body",
                            .initial = composer->text,
                            .kind = EDITOR_TEXT,
                            .placeholder = "Type or paste the body",
                            .entered = take_body,
                            .state = composer});
}

static void composer_free(void *data) {
    Composer *composer = data;
    g_free((char *)composer->composition.target);
    sqs_message_unref(composer->composition.original);
    g_free(composer->text);
    g_free(composer);
}

void composer_open(Screen *screen, const Composition *composition) {
    SqsMessage *original = composition->original;
    Composer *composer = g_new(Composer, 1);
    *composer = (Composer){
        screen, *composition,
        original ? message_for_edit(original, composition->unwrapped) : g_strdup(""), NULL};
    composer->composition.target = g_strdup(composition->target);
    composer->composition.original = original ? sqs_message_ref(original) : NULL;
    screen_keep(screen, composer, composer_free);
    if (composition->in_own_editor) {
        ui_edit_externally(composer->text, strspn(composer->text, "{[") > 0 ? ".json" : ".txt",
                           take_body, composer);
    } else {
        ask_for_body(composer);
    }
}
