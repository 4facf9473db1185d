/* The keys under a prefix, or the files in a local folder, a run at a time and in the byte order of
 * their keys. Memory does not grow with the number of keys. */
#pragma once

#include "penstock/aws/s3.h"
#include "penstock/service/session.h"

typedef struct Listing Listing;
struct Listing {
    gssize (*next)(Listing *listing, const S3Entry **entries, GError **error);
    void (*free)(Listing *listing);
};

typedef struct {
    const char *bucket;
    const char *prefix;      /* any start of a key; NULL for all */
    const char *start_after; /* may be NULL */
    bool folders;            /* stop at the next slash, and give folders as entries */
    int page_size;           /* 0 for the server's most */
} ListingRequest;

/* Starts fetching at once, ahead of the reader, and large folders side by side. */
Listing *listing_new(Session *session, const ListingRequest *request, GCancellable *cancellable);

/* Points `entries` at the next run, which lasts until the next call, and returns its length: 0 at
 * the end, or -1 with `error` set. */
gssize listing_next(Listing *listing, const S3Entry **entries, GError **error);
/* May come before the end. */
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* Calls `visit` for each entry until it returns false, which with no error set is a good end. */
typedef bool (*VisitEntry)(const S3Entry *entry, void *data, GError **error);
bool listing_for_each(Listing *listing, VisitEntry visit, void *data, GError **error);
