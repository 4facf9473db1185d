#include "penstock/service/queue_board.h"

#include "penstock/base/text.h"

enum {
    WATCHED_EVERY_MS = 2500,
    DEAD_LETTERS_EVERY_MS = 15 * 1000,
    OTHERS_EVERY_MS = 3 * 60 * 1000,
    SLICE = 128,
};

struct QueueBoard {
    GPtrArray *rows;
    GHashTable *by_url; /* owns the rows */
};

bool board_row_is_alarming(const BoardRow *row) {
    return row->source_count > 0 && queue_total(row->info) > 0;
}

static void row_free(void *data) {
    queue_info_unref(((BoardRow *)data)->info);
    g_free(data);
}

static GHashTable *index_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, row_free);
}

QueueBoard *board_new(void) {
    return g_memdup2(&(QueueBoard){g_ptr_array_new(), index_new()}, sizeof(QueueBoard));
}

void board_free(QueueBoard *board) {
    g_ptr_array_unref(board->rows);
    g_hash_table_unref(board->by_url);
    g_free(board);
}

size_t board_count(const QueueBoard *board) {
    return board->rows->len;
}

const BoardRow *board_row(const QueueBoard *board, size_t index) {
    return board->rows->pdata[index];
}

char *board_alarm(const QueueBoard *board) {
    gint64 letters = 0;
    int queues = 0;
    const char *name = NULL;
    for (size_t i = 0; i < board_count(board); i++) {
        const BoardRow *row = board_row(board, i);
        if (board_row_is_alarming(row)) {
            letters += queue_total(row->info);
            queues++;
            name = row->info->name;
        }
    }
    g_autofree char *count = text_plural(letters, "dead letter");
    g_autofree char *places = text_plural(queues, "queue");
    return name ? g_strconcat(count, " in ", queues == 1 ? name : places, NULL) : NULL;
}

static void link_dead_letters(QueueBoard *board) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < board->rows->len; i++) {
        BoardRow *row = board->rows->pdata[i];
        row->source = NULL;
        row->source_count = 0;
        g_hash_table_insert(by_name, (char *)row->info->name, row);
    }
    /* A dead-letter queue is in its source's account and region, so its name is enough. */
    for (guint i = 0; i < board->rows->len; i++) {
        BoardRow *row = board->rows->pdata[i];
        const char *arn = row->info->dead_letter_arn;
        BoardRow *target = arn ? g_hash_table_lookup(by_name, sqs_queue_name(arn)) : NULL;
        row->dead_letters = target;
        if (target && target->source_count++ == 0) {
            target->source = row;
        }
    }
}

void board_set_queues(QueueBoard *board, const char *const *urls) {
    g_autoptr(GHashTable) before = board->by_url;
    board->by_url = index_new();
    g_ptr_array_set_size(board->rows, 0);
    for (; *urls; urls++) {
        void *url = NULL;
        void *row = NULL;
        if (g_hash_table_contains(board->by_url, *urls)) {
            continue;
        }
        if (!g_hash_table_steal_extended(before, *urls, &url, &row)) {
            url = g_strdup(*urls);
            row = g_new0(BoardRow, 1);
            ((BoardRow *)row)->info = queue_info_new(*urls, NULL);
        }
        g_hash_table_insert(board->by_url, url, row);
        g_ptr_array_add(board->rows, row);
    }
    link_dead_letters(board);
}

static bool is_older(const BoardRow *row, gint64 age_ms, gint64 now_ms) {
    return row->read_ms == 0 || now_ms - row->read_ms >= age_ms;
}

GStrv board_due(const QueueBoard *board, const GArray *watched, gint64 now_ms) {
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    g_autoptr(GStrvBuilder) urls = g_strv_builder_new();
    bool first_look = false;
    for (guint i = 0; i < watched->len; i++) {
        const BoardRow *row = board_row(board, g_array_index(watched, size_t, i));
        if (row->expired || is_older(row, WATCHED_EVERY_MS, now_ms)) {
            first_look |= row->read_ms == 0;
            g_hash_table_add(taken, (void *)row);
            g_strv_builder_add(urls, row->info->url);
        }
    }
    /* Rows that are on screen with no counts yet do not wait for any others. */
    guint most = g_hash_table_size(taken) + (first_look ? 0 : SLICE);
    for (size_t i = 0; i < board_count(board) && g_hash_table_size(taken) < most; i++) {
        const BoardRow *row = board_row(board, i);
        gint64 age = row->source_count > 0 ? DEAD_LETTERS_EVERY_MS : OTHERS_EVERY_MS;
        if (is_older(row, age, now_ms) && g_hash_table_add(taken, (void *)row)) {
            g_strv_builder_add(urls, row->info->url);
        }
    }
    return g_hash_table_size(taken) > 0 ? g_strv_builder_end(urls) : NULL;
}

void board_update(QueueBoard *board, const GPtrArray *infos, gint64 now_ms) {
    for (guint i = 0; i < infos->len; i++) {
        QueueInfo *info = infos->pdata[i];
        BoardRow *row = g_hash_table_lookup(board->by_url, info->url);
        if (row && error_is(info->error, ERROR_MISSING)) {
            g_ptr_array_remove(board->rows, row);
            g_hash_table_remove(board->by_url, info->url);
        } else if (row) {
            queue_info_unref(row->info);
            row->info = queue_info_ref(info);
            row->read_ms = now_ms;
            row->expired = false;
            if (info->attributes) {
                depth_add(&row->history, info->visible, now_ms);
            }
        }
    }
    link_dead_letters(board);
}

void board_expire(QueueBoard *board) {
    for (guint i = 0; i < board->rows->len; i++) {
        ((BoardRow *)board->rows->pdata[i])->expired = true;
    }
}
