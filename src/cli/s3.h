/* What the files of `s3` commands share. The table is in s3_commands.c. */
#pragma once

#include "command.h"

#include "penstock/service/objects.h"
#include "penstock/service/transfer.h"

/* An operand that must be in S3, where s3:// may be left out. */
Location *s3_operand(Invocation *invocation, const char *text, GError **error);
/* One that must name an object, or its version `version`. */
Location *s3_object_operand(Invocation *invocation, const char *text, const char *version,
                            GError **error);
bool s3_print_object(const Location *object, gint64 offset, gint64 length,
                     GCancellable *cancellable, GError **error);

typedef struct {
    bool recursive;
    bool human_readable;
    bool summarize;
    bool versions;
    gint64 page_size;
    char *name;
    gint64 min_size;
    gint64 max_size;
    gint64 newer_than;
    gint64 older_than;
} ListFlags;

extern const Field s3_ls_fields[];
extern const Field s3_du_fields[];
bool s3_run_ls(Invocation *invocation, GError **error);
bool s3_run_du(Invocation *invocation, GError **error);

typedef struct {
    bool recursive;
    bool dryrun;
    bool quiet;
    bool progress;
    bool overwrite;
    bool follow_symlinks;
    bool guess_mime_type;
    bool delete;
    bool size_only;
    bool exact_timestamps;
    char *include; /* these are read in order, from the invocation's flags */
    char *exclude;
    char *to_connection;
    char *version_id;
    char *source_region;
    char *acl;
    char *storage_class;
    char *sse_kms_key_id;
    char *content_type;
    char *content_encoding;
    char *content_disposition;
    char *content_language;
    char *cache_control;
    char *expires;
    char *website_redirect;
    char *metadata;
    int sse;
    int metadata_directive;
    int copy_props;
    gint64 expected_size;
    gint64 concurrency;
    gint64 page_size;
} TransferFlags;

extern const Field s3_cp_fields[];
extern const Field s3_sync_fields[];
extern const Field s3_rm_fields[];
/* The caller frees the options' two Pairs. */
bool s3_transfer_options(const Invocation *invocation, TransferOptions *options, GError **error);

bool s3_run_cp(Invocation *invocation, GError **error);
bool s3_run_mv(Invocation *invocation, GError **error);
bool s3_run_sync(Invocation *invocation, GError **error);
bool s3_run_rm(Invocation *invocation, GError **error);

typedef struct {
    TransferOptions options;
    const Location *source;
    const Location *target; /* NULL for a delete */
    bool recursive;
    bool quiet;
    bool progress;
} ShownTransfer;

/* Runs it, with a line for each file and, on a terminal, a progress bar. */
bool s3_show_transfer(const Invocation *invocation, const ShownTransfer *shown, GError **error);
