/* Topics, with the subscriptions of the selected one below them. */
#include "change.h"

#include "screens.h"
#include "topics.h"

enum {
    SETTLE_MS = 120,
    LABEL_WIDTH = 21
};

static const Column topic_columns[] = {
    {"Topic", 24, .flex = 1},
    {"ARN", 40, .flex = 2, .drop = 1},
    {0},
};

static Role topic_cell(void *state, size_t row, int column, GString *out) {
    const char *arn = ((Topics *)state)->arns[row];
    g_string_append(out, column == 0 ? sns_topic_name(arn) : arn);
    return column == 0 ? ROLE_TEXT : ROLE_MUTED;
}

static void topic_name(void *state, size_t row, GString *out) {
    topic_cell(state, row, 0, out);
}

static const TableType topic_table = {
    .columns = topic_columns,
    .cell = topic_cell,
    .searched = topic_name,
    .noun = "topic",
    .advice = "Press n to create one, or check the connection's region.",
};

enum {
    SUBSCRIBER,
    PROTOCOL,
    DELIVERY,
    FILTER
};

static const Column subscription_columns[] = {
    [SUBSCRIBER] = {"Subscriber", 18, .flex = 1},
    [PROTOCOL] = {"Protocol", 8, .flex = 0},
    [DELIVERY] = {"Delivery", 11, .drop = 1},
    [FILTER] = {"Filter", 24, .flex = 2},
    {0},
};

static const Subscription *subscription_at(const Topics *topics, size_t row) {
    return topics->info->subscriptions->pdata[row];
}

static Role subscription_cell(void *state, size_t row, int column, GString *out) {
    const Subscription *subscription = subscription_at(state, row);
    g_autofree char *filter = subscription_filter_text(subscription);
    const char *texts[] = {[SUBSCRIBER] = subscription_target(subscription),
                           [PROTOCOL] = subscription->protocol,
                           [DELIVERY] = subscription_delivery(subscription),
                           [FILTER] = filter};
    g_string_append(out, texts[column]);
    if (column == SUBSCRIBER) {
        return g_str_equal(subscription->protocol, "sqs") ? ROLE_ACCENT : ROLE_TEXT;
    }
    if (column == FILTER && strchr(filter, '{')) {
        return ROLE_TEXT;
    }
    return column == DELIVERY && subscription->attributes == NULL ? ROLE_WARNING : ROLE_MUTED;
}

static void subscription_key(void *state, size_t row, GString *out) {
    g_string_append(out, subscription_at(state, row)->endpoint);
}

static const TableType subscription_table = {
    .columns = subscription_columns,
    .cell = subscription_cell,
    .key = subscription_key,
    .noun = "subscription",
    .advice = "What is published here goes nowhere. Press s to subscribe a queue.",
};

const char *topics_selected(const Topics *topics) {
    gssize row = table_selected(topics->list);
    return row < 0 ? NULL : topics->arns[row];
}

const Subscription *topics_selected_subscription(const Topics *topics) {
    gssize row = topics->info ? table_selected(topics->subscriptions) : -1;
    return row < 0 ? NULL : subscription_at(topics, (size_t)row);
}

typedef struct {
    Session *session;
    char *arn; /* NULL for the list */
    GStrv arns;
    TopicInfo *info;
} Fetch;

static bool fetch_one_or_all(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable,
                             GError **error) {
    Fetch *fetch = data;
    if (fetch->arn) {
        fetch->info = topic_inspect(fetch->session, fetch->arn, cancellable, error);
    } else {
        fetch->arns = topic_list(fetch->session, cancellable, error);
    }
    return fetch->info || fetch->arns;
}

static void fetch_free(void *data) {
    Fetch *fetch = data;
    session_unref(fetch->session);
    g_free(fetch->arn);
    g_strfreev(fetch->arns);
    topic_info_free(fetch->info);
    g_free(fetch);
}

static void start_fetch(Topics *topics, const TaskType *type, const char *arn) {
    Fetch fetch = {.session = session_ref(screen_session(topics->screen)), .arn = g_strdup(arn)};
    task_start(topics->screen, type, g_memdup2(&fetch, sizeof fetch));
}

static void inspected(void *state, void *data, const GError *error) {
    Topics *topics = state;
    g_autoptr(TopicInfo) before = topics->info;
    topics->info = g_steal_pointer(&((Fetch *)data)->info);
    error = error ? error : topics->info->error;
    table_reload(topics->subscriptions, error ? 0 : topics->info->subscriptions->len);
    if (error) {
        table_set_error(topics->subscriptions, error, NULL);
    }
}

static const TaskType inspect_task = {
    .work = fetch_one_or_all, .done = inspected, .free = fetch_free};

static void inspect_selected(void *state) {
    Topics *topics = state;
    if (topics->shown) {
        start_fetch(topics, &inspect_task, topics->shown);
    }
}

/* Holding an arrow key down must not send a request for every topic that it passes. */
static void follow_selection(Topics *topics) {
    const char *arn = topics_selected(topics);
    if (text_equal(arn, topics->shown)) {
        return;
    }
    g_free(topics->shown);
    topics->shown = g_strdup(arn);
    task_cancel(topics->screen, &inspect_task);
    table_reset(topics->subscriptions);
    g_clear_pointer(&topics->info, topic_info_free);
    table_set_loading(topics->subscriptions, arn != NULL);
    screen_after(topics->screen, SETTLE_MS, inspect_selected);
}

static void listed(void *state, void *data, const GError *error) {
    Topics *topics = state;
    const char *own = session_connection(screen_session(topics->screen))->topic;
    g_auto(GStrv) before = NULL;
    if (error_is(error, ERROR_DENIED) && own) {
        before = topics->arns;
        topics->arns = g_strdupv((char *[]){(char *)own, NULL});
    } else if (error) {
        table_set_error(topics->list, error, "Press Ctrl-R to try again.");
        return;
    } else {
        before = topics->arns;
        topics->arns = g_steal_pointer(&((Fetch *)data)->arns);
    }
    table_reload(topics->list, g_strv_length(topics->arns));
    inspect_selected(topics);
}

static const TaskType list_task = {.work = fetch_one_or_all, .done = listed, .free = fetch_free};

void topics_refresh(void *state) {
    start_fetch(state, &list_task, NULL);
}

static void add_documents(Viewer *viewer, const Pairs *attributes, const char *const *names) {
    for (; *names; names += 2) {
        const char *text = pairs_get(attributes, names[0]);
        if (!text_is_empty(text)) {
            viewer_add_heading(viewer, names[1]);
            viewer_add_data(viewer, text, strlen(text), VIEW_JSON);
        }
    }
}

static void show_details(void *state) {
    const Topics *topics = state;
    const Subscription *subscription = topics->below ? topics_selected_subscription(topics) : NULL;
    Viewer *viewer = viewer_new();
    g_autoptr(Pairs) lines =
        subscription ? subscription_describe(subscription) : topic_describe(topics->info);
    PAIRS_FOR_EACH (line, lines) {
        viewer_add_labelled(viewer, LABEL_WIDTH, line->name, ROLE_TEXT, line->value);
    }
    add_documents(viewer, subscription ? subscription->attributes : topics->info->attributes,
                  CHOICES("FilterPolicy", "Filter policy", "RedrivePolicy", "Redrive policy",
                          "Policy", "Access policy", "DeliveryPolicy", "Delivery policy"));
    dialog_view(subscription ? subscription_target(subscription) : topics->info->name, viewer);
}

static void switch_pane(void *state) {
    Topics *topics = state;
    topics->below = !topics->below;
}

static void open_queue(void *state) {
    const Topics *topics = state;
    queue_inspector_open(screen_session(topics->screen),
                         topics_selected_subscription(topics)->endpoint);
}

static void publish(void *state) {
    const Topics *topics = state;
    composer_open(topics->screen,
                  &(Composition){.target = topics_selected(topics), .to_topic = true});
}

static bool is_below(void *state) {
    return ((Topics *)state)->below;
}

static bool is_above(void *state) {
    return !is_below(state);
}

static const char *needs_topic(void *state) {
    return topics_selected(state) ? NULL : "there is no topic to act on";
}

static const char *needs_attributes(void *state) {
    return ((Topics *)state)->info ? NULL : "the topic's attributes have not been read";
}

static const char *needs_queue(void *state) {
    const Subscription *subscription = topics_selected_subscription(state);
    return subscription && g_str_equal(subscription->protocol, "sqs") ? NULL
                                                                      : "no queue is selected";
}

static const char *needs_confirmed(void *state) {
    const Subscription *subscription = topics_selected_subscription(state);
    return subscription && subscription->arn ? NULL : "no confirmed subscription is selected";
}

static const Action actions[] = {
    {"Enter Tab", "subscriptions", "Go to the topic's subscriptions.", switch_pane, needs_topic,
     .shown = is_above},
    {"Enter", "queue", "Inspect the subscribed queue.", open_queue, needs_queue, .shown = is_below},
    {"Tab Esc", "topics", "Go back to the topics.", switch_pane, .shown = is_below},
    {"p", "publish", "Write a message and publish it.", publish, needs_topic, .writes = true},
    {"s", "subscribe", "Subscribe a queue, and let the topic send to it.", topics_subscribe,
     needs_topic, .writes = true},
    {"i", "details", "Show the attributes and policies.", show_details,
     .disabled = needs_attributes},
    {"n", "new", "Create a topic.", topics_create, .writes = true},
    {"D Del", "delete", "Delete the topic.", topics_delete, needs_topic, is_above, .writes = true},
    {"D Del", "unsubscribe", "End the subscription.", topics_unsubscribe, needs_confirmed, is_below,
     .writes = true},
    {"Ctrl-R", "refresh", "Read the topics and subscriptions again.", .run = topics_refresh},
    {0},
};

static void draw(void *state, Rect area) {
    Topics *topics = state;
    /* Here, because the table also moves its selection between keys, while it filters. */
    follow_selection(topics);
    topics->below &= topics->shown != NULL;
    topics->lower = topics->shown ? rect_cut_bottom(&area, area.height / 2) : (Rect){0};
    table_draw(topics->list, area, "Topics", !topics->below);
    if (topics->shown) {
        g_autofree char *title =
            g_strconcat("Subscriptions of ", sns_topic_name(topics->shown), NULL);
        table_draw(topics->subscriptions, topics->lower, title, topics->below);
    }
}

static bool input(void *state, const Input *event) {
    Topics *topics = state;
    if (input_is_mouse(event)) {
        topics->below = rect_contains(topics->lower, event->x, event->y);
    }
    bool used = table_input(topics->below ? topics->subscriptions : topics->list, event);
    follow_selection(topics);
    return used;
}

static void topics_free(void *state) {
    Topics *topics = state;
    table_free(topics->list);
    table_free(topics->subscriptions);
    g_strfreev(topics->arns);
    g_free(topics->shown);
    topic_info_free(topics->info);
    g_free(topics);
}

static const ScreenType topics_screen = {
    .title = "Topics", .actions = actions, .draw = draw, .input = input, .free = topics_free};

void topics_open_at(Session *session, const char *topic) {
    Topics *topics = g_new0(Topics, 1);
    topics->list = table_new(&topic_table, topics);
    topics->subscriptions = table_new(&subscription_table, topics);
    topics->screen = screen_push(&topics_screen, topics, session);
    table_set_loading(topics->list, true);
    if (topic) {
        table_select_key(topics->list, sns_topic_name(topic));
    }
    topics_refresh(topics);
}

void topics_open(Session *session) {
    topics_open_at(session, NULL);
}
