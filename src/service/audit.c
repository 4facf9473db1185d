#include "penstock/service/audit.h"

#include "penstock/base/files.h"
#include "penstock/base/text.h"
#include "penstock/data/json.h"

#include <fcntl.h>
#include <unistd.h>

static char *describe(const Session *session, const char *action, const char *resource,
                      const GError *outcome) {
    g_autoptr(Json) entry = json_new_object();
    g_autofree char *time = text_iso_time(g_get_real_time() / G_USEC_PER_SEC);
    json_add_integer(entry, "version", 1);
    json_add_string(entry, "time", time);
    json_add_string(entry, "user", g_get_user_name());
    json_add_string(entry, "connection", session ? session_name(session) : NULL);
    json_add_string(entry, "action", action);
    json_add_string(entry, "resource", resource);
    json_add_boolean(entry, "ok", outcome == NULL);
    json_add_string(entry, "error", outcome ? outcome->message : NULL);
    g_autofree char *text = json_print(entry);
    return g_strconcat(text, "\n", NULL);
}

/* The action has already happened, so a log that cannot be written must not turn it into a failure
 * that invites a repeat. One appending write keeps the lines of several Penstocks apart. */
void audit_record(const Session *session, const char *action, const char *resource,
                  const GError *outcome) {
    g_autofree char *path = files_state_path("audit.jsonl");
    files_make_parents(path, NULL);
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        return;
    }
    g_autofree char *line = describe(session, action, resource, outcome);
    g_autoptr(Writer) writer = writer_new_descriptor(descriptor, path);
    writer_write(writer, line, strlen(line), NULL, NULL);
    close(descriptor);
}
