/* Where an object's event goes, hop by hop, and where it stops. */
#include "object_screens.h"
#include "screens.h"

#include "penstock/service/trace.h"

enum {
    REASON_HEIGHT = 7
};

enum {
    STATUS,
    HOP,
    REASON
};

typedef struct {
    Location *object;
    GPtrArray *hops;
} Fetch;

typedef struct {
    Screen *screen;
    Location *object;
    Table *table;
    GPtrArray *hops; /* NULL until they are known */
} Trace;

static const Column columns[] = {
    [STATUS] = {"Status", 9, .flex = 0},
    [HOP] = {"Hop", 34, .flex = 1},
    [REASON] = {"Finding", 24, .flex = 3},
    {0},
};

static const struct {
    const char *glyph;
    Role role;
} looks[] = {
    [HOP_OK] = {GLYPH_GOOD, ROLE_GOOD},
    [HOP_UNKNOWN] = {"?", ROLE_WARNING},
    [HOP_FAILED] = {GLYPH_BAD, ROLE_ERROR},
};

static Role cell(void *state, size_t row, int column, GString *out) {
    const Hop *hop = ((Trace *)state)->hops->pdata[row];
    if (column == STATUS) {
        g_string_append_printf(out, "%s %s", looks[hop->status].glyph,
                               hop_status_name(hop->status));
        return looks[hop->status].role;
    }
    if (column == HOP) {
        /* The title has the object's whole address. */
        g_string_append_printf(out, "%*s%s %s", hop->depth, "", hop->kind,
                               row == 0 ? location_name(((Trace *)state)->object) : hop->name);
        return hop->status == HOP_OK ? ROLE_TEXT : looks[hop->status].role;
    }
    g_string_append(out, hop->reason);
    return hop->status == HOP_OK ? ROLE_MUTED : ROLE_TEXT;
}

static void position(G_GNUC_UNUSED void *state, size_t row, GString *out) {
    g_string_append_printf(out, "%zu", row);
}

static const TableType hop_table = {
    .columns = columns, .cell = cell, .key = position, .noun = "hop", .fixed = true};

static bool follow(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable,
                   GError **error) {
    Fetch *fetch = data;
    const Location *object = fetch->object;
    fetch->hops = trace_object(object->session, object->bucket, object->path, cancellable, error);
    return fetch->hops != NULL;
}

static void fetch_free(void *data) {
    Fetch *fetch = data;
    location_free(fetch->object);
    g_clear_pointer(&fetch->hops, g_ptr_array_unref);
    g_free(fetch);
}

static void followed(void *state, void *data, const GError *error) {
    Trace *trace = state;
    if (error) {
        table_set_error(trace->table, error, "Ctrl-R tries again.");
        return;
    }
    trace->hops = g_steal_pointer(&((Fetch *)data)->hops);
    table_reload(trace->table, trace->hops->len);
    guint culprit = 0;
    if (g_ptr_array_find(trace->hops, trace_culprit(trace->hops), &culprit)) {
        table_select(trace->table, culprit);
    }
}

static void refresh(void *state) {
    static const TaskType type = {.work = follow, .done = followed, .free = fetch_free};
    Trace *trace = state;
    table_reset(trace->table);
    table_set_loading(trace->table, true);
    g_clear_pointer(&trace->hops, g_ptr_array_unref);
    Fetch fetch = {.object = location_copy(trace->object)};
    task_start(trace->screen, &type, g_memdup2(&fetch, sizeof fetch));
}

static const Hop *selected(const Trace *trace) {
    gssize row = table_selected(trace->table);
    return row < 0 ? NULL : trace->hops->pdata[row];
}

static void draw_verdict(const Trace *trace, Rect line) {
    const Hop *culprit = trace_culprit(trace->hops);
    if (culprit == NULL) {
        draw_text(line, ROLE_GOOD, GLYPH_GOOD " Every hop lets the event through.");
    } else if (culprit->status == HOP_FAILED) {
        draw_textf(line, ROLE_ERROR, GLYPH_BAD " The event stops at the %s %s", culprit->kind,
                   culprit->name);
    } else {
        draw_textf(line, ROLE_WARNING, GLYPH_WARNING " No hop fails, but the %s %s is unknown",
                   culprit->kind, culprit->name);
    }
}

static void draw(void *state, Rect area) {
    Trace *trace = state;
    const Hop *hop = selected(trace);
    if (hop) {
        draw_verdict(trace, rect_inset(rect_cut_top(&area, 1), 1, 0));
        g_autofree char *name = g_strconcat(hop->kind, " ", hop->name, NULL);
        Rect box = rect_cut_bottom(&area, MIN(REASON_HEIGHT, area.height / 2));
        draw_wrapped(rect_inset(draw_box(box, name, false), 1, 0), ROLE_TEXT, hop->reason);
    }
    g_autofree char *title = location_text(trace->object);
    table_draw(trace->table, area, title, true);
}

static bool input(void *state, const Input *event) {
    return table_input(((Trace *)state)->table, event);
}

static const char *needs_resource(void *state) {
    return selected(state) && selected(state)->resource ? NULL : "select a queue or a topic";
}

static void open_resource(void *state) {
    Session *session = ((Trace *)state)->object->session;
    const char *resource = selected(state)->resource;
    if (g_str_has_prefix(resource, "arn:") && strstr(resource, ":sns:")) {
        topics_open_at(session, resource);
    } else {
        queue_inspector_open(session, resource);
    }
}

static void show_rules(void *state) {
    g_autoptr(Location) folder = location_parent(((Trace *)state)->object);
    notify_open(folder);
}

static void replay(void *state) {
    const Location *object = ((Trace *)state)->object;
    replay_open(object->session, object->bucket, object->path);
}

static const Action actions[] = {
    {"Enter", "open", "Go to the hop's queue or topic.", open_resource, .disabled = needs_resource},
    {"N", "rules", "Show or add the bucket's notification rules.", .run = show_rules},
    {"R", "replay", "Send this object's event again.", .run = replay},
    {"Ctrl-R", "refresh", "Trace it again.", .run = refresh},
    {0},
};

static void trace_free(void *state) {
    Trace *trace = state;
    location_free(trace->object);
    table_free(trace->table);
    g_clear_pointer(&trace->hops, g_ptr_array_unref);
    g_free(trace);
}

static const ScreenType trace_screen = {.title = "Trace",
                                        .actions = actions,
                                        .draw = draw,
                                        .input = input,
                                        .resume = refresh,
                                        .free = trace_free};

void trace_open(Session *session, const char *bucket, const char *key) {
    Trace *trace = g_new0(Trace, 1);
    trace->object = location_copy(&(Location){session, bucket, key, NULL});
    trace->table = table_new(&hop_table, trace);
    trace->screen = screen_push(&trace_screen, trace, session);
    refresh(trace);
}
