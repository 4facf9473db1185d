/* An ordered list of names and values: HTTP headers, a query, attributes, a form's texts.
 * Look-up is linear, so it suits dozens of entries and not thousands. A name may repeat.
 * NULL reads as an empty list. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *name;
    char *value;
} Pair;

typedef struct {
    Pair *items;
    size_t count;
    /* Private. The first items and texts share the list's own allocation. */
    size_t capacity;
    char *spare;
    char *end;
} Pairs;

Pairs *pairs_new(void);
/* With room for so many entries and bytes of text, both above 0; more than that only costs
 * allocations. */
Pairs *pairs_new_sized(size_t count, size_t bytes);
/* From names and values in turn, ended by a NULL name. A NULL value is left out. */
Pairs *pairs_of(const char *name, ...) G_GNUC_NULL_TERMINATED;
Pairs *pairs_copy(const Pairs *pairs);
/* Wipes the values too, since a form or a request may hold a secret. */
void pairs_free(Pairs *pairs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pairs, pairs_free)

/* Appends copies. A NULL value adds nothing. */
void pairs_add(Pairs *pairs, const char *name, const char *value);
void pairs_add_printf(Pairs *pairs, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);
void pairs_add_all(Pairs *pairs, const Pairs *more);
/* Replaces the first value of that name in place, or appends. A NULL value removes the name. */
void pairs_set(Pairs *pairs, const char *name, const char *value);

/* The first value of that name, or NULL. */
const char *pairs_get(const Pairs *pairs, const char *name);
/* The same as a whole number; `fallback` when it is absent or not one. */
gint64 pairs_get_integer(const Pairs *pairs, const char *name, gint64 fallback);

/* By name and then by value, in byte order. */
void pairs_sort(Pairs *pairs);

#define PAIRS_FOR_EACH(pair, pairs)                                                                \
    for (const Pair *(pair) = (pairs) ? (pairs)->items : NULL;                                     \
         (pair) && (pair) < (pairs)->items + (pairs)->count; (pair)++)
