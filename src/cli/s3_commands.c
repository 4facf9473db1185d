/* The `s3` commands' table, and those that work on one object or bucket. */
#include "groups.h"
#include "s3.h"

typedef struct {
    char *version_id;
    gint64 offset;
    gint64 length;
    gint64 expires_in;
    gint64 days;
    bool force;
    bool versions;
} Flags;

#define VERSION_FLAG(text)                                                                         \
    { .name = "version_id", .offset = offsetof(Flags, version_id), .help = (text) }

Location *s3_operand(Invocation *invocation, const char *text, GError **error) {
    Session *session = cli_session(invocation, error);
    return session ? location_parse_remote(text, session) : NULL;
}

Location *s3_object_operand(Invocation *invocation, const char *text, const char *version,
                            GError **error) {
    g_autoptr(Location) place = s3_operand(invocation, text, error);
    if (place && *place->path == '\0') {
        fail(error, ERROR_USAGE, "'%s' names no object: s3://BUCKET/KEY", text);
        return NULL;
    }
    return place ? location_copy(&(Location){place->session, place->bucket, place->path, version})
                 : NULL;
}

static Location *the_object(Invocation *invocation, GError **error) {
    const Flags *flags = invocation->settings;
    return s3_object_operand(invocation, invocation->operands[0], flags->version_id, error);
}

static Location *the_bucket(Invocation *invocation, GError **error) {
    g_autoptr(Location) place = s3_operand(invocation, invocation->operands[0], error);
    if (place && (place->bucket == NULL || *place->path)) {
        fail(error, ERROR_USAGE, "name a bucket and no key: s3://BUCKET");
        return NULL;
    }
    return g_steal_pointer(&place);
}

/* "make_bucket: shop", as the AWS CLI has it. */
static bool confirm_done(const Invocation *invocation, const char *action, const char *name,
                         const char *what) {
    if (invocation->global.json) {
        g_autoptr(Json) line = json_new_object();
        json_add_string(line, "action", action);
        json_add_string(line, name, what);
        cli_print_json(line);
    } else {
        cli_print("%s: %s", action, what);
    }
    return true;
}

static bool run_cat(Invocation *invocation, GError **error) {
    const Flags *flags = invocation->settings;
    if (flags->length == 0) {
        return fail(error, ERROR_USAGE, "--length must be at least 1");
    }
    for (char **text = invocation->operands; *text; text++) {
        g_autoptr(Location) object = s3_object_operand(invocation, *text, flags->version_id, error);
        if (object == NULL || !s3_print_object(object, MAX(flags->offset, 0), MAX(flags->length, 0),
                                               invocation->cancellable, error)) {
            return false;
        }
    }
    return true;
}

static bool run_stat(Invocation *invocation, GError **error) {
    g_autoptr(Location) object = the_object(invocation, error);
    g_autoptr(ObjectDetails) details =
        object ? object_details(object, invocation->cancellable, error) : NULL;
    if (details == NULL) {
        return false;
    }
    if (invocation->global.json) {
        g_autoptr(Json) line = object_details_to_json(object, details);
        cli_print_json(line);
        return true;
    }
    g_autofree char *name = location_text(object);
    g_autoptr(Pairs) rows = object_details_describe(details);
    g_autoptr(TextTable) table = text_table_new(CHOICES("", ""));
    text_table_add(table, CHOICES("Object", name));
    PAIRS_FOR_EACH (row, rows) {
        text_table_add(table, CHOICES(row->name, row->value));
    }
    text_table_print(table);
    return true;
}

static bool run_presign(Invocation *invocation, GError **error) {
    const Flags *flags = invocation->settings;
    g_autoptr(Location) object = the_object(invocation, error);
    g_autofree char *url =
        object ? object_presign(object, flags->expires_in / 1000, invocation->cancellable, error)
               : NULL;
    if (url && invocation->global.json) {
        confirm_done(invocation, "presign", "url", url);
    } else if (url) {
        cli_print("%s", url);
    }
    return url != NULL;
}

static bool run_restore(Invocation *invocation, GError **error) {
    const Flags *flags = invocation->settings;
    if (!flags->version_id && flags->days == 0) {
        return fail(error, ERROR_USAGE,
                    "give --version-id for an earlier version, or --days for an archived object");
    }
    g_autoptr(Location) object = the_object(invocation, error);
    if (object == NULL) {
        return false;
    }
    bool done = flags->days > 0
                    ? object_unarchive(object, (int)flags->days, invocation->cancellable, error)
                    : object_restore_version(object, invocation->cancellable, error);
    return done && confirm_done(invocation, "restore", "object", invocation->operands[0]);
}

static bool run_undelete(Invocation *invocation, GError **error) {
    g_autoptr(Location) object = the_object(invocation, error);
    return object && object_undelete(object, invocation->cancellable, error) &&
           confirm_done(invocation, "undelete", "object", invocation->operands[0]);
}

static bool run_mb(Invocation *invocation, GError **error) {
    g_autoptr(Location) place = the_bucket(invocation, error);
    return place && bucket_create(place->session, place->bucket, invocation->cancellable, error) &&
           confirm_done(invocation, "make_bucket", "bucket", place->bucket);
}

static bool run_rb(Invocation *invocation, GError **error) {
    const Flags *flags = invocation->settings;
    if (flags->versions && !flags->force) {
        return fail(error, ERROR_USAGE, "--versions needs --force");
    }
    g_autoptr(Location) place = the_bucket(invocation, error);
    if (place == NULL || !session_check_writable(place->session, error)) {
        return false;
    }
    const char *contents = flags->versions ? " and every version in it" : " and every object in it";
    g_autofree char *question =
        g_strdup_printf("Delete the bucket %s%s?", place->bucket, flags->force ? contents : "");
    ShownTransfer emptying = {
        .options.action = TRANSFER_DELETE, .source = place, .recursive = true, .progress = true};
    return cli_confirm(invocation, question, error) &&
           (!flags->force || flags->versions || s3_show_transfer(invocation, &emptying, error)) &&
           bucket_delete(place->session, place->bucket, flags->versions, invocation->cancellable,
                         error) &&
           confirm_done(invocation, "remove_bucket", "bucket", place->bucket);
}

static const Field cat_fields[] = {
    VERSION_FLAG("This version of the object."),
    {.name = "offset",
     .type = FIELD_SIZE,
     .offset = offsetof(Flags, offset),
     .help = "Start at this byte."},
    {.name = "length",
     .type = FIELD_SIZE,
     .offset = offsetof(Flags, length),
     .help = "Print at most this much."},
    {0},
};

static const Field stat_fields[] = {VERSION_FLAG("This version of the object."), {0}};

static const Field presign_fields[] = {
    {.name = "expires_in",
     .type = FIELD_DURATION,
     .fallback = "1h",
     .offset = offsetof(Flags, expires_in),
     .help = "How long the link works: seconds, or 15m, 7d."},
    VERSION_FLAG("This version of the object."),
    {0},
};

static const Field restore_fields[] = {
    VERSION_FLAG("The version to make current or, with --days, to bring out of the archive."),
    {.name = "days",
     .type = FIELD_INTEGER,
     .maximum = 36500,
     .offset = offsetof(Flags, days),
     .help = "Make an archived object readable for this many days."},
    {0},
};

static const Field rb_fields[] = {
    {.name = "force",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(Flags, force),
     .help = "Delete its objects first."},
    {.name = "versions",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(Flags, versions),
     .help = "With --force, delete every earlier version too."},
    {0},
};

const Command s3_commands[] = {
    {.name = "s3 ls",
     .operands = "[s3://BUCKET/PREFIX]",
     .summary = "List buckets, or the keys that start with a prefix",
     .example = "penstock s3 ls s3://shop/orders/ --name '*.csv' --newer-than 2h",
     .fields = s3_ls_fields,
     .settings_size = sizeof(ListFlags),
     .run = s3_run_ls},
    {.name = "s3 cp",
     .operands = "SOURCE DESTINATION",
     .summary = "Upload, download or copy",
     .details = "Each end is a local path, s3://BUCKET/KEY, or - for a pipe. A destination that is "
                "a folder, or ends with a slash, keeps the source's name.",
     .example = "penstock s3 cp reports s3://shop/reports --recursive --exclude '*.tmp'",
     .fields = s3_cp_fields,
     .settings_size = sizeof(TransferFlags),
     .run = s3_run_cp},
    {.name = "s3 mv",
     .operands = "SOURCE DESTINATION",
     .summary = "Move or rename",
     .details = "A source is deleted once its copy is confirmed, and kept if it changed meanwhile.",
     .example = "penstock s3 mv s3://shop/in/ s3://shop/done/ --recursive",
     .fields = s3_cp_fields,
     .settings_size = sizeof(TransferFlags),
     .run = s3_run_mv},
    {.name = "s3 rm",
     .operands = "s3://BUCKET/KEY",
     .summary = "Delete an object, or all below a prefix",
     .example = "penstock s3 rm s3://shop/tmp/ --recursive --yes",
     .fields = s3_rm_fields,
     .settings_size = sizeof(TransferFlags),
     .run = s3_run_rm},
    {.name = "s3 sync",
     .operands = "SOURCE DESTINATION",
     .summary = "Copy what is new or has changed",
     .details =
         "Run it again after an interruption, and it carries on with the files that are left.",
     .example = "penstock -c prod s3 sync s3://shop/img s3://shop-test/img --to-connection staging",
     .fields = s3_sync_fields,
     .settings_size = sizeof(TransferFlags),
     .run = s3_run_sync},
    {.name = "s3 cat",
     .operands = "s3://BUCKET/KEY...",
     .summary = "Print objects",
     .example = "penstock s3 cat s3://shop/orders.csv --length 4KiB",
     .fields = cat_fields,
     .settings_size = sizeof(Flags),
     .run = run_cat},
    {.name = "s3 stat",
     .operands = "s3://BUCKET/KEY",
     .summary = "Show an object's headers, metadata, tags, class and encryption",
     .example = "penstock s3 stat s3://shop/orders.csv",
     .fields = stat_fields,
     .settings_size = sizeof(Flags),
     .run = run_stat},
    {.name = "s3 du",
     .operands = "s3://BUCKET/PREFIX...",
     .summary = "Count the objects that start with a prefix, and their size",
     .example = "penstock s3 du s3://shop/orders/ --human-readable",
     .fields = s3_du_fields,
     .settings_size = sizeof(ListFlags),
     .run = s3_run_du},
    {.name = "s3 mb",
     .operands = "s3://BUCKET",
     .summary = "Create a bucket",
     .example = "penstock s3 mb s3://shop-archive --region eu-west-1",
     .settings_size = sizeof(Flags),
     .run = run_mb},
    {.name = "s3 rb",
     .operands = "s3://BUCKET",
     .summary = "Delete a bucket",
     .example = "penstock s3 rb s3://shop-test --force --yes",
     .fields = rb_fields,
     .settings_size = sizeof(Flags),
     .run = run_rb},
    {.name = "s3 presign",
     .operands = "s3://BUCKET/KEY",
     .summary = "Print a link that lets anyone download an object for a while",
     .example = "penstock s3 presign s3://shop/invoice.pdf --expires-in 15m",
     .fields = presign_fields,
     .settings_size = sizeof(Flags),
     .run = run_presign},
    {.name = "s3 restore",
     .operands = "s3://BUCKET/KEY",
     .summary = "Bring back an earlier version, or an archived object",
     .details = "'s3 ls --versions' shows the ids. No version is removed.",
     .example = "penstock s3 restore s3://shop/prices.csv --version-id 3HL4kqtJlcpXroDT",
     .fields = restore_fields,
     .settings_size = sizeof(Flags),
     .run = run_restore},
    {.name = "s3 undelete",
     .operands = "s3://BUCKET/KEY",
     .summary = "Bring back an object deleted from a bucket that keeps versions",
     .example = "penstock s3 undelete s3://shop/prices.csv",
     .settings_size = sizeof(Flags),
     .run = run_undelete},
    {0},
};
