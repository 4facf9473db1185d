#include "flows.h"

#include "penstock/base/workers.h"
#include "penstock/steps/registry.h"

static const char *fix_quotes(const char *format, va_list arguments) {
    char *text = g_strdup_vprintf(format, arguments);
    return keep_text(g_strdelimit(g_strdelimit(text, "'", '"'), "`", '\''));
}

const char *json_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = fix_quotes(format, arguments);
    va_end(arguments);
    return text;
}

const char *flow_file(const char *format, ...) {
    static int serial;
    va_list arguments;
    va_start(arguments, format);
    const char *text = fix_quotes(format, arguments);
    va_end(arguments);
    return scratch_file(format_text("flow-%d.json", ++serial), text);
}

static Flow *compile(const char *text, const StepType *const *types) {
    g_autoptr(Json) document = NULL;
    MUST(document = json_parse(text, -1, &must));
    return flow_new(document, &(FlowContext){.types = types});
}

static const char *keep_string(GString *text) {
    return keep_text(g_string_free(text, FALSE));
}

const char *problems_in(const char *flow) {
    g_autoptr(Flow) compiled = compile(flow, step_types);
    GString *all = g_string_new(NULL);
    for (guint i = 0; i < flow_problems(compiled)->len; i++) {
        g_string_append_printf(all, "%s\n",
                               keep_text(flow_problem_text(flow_problems(compiled)->pdata[i])));
    }
    return keep_string(all);
}

typedef struct {
    GMutex lock;
    GString *log;
    GString *effects;
    RunOptions callers;
} Recorder;

static void record(const FlowEvent *event, void *data) {
    Recorder *recorder = data;
    if (recorder->callers.observe) {
        recorder->callers.observe(event, recorder->callers.observer_data);
    }
    HOLD_LOCK(&recorder->lock);
    if (event->kind == EVENT_EFFECT) {
        g_autofree char *details = json_print(event->details);
        g_string_append_printf(recorder->effects, "%s %s %s\n", event->text, event->target,
                               details);
    } else if (event->kind == EVENT_FAILED) {
        g_string_append_printf(recorder->log, "%s: %s\n", event->text, event->error->message);
    } else if (event->kind < EVENT_FAILED) {
        g_string_append_printf(recorder->log, "%s\n", event->text);
    }
}

FlowResult run_flow_with_types(const char *flow, const StepType *const *types, RunOptions options,
                               GCancellable *stop) {
    g_autoptr(Session) session = options.session ? NULL : session_open(NULL, NULL);
    Recorder recorder = {
        .log = g_string_new(NULL), .effects = g_string_new(NULL), .callers = options};
    options.session = options.session ? options.session : session;
    options.observe = record;
    options.observer_data = &recorder;
    g_autoptr(Run) run = run_new(compile(flow, types), &options);
    g_autoptr(GError) error = NULL;
    bool ran = run_execute(run, stop, NULL, &error);

    const Receipt *receipt = run_receipt(run);
    GString *remarks = g_string_new(NULL);
    for (guint i = 0; i < receipt->remarks->len; i++) {
        g_string_append_printf(remarks, "%s\n", (const char *)receipt->remarks->pdata[i]);
    }
    return (FlowResult){.tally = receipt->tally,
                        .clean = ran && receipt_is_clean(receipt),
                        .error = ran ? NULL : format_text("%s", error->message),
                        .remarks = keep_string(remarks),
                        .log = keep_string(recorder.log),
                        .effects = keep_string(recorder.effects)};
}

FlowResult run_flow_text(const char *flow, RunOptions options) {
    return run_flow_with_types(flow, step_types, options, NULL);
}

void check_tally(FlowResult result, Tally wanted, const char *file, int line) {
    if (result.error || memcmp(&result.tally, &wanted, sizeof wanted) != 0) {
        test_fail(file, line, "got      %s\nexpected %s\n%s\n%.4000s%s",
                  keep_text(receipt_summary(&(Receipt){.tally = result.tally})),
                  keep_text(receipt_summary(&(Receipt){.tally = wanted})),
                  result.error ? result.error : "", result.log, result.remarks);
    }
}
