/* A message that an operator writes, for a queue or a topic. */
#pragma once

#include "penstock/aws/message.h"

/* From NULL-ended lines (or NULL) of "name=value" or "name:Type=value". */
Attributes *compose_parse_attributes(const char *const *lines, GError **error);
/* The reverse, one a line. A value with a line break, or that starts with a quote, is written as a
 * JSON string, which the parser reads back. */
char *compose_print_attributes(const Attributes *attributes);

/* Checks `message` for the queue or topic `name`. Where that is FIFO and the message has no
 * deduplication id, it gets a new one, which the caller frees through `made_id`. */
bool compose_finish(Outgoing *message, const char *name, char **made_id, GError **error);
