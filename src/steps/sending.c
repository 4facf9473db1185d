#include "sending.h"

#include "penstock/aws/sqs.h"
#include "penstock/base/digest.h"
#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/steps/sqs_headers.h"

#define CONSTANT_GROUP "default"

enum {
    ATTRIBUTE_COLUMNS = 3,
    LONGEST_DELAY_MS = 900 * 1000
};

const Field attribute_columns[] = {
    {.name = "name",
     .label = "Name",
     .type = FIELD_TEMPLATE,
     .required = true,
     .help = "Letters, digits, '_', '-' and '.'."},
    {.name = "type",
     .label = "Type",
     .type = FIELD_TEMPLATE,
     .fallback = "String",
     .choices = CHOICES("String", "Number", "Binary"),
     .help = "String, Number or Binary, perhaps with a .label."},
    {.name = "value",
     .label = "Value",
     .type = FIELD_TEMPLATE,
     .required = true,
     .help = "Text, a number, or base64 for Binary."},
    {0},
};

static GPtrArray *compile_attributes(const Step *step) {
    const Sender *sender = step_state(step);
    GPtrArray *templates = g_ptr_array_new_with_free_func((GDestroyNotify)template_free);
    g_autoptr(Json) rows = sender->attributes ? json_parse(sender->attributes, -1, NULL) : NULL;
    JSON_FOR_EACH (row, rows) {
        g_autoptr(Pairs) cells = json_to_pairs(row);
        FIELDS_FOR_EACH (column, attribute_columns) {
            const char *text = pairs_get(cells, column->name);
            g_ptr_array_add(templates,
                            template_compile(text_is_empty(text) ? column->fallback : text,
                                             step_variables(step), NULL));
        }
    }
    return templates;
}

static bool parse_delay(const char *text, bool fifo, Outgoing *outgoing, GError **error) {
    gint64 milliseconds = 0;
    if (!field_parse_duration(text, 1000, &milliseconds, NULL) || milliseconds > LONGEST_DELAY_MS) {
        return fail(error, ERROR_INVALID, "the delay '%s' is not 0 to 900 seconds", text);
    }
    outgoing->delayed = !fifo;
    outgoing->delay_seconds = (int)((milliseconds + 999) / 1000);
    return !fifo || milliseconds == 0 ||
           fail(error, ERROR_INVALID,
                "a FIFO queue takes no delay for single messages; set it on the queue");
}

/* The services want "Number", however it was typed. A label after the dot keeps its case. */
static void add_typed(Attributes *attributes, const char *name, const char *type,
                      const char *value) {
    g_autofree char *proper = g_strdup(type);
    for (char *letter = proper; *letter && *letter != '.'; letter++) {
        *letter = letter == proper ? g_ascii_toupper(*letter) : g_ascii_tolower(*letter);
    }
    attributes_add(attributes, name, proper, value);
}

static const char *constant_or(const Template *template, const char *stand_in) {
    const char *constant = template ? template_constant(template) : NULL;
    return constant ? constant : stand_in;
}

/* Whatever varies by message gets a stand-in that is valid, and is checked when it is sent. */
void sender_check(Step *step) {
    g_autoptr(GPtrArray) templates = compile_attributes(step);
    g_autoptr(Attributes) attributes = attributes_new();
    for (guint i = 0; i < templates->len; i += ATTRIBUTE_COLUMNS) {
        g_autofree char *name = g_strdup_printf("attribute-%u", i);
        add_typed(attributes, constant_or(templates->pdata[i], name),
                  constant_or(templates->pdata[i + 1], "String"),
                  constant_or(templates->pdata[i + 2], "1234"));
    }
    const struct {
        const char *field;
        Outgoing sample;
    } parts[] = {
        {"attributes", {.attributes = attributes}},
        {"group", {.group = constant_or(step_template(step, "group"), NULL)}},
        {"deduplication",
         {.deduplication = constant_or(step_template(step, "deduplication"), NULL)}},
        {"subject", {.subject = constant_or(step_template(step, "subject"), NULL)}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        Outgoing sample = parts[i].sample;
        sample.body = "x";
        sample.body_length = 1;
        g_autoptr(GError) cause = NULL;
        if (!outgoing_check(&sample, &cause)) {
            step_problem(step, parts[i].field, "%s", cause->message);
        }
    }
    g_autoptr(GError) cause = NULL;
    bool fifo = sqs_is_fifo(constant_or(step_template(step, "queue"), ""));
    if (!parse_delay(constant_or(step_template(step, "delay"), "0"), fifo, &(Outgoing){0},
                     &cause)) {
        step_problem(step, "delay", "%s", cause->message);
    }
}

static const char *address_of(Step *step, const char *name, GCancellable *cancellable,
                              GError **error) {
    Sender *sender = step_state(step);
    HOLD_LOCK(&sender->lock);
    char *address = g_hash_table_lookup(sender->addresses, name);
    if (address == NULL &&
        (address = sender->carrier->look_up(step, name, sender->create, cancellable, error))) {
        g_hash_table_insert(sender->addresses, g_strdup(name), address);
    }
    return address;
}

bool sender_open(Step *step, const Carrier *carrier, GCancellable *cancellable, GError **error) {
    Sender *sender = step_state(step);
    sender->carrier = carrier;
    sender->addresses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    sender->attribute_templates = compile_attributes(step);
    sender->templates.body = step_template(step, "body");
    sender->templates.subject = step_template(step, "subject");
    sender->templates.delay = step_template(step, "delay");
    sender->templates.group = step_template(step, "group");
    sender->templates.deduplication = step_template(step, "deduplication");
    sender->waits = step_must_wait(step, carrier->id_header);
    sender->outbox = outbox_new(step, carrier, sender->batch);

    const Template *target = step_template(step, carrier->field);
    if (target && template_constant(target) == NULL) {
        sender->templates.target = target;
        return true;
    }
    const char *name = step_resource(step, carrier->field, error);
    sender->fixed_address = name ? address_of(step, name, cancellable, error) : NULL;
    return sender->fixed_address != NULL;
}

/* True with NULL text for a field that is empty, or that comes out empty. */
static bool render(const Template *template, const Scope *scope, char **text, GError **error) {
    if (template && !(*text = template_render(template, scope, error))) {
        return false;
    }
    if (text_is_empty(*text)) {
        g_clear_pointer(text, g_free);
    }
    return true;
}

static Attributes *make_attributes(const Sender *sender, const Message *message, const Scope *scope,
                                   GError **error) {
    g_autoptr(Attributes) attributes = attributes_new();
    for (guint i = 0; i < sender->attribute_templates->len; i += ATTRIBUTE_COLUMNS) {
        void **templates = sender->attribute_templates->pdata + i;
        g_autofree char *name = template_render(templates[0], scope, error);
        g_autofree char *type = name ? template_render(templates[1], scope, error) : NULL;
        g_autofree char *value = type ? template_render(templates[2], scope, error) : NULL;
        if (value == NULL) {
            return NULL;
        }
        add_typed(attributes, name, type, value);
    }
    g_autoptr(Attributes) arrived =
        sender->keep_attributes ? sqs_attributes_from_headers(message) : NULL;
    ATTRIBUTES_FOR_EACH (attribute, arrived) {
        if (attributes_find(attributes, attribute->name) == NULL) {
            attributes_add(attributes, attribute->name, attribute->type, attribute->value);
        }
    }
    return g_steal_pointer(&attributes);
}

static bool choose_group(const Sender *sender, Message *message, bool fifo, Letter *letter,
                         GError **error) {
    const char *strategy = constant_or(sender->templates.group, "");
    const char *group = NULL;
    if (sender->templates.group == NULL) {
        group = message_header_text(message, "sqsMessageGroupId");
    } else if (g_str_equal(strategy, "exchange_id")) {
        group = fifo ? message_header_text(message, "exchangeId") : NULL;
    } else if (!g_str_equal(strategy, "constant")) {
        Scope scope = message_scope(message);
        return render(sender->templates.group, &scope, &letter->group, error) &&
               (letter->group || !fifo ||
                fail(error, ERROR_INVALID, "the group is empty, and FIFO needs one"));
    }
    letter->group = g_strdup(group == NULL && fifo ? CONSTANT_GROUP : group);
    return true;
}

static bool choose_deduplication(StepCall *call, Message *message, Letter *letter, GError **error) {
    const Sender *sender = call_state(call);
    const char *strategy = constant_or(sender->templates.deduplication, "");
    Scope scope = message_scope(message);
    if (g_str_equal(strategy, "content")) {
        letter->deduplication =
            g_strdup(digest_sha256_hex(letter->outgoing.body, letter->outgoing.body_length).text);
    } else if (g_str_equal(strategy, "exchange_id")) {
        /* The rows of a file share an exchangeId, and would be dropped as repeats of the first. */
        g_autofree char *position = message_position(message);
        letter->deduplication = g_strconcat(message_header_text(message, "exchangeId"),
                                            *position ? "-" : "", position, NULL);
    } else if (!render(sender->templates.deduplication, &scope, &letter->deduplication, error)) {
        return false;
    }
    if (letter->deduplication == NULL) {
        letter->deduplication = step_message_key(call, message);
    }
    return true;
}

static Letter *write_letter(StepCall *call, Message *message, bool fifo, GError **error) {
    const Sender *sender = call_state(call);
    Scope scope = message_scope(message);
    g_autoptr(Letter) letter = g_new0(Letter, 1);
    letter->body = template_render_bytes(sender->templates.body, &scope, error);
    if (letter->body == NULL) {
        return NULL;
    }
    Outgoing *outgoing = &letter->outgoing;
    outgoing->body = g_bytes_get_data(letter->body, &outgoing->body_length);
    g_autofree char *delay = NULL;
    if (!(letter->attributes = make_attributes(sender, message, &scope, error)) ||
        !render(sender->templates.subject, &scope, &letter->subject, error) ||
        !render(sender->templates.delay, &scope, &delay, error) ||
        (delay && !parse_delay(delay, fifo, outgoing, error)) ||
        !choose_group(sender, message, fifo, letter, error) ||
        (fifo && !choose_deduplication(call, message, letter, error))) {
        return NULL;
    }
    letter->trace_header =
        g_strdup(message_header_text(message, SQS_SYSTEM_HEADER_PREFIX "AWSTraceHeader"));
    letter->arrived_md5 = g_strdup(message_header_text(message, "sqsMD5OfBody"));
    outgoing->arrived_md5 = letter->arrived_md5;
    outgoing->attributes = letter->attributes;
    outgoing->subject = letter->subject;
    outgoing->group = letter->group;
    outgoing->deduplication = letter->deduplication;
    outgoing->trace_header = letter->trace_header;
    return outgoing_check(outgoing, error) ? g_steal_pointer(&letter) : NULL;
}

static Json *describe(const Outgoing *outgoing) {
    Json *details = json_new_object();
    json_add(details, "body", json_new_string_sized(outgoing->body, outgoing->body_length));
    json_add_string(details, "subject", outgoing->subject);
    if (outgoing->attributes->len > 0) {
        json_add(details, "attributes", sqs_attributes_to_json(outgoing->attributes));
    }
    json_add_string(details, "group", outgoing->group);
    json_add_string(details, "deduplication", outgoing->deduplication);
    if (outgoing->delayed) {
        json_add_integer(details, "delay", outgoing->delay_seconds);
    }
    return details;
}

static const char *choose_address(StepCall *call, Message *message, GError **error) {
    const Sender *sender = call_state(call);
    if (sender->fixed_address) {
        return sender->fixed_address;
    }
    Scope scope = message_scope(message);
    g_autofree char *name = template_render(sender->templates.target, &scope, error);
    return name ? address_of(call_step(call), name, call_cancellable(call), error) : NULL;
}

bool sender_process(StepCall *call, Message *message, GError **error) {
    Step *step = call_step(call);
    const Sender *sender = call_state(call);
    const char *address = choose_address(call, message, error);
    g_autoptr(Letter) letter =
        address ? write_letter(call, message, sqs_is_fifo(address), error) : NULL;
    if (letter == NULL) {
        return false;
    }
    if (step_reports_effects(step)) {
        step_report_effect(step, sender->carrier->action, sqs_queue_name(address),
                           describe(&letter->outgoing));
    }
    if (step_is_rehearsal(step)) {
        message_set_header_text(message, sender->carrier->id_header, "not-sent");
    } else if (sender->waits) {
        g_autofree char *id = outbox_send(sender->outbox, address, g_steal_pointer(&letter), error);
        if (id == NULL) {
            return false;
        }
        message_set_header_text(message, sender->carrier->id_header, id);
    } else {
        outbox_post(sender->outbox, address, g_steal_pointer(&letter), step_defer(call, message));
    }
    return step_emit(call, message, error);
}

void sender_flush(Step *step) {
    outbox_flush(((Sender *)step_state(step))->outbox);
}

void sender_close(Step *step) {
    Sender *sender = step_state(step);
    outbox_free(sender->outbox);
    g_ptr_array_unref(sender->attribute_templates);
    g_hash_table_unref(sender->addresses);
}
