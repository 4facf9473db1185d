/* Readers that transform an Input, which they borrow. */
#pragma once

#include "input.h"

/* Every member of a gzip file, or one zlib stream, with checksums verified. */
Reader *inflate_reader_new(Input *packed, bool gzip);
/* To UTF-8. */
Reader *charset_reader_new(Input *text, const char *encoding, GError **error);

/* Refuses a decompression bomb: `unpacked` bytes that came from a file of `packed` bytes. */
bool check_unpacked_size(gint64 unpacked, gint64 packed, GError **error);
