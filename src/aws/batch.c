#include "batch.h"

#include "penstock/aws/client.h"

EntryResult *batch_result_for(const char *id, EntryResult *results, size_t count) {
    guint64 index = 0;
    if (id == NULL || !g_ascii_string_to_unsigned(id, 10, 0, count - 1, &index, NULL)) {
        return NULL;
    }
    return results[index].message_id || results[index].error ? NULL : &results[index];
}

void batch_record_failure(EntryResult *result, const char *code, const char *message,
                          bool sender_fault) {
    if (result) {
        result->error = aws_error_new(code, message, sender_fault ? 400 : 500);
    }
}

void batch_fail_unmentioned(EntryResult *results, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (results[i].message_id == NULL && results[i].error == NULL) {
            fail(&results[i].error, ERROR_RETRY, "the batch reply left this entry out");
        }
    }
}

void entry_results_clear(EntryResult *results, size_t count) {
    for (size_t i = 0; i < count; i++) {
        g_clear_pointer(&results[i].message_id, g_free);
        g_clear_error(&results[i].error);
    }
}
