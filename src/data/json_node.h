/* How a tree is stored. Allocation is most of what parsing costs, so a parsed tree lies in a few
 * blocks, with its strings in one copy of the text. Its nodes can still be changed, detached and
 * freed one by one: the blocks go with the last of them. */
#pragma once

#include "penstock/data/json.h"

typedef struct JsonStore JsonStore;

struct Json {
    Json *next;
    Json *previous; /* the first child's is the last child */
    char *name;
    union {
        char *text;  /* of a string or number */
        Json *first; /* of an array or object */
        bool truth;
    };
    JsonStore *store; /* NULL for a node that was allocated alone, with its text */
    JsonType type;
    bool owns_name;
};

/* The start of each block. */
struct JsonStore {
    JsonStore *more;
    gssize nodes; /* in the first block: how many, in all of them, are not yet freed */
};

void json_store_free(JsonStore *store);

static inline void json_link_last(Json *parent, Json *child) {
    if (parent->first) {
        child->previous = parent->first->previous;
        child->previous->next = child;
    } else {
        parent->first = child;
    }
    parent->first->previous = child;
}
