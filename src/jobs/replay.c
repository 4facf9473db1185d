#include "penstock/jobs/replay.h"

#include "penstock/base/text.h"
#include "penstock/steps/assemble.h"
#include "penstock/steps/registry.h"

const Field replay_fields[] = {
    REPLAY_WINDOW_FIELDS(ReplaySettings),
    {.name = "queue",
     .label = "Queue",
     .type = FIELD_QUEUE,
     .offset = offsetof(ReplaySettings, queue),
     .help = "Send the events to this queue."},
    {.name = "topic",
     .label = "Topic",
     .type = FIELD_TOPIC,
     .offset = offsetof(ReplaySettings, topic),
     .help = "Or publish them to this topic."},
    {.name = "to_connection",
     .label = "On the connection",
     .type = FIELD_CONNECTION,
     .advanced = true,
     .offset = offsetof(ReplaySettings, to_connection),
     .help = "The saved connection of the queue or topic, if it is not the bucket's."},
    {.name = "rate",
     .label = "Events a second",
     .type = FIELD_NUMBER,
     .offset = offsetof(ReplaySettings, rate),
     .help = "Send at most this many events a second."},
    {.name = "reset",
     .label = "Start afresh",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(ReplaySettings, reset),
     .help = "Also send the events that an earlier run of this replay has sent."},
    {.name = "dry_run",
     .alias = "dryrun",
     .label = "Rehearse",
     .type = FIELD_BOOLEAN,
     .advanced = true,
     .offset = offsetof(ReplaySettings, dry_run),
     .help = "Show the count, the size and one event, and send nothing."},
    {0},
};

static void settings_clear(ReplaySettings *settings) {
    fields_clear(replay_fields, settings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReplaySettings, settings_clear)

static bool read_settings(const Pairs *values, ReplaySettings *settings, GError **error) {
    if (!fields_apply(replay_fields, values, settings, error)) {
        return false;
    }
    if (!text_is_empty(pairs_get(values, "rate")) && settings->rate <= 0) {
        return fail(error, ERROR_USAGE, "rate: must be more than 0");
    }
    const ReplayWindow *window = &settings->window;
    return window->until == FIELD_UNSET || window->since < window->until ||
           fail(error, ERROR_USAGE, "since: must be earlier than until");
}

typedef struct {
    Session *session;
    const char *bucket;
    const ReplayWindow *window;
    ReplayPreview *preview;
} Survey;

static bool count_entry(const S3Entry *entry, void *data, G_GNUC_UNUSED GError **error) {
    const Survey *survey = data;
    ReplayPreview *preview = survey->preview;
    if (!replay_window_holds(survey->window, entry)) {
        return true;
    }
    if (preview->count++ == 0) {
        preview->sample = replay_event(survey->session, survey->bucket, entry);
        preview->oldest = entry->modified;
    }
    preview->bytes += entry->size;
    preview->oldest = MIN(preview->oldest, entry->modified);
    preview->newest = MAX(preview->newest, entry->modified);
    return true;
}

ReplayPreview *replay_preview(Session *session, const char *bucket, const Pairs *values,
                              GCancellable *cancellable, GError **error) {
    g_auto(ReplaySettings) settings = {0};
    if (!read_settings(values, &settings, error)) {
        return NULL;
    }
    g_autoptr(ReplayPreview) preview = g_new0(ReplayPreview, 1);
    ListingRequest request = {.bucket = bucket, .prefix = settings.window.prefix};
    g_autoptr(Listing) listing = listing_new(session, &request, cancellable);
    Survey survey = {session, bucket, &settings.window, preview};
    if (!listing_for_each(listing, count_entry, &survey, error)) {
        return NULL;
    }
    preview->duration_ms =
        settings.rate > 0 ? (gint64)(1000.0 * (double)preview->count / settings.rate) : 0;
    return g_steal_pointer(&preview);
}

void replay_preview_free(ReplayPreview *preview) {
    if (preview) {
        json_free(preview->sample);
        g_free(preview);
    }
}

char *replay_preview_text(const ReplayPreview *preview) {
    if (preview->count == 0) {
        return g_strdup("No object has that prefix and was written in that time");
    }
    g_autofree char *count = text_plural(preview->count, "object");
    g_autofree char *size = text_size(preview->bytes);
    g_autofree char *oldest = text_time(preview->oldest);
    g_autofree char *newest = text_time(preview->newest);
    g_autofree char *duration =
        preview->duration_ms >= 1000 ? text_duration(preview->duration_ms) : NULL;
    g_autofree char *span = preview->oldest == preview->newest
                                ? g_strdup(oldest)
                                : g_strconcat("from ", oldest, " to ", newest, NULL);
    return g_strconcat(count, ", ", size, ", written ", span, duration ? "; about " : NULL,
                       duration, " at that rate", NULL);
}

static Json *sending_step(const ReplaySettings *settings) {
    const char *target = settings->queue ? settings->queue : settings->topic;
    Json *step = assemble_step(settings->queue ? "sqs.send" : "sns.publish");
    json_add_string(step, "connection", settings->to_connection);
    json_add_string(step, settings->queue ? "queue" : "topic", target);
    if (g_str_has_suffix(target, ".fifo")) {
        /* A steady id would have FIFO swallow a replay that is repeated within five minutes. */
        json_add_string(step, "group", "constant");
        json_add_string(step, "deduplication", "${uuid()}");
    }
    return step;
}

Json *replay_document(const char *bucket, const Pairs *values, GError **error) {
    g_auto(ReplaySettings) settings = {0};
    if (!read_settings(values, &settings, error)) {
        return NULL;
    }
    if ((settings.queue == NULL) == (settings.topic == NULL)) {
        fail(error, ERROR_USAGE, "name either a queue or a topic to send the events to");
        return NULL;
    }
    Json *document = json_new_object();
    g_autofree char *name = g_strconcat("replay-", bucket, NULL);
    json_add_integer(document, "version", FLOW_VERSION);
    json_add_string(document, "name", name);
    Json *source = json_add(document, "source", assemble_step("s3.replay"));
    json_add_string(source, "bucket", bucket);
    for (const char *const *field = CHOICES("prefix", "suffix", "since", "until"); *field;
         field++) {
        g_autofree char *text = template_quote(pairs_get(values, *field));
        json_add_string(source, *field, *text ? text : NULL);
    }
    Json *steps = json_add(document, "steps", json_new_array());
    if (settings.rate > 0) {
        Json *throttle = json_append(steps, assemble_step("throttle"));
        json_add_string(throttle, "rate", pairs_get(values, "rate"));
    }
    json_append(steps, sending_step(&settings));
    return document;
}

Flow *replay_flow(Session *session, const char *bucket, const Pairs *values, RunOptions *options,
                  GError **error) {
    g_auto(ReplaySettings) settings = {0};
    g_autoptr(Json) document =
        read_settings(values, &settings, error) ? replay_document(bucket, values, error) : NULL;
    if (document == NULL) {
        return NULL;
    }
    *options = (RunOptions){.session = session,
                            .drain = true,
                            .reset = settings.reset,
                            .rehearsal = settings.dry_run,
                            .action = "s3 replay"};
    return flow_new(document, &(FlowContext){.types = step_types});
}
