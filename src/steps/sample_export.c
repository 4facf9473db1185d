#include "penstock/steps/sample_export.h"

#include "penstock/service/archive.h"
#include "penstock/steps/sqs_headers.h"

static bool take_first(SqsMessage *message, G_GNUC_UNUSED gint64 line, void *first,
                       GError **error) {
    *(Message **)first = sqs_to_flow_message(message, true);
    return fail(error, ERROR_FAILED, "one is enough");
}

Message *sample_from_export(const char *path, GCancellable *cancellable, GError **error) {
    Message *first = NULL;
    g_autoptr(GError) cause = NULL;
    if (archive_read(path, take_first, &first, cancellable, &cause)) {
        fail(error, ERROR_INVALID, "%s holds no message", path);
    } else if (first == NULL) {
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return first;
}
