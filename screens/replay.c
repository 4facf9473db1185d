/* Choosing objects to send events for, with their count and the first event kept in view. */
#include "change.h"
#include "queue_jobs.h"
#include "screens.h"

#include "penstock/jobs/replay.h"

enum {
    SETTLE_MS = 300,
    SIDE_BY_SIDE_WIDTH = 120,
    SUMMARY_HEIGHT = 2,
};

typedef struct {
    Session *session;
    char *bucket;
    Pairs *values;
    ReplayPreview *preview;
} Survey;

typedef struct {
    Screen *screen;
    char *bucket;
    Form *form;
    ReplayPreview *preview; /* NULL while the objects are being counted */
    GError *error;
    Viewer *event;
    bool wants_to_send; /* as soon as they have been */
} Replay;

static Viewer *fill_with_event(Viewer *viewer, const ReplayPreview *preview) {
    if (preview->sample) {
        viewer_add_json(viewer, preview->sample);
    }
    return viewer;
}

static Flow *compile(Replay *replay, RunOptions *options) {
    g_autoptr(GError) error = NULL;
    Flow *flow = replay_flow(screen_session(replay->screen), replay->bucket,
                             form_values(replay->form), options, &error);
    if (flow == NULL) {
        form_set_error(replay->form, NULL, error->message);
    }
    return flow;
}

static char *describe_target(const Replay *replay) {
    const Pairs *values = form_values(replay->form);
    const char *queue = pairs_get(values, "queue");
    const char *connection = pairs_get(values, "to_connection");
    return g_strconcat(queue ? "the queue " : "the topic ",
                       queue ? queue : pairs_get(values, "topic"), connection ? " on " : NULL,
                       connection, NULL);
}

static void send_all(void *state) {
    Replay *replay = state;
    RunOptions options = {0};
    Flow *flow = compile(replay, &options);
    if (flow) {
        g_autofree char *target = describe_target(replay);
        g_autofree char *title =
            g_strconcat("Send events of ", replay->bucket, " to ", target, NULL);
        job_screen_open_flow(flow, &options,
                             &(QueueJobPlan){.title = title,
                                             .delivered_means = "events sent",
                                             .expected = replay->preview->count});
    }
}

static void ask_to_send(Replay *replay) {
    if (replay->error || replay->preview->count == 0) {
        form_set_error(replay->form, NULL, "There is nothing to send.");
        return;
    }
    g_autofree char *count = text_plural(replay->preview->count, "event");
    g_autofree char *target = describe_target(replay);
    g_autofree char *text = g_strdup_printf(
        "Send %s to %s?\n\nA replay that is stopped carries on where it was: unless it starts "
        "afresh, events that it has sent before are left out.",
        count, target);
    dialog_confirm("Replay", text, "Send", send_all, replay);
}

static bool count(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Survey *survey = data;
    survey->preview =
        replay_preview(survey->session, survey->bucket, survey->values, cancellable, error);
    return survey->preview != NULL;
}

static void counted(void *state, void *data, const GError *error) {
    Replay *replay = state;
    if (error) {
        replay->error = g_error_copy(error);
    } else {
        replay->preview = g_steal_pointer(&((Survey *)data)->preview);
        fill_with_event(replay->event, replay->preview);
    }
    if (replay->wants_to_send && screen_top() == replay->screen) {
        ask_to_send(replay);
    }
    replay->wants_to_send = false;
}

static void survey_free(void *data) {
    Survey *survey = data;
    session_unref(survey->session);
    g_free(survey->bucket);
    pairs_free(survey->values);
    replay_preview_free(survey->preview);
    g_free(survey);
}

static const TaskType count_task = {.work = count, .done = counted, .free = survey_free};

static void start_counting(void *state) {
    Replay *replay = state;
    Survey survey = {session_ref(screen_session(replay->screen)), g_strdup(replay->bucket),
                     form_shown_values(replay->form), NULL};
    task_start(replay->screen, &count_task, g_memdup2(&survey, sizeof survey));
}

static void count_again(void *state) {
    Replay *replay = state;
    task_cancel(replay->screen, &count_task);
    g_clear_pointer(&replay->preview, replay_preview_free);
    g_clear_error(&replay->error);
    viewer_clear(replay->event);
    screen_after(replay->screen, SETTLE_MS, start_counting);
}

static void changed(void *state, G_GNUC_UNUSED Form *form, const Field *field) {
    ((Replay *)state)->wants_to_send = false;
    if (g_strv_contains(CHOICES("prefix", "suffix", "since", "until", "rate"), field->name)) {
        count_again(state);
    }
}

static Json *document_of(Replay *replay) {
    g_autoptr(GError) error = NULL;
    Json *document = replay_document(replay->bucket, form_values(replay->form), &error);
    if (document == NULL) {
        form_set_error(replay->form, NULL, error->message);
    }
    return document;
}

static void press_send(void *state, G_GNUC_UNUSED Form *form) {
    Replay *replay = state;
    g_autoptr(Json) document = document_of(replay);
    if (document && (replay->preview || replay->error)) {
        ask_to_send(replay);
    } else if (document) {
        replay->wants_to_send = true;
    }
}

static void show_event(void *state) {
    dialog_view("The first event", fill_with_event(viewer_new(), ((Replay *)state)->preview));
}

static void press_flow(void *state, G_GNUC_UNUSED Form *form) {
    Replay *replay = state;
    g_autoptr(Json) document = document_of(replay);
    if (document) {
        flow_wizard_open_document(screen_session(replay->screen), document, NULL);
    }
}

static bool is_asked(G_GNUC_UNUSED void *state, const Field *field) {
    return !g_str_equal(field->name, "dry_run");
}

static void pick(void *state, Form *form, const Field *field) {
    form_pick_resource(screen_session(((Replay *)state)->screen),
                       pairs_get(form_values(form), "to_connection"), form, field);
}

static const Button buttons[] = {
    {"Send", press_send, false},
    {"Open as a flow", press_flow, false},
    {0},
};

static const FormType replay_form = {.fields = replay_fields,
                                     .buttons = buttons,
                                     .can_pick = form_can_pick_resource,
                                     .pick = pick,
                                     .shown = is_asked,
                                     .changed = changed};

static void draw_summary(const Replay *replay, Rect area) {
    if (replay->error) {
        draw_wrapped(area, ROLE_ERROR, replay->error->message);
    } else if (replay->preview) {
        g_autofree char *summary = replay_preview_text(replay->preview);
        draw_wrapped(area, replay->preview->count > 0 ? ROLE_STRONG : ROLE_WARNING, summary);
    } else {
        draw_textf(area, ROLE_ACCENT, "%s Counting the objects", draw_spinner());
    }
}

static void draw(void *state, Rect area) {
    Replay *replay = state;
    Rect summary = rect_cut_bottom(&area, SUMMARY_HEIGHT + 2);
    draw_summary(replay, rect_inset(draw_box(summary, "Chosen", false), 1, 0));
    if (area.width >= SIDE_BY_SIDE_WIDTH) {
        viewer_draw(replay->event, rect_cut_right(&area, area.width / 2), "The first event", false);
    }
    g_autofree char *title = g_strconcat("Replay events of ", replay->bucket, NULL);
    form_draw(replay->form, rect_inset(draw_box(area, title, true), 1, 0), true);
}

static bool input(void *state, const Input *event) {
    Replay *replay = state;
    return (input_is_mouse(event) && viewer_input(replay->event, event)) ||
           form_input(replay->form, event);
}

static const char *needs_event(void *state) {
    const ReplayPreview *preview = ((Replay *)state)->preview;
    return preview && preview->sample ? NULL : "no object has been found";
}

static const Action actions[] = {
    {"Ctrl-P", "preview event", "Show the first object's event.", show_event,
     .disabled = needs_event},
    {"Ctrl-R", NULL, "Count the objects again.", .run = count_again},
    {0},
};

static void replay_free(void *state) {
    Replay *replay = state;
    g_free(replay->bucket);
    form_free(replay->form);
    replay_preview_free(replay->preview);
    g_clear_error(&replay->error);
    viewer_free(replay->event);
    g_free(replay);
}

static const ScreenType replay_screen = {
    .title = "Replay", .actions = actions, .draw = draw, .input = input, .free = replay_free};

void replay_open(Session *session, const char *bucket, const char *prefix) {
    Replay *replay = g_new0(Replay, 1);
    g_autoptr(Pairs) values = pairs_of("prefix", text_is_empty(prefix) ? NULL : prefix, NULL);
    replay->bucket = g_strdup(bucket);
    replay->form = form_new(&replay_form, values, replay);
    replay->event = viewer_new();
    replay->screen = screen_push(&replay_screen, replay, session);
    start_counting(replay);
}
