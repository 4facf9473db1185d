#include "connections_state.h"

enum {
    COLUMN_NAME,
    COLUMN_SIGN_IN,
    COLUMN_REGION,
    COLUMN_SERVER,
    COLUMN_ACCESS,
    COLUMN_DESCRIPTION,
};

enum {
    DETAILS_HEIGHT = 6,
    LABEL_WIDTH = 10,
};

const Pairs *connections_selected(const Connections *list) {
    gssize row = table_selected(list->table);
    return row < 0 ? NULL : list->rows->pdata[row];
}

bool connections_is_current(const Connections *list, const char *name) {
    Session *session = screen_session(list->screen);
    return session && text_equal(session_name(session), name);
}

static Role cell(void *state, size_t row, int column, GString *out) {
    const Pairs *values = ((Connections *)state)->rows->pdata[row];
    g_autofree char *sign_in =
        column == COLUMN_SIGN_IN ? connection_describe_sign_in(values) : NULL;
    const char *server = connection_describe_server(values);
    const char *texts[] = {
        [COLUMN_NAME] = pairs_get(values, "name"),
        [COLUMN_SIGN_IN] = sign_in,
        [COLUMN_REGION] = pairs_get(values, "region"),
        [COLUMN_SERVER] = strstr(server, "://") ? strstr(server, "://") + 3 : server,
        [COLUMN_ACCESS] = connection_is_on(values, "read_only") ? "read-only" : NULL,
        [COLUMN_DESCRIPTION] = pairs_get(values, "description"),
    };
    static const Role roles[] = {ROLE_STRONG, ROLE_TEXT,    ROLE_TEXT,
                                 ROLE_TEXT,   ROLE_WARNING, ROLE_MUTED};
    g_string_append(out, texts[column] ? texts[column] : "");
    return roles[column];
}

static bool draw_name(void *state, size_t row, int column, Rect area) {
    const Connections *list = state;
    const Pairs *values = list->rows->pdata[row];
    const char *name = pairs_get(values, "name");
    const char *colour = pairs_get(values, "colour");
    if (column == COLUMN_NAME) {
        draw_span(&area, ROLE_GOOD, connections_is_current(list, name) ? GLYPH_ON " " : "  ");
        draw_span(&area, colour ? role_of_colour(colour) : ROLE_STRONG, name);
    }
    return column == COLUMN_NAME;
}

static void draw_details(const Pairs *values, Rect area) {
    Rect inside = rect_inset(draw_box(area, pairs_get(values, "name"), false), 1, 0);
    g_autofree char *sign_in = connection_describe_sign_in(values);
    g_autoptr(GString) defaults = g_string_new(NULL);
    for (const char *const *name = CHOICES("bucket", "queue", "topic", "kafka_brokers", "proxy");
         *name; name++) {
        if (pairs_get(values, *name)) {
            g_string_append_printf(defaults, "%s%s %s", defaults->len ? ", " : "",
                                   fields_find(connection_fields, *name)->label,
                                   pairs_get(values, *name));
        }
    }
    const char *lines[][2] = {{"About", pairs_get(values, "description")},
                              {"Signs in", sign_in},
                              {"Server", connection_describe_server(values)},
                              {"Uses", defaults->str}};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        if (!text_is_empty(lines[i][1])) {
            draw_labelled(&inside, LABEL_WIDTH, lines[i][0], ROLE_TEXT, lines[i][1]);
        }
    }
}

static void draw_notice(Rect *area, Role role, const char *text) {
    Rect strip = rect_cut_top(area, draw_wrapped_height(area->width - 2, text));
    draw_wrapped(rect_inset(strip, 1, 0), role, text);
}

void connections_draw(void *state, Rect area) {
    Connections *list = state;
    if (ui_is_demo()) {
        draw_notice(
            &area, ROLE_ACCENT,
            "Welcome to a made-up shop on a server inside Penstock. Try anything: it is all "
            "thrown away on exit. Press Enter to look around.");
    }
    if (list->problem) {
        draw_notice(&area, ROLE_ERROR, list->problem->message);
    }
    if (connections_selected(list) && area.height > 2 * DETAILS_HEIGHT) {
        draw_details(connections_selected(list), rect_cut_bottom(&area, DETAILS_HEIGHT));
    }
    table_draw(list->table, area, "Connections", true);
}

static const Column columns[] = {
    [COLUMN_NAME] = {"Name", .width = 16, .flex = 2},
    [COLUMN_SIGN_IN] = {"Signs in", .width = 14, .flex = 2, .drop = 2},
    [COLUMN_REGION] = {"Region", .width = 14},
    [COLUMN_SERVER] = {"Server", .width = 15, .flex = 2, .drop = 1},
    [COLUMN_ACCESS] = {"Access", .width = 9},
    [COLUMN_DESCRIPTION] = {"Description", .width = 20, .flex = 4, .drop = 3},
    {0},
};

const TableType connections_table = {
    .columns = columns,
    .cell = cell,
    .draw_cell = draw_name,
    .noun = "connection",
    .advice = "Press n to make one, or i to import the IAM console's key .csv. To look around "
              "without an account, run 'penstock --demo'."};
