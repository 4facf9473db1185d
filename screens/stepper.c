#include "screens.h"

void stepper_open(G_GNUC_UNUSED Session *session, G_GNUC_UNUSED const Json *document,
                  G_GNUC_UNUSED const char *path, G_GNUC_UNUSED const Pairs *variables,
                  G_GNUC_UNUSED const Message *sample) {
    dialog_message("Stepper", "This screen is not built yet.");
}
