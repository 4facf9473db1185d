/* A listing is a chain of pages, each asked for with the token of the one before, so one chain is
 * bound by the round trip. When a page shows that the folders are large, the rest of its prefix is
 * listed as an outline (with a delimiter), and each folder in that gets a chain of its own. Small
 * folders would cost a request each, so they send the walk back to a single chain. */
#include "penstock/service/listing.h"

#include "penstock/base/workers.h"

enum {
    CHAINS_AT_ONCE = 64,
    CHAINS_FOR_ANY_LEVEL = 8,
    PAGES_AHEAD = 2,
    DEEPEST_SPLIT = 6,
    LARGE_FOLDER = 32, /* keys, on average */
    FOLDERS_TO_JUDGE_BY = 128,
};

typedef struct Walk Walk;

/* Counted, between its level and the job that fetches for it. */
typedef struct {
    Walk *walk;
    char *prefix;
    char *start_after;
    char *token;
    bool outline;
    bool may_split;
    /* Under the walk's lock. */
    GQueue pages;
    GError *failure;
    bool fetching;
    bool ended;
} Chain;

/* A prefix on the way down. It reads `chain` straight through, or as an outline once split. */
typedef struct {
    Chain *chain;
    bool split;
    S3Page *outline;
    guint position; /* in the outline */
    guint opened;   /* the folders before this have their chains in `ahead` */
    GQueue ahead;
    gint64 folders_seen;
    gint64 keys_before;
} Level;

struct Walk {
    Listing listing;
    Session *session;
    char *bucket;
    int page_size;
    GCancellable *cancellable;
    CancelLink *link;
    Workers *workers;
    GMutex lock;
    GCond arrived;
    GQueue levels; /* the deepest first */
    guint chains_ahead;
    S3Page *lent;
    GString *last_key;
    gint64 keys;
};

static const S3Entry *entry_at(const S3Page *page, guint index) {
    return &g_array_index(page->entries, S3Entry, index);
}

/* The length of `key` through the first slash after the chain's prefix; 0 when it has none. */
static size_t folder_length(const Chain *chain, const char *key) {
    const char *slash =
        g_str_has_prefix(key, chain->prefix) ? strchr(key + strlen(chain->prefix), '/') : NULL;
    return slash ? (size_t)(slash - key) + 1 : 0;
}

static bool is_worth_splitting(const Chain *chain, const S3Page *page) {
    guint count = page->entries->len;
    if (!chain->may_split || page->next_token == NULL || count == 0 ||
        folder_length(chain, entry_at(page, count - 1)->key) == 0) {
        return false;
    }
    guint folders = 1;
    for (guint i = 1; i < count; i++) {
        const char *key = entry_at(page, i)->key;
        folders += strncmp(key, entry_at(page, i - 1)->key, folder_length(chain, key)) != 0;
    }
    return folders == 1 || count / folders >= LARGE_FOLDER;
}

static void chain_clear(void *data) {
    Chain *chain = data;
    g_queue_clear_full(&chain->pages, (GDestroyNotify)s3_page_free);
    g_clear_error(&chain->failure);
    g_free(chain->prefix);
    g_free(chain->start_after);
    g_free(chain->token);
}

static bool wants_page(const Chain *chain) {
    return !chain->ended && chain->pages.length < PAGES_AHEAD;
}

static void fetch_pages(void *data) {
    Chain *chain = data;
    Walk *walk = chain->walk;
    for (bool more = true; more;) {
        S3ListRequest request = {.bucket = walk->bucket,
                                 .prefix = chain->prefix,
                                 .start_after = chain->token ? NULL : chain->start_after,
                                 .token = chain->token,
                                 .folders = chain->outline,
                                 .max_keys = walk->page_size};
        GError *failure = NULL;
        S3Page *page =
            s3_list_page(session_client(walk->session), &request, walk->cancellable, &failure);
        bool last = !page || !page->next_token || is_worth_splitting(chain, page);
        g_free(chain->token);
        chain->token = last ? NULL : g_strdup(page->next_token);

        HOLD_LOCK(&walk->lock);
        if (page) {
            g_queue_push_tail(&chain->pages, page);
        }
        chain->failure = failure;
        chain->ended |= last;
        more = chain->fetching = wants_page(chain);
        g_cond_signal(&walk->arrived);
    }
    g_atomic_rc_box_release_full(chain, chain_clear);
}

static void keep_fetching(Chain *chain) {
    if (!chain->fetching && wants_page(chain)) {
        chain->fetching = true;
        workers_queue(chain->walk->workers, fetch_pages, g_atomic_rc_box_acquire(chain));
    }
}

static Chain *chain_new(Walk *walk, const char *prefix, const char *start_after, bool outline) {
    Chain *chain = g_atomic_rc_box_new(Chain);
    *chain = (Chain){.walk = walk,
                     .prefix = g_strdup(prefix),
                     .start_after = g_strdup(start_after),
                     .outline = outline,
                     .may_split = !outline && walk->levels.length < DEEPEST_SPLIT};
    keep_fetching(chain);
    return chain;
}

static void chain_free(Chain *chain) {
    g_mutex_lock(&chain->walk->lock);
    chain->ended = true;
    g_mutex_unlock(&chain->walk->lock);
    g_atomic_rc_box_release_full(chain, chain_clear);
}

/* Sets `page`, to NULL at the chain's end. */
static bool chain_next(Chain *chain, S3Page **page, GError **error) {
    HOLD_LOCK(&chain->walk->lock);
    while (chain->pages.length == 0 && !chain->ended) {
        g_cond_wait(&chain->walk->arrived, &chain->walk->lock);
    }
    *page = g_queue_pop_head(&chain->pages);
    keep_fetching(chain);
    if (*page == NULL && chain->failure) {
        g_propagate_error(error, g_error_copy(chain->failure));
        return false;
    }
    return true;
}

static void descend(Walk *walk, Chain *chain) {
    Level *level = g_new0(Level, 1);
    level->chain = chain;
    g_queue_push_head(&walk->levels, level);
}

static void level_clear(Walk *walk, Level *level) {
    walk->chains_ahead -= level->ahead.length;
    g_queue_clear_full(&level->ahead, (GDestroyNotify)chain_free);
    s3_page_free(level->outline);
    chain_free(level->chain);
}

static void ascend(Walk *walk) {
    g_autofree Level *level = g_queue_pop_head(&walk->levels);
    level_clear(walk, level);
}

/* Lists the rest of the level's prefix the other way. */
static void restart(Walk *walk, Level *level, bool split) {
    Chain *chain = chain_new(walk, level->chain->prefix, walk->last_key->str, split);
    level_clear(walk, level);
    *level = (Level){.chain = chain, .split = split, .keys_before = walk->keys};
}

static gssize lend(Walk *walk, const S3Page *page, guint first, guint count,
                   const S3Entry **entries) {
    if (count > 0) {
        *entries = entry_at(page, first);
        g_string_assign(walk->last_key, entry_at(page, first + count - 1)->key);
        walk->keys += count;
    }
    return count;
}

/* Each of these two returns a run's length, 0 to be called again, or -1. */
static gssize step_straight(Walk *walk, Level *level, const S3Entry **entries, GError **error) {
    g_clear_pointer(&walk->lent, s3_page_free);
    if (!chain_next(level->chain, &walk->lent, error)) {
        return -1;
    }
    if (walk->lent == NULL) {
        ascend(walk);
        return 0;
    }
    gssize count = lend(walk, walk->lent, 0, walk->lent->entries->len, entries);
    if (is_worth_splitting(level->chain, walk->lent)) {
        /* Servers differ on whether an outline names the folder that it starts in. */
        const char *key = walk->last_key->str;
        g_autofree char *folder = g_strndup(key, folder_length(level->chain, key));
        restart(walk, level, true);
        descend(walk, chain_new(walk, folder, key, false));
    }
    return count;
}

static bool turn_outline(Walk *walk, Level *level, GError **error) {
    g_clear_pointer(&level->outline, s3_page_free);
    if (!chain_next(level->chain, &level->outline, error)) {
        return false;
    }
    if (level->outline == NULL) {
        ascend(walk);
        return true;
    }
    level->position = 0;
    while (level->position < level->outline->entries->len &&
           strcmp(entry_at(level->outline, level->position)->key, walk->last_key->str) <= 0) {
        level->position++;
    }
    level->opened = level->position;
    return true;
}

static void open_folders_ahead(Walk *walk, Level *level) {
    while (level->opened < level->outline->entries->len &&
           (walk->chains_ahead < CHAINS_AT_ONCE || level->ahead.length < CHAINS_FOR_ANY_LEVEL)) {
        const S3Entry *entry = entry_at(level->outline, level->opened++);
        if (entry->folder) {
            g_queue_push_tail(&level->ahead, chain_new(walk, entry->key, NULL, false));
            walk->chains_ahead++;
        }
    }
}

static gssize step_split(Walk *walk, Level *level, const S3Entry **entries, GError **error) {
    const S3Page *outline = level->outline;
    if (outline == NULL || level->position == outline->entries->len) {
        return turn_outline(walk, level, error) ? 0 : -1;
    }
    if (level->folders_seen == FOLDERS_TO_JUDGE_BY) {
        if (walk->keys - level->keys_before < FOLDERS_TO_JUDGE_BY * LARGE_FOLDER / 2) {
            restart(walk, level, false);
            return 0;
        }
        level->folders_seen = 0;
        level->keys_before = walk->keys;
    }
    open_folders_ahead(walk, level);
    guint first = level->position;
    if (entry_at(outline, first)->folder) {
        level->position++;
        level->folders_seen++;
        walk->chains_ahead--;
        descend(walk, g_queue_pop_head(&level->ahead));
        return 0;
    }
    while (level->position < outline->entries->len && !entry_at(outline, level->position)->folder) {
        level->position++;
    }
    return lend(walk, outline, first, level->position - first, entries);
}

static gssize walk_next(Listing *listing, const S3Entry **entries, GError **error) {
    Walk *walk = (Walk *)listing;
    gssize count = 0;
    while (count == 0 && walk->levels.length > 0) {
        Level *level = g_queue_peek_head(&walk->levels);
        count = (level->split ? step_split : step_straight)(walk, level, entries, error);
    }
    return count;
}

static void walk_free(Listing *listing) {
    Walk *walk = (Walk *)listing;
    g_cancellable_cancel(walk->cancellable);
    while (walk->levels.length > 0) {
        ascend(walk);
    }
    workers_free(walk->workers);
    cancel_link_free(walk->link);
    g_object_unref(walk->cancellable);
    session_unref(walk->session);
    s3_page_free(walk->lent);
    g_string_free(walk->last_key, TRUE);
    g_free(walk->bucket);
    g_free(walk);
}

Listing *listing_new(Session *session, const ListingRequest *request, GCancellable *cancellable) {
    Walk *walk = g_new(Walk, 1);
    *walk = (Walk){.listing = {walk_next, walk_free},
                   .session = session_ref(session),
                   .bucket = g_strdup(request->bucket),
                   .page_size = request->page_size,
                   .cancellable = g_cancellable_new(),
                   .workers = workers_new(CHAINS_AT_ONCE),
                   .last_key = g_string_new(NULL)};
    walk->link = cancel_link_new(cancellable, walk->cancellable);
    descend(walk, chain_new(walk, request->prefix ? request->prefix : "", request->start_after,
                            request->folders));
    return &walk->listing;
}

gssize listing_next(Listing *listing, const S3Entry **entries, GError **error) {
    return listing->next(listing, entries, error);
}

void listing_free(Listing *listing) {
    if (listing) {
        listing->free(listing);
    }
}

bool listing_for_each(Listing *listing, VisitEntry visit, void *data, GError **error) {
    const S3Entry *entries = NULL;
    gssize count = 0;
    while ((count = listing_next(listing, &entries, error)) > 0) {
        for (gssize i = 0; i < count; i++) {
            GError *cause = NULL;
            if (visit(&entries[i], data, &cause)) {
                continue;
            }
            if (cause) {
                g_propagate_error(error, cause);
            }
            return cause == NULL;
        }
    }
    return count == 0;
}
