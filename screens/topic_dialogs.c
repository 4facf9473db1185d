/* Creating and deleting topics and subscriptions. */
#include "change.h"
#include "topics.h"

/* A dialog's topic or subscription is the one that it named, whatever a refresh does behind it. */
typedef struct {
    Topics *topics;
    char *arn;
} Errand;

static void errand_free(void *data) {
    g_free(((Errand *)data)->arn);
    g_free(data);
}

static Errand *errand_new(Topics *topics, const char *arn) {
    Errand *errand = g_memdup2(&(Errand){topics, g_strdup(arn)}, sizeof(Errand));
    screen_keep(topics->screen, errand, errand_free);
    return errand;
}

/* `form` may be NULL. */
static void start(const Errand *errand, char *(*make)(const Change *, GCancellable *, GError **),
                  Form *form) {
    Screen *screen = errand->topics->screen;
    g_autoptr(Pairs) values = form ? form_shown_values(form) : NULL;
    change_start(screen, &(Change){make, screen_session(screen), errand->arn, values, .form = form,
                                   .changed = topics_refresh, .state = errand->topics});
}

static char *create(const Change *change, GCancellable *cancellable, GError **error) {
    const char *name = pairs_get(change->values, "name");
    g_autofree char *arn = topic_create(change->session, name, cancellable, error);
    return arn ? g_strdup_printf("Created %s", name) : NULL;
}

static void press_create(void *errand, Form *form) {
    table_select_key(((Errand *)errand)->topics->list, pairs_get(form_values(form), "name"));
    start(errand, create, form);
}

void topics_create(void *state) {
    static const Field fields[] = {
        {.name = "name",
         .label = "Name",
         .required = true,
         .help = "A name that ends in .fifo makes a FIFO topic."},
        {0},
    };
    static const Button buttons[] = {{"Create", press_create, false}, {0}};
    form_open("New topic", &(FormType){.fields = fields, .buttons = buttons}, NULL,
              errand_new(state, NULL));
}

static char *delete_topic(const Change *change, GCancellable *cancellable, GError **error) {
    return topic_delete(change->session, change->target, cancellable, error)
               ? g_strdup_printf("Deleted %s", sns_topic_name(change->target))
               : NULL;
}

static void start_delete(void *errand) {
    start(errand, delete_topic, NULL);
}

void topics_delete(void *state) {
    const char *arn = topics_selected(state);
    g_autofree char *text =
        g_strdup_printf("Deleting %s also ends all its subscriptions.", sns_topic_name(arn));
    dialog_confirm_name("Delete", text, sns_topic_name(arn), start_delete, errand_new(state, arn));
}

static char *subscribe(const Change *change, GCancellable *cancellable, GError **error) {
    SubscribeSettings settings = {0};
    g_autofree char *note = NULL;
    g_autofree char *arn = fields_apply(subscribe_fields, change->values, &settings, error)
                               ? topic_subscribe(change->session, change->target, settings.queue,
                                                 &settings, &note, cancellable, error)
                               : NULL;
    fields_clear(subscribe_fields, &settings);
    return arn ? g_strconcat("Subscribed. ", note, NULL) : NULL;
}

static void press_subscribe(void *errand, Form *form) {
    start(errand, subscribe, form);
}

static void pick(void *errand, Form *form, const Field *field) {
    form_pick_resource(screen_session(((Errand *)errand)->topics->screen), NULL, form, field);
}

void topics_subscribe(void *state) {
    static const Button buttons[] = {{"Subscribe", press_subscribe, false}, {0}};
    const char *arn = topics_selected(state);
    g_autofree char *title = g_strconcat("Subscribe a queue to ", sns_topic_name(arn), NULL);
    FormType type = {.fields = subscribe_fields,
                     .buttons = buttons,
                     .can_pick = form_can_pick_resource,
                     .pick = pick};
    form_open(title, &type, NULL, errand_new(state, arn));
}

static char *unsubscribe(const Change *change, GCancellable *cancellable, GError **error) {
    return topic_unsubscribe(change->session, change->target, cancellable, error)
               ? g_strdup("Unsubscribed")
               : NULL;
}

static void start_unsubscribe(void *errand) {
    start(errand, unsubscribe, NULL);
}

void topics_unsubscribe(void *state) {
    const Subscription *subscription = topics_selected_subscription(state);
    g_autofree char *text =
        g_strdup_printf("Stop delivering from %s to %s?", sns_topic_name(topics_selected(state)),
                        subscription_target(subscription));
    dialog_confirm("Unsubscribe", text, "Unsubscribe", start_unsubscribe,
                   errand_new(state, subscription->arn));
}
