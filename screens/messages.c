/* The messages of a peek, or some of them. */
#include "messages.h"

#include "penstock/jobs/selection.h"

enum {
    EXCERPT_CHARACTERS = 240,
    PREVIEW_WIDTH = 130
};

enum {
    SENT,
    RECEIVES,
    SIZE,
    BODY
};

typedef struct {
    DeskView view;
    Table *table;
    GPtrArray *messages;
    Viewer *preview;
    const SqsMessage *previewed;
    /* The first list, which owns the desk, has `receiver`; one of some messages has `condition`. */
    Receiver *receiver;
    char *title;
    char *condition;
} Messages;

static const Column columns[] = {
    [SENT] = {"Sent", 14, .flex = 0},
    [RECEIVES] = {"Rcvd", 4, .right = true},
    [SIZE] = {"Size", 9, .right = true, .drop = 1},
    [BODY] = {"Body", 56, .flex = 1},
    {0},
};

static SqsMessage *message_at(void *state, size_t row) {
    return ((Messages *)state)->messages->pdata[row];
}

static Role cell(void *state, size_t row, int column, GString *out) {
    const SqsMessage *message = message_at(state, row);
    g_autofree char *text = NULL;
    switch (column) {
    case SENT:
        text = text_time(message_sent_time(message));
        g_string_append(out, text + MIN(strlen(text), strlen("YYYY-")));
        return ROLE_MUTED;
    case RECEIVES:
    case SIZE:
        text = column == SIZE ? text_size(g_bytes_get_size(message->body))
                              : text_count(message_receive_count(message));
        g_string_append(out, text);
        return ROLE_MUTED;
    default:
        text = message_event_line(message);
        text = text ? text : message_excerpt(message, EXCERPT_CHARACTERS);
        if (pairs_get(message->system, "MessageGroupId")) {
            g_string_append_printf(out, "[%s] ", pairs_get(message->system, "MessageGroupId"));
        }
        g_string_append(out, text);
        return peek_holds(((Messages *)state)->view.desk->peek, message) ? ROLE_TEXT : ROLE_MUTED;
    }
}

static void key(void *state, size_t row, GString *out) {
    g_string_append(out, message_at(state, row)->id);
}

static gint64 number_in(const SqsMessage *message, int column) {
    return column == SENT   ? message_sent_time(message)
           : column == SIZE ? (gint64)g_bytes_get_size(message->body)
                            : message_receive_count(message);
}

static int compare(void *state, size_t left, size_t right, int column) {
    const SqsMessage *one = message_at(state, left);
    const SqsMessage *other = message_at(state, right);
    gint64 order = column == BODY ? g_bytes_compare(one->body, other->body)
                                  : number_in(one, column) - number_in(other, column);
    return (order > 0) - (order < 0);
}

static void searched(void *state, size_t row, GString *out) {
    message_append_searchable(out, message_at(state, row));
}

static const TableType table_type = {
    .columns = columns,
    .cell = cell,
    .key = key,
    .compare = compare,
    .searched = searched,
    .noun = "message",
    .marks = true,
};

static void reload(void *state) {
    Messages *list = state;
    Peek *peek = list->view.desk->peek;
    g_autoptr(GPtrArray) before = list->messages;
    list->messages = list->receiver ? peek_messages(peek) : peek_remaining(peek, before);
    list->previewed = NULL;
    table_reload(list->table, list->messages->len);
    desk_note_input(list->view.desk);
}

/* Those that the filter lets through, in the table's order. */
static GPtrArray *shown_messages(Messages *list) {
    GPtrArray *shown = message_list_new();
    for (size_t i = 0; i < table_shown_count(list->table); i++) {
        g_ptr_array_add(shown, sqs_message_ref(message_at(list, table_shown_row(list->table, i))));
    }
    return shown;
}

static int compare_rows(const void *left, const void *right) {
    return (*(const size_t *)left > *(const size_t *)right) -
           (*(const size_t *)left < *(const size_t *)right);
}

static GPtrArray *chosen(void *state, char **condition) {
    Messages *list = state;
    g_autoptr(GArray) rows = table_chosen(list->table);
    /* In the queue's order, whatever the table's, which a FIFO group depends on. */
    g_array_sort(rows, compare_rows);
    GPtrArray *messages = message_list_new();
    for (guint i = 0; i < rows->len; i++) {
        g_ptr_array_add(messages,
                        sqs_message_ref(message_at(list, g_array_index(rows, size_t, i))));
    }
    *condition = g_strdup(list->condition);
    return messages;
}

static bool has_choice(void *state) {
    return table_selected(((Messages *)state)->table) >= 0;
}

static void view(void *state) {
    Messages *list = state;
    g_autoptr(GPtrArray) shown = shown_messages(list);
    guint index = 0;
    if (g_ptr_array_find(shown, message_at(list, (size_t)table_selected(list->table)), &index)) {
        message_viewer_open(list->view.desk, shown, index);
    }
}

static void group(void *state) {
    Messages *list = state;
    g_autoptr(GPtrArray) shown = shown_messages(list);
    g_autoptr(GPtrArray) in_order = peek_remaining(list->view.desk->peek, shown);
    groups_ask(&list->view, in_order, list->condition);
}

typedef struct {
    GPtrArray *messages;
    char *where;
    GPtrArray *matching;
    Untested untested;
} Search;

static bool search(G_GNUC_UNUSED Task *task, void *data, G_GNUC_UNUSED GCancellable *cancellable,
                   GError **error) {
    Search *query = data;
    query->matching = selection_sift(query->messages, query->where, &query->untested, error);
    return query->matching != NULL;
}

static void show_matching(void *state, void *data, const GError *error) {
    Messages *list = state;
    const Search *query = data;
    g_autofree char *condition = conditions_join(list->condition, query->where);
    if (error) {
        ui_toast_error(error);
    } else if (query->matching->len == 0) {
        ui_toast(ROLE_WARNING, "No message matches %s", query->where);
    } else {
        messages_open_some(list->view.desk, query->where, query->matching, condition);
    }
    if (query->untested.cause) {
        g_autofree char *count = text_plural(query->untested.count, "message");
        ui_toast(ROLE_WARNING, "%s%s left out, because %s",
                 query->matching->len ? "" : "No match. ", count, query->untested.cause->message);
    }
}

static void search_free(void *data) {
    Search *query = data;
    g_ptr_array_unref(query->messages);
    g_free(query->where);
    g_clear_error(&query->untested.cause);
    g_clear_pointer(&query->matching, g_ptr_array_unref);
    g_free(query);
}

static const TaskType search_task = {.work = search, .done = show_matching, .free = search_free};

static void start_search(void *state, const char *where) {
    Messages *list = state;
    Search query = {.messages = g_ptr_array_ref(list->messages), .where = g_strdup(where)};
    task_start(list->view.screen, &search_task, g_memdup2(&query, sizeof query));
}

static bool check_condition(G_GNUC_UNUSED void *state, const char *text, GError **error) {
    g_autoptr(GPtrArray) nothing = message_list_new();
    g_autoptr(GPtrArray) matching = selection_where(nothing, text, error);
    return matching != NULL;
}

static void ask_for_condition(void *state) {
    dialog_prompt(&(Prompt){.title = "Where",
                            .text = "List the messages that match a condition.",
                            .placeholder = "$.amount > 100 && $.country == 'DE'",
                            .check = check_condition,
                            .entered = start_search,
                            .state = state});
}

static bool has_started(void *state) {
    const Messages *list = state;
    return list->receiver == NULL || receiver_has_started(list->receiver);
}

static bool has_not_started(void *state) {
    return !has_started(state);
}

static bool is_scanning(void *state) {
    const Messages *list = state;
    return list->receiver && list->view.desk->scanning;
}

static bool can_receive_more(void *state) {
    return ((Messages *)state)->receiver && has_started(state) && !is_scanning(state);
}

static const char *needs_cost(void *state) {
    return receiver_obstacle(((Messages *)state)->receiver);
}

static void receive_some(void *state) {
    receiver_start(((Messages *)state)->receiver, PEEK_FIRST_MESSAGES);
}

static void receive_all(void *state) {
    receiver_start(((Messages *)state)->receiver, 0);
}

static void stop_receiving(void *state) {
    receiver_stop(((Messages *)state)->receiver);
}

static const Action actions[] = {
    {"Enter", "receive 100", "Receive and hold the first hundred messages.", receive_some,
     needs_cost, .shown = has_not_started},
    {"a", "receive all", "Receive and hold every message.", receive_all, needs_cost,
     .shown = has_not_started},
    {"s", "stop", "Stop receiving, and keep what has come.", stop_receiving, .shown = is_scanning},
    {"Enter", "view", "Show the whole message.", view, desk_needs_choice, .shown = has_started},
    {"b", "group by", "Count the listed messages by a JSON path or an attribute.", group,
     desk_needs_choice, .shown = has_started},
    {"w", "where", "List the messages that match a condition.", ask_for_condition,
     desk_needs_choice, .shown = has_started},
    DESK_ACTIONS(has_started),
    {"n", NULL, "Receive a hundred more.", receive_some, .shown = can_receive_more},
    {"a", NULL, "Receive all that are not held yet.", receive_all, .shown = can_receive_more},
    {0},
};

static void draw_preview(Messages *list, Rect area) {
    const SqsMessage *message = message_at(list, (size_t)table_selected(list->table));
    if (message != list->previewed) {
        list->previewed = message;
        viewer_clear(list->preview);
        viewer_scroll_to(list->preview, 0);
        message_describe(list->preview, message, true);
    }
    viewer_draw(list->preview, area, "Message", false);
}

static void draw(void *state, Rect area) {
    Messages *list = state;
    if (!has_started(list)) {
        receiver_draw_cost(list->receiver, area);
        return;
    }
    desk_draw_status(list->view.desk, &area);
    if (area.width >= PREVIEW_WIDTH && has_choice(list)) {
        draw_preview(list, rect_cut_right(&area, MAX(area.width * 2 / 5, 50)));
    }
    if (list->messages->len > 0) {
        table_draw(list->table, area, list->title, true);
    } else if (is_scanning(list)) {
        draw_loading(draw_box(area, list->title, true), "Waiting for messages");
    } else {
        draw_empty(draw_box(area, list->title, true), "No messages",
                   list->receiver ? "Press a to look again, or Esc to go back."
                                  : "Press Esc to go back.");
    }
}

static bool input(void *state, const Input *event) {
    Messages *list = state;
    desk_note_input(list->view.desk);
    return list->messages->len > 0 &&
           (table_input(list->table, event) ||
            (input_is_mouse(event) && viewer_input(list->preview, event)));
}

static void messages_free(void *state) {
    Messages *list = state;
    if (list->receiver) {
        receiver_free(list->receiver);
    }
    table_free(list->table);
    viewer_free(list->preview);
    g_ptr_array_unref(list->messages);
    g_free(list->title);
    g_free(list->condition);
    g_free(list);
}

static const ScreenType messages_screen = {
    .title = "Messages",
    .actions = actions,
    .draw = draw,
    .input = input,
    .resume = reload,
    .free = messages_free,
};

/* Takes the list. */
static Messages *push_list(Session *session, const char *title, GPtrArray *messages) {
    Messages *list = g_new0(Messages, 1);
    list->title = g_strdup(title);
    list->messages = messages;
    list->preview = viewer_new();
    list->table = table_new(&table_type, list);
    table_reload(list->table, messages->len);
    list->view = (DeskView){screen_push(&messages_screen, list, session), NULL, chosen, has_choice};
    return list;
}

void messages_open(Session *session, const char *url) {
    Messages *list = push_list(session, sqs_queue_name(url), message_list_new());
    list->receiver = receiver_new(&list->view, url, reload);
    desk_watch(&list->view);
}

void messages_open_some(Desk *desk, const char *title, GPtrArray *messages, const char *condition) {
    Messages *list = push_list(NULL, title, g_ptr_array_ref(messages));
    list->view.desk = desk;
    list->condition = g_strdup(condition);
    screen_set_title(list->view.screen, "%s", title);
    desk_watch(&list->view);
}
