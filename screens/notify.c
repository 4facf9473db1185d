/* A bucket's notification rules. A change is shown in full before it is made. */
#include "change.h"
#include "object_screens.h"

#include "penstock/aws/s3_event.h"
#include "penstock/service/notify.h"

enum {
    ID,
    EVENTS,
    KEYS,
    TARGET
};

typedef struct {
    Screen *screen;
    Location *folder;
    Table *table;
    S3Notifications *current;
    Form *form;       /* the last one that was opened */
    NotifyPlan *plan; /* the one that is being asked about */
} Rules;

/* Each task uses the members that it needs. */
typedef struct {
    Location *folder;
    Pairs *values;
    S3Notifications *current;
    NotifyPlan *plan;
} Work;

static const Column columns[] = {
    [ID] = {"Rule", 14, .flex = 1},
    [EVENTS] = {"Events", 15, .flex = 1},
    [KEYS] = {"Keys", 14, .flex = 1},
    [TARGET] = {"Goes to", 22, .flex = 1},
    {0},
};

static Role cell(void *state, size_t row, int column, GString *out) {
    static const char *const kinds[] = {
        [S3_TO_QUEUE] = "queue", [S3_TO_TOPIC] = "topic", [S3_TO_FUNCTION] = "function"};
    const S3Rule *rule = ((Rules *)state)->current->rules->pdata[row];
    if (column == ID) {
        g_string_append(out, rule->id ? rule->id : "");
    } else if (column == EVENTS) {
        g_autofree char *events = g_strjoinv(", ", rule->events);
        g_string_replace(g_string_append(out, events), "s3:", "", 0);
    } else if (column == KEYS) {
        g_autofree char *prefix = s3_event_decode_key(rule->prefix);
        g_autofree char *suffix = s3_event_decode_key(rule->suffix);
        g_string_append_printf(out, "%s*%s", prefix ? prefix : rule->prefix,
                               suffix ? suffix : rule->suffix);
    } else {
        const char *colon = strrchr(rule->target, ':');
        g_string_append_printf(out, "%s %s", kinds[rule->kind], colon ? colon + 1 : rule->target);
    }
    return column == TARGET ? ROLE_ACCENT : ROLE_TEXT;
}

static const TableType rule_table = {
    .columns = columns,
    .cell = cell,
    .noun = "rule",
    .advice = "Press n to send this bucket's events to a queue or a topic.",
};

static void work_free(void *data) {
    Work *work = data;
    location_free(work->folder);
    pairs_free(work->values);
    s3_notifications_free(work->current);
    notify_plan_free(work->plan);
    g_free(work);
}

static void start(Rules *rules, Screen *owner, const TaskType *type, Work work) {
    work.folder = location_copy(rules->folder);
    task_start_for(owner, rules, type, g_memdup2(&work, sizeof work));
}

static bool list(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Work *work = data;
    work->current = notify_rules(work->folder->session, work->folder->bucket, cancellable, error);
    return work->current != NULL;
}

static void listed(void *state, void *data, const GError *error) {
    Rules *rules = state;
    if (error) {
        table_set_error(rules->table, error, "Ctrl-R tries again.");
        return;
    }
    s3_notifications_free(rules->current);
    rules->current = g_steal_pointer(&((Work *)data)->current);
    table_reload(rules->table, rules->current->rules->len);
}

static void refresh(void *state) {
    static const TaskType type = {.work = list, .done = listed, .free = work_free};
    Rules *rules = state;
    table_set_loading(rules->table, true);
    start(rules, rules->screen, &type, (Work){0});
}

static bool apply(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    const Work *work = data;
    return notify_apply(work->folder->session, work->plan, cancellable, error);
}

static void applied(void *state, G_GNUC_UNUSED void *data, const GError *error) {
    if (error) {
        dialog_error("That did not work", error);
    } else {
        ui_toast(ROLE_GOOD, "Done. AWS can take a few minutes to apply it.");
    }
    refresh(state);
}

static const TaskType apply_task = {
    .work = apply, .done = applied, .free = work_free, .parallel = true};

static void start_applying(void *state) {
    Rules *rules = state;
    if (rules->form) {
        form_close(rules->form);
    }
    ui_toast(ROLE_TEXT, "Working" GLYPH_MORE);
    start(rules, rules->screen, &apply_task, (Work){.plan = g_steal_pointer(&rules->plan)});
}

static bool plan(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Work *work = data;
    NotifySettings settings = {0};
    if (fields_apply(notify_fields, work->values, &settings, error)) {
        work->plan =
            notify_plan(work->folder->session, work->folder->bucket, &settings, cancellable, error);
    }
    fields_clear(notify_fields, &settings);
    return work->plan != NULL;
}

static void planned(void *state, void *data, const GError *error) {
    Rules *rules = state;
    if (error && rules->form) {
        form_set_error(rules->form, NULL, error->message);
        return;
    }
    if (error) {
        dialog_error("That cannot be done", error);
        return;
    }
    notify_plan_free(rules->plan);
    rules->plan = g_steal_pointer(&((Work *)data)->plan);
    g_autoptr(GString) text = g_string_new(NULL);
    /* What changes comes first, since a bucket may keep more rules than the dialog can hold. */
    for (int kept = 0; kept < 2; kept++) {
        PAIRS_FOR_EACH (line, rules->plan->lines) {
            g_autofree char *words = text_escape(line->value, -1);
            if (g_str_equal(line->name, "keep") == kept) {
                g_string_append_printf(text, "%s%c%s: %s", text->len ? "\n" : "",
                                       g_ascii_toupper(*line->name), line->name + 1, words);
            }
        }
    }
    if (notify_plan_is_empty(rules->plan)) {
        dialog_message("Nothing to change", text->str);
    } else {
        dialog_confirm("Make this change?", text->str, "Apply", start_applying, rules);
    }
}

static const TaskType plan_task = {.work = plan, .done = planned, .free = work_free};

static void press_review(void *state, Form *form) {
    start(state, form_screen(form), &plan_task, (Work){.values = form_shown_values(form)});
}

static bool is_asked(G_GNUC_UNUSED void *state, const Field *field) {
    return !g_strv_contains(CHOICES("remove", "dry_run"), field->name);
}

static void pick(void *state, Form *form, const Field *field) {
    form_pick_resource(((Rules *)state)->folder->session, NULL, form, field);
}

static void add_rule(void *state) {
    static const Button buttons[] = {{"Review", press_review, false}, {0}};
    Rules *rules = state;
    FormType type = {.fields = notify_fields,
                     .buttons = buttons,
                     .can_pick = form_can_pick_resource,
                     .pick = pick,
                     .shown = is_asked};
    const char *prefix = rules->folder->path;
    g_autoptr(Pairs) values =
        pairs_of("events", "created", "prefix", *prefix ? prefix : NULL, NULL);
    task_cancel(rules->screen, &plan_task);
    rules->form = form_open("New rule", &type, values, rules);
}

static const S3Rule *selected(const Rules *rules) {
    gssize row = table_selected(rules->table);
    return row < 0 ? NULL : rules->current->rules->pdata[row];
}

static void remove_rule(void *state) {
    Rules *rules = state;
    rules->form = NULL;
    start(rules, rules->screen, &plan_task,
          (Work){.values = pairs_of("remove", selected(rules)->id, NULL)});
}

static const char *needs_rule(void *state) {
    return selected(state) ? NULL : "no rule is selected";
}

static const Action actions[] = {
    {"n", "new", "Send events to a queue or a topic, and let the bucket do so.", add_rule,
     .writes = true},
    {"D Del", "delete", "Take the rule away.", remove_rule, needs_rule, .writes = true},
    {"Ctrl-R", "refresh", "Read the rules again.", .run = refresh},
    {0},
};

static void draw(void *state, Rect area) {
    Rules *rules = state;
    if (rules->current && rules->current->event_bridge) {
        draw_text(rect_inset(rect_cut_bottom(&area, 1), 1, 0), ROLE_MUTED,
                  "Every event also goes to EventBridge.");
    }
    g_autofree char *title = g_strconcat("Notifications of ", rules->folder->bucket, NULL);
    table_draw(rules->table, area, title, true);
}

static bool input(void *state, const Input *event) {
    return table_input(((Rules *)state)->table, event);
}

static const char *unsaved(void *state) {
    return task_is_running_for(state, &apply_task) ? "The change is still being made." : NULL;
}

static void rules_free(void *state) {
    Rules *rules = state;
    location_free(rules->folder);
    table_free(rules->table);
    s3_notifications_free(rules->current);
    notify_plan_free(rules->plan);
    g_free(rules);
}

static const ScreenType rules_screen = {.title = "Notifications",
                                        .actions = actions,
                                        .draw = draw,
                                        .input = input,
                                        .unsaved = unsaved,
                                        .free = rules_free};

void notify_open(const Location *folder) {
    Rules *rules = g_new0(Rules, 1);
    rules->folder = location_copy(folder);
    rules->table = table_new(&rule_table, rules);
    rules->screen = screen_push(&rules_screen, rules, folder->session);
    refresh(rules);
}
