#include "screens.h"

void flows_open(G_GNUC_UNUSED Session *session) {
    dialog_message("Flows", "This screen is not built yet.");
}
