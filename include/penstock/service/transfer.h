/* A job that copies, moves, syncs or deletes any number of files and folders, between this machine
 * and buckets in any direction. One failure does not stop the rest.
 *
 * Build it, then run it on a worker thread. Progress, failures and the title may be read from any
 * thread at any time. */
#pragma once

#include "penstock/service/location.h"

typedef struct Transfer Transfer;

typedef enum {
    TRANSFER_COPY,
    TRANSFER_MOVE, /* deletes each source once its copy is confirmed; a rename is a move */
    TRANSFER_SYNC,
    TRANSFER_DELETE,
} TransferAction;

typedef enum {
    OVERWRITE_ALWAYS,
    OVERWRITE_NEVER, /* what is there already is skipped */
    /* What is there already is held back and counted, so that a screen can ask about it and then
     * call transfer_new_overwriting(). A dry run counts without touching anything. */
    OVERWRITE_ASK,
} OverwritePolicy;

typedef enum {
    FILE_DONE,
    FILE_SKIPPED, /* up to date, or there already */
    FILE_HELD,    /* by OVERWRITE_ASK */
    FILE_FAILED,
} FileOutcome;

/* Borrowed, for the length of a call. */
typedef struct {
    FileOutcome outcome;
    const char *verb; /* "upload", "download", "copy", "move" or "delete" */
    const Location *source;
    const Location *target; /* NULL for a delete */
    gint64 size;
    const char *check; /* what proved the bytes: see s3_checksum_name(); may be NULL */
    const GError *error;
} FileReport;

typedef struct {
    TransferAction action;
    OverwritePolicy overwrite;
    bool dry_run;
    /* Globs named "include" or "exclude", on the path below each folder. The last match decides. */
    const Pairs *filters;
    const Pairs *headers; /* for the objects written: x-amz-storage-class, content-type, ... */
    bool no_type_guess;
    bool drop_metadata; /* in copies between buckets */
    bool drop_tags;
    bool skip_links;
    bool remove_emptied_folders; /* local ones, after a move or a delete */
    bool carry_empty_folders;    /* local ones, in a copy or a move */
    bool delete_extra;           /* sync: delete what the source lacks */
    bool size_only;              /* sync */
    gint64 expected_size;        /* of a pipe */
    int concurrency;             /* files at once; 0 for the default */
    int page_size;
    /* Called for each file, from any thread. Optional. */
    void (*report)(const FileReport *report, void *data);
    void *data;
} TransferOptions;

Transfer *transfer_new(const TransferOptions *options);
/* Not while it runs. */
void transfer_free(Transfer *transfer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transfer, transfer_free)

/* `target` is NULL for a delete. A local source of "-" is standard input. */
void transfer_add_file(Transfer *transfer, const Location *source, const Location *target);
/* Everything below `source` goes below `target`. Both are folders. */
void transfer_add_folder(Transfer *transfer, const Location *source, const Location *target);
/* A file or a folder, by its slash, into `folder` under its own name: what a file manager does. */
void transfer_add_into(Transfer *transfer, const Location *source, const Location *folder);
/* The same, under a name that may have folders in it, such as "2027/a.csv". */
void transfer_add_named(Transfer *transfer, const Location *source, const Location *folder,
                        const char *name);

/* Once only. False when any file failed, or when the job was refused, cancelled or stopped by a
 * fault that every file would meet, such as an expired login. */
bool transfer_run(Transfer *transfer, GCancellable *cancellable, GError **error);

typedef struct {
    gint64 files; /* found so far, the five below included */
    gint64 done;
    gint64 skipped;
    gint64 held;
    gint64 failed;
    gint64 bytes; /* to move; leaves out the files that were skipped, held or failed */
    gint64 bytes_done;
    bool counted; /* the totals are final */
    bool finished;
    double fraction;
    gint64 bytes_per_second; /* lately, or overall once finished */
    gint64 elapsed_ms;
    gint64 left_ms; /* -1 when unknown */
} TransferProgress;

TransferProgress transfer_progress(Transfer *transfer);
/* "Upload 3 items to s3://shop/in/". */
char *transfer_title(const Transfer *transfer);
/* Sources and their reasons so far, and the targets that were held back: at most `limit` each. */
Pairs *transfer_failures(Transfer *transfer, size_t limit);
GStrv transfer_held(Transfer *transfer, size_t limit);

/* From one that has ended: a job for what failed and for what it never got to, and a job that
 * overwrites what was held back. */
Transfer *transfer_new_retry(Transfer *ended);
Transfer *transfer_new_overwriting(Transfer *ended);
