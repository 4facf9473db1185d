/* A first look at a file of unknown kind. */
#pragma once

#include "penstock/base/stream.h"

typedef struct {
    const char *compression; /* "gzip", "zlib", "zip" or NULL */
    char *member;            /* the name of the file in a ZIP archive; or NULL */
    GPtrArray *sheets;       /* the names of a workbook's, and then the rest is empty */
    const char *refusal;     /* why a kind of file that we know cannot be read; or NULL */
    const char *encoding;    /* that `start` was converted from; or NULL */
    GString *start;          /* of the content, unpacked */
    bool whole;              /* `start` is all of it */
} Survey;

/* Reads at most `limit` bytes of content. `encoding` may be NULL. After a failure `survey` still
 * holds what came before it; `member`, `sheets` and `start` are the caller's either way. */
bool survey_file(Reader *source, const char *encoding, size_t limit, Survey *survey,
                 GCancellable *cancellable, GError **error);
