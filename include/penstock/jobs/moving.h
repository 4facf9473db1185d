/* Copying or moving a file or a folder to a target of its own, by renaming where that will do. */
#pragma once

#include "penstock/service/transfer.h"

/* A file or a folder, by its slash. */
void moving_add(Transfer *transfer, const Location *source, const Location *target);
/* Whether a rename is worth trying first: it is for a move within this machine. */
bool moving_may_rename(TransferAction action, const Location *from, const Location *to);
/* True when it was renamed. Otherwise it has been added to the transfer, which moves it or says why
 * it cannot. */
bool moving_rename_or_add(Transfer *transfer, const Location *source, const Location *target,
                          GCancellable *cancellable);
