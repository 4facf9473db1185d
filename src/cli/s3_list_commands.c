/* ls and du. */
#include "s3.h"

#define FLAG(member, kind, text, ...)                                                              \
    {                                                                                              \
        .name = #member, .type = (kind), .offset = offsetof(ListFlags, member), .help = (text),    \
        __VA_ARGS__                                                                                \
    }

const Field s3_ls_fields[] = {
    FLAG(recursive, FIELD_BOOLEAN, "Every key below, instead of one folder.", .alias = "r"),
    FLAG(human_readable, FIELD_BOOLEAN, "Sizes in KiB, MiB and so on.", .alias = "H"),
    FLAG(summarize, FIELD_BOOLEAN, "End with the number of objects and their size."),
    FLAG(page_size, FIELD_INTEGER, "Keys in a page of the listing.", .maximum = 1000),
    FLAG(versions, FIELD_BOOLEAN, "Every version and delete marker below."),
    FLAG(name, FIELD_TEXT, "Find below by name: a glob, or any part of it."),
    FLAG(min_size, FIELD_SIZE, "Find below by size."),
    FLAG(max_size, FIELD_SIZE, "Find below by size."),
    FLAG(newer_than, FIELD_TIME, "Find below by time: a date, or 2h for two hours ago."),
    FLAG(older_than, FIELD_TIME, "Find below by time."),
    {0},
};

const Field s3_du_fields[] = {
    FLAG(human_readable, FIELD_BOOLEAN, "Sizes in KiB, MiB and so on.", .alias = "H"),
    {0},
};

typedef struct {
    const ListFlags *flags;
    bool json;
    bool buckets;
    size_t hidden; /* the length of the folder that the names are shown within */
    gint64 rows;
    FolderSize total;
    gint64 time; /* neighbours often share one, and it is slow to spell */
    char *time_text;
} Lister;

/* In the AWS CLI's spelling, which scripts cut columns from. */
static char *size_text(const ListFlags *flags, gint64 size) {
    if (flags->human_readable && size >= 1024) {
        static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
        double amount = (double)size / 1024;
        size_t unit = 0;
        for (; amount >= 1023.5; unit++) {
            amount /= 1024;
        }
        return g_strdup_printf("%.1f %s", amount, units[unit]);
    }
    const char *unit = size == 1 ? " Byte" : " Bytes";
    return g_strdup_printf("%" G_GINT64_FORMAT "%s", size, flags->human_readable ? unit : "");
}

static const char *time_text(Lister *lister, gint64 time) {
    if (lister->time_text == NULL || lister->time != time) {
        g_free(lister->time_text);
        lister->time = time;
        lister->time_text = lister->json ? text_iso_time(time) : text_time(time);
    }
    return lister->time_text;
}

static Json *entry_to_json(Lister *lister, const S3Entry *entry) {
    Json *line = json_new_object();
    if (lister->buckets) {
        g_autofree char *name = s3_bucket_name(entry->key);
        json_add_string(line, "bucket", name);
        json_add_string(line, "created", time_text(lister, entry->modified));
    } else if (entry->folder) {
        json_add_string(line, "key", entry->key);
        json_add_boolean(line, "folder", true);
    } else {
        json_add_string(line, "key", entry->key);
        json_add_integer(line, "size", entry->size);
        json_add_string(line, "modified", time_text(lister, entry->modified));
        json_add_string(line, "etag", entry->etag);
        json_add_string(line, "storage_class", entry->storage_class);
    }
    return line;
}

static void count(Lister *lister, const S3Entry *entry) {
    lister->rows++;
    lister->total.files += !entry->folder;
    lister->total.bytes += entry->size;
}

static bool print_entry(const S3Entry *entry, void *data, G_GNUC_UNUSED GError **error) {
    Lister *lister = data;
    const char *name = entry->key + MIN(lister->hidden, strlen(entry->key));
    count(lister, entry);
    if (lister->json) {
        g_autoptr(Json) line = entry_to_json(lister, entry);
        cli_print_json(line);
    } else if (lister->buckets) {
        cli_print("%s %.*s", time_text(lister, entry->modified), (int)strlen(name) - 1, name);
    } else if (entry->folder) {
        cli_print("%30s %s", "PRE", name);
    } else {
        g_autofree char *size = size_text(lister->flags, entry->size);
        cli_print("%s %10s %s", time_text(lister, entry->modified), size, name);
    }
    return !cli_output_failed();
}

static bool print_version(const S3Version *version, void *data, G_GNUC_UNUSED GError **error) {
    Lister *lister = data;
    const S3Entry *entry = &version->entry;
    count(lister, entry);
    if (lister->json) {
        g_autoptr(Json) line = entry_to_json(lister, entry);
        json_add_string(line, "version_id", version->id);
        json_add_boolean(line, "latest", version->latest);
        json_add_boolean(line, "delete_marker", version->delete_marker);
        cli_print_json(line);
    } else {
        g_autofree char *size = size_text(lister->flags, entry->size);
        cli_print("%s %10s %s %s %s", time_text(lister, entry->modified),
                  version->delete_marker ? "DELETED" : size, version->id,
                  version->latest ? "*" : " ", entry->key);
    }
    return !cli_output_failed();
}

static bool list(Lister *lister, const Location *place, GCancellable *cancellable, GError **error) {
    const ListFlags *flags = lister->flags;
    FindQuery query = {flags->name,
                       MAX(flags->min_size, 0),
                       flags->max_size,
                       MAX(flags->newer_than, 0),
                       MAX(flags->older_than, 0),
                       flags->max_size == 0};
    bool finds = flags->name || flags->min_size != FIELD_UNSET || flags->max_size != FIELD_UNSET ||
                 flags->newer_than != FIELD_UNSET || flags->older_than != FIELD_UNSET;
    if ((finds || flags->versions) && (lister->buckets || (finds && flags->versions))) {
        return fail(error, ERROR_USAGE, "name a bucket, and either find in it or list versions");
    }
    if (flags->versions) {
        return object_versions(place, true, print_version, lister, cancellable, error);
    }
    const char *slash = strrchr(place->path, '/');
    lister->hidden = slash && !flags->recursive && !finds ? (size_t)(slash + 1 - place->path) : 0;
    ListOptions options = {.recursive = flags->recursive, .page_size = (int)flags->page_size};
    g_autoptr(Listing) listing = finds ? location_find(place, &query, cancellable)
                                       : location_list(place, &options, cancellable);
    return listing_for_each(listing, print_entry, lister, error);
}

static Json *total_to_json(const FolderSize *total) {
    Json *line = json_new_object();
    json_add_integer(line, "objects", total->files);
    json_add_integer(line, "size", total->bytes);
    return line;
}

bool s3_run_ls(Invocation *invocation, GError **error) {
    const char *text = invocation->operands[0];
    g_autoptr(Location) place = s3_operand(invocation, text ? text : "s3://", error);
    if (place == NULL) {
        return false;
    }
    Lister lister = {
        .flags = invocation->settings, .json = invocation->global.json, .buckets = !place->bucket};
    bool listed = list(&lister, place, invocation->cancellable, error);
    g_free(lister.time_text);
    if (listed && lister.flags->summarize && lister.json) {
        g_autoptr(Json) line = total_to_json(&lister.total);
        cli_print_json(line);
    } else if (listed && lister.flags->summarize) {
        g_autofree char *size = size_text(lister.flags, lister.total.bytes);
        cli_print("%s", "");
        cli_print("Total Objects: %" G_GINT64_FORMAT, lister.total.files);
        cli_print("   Total Size: %s", size);
    }
    /* Scripts test for a key by this silent failure of the AWS CLI's. */
    return listed && (lister.rows > 0 || *place->path == '\0');
}

static bool print_usage(Invocation *invocation, const Location *place, GError **error) {
    g_autoptr(Listing) listing =
        location_list(place, &(ListOptions){.recursive = true}, invocation->cancellable);
    FolderSize total = {0};
    if (!listing_measure(listing, &total, NULL, NULL, error)) {
        return false;
    }
    g_autofree char *name = location_text(place);
    if (invocation->global.json) {
        g_autoptr(Json) line = total_to_json(&total);
        json_add_string(line, "location", name);
        cli_print_json(line);
    } else {
        g_autofree char *size = size_text(invocation->settings, total.bytes);
        bool human = ((const ListFlags *)invocation->settings)->human_readable;
        cli_print("%s%s in %" G_GINT64_FORMAT " object%s: %s", size, human ? "" : " bytes",
                  total.files, total.files == 1 ? "" : "s", name);
    }
    return true;
}

bool s3_run_du(Invocation *invocation, GError **error) {
    for (char **text = invocation->operands; *text; text++) {
        g_autoptr(Location) place = s3_operand(invocation, *text, error);
        if (place && place->bucket == NULL) {
            return fail(error, ERROR_USAGE, "name a bucket: s3://BUCKET/PREFIX");
        }
        if (place == NULL || !print_usage(invocation, place, error)) {
            return false;
        }
    }
    return true;
}
