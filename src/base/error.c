#include "penstock/base/error.h"

#include <errno.h>

typedef struct {
    char *remote_code;
} PenstockErrorPrivate;

static void penstock_error_private_init(PenstockErrorPrivate *details) {
    details->remote_code = NULL;
}

static void penstock_error_private_copy(const PenstockErrorPrivate *from,
                                        PenstockErrorPrivate *to) {
    to->remote_code = g_strdup(from->remote_code);
}

static void penstock_error_private_clear(PenstockErrorPrivate *details) {
    g_free(details->remote_code);
}

G_DEFINE_EXTENDED_ERROR(PenstockError, penstock_error)

bool fail(GError **error, ErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PENSTOCK_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

static ErrorCode code_for_errno(int number) {
    switch (number) {
    case ENOENT:
        return ERROR_MISSING;
    case EACCES:
    case EPERM:
    case EROFS:
        return ERROR_DENIED;
    case EEXIST:
        return ERROR_CONFLICT;
    default:
        return ERROR_FAILED;
    }
}

bool fail_errno(GError **error, const char *format, ...) {
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, code_for_errno(number), "%s: %s", what, g_strerror(number));
}

bool fail_within(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *context = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_prefix_error(error, "%s: ", context);
    return false;
}

bool error_is(const GError *error, ErrorCode code) {
    return g_error_matches(error, PENSTOCK_ERROR, (int)code);
}

bool error_is_cancelled(const GError *error) {
    return g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

bool error_may_pass(const GError *error) {
    return error_is(error, ERROR_RETRY) || error_is(error, ERROR_THROTTLED) ||
           error_is(error, ERROR_UNREACHABLE) || error_is(error, ERROR_PROXY);
}

const char *error_remote_code(const GError *error) {
    if (error == NULL || error->domain != PENSTOCK_ERROR) {
        return "";
    }
    const char *code = penstock_error_get_private(error)->remote_code;
    return code ? code : "";
}

bool error_has_remote_code(const GError *error, const char *code) {
    return g_str_equal(error_remote_code(error), code);
}

void error_set_remote_code(GError *error, const char *code) {
    PenstockErrorPrivate *details = penstock_error_get_private(error);
    g_free(details->remote_code);
    details->remote_code = g_strdup(code);
}
