#include "screens.h"

void replay_open(G_GNUC_UNUSED Session *session, G_GNUC_UNUSED const char *bucket,
                 G_GNUC_UNUSED const char *prefix) {
    dialog_message("Replay", "This screen is not built yet.");
}
