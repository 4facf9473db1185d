#pragma once

#include "penstock/flow/message.h"

/* The first message of a file of exported messages, as sqs.poll would give it. Blocks. */
Message *sample_from_export(const char *path, GCancellable *cancellable, GError **error);
