/* A run from start to end: sessions, opening and closing the steps, and the record of it. */
#include "run_state.h"

#include "penstock/base/files.h"
#include "penstock/base/text.h"
#include "penstock/service/audit.h"

static void add_session(void *name, void *session, void *sessions) {
    g_hash_table_insert(sessions, g_strdup(name), session_ref(session));
}

Run *run_new(Flow *flow, const RunOptions *options) {
    Run *run = g_new0(Run, 1);
    run->flow = flow;
    run->options = *options;
    run->options.rehearsal |= options->offline;
    run->options.session = options->session ? session_ref(options->session) : NULL;
    run->options.input = run->input = options->input ? message_copy(options->input) : NULL;
    run->action = g_strdup(options->action ? options->action : "flow run");
    run->sessions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)session_unref);
    if (options->sessions) {
        g_hash_table_foreach(options->sessions, add_session, run->sessions);
    }
    run->stop = g_cancellable_new();
    run->abandon = g_cancellable_new();
    run->groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    run->blocked_groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    run->receipt = (Receipt){.flow = g_strdup(flow_name(flow)),
                             .rehearsal = run->options.rehearsal,
                             .remarks = g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 0; i < flow->steps->len; i++) {
        ((Step *)flow->steps->pdata[i])->run = run;
    }
    return run;
}

void run_free(Run *run) {
    if (run == NULL) {
        return;
    }
    workers_free(run->pollers);
    workers_free(run->lanes);
    flow_free(run->flow);
    message_free(run->input);
    session_unref(run->options.session);
    g_hash_table_unref(run->sessions);
    g_hash_table_unref(run->groups);
    g_hash_table_unref(run->blocked_groups);
    g_object_unref(run->stop);
    g_object_unref(run->abandon);
    g_ptr_array_unref(run->receipt.remarks);
    g_free(run->receipt.flow);
    g_free(run->action);
    g_clear_error(&run->error);
    g_free(run);
}

static Session *find_session(Run *run, const char *name, GError **error) {
    if (name == NULL) {
        if (run->options.session == NULL) {
            fail(error, ERROR_USAGE, "no connection is named, in the flow or with -c");
        }
        return run->options.session;
    }
    Session *session = g_hash_table_lookup(run->sessions, name);
    if (session == NULL && (session = session_open_named(name, NULL, error))) {
        g_hash_table_insert(run->sessions, g_strdup(name), session);
    }
    return session;
}

static bool connect_step(Run *run, Step *step, GError **error) {
    if (!step->type->connects) {
        return true;
    }
    bool offline = run->options.offline;
    step->session = find_session(run, step_connection_name(step), offline ? NULL : error);
    if (step->session == NULL) {
        return offline;
    }
    bool writes = (step->type->destination || step->type->removes) && !run->options.rehearsal;
    return !writes || session_check_writable(step->session, error);
}

static bool open_step(Run *run, Step *step, GError **error) {
    step->opened = true;
    return step->type->open == NULL || step->type->open(step, run->stop, error);
}

static bool for_each_step(Run *run, bool (*prepare)(Run *, Step *, GError **), GError **error) {
    /* A sample stands in for the source, which is the first step. */
    for (guint i = run->input ? 1 : 0; i < run->flow->steps->len; i++) {
        Step *step = run->flow->steps->pdata[i];
        if (!prepare(run, step, error)) {
            return fail_within(error, "%s (%s)", step->path, step_name(step));
        }
    }
    return true;
}

/* With its destination switched off, a flow would count items as delivered and let them go. */
static bool check_has_destination(const Run *run, GError **error) {
    const Flow *flow = run->flow;
    bool takes_items = flow->source->type->connects && !run->options.rehearsal && !run->input;
    return !takes_items || !flow->skips_destination ||
           route_has_destination(&(Route){flow->source}) ||
           fail(error, ERROR_USAGE,
                "the flow's only destination is disabled, so items would leave their source and go "
                "nowhere; enable or remove it, or use --dry-run");
}

static bool open_steps(Run *run, GError **error) {
    g_autofree char *problem = flow_first_problem(run->flow);
    if (problem) {
        return fail(error, ERROR_USAGE, "%s", problem);
    }
    return check_has_destination(run, error) && for_each_step(run, connect_step, error) &&
           for_each_step(run, open_step, error);
}

static void close_steps(Run *run) {
    for (guint i = 0; i < run->flow->steps->len; i++) {
        Step *step = run->flow->steps->pdata[i];
        if (step->opened && step->type->close) {
            step->type->close(step);
        }
    }
}

/* Many lanes pay only while they wait. Otherwise they cost a wake-up for every item. */
static int lane_threads(const Run *run) {
    bool waits = run->sends_wait || !run->flow->source->type->source->in_memory;
    for (guint i = 1; i < run->flow->steps->len; i++) {
        const StepType *type = ((Step *)run->flow->steps->pdata[i])->type;
        waits |= type->connects && !type->posts;
    }
    return waits ? run->lane_limit : MIN(run->lane_limit, (int)g_get_num_processors());
}

/* Dropped rows leave their file delivered, so a misspelt column would pass for a good run. */
static void remark_on_filters(Run *run) {
    for (guint i = 0; i < run->flow->steps->len && run->receipt.tally.filtered == 0; i++) {
        Step *step = run->flow->steps->pdata[i];
        if (step->rejected > 0 && step->emitted == 0) {
            g_autofree char *count = text_plural(step->rejected, "record");
            step_remark(step, false, "%s (%s) let nothing through, out of %s", step->path,
                        step_name(step), count);
        }
    }
}

static void work(Run *run) {
    Step *source = run->flow->source;
    const SourceType *type = source->type->source;
    gint64 lanes = run->flow->settings.concurrency ? run->flow->settings.concurrency : type->lanes;
    run->lane_limit = run->options.trace ? 1 : (int)MAX(lanes, 1);
    run->lanes = workers_new(lane_threads(run));
    run->pollers = workers_new(MAX(type->pollers, 1) + 1);
    schedule_until_done(run);
    if (run->input == NULL && type->finish) {
        type->finish(source);
    }
    remark_on_filters(run);
    if (run->diverted > 0) {
        g_autofree char *count = text_plural(run->diverted, "failure");
        step_remark(source, false, "%s kept by on_error", count);
    }
    bool cut_short = run->options.drain && !run->exhausted;
    cut_short |= step_is_bounded(source) && g_cancellable_is_cancelled(run->stop) &&
                 run->receipt.tally.released > 0;
    if (cut_short && run->error == NULL && !run->options.trace) {
        step_remark(source, true, "stopped before the source was finished");
    }
}

/* As with the audit log, a record that cannot be kept does not undo what the run has done. */
static void keep_record(Run *run) {
    g_autofree char *summary = receipt_summary(&run->receipt);
    g_autofree char *resource = g_strdup_printf("%s: %s", run->receipt.flow, summary);
    Session *session = run->flow->source->session;
    audit_record(session ? session : run->options.session, run->action, resource, run->error);

    g_autoptr(Json) json = receipt_to_json(&run->receipt);
    g_autofree char *text = json_print_pretty(json);
    g_autofree char *safe_name = g_uri_escape_string(run->receipt.flow, NULL, FALSE);
    g_autofree char *name = g_strdup_printf("receipts/%.200s.json", safe_name);
    g_autofree char *path = files_state_path(name);
    if (files_make_parents(path, NULL)) {
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
    }
}

bool run_execute(Run *run, GCancellable *stop, GCancellable *abandon, GError **error) {
    G_GNUC_UNUSED g_autoptr(CancelLink) stopping = cancel_link_new(stop, run->stop);
    G_GNUC_UNUSED g_autoptr(CancelLink) abandoning = cancel_link_new(abandon, run->abandon);
    G_GNUC_UNUSED g_autoptr(CancelLink) both = cancel_link_new(run->abandon, run->stop);
    gint64 began = g_get_monotonic_time();
    run->receipt.started = g_get_real_time() / G_USEC_PER_SEC;

    bool opened = open_steps(run, &run->error);
    if (opened) {
        work(run);
    }
    close_steps(run);
    run->receipt.elapsed_ms = (g_get_monotonic_time() - began) / 1000;
    if (opened && !run->options.rehearsal) {
        keep_record(run);
    }
    if (run->error) {
        g_propagate_error(error, g_error_copy(run->error));
    }
    return run->error == NULL;
}

const Receipt *run_receipt(const Run *run) {
    return &run->receipt;
}

const Flow *run_flow(const Run *run) {
    return run->flow;
}

Tally run_tally(Run *run) {
    HOLD_LOCK(&run->lock);
    return run->receipt.tally;
}
