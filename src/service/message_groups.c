#include "penstock/service/message_groups.h"

#include "penstock/base/text.h"
#include "penstock/data/json_path.h"

enum {
    SAMPLE_SIZE = 300,
    SAMPLE_DEPTH = 4,
    MOST_SUGGESTIONS = 50,
    EXAMPLES_LENGTH = 60
};

GPtrArray *message_list_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)sqs_message_unref);
}

gint64 message_sent_time(const SqsMessage *message) {
    return pairs_get_integer(message->system, "SentTimestamp", 0) / 1000;
}

gint64 message_receive_count(const SqsMessage *message) {
    return pairs_get_integer(message->system, "ApproximateReceiveCount", 0);
}

static const char *body_text(const SqsMessage *message) {
    return g_bytes_get_data(message->body, NULL);
}

char *message_content(const SqsMessage *message, Json **envelope) {
    const char *body = body_text(message);
    g_autoptr(Json) document = strstr(body, "\"TopicArn\"") ? json_parse(body, -1, NULL) : NULL;
    const char *inner = sns_envelope_message(document);
    char *content = g_strdup(inner ? inner : body);
    if (envelope) {
        *envelope = inner ? g_steal_pointer(&document) : NULL;
        if (*envelope) {
            json_remove(*envelope, "Message");
        }
    }
    return content;
}

char *message_excerpt(const SqsMessage *message, size_t most_characters) {
    g_autofree char *content = message_content(message, NULL);
    GString *line = g_string_new(NULL);
    size_t count = 0;
    for (const char *at = content; *at && count < most_characters; at = g_utf8_next_char(at)) {
        if (!g_ascii_isspace(*at)) {
            g_string_append_len(line, at, g_utf8_next_char(at) - at);
            count++;
        } else if (line->len > 0 && !g_ascii_isspace(at[1])) {
            g_string_append_c(line, ' ');
            count++;
        }
    }
    return g_string_free(line, FALSE);
}

S3Event *message_s3_event(const SqsMessage *message) {
    /* Most bodies are no event, and need not be parsed to tell. */
    g_autoptr(Json) body =
        strstr(body_text(message), "bucket") ? json_parse_bytes(message->body, NULL) : NULL;
    g_autoptr(S3Event) event = body ? s3_event_parse(body, NULL) : NULL;
    return event && event->records->len > 0 ? g_steal_pointer(&event) : NULL;
}

char *message_event_line(const SqsMessage *message) {
    g_autoptr(S3Event) event = message_s3_event(message);
    GString *line = event ? g_string_new(NULL) : NULL;
    for (guint i = 0; event && i < event->records->len; i++) {
        const S3EventRecord *record = &g_array_index(event->records, S3EventRecord, i);
        g_string_append_printf(line, "%s%s s3://%s/%s", i > 0 ? ", " : "", record->name,
                               record->bucket, record->key);
    }
    return line ? g_string_free(line, FALSE) : NULL;
}

void message_append_searchable(GString *out, const SqsMessage *message) {
    const char *group = pairs_get(message->system, "MessageGroupId");
    /* An envelope escapes the quotes that the operator sees, so its content counts too. */
    g_autofree char *content = message_content(message, NULL);
    g_string_append_printf(out, "%s %s %s", content, message->id ? message->id : "",
                           group ? group : "");
    g_autofree char *event = message_event_line(message);
    if (event) {
        g_string_append_printf(out, " %s", event);
    }
    if (!g_str_equal(content, body_text(message))) {
        g_string_append_printf(out, " %s", body_text(message));
    }
    ATTRIBUTES_FOR_EACH (attribute, message->attributes) {
        g_string_append_printf(out, " %s=%s", attribute->name, attribute->value);
    }
}

bool message_mentions(const SqsMessage *message, const char *text) {
    g_autoptr(GString) all = g_string_new(NULL);
    message_append_searchable(all, message);
    if (g_str_is_ascii(text)) {
        return strcasestr(all->str, text) != NULL;
    }
    g_autofree char *folded_all = g_utf8_casefold(all->str, -1);
    g_autofree char *folded_text = g_utf8_casefold(text, -1);
    return strstr(folded_all, folded_text) != NULL;
}

static bool is_compact_json(const char *text) {
    g_autoptr(Json) parsed = json_parse(text, -1, NULL);
    g_autofree char *compact = parsed ? json_print(parsed) : NULL;
    return text_equal(compact, text);
}

char *message_for_edit(const SqsMessage *message, bool readable) {
    g_autofree char *text =
        readable ? message_content(message, NULL) : g_strdup(body_text(message));
    g_autoptr(Json) parsed = readable && is_compact_json(text) ? json_parse(text, -1, NULL) : NULL;
    return parsed ? json_print_pretty(parsed) : g_steal_pointer(&text);
}

char *message_from_edit(const SqsMessage *original, bool readable, const char *text) {
    if (original == NULL) {
        return g_strdup(text);
    }
    /* Editors end a file with a line feed. */
    g_autofree char *before = message_for_edit(original, readable);
    bool gained_line_feed = g_str_has_suffix(text, "\n") && !g_str_has_suffix(before, "\n");
    g_autofree char *after = g_strndup(text, strlen(text) - gained_line_feed);
    if (!readable || g_str_equal(after, before)) {
        return g_strdup(readable ? body_text(original) : after);
    }
    g_autofree char *content = message_content(original, NULL);
    g_autoptr(Json) parsed = is_compact_json(content) ? json_parse(after, -1, NULL) : NULL;
    g_autofree char *edited = parsed ? json_print(parsed) : g_strdup(after);
    g_autoptr(Json) envelope = json_parse_bytes(original->body, NULL);
    if (sns_envelope_message(envelope) == NULL) {
        return g_steal_pointer(&edited);
    }
    json_set(envelope, "Message", json_new_string(edited));
    return json_print(envelope);
}

GPtrArray *messages_search(const GPtrArray *messages, const char *text) {
    GPtrArray *found = message_list_new();
    for (guint i = 0; i < messages->len; i++) {
        if (text_is_empty(text) || message_mentions(messages->pdata[i], text)) {
            g_ptr_array_add(found, sqs_message_ref(messages->pdata[i]));
        }
    }
    return found;
}

static Json *value_at_path(const SqsMessage *message, const JsonPath *path) {
    g_autoptr(Json) outer = json_parse_bytes(message->body, NULL);
    const char *content = sns_envelope_message(outer);
    g_autoptr(Json) inner = content ? json_parse(content, -1, NULL) : NULL;
    const Json *value = json_path_first(path, inner);
    value = value ? value : json_path_first(path, outer);
    return value ? json_copy(value) : NULL;
}

static Json *value_of_attribute(const SqsMessage *message, const char *name) {
    const Attribute *attribute = attributes_find(message->attributes, name);
    const char *text = attribute ? attribute->value : pairs_get(message->system, name);
    if (text) {
        return json_new_string(text);
    }
    g_autoptr(Json) envelope = NULL;
    g_free(message_content(message, &envelope));
    text = json_get_string(json_get(json_get(envelope, "MessageAttributes"), name), "Value");
    return text ? json_new_string(text) : NULL;
}

static void group_free(void *data) {
    MessageGroup *group = data;
    g_free(group->value);
    g_free(group->literal);
    g_ptr_array_unref(group->messages);
    g_free(group);
}

static int compare_groups(const void *left, const void *right) {
    const MessageGroup *one = *(MessageGroup *const *)left;
    const MessageGroup *other = *(MessageGroup *const *)right;
    int by_size = (int)other->messages->len - (int)one->messages->len;
    return by_size != 0 ? by_size : g_strcmp0(one->value, other->value);
}

GPtrArray *messages_group(const GPtrArray *messages, const char *key, GError **error) {
    g_autoptr(JsonPath) path = *key == '$' ? json_path_compile(key, error) : NULL;
    if (*key == '$' && path == NULL) {
        return NULL;
    }
    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) by_literal = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < messages->len; i++) {
        SqsMessage *message = messages->pdata[i];
        g_autoptr(Json) value =
            path ? value_at_path(message, path) : value_of_attribute(message, key);
        g_autofree char *literal = value ? json_print(value) : NULL;
        MessageGroup *group = g_hash_table_lookup(by_literal, literal ? literal : "");
        if (group == NULL) {
            group = g_new(MessageGroup, 1);
            *group = (MessageGroup){value ? json_to_text(value) : NULL, g_steal_pointer(&literal),
                                    message_list_new()};
            g_hash_table_insert(by_literal, group->literal ? group->literal : "", group);
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group->messages, sqs_message_ref(message));
    }
    g_ptr_array_sort(groups, compare_groups);
    return groups;
}

/* A key, and the different values that it has in a sample. */
typedef struct {
    char *key;
    GHashTable *values;
    GString *examples;
    guint present;
    int rank; /* the lower the better */
} Candidate;

static void candidate_free(void *data) {
    Candidate *candidate = data;
    g_free(candidate->key);
    g_hash_table_unref(candidate->values);
    g_string_free(candidate->examples, TRUE);
    g_free(candidate);
}

static void note_value(GHashTable *candidates, const char *key, const char *value) {
    Candidate *candidate = g_hash_table_lookup(candidates, key);
    if (candidate == NULL) {
        candidate = g_new0(Candidate, 1);
        candidate->key = g_strdup(key);
        candidate->examples = g_string_new(NULL);
        candidate->values = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(candidates, candidate->key, candidate);
    }
    candidate->present++;
    if (g_hash_table_add(candidate->values, GUINT_TO_POINTER(g_str_hash(value))) &&
        candidate->examples->len < EXAMPLES_LENGTH) {
        g_string_append_printf(candidate->examples, "%s%s",
                               candidate->examples->len > 0 ? ", " : "", value);
    }
}

static void note_members(GHashTable *candidates, const char *path, const Json *value, int depth) {
    if (json_type(value) == JSON_ARRAY && depth < SAMPLE_DEPTH) {
        g_autofree char *first = g_strconcat(path, "[0]", NULL);
        note_members(candidates, first, json_first(value), depth + 1);
    } else if (json_type(value) == JSON_OBJECT && depth < SAMPLE_DEPTH) {
        JSON_FOR_EACH (member, value) {
            g_autoptr(GString) inner = g_string_new(path);
            json_path_append_name(inner, json_name(member));
            note_members(candidates, inner->str, member, depth + 1);
        }
    } else if (value && json_type(value) < JSON_ARRAY) {
        g_autofree char *text = json_to_text(value);
        note_value(candidates, path, text);
    }
}

static void note_message(GHashTable *candidates, const SqsMessage *message) {
    g_autofree char *content = message_content(message, NULL);
    g_autoptr(Json) record = json_parse(content, -1, NULL);
    note_members(candidates, "$", record, 0);
    ATTRIBUTES_FOR_EACH (attribute, message->attributes) {
        note_value(candidates, attribute->name, attribute->value);
    }
    static const char *const telling[] = {"DeadLetterQueueSourceArn", "MessageGroupId"};
    for (size_t i = 0; i < G_N_ELEMENTS(telling); i++) {
        if (pairs_get(message->system, telling[i])) {
            note_value(candidates, telling[i], pairs_get(message->system, telling[i]));
        }
    }
}

/* A key that is the same everywhere, or different nearly everywhere, tells nothing. */
static int rank_of(const Candidate *candidate, guint sampled) {
    guint groups = g_hash_table_size(candidate->values) + (candidate->present < sampled);
    if (groups < 2 || groups * 2 > MAX(sampled, 8)) {
        return 2;
    }
    return !g_regex_match_simple("error|reason|exception|status|cause|fail", candidate->key,
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static int compare_candidates(const void *left, const void *right) {
    const Candidate *one = left;
    const Candidate *other = right;
    int order = one->rank - other->rank;
    order = order != 0 ? order : (int)other->present - (int)one->present;
    return order != 0 ? order : strcmp(one->key, other->key);
}

Pairs *messages_suggest_keys(const GPtrArray *messages) {
    g_autoptr(GHashTable) candidates =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, candidate_free);
    guint sampled = MIN(messages->len, SAMPLE_SIZE);
    for (guint i = 0; i < sampled; i++) {
        note_message(candidates, messages->pdata[(guint64)i * messages->len / sampled]);
    }
    g_autoptr(GList) ranked = g_hash_table_get_values(candidates);
    for (GList *each = ranked; each; each = each->next) {
        ((Candidate *)each->data)->rank = rank_of(each->data, sampled);
    }
    ranked = g_list_sort(ranked, compare_candidates);
    Pairs *keys = pairs_new();
    for (GList *each = ranked; each && keys->count < MOST_SUGGESTIONS; each = each->next) {
        const Candidate *candidate = each->data;
        pairs_add(keys, candidate->key, candidate->examples->str);
    }
    return keys;
}
