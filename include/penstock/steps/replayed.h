/* Which objects s3.replay announces, and how; shared with the preview of a replay. */
#pragma once

#include "penstock/data/json.h"
#include "penstock/service/listing.h"

typedef struct {
    char *prefix;
    char *suffix;
    gint64 since; /* Unix seconds, or FIELD_UNSET */
    gint64 until;
} ReplayWindow;

#define REPLAY_WINDOW_FIELDS(Settings)                                                             \
    {.name = "prefix",                                                                             \
     .label = "Keys start with",                                                                   \
     .offset = offsetof(Settings, window.prefix),                                                  \
     .help = "Only objects whose keys start with this text."},                                     \
        {.name = "suffix",                                                                         \
         .label = "Keys end with",                                                                 \
         .offset = offsetof(Settings, window.suffix),                                              \
         .help = "Only objects whose keys end with this text."},                                   \
        {.name = "since",                                                                          \
         .label = "Written since",                                                                 \
         .type = FIELD_TIME,                                                                       \
         .offset = offsetof(Settings, window.since),                                               \
         .help = "Only objects written at or after this time: 2027-01-02T03:00, or 6h ago."},      \
    {                                                                                              \
        .name = "until", .label = "Written before", .type = FIELD_TIME,                            \
        .offset = offsetof(Settings, window.until),                                                \
        .help = "Only objects written before this time."                                           \
    }

bool replay_window_holds(const ReplayWindow *window, const S3Entry *entry);
/* The event that S3 sent, as far as a listing tells. */
Json *replay_event(Session *session, const char *bucket, const S3Entry *entry);
