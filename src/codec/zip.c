#include "zip.h"

#include "filters.h"

#include "penstock/codec/spool.h"

#include <archive.h>
#include <archive_entry.h>

enum {
    BLOCK_SIZE = 64 * 1024,
    ENTRY_LIMIT = 10000,
};

struct Zip {
    Spool *spool;
    GPtrArray *names;
    GArray *positions; /* for each name, how many entries come before it */
    gint64 unpacked;   /* by all readers together */
};

typedef struct {
    Reader reader;
    Zip *zip;
    struct archive *archive;
    gint64 offset;
    gint64 left; /* of the entry, by its header */
    char block[BLOCK_SIZE];
} Cursor;

static la_ssize_t read_block(G_GNUC_UNUSED struct archive *archive, void *data,
                             const void **block) {
    Cursor *cursor = data;
    gint64 count = CLAMP(spool_size(cursor->zip->spool) - cursor->offset, 0, BLOCK_SIZE);
    *block = cursor->block;
    if (!spool_read(cursor->zip->spool, cursor->offset, cursor->block, (size_t)count, NULL)) {
        return ARCHIVE_FATAL;
    }
    cursor->offset += count;
    return count;
}

static la_int64_t seek_block(G_GNUC_UNUSED struct archive *archive, void *data, la_int64_t offset,
                             int whence) {
    Cursor *cursor = data;
    gint64 size = spool_size(cursor->zip->spool);
    gint64 base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? cursor->offset : size;
    return cursor->offset = base + CLAMP(offset, -base, size - base);
}

static bool fail_damaged(struct archive *archive, GError **error) {
    const char *cause = archive_error_string(archive);
    g_autofree char *text = g_strchomp(g_strdup(cause ? cause : "no reason given"));
    if (archive_read_has_encrypted_entries(archive) > 0) {
        return fail(error, ERROR_INVALID, "the ZIP file is protected by a password");
    }
    return fail(error, ERROR_INVALID, "the ZIP file is damaged or cut off (%s)", text);
}

static gssize read_entry(Reader *reader, void *buffer, size_t size,
                         G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    Cursor *cursor = (Cursor *)reader;
    Zip *zip = cursor->zip;
    gssize count = archive_read_data(cursor->archive, buffer, size);
    if (count < 0) {
        fail_damaged(cursor->archive, error);
        return -1;
    }
    /* libarchive reads an entry that claims to be a link or a folder as an empty one. */
    if (count == 0 && cursor->left > 0) {
        fail(error, ERROR_INVALID, "the ZIP file is damaged, or holds a link in place of a file");
        return -1;
    }
    cursor->left -= count;
    zip->unpacked += count;
    return check_unpacked_size(zip->unpacked, spool_size(zip->spool), error) ? count : -1;
}

static void free_cursor(Reader *reader) {
    archive_read_free(((Cursor *)reader)->archive);
    g_free(reader);
}

static Reader *open_cursor(Zip *zip, GError **error) {
    Cursor *cursor = g_new(Cursor, 1);
    cursor->reader = (Reader){read_entry, free_cursor};
    cursor->zip = zip;
    cursor->offset = 0;
    cursor->archive = archive_read_new();
    archive_read_support_format_zip_seekable(cursor->archive);
    archive_read_set_format_option(cursor->archive, "zip", "mac-ext", NULL);
    archive_read_set_seek_callback(cursor->archive, seek_block);
    if (archive_read_open(cursor->archive, cursor, NULL, read_block, NULL) != ARCHIVE_OK) {
        fail(error, ERROR_INVALID, "the ZIP file is cut off or empty: it ends without an index");
        free_cursor(&cursor->reader);
        return NULL;
    }
    return &cursor->reader;
}

static bool is_litter(const char *name) {
    return g_str_has_prefix(name, "__MACOSX/") || g_str_has_suffix(name, ".DS_Store");
}

static bool list_entries(Zip *zip, GError **error) {
    g_autoptr(Reader) reader = open_cursor(zip, error);
    if (reader == NULL) {
        return false;
    }
    struct archive *archive = ((Cursor *)reader)->archive;
    for (int position = 0; position <= ENTRY_LIMIT; position++) {
        struct archive_entry *entry = NULL;
        int result = archive_read_next_header(archive, &entry);
        if (result == ARCHIVE_EOF || result < ARCHIVE_WARN) {
            return result == ARCHIVE_EOF || fail_damaged(archive, error);
        }
        /* A name that the locale cannot spell is withheld, with a warning. */
        const char *name = archive_entry_pathname(entry);
        name = name ? name : "a file with an accented name";
        if (!is_litter(name)) {
            g_ptr_array_add(zip->names, g_utf8_make_valid(name, -1));
            g_array_append_val(zip->positions, position);
        }
    }
    return fail(error, ERROR_INVALID, "the ZIP file has more than the limit of %d entries",
                ENTRY_LIMIT);
}

Zip *zip_new(Reader *source, GCancellable *cancellable, GError **error) {
    g_autoptr(Zip) zip = g_new0(Zip, 1);
    zip->spool = spool_new(SPOOL_MEMORY);
    zip->names = g_ptr_array_new_with_free_func(g_free);
    zip->positions = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(Writer) writer = spool_writer(zip->spool);
    return stream_copy(source, writer, cancellable, error) && list_entries(zip, error)
               ? g_steal_pointer(&zip)
               : NULL;
}

void zip_free(Zip *zip) {
    if (zip) {
        spool_unref(zip->spool);
        g_ptr_array_unref(zip->names);
        g_array_unref(zip->positions);
        g_free(zip);
    }
}

const GPtrArray *zip_names(const Zip *zip) {
    return zip->names;
}

static int find_position(const Zip *zip, const char *name) {
    for (guint i = 0; i < zip->names->len; i++) {
        if (g_ascii_strcasecmp(zip->names->pdata[i], name) == 0) {
            return g_array_index(zip->positions, int, i);
        }
    }
    return -1;
}

bool zip_has(const Zip *zip, const char *name) {
    return find_position(zip, name) >= 0;
}

Reader *zip_open(Zip *zip, const char *name, GError **error) {
    int position = find_position(zip, name);
    if (position < 0) {
        fail(error, ERROR_INVALID, "the file lacks its part %s", name);
        return NULL;
    }
    g_autoptr(Reader) reader = open_cursor(zip, error);
    for (int i = 0; reader && i <= position; i++) {
        struct archive *archive = ((Cursor *)reader)->archive;
        struct archive_entry *entry = NULL;
        if (archive_read_next_header(archive, &entry) < ARCHIVE_WARN) {
            fail_damaged(archive, error);
            return NULL;
        }
        ((Cursor *)reader)->left =
            archive_entry_filetype(entry) == AE_IFREG ? archive_entry_size(entry) : G_MAXINT64;
    }
    return g_steal_pointer(&reader);
}
