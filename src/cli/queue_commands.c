/* The commands on queues that receive nothing. */
#include "groups.h"
#include "messaging.h"
#include "penstock/service/queues.h"

static void add_row(TextTable *table, const QueueInfo *info) {
    if (info->error) {
        text_table_add(table, CHOICES(info->name, "?", "?", "?", ""));
        return;
    }
    g_autofree char *visible = text_count(info->visible);
    g_autofree char *in_flight = text_count(info->in_flight);
    g_autofree char *delayed = text_count(info->delayed);
    const char *dead_letters = info->dead_letter_arn ? sqs_queue_name(info->dead_letter_arn) : "";
    text_table_add(table, CHOICES(info->name, visible, in_flight, delayed, dead_letters));
}

static bool list(Invocation *invocation, GError **error) {
    Session *session = cli_session(invocation, error);
    g_auto(GStrv) urls =
        session ? queue_list(session, invocation->operands[0], invocation->cancellable, error)
                : NULL;
    if (urls == NULL) {
        return false;
    }
    g_autoptr(GPtrArray) infos =
        queue_survey(session, (const char *const *)urls, invocation->cancellable);
    g_autoptr(TextTable) table =
        text_table_new(CHOICES("QUEUE", ">VISIBLE", ">IN FLIGHT", ">DELAYED", "DEAD LETTERS TO"));
    const GError *unread = NULL;
    for (guint i = 0; i < infos->len; i++) {
        const QueueInfo *info = infos->pdata[i];
        /* SQS goes on listing a deleted queue for up to a minute. */
        if (error_is(info->error, ERROR_MISSING)) {
            continue;
        }
        unread = unread ? unread : info->error;
        if (invocation->global.json) {
            g_autoptr(Json) object = queue_to_json(info);
            cli_print_json(object);
        } else {
            add_row(table, info);
        }
    }
    if (infos->len == 0) {
        cli_notice("No queues found in %s.", session_region(session));
    } else if (!invocation->global.json) {
        text_table_print(table);
    }
    if (unread) {
        g_propagate_error(error, g_error_copy(unread));
    }
    return unread == NULL;
}

static bool inspect(Invocation *invocation, GError **error) {
    Session *session = cli_session(invocation, error);
    g_autoptr(QueueInfo) info = session ? queue_inspect_fully(session, invocation->operands[0],
                                                              invocation->cancellable, error)
                                        : NULL;
    if (info && invocation->global.json) {
        g_autoptr(Json) object = queue_to_json(info);
        cli_print_json(object);
    } else if (info) {
        g_autoptr(Pairs) description = queue_describe(info);
        cli_print_description(description);
        cli_print_policy(pairs_get(info->attributes, "Policy"));
    }
    return info != NULL;
}

static bool send_message(Invocation *invocation, GError **error) {
    return cli_send_message(invocation, queue_send, error);
}

static bool create(Invocation *invocation, GError **error) {
    Session *session = cli_session(invocation, error);
    g_autofree char *url = session ? queue_create(session, invocation->operands[0],
                                                  invocation->flags, invocation->cancellable, error)
                                   : NULL;
    return cli_print_result(invocation, "QueueUrl", url);
}

/* Refuses a read-only connection before any question is asked. */
static Session *writable_session(Invocation *invocation, GError **error) {
    Session *session = cli_session(invocation, error);
    return session && session_check_writable(session, error) ? session : NULL;
}

static bool set(Invocation *invocation, GError **error) {
    if (invocation->flags->count == 0) {
        return fail(error, ERROR_USAGE, "name a setting to change, such as --visibility 2m");
    }
    Session *session = writable_session(invocation, error);
    g_autoptr(QueueInfo) info =
        session ? queue_inspect(session, invocation->operands[0], invocation->cancellable, error)
                : NULL;
    g_autofree char *warning = info ? queue_configure_warning(info, invocation->flags) : NULL;
    return info && (warning == NULL || cli_confirm(invocation, warning, error)) &&
           queue_configure(session, info, invocation->flags, invocation->cancellable, error);
}

/* `question` takes the queue's name and what it holds. */
static Session *confirm_loss(Invocation *invocation, const char *question, GError **error) {
    Session *session = writable_session(invocation, error);
    if (session == NULL || invocation->global.yes) {
        return session;
    }
    g_autoptr(QueueInfo) info =
        queue_inspect(session, invocation->operands[0], invocation->cancellable, error);
    if (info == NULL) {
        return NULL;
    }
    g_autofree char *held = text_plural(queue_total(info), "message");
    g_autofree char *text = g_strdup_printf(question, info->name, held);
    return cli_confirm(invocation, text, error) ? session : NULL;
}

static bool purge(Invocation *invocation, GError **error) {
    Session *session = confirm_loss(invocation, "Purge %s, discarding about %s?", error);
    return session && queue_purge(session, invocation->operands[0], invocation->cancellable, error);
}

static bool delete_queue(Invocation *invocation, GError **error) {
    Session *session = confirm_loss(invocation, "Delete the queue %s, with about %s?", error);
    return session &&
           queue_delete(session, invocation->operands[0], invocation->cancellable, error);
}

const Command queue_commands[] = {
    {.name = "queue list",
     .operands = "[PREFIX]",
     .summary = "List queues with their depths and dead-letter queues",
     .example = "penstock queue list orders",
     .run = list},
    {.name = "queue inspect",
     .operands = "QUEUE",
     .summary = "Show a queue's attributes, without receiving",
     .example = "penstock queue inspect orders",
     .run = inspect},
    {.name = "queue send",
     .operands = "QUEUE BODY",
     .summary = "Send one message",
     .details = "A BODY of - is read from standard input. Prints the message's id.",
     .example = "penstock queue send orders '{\"id\": 7}' --attribute tries:Number=1",
     .fields = queue_send_fields,
     .settings_size = sizeof(SendFlags),
     .run = send_message},
    {.name = "queue create",
     .operands = "QUEUE",
     .summary = "Create a queue",
     .details = "A name that ends in .fifo makes a FIFO queue. Prints its URL.",
     .example = "penstock queue create orders --dead-letter-queue orders-dlq --max-receives 5",
     .fields = queue_setting_fields,
     .settings_size = sizeof(QueueSettings),
     .run = create},
    {.name = "queue set",
     .operands = "QUEUE",
     .summary = "Change a queue's settings",
     .example = "penstock queue set orders --visibility 2m --retention 14d",
     .fields = queue_setting_fields,
     .settings_size = sizeof(QueueSettings),
     .run = set},
    {.name = "queue purge",
     .operands = "QUEUE",
     .summary = "Discard every message in a queue",
     .example = "penstock queue purge orders --yes",
     .run = purge},
    {.name = "queue delete",
     .operands = "QUEUE",
     .summary = "Delete a queue and its messages",
     .example = "penstock queue delete orders --yes",
     .run = delete_queue},
    {0},
};
