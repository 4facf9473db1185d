/* Penstock's errors. A code says what to do; a message names the operation, the resource, the
 * cause and the fix. Cancellation is GIO's G_IO_ERROR_CANCELLED. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

typedef enum {
    ERROR_FAILED,      /* none of the below; trying again will not help */
    ERROR_RETRY,       /* a passing fault: a 5xx, a timeout, a dropped connection */
    ERROR_THROTTLED,   /* try again, more slowly */
    ERROR_UNREACHABLE, /* no connection to the host; may pass */
    ERROR_PROXY,       /* the proxy could not be reached, or refused; may pass */
    ERROR_CERTIFICATE, /* the server's certificate is not trusted */
    ERROR_CREDENTIALS, /* absent, unknown or wrong keys */
    ERROR_EXPIRED,     /* a session token or login has run out */
    ERROR_DENIED,      /* the identity is good, but may not do this */
    ERROR_MISSING,     /* no such queue, topic, bucket, object or file */
    ERROR_CONFLICT,    /* it exists already, or changed meanwhile */
    ERROR_INVALID,     /* bad data, or data past a limit */
    ERROR_USAGE,       /* a bad command line or flow file: exit status 2 */
    ERROR_READ_ONLY,   /* refused by a read-only connection */
    ERROR_UNSUPPORTED, /* the server does not offer this */
} ErrorCode;

#define PENSTOCK_ERROR (penstock_error_quark())
GQuark penstock_error_quark(void);

/* Sets `error` and returns false, so that a caller can `return fail(...)`. */
bool fail(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* As fail(), with ": " and the text of errno added, and a code that follows from errno. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts the formatted text and ": " before the message of an error that is set. Returns false. */
bool fail_within(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Each of these is false for NULL. */
bool error_is(const GError *error, ErrorCode code);
bool error_is_cancelled(const GError *error);
bool error_may_pass(const GError *error); /* the same call could succeed later */

/* The server's own name for an error, such as "NoSuchKey"; "" when there is none. */
const char *error_remote_code(const GError *error);
bool error_has_remote_code(const GError *error, const char *code);
void error_set_remote_code(GError *error, const char *code);
