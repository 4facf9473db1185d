/* The commands that receive a queue's messages, or fill it from a file. */
#include "groups.h"
#include "penstock/jobs/queue_job.h"
#include "penstock/jobs/selection.h"
#include "penstock/service/archive.h"
#include "run_flow.h"

#include <unistd.h>

enum {

    EXCERPT_CHARACTERS = 100
};

typedef struct {
    gint64 limit;
    bool all;
    char *where;
    char *search;
    char *group_by;
} PeekFlags;

static const Field peek_fields[] = {
    {.name = "limit",
     .type = FIELD_INTEGER,
     .offset = offsetof(PeekFlags, limit),
     .minimum = 1,
     .maximum = PEEK_MOST_MESSAGES,
     .help = "Receive at most this many: 100, unless searching or grouping."},
    {.name = "all",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(PeekFlags, all),
     .help = "Receive every message."},
    {.name = "where",
     .type = FIELD_CONDITION,
     .offset = offsetof(PeekFlags, where),
     .help = "Show only the messages that match this condition."},
    {.name = "search",
     .offset = offsetof(PeekFlags, search),
     .help = "Show only the messages that hold this text."},
    {.name = "group_by",
     .offset = offsetof(PeekFlags, group_by),
     .help = "Count the messages by a JSON path or an attribute."},
    {0},
};

static void print_messages(const Invocation *invocation, const GPtrArray *messages) {
    g_autoptr(TextTable) table = text_table_new(CHOICES("SENT", ">RECEIVES", "ID", "BODY"));
    for (guint i = 0; i < messages->len; i++) {
        const SqsMessage *message = messages->pdata[i];
        if (invocation->global.json) {
            g_autoptr(Json) record = archive_record(message);
            cli_print_json(record);
            continue;
        }
        g_autofree char *sent = text_time(message_sent_time(message));
        g_autofree char *receives = text_count(message_receive_count(message));
        g_autofree char *body =
            message_excerpt(message, isatty(STDOUT_FILENO) ? EXCERPT_CHARACTERS : G_MAXSIZE);
        text_table_add(table, CHOICES(sent, receives, message->id, body));
    }
    if (!invocation->global.json && messages->len > 0) {
        text_table_print(table);
    }
}

static void print_groups(const Invocation *invocation, const GPtrArray *groups, const char *key) {
    g_autoptr(TextTable) table = text_table_new(CHOICES(">COUNT", key));
    for (guint i = 0; i < groups->len; i++) {
        const MessageGroup *group = groups->pdata[i];
        if (invocation->global.json) {
            g_autoptr(Json) object = json_new_object();
            if (group->literal) {
                json_add(object, "value", json_parse(group->literal, -1, NULL));
            }
            json_add_integer(object, "count", group->messages->len);
            cli_print_json(object);
        } else {
            g_autofree char *count = text_count(group->messages->len);
            text_table_add(table, CHOICES(count, group->value ? group->value : "(none)"));
        }
    }
    if (!invocation->global.json && groups->len > 0) {
        text_table_print(table);
    }
}

static bool show(const Invocation *invocation, const GPtrArray *received, GError **error) {
    const PeekFlags *flags = invocation->settings;
    g_autoptr(GPtrArray) found = messages_search(received, flags->search);
    g_autoptr(GPtrArray) shown =
        flags->where ? selection_where(found, flags->where, error) : g_ptr_array_ref(found);
    g_autoptr(GPtrArray) groups =
        shown && flags->group_by ? messages_group(shown, flags->group_by, error) : NULL;
    if (groups) {
        print_groups(invocation, groups, flags->group_by);
    } else if (shown && flags->group_by == NULL) {
        print_messages(invocation, shown);
    } else {
        return false;
    }
    return true;
}

static bool accept_cost(Invocation *invocation, Session *session, const char *url, GError **error) {
    g_autoptr(ReceiveCost) cost = queue_receive_cost(session, url, invocation->cancellable, error);
    if (cost) {
        cli_notice("%s", cost->text);
    }
    return cost && (!cost->risky || cli_confirm(invocation, "Receive the messages anyway?", error));
}

static bool peek_queue(Invocation *invocation, GError **error) {
    const PeekFlags *flags = invocation->settings;
    /* Showing nothing finds a mistyped path or condition before it has cost a receive. */
    g_autoptr(GPtrArray) nothing = message_list_new();
    Session *session = show(invocation, nothing, error) ? cli_session(invocation, error) : NULL;
    g_autofree char *url =
        session ? queue_url(session, invocation->operands[0], invocation->cancellable, error)
                : NULL;
    if (url == NULL || !accept_cost(invocation, session, url, error)) {
        return false;
    }
    bool whole = flags->all || flags->where || flags->search || flags->group_by;
    gint64 limit = flags->limit > 0 || whole ? flags->limit : PEEK_FIRST_MESSAGES;
    g_autoptr(Peek) peek = peek_new(session, url);
    bool scanned = peek_scan(peek, limit, invocation->cancellable, error);
    PeekStatus status = peek_status(peek);
    g_autofree char *caveat = peek_caveat(peek);
    /* Before printing, which a pager could hold up for any time. */
    peek_release(peek);
    g_autoptr(GPtrArray) messages = peek_messages(peek);
    bool shown = show(invocation, messages, scanned ? error : NULL);
    g_autofree char *summary = peek_summary(&status);
    bool more = !whole && flags->limit == 0 && !status.exhausted && status.seen < status.depth;
    if (scanned || status.seen > 0) {
        cli_notice("%s%s.%s%s%s", summary, status.seen > 0 ? ", now released" : "",
                   more ? " Add --all to see the rest." : "", caveat ? " " : "",
                   caveat ? caveat : "");
    }
    return scanned && shown &&
           !g_cancellable_set_error_if_cancelled(invocation->cancellable, error);
}

static bool run_move_task(Invocation *invocation, QueueJob *job, GError **error) {
    gint64 moved = queue_job_run_task(job, NULL, NULL, invocation->cancellable, error);
    g_autofree char *count = text_plural(moved, "message");
    if (moved >= 0 && invocation->global.json) {
        g_autoptr(Json) object = json_new_object();
        json_add_integer(object, "ApproximateNumberOfMessagesMoved", moved);
        cli_print_json(object);
    } else if (moved >= 0) {
        cli_notice("SQS moved about %s.", count);
    }
    return moved >= 0;
}

/* A second operand is the value of the job's first field. */
static bool run_job(Invocation *invocation, QueueJobKind kind, GError **error) {
    g_autoptr(Pairs) values = pairs_new();
    PAIRS_FOR_EACH (flag, invocation->flags) {
        pairs_set(values, flag->name, flag->value);
    }
    pairs_add(values, queue_job_types[kind].fields[0].name, invocation->operands[1]);
    Session *session = cli_session(invocation, error);
    g_autoptr(QueueJob) job =
        session ? queue_job_new(kind, session, invocation->operands[0], values, error) : NULL;
    if (job == NULL || !queue_job_prepare(job, invocation->cancellable, error)) {
        return false;
    }
    const QueueJobPlan *plan = queue_job_plan(job);
    if (((const QueueJobSettings *)invocation->settings)->as_flow) {
        g_autoptr(Json) document = queue_job_document(job);
        cli_print_indented(document, 0);
        return true;
    }
    if (plan->notice) {
        cli_notice("%s", plan->notice);
    }
    if (plan->question && !cli_confirm(invocation, plan->question, error)) {
        return false;
    }
    if (plan->move_task) {
        return run_move_task(invocation, job, error);
    }
    Flow *flow = queue_job_flow(job, error);
    return flow && cli_run_flow(invocation, flow, queue_job_options(job), error);
}

static bool move(Invocation *invocation, GError **error) {
    return run_job(invocation, QUEUE_MOVE, error);
}

static bool copy(Invocation *invocation, GError **error) {
    return run_job(invocation, QUEUE_COPY, error);
}

static bool redrive(Invocation *invocation, GError **error) {
    return run_job(invocation, QUEUE_REDRIVE, error);
}

static bool export(Invocation *invocation, GError **error) {
    return run_job(invocation, QUEUE_EXPORT, error);
}

static bool import(Invocation *invocation, GError **error) {
    return run_job(invocation, QUEUE_IMPORT, error);
}

static bool discard(Invocation *invocation, GError **error) {
    return run_job(invocation, QUEUE_DISCARD, error);
}

const Command queue_job_commands[] = {
    {.name = "queue peek",
     .operands = "QUEUE",
     .summary = "Show, search or count messages, then release them",
     .details = "Each message is received once, which raises its receive count. With --json the "
                "lines are those of an export.",
     .example = "penstock queue peek orders-dlq --group-by '$.error'",
     .fields = peek_fields,
     .settings_size = sizeof(PeekFlags),
     .run = peek_queue},
    {.name = "queue move",
     .operands = "FROM TO",
     .summary = "Move messages to another queue",
     .details = "Attributes and FIFO groups are kept. A message is deleted only once the "
                "destination has confirmed it.",
     .example =
         "penstock queue move orders-dlq orders --where \"\\$.error == 'timeout'\" --rate 20",
     .fields = queue_move_fields + 1,
     .settings_size = sizeof(QueueJobSettings),
     .run = move},
    {.name = "queue copy",
     .operands = "FROM TO",
     .summary = "Copy messages to another queue",
     .example = "penstock -c prod queue copy orders-dlq orders --to-connection staging --limit 5",
     .fields = queue_move_fields + 1,
     .settings_size = sizeof(QueueJobSettings),
     .run = copy},
    {.name = "queue redrive",
     .operands = "DLQ",
     .summary = "Send dead letters back to where they came from",
     .example = "penstock queue redrive orders-dlq --rate 20",
     .fields = queue_redrive_fields,
     .settings_size = sizeof(QueueJobSettings),
     .run = redrive},
    {.name = "queue export",
     .operands = "QUEUE FILE",
     .summary = "Write messages to a JSON Lines file",
     .details =
         "The messages stay in the queue unless --delete is given. A FILE of - is standard output.",
     .example = "penstock queue export orders-dlq dead-letters.jsonl --delete",
     .fields = queue_export_fields + 1,
     .settings_size = sizeof(QueueJobSettings),
     .run = export},
    {.name = "queue import",
     .operands = "QUEUE FILE",
     .summary = "Send the messages of an export",
     .details = "The whole file is checked before anything is sent. A FILE of - is standard input, "
                "which is checked as it comes. An unfinished import of a file carries on where it "
                "stopped.",
     .example = "penstock queue import orders dead-letters.jsonl --rate 100",
     .fields = queue_import_fields + 1,
     .settings_size = sizeof(QueueJobSettings),
     .run = import},
    {.name = "queue discard",
     .operands = "QUEUE",
     .summary = "Delete the messages that match a condition",
     .example = "penstock queue discard orders-dlq --where '$.test == true' --yes",
     .fields = queue_discard_fields,
     .settings_size = sizeof(QueueJobSettings),
     .run = discard},
    {0},
};
