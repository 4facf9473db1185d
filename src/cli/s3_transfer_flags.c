/* The flags of cp, mv, sync and rm, which follow the AWS CLI's. */
#include "s3.h"

#define FLAG(member, kind, text, ...)                                                              \
    {                                                                                              \
        .name = #member, .type = (kind), .offset = offsetof(TransferFlags, member),                \
        .help = (text), __VA_ARGS__                                                                \
    }

// clang-format off
#define SELECTING_FLAGS                                                                            \
    FLAG(exclude, FIELD_TEXT, "Leave out paths that match this pattern; may be repeated."),        \
    FLAG(include, FIELD_TEXT, "Take paths that match after all; the last match decides."),         \
    FLAG(dryrun, FIELD_BOOLEAN, "Show what would be done.", .alias = "dry_run"),                   \
    FLAG(quiet, FIELD_BOOLEAN, "Print only failures.", .alias = "only_show_errors"),               \
    FLAG(progress, FIELD_BOOLEAN, "Show a progress bar on a terminal.", .fallback = "true"),       \
    FLAG(concurrency, FIELD_INTEGER, "Files at once; up to 192 unless given.", .maximum = 1024),         \
    FLAG(page_size, FIELD_INTEGER, "Keys in a page of a listing.", .maximum = 1000)

#define WRITING_FLAGS                                                                              \
    FLAG(to_connection, FIELD_CONNECTION, "The saved connection of the destination."),             \
    FLAG(overwrite, FIELD_BOOLEAN, "Replace what is there; --no-overwrite skips it.",              \
         .fallback = "true"),                                                                      \
    FLAG(follow_symlinks, FIELD_BOOLEAN, "Upload what links lead to.", .fallback = "true"),        \
    FLAG(acl, FIELD_TEXT, "A canned ACL, such as bucket-owner-full-control."),                     \
    FLAG(storage_class, FIELD_TEXT, "Such as STANDARD_IA or GLACIER_IR."),                         \
    FLAG(sse, FIELD_CHOICE, "Server-side encryption.", .choices = encryptions),                    \
    FLAG(sse_kms_key_id, FIELD_TEXT, "The key for --sse aws:kms."),                                \
    FLAG(content_type, FIELD_TEXT, "Instead of the one that the name suggests."),                  \
    FLAG(guess_mime_type, FIELD_BOOLEAN, "Take the content type from the name.",                   \
         .fallback = "true"),                                                                      \
    FLAG(content_encoding, FIELD_TEXT, "The Content-Encoding header."),                            \
    FLAG(content_disposition, FIELD_TEXT, "The Content-Disposition header."),                      \
    FLAG(content_language, FIELD_TEXT, "The Content-Language header."),                            \
    FLAG(cache_control, FIELD_TEXT, "The Cache-Control header."),                                  \
    FLAG(expires, FIELD_TEXT, "The Expires header, as an ISO or HTTP date."),                      \
    FLAG(website_redirect, FIELD_TEXT, "Where a website bucket sends the object's readers."),      \
    FLAG(metadata, FIELD_TEXT, "User metadata: name=value,name=value or a JSON object."),          \
    FLAG(metadata_directive, FIELD_CHOICE, "REPLACE drops the source's metadata.",                 \
         .choices = directives),                                                                   \
    FLAG(copy_props, FIELD_CHOICE, "What a copy keeps: all, metadata without tags, or nothing.",   \
         .choices = kept_properties),                                                              \
    FLAG(source_region, FIELD_REGION, "Accepted and not needed: a bucket's region is found.")
// clang-format on

enum {
    DIRECTIVE_REPLACE = 1,
    KEEP_METADATA_ONLY = 1,
    KEEP_NOTHING = 2,
};

static const char *const encryptions[] = {"AES256", "aws:kms", "aws:kms:dsse", NULL};
static const char *const directives[] = {"COPY", "REPLACE", NULL};
static const char *const kept_properties[] = {"default", "metadata-directive", "none", NULL};

const Field s3_cp_fields[] = {
    FLAG(recursive, FIELD_BOOLEAN, "Everything below the source.", .alias = "r"),
    SELECTING_FLAGS,
    WRITING_FLAGS,
    FLAG(version_id, FIELD_TEXT, "This version of the source."),
    FLAG(expected_size, FIELD_SIZE, "The size of standard input, if it may pass 480 GiB."),
    {0},
};

const Field s3_sync_fields[] = {
    FLAG(delete, FIELD_BOOLEAN, "Delete what the source lacks."),
    FLAG(size_only, FIELD_BOOLEAN, "Compare by size alone."),
    FLAG(exact_timestamps, FIELD_BOOLEAN, "Accepted and not needed: a changed object is fetched."),
    SELECTING_FLAGS,
    WRITING_FLAGS,
    {0},
};

const Field s3_rm_fields[] = {
    FLAG(recursive, FIELD_BOOLEAN, "Everything below the prefix.", .alias = "r"),
    SELECTING_FLAGS,
    FLAG(version_id, FIELD_TEXT, "Delete this version, for good."),
    {0},
};

/* A comma that no name follows belongs to the value before it. */
static Pairs *parse_shorthand(const char *text) {
    g_autoptr(Pairs) pairs = pairs_new();
    g_auto(GStrv) entries = g_regex_split_simple(",(?=[^,=]+=)", text, G_REGEX_RAW, 0);
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) halves = g_strsplit(*entry, "=", 2);
        if (g_strv_length(halves) != 2) {
            return NULL;
        }
        char *value = g_strstrip(halves[1]);
        size_t length = strlen(value);
        if (length >= 2 && strchr("\"'", *value) && value[length - 1] == *value) {
            value[length - 1] = '\0';
            value++;
        }
        pairs_add(pairs, g_strstrip(halves[0]), value);
    }
    return g_steal_pointer(&pairs);
}

static bool add_metadata(Pairs *headers, const char *text, GError **error) {
    g_autoptr(Json) json = *text == '{' ? json_parse(text, -1, NULL) : NULL;
    g_autoptr(Pairs) metadata = json ? json_to_pairs(json) : parse_shorthand(text);
    if (metadata == NULL) {
        return fail(error, ERROR_USAGE, "--metadata takes name=value,name=value or a JSON object");
    }
    PAIRS_FOR_EACH (pair, metadata) {
        g_autofree char *lower = g_ascii_strdown(pair->name, -1);
        if (*lower == '\0' || lower[strspn(lower, G_CSET_a_2_z G_CSET_DIGITS "-_.!#$%&'*+^`|~")]) {
            return fail(error, ERROR_USAGE, "--metadata: '%s' cannot name a header", pair->name);
        }
        g_autofree char *name = g_strconcat("x-amz-meta-", lower, NULL);
        pairs_set(headers, name, pair->value);
    }
    return true;
}

static bool add_expiry(Pairs *headers, const char *text, GError **error) {
    gint64 moment = g_ascii_isdigit(*text) ? -1 : http_parse_date(text);
    if (moment < 0 && !field_parse_time(text, &moment, error)) {
        return fail_within(error, "--expires");
    }
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(moment);
    g_autofree char *date = g_date_time_format(time, "%a, %d %b %Y %H:%M:%S GMT");
    pairs_add(headers, "expires", date);
    return true;
}

static Pairs *headers_for(const TransferFlags *flags, GError **error) {
    const char *implied = flags->sse_kms_key_id ? "aws:kms" : NULL;
    g_autoptr(Pairs) headers = pairs_new();
    pairs_add(headers, "x-amz-acl", flags->acl);
    pairs_add(headers, "x-amz-storage-class", flags->storage_class);
    pairs_add(headers, "x-amz-server-side-encryption",
              flags->sse == FIELD_UNSET ? implied : encryptions[flags->sse]);
    pairs_add(headers, "x-amz-server-side-encryption-aws-kms-key-id", flags->sse_kms_key_id);
    pairs_add(headers, "x-amz-website-redirect-location", flags->website_redirect);
    pairs_add(headers, "content-type", flags->content_type);
    pairs_add(headers, "content-encoding", flags->content_encoding);
    pairs_add(headers, "content-disposition", flags->content_disposition);
    pairs_add(headers, "content-language", flags->content_language);
    pairs_add(headers, "cache-control", flags->cache_control);
    bool good = (!flags->metadata || add_metadata(headers, flags->metadata, error)) &&
                (!flags->expires || add_expiry(headers, flags->expires, error));
    return good ? g_steal_pointer(&headers) : NULL;
}

bool s3_transfer_options(const Invocation *invocation, TransferOptions *options, GError **error) {
    const TransferFlags *flags = invocation->settings;
    Pairs *filters = pairs_new();
    PAIRS_FOR_EACH (flag, invocation->flags) {
        if (g_str_equal(flag->name, "include") || g_str_equal(flag->name, "exclude")) {
            pairs_add(filters, flag->name, flag->value);
        }
    }
    options->filters = filters;
    options->dry_run = flags->dryrun;
    options->concurrency = (int)flags->concurrency;
    options->page_size = (int)flags->page_size;
    if (options->action == TRANSFER_DELETE) {
        return true;
    }
    options->overwrite = flags->overwrite ? OVERWRITE_ALWAYS : OVERWRITE_NEVER;
    options->no_type_guess = !flags->guess_mime_type;
    options->drop_metadata =
        flags->metadata_directive == DIRECTIVE_REPLACE || flags->copy_props == KEEP_NOTHING;
    options->drop_tags = flags->copy_props >= KEEP_METADATA_ONLY;
    options->skip_links = !flags->follow_symlinks;
    options->delete_extra = flags->delete;
    options->size_only = flags->size_only;
    options->expected_size = MAX(flags->expected_size, 0);
    options->headers = headers_for(flags, error);
    return options->headers != NULL;
}
