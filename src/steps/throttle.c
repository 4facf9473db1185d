#include "steps.h"

#include "penstock/base/workers.h"

#include <math.h>

/* Lateness up to this is made up for, since a sleep always overruns; more is a pause in the
 * traffic, which earns no burst. */
static const double catch_up_ms = 20;

typedef struct {
    double rate;
    gint64 per_ms;
    GMutex lock;
    double next_turn_ms; /* on the monotonic clock */
} State;

static const Field fields[] = {
    {.name = "rate",
     .label = "Messages",
     .type = FIELD_NUMBER,
     .required = true,
     .offset = offsetof(State, rate),
     .help = "How many may pass each second, evenly spaced, over all lanes together."},
    {.name = "per",
     .label = "Per",
     .type = FIELD_DURATION,
     .fallback = "1s",
     .advanced = true,
     .minimum = 1,
     .maximum = 24 * 3600 * 1000,
     .offset = offsetof(State, per_ms),
     .help = "The period that the rate is counted in, such as 1m."},
    {0},
};

static void check_rate(Step *step) {
    const State *state = step_state(step);
    if (step_value(step, "rate") && state->rate < 1e-6) {
        step_problem(step, "rate", "must be above 0");
    }
}

/* Books the next free turn, and returns how long there is until it. */
static double book_turn(State *state) {
    HOLD_LOCK(&state->lock);
    double now = (double)g_get_monotonic_time() / 1000;
    double turn = now - state->next_turn_ms > catch_up_ms ? now : state->next_turn_ms;
    state->next_turn_ms = turn + (double)state->per_ms / state->rate;
    return turn - now;
}

static bool wait_for_turn(StepCall *call, Message *message, GError **error) {
    /* A rehearsal sends nothing, so there is nobody to spare. */
    double wait_ms = step_is_rehearsal(call_step(call)) ? 0 : book_turn(call_state(call));
    return (wait_ms <= 0 ||
            sleep_unless_cancelled((gint64)ceil(wait_ms), call_cancellable(call), error)) &&
           step_emit(call, message, error);
}

const StepType throttle_step = {
    .name = "throttle",
    .summary = "Let messages pass at a set rate",
    .fields = fields,
    .state_size = sizeof(State),
    .pauses = true,
    .check = check_rate,
    .process = wait_for_turn,
};
