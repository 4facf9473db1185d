/* The screens and dialogs about one file or object. Each copies its arguments. */
#pragma once

#include "penstock/service/location.h"
#include "penstock/service/preview.h"
#include "penstock/tui/tui.h"

/* `session` is for the header, and for a flow that is started from a local file. */
void preview_open(Session *session, const Location *file);
void object_details_open(const Location *object);
/* Of one object, or of everything below a folder. Copies are offered to `destination`; `changed` is
 * called after a restore or an undelete. */
void versions_open(const Location *location, const Location *destination, Handler changed,
                   void *state);
/* A bucket's notification rules. A new one starts with the folder as its prefix. */
void notify_open(const Location *folder);

void object_ask_link(Screen *screen, const Location *object);
void object_ask_unarchive(Screen *screen, const Location *object);
/* `preview` may be NULL. */
void object_start_flow(Session *session, const Location *file, const Preview *preview);
