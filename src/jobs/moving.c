#include "penstock/jobs/moving.h"

#include "penstock/service/local_rename.h"

void moving_add(Transfer *transfer, const Location *source, const Location *target) {
    (location_is_folder(source) ? transfer_add_folder : transfer_add_file)(transfer, source,
                                                                           target);
}

bool moving_may_rename(TransferAction action, const Location *from, const Location *to) {
    return action == TRANSFER_MOVE && !from->session && !to->session;
}

bool moving_rename_or_add(Transfer *transfer, const Location *source, const Location *target,
                          GCancellable *cancellable) {
    if (!g_cancellable_is_cancelled(cancellable) && local_rename(source, target)) {
        return true;
    }
    if (g_str_equal(location_name(source), location_name(target))) {
        g_autoptr(Location) folder = location_parent(target);
        transfer_add_into(transfer, source, folder);
    } else {
        moving_add(transfer, source, target);
    }
    return false;
}
