#include "penstock/base/pairs.h"

#include <stdlib.h>
#include <string.h>

enum {
    USUAL_COUNT = 8,
    USUAL_BYTES = 256,
};

Pairs *pairs_new_sized(size_t count, size_t bytes) {
    Pairs *pairs = g_malloc(sizeof(Pairs) + count * sizeof(Pair) + bytes);
    Pair *items = (Pair *)(pairs + 1);
    char *text = (char *)(items + count);
    *pairs = (Pairs){.items = items, .capacity = count, .spare = text, .end = text + bytes};
    return pairs;
}

Pairs *pairs_new(void) {
    return pairs_new_sized(USUAL_COUNT, USUAL_BYTES);
}

Pairs *pairs_of(const char *name, ...) {
    Pairs *pairs = pairs_new();
    va_list arguments;
    va_start(arguments, name);
    for (; name; name = va_arg(arguments, const char *)) {
        pairs_add(pairs, name, va_arg(arguments, const char *));
    }
    va_end(arguments);
    return pairs;
}

Pairs *pairs_copy(const Pairs *pairs) {
    Pairs *copy = pairs_new();
    pairs_add_all(copy, pairs);
    return copy;
}

static bool is_inside(const Pairs *pairs, const void *memory) {
    return (guintptr)memory >= (guintptr)pairs && (guintptr)memory < (guintptr)pairs->end;
}

static char *keep(Pairs *pairs, const char *text) {
    size_t size = strlen(text) + 1;
    if (size > (size_t)(pairs->end - pairs->spare)) {
        return g_memdup2(text, size);
    }
    pairs->spare += size;
    return memcpy(pairs->spare - size, text, size);
}

static void drop(const Pairs *pairs, void *memory) {
    if (!is_inside(pairs, memory)) {
        g_free(memory);
    }
}

static void drop_value(const Pairs *pairs, char *value) {
    explicit_bzero(value, strlen(value));
    drop(pairs, value);
}

static void clear_pair(const Pairs *pairs, Pair *pair) {
    drop(pairs, pair->name);
    drop_value(pairs, pair->value);
}

void pairs_free(Pairs *pairs) {
    if (pairs == NULL) {
        return;
    }
    for (size_t i = 0; i < pairs->count; i++) {
        clear_pair(pairs, &pairs->items[i]);
    }
    drop(pairs, pairs->items);
    g_free(pairs);
}

static void append(Pairs *pairs, const char *name, char *owned_value) {
    if (pairs->count == pairs->capacity) {
        Pair *before = pairs->items;
        pairs->capacity *= 2;
        pairs->items = memcpy(g_new(Pair, pairs->capacity), before, pairs->count * sizeof(Pair));
        drop(pairs, before);
    }
    pairs->items[pairs->count++] = (Pair){keep(pairs, name), owned_value};
}

void pairs_add(Pairs *pairs, const char *name, const char *value) {
    if (value) {
        append(pairs, name, keep(pairs, value));
    }
}

void pairs_add_printf(Pairs *pairs, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append(pairs, name, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void pairs_add_all(Pairs *pairs, const Pairs *more) {
    PAIRS_FOR_EACH (pair, more) {
        pairs_add(pairs, pair->name, pair->value);
    }
}

static Pair *find(const Pairs *pairs, const char *name) {
    for (size_t i = 0; pairs && i < pairs->count; i++) {
        if (strcmp(pairs->items[i].name, name) == 0) {
            return &pairs->items[i];
        }
    }
    return NULL;
}

static void remove_name(Pairs *pairs, const char *name) {
    size_t kept = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        if (strcmp(pairs->items[i].name, name) == 0) {
            clear_pair(pairs, &pairs->items[i]);
        } else {
            pairs->items[kept++] = pairs->items[i];
        }
    }
    pairs->count = kept;
}

void pairs_set(Pairs *pairs, const char *name, const char *value) {
    if (value == NULL) {
        /* The name may be the list's own string. */
        g_autofree char *doomed = g_strdup(name);
        remove_name(pairs, doomed);
        return;
    }
    char *copy = keep(pairs, value);
    Pair *pair = find(pairs, name);
    if (pair) {
        drop_value(pairs, pair->value);
        pair->value = copy;
    } else {
        append(pairs, name, copy);
    }
}

const char *pairs_get(const Pairs *pairs, const char *name) {
    const Pair *pair = find(pairs, name);
    return pair ? pair->value : NULL;
}

gint64 pairs_get_integer(const Pairs *pairs, const char *name, gint64 fallback) {
    const char *text = pairs_get(pairs, name);
    gint64 value = 0;
    bool valid = text && g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &value, NULL);
    return valid ? value : fallback;
}

static int compare_pairs(const void *left, const void *right) {
    const Pair *a = left;
    const Pair *b = right;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : strcmp(a->value, b->value);
}

void pairs_sort(Pairs *pairs) {
    if (pairs->count > 1) {
        qsort(pairs->items, pairs->count, sizeof(Pair), compare_pairs);
    }
}
