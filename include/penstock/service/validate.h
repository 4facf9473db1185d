/* Tries a connection out, saved or not, with calls that change nothing. */
#pragma once

#include "penstock/service/session.h"

typedef enum {
    CHECK_WAITING,
    CHECK_RUNNING,
    CHECK_PASSED,
    CHECK_WARNING,  /* it works, but there is something to know */
    CHECK_UNTESTED, /* no verdict, and the detail says why */
    CHECK_FAILED,
} CheckState;

const char *check_state_name(CheckState state);

typedef struct {
    const char *name;  /* "reach", "clock", "identity", "s3", ... */
    const char *title; /* for people */
    CheckState state;
    const char *cause; /* of a failure or a warning: "wrong secret". One of a fixed set, or NULL. */
    char *detail;
    char *fix; /* NULL when there is nothing to do */
} Check;

/* A finished check as a line of text, and a second for its fix. */
char *check_describe(const Check *check);

enum {
    MOST_CHECKS = 9
};

typedef struct {
    Check checks[MOST_CHECKS];
    size_t count;

} Checklist;

Checklist *checklist_copy(const Checklist *checklist);
void checklist_free(Checklist *checklist);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checklist, checklist_free)

/* The first check that failed, or NULL. */
const Check *checklist_failure(const Checklist *checklist);
/* A finished checklist in a sentence or two: the verdict, and what was left untested. */
char *checklist_summary(const Checklist *checklist);

/* Called on the validating thread as each check starts. */
typedef void (*ChecklistChanged)(const Checklist *checklist, void *data);

/* A connection that does not work is a checklist with a failure; only cancellation is an error. */
Checklist *validate_session(Session *session, ChecklistChanged changed, void *data,
                            GCancellable *cancellable, GError **error);
