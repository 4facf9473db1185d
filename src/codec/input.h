/* A window on a stream, for parsers that look ahead. It is a Reader of whatever is not yet used. */
#pragma once

#include "penstock/base/stream.h"

typedef struct {
    Reader reader;
    const char *at;  /* the first unused byte; a parser moves it */
    const char *end; /* a NUL stands here, so scanning loops need no bounds check */
    bool ended;      /* nothing follows `end` */
    gint64 total;    /* bytes read from the source so far */

    Reader *source;
    GCancellable *cancellable;
    char *buffer;
    size_t capacity;
} Input;

/* Borrows the source. */
Input *input_new(Reader *source, GCancellable *cancellable);
void input_free(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_free)

static inline size_t input_size(const Input *input) {
    return (size_t)(input->end - input->at);
}

/* These may move the window in memory. Each succeeds at the end too, and sets `ended`. */
bool input_more(Input *input, GError **error);
bool input_want(Input *input, size_t size, GError **error);

#define input_starts_with(input, literal)                                                          \
    (input_size(input) >= sizeof(literal) - 1 &&                                                   \
     memcmp((input)->at, literal, sizeof(literal) - 1) == 0)

/* Finds the first line's length without its end, and with it. A line ends in LF, CR LF or CR. One
 * that is still open at `limit` bytes is reported with the length that it has reached. */
bool input_line(Input *input, size_t limit, size_t *length, size_t *with_end, GError **error);
/* The number of line ends in a text. */
gint64 count_line_ends(const char *text, const char *end);
