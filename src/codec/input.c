#include "input.h"

enum {
    FIRST_CAPACITY = 4 * 1024, /* most messages are small */
    FULL_CAPACITY = 128 * 1024,
    LARGEST_STEP = 4 * 1024 * 1024,
};

static gssize read_rest(Reader *reader, void *buffer, size_t size, GCancellable *cancellable,
                        GError **error) {
    Input *input = (Input *)reader;
    size_t count = MIN(size, input_size(input));
    if (count > 0 || input->ended) {
        memcpy(buffer, input->at, count);
        input->at += count;
        return (gssize)count;
    }
    gssize result = reader_read(input->source, buffer, size, cancellable, error);
    input->total += MAX(result, 0);
    input->ended = result == 0;
    return result;
}

static void free_reader(Reader *reader) {
    input_free((Input *)reader);
}

Input *input_new(Reader *source, GCancellable *cancellable) {
    Input *input = g_new(Input, 1);
    *input = (Input){.reader = {read_rest, free_reader},
                     .source = source,
                     .cancellable = cancellable,
                     .buffer = g_malloc(FIRST_CAPACITY + 1),
                     .capacity = FIRST_CAPACITY};
    input->at = input->end = input->buffer;
    input->buffer[0] = '\0';
    return input;
}

void input_free(Input *input) {
    if (input) {
        g_free(input->buffer);
        g_free(input);
    }
}

bool input_more(Input *input, GError **error) {
    if (input->ended) {
        return true;
    }
    size_t kept = input_size(input);
    bool was_full = input->end == input->buffer + input->capacity;
    if (input->at > input->buffer) {
        memmove(input->buffer, input->at, kept);
    }
    size_t wanted = MAX(kept + MIN(kept, LARGEST_STEP), was_full ? FULL_CAPACITY : 0);
    if (wanted > input->capacity) {
        input->capacity = wanted;
        input->buffer = g_realloc(input->buffer, wanted + 1);
    }
    /* A parser starts a cut record afresh, so a long one must not arrive in small steps. */
    gssize count = (kept > FULL_CAPACITY / 2 ? reader_fill : reader_read)(
        input->source, input->buffer + kept, input->capacity - kept, input->cancellable, error);
    size_t size = kept + (size_t)MAX(count, 0);
    input->total += MAX(count, 0);
    input->ended = count == 0;
    input->at = input->buffer;
    input->end = input->buffer + size;
    input->buffer[size] = '\0';
    return count >= 0;
}

bool input_want(Input *input, size_t size, GError **error) {
    while (input_size(input) < size && !input->ended) {
        if (!input_more(input, error)) {
            return false;
        }
    }
    return true;
}

bool input_line(Input *input, size_t limit, size_t *length, size_t *with_end, GError **error) {
    while (true) {
        const char *at = input->at + strcspn(input->at, "\r\n");
        while (*at == '\0' && at < input->end) {
            at += 1 + strcspn(at + 1, "\r\n");
        }
        *length = (size_t)(at - input->at);
        if (*at == '\n' || at + 1 < input->end || input->ended || *length > limit) {
            *with_end = *length + (at < input->end) + (*at == '\r' && at[1] == '\n');
            return true;
        }
        if (!input_more(input, error)) {
            return false;
        }
    }
}

gint64 count_line_ends(const char *text, const char *end) {
    gint64 count = 0;
    for (const char *at = text; at < end; at++) {
        count += *at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n'));
    }
    return count;
}
