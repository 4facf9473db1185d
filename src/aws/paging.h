/* Listings whose reply names the next page by a token. */
#pragma once

#include "penstock/aws/client.h"

/* Sets the parameter `name` to the reply's token, or removes it after the last page. Fails when the
 * token is the one that was sent, as when a gateway drops the parameter. */
bool paging_advance(Pairs *parameters, const char *name, const char *token, const char *operation,
                    GError **error);
