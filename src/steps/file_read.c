#include "steps.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILES_PER_POLL = 64
};

typedef struct {
    char *path;
    GPtrArray *files; /* listed once, so that a run has an end */
    guint next;
} State;

static const Field fields[] = {
    {.name = "path",
     .label = "Path",
     .type = FIELD_FILE,
     .required = true,
     .offset = offsetof(State, path),
     .help = "A file, a folder (read with its subfolders), or - for standard input."},
    {0},
};

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static bool list_folder(const char *folder, GPtrArray *files, GError **error) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, versionsort);
    bool listed = count >= 0 || fail_errno(error, "cannot list %s", folder);
    for (int i = 0; i < count; i++) {
        g_autofree char *path = g_build_filename(folder, entries[i]->d_name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            g_ptr_array_add(files, g_steal_pointer(&path));
        } else if (g_file_test(path, G_FILE_TEST_IS_DIR) &&
                   !g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
            listed = listed && list_folder(path, files, error);
        }
        free(entries[i]);
    }
    free(entries);
    return listed;
}

static bool list_files(State *state, GError **error) {
    state->files = g_ptr_array_new_with_free_func(g_free);
    struct stat status = {0};
    if (!g_str_equal(state->path, "-") && stat(state->path, &status) != 0) {
        return fail_errno(error, "cannot read %s", state->path);
    }
    if (S_ISDIR(status.st_mode)) {
        return list_folder(state->path, state->files, error);
    }
    g_ptr_array_add(state->files, g_strdup(state->path));
    return true;
}

typedef struct {
    char *path;
    bool once; /* a pipe, where a second reading would silently miss the start */
    bool opened;
} Content;

static Reader *open_content(void *data, G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    Content *content = data;
    if (content->once && content->opened) {
        fail(error, ERROR_FAILED, "a pipe can be read only once; save it to a file first");
        return NULL;
    }
    content->opened = true;
    return reader_new_file(content->path, error);
}

static void free_content(void *data) {
    g_free(((Content *)data)->path);
    g_free(data);
}

static bool is_standard_output(const struct stat *file) {
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev &&
           output.st_ino == file->st_ino;
}

static bool add_file(Poll *poll, const char *path, GError **error) {
    bool standard = g_str_equal(path, "-");
    struct stat status;
    bool regular = !standard && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    if (regular && is_standard_output(&status)) {
        return fail(error, ERROR_USAGE, "%s is both read by this flow and its output", path);
    }
    gint64 size = regular ? status.st_size : -1;
    g_autofree char *name = standard ? g_strdup("stdin") : g_filename_display_basename(path);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *id = regular ? g_strdup_printf("%s\n%ld\n%ld.%09ld", absolute, (long)size,
                                                    status.st_mtim.tv_sec, status.st_mtim.tv_nsec)
                                  : g_uuid_string_random();
    Content *content = g_new(Content, 1);
    *content = (Content){.path = g_strdup(path), .once = !regular};
    Message *message = message_new(body_new_stream(open_content, content, free_content, size));
    message_mark_file(message, name, path, size);
    const char *label = standard ? "standard input" : path;
    poll_add(poll, &(SourceItem){.message = message, .id = id, .label = label});
    return true;
}

static PollResult poll_files(Step *step, Poll *poll, GError **error) {
    State *state = step_state(step);
    if (state->files == NULL && !list_files(state, error)) {
        return POLL_FAILED;
    }
    for (int room = MIN(poll_wanted(poll), FILES_PER_POLL);
         room > 0 && state->next < state->files->len; room--) {
        if (!add_file(poll, state->files->pdata[state->next++], error)) {
            return POLL_FAILED;
        }
    }
    return state->next < state->files->len ? POLL_MORE : POLL_ENDED;
}

static void close_files(Step *step) {
    State *state = step_state(step);
    g_clear_pointer(&state->files, g_ptr_array_unref);
}

const StepType file_read_step = {
    .name = "file.read",
    .summary = "Read a local file, a folder or standard input",
    .fields = fields,
    .state_size = sizeof(State),
    .close = close_files,
    .source = &(const SourceType){.lanes = 1, .finite = true, .poll = poll_files},
};
