#include "penstock/jobs/queue_job.h"

#define WHERE_FIELD                                                                                \
    {                                                                                              \
        .name = "where", .label = "Only where", .type = FIELD_CONDITION,                           \
        .offset = offsetof(QueueJobSettings, where),                                               \
        .help = "Only the messages that match, such as $.error == 'timeout'."                      \
    }

#define PACE_FIELDS                                                                                \
    {.name = "rate",                                                                               \
     .label = "Messages a second",                                                                 \
     .type = FIELD_NUMBER,                                                                         \
     .offset = offsetof(QueueJobSettings, rate),                                                   \
     .maximum = 1000000,                                                                           \
     .help = "At most this many a second; otherwise as fast as they go."},                         \
    {                                                                                              \
        .name = "limit", .label = "At most", .type = FIELD_INTEGER,                                \
        .offset = offsetof(QueueJobSettings, limit), .minimum = 1, .maximum = G_MAXINT32,          \
        .help = "Stop after this many messages."                                                   \
    }

#define GROUP_FIELD                                                                                \
    {                                                                                              \
        .name = "group", .label = "FIFO group", .type = FIELD_TEMPLATE,                            \
        .offset = offsetof(QueueJobSettings, group), .advanced = true,                             \
        .help = "A group in place of each message's own, such as ${$.customer}."                   \
    }

#define FLOW_FIELD                                                                                 \
    {                                                                                              \
        .name = "as_flow", .label = "As a flow", .type = FIELD_BOOLEAN,                            \
        .offset = offsetof(QueueJobSettings, as_flow),                                             \
        .help = "Run nothing, and give the job as a flow to edit, step through or save."           \
    }

const Field queue_move_fields[] = {
    {.name = "to",
     .label = "To queue",
     .type = FIELD_QUEUE,
     .required = true,
     .offset = offsetof(QueueJobSettings, to),
     .help = "Name, URL or ARN of the destination."},
    {.name = "to_connection",
     .label = "On connection",
     .type = FIELD_CONNECTION,
     .offset = offsetof(QueueJobSettings, to_connection),
     .help = "The destination's connection, when it is another."},
    PACE_FIELDS,
    WHERE_FIELD,
    GROUP_FIELD,
    FLOW_FIELD,
    {0},
};

const Field queue_redrive_fields[] = {
    PACE_FIELDS,
    WHERE_FIELD,
    {.name = "move_task",
     .label = "Leave it to SQS",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(QueueJobSettings, move_task),
     .help = "Use SQS's own move task, which takes every message, at up to 500 a second."},
    FLOW_FIELD,
    {0},
};

const Field queue_export_fields[] = {
    {.name = "file",
     .label = "File",
     .type = FIELD_FILE,
     .required = true,
     .offset = offsetof(QueueJobSettings, file),
     .help = "JSON Lines, with attributes and FIFO ids."},
    {.name = "delete",
     .label = "Delete from the queue",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(QueueJobSettings, remove),
     .help = "Delete each message once it is safely in the file."},
    {.name = "append",
     .label = "Append",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(QueueJobSettings, append),
     .help = "Add to an earlier export."},
    PACE_FIELDS,
    WHERE_FIELD,
    FLOW_FIELD,
    {0},
};

const Field queue_import_fields[] = {
    {.name = "file",
     .label = "File",
     .type = FIELD_FILE,
     .required = true,
     .offset = offsetof(QueueJobSettings, file),
     .help = "A file that an export wrote."},
    PACE_FIELDS,
    WHERE_FIELD,
    GROUP_FIELD,
    {.name = "reset",
     .label = "Start afresh",
     .type = FIELD_BOOLEAN,
     .advanced = true,
     .offset = offsetof(QueueJobSettings, reset),
     .help = "Also send what an unfinished import of this file has sent."},
    FLOW_FIELD,
    {0},
};

const Field queue_discard_fields[] = {
    PACE_FIELDS,
    WHERE_FIELD,
    FLOW_FIELD,
    {0},
};

const Field queue_apply_fields[] = {
    {.name = "file",
     .label = "Flow",
     .type = FIELD_FILE,
     .offset = offsetof(QueueJobSettings, file),
     .help = "A saved flow that polls this queue. These messages go through its steps."},
    PACE_FIELDS,
    {0},
};

static const Field draft_fields[] = {FLOW_FIELD, {0}};

const QueueJobType queue_job_types[] = {
    [QUEUE_MOVE] = {"move", queue_move_fields, "sent, then deleted from the source"},
    [QUEUE_COPY] = {"copy", queue_move_fields, "sent, and still at the source"},
    [QUEUE_REDRIVE] = {"redrive", queue_redrive_fields, "sent back, then deleted here"},
    [QUEUE_EXPORT] = {"export", queue_export_fields, "written, and still in the queue"},
    [QUEUE_IMPORT] = {"import", queue_import_fields, "sent"},
    [QUEUE_DISCARD] = {"discard", queue_discard_fields, "deleted"},
    [QUEUE_APPLY] = {"apply", queue_apply_fields, "went through every step"},
    [QUEUE_DRAFT] = {"fix", draft_fields, NULL},
};
