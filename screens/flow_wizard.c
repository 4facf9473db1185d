#include "screens.h"

void flow_wizard_open_new(G_GNUC_UNUSED Session *session) {
    dialog_message("Wizard", "This screen is not built yet.");
}

void flow_wizard_open_file(G_GNUC_UNUSED Session *session, G_GNUC_UNUSED const char *path) {
    dialog_message("Wizard", "This screen is not built yet.");
}

void flow_wizard_open_document(G_GNUC_UNUSED Session *session, G_GNUC_UNUSED const Json *document,
                               G_GNUC_UNUSED const Message *sample) {
    dialog_message("Wizard", "This screen is not built yet.");
}
