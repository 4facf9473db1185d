#include "penstock/service/key_file.h"

Pairs *key_file_read(const char *path, GError **error) {
    fail(error, ERROR_UNSUPPORTED, "cannot import %s without the CSV reader", path);
    return NULL;
}
