#include "buckets.h"
#include "flow_ledger.h"

#include "penstock/aws/s3_event.h"
#include "penstock/base/text.h"
#include "penstock/steps/replayed.h"

enum {
    EVENTS_PER_POLL = 10
};

typedef struct {
    StepBucket bucket;
    ReplayWindow window;

    Ledger *ledger;
    Listing *listing;
    const S3Entry *run; /* what is left of the listing's latest */
    gssize left;
    char *reached; /* the last key of that run, for listing on after a failure */
    gint64 sent_before;
} State;

static const Field fields[] = {BUCKET_FIELD(State, false), REPLAY_WINDOW_FIELDS(State), {0}};

static const Permission permissions[] = {{.action = "s3:ListBucket", .field = "bucket"}, {0}};

bool replay_window_holds(const ReplayWindow *window, const S3Entry *entry) {
    return !g_str_has_suffix(entry->key, "/") &&
           (window->suffix == NULL || g_str_has_suffix(entry->key, window->suffix)) &&
           entry->modified >= window->since &&
           (window->until == FIELD_UNSET || entry->modified < window->until);
}

Json *replay_event(Session *session, const char *bucket, const S3Entry *entry) {
    g_autofree char *seconds = text_iso_time(entry->modified);
    g_autofree char *time = g_strdup_printf("%.19s.000Z", seconds);
    return s3_event_build(
        &(S3EventRecord){.name = s3_event_upload_name(entry->etag),
                         .time = time,
                         .region = aws_client_bucket_region(session_client(session), bucket),
                         .bucket = bucket,
                         .key = entry->key,
                         .etag = entry->etag,
                         .rule = "penstock-replay",
                         .size = entry->size});
}

static bool open_bucket(Step *step, GCancellable *cancellable, GError **error) {
    State *state = step_state(step);
    g_autofree char *folder = step_bucket_folder(step);
    if (*folder) {
        return fail(error, ERROR_USAGE, "bucket: give just the bucket, and %s as prefix", folder);
    }
    if (!step_bucket_open(step, &state->bucket, cancellable, error)) {
        return false;
    }
    /* The times count as they were typed, so that "6h" is the same replay a minute later. */
    g_autoptr(GString) place = g_string_new(state->bucket.name);
    for (const char *const *name = CHOICES("prefix", "suffix", "since", "until"); *name; name++) {
        const char *text = step_value(step, *name);
        g_string_append_printf(place, "\n%s", text ? text : "");
    }
    state->ledger = flow_ledger_open(step, place->str, error);
    return state->ledger != NULL;
}

static bool offer(Step *step, Poll *poll, const S3Entry *entry, GError **error) {
    State *state = step_state(step);
    if (!replay_window_holds(&state->window, entry)) {
        return true;
    }
    const char *etag = entry->etag ? entry->etag : "";
    LedgerState known = ledger_find(state->ledger, entry->key, etag, NULL, error);
    if (known == LEDGER_ERROR || known == LEDGER_DONE) {
        state->sent_before += known == LEDGER_DONE;
        return known == LEDGER_DONE;
    }
    g_autoptr(Json) event = replay_event(step_session(step), state->bucket.name, entry);
    g_autofree char *url = s3_url(state->bucket.name, entry->key);
    g_autofree char *id = g_strjoin("\n", url, etag, NULL);
    poll_add(poll, &(SourceItem){
                       .message = message_new(body_new_bytes(bytes_take_text(json_print(event)))),
                       .id = id,
                       .label = url,
                       .handle = pairs_of(entry->key, etag, NULL)});
    return true;
}

static PollResult list_on(Step *step, Poll *poll, GError **error) {
    State *state = step_state(step);
    if (state->listing == NULL) {
        ListingRequest request = {.bucket = state->bucket.name,
                                  .prefix = state->window.prefix,
                                  .start_after = state->reached};
        state->listing = listing_new(step_session(step), &request, poll_cancellable(poll));
    }
    state->left = listing_next(state->listing, &state->run, error);
    if (state->left < 0) {
        g_clear_pointer(&state->listing, listing_free);
        return POLL_FAILED;
    }
    if (state->left == 0) {
        return POLL_ENDED;
    }
    g_free(state->reached);
    state->reached = g_strdup(state->run[state->left - 1].key);
    return POLL_MORE;
}

static PollResult poll_events(Step *step, Poll *poll, GError **error) {
    State *state = step_state(step);
    if (state->left <= 0) {
        return list_on(step, poll, error);
    }
    for (int room = MIN(poll_wanted(poll), EVENTS_PER_POLL); room > 0 && state->left > 0; room--) {
        if (!offer(step, poll, state->run, error)) {
            return POLL_FAILED;
        }
        state->run++;
        state->left--;
    }
    return POLL_MORE;
}

static void settle(Step *step, void *handle, const Settlement *settlement) {
    const State *state = step_state(step);
    g_autoptr(Pairs) object = handle;
    g_autoptr(GError) error = NULL;
    if (settlement->safe_to_remove &&
        !ledger_record(state->ledger, object->items->name, object->items->value, NULL, &error)) {
        step_warn(step, "%s", error->message);
    }
}

static void finish(Step *step) {
    const State *state = step_state(step);
    if (state->sent_before > 0) {
        g_autofree char *count = text_plural(state->sent_before, "event");
        step_remark(
            step, false,
            "passed over %s that an earlier run sent; start afresh (--reset) to send them again",
            count);
    }
}

static void close_bucket(Step *step) {
    State *state = step_state(step);
    g_clear_pointer(&state->listing, listing_free);
    g_clear_pointer(&state->ledger, ledger_free);
    g_clear_pointer(&state->reached, g_free);
    step_bucket_close(&state->bucket);
}

const StepType s3_replay_step = {
    .name = "s3.replay",
    .summary = "Make an S3 event for each object that is in a bucket already",
    .fields = fields,
    .permissions = permissions,
    .state_size = sizeof(State),
    .connects = true,
    .open = open_bucket,
    .close = close_bucket,
    .source =
        &(const SourceType){
            .lanes = 1, .finite = true, .poll = poll_events, .settle = settle, .finish = finish},
};
