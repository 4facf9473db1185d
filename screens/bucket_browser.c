/* Two panes, each a local folder or a connection's bucket, and the keys that work on them. */
#include "browser.h"
#include "object_screens.h"
#include "transfer_jobs.h"

enum {
    TWO_PANES_WIDTH = 60
};

Pane *browser_pane(Browser *browser) {
    return &browser->panes[browser->active];
}

Pane *browser_other_pane(Browser *browser) {
    return &browser->panes[!browser->active];
}

static const Location *here(Browser *browser) {
    return browser_pane(browser)->folder;
}

static const Location *there(Browser *browser) {
    return browser_other_pane(browser)->folder;
}

Session *browser_session(Browser *browser) {
    Session *session = here(browser)->session ? here(browser)->session : there(browser)->session;
    return session ? session : browser->session;
}

static void open_selected(void *state) {
    Pane *pane = browser_pane(state);
    g_autoptr(Location) selected = pane_selected(pane);
    if (location_is_folder(selected)) {
        pane_enter(pane);
    } else {
        preview_open(browser_session(state), selected);
    }
}

static void go_up(void *state) {
    pane_go_up(browser_pane(state));
}

static void switch_pane(void *state) {
    Browser *browser = state;
    browser->active = !browser->active;
}

static void zoom(void *state) {
    Browser *browser = state;
    browser->zoomed = !browser->zoomed;
}

static void mirror(void *state) {
    pane_go(browser_other_pane(state), here(state));
}

static void refresh(void *state) {
    pane_refresh(browser_pane(state));
}

static void measure(void *state) {
    pane_measure(browser_pane(state));
}

static void show_transfers(G_GNUC_UNUSED void *state) {
    transfers_open();
}

static void show_details(void *state) {
    g_autoptr(Location) object = pane_selected(browser_pane(state));
    object_details_open(object);
}

static void show_versions(void *state) {
    g_autoptr(Location) selected = pane_selected(browser_pane(state));
    versions_open(selected, there(state), refresh, state);
}

static void show_folder_versions(void *state) {
    versions_open(here(state), there(state), refresh, state);
}

static void make_link(void *state) {
    g_autoptr(Location) object = pane_selected(browser_pane(state));
    object_ask_link(((Browser *)state)->screen, object);
}

static void copy_path(void *state) {
    g_autoptr(Location) selected = pane_selected(browser_pane(state));
    g_autofree char *text = location_text(selected);
    ui_copy(text);
    ui_toast(ROLE_GOOD, "Sent to the clipboard: %s", text);
}

static void start_flow(void *state) {
    g_autoptr(Location) file = pane_selected(browser_pane(state));
    object_start_flow(browser_session(state), file, NULL);
}

static void trace(void *state) {
    g_autoptr(Location) object = pane_selected(browser_pane(state));
    trace_open(object->session, object->bucket, object->path);
}

/* The pane's folder; in the list of buckets, the selected one. */
static Location *bucket_folder(Browser *browser) {
    Pane *pane = browser_pane(browser);
    return pane_lists_buckets(pane) ? pane_selected(pane) : location_copy(pane->folder);
}

static void replay(void *state) {
    g_autoptr(Location) folder = bucket_folder(state);
    replay_open(folder->session, folder->bucket, folder->path);
}

static void show_notifications(void *state) {
    g_autoptr(Location) folder = bucket_folder(state);
    notify_open(folder);
}

static const char *needs_row(void *state) {
    return pane_entry(browser_pane(state)) ? NULL : "nothing is selected";
}

static const char *needs_file(void *state) {
    const Entry *entry = pane_entry(browser_pane(state));
    return entry && !entry->folder ? NULL : "select a file";
}

static const char *needs_object(void *state) {
    return here(state)->bucket && !needs_file(state) ? NULL : "select an object in a bucket";
}

static const char *needs_open_bucket(void *state) {
    return here(state)->bucket ? NULL : "open a bucket first";
}

static const char *needs_remote_row(void *state) {
    return here(state)->session ? needs_row(state) : needs_open_bucket(state);
}

static const char *needs_bucket(void *state) {
    return here(state)->bucket ? NULL : needs_remote_row(state);
}

static const char *needs_folder(void *state) {
    return pane_lists_buckets(browser_pane(state)) ? needs_open_bucket(state) : NULL;
}

static const char *needs_parent(void *state) {
    g_autoptr(Location) parent = location_parent(here(state));
    return parent || browser_pane(state)->scope != SCOPE_ALL ? NULL : "this is the top";
}

static const char *needs_writable(void *state) {
    return place_refusal(here(state));
}

static const char *needs_removable(void *state) {
    const Pane *pane = browser_pane(state);
    if (pane_lists_buckets(pane) && table_marked_count(pane->table) > 1) {
        return "buckets are deleted one at a time";
    }
    return needs_writable(state) ? needs_writable(state) : needs_row(state);
}

static const char *needs_movable(void *state) {
    return needs_folder(state) ? needs_folder(state) : needs_removable(state);
}

static const char *needs_two_folders(void *state) {
    if (needs_folder(state) || pane_lists_buckets(browser_other_pane(state))) {
        return "open a folder or a bucket in each pane";
    }
    return place_refusal(there(state));
}

static bool has_come_down(void *state) {
    const Pane *pane = browser_pane(state);
    return pane->depth > 0 || pane->scope != SCOPE_ALL;
}

static const Action actions[] = {
    {"Enter Right", "open", "Open the folder, or preview the file.", open_selected,
     .disabled = needs_row},
    {"Tab", "pane", "Go to the other pane.", .run = switch_pane},
    {"c F5", "copy", "Copy to the other pane, or elsewhere.", browser_copy, .disabled = needs_row},
    {"m F6", "move", "Move to the other pane, or elsewhere.", browser_move,
     .disabled = needs_movable},
    {"D Del F8", "delete", "Delete, after asking.", browser_delete, .disabled = needs_removable},
    {"o", "go to", "Go to a bucket, a prefix or a local path.", .run = browser_go_to},
    {"C", "connection", "Show another connection, or this machine, in this pane.",
     .run = browser_choose_connection},
    {"f", "find", "Find files below this folder by name, size and time.", browser_find,
     .disabled = needs_folder},
    {"i", "details", "Show headers, metadata and tags.", show_details, .disabled = needs_object},
    {"T", "trace", "Trace where this object's event goes.", trace, .disabled = needs_object},
    {"R", "replay", "Replay events for the objects in this folder.", replay,
     .disabled = needs_bucket},
    {"t", "transfers", "Show the transfers.", .run = show_transfers},
    {"Esc", "up", "Go back to the folder before.", go_up, .shown = has_come_down},
    {"Left Backspace", NULL, "Go up to the parent folder.", go_up, .disabled = needs_parent},
    {"p", NULL, "List only the names with a prefix.", .run = browser_search_prefix},
    {"J", NULL, "Jump ahead to a name in a large folder.", .run = browser_skip_to},
    {"s", "size", "Add up the size of folders.", measure, .disabled = needs_row},
    {"r F2", "rename", "Rename.", browser_rename, .disabled = needs_movable},
    {"n F7", "new", "Create a folder or a bucket.", browser_create, .disabled = needs_writable},
    {"S", "sync", "Sync this folder to the other pane.", browser_sync,
     .disabled = needs_two_folders},
    {"v", "versions", "Show the versions of the selected row.", show_versions,
     .disabled = needs_remote_row},
    {"V", NULL, "Show all versions and deleted objects in this folder.", show_folder_versions,
     .disabled = needs_open_bucket},
    {"L", "link", "Make a presigned link.", make_link, .disabled = needs_object},
    {"y", NULL, "Copy the path to the clipboard.", copy_path, .disabled = needs_row},
    {"F", "flow", "Start a flow from this file.", start_flow, .disabled = needs_file},
    {"N", "rules", "Show or add the bucket's notification rules.", show_notifications,
     .disabled = needs_bucket},
    {"=", NULL, "Show this folder in the other pane too.", .run = mirror},
    {"z", "zoom", "Give this pane the whole width, or share it again.", .run = zoom},
    {"Ctrl-R", NULL, "List this folder again.", .run = refresh},
    {0},
};

/* A narrow pane cuts names and drops the time, so the selected row is spelled out. */
static void draw_selection(const Pane *pane, Rect line) {
    const Entry *entry = pane_entry(pane);
    if (entry == NULL) {
        return;
    }
    g_autofree char *time = entry->modified > 0 ? text_time(entry->modified) : NULL;
    g_autofree char *bytes = text_plural(entry->size, "byte");
    g_autofree char *facts =
        g_strconcat("  ", entry->folder ? "" : bytes, time ? "  " : NULL, time, NULL);
    draw_text(rect_cut_right(&line, draw_width(facts)), ROLE_MUTED, facts);
    draw_text_tail(line, ROLE_TEXT, entry->name);
}

/* The header names the connection that the keys would act on. */
static void follow_session(Browser *browser) {
    if (screen_session(browser->screen) != browser_session(browser)) {
        screen_set_session(browser->screen, browser_session(browser));
        ui_redraw();
    }
}

static void draw(void *state, Rect area) {
    Browser *browser = state;
    follow_session(browser);
    transfer_jobs_draw_strip(&area);
    Rect line = rect_inset(rect_cut_bottom(&area, 1), 1, 0);
    if (browser->zoomed || area.width < TWO_PANES_WIDTH) {
        browser_other_pane(browser)->area = (Rect){0};
        pane_draw(browser_pane(browser), area, true);
    } else {
        pane_draw(&browser->panes[0], rect_cut_left(&area, area.width / 2), browser->active == 0);
        pane_draw(&browser->panes[1], area, browser->active == 1);
    }
    draw_selection(browser_pane(browser), line);
}

static bool input(void *state, const Input *event) {
    transfer_jobs_look_away();
    if (input_is_mouse(event) &&
        rect_contains(browser_other_pane(state)->area, event->x, event->y)) {
        switch_pane(state);
    }
    return table_input(browser_pane(state)->table, event);
}

/* Whether one is inside the other. Two connections may well reach the same bucket. */
static bool overlaps(const Location *folder, const Location *changed) {
    return changed && !folder->session == !changed->session &&
           text_equal(folder->bucket, changed->bucket) &&
           (g_str_has_prefix(changed->path, folder->path) ||
            g_str_has_prefix(folder->path, changed->path));
}

static void transfer_ended(void *state, const TransferJob *job) {
    Browser *browser = state;
    for (Pane *pane = browser->panes; pane < browser->panes + 2; pane++) {
        if (overlaps(pane->folder, job->emptied) || overlaps(pane->folder, job->filled)) {
            pane_refresh_soon(pane);
        }
    }
}

static void browser_free(void *state) {
    Browser *browser = state;
    pane_clear(&browser->panes[0]);
    pane_clear(&browser->panes[1]);
    session_unref(browser->session);
    g_free(browser);
}

static const ScreenType browser_screen = {
    .title = "Buckets", .actions = actions, .draw = draw, .input = input, .free = browser_free};

void bucket_browser_open(Session *session, const char *location) {
    Browser *browser = g_new0(Browser, 1);
    browser->session = session_ref(session);
    browser->screen = screen_push(&browser_screen, browser, session);
    g_autoptr(Location) left = location ? location_parse(location, session) : browser_home(session);
    g_autoptr(Location) right = place_parse("./", NULL, NULL);
    pane_init(&browser->panes[0], browser->screen);
    pane_init(&browser->panes[1], browser->screen);
    pane_go(&browser->panes[0], left);
    pane_go(&browser->panes[1], right);
    transfer_jobs_watch(browser->screen, transfer_ended, browser);
}
