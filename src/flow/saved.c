#include "penstock/flow/saved.h"

#include "penstock/aws/config.h"
#include "penstock/base/files.h"
#include "penstock/base/text.h"
#include "penstock/flow/cases.h"
#include "penstock/flow/place.h"
#include "penstock/service/audit_outcome.h"

#include <glib/gstdio.h>
#include <stdlib.h>

#define FOLDER "flows"
#define SUFFIX ".json"

enum {
    LONGEST_NAME = 200
};

char *saved_flow_name(const char *path) {
    char *name = g_path_get_basename(path);
    name[strlen(name) - (g_str_has_suffix(name, SUFFIX) ? strlen(SUFFIX) : 0)] = '\0';
    return name;
}

char *saved_flow_path(const char *file_name) {
    g_autofree char *folder = files_config_path(FOLDER);
    return g_build_filename(folder, file_name, NULL);
}

Pairs *saved_flow_files(void) {
    g_autofree char *path = files_config_path(FOLDER);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    Pairs *files = pairs_new();
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pairs_add(files, name, g_str_has_suffix(name, SUFFIX) ? "" : NULL);
    }
    pairs_sort(files);
    return files;
}

char *saved_flow_find(const char *given) {
    g_autofree char *file_name = g_strconcat(given, SUFFIX, NULL);
    g_autofree char *saved = saved_flow_path(file_name);
    bool is_saved =
        !g_file_test(given, G_FILE_TEST_IS_REGULAR) && g_file_test(saved, G_FILE_TEST_EXISTS);
    return g_strdup(is_saved ? saved : given);
}

char *saved_flow_new_path(const char *name, GError **error) {
    g_autofree char *plain = saved_flow_name(name);
    if (*name == '\0' || *plain == '\0' || *plain == '.' || g_str_has_suffix(name, "/") ||
        strlen(plain) > LONGEST_NAME) {
        fail(error, ERROR_USAGE, "a name has 1 to %d bytes, and does not start with a dot",
             LONGEST_NAME);
        return NULL;
    }
    bool is_path = strchr(name, '/') != NULL;
    g_autofree char *folder = g_path_get_dirname(name);
    g_autofree char *found = is_path ? aws_config_path(folder) : files_config_path(FOLDER);
    g_autofree char *file = g_strconcat(found, "/", plain, SUFFIX, NULL);
    if (g_file_test(file, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK)) {
        fail(error, ERROR_CONFLICT, "there is a flow called %s already", name);
        return NULL;
    }
    return g_canonicalize_filename(file, NULL);
}

char *saved_flow_free_name(const char *wanted) {
    for (int number = 1;; number++) {
        g_autofree char *name = g_strdup_printf(number > 1 ? "%s-%d" : "%s", wanted, number);
        g_autoptr(GError) error = NULL;
        g_free(saved_flow_new_path(name, &error));
        if (!error_is(error, ERROR_CONFLICT)) {
            return g_steal_pointer(&name);
        }
    }
}

/* The queue, topic, bucket or file of a step, or else its type. */
static char *end_name(const Json *document, const Json *step, const StepType *const *types) {
    const StepType *type = step_object_type(types, step);
    const char *text = type && type->fields ? json_get_string(step, type->fields->name) : NULL;
    if (type == NULL || text_is_empty(text) || !(type->connects || json_get(step, "path"))) {
        return g_strdup(type ? type->name : "?");
    }
    g_autofree char *name = flow_show_variables(document, text);
    return g_path_get_basename(g_str_has_prefix(name, "arn:") ? strrchr(name, ':') + 1 : name);
}

static char *join_ends(const Json *document, const StepType *const *types, const char *between) {
    const Json *last = NULL;
    JSON_FOR_EACH (step, json_get(document, "steps")) {
        const StepType *type = step_object_type(types, step);
        last = type && type->destination && step_object_is_enabled(step) ? step : last;
    }
    g_autofree char *from = end_name(document, json_get(document, "source"), types);
    g_autofree char *to = last ? end_name(document, last, types) : NULL;
    return g_strjoin(between, from, to, NULL);
}

char *saved_flow_suggest_name(const Json *document, const StepType *const *types) {
    const char *own = json_get_string(document, "name");
    g_autofree char *name = own ? g_strdup(own) : join_ends(document, types, "-to-");
    g_autoptr(GRegex) odd = g_regex_new("[^\\w-]+", 0, 0, NULL);
    g_auto(GStrv) words = g_regex_split(odd, name, 0);
    g_autofree char *plain = g_strjoinv("-", words);
    return saved_flow_free_name(own || json_get(document, "source") ? plain : "flow");
}

void saved_flow_set_name(Json *document, const char *name) {
    bool is_new = json_get(document, "name") == NULL;
    json_set(document, "name", json_new_string(name));
    /* A name belongs at the top, so whatever came after the version goes round behind it. */
    Json *member = json_first(document);
    while (is_new && !g_str_equal(json_name(member), "name")) {
        Json *next = json_next(member);
        g_autofree char *key = g_strdup(json_name(member));
        if (!g_str_equal(key, "version")) {
            json_add(document, key, json_detach(document, member));
        }
        member = next;
    }
}

static void saved_flow_free(void *data) {
    SavedFlow *saved = data;
    g_free(saved->name);
    g_free(saved->path);
    json_free(saved->document);
    g_free(saved->problem);
    g_free(saved->route);
    g_free(saved);
}

static void read_saved(SavedFlow *saved, const StepType *const *types) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) content = flow_document_load(saved->path, &error);
    const char *file = saved->stashed ? json_get_string(content, "file") : saved->path;
    saved->document = json_copy(saved->stashed ? json_get(content, "flow") : content);
    saved->name = file ? saved_flow_name(file) : saved_flow_suggest_name(saved->document, types);
    saved->route = saved->document ? join_ends(saved->document, types, " → ") : g_strdup("");
    g_autoptr(Flow) flow = flow_new(saved->document, &(FlowContext){.types = types, .path = file});
    saved->problem = error ? g_strdup(error->message) : flow_first_problem(flow);
}

static void add_folder(GPtrArray *flows, const char *folder, bool stashed,
                       const StepType *const *types) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        GStatBuf status;
        if (g_str_has_suffix(name, SUFFIX) && g_stat(path, &status) == 0 &&
            S_ISREG(status.st_mode)) {
            SavedFlow *saved = g_new(SavedFlow, 1);
            *saved = (SavedFlow){
                .path = g_steal_pointer(&path), .stashed = stashed, .modified = status.st_mtime};
            read_saved(saved, types);
            g_ptr_array_add(flows, saved);
        }
    }
}

static int compare_saved(const void *left, const void *right) {
    const SavedFlow *first = *(SavedFlow *const *)left;
    const SavedFlow *second = *(SavedFlow *const *)right;
    return first->stashed != second->stashed ? second->stashed - first->stashed
                                             : strcmp(first->name, second->name);
}

GPtrArray *saved_flows_list(const StepType *const *types) {
    GPtrArray *flows = g_ptr_array_new_with_free_func(saved_flow_free);
    g_autofree char *saved = files_config_path(FOLDER);
    g_autofree char *stashed = files_state_path(SAVED_STASH_FOLDER);
    add_folder(flows, saved, false, types);
    add_folder(flows, stashed, true, types);
    g_ptr_array_sort(flows, compare_saved);
    return flows;
}

static bool write_in_place(const char *path, const Json *document, GError **error) {
    g_autofree char *real = realpath(path, NULL);
    GStatBuf status;
    bool existed = real && g_stat(real, &status) == 0;
    return flow_document_save(existed ? real : path, document, error) &&
           (!existed || g_chmod(real, status.st_mode & ACCESSPERMS) == 0 ||
            fail_errno(error, "keeping the mode of %s", path));
}

bool saved_flow_write(const char *path, const Json *document, GError **error) {
    GError *outcome = NULL;
    write_in_place(path, document, &outcome);
    return audit_outcome(NULL, "flow save", path, outcome, error);
}

/* A flow's test cases go where it goes. */
static bool carry_cases(const char *path, const char *target, bool keep, GError **error) {
    g_autofree char *from_path = flow_cases_path(path);
    g_autofree char *to_path = flow_cases_path(target);
    g_autoptr(GFile) from = g_file_new_for_path(from_path);
    g_autoptr(GFile) to = g_file_new_for_path(to_path);
    return !g_file_test(from_path, G_FILE_TEST_EXISTS) ||
           (keep ? g_file_copy : g_file_move)(from, to, G_FILE_COPY_NONE, NULL, NULL, NULL, error);
}

bool saved_flow_duplicate(const char *path, const char *name, GError **error) {
    g_autofree char *target = saved_flow_new_path(name, error);
    g_autoptr(Json) document = target ? flow_document_load(path, error) : NULL;
    if (document == NULL) {
        return false;
    }
    g_autofree char *own_name = saved_flow_name(target);
    saved_flow_set_name(document, own_name);
    return saved_flow_write(target, document, error) && carry_cases(path, target, true, error);
}

/* A flow with no name of its own goes by its file's. */
static bool pin_name(const char *path, GError **error) {
    g_autoptr(Json) document = flow_document_load(path, NULL);
    if (document == NULL || json_get(document, "name")) {
        return true;
    }
    g_autofree char *name = saved_flow_name(path);
    saved_flow_set_name(document, name);
    return write_in_place(path, document, error);
}

bool saved_flow_rename(const char *path, const char *name, GError **error) {
    g_autofree char *target = saved_flow_new_path(name, error);
    if (target == NULL) {
        return false;
    }
    GError *outcome = NULL;
    if (pin_name(path, &outcome) && g_rename(path, target) != 0) {
        fail_errno(&outcome, "renaming %s", path);
    } else if (outcome == NULL) {
        carry_cases(path, target, false, &outcome);
    }
    g_autofree char *resource = g_strdup_printf("%s to %s", path, target);
    return audit_outcome(NULL, "flow rename", resource, outcome, error);
}

bool saved_flow_delete(const char *path, GError **error) {
    GError *outcome = NULL;
    if (g_unlink(path) != 0) {
        fail_errno(&outcome, "deleting %s", path);
    } else {
        g_autofree char *cases = flow_cases_path(path);
        g_unlink(cases);
    }
    return audit_outcome(NULL, "flow delete", path, outcome, error);
}
