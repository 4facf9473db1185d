/* The browser's actions that change something. Each asks first. */
#include "browser.h"
#include "change.h"
#include "transfer_jobs.h"

#include "penstock/service/objects.h"

/* What a question is about stays what it named, whatever is listed behind it meanwhile. */
typedef struct {
    Pane *pane;
    GPtrArray *chosen;
    Location *other_folder;
    bool old_versions;
} Errand;

static void errand_free(void *data) {
    Errand *errand = data;
    g_ptr_array_unref(errand->chosen);
    location_free(errand->other_folder);
    g_free(errand);
}

/* Takes `chosen`. The errand must be given to ask(). */
static Errand *errand_new(Browser *browser, GPtrArray *chosen) {
    Errand errand = {browser_pane(browser), chosen,
                     location_copy(browser_other_pane(browser)->folder), false};
    return g_memdup2(&errand, sizeof errand);
}

static void ask(Errand *errand, Screen *dialog) {
    screen_keep(dialog, errand, errand_free);
}

static GPtrArray *only(Location *location) {
    GPtrArray *one = locations_new();
    g_ptr_array_add(one, location);
    return one;
}

static const Location *first_of(const Errand *errand) {
    return errand->chosen->pdata[0];
}

static void unmark(void *pane) {
    table_clear_marks(((Pane *)pane)->table);
}

static void send_across(Browser *browser, TransferAction action) {
    Pane *pane = browser_pane(browser);
    transfer_ask_where(action, pane_chosen(pane), browser_other_pane(browser)->folder, unmark,
                       pane);
}

void browser_copy(void *state) {
    send_across(state, TRANSFER_COPY);
}

void browser_move(void *state) {
    send_across(state, TRANSFER_MOVE);
}

static void start_sync(void *state) {
    const Errand *errand = state;
    Transfer *transfer = transfer_new(&(TransferOptions){.action = TRANSFER_SYNC});
    transfer_add_folder(transfer, first_of(errand), errand->other_folder);
    transfer_job_start(transfer, TRANSFER_SYNC, NULL, errand->other_folder);
}

void browser_sync(void *state) {
    Errand *errand = errand_new(state, only(location_copy(browser_pane(state)->folder)));
    g_autofree char *from = place_describe(first_of(errand));
    g_autofree char *to = place_describe(errand->other_folder);
    g_autofree char *text =
        g_strdup_printf("Copy what is new or changed in\n  %s\nto\n  %s\n\nFiles there that are "
                        "older or of another size are overwritten. Nothing is deleted.",
                        from, to);
    ask(errand, dialog_confirm("Sync", text, "Sync", start_sync, errand));
}

static bool check_name(G_GNUC_UNUSED void *state, const char *text, GError **error) {
    return *text || fail(error, ERROR_USAGE, "Type a name.");
}

static void start_rename(void *state, const char *name) {
    const Errand *errand = state;
    const Location *source = first_of(errand);
    g_autoptr(Location) folder = location_parent(source);
    g_autoptr(Location) named = location_child(folder, name);
    g_autoptr(Location) target =
        location_is_folder(source) ? location_as_folder(named) : location_copy(named);
    if (g_str_equal(target->path, source->path)) {
        return;
    }
    table_select_key(errand->pane->table, location_name(target));
    transfer_job_start_as(TRANSFER_MOVE, source, target);
}

void browser_rename(void *state) {
    Errand *errand = errand_new(state, only(pane_selected(browser_pane(state))));
    const char *name = location_name(first_of(errand));
    g_autofree char *bare = g_strndup(name, strcspn(name, "/"));
    ask(errand, dialog_prompt(&(Prompt){.title = "Rename",
                                        .initial = bare,
                                        .check = check_name,
                                        .entered = start_rename,
                                        .state = errand}));
}

static void start_delete(void *state) {
    const Errand *errand = state;
    unmark(errand->pane);
    transfer_job_start_into(TRANSFER_DELETE, errand->chosen, NULL);
}

static char *delete_bucket(const Change *change, GCancellable *cancellable, GError **error) {
    bool old_versions = pairs_get(change->values, "old_versions") != NULL;
    return bucket_delete(change->session, change->target, old_versions, cancellable, error)
               ? g_strdup_printf("Deleted the bucket %s", change->target)
               : NULL;
}

static void start_bucket_delete(void *state) {
    const Errand *errand = state;
    const Location *bucket = first_of(errand);
    g_autoptr(Pairs) values = pairs_of("old_versions", errand->old_versions ? "" : NULL, NULL);
    change_start(errand->pane->screen,
                 &(Change){delete_bucket, bucket->session, bucket->bucket, values,
                           .changed = pane_refresh, .state = errand->pane});
}

static void confirm_bucket_delete(void *state, int choice) {
    Errand *errand = g_memdup2(state, sizeof(Errand));
    g_ptr_array_ref(errand->chosen);
    errand->other_folder = NULL;
    errand->old_versions = choice == 1;
    const char *name = first_of(errand)->bucket;
    g_autofree char *text =
        g_strdup_printf("Deleting %s%s cannot be undone, and anyone may then take its name.", name,
                        errand->old_versions ? " and its old versions" : "");
    ask(errand, dialog_confirm_name("Delete bucket", text, name, start_bucket_delete, errand));
}

void browser_delete(void *state) {
    static const MenuItem ways[] = {
        {.label = "Delete it if it is empty", .key = "d"},
        {.label = "Delete its old versions and delete markers first", .key = "v"},
        {0},
    };
    Pane *pane = browser_pane(state);
    Errand *errand = errand_new(state, pane_chosen(pane));
    if (pane_lists_buckets(pane)) {
        ask(errand, dialog_menu(first_of(errand)->bucket,
                                "Its objects must be gone: open it, then press Ctrl-A and D.", ways,
                                confirm_bucket_delete, errand));
        return;
    }
    g_autofree char *what = places_summary(errand->chosen);
    g_autofree char *from = place_describe(pane->folder);
    g_autofree char *names = places_list(errand->chosen);
    g_autofree char *text = g_strdup_printf(
        "Delete %s from %s?\n%s\n%s", what, from, names,
        pane->folder->session ? "Only a bucket that keeps versions can bring anything back."
                              : "This cannot be undone.");
    ask(errand, dialog_confirm("Delete", text, "Delete", start_delete, errand));
}

static char *create(const Change *change, GCancellable *cancellable, GError **error) {
    g_autoptr(Location) folder = location_parse(change->target, change->session);
    bool made = *folder->path ? folder_create(folder, cancellable, error)
                              : bucket_create(change->session, folder->bucket, cancellable, error);
    return made ? g_strdup_printf("Created %s", change->target) : NULL;
}

static void start_create(void *state, const char *name) {
    Pane *pane = state;
    g_autoptr(Location) named = location_child(pane->folder, name);
    g_autoptr(Location) folder = location_as_folder(named);
    g_autofree char *target = location_text(folder);
    g_autofree char *row = g_strdup_printf("%.*s/", (int)strcspn(name, "/"), name);
    table_select_key(pane->table, row);
    change_start(pane->screen, &(Change){create, folder->session, target, .changed = pane_refresh,
                                         .state = pane});
}

void browser_create(void *state) {
    Pane *pane = browser_pane(state);
    dialog_prompt(&(Prompt){.title = pane_lists_buckets(pane) ? "New bucket" : "New folder",
                            .check = check_name,
                            .entered = start_create,
                            .state = pane});
}
