#include "penstock/service/local_rename.h"

#include "penstock/service/audit.h"

#include <fcntl.h>
#include <stdio.h>

/* With its slash, a link to a folder would stand for the folder. */
static char *unslashed(const Location *location) {
    return g_strndup(location->path, strlen(location->path) - location_is_folder(location));
}

bool local_rename(const Location *source, const Location *target) {
    g_autofree char *from = unslashed(source);
    g_autofree char *to = unslashed(target);
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) != 0) {
        return false;
    }
    g_autofree char *what = g_strconcat("Move ", from, " to ", to, NULL);
    audit_record(NULL, "s3 mv", what, NULL);
    return true;
}
