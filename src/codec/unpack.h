/* Gets from a file's bytes to its content: through compression, and then to UTF-8. */
#pragma once

#include "input.h"
#include "zip.h"

typedef struct {
    Input *input;            /* the content, unless it is a workbook */
    Zip *workbook;           /* or NULL */
    const char *compression; /* the outermost; or NULL */
    const char *member;      /* the name of the file in the innermost ZIP archive; or NULL */
    const char *encoding;    /* what the text is converted from; or NULL */

    GPtrArray *readers;
    GPtrArray *archives;
} Content;

/* Borrows the source. */
Content *content_open(Reader *source, GCancellable *cancellable, GError **error);
void content_free(Content *content);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Content, content_free)

/* What the content is and what to do about it, if it is a known kind that cannot be read. */
const char *content_refusal(const Content *content);
/* Makes `input` UTF-8 with no byte-order mark. A mark wins over `encoding`, which may be NULL. */
bool content_as_text(Content *content, const char *encoding, GError **error);
