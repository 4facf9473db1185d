/* cp, mv, sync and rm: from operands to the two ends of a transfer. */
#include "s3.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool show(Invocation *invocation, TransferAction action, const Location *source,
                 const Location *target, GError **error) {
    const TransferFlags *flags = invocation->settings;
    ShownTransfer shown = {.options.action = action,
                           .source = source,
                           .target = target,
                           .recursive = flags->recursive || action == TRANSFER_SYNC,
                           .quiet = flags->quiet,
                           .progress = flags->progress};
    bool done = s3_transfer_options(invocation, &shown.options, error) &&
                s3_show_transfer(invocation, &shown, error);
    pairs_free((Pairs *)shown.options.filters);
    pairs_free((Pairs *)shown.options.headers);
    return done;
}

static Location *parse_end(Invocation *invocation, const char *text, const char *connection,
                           GError **error) {
    if (*text == '\0') {
        fail(error, ERROR_USAGE, "an operand is empty");
        return NULL;
    }
    if (!location_text_is_remote(text)) {
        return location_parse(text, NULL);
    }
    g_autoptr(Session) session = cli_session_named(invocation, connection, error);
    return session ? location_parse(text, session) : NULL;
}

static bool check_operands(const Invocation *invocation, TransferAction action, GError **error) {
    const TransferFlags *flags = invocation->settings;
    const char *source = invocation->operands[0];
    const char *target = invocation->operands[1];
    if (!location_text_is_remote(source) && !location_text_is_remote(target)) {
        return fail(error, ERROR_USAGE, "the source or the destination must start with s3://");
    }
    if (flags->to_connection && !location_text_is_remote(target)) {
        return fail(error, ERROR_USAGE, "--to-connection needs a destination in S3");
    }
    bool piped = g_str_equal(source, "-") || g_str_equal(target, "-");
    if (piped && (action != TRANSFER_COPY || flags->recursive)) {
        return fail(error, ERROR_USAGE, "only cp without --recursive takes - for a pipe");
    }
    return !flags->version_id || (!flags->recursive && location_text_is_remote(source)) ||
           fail(error, ERROR_USAGE, "--version-id needs one object as the source");
}

static bool copy_one(Invocation *invocation, TransferAction action, Location source,
                     const Location *target, GError **error) {
    const TransferFlags *flags = invocation->settings;
    source.version = flags->version_id;
    bool into = location_is_folder(target) ||
                (!target->session && g_file_test(target->path, G_FILE_TEST_IS_DIR));
    bool to_pipe = !target->session && g_str_equal(target->path, "-");
    if (location_is_folder(&source) && (into || *source.path == '\0')) {
        return fail(error, ERROR_INVALID, "%s is a folder; add --recursive",
                    invocation->operands[0]);
    }
    if (to_pipe) {
        return flags->dryrun || s3_print_object(&source, 0, 0, invocation->cancellable, error);
    }
    if (into && !source.session && g_str_equal(source.path, "-")) {
        return fail(error, ERROR_USAGE, "standard input has no name, so give the whole key");
    }
    g_autoptr(Location) folder = into ? location_as_folder(target) : NULL;
    return show(invocation, action, &source, into ? folder : target, error);
}

/* A download is renamed into place, which would put it where the link was, be that /dev/stdout. So
 * a link that the operator names gives way to what it leads to. */
static bool follow_link(char **operand, GError **error) {
    g_autofree char *link = g_strdup(*operand);
    if (location_text_is_remote(link) || !g_file_test(link, G_FILE_TEST_IS_SYMLINK)) {
        return true;
    }
    struct stat end;
    struct stat output;
    bool exists = stat(link, &end) == 0;
    bool is_output = exists && fstat(STDOUT_FILENO, &output) == 0 && end.st_dev == output.st_dev &&
                     end.st_ino == output.st_ino;
    if (exists && !is_output && !S_ISREG(end.st_mode)) {
        return true;
    }
    char *path = is_output ? g_strdup("-") : realpath(link, NULL);
    if (path == NULL) {
        return fail_errno(error, "cannot follow the link %s", link);
    }
    g_free(*operand);
    *operand = path;
    return true;
}

static bool copy(Invocation *invocation, TransferAction action, GError **error) {
    const TransferFlags *flags = invocation->settings;
    if (!follow_link(&invocation->operands[1], error) ||
        !check_operands(invocation, action, error)) {
        return false;
    }
    g_autoptr(Location) source = parse_end(invocation, invocation->operands[0], NULL, error);
    g_autoptr(Location) target =
        source ? parse_end(invocation, invocation->operands[1], flags->to_connection, error) : NULL;
    if (target == NULL) {
        return false;
    }
    if ((source->session && !source->bucket) || (target->session && !target->bucket)) {
        return fail(error, ERROR_USAGE, "name a bucket: s3://BUCKET/KEY");
    }
    return flags->recursive || action == TRANSFER_SYNC
               ? show(invocation, action, source, target, error)
               : copy_one(invocation, action, *source, target, error);
}

bool s3_run_cp(Invocation *invocation, GError **error) {
    return copy(invocation, TRANSFER_COPY, error);
}

bool s3_run_mv(Invocation *invocation, GError **error) {
    return copy(invocation, TRANSFER_MOVE, error);
}

bool s3_run_sync(Invocation *invocation, GError **error) {
    return copy(invocation, TRANSFER_SYNC, error);
}

bool s3_run_rm(Invocation *invocation, GError **error) {
    const TransferFlags *flags = invocation->settings;
    const char *text = invocation->operands[0];
    if (!location_text_is_remote(text)) {
        return fail(error, ERROR_USAGE, "rm deletes only in S3: s3://BUCKET/KEY");
    }
    if (!flags->recursive) {
        g_autoptr(Location) object = s3_object_operand(invocation, text, flags->version_id, error);
        return object && show(invocation, TRANSFER_DELETE, object, NULL, error);
    }
    g_autoptr(Location) given = s3_operand(invocation, text, error);
    if (given == NULL) {
        return false;
    }
    if (flags->version_id || given->bucket == NULL) {
        return fail(error, ERROR_USAGE, "--recursive needs a bucket or a prefix, and no version");
    }
    g_autoptr(Location) folder = location_as_folder(given);
    g_autofree char *name = location_text(folder);
    g_autofree char *question = g_strdup_printf(
        "Delete %s under %s?",
        flags->exclude ? "the objects that the filters select" : "every object", name);
    return (flags->dryrun || (session_check_writable(folder->session, error) &&
                              cli_confirm(invocation, question, error))) &&
           show(invocation, TRANSFER_DELETE, folder, NULL, error);
}
