#pragma once

#include "penstock/service/location.h"

/* Names a download until it is whole. Listings leave such files out. */
#define PARTIAL_FILE_PREFIX ".penstock-part-"

Listing *listing_new_local(const char *path, const ListOptions *options, GCancellable *cancellable);
