/* Reading, searching and counting received messages. Lists hold SqsMessage. */
#pragma once

#include "penstock/aws/s3_event.h"
#include "penstock/aws/sqs.h"

/* An empty list that unrefs what it holds. */
GPtrArray *message_list_new(void);

/* Unix seconds; 0 when the server does not say. */
gint64 message_sent_time(const SqsMessage *message);
gint64 message_receive_count(const SqsMessage *message);
/* What its author wrote: the message inside an SNS envelope, or else the body. `envelope`
 * (optional) gets the envelope without that message, or NULL. */
char *message_content(const SqsMessage *message, Json **envelope);
/* The start of the content, on one line. */
char *message_excerpt(const SqsMessage *message, size_t most_characters);
/* NULL unless it announces at least one object. */
S3Event *message_s3_event(const SqsMessage *message);
/* "ObjectCreated:Put s3://bucket/key" for such a message; otherwise NULL. */
char *message_event_line(const SqsMessage *message);
/* Appends all that a search looks at. */
void message_append_searchable(GString *out, const SqsMessage *message);
/* Whether the body, the id, the FIFO group or an attribute holds `text`, in any letter case. */
bool message_mentions(const SqsMessage *message, const char *text);

/* Those that mention `text`; all of them for NULL. */
GPtrArray *messages_search(const GPtrArray *messages, const char *text);

typedef struct {
    char *value;   /* as plain text; NULL for the messages that have none */
    char *literal; /* the same as JSON */
    GPtrArray *messages;
} MessageGroup;

/* A list of MessageGroup, the largest first. `key` is a JSON path, which also looks inside an SNS
 * envelope, or the name of a message attribute or system attribute. */
GPtrArray *messages_group(const GPtrArray *messages, const char *key, GError **error);
/* The keys that sort these messages into a few groups, the likeliest first, each with some of its
 * values. */
Pairs *messages_suggest_keys(const GPtrArray *messages);

/* A body for an editor. With `readable`, it comes out of its SNS envelope and compact JSON is
 * indented; message_from_edit() undoes both. `original` is NULL there for a new message. */
char *message_for_edit(const SqsMessage *message, bool readable);
char *message_from_edit(const SqsMessage *original, bool readable, const char *text);
