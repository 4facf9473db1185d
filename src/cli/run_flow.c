#include "run_flow.h"

#include "penstock/flow/saved.h"
#include "penstock/steps/registry.h"

Pairs *cli_flow_variables(GStrv settings, GError **error) {
    g_autoptr(Pairs) variables = pairs_new();
    for (; settings && *settings; settings++) {
        g_auto(GStrv) parts = g_strsplit(*settings, "=", 2);
        if (parts[1] == NULL || *parts[0] == '\0') {
            fail(error, ERROR_USAGE, "--set takes NAME=VALUE, not '%s'", *settings);
            return NULL;
        }
        pairs_set(variables, parts[0], parts[1]);
    }
    return g_steal_pointer(&variables);
}

Flow *cli_load_flow(const char *file, GStrv settings, GError **error) {
    g_autofree char *path = saved_flow_find(file);
    g_autoptr(Pairs) variables = cli_flow_variables(settings, error);
    g_autoptr(Json) document = variables ? flow_document_load(path, error) : NULL;
    if (document == NULL) {
        return NULL;
    }
    g_autoptr(Flow) flow = flow_new(document, &(FlowContext){step_types, variables, path});
    const GPtrArray *problems = flow_problems(flow);
    for (guint i = 0; i < problems->len; i++) {
        g_autofree char *text = flow_problem_text(problems->pdata[i]);
        cli_notice("%s: %s", path, text);
    }
    if (problems->len > 0) {
        g_autofree char *count = text_plural(problems->len, "problem");
        fail(error, ERROR_USAGE, "the flow has %s", count);
        return NULL;
    }
    return g_steal_pointer(&flow);
}

static void log_as_json(const FlowEvent *event) {
    static const char *const kinds[] = {[EVENT_LOG] = "log",
                                        [EVENT_WARNING] = "warning",
                                        [EVENT_FAILED] = "failed",
                                        [EVENT_EFFECT] = "effect"};
    g_autoptr(Json) line = json_new_object();
    g_autofree char *now = text_iso_time(g_get_real_time() / G_USEC_PER_SEC);
    json_add_string(line, "time", now);
    json_add_string(line, "event", kinds[event->kind]);
    json_add_string(line, "step", step_name(event->step));
    json_add_string(line, event->error ? "item" : event->target ? "action" : "text", event->text);
    json_add_string(line, "error", event->error ? event->error->message : NULL);
    json_add_string(line, "target", event->target);
    if (event->details) {
        json_add(line, "details", json_copy(event->details));
    }
    if (event->kind == EVENT_EFFECT) {
        cli_print_json(line);
    } else {
        g_autofree char *text = json_print(line);
        cli_notice("%s", text);
    }
}

static void log_event(const FlowEvent *event, void *invocation) {
    const char *step = step_name(event->step);
    if (event->kind > EVENT_EFFECT) {
        return;
    }
    if (((Invocation *)invocation)->global.json) {
        log_as_json(event);
    } else if (event->kind == EVENT_EFFECT) {
        g_autofree char *details = event->details ? json_print(event->details) : NULL;
        cli_print("would %s %s%s%s", event->text, event->target, details ? ": " : "",
                  details ? details : "");
    } else if (event->kind == EVENT_FAILED) {
        /* A reader's error starts with its file and line already. */
        const char *cause = event->error->message;
        const char *path = event->text + (g_str_has_prefix(event->text, "s3://") ? 5 : 0);
        bool names_item = strncmp(cause, path, strcspn(path, ",")) == 0;
        cli_notice("failed: %s: %s%s%s", step, names_item ? "" : event->text,
                   names_item ? "" : ": ", cause);
    } else {
        cli_notice("%s%s: %s", event->kind == EVENT_WARNING ? "warning: " : "", step, event->text);
    }
}

static bool prints_messages(const Flow *flow) {
    const GPtrArray *steps = flow_steps(flow);
    for (guint i = 0; i < steps->len; i++) {
        Step *step = steps->pdata[i];
        if (step_type(step)->destination && text_equal(step_value(step, "path"), "-")) {
            return true;
        }
    }
    return false;
}

static void print_receipt(const Invocation *invocation, const Run *run) {
    const Receipt *receipt = run_receipt(run);
    if (invocation->global.json) {
        g_autoptr(Json) json = receipt_to_json(receipt);
        g_autofree char *text = json_print(json);
        /* Standard output stays pure when the flow's messages are on it. */
        (prints_messages(run_flow(run)) && !receipt->rehearsal ? cli_notice : cli_print)("%s",
                                                                                         text);
        return;
    }
    g_autofree char *summary = receipt_summary(receipt);
    g_autofree char *time = text_duration(receipt->elapsed_ms);
    cli_notice("%s%s, in %s", receipt->rehearsal ? "Dry run, nothing changed: " : "", summary,
               time);
    for (guint i = 0; i < receipt->remarks->len; i++) {
        cli_notice("  %s", (const char *)receipt->remarks->pdata[i]);
    }
}

static bool execute(Invocation *invocation, Run *run, GError **error) {
    bool ran = run_execute(run, invocation->cancellable, invocation->abandon, error);
    if (ran || run_receipt(run)->tally.received > 0) {
        print_receipt(invocation, run);
    }
    return ran && receipt_is_clean(run_receipt(run));
}

static bool needs_own_session(const Flow *flow) {
    const GPtrArray *steps = flow_steps(flow);
    for (guint i = 0; i < steps->len; i++) {
        if (step_type(steps->pdata[i])->connects && step_connection_name(steps->pdata[i]) == NULL) {
            return true;
        }
    }
    return false;
}

bool cli_run_flow(Invocation *invocation, Flow *flow, RunOptions options, GError **error) {
    if (options.session == NULL && needs_own_session(flow) &&
        !(options.session = cli_session(invocation, error))) {
        flow_free(flow);
        return false;
    }
    options.observe = log_event;
    options.observer_data = invocation;
    g_autoptr(Run) run = run_new(flow, &options);
    return execute(invocation, run, error);
}

bool cli_accept_receive_cost(const Invocation *invocation, const ReceiveCost *cost,
                             GError **error) {
    cli_notice("%s", cost->text);
    return !cost->risky || cli_confirm(invocation, "Receive anyway?", error);
}
