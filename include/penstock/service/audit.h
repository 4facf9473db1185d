/* The local log of operator actions that change something: one JSON line each, in audit.jsonl. */
#pragma once

#include "penstock/service/session.h"

/* `action` is spelled as its command: "queue purge". `session` is NULL for a local change, and
 * `outcome` is NULL on success. Never pass a secret or a message body. */
void audit_record(const Session *session, const char *action, const char *resource,
                  const GError *outcome);
