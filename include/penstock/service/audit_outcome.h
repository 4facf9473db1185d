#pragma once

#include "penstock/service/audit.h"

/* Ends an action: records it, and hands `outcome` (NULL on success) on to `error`. */
static inline bool audit_outcome(const Session *session, const char *action, const char *resource,
                                 GError *outcome, GError **error) {
    audit_record(session, action, resource, outcome);
    if (outcome) {
        g_propagate_error(error, outcome);
    }
    return outcome == NULL;
}
