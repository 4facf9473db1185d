#pragma once

#include "mock.h"

/* Sends an SQS or SNS batch on without one of its entries, signed afresh, and reports that entry
 * as the server's own failure. */
void forward_part_of_batch(const MockRequest *request, MockReply *reply, const Server *backend,
                           GRand *random);
