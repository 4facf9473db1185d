/* Loading a sample, and showing what it has become at some place in the flow. */
#include "wizard_parts.h"

#include "resource_picker.h"

#include "penstock/aws/config.h"
#include "penstock/steps/receive_cost.h"

enum {
    LARGEST_DRAWN = 16 * 1024
};

/* A task's own copy of the flow. */
typedef struct {
    SampleFlow flow;
    Json *document;
    char *file;
    Pairs *variables;
    char *place;
    char *part;
    bool rejected;
    Message *input;
    Message *result;
    GPtrArray *costs;
} Errand;

static Errand *errand_new(SamplePane *pane, const Json *document) {
    SampleFlow flow = pane->flow(pane->state);
    Errand *errand = g_new(Errand, 1);
    *errand = (Errand){.document = json_copy(document ? document : flow.document),
                       .file = g_strdup(flow.context.path),
                       .variables = pairs_copy(flow.context.variables)};
    errand->flow = (SampleFlow){errand->document,
                                {step_types, errand->variables, errand->file},
                                flow.session ? session_ref(flow.session) : NULL};
    return errand;
}

static void errand_free(void *data) {
    Errand *errand = data;
    session_unref(errand->flow.session);
    json_free(errand->document);
    g_free(errand->file);
    pairs_free(errand->variables);
    g_free(errand->place);
    g_free(errand->part);
    message_free(errand->input);
    message_free(errand->result);
    g_clear_pointer(&errand->costs, g_ptr_array_unref);
    g_free(errand);
}

void sample_pane_set(SamplePane *pane, const Message *sample) {
    g_clear_pointer(&pane->source, message_free);
    g_clear_pointer(&pane->here, message_free);
    g_clear_error(&pane->error);
    pane->source = sample ? message_copy(sample) : NULL;
}

void sample_pane_clear(SamplePane *pane) {
    sample_pane_set(pane, NULL);
    g_clear_pointer(&pane->viewer, viewer_free);
}

static Viewer *describe(const Message *message, Viewer *viewer) {
    viewer_clear(viewer);
    gsize size = 0;
    const char *data = g_bytes_get_data(body_bytes(message_body(message), NULL, NULL), &size);
    viewer_add_data(viewer, data ? data : "", MIN(size, LARGEST_DRAWN), VIEW_AUTO);
    viewer_add_heading(viewer, "Headers");
    g_autoptr(Json) headers = message_headers(message);
    JSON_FOR_EACH (header, headers) {
        g_autofree char *value = json_to_text(header);
        viewer_addf(viewer, ROLE_NAME, "%s ", json_name(header));
        viewer_addf(viewer, ROLE_TEXT, "%.200s\n", value);
    }
    return viewer;
}

static bool follow(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable,
                   GError **error) {
    Errand *errand = data;
    errand->result = sample_at(&errand->flow, errand->place, errand->part, errand->input,
                               &errand->rejected, cancellable, error);
    return errand->result != NULL;
}

static void followed(void *state, void *data, const GError *error) {
    SamplePane *pane = state;
    message_free(pane->here);
    g_clear_error(&pane->error);
    pane->here = g_steal_pointer(&((Errand *)data)->result);
    pane->error = error ? g_error_copy(error) : NULL;
    pane->rejected = ((Errand *)data)->rejected;
    if (pane->here) {
        pane->viewer = describe(pane->here, pane->viewer ? pane->viewer : viewer_new());
    }
    if (pane->arrived) {
        pane->arrived(pane->state);
    }
}

static const TaskType follow_task = {.work = follow, .done = followed, .free = errand_free};

void sample_pane_follow(SamplePane *pane, const char *place, const char *part) {
    if (pane->source == NULL) {
        task_cancel_for(pane, &follow_task);
        return;
    }
    Errand *errand = errand_new(pane, NULL);
    errand->place = g_strdup(place);
    errand->part = g_strdup(part);
    errand->input = message_copy(pane->source);
    task_start_for(pane->screen, pane, &follow_task, errand);
}

static void take(SamplePane *pane, const Message *sample) {
    sample_pane_set(pane, sample);
    pane->loaded(pane->state);
}

static bool fetch(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Errand *errand = data;
    errand->result = sample_fetch(&errand->flow, cancellable, error);
    return errand->result != NULL;
}

static void fetched(void *state, void *data, const GError *error) {
    if (error) {
        ui_toast(ROLE_ERROR, "No sample: %s", error->message);
    } else {
        take(state, ((Errand *)data)->result);
    }
}

static const TaskType fetch_task = {.work = fetch, .done = fetched, .free = errand_free};

void sample_pane_fetch(SamplePane *pane, const Json *document) {
    task_start_for(pane->screen, pane, &fetch_task, errand_new(pane, document));
}

static void fetch_from_source(void *state) {
    sample_pane_fetch(state, NULL);
}

static bool weigh(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Errand *errand = data;
    g_autoptr(Flow) flow = sample_source_flow(&errand->flow);
    errand->costs = flow_receive_costs(flow, errand->flow.session, true, cancellable, error);
    return errand->costs != NULL;
}

static void weighed(void *state, void *data, const GError *error) {
    const GPtrArray *costs = ((Errand *)data)->costs;
    if (error) {
        fetched(state, data, error);
    } else if (costs->len > 0) {
        const ReceiveCost *cost = costs->pdata[0];
        dialog_confirm("Receive one message?", cost->text, "Receive", fetch_from_source, state);
    } else {
        fetch_from_source(state);
    }
}

static const TaskType weigh_task = {.work = weigh, .done = weighed, .free = errand_free};

static void take_text(void *state, const char *text) {
    g_autoptr(Message) sample = sample_from_text(text);
    take(state, sample);
}

static void take_file(void *state, const char *text) {
    g_autofree char *path = aws_config_path(text);
    g_autoptr(Json) document = assemble_from_file(path);
    sample_pane_fetch(state, document);
}

static void chosen(void *state, int index) {
    SamplePane *pane = state;
    if (index == 0) {
        task_start_for(pane->screen, pane, &weigh_task, errand_new(pane, NULL));
    } else if (index == 1) {
        dialog_prompt(&(Prompt){.title = "The sample's body",
                                .placeholder = "{\"id\": 1, \"amount\": 19.90}",
                                .kind = EDITOR_TEXT,
                                .entered = take_text,
                                .state = pane});
    } else if (index == 2) {
        dialog_prompt(&(Prompt){.title = "The sample's file",
                                .complete = complete_path,
                                .entered = take_file,
                                .state = pane});
    } else if (index == 3) {
        take(pane, NULL);
    } else if (pane->here) {
        dialog_view("The sample", describe(pane->here, viewer_new()));
    }
}

void sample_pane_choose(SamplePane *pane) {
    bool has_source = json_get(pane->flow(pane->state).document, "source") != NULL;
    const MenuItem items[] = {
        {"From the source", "s", "Its first item, which stays there",
         has_source ? NULL : "the flow has no source yet"},
        {"Type or paste", "t", "A message's body", NULL},
        {"From a local file", "f", "As a collected file", NULL},
        {pane->source ? "No sample" : NULL, "n", NULL, NULL},
        {pane->here ? "View it in full" : NULL, "v", NULL, NULL},
        {0},
    };
    dialog_menu("Load a sample", NULL, items, chosen, pane);
}

void sample_pane_draw(SamplePane *pane, Rect area, const char *title, const char *key) {
    bool fetching =
        task_is_running_for(pane, &fetch_task) || task_is_running_for(pane, &weigh_task);
    bool following = task_is_running_for(pane, &follow_task);
    Rect inside = rect_inset(draw_box(area, pane->source ? title : "Sample", false), 1, 0);
    if (pane->here && !fetching) {
        if (pane->rejected) {
            draw_text(rect_cut_top(&inside, 1), ROLE_WARNING,
                      GLYPH_WARNING " A filter rejects it first");
        }
        viewer_draw(pane->viewer, inside, NULL, false);
        if (following) {
            draw_box_note(area, ROLE_ACCENT, draw_spinner());
        }
    } else if (fetching || following) {
        draw_loading(inside, "Reading the sample");
    } else if (pane->error) {
        draw_wrapped(inside, ROLE_WARNING, pane->error->message);
    } else {
        g_autofree char *advice = g_strdup_printf(
            "%s loads one, so that results show and paths complete as you type.", key);
        draw_empty(inside, "No sample", advice);
    }
}
