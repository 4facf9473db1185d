/* How each screen is opened. Each function pushes its screen and borrows its arguments. */
#pragma once

#include "penstock/data/json.h"
#include "penstock/flow/message.h"
#include "penstock/service/launch.h"
#include "penstock/tui/tui.h"

/* Runs the screens until the operator quits. */
bool screens_run(const Launch *launch, GError **error);

/* Always the first screen. `session` (or NULL) is the one that the command line chose. Jumps use
 * the top screen's session, so this screen sets its own as the operator chooses. */
void connections_open(Session *session);
void validate_open(Session *session);

void queues_open(Session *session);
/* `queue` is a name, URL or ARN. */
void queue_inspector_open(Session *session, const char *queue);
void topics_open(Session *session);
/* `topic` is the name or ARN of the one to select. */
void topics_open_at(Session *session, const char *topic);
void trace_open(Session *session, const char *bucket, const char *key);
void replay_open(Session *session, const char *bucket, const char *prefix);

/* `location` is "s3://bucket/prefix", or NULL for the connection's bucket or list of buckets. */
void bucket_browser_open(Session *session, const char *location);
void transfers_open(void);

/* A flow's session is the connection of the steps that name none. */
void flows_open(Session *session);
void flow_wizard_open_new(Session *session);
void flow_wizard_open_file(Session *session, const char *path);
/* An unsaved flow. `sample` may be NULL. */
void flow_wizard_open_document(Session *session, const Json *document, const Message *sample);
/* `path` is NULL for an unsaved flow, and `document` is NULL to read it from `path`. `variables`
 * and `sample` may be NULL. */
void stepper_open(Session *session, const Json *document, const char *path, const Pairs *variables,
                  const Message *sample);
void flow_monitor_open(Session *session, const Json *document, const char *path,
                       const Pairs *variables);
