/* Which keys of its bucket an s3.poll takes. */
#pragma once

#include "buckets.h"

typedef struct {
    char *folder; /* as folder_as_prefix() */
    char *start;  /* the folder and the prefix: every key that is taken starts with it */
    bool subfolders;
    GHashTable *names; /* or NULL */
    GRegex *regex;     /* or NULL */
    bool by_manifest;  /* a manifest narrows it further, which selection_takes() cannot know */
} Selection;

/* From the fields of that step, and from its connection once the run has begun. */
Selection *selection_new(const Step *poll);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

bool selection_takes(const Selection *selection, const char *key);
/* Whether it takes the files whose keys begin with `start`, whatever they are called. */
bool selection_takes_all(const Selection *selection, const char *start);
