/* ZIP archives. Their index is at the end, so one is spooled whole before it is read. */
#pragma once

#include "penstock/base/stream.h"

typedef struct Zip Zip;

Zip *zip_new(Reader *source, GCancellable *cancellable, GError **error);
void zip_free(Zip *zip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Zip, zip_free)

/* The names of its entries, without the litter that macOS adds. A folder's ends in a slash. */
const GPtrArray *zip_names(const Zip *zip);
/* Names match in any letter case, as a workbook's parts do. */
bool zip_has(const Zip *zip, const char *name);
/* The reader must be freed before the archive. */
Reader *zip_open(Zip *zip, const char *name, GError **error);
