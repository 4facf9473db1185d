#include "object_screens.h"

void notify_open(G_GNUC_UNUSED const Location *folder) {
    dialog_message("Notifications", "This screen is not built yet.");
}
