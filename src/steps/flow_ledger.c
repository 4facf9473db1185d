#include "flow_ledger.h"

#include "penstock/base/text.h"

static void append_part(GString *identity, const char *text) {
    json_append_quoted(identity, text ? text : "", text ? strlen(text) : 0);
}

/* A template keeps its variables unexpanded, yet --set makes it another destination. */
static void append_field(GString *identity, const Step *step, const char *field) {
    const char *text = step_value(step, field);
    append_part(identity, text);
    PAIRS_FOR_EACH (variable, text ? step_variables(step) : NULL) {
        g_autofree char *plain = g_strconcat("${", variable->name, "}", NULL);
        g_autofree char *with_fallback = g_strconcat("${", variable->name, ":", NULL);
        if (strstr(text, plain) || strstr(text, with_fallback)) {
            append_part(identity, variable->value);
        }
    }
}

static void append_destination(GString *identity, const Step *step) {
    append_part(identity, step_type(step)->name);
    if (step_type(step)->connects) {
        const Session *session = step_session(step);
        const AwsSettings *settings = aws_client_settings(session_client(session));
        append_part(identity, session_name(session));
        append_part(identity, settings->region);
        for (AwsService service = 0; service < AWS_SERVICE_COUNT; service++) {
            append_part(identity, settings->endpoints[service]);
        }
    }
    for (const char *const *name = CHOICES("queue", "topic", "bucket", "folder", "name", "path");
         *name; name++) {
        const Field *field = fields_find(step_type(step)->fields, *name);
        bool resource = field && (field->type == FIELD_QUEUE || field->type == FIELD_TOPIC ||
                                  field->type == FIELD_BUCKET);
        if (resource && text_is_empty(step_value(step, *name))) {
            append_part(identity, step_resource(step, *name, NULL));
        } else if (field) {
            append_field(identity, step, *name);
        }
    }
}

/* Adding a route for bad or rejected rows must not make the flow send everything again. */
static bool is_main_destination(const Step *step) {
    return step_type(step)->destination && g_str_has_prefix(step_path(step), "steps") &&
           strchr(step_path(step), '.') == NULL;
}

Ledger *flow_ledger_open(Step *source, const char *place, GError **error) {
    g_autoptr(GString) identity = g_string_new(NULL);
    append_part(identity, step_flow_name(source));
    const Session *session = step_session(source);
    append_part(identity,
                session ? aws_client_settings(session_client(session))->endpoints[AWS_S3] : NULL);
    append_part(identity, place);
    const GPtrArray *steps = step_flow_steps(source);
    for (guint i = 0; i < steps->len; i++) {
        if (is_main_destination(steps->pdata[i])) {
            append_destination(identity, steps->pdata[i]);
        }
    }
    g_autofree char *owner = g_strconcat("the flow ", step_flow_name(source), NULL);
    LedgerOptions options = {.identity = identity->str,
                             .owner = owner,
                             .reset = step_resets(source),
                             .read_only = step_is_rehearsal(source)};
    return ledger_open(&options, error);
}
