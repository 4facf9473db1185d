/* Messages counted by a JSON path or an attribute. */
#include "messages.h"

#include "penstock/jobs/selection.h"

enum {
    VALUE,
    COUNT,
    SHARE,
    BAR
};

typedef struct {
    DeskView view;
    Table *table;
    GPtrArray *messages;
    char *condition; /* that all of them meet; or NULL */
    char *key;
    GPtrArray *groups; /* NULL until they have been counted */
} Groups;

static const Column columns[] = {
    [VALUE] = {"Value", 24, .flex = 2},
    [COUNT] = {"Messages", 9, .right = true},
    [SHARE] = {"Share", 5, .right = true},
    [BAR] = {"", 12, .flex = 1, .drop = 1, .unsorted = true},
    {0},
};

static const MessageGroup *group_at(void *state, size_t row) {
    return ((Groups *)state)->groups->pdata[row];
}

static double share_of(void *state, size_t row) {
    return (double)group_at(state, row)->messages->len / ((Groups *)state)->messages->len;
}

static const char *label_of(const MessageGroup *group) {
    return group->value == NULL ? "(none)" : *group->value ? group->value : group->literal;
}

static Role cell(void *state, size_t row, int column, GString *out) {
    const MessageGroup *group = group_at(state, row);
    if (column == VALUE) {
        g_string_append(out, label_of(group));
        return group->value ? ROLE_TEXT : ROLE_MUTED;
    }
    if (column == SHARE) {
        g_string_append_printf(out, "%.0f%%", 100 * share_of(state, row));
    } else if (column == COUNT) {
        g_autofree char *count = text_count(group->messages->len);
        g_string_append(out, count);
    }
    return column == COUNT ? ROLE_STRONG : ROLE_MUTED;
}

static void key(void *state, size_t row, GString *out) {
    g_string_append(out, group_at(state, row)->literal ? group_at(state, row)->literal : "-");
}

static bool draw_cell(void *state, size_t row, int column, Rect area) {
    if (column == BAR) {
        draw_progress(area, ROLE_CHART, share_of(state, row));
    }
    return column == BAR;
}

static const TableType table_type = {
    .columns = columns,
    .cell = cell,
    .key = key,
    .draw_cell = draw_cell,
    .noun = "group",
    .advice = "Every message has been dealt with. Press Esc to go back.",
    .marks = true,
};

typedef struct {
    GPtrArray *messages;
    char *key;
    GPtrArray *groups;
} Counting;

static bool count(G_GNUC_UNUSED Task *task, void *data, G_GNUC_UNUSED GCancellable *cancellable,
                  GError **error) {
    Counting *counting = data;
    counting->groups = messages_group(counting->messages, counting->key, error);
    return counting->groups != NULL;
}

static void counted(void *state, void *data, const GError *error) {
    Groups *screen = state;
    if (error) {
        table_set_error(screen->table, error, "Press Esc, and then b to give another key.");
        return;
    }
    Counting *counting = data;
    g_autoptr(GPtrArray) old_groups = screen->groups;
    g_autoptr(GPtrArray) old_messages = screen->messages;
    screen->groups = g_steal_pointer(&counting->groups);
    screen->messages = g_ptr_array_ref(counting->messages);
    table_reload(screen->table, screen->groups->len);
}

static void counting_free(void *data) {
    Counting *counting = data;
    g_ptr_array_unref(counting->messages);
    g_free(counting->key);
    g_clear_pointer(&counting->groups, g_ptr_array_unref);
    g_free(counting);
}

static const TaskType count_task = {.work = count, .done = counted, .free = counting_free};

static void recount(void *state) {
    Groups *screen = state;
    Counting counting = {peek_remaining(screen->view.desk->peek, screen->messages),
                         g_strdup(screen->key), NULL};
    desk_note_input(screen->view.desk);
    table_set_loading(screen->table, true);
    task_start(screen->view.screen, &count_task, g_memdup2(&counting, sizeof counting));
}

static GPtrArray *chosen(void *state, char **condition) {
    Groups *screen = state;
    g_autoptr(GArray) rows = table_chosen(screen->table);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    g_autoptr(GString) either = g_string_new(NULL);
    for (guint i = 0; i < rows->len; i++) {
        const MessageGroup *group = group_at(screen, g_array_index(rows, size_t, i));
        g_autofree char *test = selection_group_condition(group, screen->key);
        g_string_append_printf(either, "%s%s", i > 0 ? " || " : "", test);
        g_ptr_array_extend(members, group->messages, NULL, NULL);
    }
    *condition = conditions_join(screen->condition, either->str);
    return peek_remaining(screen->view.desk->peek, members);
}

static bool has_choice(void *state) {
    return table_selected(((Groups *)state)->table) >= 0;
}

static void list_members(void *state) {
    Groups *screen = state;
    g_autofree char *condition = NULL;
    g_autoptr(GPtrArray) messages = chosen(screen, &condition);
    const MessageGroup *group = group_at(screen, (size_t)table_selected(screen->table));
    messages_open_some(screen->view.desk,
                       table_marked_count(screen->table) > 0 ? "Marked groups" : label_of(group),
                       messages, condition);
}

static const Action actions[] = {
    {"Enter", "messages", "List the group's messages.", list_members,
     .disabled = desk_needs_choice},
    DESK_ACTIONS(NULL),
    {0},
};

static void draw(void *state, Rect area) {
    Groups *screen = state;
    desk_draw_status(screen->view.desk, &area);
    g_autofree char *title = g_strconcat("By ", screen->key, NULL);
    table_draw(screen->table, area, title, true);
}

static bool input(void *state, const Input *event) {
    Groups *screen = state;
    desk_note_input(screen->view.desk);
    return table_input(screen->table, event);
}

static void groups_free(void *state) {
    Groups *screen = state;
    table_free(screen->table);
    g_ptr_array_unref(screen->messages);
    g_clear_pointer(&screen->groups, g_ptr_array_unref);
    g_free(screen->condition);
    g_free(screen->key);
    g_free(screen);
}

static const ScreenType groups_screen = {
    .title = "Groups",
    .actions = actions,
    .draw = draw,
    .input = input,
    .resume = recount,
    .free = groups_free,
};

typedef struct {
    Desk *desk;
    GPtrArray *messages;
    char *condition;
} Question;

static void question_free(void *data) {
    Question *question = data;
    g_ptr_array_unref(question->messages);
    g_free(question->condition);
    g_free(question);
}

static void open_groups(void *state, const char *key, G_GNUC_UNUSED bool listed) {
    const Question *question = state;
    Groups *screen = g_new0(Groups, 1);
    screen->messages = g_ptr_array_ref(question->messages);
    screen->condition = g_strdup(question->condition);
    screen->key = g_strdup(key);
    screen->table = table_new(&table_type, screen);
    screen->view =
        (DeskView){screen_push(&groups_screen, screen, NULL), question->desk, chosen, has_choice};
    desk_watch(&screen->view);
    recount(screen);
}

static Pairs *suggest_keys(void *messages, G_GNUC_UNUSED GCancellable *cancellable,
                           G_GNUC_UNUSED GError **error) {
    return messages_suggest_keys(messages);
}

void groups_ask(DeskView *view, GPtrArray *messages, const char *condition) {
    Question *question = g_new(Question, 1);
    *question = (Question){view->desk, g_ptr_array_ref(messages), g_strdup(condition)};
    Screen *picker = picker_open(&(PickerSetup){.title = "Group by a JSON path or an attribute",
                                                .load = suggest_keys,
                                                .data = g_ptr_array_ref(messages),
                                                .free = (GDestroyNotify)g_ptr_array_unref,
                                                .free_text = true,
                                                .chosen = open_groups,
                                                .state = question});
    screen_keep(picker, question, question_free);
}
