/* Carries out one item of a transfer. */
#include "object_copy.h"
#include "object_file.h"
#include "object_parts.h"
#include "transfer_state.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/service/objects.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_KEY = 1024,
    LARGE_FILE = 2 * PART_SIZE,
};

typedef struct {
    Transfer *transfer;
    const TransferOptions *options;
    GCancellable *cancellable;
    Item *item;
    Location *source;
    Location *target;
    char *etag;         /* of the source: as seen, and then as copied */
    struct stat before; /* of a local source that will be deleted */
    const char *check;
} Work;

static void work_clear(Work *work) {
    location_free(work->source);
    location_free(work->target);
    g_free(work->etag);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_clear)

static void add_bytes(void *data, gint64 bytes) {
    Work *work = data;
    work->item->bytes_done += bytes;
    work->transfer->bytes_done += bytes;
}

static void set_size(Work *work, gint64 size) {
    if (size != work->item->size) {
        HOLD_LOCK(&work->transfer->lock);
        work->transfer->progress.bytes += size - work->item->size;
        work->item->size = size;
    }
}

static bool moves(const Work *work) {
    return work->options->action == TRANSFER_MOVE;
}

static bool look_at_source(Work *work, GError **error) {
    Item *item = work->item;
    const char *path = work->source->path;
    bool local = work->source->session == NULL;
    if (local && (!item->listed || moves(work))) {
        bool piped = g_str_equal(path, "-");
        if (!piped && stat(path, &work->before) != 0) {
            return fail_errno(error, "cannot read %s", path);
        }
        if (S_ISDIR(work->before.st_mode)) {
            return fail(error, ERROR_INVALID,
                        g_file_test(path, G_FILE_TEST_IS_SYMLINK) && moves(work)
                            ? "%s is a link to a folder, and is not moved"
                            : "%s is a folder; add --recursive",
                        path);
        }
        item->repeatable = S_ISREG(work->before.st_mode);
        item->modified = work->before.st_mtime;
        set_size(work, item->repeatable ? work->before.st_size : work->options->expected_size);
        return item->repeatable || !moves(work) ||
               fail(error, ERROR_INVALID, "only plain files can be moved");
    }
    item->repeatable = true;
    if (item->listed) {
        work->etag = g_strdup(item->etag);
        return true;
    }
    gint64 size = 0;
    bool found =
        location_stat(work->source, &size, &item->modified, &work->etag, work->cancellable, error);
    set_size(work, size);
    return found;
}

/* The listing's ETag may be the MD5; failing that, the object may have a checksum. */
static bool has_same_content(const Work *work) {
    const Location *object = work->source->session ? work->source : work->target;
    const char *path = work->source->session ? work->target->path : work->source->path;
    g_autoptr(Pairs) listed = pairs_of("etag", work->item->etag, NULL);
    if (file_has_checksum(path, listed, work->cancellable)) {
        return true;
    }
    S3Object remote = location_object(object);
    g_autoptr(Pairs) headers =
        s3_head(session_client(object->session), &remote, work->cancellable, NULL);
    return file_has_checksum(path, headers, work->cancellable);
}

/* Where looking is not allowed, the write's own condition still protects what is there. */
static bool target_exists(const Work *work, bool *exists, GError **error) {
    if (work->target->session == NULL) {
        struct stat status;
        *exists = lstat(work->target->path, &status) == 0;
        return true;
    }
    S3Object object = location_object(work->target);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Pairs) headers =
        s3_head(session_client(work->target->session), &object, work->cancellable, &cause);
    *exists = headers != NULL;
    if (headers || error_is(cause, ERROR_MISSING) || error_is(cause, ERROR_DENIED)) {
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool check_key(const char *key, GError **error) {
    if (!g_utf8_validate(key, -1, NULL)) {
        return fail(error, ERROR_INVALID, "a key must be UTF-8, and this name is not");
    }
    return strlen(key) <= LONGEST_KEY ||
           fail(error, ERROR_INVALID, "the key would be longer than 1,024 bytes");
}

static bool upload(Work *work, Pairs *headers, GError **error) {
    if (!pairs_get(headers, "content-type") && !work->options->no_type_guess) {
        const char *type = object_type_for_name(work->source->path);
        pairs_add(headers, "content-type", type ? type : object_type_for_name(work->target->path));
    }
    g_autoptr(Reader) reader = reader_new_file(work->source->path, error);
    if (reader == NULL) {
        return false;
    }
    Upload upload = {.object = location_object(work->target),
                     .headers = headers,
                     .expected_size = work->item->size,
                     .meter = {add_bytes, work}};
    g_autofree char *etag =
        object_upload(work->target->session, &upload, reader, work->cancellable, error);
    set_size(work, etag ? upload.size : work->item->size);
    work->check = "CRC32";
    return etag != NULL;
}

static void keep_copied_etag(Work *work, char *etag) {
    if (etag) {
        g_free(work->etag);
        work->etag = etag;
    }
}

static bool copy_to_bucket(Work *work, GError **error) {
    g_autoptr(Pairs) headers = pairs_copy(work->options->headers);
    pairs_add(headers, "if-none-match", work->options->overwrite == OVERWRITE_ALWAYS ? NULL : "*");
    if (work->source->session == NULL) {
        return upload(work, headers, error);
    }
    ObjectCopy copy = {.source = work->source,
                       .target = work->target,
                       .size = work->item->size,
                       .etag = moves(work) ? work->etag : NULL,
                       .headers = headers,
                       .drop_metadata = work->options->drop_metadata,
                       .drop_tags = work->options->drop_tags,
                       .meter = {add_bytes, work}};
    bool copied = object_copy(&copy, work->cancellable, error);
    keep_copied_etag(work, copy.source_etag);
    work->check = copy.check;
    return copied;
}

static bool copy_to_file(Work *work, GError **error) {
    FileCopy copy = {.source = work->source,
                     .path = work->target->path,
                     .size = work->item->size,
                     .modified = work->item->modified,
                     .keep_existing = work->options->overwrite != OVERWRITE_ALWAYS,
                     .durable = moves(work),
                     .meter = {add_bytes, work}};
    bool copied = file_copy(&copy, work->cancellable, error);
    keep_copied_etag(work, copy.source_etag);
    work->check = copy.check;
    return copied;
}

/* An object that only stands for a folder, bound for a place that needs no object. */
static bool is_bare_folder(const Work *work) {
    return work->target->session ? *work->target->path == '\0' : location_is_folder(work->target);
}

static bool make_folder(const Work *work, GError **error) {
    if (work->item->size > 0) {
        return fail(error, ERROR_INVALID,
                    "the key ends with a slash but holds data; copy it by "
                    "itself to a name without one");
    }
    return work->target->session || work->options->dry_run ||
           g_mkdir_with_parents(work->target->path, 0777) == 0 ||
           fail_errno(error, "cannot create the folder %s", work->target->path);
}

/* Whatever moves it removes the source afterwards, with the other folders that it has emptied. */
static bool copy_empty_folder(const Work *work, GError **error) {
    if (is_bare_folder(work) || work->options->dry_run) {
        return make_folder(work, error);
    }
    S3Object marker = location_object(work->target);
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    g_autofree char *etag = check_key(work->target->path, error)
                                ? s3_put(session_client(work->target->session), &marker, nothing,
                                         NULL, work->cancellable, error)
                                : NULL;
    return etag != NULL;
}

static bool copy(Work *work, GError **error) {
    if (is_bare_folder(work)) {
        return make_folder(work, error);
    }
    if (work->target->session && !check_key(work->target->path, error)) {
        return false;
    }
    if (work->options->dry_run) {
        return true;
    }
    bool large = work->item->size > LARGE_FILE;
    if (large) {
        lanes_enter_large(work->transfer);
    }
    bool copied = !g_cancellable_set_error_if_cancelled(work->cancellable, error) &&
                  (work->target->session ? copy_to_bucket : copy_to_file)(work, error);
    if (large) {
        lanes_leave_large(work->transfer);
    }
    return copied;
}

static bool delete_file(const char *path, GError **error) {
    return unlink(path) == 0 || errno == ENOENT || fail_errno(error, "cannot delete %s", path);
}

static bool delete_source(const Work *work, GError **error) {
    if (work->source->session) {
        S3Object object = location_object(work->source);
        object.etag = work->etag;
        return object_delete_unchanged(work->source->session, &object, work->cancellable, error);
    }
    const struct stat *before = &work->before;
    struct stat now;
    if (stat(work->source->path, &now) == 0 &&
        (now.st_ino != before->st_ino || now.st_size != before->st_size ||
         now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != before->st_mtim.tv_nsec)) {
        return fail(error, ERROR_CONFLICT, "%s changed meanwhile, so it is kept",
                    work->source->path);
    }
    return delete_file(work->source->path, error);
}

static FileOutcome carry_out(Work *work, GError **error) {
    const TransferOptions *options = work->options;
    if (g_cancellable_set_error_if_cancelled(work->cancellable, error)) {
        return FILE_FAILED;
    }
    if (work->item->deletes) {
        return options->dry_run || delete_file(work->source->path, error) ? FILE_DONE : FILE_FAILED;
    }
    if (work->item->listed && work->source->session == NULL && location_is_folder(work->source)) {
        return copy_empty_folder(work, error) ? FILE_DONE : FILE_FAILED;
    }
    bool guarded = options->overwrite != OVERWRITE_ALWAYS && !is_bare_folder(work);
    bool exists = false;
    if (!look_at_source(work, error) || (guarded && !target_exists(work, &exists, error))) {
        return FILE_FAILED;
    }
    if (work->item->suspect && has_same_content(work)) {
        return FILE_SKIPPED;
    }
    if (!exists && !copy(work, error)) {
        /* It may have appeared since we looked. */
        if (!guarded || !error_is(*error, ERROR_CONFLICT) || !target_exists(work, &exists, NULL) ||
            !exists) {
            return FILE_FAILED;
        }
        g_clear_error(error);
    }
    if (exists) {
        return options->overwrite == OVERWRITE_ASK ? FILE_HELD : FILE_SKIPPED;
    }
    if (!moves(work)) {
        return is_bare_folder(work) ? FILE_SKIPPED : FILE_DONE;
    }
    if (!options->dry_run && !delete_source(work, error)) {
        fail_within(error, "copied, but not deleted");
        return FILE_FAILED;
    }
    return FILE_DONE;
}

FileOutcome item_run(Transfer *transfer, Item *item, const char **check) {
    g_auto(Work) work = {.transfer = transfer,
                         .options = &transfer->options,
                         .cancellable = transfer->cancellable,
                         .item = item,
                         .source = item_source(item),
                         .target = item_target(item)};
    add_bytes(&work, -item->bytes_done);
    FileOutcome outcome = carry_out(&work, &item->error);
    *check = outcome == FILE_DONE ? work.check : NULL;
    return outcome;
}

void items_delete(Transfer *transfer, Item **items, size_t count) {
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func((GDestroyNotify)location_free);
    g_autofree S3Object *objects = g_new(S3Object, count);
    g_autofree GError **failures = g_new0(GError *, count);
    Session *session = NULL;
    for (size_t i = 0; i < count; i++) {
        Location *place = item_source(items[i]);
        g_ptr_array_add(places, place);
        objects[i] = location_object(place);
        session = place->session;
    }
    if (!transfer->options.dry_run) {
        s3_delete_many(session_client(session), objects, count, failures, transfer->cancellable);
    }
    for (size_t i = 0; i < count; i++) {
        items[i]->error = failures[i];
        transfer_settle(transfer, items[i], failures[i] ? FILE_FAILED : FILE_DONE, NULL);
    }
}
