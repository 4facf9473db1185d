/* `flow step` and `flow test`. */
#include "groups.h"
#include "run_flow.h"

#include "penstock/flow/cases.h"
#include "penstock/flow/comparison.h"
#include "penstock/flow/saved.h"
#include "penstock/steps/registry.h"

enum {
    MOST_DIFFERENCES_SHOWN = 10
};

typedef struct {
    GStrv set;
    bool accept;
} DebugFlags;

static const Field step_flags[] = {SET_FLAG(DebugFlags), {0}};

static const Field test_flags[] = {
    {.name = "accept",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(DebugFlags, accept),
     .help = "Show the differences, and keep the present outputs as the expected ones."},
    SET_FLAG(DebugFlags),
    {0},
};

static bool step(Invocation *invocation, GError **error) {
    g_autofree char *path = saved_flow_find(invocation->operands[0]);
    g_autoptr(Pairs) variables =
        cli_flow_variables(((DebugFlags *)invocation->settings)->set, error);
    g_autoptr(Json) document = variables ? flow_document_load(path, error) : NULL;
    return document &&
           cli_open_screens(invocation,
                            (Launch){.target = path, .step = true, .variables = variables}, error);
}

/* A body that is JSON is compared member by member, unless only its spelling differs. */
static Json *unfolded(const Json *output) {
    Json *copy = json_copy(output);
    const char *text = json_get_string(output, "body");
    g_autoptr(Json) body = text ? json_parse(text, -1, NULL) : NULL;
    g_autofree char *compact = json_type(body) >= JSON_ARRAY ? json_print(body) : NULL;
    if (compact && text_equal(compact, text)) {
        json_set(copy, "body", g_steal_pointer(&body));
    }
    return copy;
}

/* Prints nothing, and returns false, when they are the same. */
static bool print_difference(size_t number, const Json *expected, const Json *actual) {
    if (values_are_identical(expected, actual)) {
        return false;
    }
    g_autoptr(Json) before = unfolded(expected);
    g_autoptr(Json) after = unfolded(actual);
    g_autoptr(GArray) rows = compare_values(before, after);
    cli_print("  output %zu (- expected, + now):", number);
    for (guint i = 0; i < rows->len; i++) {
        const ComparedRow *row = &g_array_index(rows, ComparedRow, i);
        if (row->before.text) {
            cli_print("  %c %s", row->changed ? '-' : ' ', row->before.text);
        }
        if (row->changed && row->after.text) {
            cli_print("  + %s", row->after.text);
        }
    }
    return true;
}

static void print_result(const CaseResult *result) {
    cli_print("%s %s", result->passed ? "ok     " : "DIFFERS", result->name);
    const Json *expected = json_first(result->expected);
    const Json *actual = json_first(result->actual);
    int shown = 0;
    for (size_t number = 1; (expected || actual) && shown < MOST_DIFFERENCES_SHOWN; number++) {
        shown += print_difference(number, expected, actual);
        expected = expected ? json_next(expected) : NULL;
        actual = actual ? json_next(actual) : NULL;
    }
    if (expected || actual) {
        cli_print("  later outputs are not shown; --json has them all");
    }
}

static void print_result_as_json(const CaseResult *result) {
    g_autoptr(Json) line = json_new_object();
    json_add_string(line, "case", result->name);
    json_add_boolean(line, "passed", result->passed);
    if (!result->passed) {
        json_add(line, "expected", json_copy(result->expected));
        json_add(line, "actual", json_copy(result->actual));
    }
    cli_print_json(line);
}

static bool report(const Invocation *invocation, const GPtrArray *results, bool accepted) {
    guint differing = 0;
    for (guint i = 0; i < results->len; i++) {
        const CaseResult *result = results->pdata[i];
        (invocation->global.json ? print_result_as_json : print_result)(result);
        differing += !result->passed;
    }
    g_autofree char *count = text_plural(results->len, "case");
    cli_notice("%s: %u the same, %u %s", count, results->len - differing, differing,
               accepted ? "changed and accepted" : "different");
    return accepted || differing == 0;
}

static bool test(Invocation *invocation, GError **error) {
    const DebugFlags *flags = invocation->settings;
    g_autofree char *path = saved_flow_find(invocation->operands[0]);
    g_autoptr(Flow) flow = cli_load_flow(path, flags->set, error);
    if (flow == NULL) {
        return false;
    }
    g_autoptr(Pairs) variables = cli_flow_variables(flags->set, NULL);
    /* A connection only lends the queue, topic or bucket that it names, so none is needed. */
    CaseFlow tested = {
        flow_document(flow), {step_types, variables, path}, cli_session(invocation, NULL)};
    g_autoptr(GPtrArray) results =
        flow_cases_replay(&tested, flags->accept, invocation->cancellable, error);
    if (results && results->len == 0) {
        g_autofree char *cases = flow_cases_path(path);
        return fail(error, ERROR_MISSING,
                    "there are no cases in %s; save one with T in 'penstock flow step'", cases);
    }
    return results && report(invocation, results, flags->accept);
}

const Command flow_debug_commands[] = {
    {.name = "flow step",
     .operands = "FILE",
     .summary = "Step a message through a flow, on the screens",
     .details = "It is a rehearsal: nothing is sent, written or deleted until sends are turned on.",
     .example = "penstock flow step orders.json",
     .fields = step_flags,
     .settings_size = sizeof(DebugFlags),
     .opens_screens = true,
     .run = step},
    {.name = "flow test",
     .operands = "FILE",
     .summary = "Replay a flow's saved cases offline, and show any difference",
     .details = "The stepper saves the cases of orders.json in orders.cases.",
     .example = "penstock flow test orders.json",
     .fields = test_flags,
     .settings_size = sizeof(DebugFlags),
     .run = test},
    {0},
};
