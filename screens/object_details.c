/* An object's headers, metadata and tags. */
#include "object_screens.h"

#include "penstock/service/objects.h"

enum {
    LABEL_WIDTH = 30
};

typedef struct {
    Location *object;
    ObjectDetails *details;
} Fetch;

typedef struct {
    Screen *screen;
    Location *object;
    Viewer *viewer;
    bool loaded;
    bool frozen;
    GError *error;
} Details;

static bool fetch(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Fetch *wanted = data;
    wanted->details = object_details(wanted->object, cancellable, error);
    return wanted->details != NULL;
}

static void fetch_free(void *data) {
    Fetch *wanted = data;
    location_free(wanted->object);
    object_details_free(wanted->details);
    g_free(wanted);
}

static void add_pairs(Viewer *viewer, Role role, const Pairs *pairs) {
    int width = 0;
    PAIRS_FOR_EACH (pair, pairs) {
        width = MAX(width, draw_width(pair->name) + 2);
    }
    PAIRS_FOR_EACH (pair, pairs) {
        viewer_add_labelled(viewer, MIN(width, LABEL_WIDTH), pair->name, role, pair->value);
    }
}

static void fetched(void *state, void *data, const GError *error) {
    Details *details = state;
    const ObjectDetails *found = ((Fetch *)data)->details;
    g_clear_error(&details->error);
    if (error) {
        details->error = g_error_copy(error);
        return;
    }
    details->loaded = true;
    details->frozen = found->archive == ARCHIVE_FROZEN;
    viewer_clear(details->viewer);
    g_autoptr(Pairs) lines = object_details_describe(found);
    add_pairs(details->viewer, ROLE_STRONG, lines);
    viewer_add_heading(details->viewer, "Response headers");
    add_pairs(details->viewer, ROLE_TEXT, found->headers);
}

static void refresh(void *state) {
    static const TaskType type = {.work = fetch, .done = fetched, .free = fetch_free};
    Details *details = state;
    Fetch wanted = {.object = location_copy(details->object)};
    task_start(details->screen, &type, g_memdup2(&wanted, sizeof wanted));
}

static void draw(void *state, Rect area) {
    Details *details = state;
    g_autofree char *title = location_text(details->object);
    if (details->error) {
        draw_error(draw_box(area, title, true), details->error->message, "Ctrl-R tries again.");
    } else if (details->loaded) {
        viewer_draw(details->viewer, area, title, true);
    } else {
        draw_loading(draw_box(area, title, true), "Reading the details");
    }
}

static bool input(void *state, const Input *event) {
    return viewer_input(((Details *)state)->viewer, event);
}

static void make_link(void *state) {
    const Details *details = state;
    object_ask_link(details->screen, details->object);
}

static void unarchive(void *state) {
    const Details *details = state;
    object_ask_unarchive(details->screen, details->object);
}

static bool is_frozen(void *state) {
    return ((Details *)state)->frozen;
}

static const Action actions[] = {
    {"A", "restore", "Ask for a readable copy of this archived object.", unarchive,
     .shown = is_frozen, .writes = true},
    {"L", "link", "Make a presigned link.", .run = make_link},
    {"Ctrl-R", "refresh", "Read the details again.", .run = refresh},
    {0},
};

static void details_free(void *state) {
    Details *details = state;
    location_free(details->object);
    viewer_free(details->viewer);
    g_clear_error(&details->error);
    g_free(details);
}

static const ScreenType details_screen = {
    .title = "Details", .actions = actions, .draw = draw, .input = input, .free = details_free};

void object_details_open(const Location *object) {
    Details *details = g_new0(Details, 1);
    details->object = location_copy(object);
    details->viewer = viewer_new();
    details->screen = screen_push(&details_screen, details, object->session);
    refresh(details);
}
