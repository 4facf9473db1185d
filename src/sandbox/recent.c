#include "recent.h"

typedef struct {
    char *key;
    char *value;
    gint64 expires;
} Memory;

struct Recent {
    gint64 lifetime_ms;
    GHashTable *by_key;
    GQueue by_age;
};

static void memory_free(void *data) {
    Memory *memory = data;
    g_free(memory->key);
    g_free(memory->value);
    g_free(memory);
}

Recent *recent_new(gint64 lifetime_ms) {
    Recent *recent = g_new0(Recent, 1);
    recent->lifetime_ms = lifetime_ms;
    recent->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    return recent;
}

void recent_free(Recent *recent) {
    g_hash_table_unref(recent->by_key);
    g_queue_clear_full(&recent->by_age, memory_free);
    g_free(recent);
}

const char *recent_get(Recent *recent, const char *key, gint64 now) {
    for (Memory *old; (old = g_queue_peek_head(&recent->by_age)) && old->expires <= now;) {
        if (g_hash_table_lookup(recent->by_key, old->key) == old) {
            g_hash_table_remove(recent->by_key, old->key);
        }
        memory_free(g_queue_pop_head(&recent->by_age));
    }
    const Memory *memory = g_hash_table_lookup(recent->by_key, key);
    return memory ? memory->value : NULL;
}

void recent_put(Recent *recent, const char *key, const char *value, gint64 now) {
    Memory *memory = g_new(Memory, 1);
    *memory = (Memory){g_strdup(key), g_strdup(value), now + recent->lifetime_ms};
    g_hash_table_replace(recent->by_key, memory->key, memory);
    g_queue_push_tail(&recent->by_age, memory);
}
