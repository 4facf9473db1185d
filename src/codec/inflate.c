#include "filters.h"

#include <isa-l/igzip_lib.h>

enum {
    FREE_UNPACKED_SIZE = 256 * 1024 * 1024,
    LARGEST_RATIO = 800, /* deflate reaches 1,032 on one repeated byte, and about 20 on data */
};

bool check_unpacked_size(gint64 unpacked, gint64 packed, GError **error) {
    return unpacked <= FREE_UNPACKED_SIZE || unpacked / LARGEST_RATIO <= packed ||
           fail(error, ERROR_INVALID,
                "the file unpacks to more than the limit of 256 MiB and %d times its own size",
                LARGEST_RATIO);
}

typedef struct {
    Reader reader;
    Input *packed;
    bool gzip;
    bool finished;
    struct inflate_state state;
} Inflater;

static void start_member(Inflater *self) {
    isal_inflate_init(&self->state);
    self->state.crc_flag = self->gzip ? ISAL_GZIP : ISAL_ZLIB;
}

/* ISA-L wants a header in one piece. */
static bool next_member(Inflater *self, GError **error) {
    enum {
        HEADER_ROOM = 4096
    };
    Input *packed = self->packed;
    do {
        /* Tape-style padding, or a line end that a transfer added. */
        while (packed->at < packed->end && (*packed->at == '\0' || g_ascii_isspace(*packed->at))) {
            packed->at++;
        }
        if (!input_want(packed, HEADER_ROOM, error)) {
            return false;
        }
    } while (packed->at < packed->end && (*packed->at == '\0' || g_ascii_isspace(*packed->at)));
    self->finished = packed->at == packed->end;
    start_member(self);
    return self->finished || (self->gzip && input_starts_with(packed, "\x1f\x8b")) ||
           fail(error, ERROR_INVALID, "other data follows the end of the compressed file");
}

static gssize read_inflated(Reader *reader, void *buffer, size_t size,
                            G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    Inflater *self = (Inflater *)reader;
    struct inflate_state *state = &self->state;
    Input *packed = self->packed;
    const char *kind = self->gzip ? "gzip" : "zlib";
    while (!self->finished) {
        state->next_in = (uint8_t *)packed->at;
        state->avail_in = (uint32_t)input_size(packed);
        state->next_out = buffer;
        state->avail_out = (uint32_t)MIN(size, G_MAXINT32);
        int result = state->block_state == ISAL_BLOCK_FINISH ? ISAL_DECOMP_OK : isal_inflate(state);
        packed->at = (const char *)state->next_in;
        if (result != ISAL_DECOMP_OK) {
            fail(error, ERROR_INVALID, "the %s file is damaged%s", kind,
                 result == ISAL_INCORRECT_CHECKSUM ? ": its checksum is wrong" : "");
            return -1;
        }
        if (state->next_out != buffer) {
            return state->next_out - (uint8_t *)buffer;
        }
        bool going = state->block_state == ISAL_BLOCK_FINISH ? next_member(self, error)
                     : packed->ended ? fail(error, ERROR_INVALID, "the %s file is cut off", kind)
                                     : input_more(packed, error);
        if (!going) {
            return -1;
        }
    }
    return 0;
}

static void free_inflater(Reader *reader) {
    g_free(reader);
}

Reader *inflate_reader_new(Input *packed, bool gzip) {
    Inflater *self = g_new0(Inflater, 1);
    self->reader = (Reader){read_inflated, free_inflater};
    self->packed = packed;
    self->gzip = gzip;
    start_member(self);
    return &self->reader;
}
