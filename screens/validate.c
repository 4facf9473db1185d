/* The live checklist. */
#include "connection_screens.h"

#include "penstock/service/validate.h"

enum {
    MARK_WIDTH = 2,
    TITLE_WIDTH = 13,
    FIX_LABEL_WIDTH = 5,
};

typedef struct {
    Screen *screen;
    Checklist *checklist; /* NULL until the first check starts */
    bool finished;
    size_t first_shown; /* among the checks, when they do not all fit */
    bool scrolled;      /* by the operator */
    Handler save;       /* only for unsaved settings */
    void *save_state;
} Validate;

typedef struct {
    Session *session;
    Checklist *result;
} Attempt;

static void post_checklist(const Checklist *checklist, void *task) {
    task_post(task, checklist_copy(checklist));
}

static bool run_checks(Task *task, void *data, GCancellable *cancellable, GError **error) {
    Attempt *attempt = data;
    attempt->result = validate_session(attempt->session, post_checklist, task, cancellable, error);
    return attempt->result != NULL;
}

static void show_checklist(void *state, void *checklist) {
    Validate *validate = state;
    checklist_free(validate->checklist);
    validate->checklist = checklist_copy(checklist);
}

static void checks_done(void *state, void *data, const GError *error) {
    if (error) {
        ui_toast_error(error);
        return;
    }
    show_checklist(state, ((Attempt *)data)->result);
    ((Validate *)state)->finished = true;
}

static void attempt_free(void *data) {
    Attempt *attempt = data;
    session_unref(attempt->session);
    checklist_free(attempt->result);
    g_free(attempt);
}

static const TaskType checks_task = {.work = run_checks,
                                     .done = checks_done,
                                     .free = attempt_free,
                                     .progress = show_checklist,
                                     .free_item = (GDestroyNotify)checklist_free};

static void start(void *state) {
    Validate *validate = state;
    g_clear_pointer(&validate->checklist, checklist_free);
    validate->finished = false;
    validate->scrolled = false;
    Attempt attempt = {.session = session_ref(screen_session(validate->screen))};
    task_start(validate->screen, &checks_task, g_memdup2(&attempt, sizeof attempt));
}

static const struct {
    const char *glyph;
    Role mark;
    Role detail;
} looks[] = {
    [CHECK_WAITING] = {GLYPH_DOT, ROLE_MUTED, ROLE_MUTED},
    [CHECK_RUNNING] = {NULL, ROLE_ACCENT, ROLE_MUTED},
    [CHECK_PASSED] = {GLYPH_GOOD, ROLE_GOOD, ROLE_TEXT},
    [CHECK_WARNING] = {GLYPH_WARNING, ROLE_WARNING, ROLE_TEXT},
    [CHECK_UNTESTED] = {GLYPH_OFF, ROLE_MUTED, ROLE_MUTED},
    [CHECK_FAILED] = {GLYPH_BAD, ROLE_ERROR, ROLE_TEXT},
};

static int check_height(const Check *check, int width) {
    width -= MARK_WIDTH + TITLE_WIDTH;
    return (check->cause != NULL) +
           (check->detail ? draw_wrapped_height(width, check->detail) : 1) +
           (check->fix ? draw_wrapped_height(width - FIX_LABEL_WIDTH, check->fix) : 0);
}

static void draw_check(const Check *check, Rect area) {
    const char *glyph = looks[check->state].glyph;
    Role role = looks[check->state].mark;
    draw_text(rect_cut_left(&area, MARK_WIDTH), role, glyph ? glyph : draw_spinner());
    draw_text(rect_cut_left(&area, TITLE_WIDTH), role == ROLE_MUTED ? role : ROLE_STRONG,
              check->title);
    if (check->cause) {
        draw_textf(rect_cut_top(&area, 1), role, "%c%s", g_ascii_toupper(*check->cause),
                   check->cause + 1);
    }
    if (check->detail) {
        rect_cut_top(&area, draw_wrapped(area, looks[check->state].detail, check->detail));
    }
    if (check->fix) {
        draw_text(rect_cut_left(&area, FIX_LABEL_WIDTH), ROLE_ACCENT, "Fix:");
        draw_wrapped(area, ROLE_ACCENT, check->fix);
    }
}

static bool has_passed(void *state) {
    const Validate *validate = state;
    return validate->finished && checklist_failure(validate->checklist) == NULL;
}

static void draw_verdict(Validate *validate, Rect *area) {
    g_autofree char *summary = validate->finished ? checklist_summary(validate->checklist)
                                                  : g_strdup("Checking. Nothing will be changed.");
    Role role = has_passed(validate) ? ROLE_GOOD : ROLE_ERROR;
    draw_wrapped(rect_cut_bottom(area, draw_wrapped_height(area->width, summary)),
                 validate->finished ? role : ROLE_MUTED, summary);
    draw_repeat(rect_cut_bottom(area, 1), ROLE_BORDER, "─");
}

/* The first check from which those up to `last` fit. */
static size_t first_that_fits(const Checklist *checklist, size_t last, Rect area) {
    size_t first = last;
    int used = check_height(&checklist->checks[last], area.width);
    while (first > 0 &&
           (used += check_height(&checklist->checks[first - 1], area.width)) <= area.height) {
        first--;
    }
    return first;
}

static void draw(void *state, Rect area) {
    Validate *validate = state;
    Session *session = screen_session(validate->screen);
    Rect inside = draw_box(area, validate->save ? "Unsaved settings" : session_name(session), true);
    inside = rect_inset(inside, 1, 0);
    draw_verdict(validate, &inside);
    const Checklist *checklist = validate->checklist;
    if (checklist == NULL) {
        return;
    }
    const Check *failure = checklist_failure(checklist);
    size_t furthest = first_that_fits(checklist, checklist->count - 1, inside);
    if (!validate->scrolled) {
        validate->first_shown =
            failure ? first_that_fits(checklist, (size_t)(failure - checklist->checks), inside) : 0;
    }
    validate->first_shown = MIN(validate->first_shown, furthest);
    draw_box_note(area, ROLE_MUTED, furthest > 0 ? "↑↓ more" : NULL);
    Rect spaced = inside;
    spaced.height -= (int)checklist->count;
    int gap = first_that_fits(checklist, checklist->count - 1, spaced) == 0;
    for (size_t i = validate->first_shown; i < checklist->count; i++) {
        const Check *check = &checklist->checks[i];
        rect_cut_top(&inside, gap);
        draw_check(check, rect_cut_top(&inside, check_height(check, inside.width)));
    }
}

static bool input(void *state, const Input *event) {
    Validate *validate = state;
    bool moved = input_move(event, &validate->first_shown, MOST_CHECKS, MOST_CHECKS / 2);
    validate->scrolled |= moved;
    return moved;
}

static bool may_save(void *state) {
    return ((Validate *)state)->save && has_passed(state);
}

static bool may_save_anyway(void *state) {
    return ((Validate *)state)->save && !has_passed(state);
}

static void save(void *state) {
    Validate *validate = state;
    validate->save(validate->save_state);
}

static const char *why_not_finished(void *state) {
    return ((Validate *)state)->finished ? NULL : "the checks are still running";
}

static void go_back(G_GNUC_UNUSED void *state) {
    screen_back();
}

static void copy_report(void *state) {
    const Checklist *checklist = ((Validate *)state)->checklist;
    g_autoptr(GString) report = g_string_new(NULL);
    for (size_t i = 0; i < checklist->count; i++) {
        g_autofree char *line = check_describe(&checklist->checks[i]);
        g_string_append_printf(report, "%s\n", line);
    }
    ui_copy(report->str);
}

static const Action actions[] = {
    {"Enter s", "save", "Go on to save the connection.", save, .shown = may_save},
    {"Enter", "change settings", "Go back to the form.", go_back, .disabled = why_not_finished,
     .shown = may_save_anyway},
    {"s", "save anyway", "Save the connection although it has not passed.", save,
     .shown = may_save_anyway},
    {"r Ctrl-R", "run again", "Run the checks again.", .run = start},
    {"y", "copy", "Copy the checklist, for whoever can grant what is missing.", copy_report,
     .disabled = why_not_finished},
    {0},
};

static void validate_free(void *state) {
    checklist_free(((Validate *)state)->checklist);
    g_free(state);
}

static const ScreenType validate_screen = {
    .title = "Validate", .actions = actions, .draw = draw, .input = input, .free = validate_free};

void validate_open_draft(Session *session, Handler on_save, void *state) {
    Validate *validate = g_new(Validate, 1);
    *validate = (Validate){.save = on_save, .save_state = state};
    validate->screen = screen_push(&validate_screen, validate, session);
    start(validate);
}

void validate_open(Session *session) {
    validate_open_draft(session, NULL, NULL);
}
