#include "paging.h"

#include "penstock/base/text.h"

bool paging_advance(Pairs *parameters, const char *name, const char *token, const char *operation,
                    GError **error) {
    const char *next = text_is_empty(token) ? NULL : token;
    if (next && text_equal(next, pairs_get(parameters, name))) {
        return fail(error, ERROR_UNSUPPORTED, "%s: the server repeats one page without end",
                    operation);
    }
    pairs_set(parameters, name, next);
    return true;
}
