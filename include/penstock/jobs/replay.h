/* Sending S3 events for objects that exist already, as a flow that carries on where it stopped. */
#pragma once

#include "penstock/flow/run.h"
#include "penstock/steps/replayed.h"

typedef struct {
    ReplayWindow window;
    char *queue;
    char *topic;
    char *to_connection;
    double rate;
    bool reset;
    bool dry_run;
} ReplaySettings;

/* The functions below take values of these fields. */
extern const Field replay_fields[];

typedef struct {
    gint64 count;
    gint64 bytes;
    gint64 oldest; /* Unix seconds */
    gint64 newest;
    gint64 duration_ms; /* at the chosen rate; 0 without one */
    Json *sample;       /* the first event; NULL when there is none */
} ReplayPreview;

/* Lists the objects, and sends nothing. It needs no queue or topic yet. */
ReplayPreview *replay_preview(Session *session, const char *bucket, const Pairs *values,
                              GCancellable *cancellable, GError **error);
void replay_preview_free(ReplayPreview *preview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplayPreview, replay_preview_free)
/* "120 objects, 3.4 MiB, written from ... to ..." */
char *replay_preview_text(const ReplayPreview *preview);

/* The replay as a flow document, for saving or opening in the wizard. */
Json *replay_document(const char *bucket, const Pairs *values, GError **error);
/* The same, compiled, with the options to give run_new(). Add an observer to them. */
Flow *replay_flow(Session *session, const char *bucket, const Pairs *values, RunOptions *options,
                  GError **error);
