#include "steps.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"

typedef struct {
    gint64 every_ms;
    gint64 count;
    gint64 ticks;
    gint64 due_ms; /* on the monotonic clock */
} State;

static const Field fields[] = {
    {.name = "every",
     .label = "Every",
     .type = FIELD_DURATION,
     .fallback = "1s",
     .offset = offsetof(State, every_ms),
     .help = "The time between ticks, such as 500ms or 5m. The first comes at once."},
    {.name = "count",
     .label = "Ticks",
     .type = FIELD_INTEGER,
     .fallback = "0",
     .offset = offsetof(State, count),
     .help = "The run ends after this many; 0 for no end, or one tick under --drain."},
    {0},
};

static void add_tick(Poll *poll, gint64 number) {
    g_autofree char *time = text_iso_time(g_get_real_time() / G_USEC_PER_SEC);
    Json *record = json_new_object();
    json_add_integer(record, "count", number);
    json_add_string(record, "time", time);
    Message *message = message_new(body_new_record(record));
    message_set_header(message, "timerCount", json_new_integer(number));
    message_set_header_text(message, "timerTime", time);
    /* A tick never comes again, so one of a later run must not look like its repeat. */
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *label = g_strdup_printf("tick %" G_GINT64_FORMAT, number);
    poll_add(poll, &(SourceItem){.message = message, .id = id, .label = label});
}

static PollResult next_tick(Step *step, Poll *poll, G_GNUC_UNUSED GError **error) {
    State *state = step_state(step);
    gint64 now = g_get_monotonic_time() / 1000;
    if (state->due_ms > now &&
        !sleep_unless_cancelled(state->due_ms - now, poll_cancellable(poll), NULL)) {
        return POLL_ENDED;
    }
    /* Ticks that a slow flow has missed are not made up in a burst. */
    state->due_ms = MAX(state->due_ms, now) + state->every_ms;
    add_tick(poll, ++state->ticks);
    bool last = state->count > 0 ? state->ticks >= state->count : step_is_bounded(step);
    return last ? POLL_ENDED : POLL_MORE;
}

static const SourceType source = {.lanes = 1, .poll = next_tick};

const StepType timer_step = {
    .name = "timer",
    .summary = "Start a message at a regular interval",
    .fields = fields,
    .state_size = sizeof(State),
    .source = &source,
};
