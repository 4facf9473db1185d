#include "stack.h"

#include "penstock/base/files.h"
#include "penstock/base/stream.h"
#include "penstock/base/text.h"

enum {
    LARGEST_TEXT = 16 * 1024 * 1024
};

typedef struct {
    Screen *screen;
    char *folder; /* of its own, so that the editor's backup files go too */
    char *path;
    bool ended_in_newline;
    void (*edited)(void *state, const char *text);
    void *state;
} Editing;

static void editing_free(Editing *editing) {
    if (editing->folder) {
        files_remove_tree(editing->folder);
    }
    g_rc_box_release(editing->screen);
    g_free(editing->folder);
    g_free(editing->path);
    g_free(editing);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Editing, editing_free)

static const char *editor_command(void) {
    const char *command = g_getenv("VISUAL");
    command = text_is_empty(command) ? g_getenv("EDITOR") : command;
    return text_is_empty(command) ? "vi" : command;
}

static char *read_back(const Editing *editing, GError **error) {
    g_autoptr(Reader) reader = reader_new_file(editing->path, error);
    g_autoptr(GBytes) bytes = reader ? reader_read_all(reader, LARGEST_TEXT, NULL, error) : NULL;
    if (bytes == NULL) {
        return NULL;
    }
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    if (size > 0 && !g_utf8_validate_len(text, size, NULL)) {
        fail(error, ERROR_INVALID, "it saved something other than UTF-8 text");
        return NULL;
    }
    /* Editors end the last line, which would change a message's body. */
    bool added_newline = size > 0 && text[size - 1] == '\n' && !editing->ended_in_newline;
    return size > 0 ? g_strndup(text, size - added_newline) : g_strdup("");
}

static void on_editor_exit(GObject *child, GAsyncResult *result, void *data) {
    g_autoptr(Editing) editing = data;
    g_autoptr(GError) error = NULL;
    loop_reclaim_terminal();
    bool succeeded = g_subprocess_wait_check_finish(G_SUBPROCESS(child), result, &error);
    g_autofree char *text = succeeded ? read_back(editing, &error) : NULL;
    if (text == NULL) {
        ui_toast(ROLE_ERROR, "Nothing was changed: the editor '%s' failed (%s). Check $EDITOR.",
                 editor_command(), error->message);
    } else if (!editing->screen->closed) {
        editing->edited(editing->state, text);
    }
}

void ui_edit_externally(const char *text, const char *suffix,
                        void (*edited)(void *state, const char *text), void *state) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Editing) editing = g_new(Editing, 1);
    *editing = (Editing){
        .screen = g_rc_box_acquire(screen_top()),
        .folder = g_dir_make_tmp("penstock-XXXXXX", &error),
        .ended_in_newline = g_str_has_suffix(text, "\n"),
        .edited = edited,
        .state = state,
    };
    editing->path = g_strconcat(editing->folder, "/text", suffix, NULL);
    if (error || !g_file_set_contents_full(editing->path, text, -1, 0, 0600, &error)) {
        ui_toast_error(error);
        return;
    }
    /* The variable may hold arguments, so a shell reads it; the path stays an argument. */
    g_autofree char *script = g_strconcat(editor_command(), " \"$1\"", NULL);
    loop_lend_terminal();
    g_autoptr(GSubprocess) child =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_INHERIT, &error, "/bin/sh", "-c", script, "sh",
                         editing->path, NULL);
    if (child == NULL) {
        loop_reclaim_terminal();
        ui_toast_error(error);
        return;
    }
    g_subprocess_wait_check_async(child, NULL, on_editor_exit, g_steal_pointer(&editing));
}
