#include "screens.h"

void transfers_open(void) {
    dialog_message("Transfers", "This screen is not built yet.");
}
