#include "screens.h"

void bucket_browser_open(G_GNUC_UNUSED Session *session, G_GNUC_UNUSED const char *location) {
    dialog_message("Buckets", "This screen is not built yet.");
}
