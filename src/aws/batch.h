/* Matching a batch reply to its entries, whose ids are their positions. */
#pragma once

#include "penstock/aws/message.h"

/* The result for an id in the reply; NULL for one that we never sent or have already seen. */
EntryResult *batch_result_for(const char *id, EntryResult *results, size_t count);
void batch_record_failure(EntryResult *result, const char *code, const char *message,
                          bool sender_fault);
/* Fails every entry that the reply did not mention. Successes must have set message_id. */
void batch_fail_unmentioned(EntryResult *results, size_t count);
