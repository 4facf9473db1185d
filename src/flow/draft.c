#include "penstock/flow/draft.h"

#include "penstock/base/files.h"
#include "penstock/base/text.h"
#include "penstock/flow/comparison.h"
#include "penstock/flow/saved.h"

#include <glib/gstdio.h>

enum {
    MOST_UNDOS = 200,
    STASH_VERSION = 1
};

struct FlowDraft {
    const StepType *const *types;
    char *file;
    char *stash;
    Json *original;
    GQueue earlier; /* of documents, the latest first */
    GQueue undone;
    Flow *flow; /* holds the present document */
    bool changed;
};

static void show(FlowDraft *draft, const Json *document) {
    g_autoptr(Flow) before = draft->flow;
    draft->flow = flow_new(document, &(FlowContext){.types = draft->types, .path = draft->file});
    draft->changed = !values_are_identical(document, draft->original);
}

static FlowDraft *start(const Json *original, const char *file, const StepType *const *types) {
    FlowDraft *draft = g_new(FlowDraft, 1);
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *name = g_strdup_printf(SAVED_STASH_FOLDER "/%s.json", id);
    *draft = (FlowDraft){.types = types,
                         .file = file ? g_canonicalize_filename(file, NULL) : NULL,
                         .stash = files_state_path(name),
                         .original = json_copy(original)};
    show(draft, original);
    return draft;
}

FlowDraft *draft_new(const Json *document, const StepType *const *types) {
    g_autoptr(Json) empty = json_new_object();
    json_add_integer(empty, "version", FLOW_VERSION);
    return start(document ? document : empty, NULL, types);
}

FlowDraft *draft_open(const char *file, const StepType *const *types, GError **error) {
    g_autoptr(Json) document = flow_document_load(file, error);
    return document ? start(document, file, types) : NULL;
}

void draft_free(FlowDraft *draft) {
    if (draft) {
        g_queue_clear_full(&draft->earlier, (GDestroyNotify)json_free);
        g_queue_clear_full(&draft->undone, (GDestroyNotify)json_free);
        flow_free(draft->flow);
        json_free(draft->original);
        g_free(draft->file);
        g_free(draft->stash);
        g_free(draft);
    }
}

const Json *draft_document(const FlowDraft *draft) {
    return flow_document(draft->flow);
}

const Flow *draft_flow(const FlowDraft *draft) {
    return draft->flow;
}

const char *draft_file(const FlowDraft *draft) {
    return draft->file;
}

bool draft_is_changed(const FlowDraft *draft) {
    return draft->changed;
}

void draft_change(FlowDraft *draft, Json *document) {
    if (!values_are_identical(document, draft_document(draft))) {
        g_queue_clear_full(&draft->undone, (GDestroyNotify)json_free);
        g_queue_push_head(&draft->earlier, json_copy(draft_document(draft)));
        if (draft->earlier.length > MOST_UNDOS) {
            json_free(g_queue_pop_tail(&draft->earlier));
        }
        show(draft, document);
    }
    json_free(document);
}

bool draft_can_undo(const FlowDraft *draft) {
    return draft->earlier.length > 0;
}

bool draft_can_redo(const FlowDraft *draft) {
    return draft->undone.length > 0;
}

static void travel(FlowDraft *draft, GQueue *from, GQueue *to) {
    g_autoptr(Json) document = g_queue_pop_head(from);
    if (document) {
        g_queue_push_head(to, json_copy(draft_document(draft)));
        show(draft, document);
    }
}

void draft_undo(FlowDraft *draft) {
    travel(draft, &draft->earlier, &draft->undone);
}

void draft_redo(FlowDraft *draft) {
    travel(draft, &draft->undone, &draft->earlier);
}

static void note_saved(FlowDraft *draft, const Json *document) {
    json_free(draft->original);
    draft->original = json_copy(document);
    show(draft, draft->original);
    draft_forget(draft);
}

bool draft_save(FlowDraft *draft, bool overwrite, GError **error) {
    bool exists = g_file_test(draft->file, G_FILE_TEST_EXISTS);
    if (exists && !draft->changed) {
        return true;
    }
    g_autoptr(Json) there = exists ? flow_document_load(draft->file, error) : NULL;
    if (exists && there == NULL) {
        return false;
    }
    if (there && !overwrite && !values_are_identical(there, draft->original)) {
        return fail(error, ERROR_CONFLICT, "%s has been changed since it was opened", draft->file);
    }
    if (!saved_flow_write(draft->file, draft_document(draft), error)) {
        return false;
    }
    note_saved(draft, draft_document(draft));
    return true;
}

static void give_name(void *document, void *name) {
    saved_flow_set_name(document, name);
}

bool draft_save_as(FlowDraft *draft, const char *name, GError **error) {
    g_autofree char *file = saved_flow_new_path(name, error);
    if (file == NULL) {
        return false;
    }
    g_autofree char *own_name = saved_flow_name(file);
    g_autoptr(Json) document = json_copy(draft_document(draft));
    saved_flow_set_name(document, own_name);
    if (!saved_flow_write(file, document, error)) {
        return false;
    }
    /* Undoing an edit must not bring back another flow's name, and with it that flow's progress. */
    g_queue_foreach(&draft->earlier, give_name, own_name);
    g_queue_foreach(&draft->undone, give_name, own_name);
    g_free(draft->file);
    draft->file = g_steal_pointer(&file);
    note_saved(draft, document);
    return true;
}

bool draft_stash(FlowDraft *draft, GError **error) {
    if (!draft->changed) {
        draft_forget(draft);
        return true;
    }
    g_autoptr(Json) stash = json_new_object();
    json_add_integer(stash, "version", STASH_VERSION);
    json_add_string(stash, "file", draft->file);
    json_add(stash, "original", json_copy(draft->original));
    json_add(stash, "flow", json_copy(draft_document(draft)));
    return flow_document_save(draft->stash, stash, error);
}

void draft_forget(FlowDraft *draft) {
    g_unlink(draft->stash);
}

FlowDraft *draft_recover(const char *stash, const StepType *const *types, GError **error) {
    g_autoptr(Json) kept = flow_document_load(stash, error);
    if (kept == NULL) {
        return NULL;
    }
    if (json_type(json_get(kept, "flow")) != JSON_OBJECT ||
        json_type(json_get(kept, "original")) != JSON_OBJECT) {
        fail(error, ERROR_INVALID, "%s does not hold a flow's unsaved changes", stash);
        return NULL;
    }
    FlowDraft *draft = start(json_get(kept, "original"), json_get_string(kept, "file"), types);
    g_free(draft->stash);
    draft->stash = g_strdup(stash);
    draft_change(draft, json_copy(json_get(kept, "flow")));
    return draft;
}
