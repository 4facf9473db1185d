/* The flows that are kept by name in the configuration folder. */
#pragma once

#include "penstock/flow/flow.h"

#define SAVED_STASH_FOLDER "drafts"

typedef struct {
    char *name; /* of its file, without .json */
    char *path;
    bool stashed;    /* unsaved changes, for draft_recover() */
    Json *document;  /* NULL when it cannot be read */
    char *problem;   /* why not, or the first thing that keeps it from running; or NULL */
    char *route;     /* "orders → large-orders" */
    gint64 modified; /* Unix seconds */
} SavedFlow;

/* SavedFlows by name, those with unsaved changes first. */
GPtrArray *saved_flows_list(const StepType *const *types);

/* The names of the saved flows' files, in order, each with "". None is read. */
Pairs *saved_flow_files(void);
/* The path of a file in the flows folder. */
char *saved_flow_path(const char *file_name);
/* The path of a flow given as a file or as the name of a saved one. */
char *saved_flow_find(const char *given);

/* The file for a new flow: `name` in the flows folder, or itself if it has a slash. ERROR_CONFLICT
 * when that is taken. */
char *saved_flow_new_path(const char *name, GError **error);
char *saved_flow_name(const char *path);
/* `wanted`, or the first of wanted-2, wanted-3, ... that is free. */
char *saved_flow_free_name(const char *wanted);
/* "orders-to-shipping" */
char *saved_flow_suggest_name(const Json *document, const StepType *const *types);
void saved_flow_set_name(Json *document, const char *name);

/* As flow_document_save(), but a file that exists keeps its mode and the links to it. */
bool saved_flow_write(const char *path, const Json *document, GError **error);
/* The copy is another flow, with no remembered progress. */
bool saved_flow_duplicate(const char *path, const char *name, GError **error);
/* Renames the file. The flow keeps its own name, by which it remembers what it has delivered. */
bool saved_flow_rename(const char *path, const char *name, GError **error);
bool saved_flow_delete(const char *path, GError **error);
