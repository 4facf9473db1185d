/* A message in a flow: a body, headers, and perhaps further named parts. It belongs to one thread,
 * and a step may change the one that it is given. */
#pragma once

#include "penstock/data/scope.h"
#include "penstock/flow/body.h"

typedef struct Message Message;

/* Takes the body. */
Message *message_new(Body *body);
/* One of several made from `parent`, whose headers and parts it sees without copying them. Takes
 * the body, and must be freed before the parent. It is not a file, even if the parent is. */
Message *message_new_child(const Message *parent, Body *body);
/* One that stands alone, for keeping after the step returns. */
Message *message_copy(const Message *message);
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

Body *message_body(const Message *message);
void message_set_body(Message *message, Body *body); /* takes it */
/* NULL when there is no such part. */
Body *message_part(const Message *message, const char *name);
void message_set_part(Message *message, const char *name, Body *body); /* takes it */
GStrv message_part_names(const Message *message);

/* Borrowed; NULL when absent. */
const Json *message_header(const Message *message, const char *name);
/* The same for a string or a number's digits. */
const char *message_header_text(const Message *message, const char *name);
void message_set_header(Message *message, const char *name, Json *value); /* takes it */
/* A NULL text sets nothing. */
void message_set_header_text(Message *message, const char *name, const char *text);
/* All of them, as a new object. */
Json *message_headers(const Message *message);
/* Makes `headers`, which it takes, the only ones. */
void message_replace_headers(Message *message, Json *headers);

/* Says that the body is a whole collected file, and sets fileName, filePath, fileSize (unless
 * negative) and collectionTime. The rows that are decoded from it form a collection. */
void message_mark_file(Message *message, const char *name, const char *path, gint64 size);
bool message_is_file(const Message *message);

/* Says that this is a row of a file or a piece of a split: a filter that drops it has handled it,
 * where a whole message that is dropped stays at its source. Children inherit this. */
void message_mark_piece(Message *message);

/* The line or row where a record starts in its file. It reads as the header lineNumber. */
void message_set_line(Message *message, gint64 line);
/* The nearest line number, or 0. */
gint64 message_line(const Message *message);

/* "" for a source item, "3" for its third record, "3.2" for the second piece of that. With the
 * header exchangeId, this is the same each time the same item comes. */
char *message_position(const Message *message);

/* For templates and conditions. Valid while the message is. */
Scope message_scope(Message *message);

/* For saved samples: {"body" | "body_base64" | "record", "headers", "parts", "file"}. */
Json *message_to_json(const Message *message, GError **error);
Message *message_from_json(const Json *saved, GError **error);
