/* A flow that is being edited: its document, what it was before each change, and its file. */
#pragma once

#include "penstock/flow/flow.h"

typedef struct FlowDraft FlowDraft;

/* One that has no file yet. A NULL document is an empty flow. */
FlowDraft *draft_new(const Json *document, const StepType *const *types);
FlowDraft *draft_open(const char *file, const StepType *const *types, GError **error);
void draft_free(FlowDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FlowDraft, draft_free)

/* Both last until the next change. */
const Json *draft_document(const FlowDraft *draft);
const Flow *draft_flow(const FlowDraft *draft);
/* NULL until it has been saved. */
const char *draft_file(const FlowDraft *draft);
/* Whether it differs from its file, or from what it started as. */
bool draft_is_changed(const FlowDraft *draft);

/* Takes the document. One that is the same as before is no change to undo. */
void draft_change(FlowDraft *draft, Json *document);
bool draft_can_undo(const FlowDraft *draft);
bool draft_can_redo(const FlowDraft *draft);
void draft_undo(FlowDraft *draft);
void draft_redo(FlowDraft *draft);

/* To its own file, which is left untouched when nothing has changed. ERROR_CONFLICT when someone
 * else has changed the file meanwhile, unless `overwrite`. */
bool draft_save(FlowDraft *draft, bool overwrite, GError **error);
/* To a new file, under a name or path as for saved_flow_new_path(). The flow takes that name. */
bool draft_save_as(FlowDraft *draft, const char *name, GError **error);

/* Keeps unsaved changes in the state folder, where saved_flows_list() finds them if the program
 * ends first. Saving or draft_forget() removes them. */
bool draft_stash(FlowDraft *draft, GError **error);
void draft_forget(FlowDraft *draft);
FlowDraft *draft_recover(const char *stash, const StepType *const *types, GError **error);
