/* Making files for the record readers, and reading them back as text. Results last as long as the
 * test program. */
#pragma once

#include "flows.h"

#include "penstock/codec/records.h"

#define BYTES(literal) keep_bytes(g_bytes_new(literal, sizeof(literal) - 1))

GBytes *keep_bytes(GBytes *bytes);
GBytes *text_bytes(const char *text);
GBytes *file_bytes(const char *path);
GBytes *join_bytes(GBytes *first, GBytes *second);
/* Saves them in the scratch HOME and returns the path. */
const char *scratch_bytes(const char *name, GBytes *bytes);

GBytes *deflated(GBytes *content, GZlibCompressorFormat format);
#define gzipped(content) deflated(content, G_ZLIB_COMPRESSOR_FORMAT_GZIP)
/* From names and GBytes in turn, ended by a NULL name. */
GBytes *zipped(const char *name, ...) G_GNUC_NULL_TERMINATED;

/* A line for each record, with ' for ": "LINE {...}", "LINE! problem <raw>" for a bad one, and
 * "error: ..." for what ended the reading. A sheet's name goes before the line number. Fails the
 * test unless the same comes of reading the file a few bytes at a time. */
const char *records_in(GBytes *file, ReadOptions options);
