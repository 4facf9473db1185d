#include "penstock/jobs/selection.h"

#include "penstock/data/condition.h"
#include "penstock/steps/sqs_headers.h"

GPtrArray *selection_sift(const GPtrArray *messages, const char *where, Untested *untested,
                          GError **error) {
    g_autoptr(Condition) condition = condition_compile(where, NULL, error);
    g_autoptr(GPtrArray) matching = condition ? message_list_new() : NULL;
    for (guint i = 0; condition && i < messages->len; i++) {
        g_autoptr(Message) message = sqs_to_flow_message(messages->pdata[i], true);
        Scope scope = message_scope(message);
        bool matches = false;
        if (!condition_test(condition, &scope, &matches,
                            untested->cause ? NULL : &untested->cause)) {
            untested->count++;
        } else if (matches) {
            g_ptr_array_add(matching, sqs_message_ref(messages->pdata[i]));
        }
    }
    return g_steal_pointer(&matching);
}

GPtrArray *selection_where(const GPtrArray *messages, const char *where, GError **error) {
    Untested untested = {0};
    g_autoptr(GPtrArray) matching = selection_sift(messages, where, &untested, error);
    if (untested.cause) {
        g_propagate_error(error, untested.cause);
        return NULL;
    }
    return g_steal_pointer(&matching);
}

static bool picks_exactly(const char *where, const GPtrArray *all, const GPtrArray *chosen) {
    g_autoptr(GPtrArray) picked = selection_where(all, where, NULL);
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < chosen->len; i++) {
        g_hash_table_add(wanted, ((SqsMessage *)chosen->pdata[i])->id);
    }
    bool same = picked && picked->len == chosen->len;
    for (guint i = 0; same && i < picked->len; i++) {
        same = g_hash_table_contains(wanted, ((SqsMessage *)picked->pdata[i])->id);
    }
    return same;
}

char *selection_condition(const GPtrArray *all, const GPtrArray *chosen, const char *wanted) {
    if (wanted && picks_exactly(wanted, all, chosen)) {
        return g_strdup(wanted);
    }
    g_autoptr(GString) ids = g_string_new(NULL);
    for (guint i = 0; i < chosen->len; i++) {
        g_string_append_printf(ids, "%s%s", i > 0 ? " " : "", ((SqsMessage *)chosen->pdata[i])->id);
    }
    GString *condition = g_string_new(chosen->len == 1 ? "sqsMessageId == " : "");
    json_append_quoted(condition, ids->str, ids->len);
    g_string_append(condition, chosen->len == 1 ? "" : " contains sqsMessageId");
    return g_string_free(condition, FALSE);
}

char *selection_group_condition(const MessageGroup *group, const char *key) {
    const SqsMessage *first = group->messages->pdata[0];
    const char *prefix = *key == '$'                     ? ""
                         : pairs_get(first->system, key) ? SQS_SYSTEM_HEADER_PREFIX
                                                         : SQS_ATTRIBUTE_HEADER_PREFIX;
    return group->literal ? g_strconcat(prefix, key, " == ", group->literal, NULL)
                          : g_strconcat("!", prefix, key, NULL);
}
