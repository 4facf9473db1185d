#include "screens.h"

void flow_monitor_open(G_GNUC_UNUSED Session *session, G_GNUC_UNUSED const Json *document,
                       G_GNUC_UNUSED const char *path, G_GNUC_UNUSED const Pairs *variables) {
    dialog_message("Monitor", "This screen is not built yet.");
}
