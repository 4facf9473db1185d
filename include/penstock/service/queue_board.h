/* What is known of all of a connection's queues, and which to read next. It makes no calls, and
 * belongs to one thread. */
#pragma once

#include "penstock/service/depth.h"
#include "penstock/service/queues.h"

typedef struct BoardRow BoardRow;
struct BoardRow {
    QueueInfo *info; /* without attributes until it has been read */
    DepthHistory history;
    gint64 read_ms; /* 0 for never */
    bool expired;
    const BoardRow *dead_letters; /* where its own go; or NULL */
    const BoardRow *source;       /* the first of the queues whose dead letters come here */
    int source_count;
};

/* A dead-letter queue that is not empty. */
bool board_row_is_alarming(const BoardRow *row);

typedef struct QueueBoard QueueBoard;

QueueBoard *board_new(void);
void board_free(QueueBoard *board);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueueBoard, board_free)

size_t board_count(const QueueBoard *board);
const BoardRow *board_row(const QueueBoard *board, size_t index);
/* "320 dead letters in orders-dlq"; NULL when there are none. */
char *board_alarm(const QueueBoard *board);

/* From a listing. What is known of the queues that remain is kept. */
void board_set_queues(QueueBoard *board, const char *const *urls);
/* The URLs to survey now, or NULL: the `watched` rows (an array of size_t) every few seconds, and a
 * slice of the others, each every few minutes. */
GStrv board_due(const QueueBoard *board, const GArray *watched, gint64 now_ms);
/* From queue_survey(). A queue that turns out to be gone loses its row. */
void board_update(QueueBoard *board, const GPtrArray *infos, gint64 now_ms);
/* Makes the watched rows due at once. */
void board_expire(QueueBoard *board);
