#include "screens.h"

void trace_open(G_GNUC_UNUSED Session *session, G_GNUC_UNUSED const char *bucket,
                G_GNUC_UNUSED const char *key) {
    dialog_message("Trace", "This screen is not built yet.");
}
