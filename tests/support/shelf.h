/* A fresh bucket for one test, and plain calls to fill and inspect it. Strings last as long as the
 * test program. */
#pragma once

#include "servers.h"

#include "penstock/service/location.h"

typedef struct {
    const Server *server;
    const char *bucket;
} Shelf;

Shelf shelf_new(const Server *server);
const char *shelf_url(Shelf shelf, const char *key);
void shelf_put(Shelf shelf, const char *key, const char *text);
/* Returns the ETag. */
const char *shelf_put_with(Shelf shelf, const char *key, const char *text, const Pairs *headers);
/* NULL when there is no such object. */
const char *shelf_get(Shelf shelf, const char *key);
/* "" when the object has no such header. */
const char *shelf_header(Shelf shelf, const char *key, const char *name);
/* The first thousand, joined by '|'. */
const char *shelf_keys(Shelf shelf);
const char *shelf_keys_joined(Shelf shelf, const char *separator);
/* Multipart uploads that were neither completed nor aborted. */
int shelf_open_uploads(Shelf shelf);
void shelf_keep_versions(Shelf shelf);

/* A file in the scratch HOME, of bytes that follow from its name and size. */
const char *noise_file(const char *name, size_t size);
void assert_same_files(const char *left, const char *right);
/* The files below a folder, hidden ones too, sorted and joined by '|'. */
const char *files_below(const char *folder);
