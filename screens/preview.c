/* The start of a file or object: as a table, as text or as hex. */
#include "object_screens.h"
#include "preview_grid.h"

typedef enum {
    AS_TABLE,
    AS_TEXT,
    AS_HEX,
    SHAPE_COUNT
} Shape;

typedef struct {
    Screen *screen;
    Location *file;
    Pairs *options; /* of option_fields, and the sheet */
    Preview *preview;
    GError *error;
    Shape shape;
    PreviewGrid *grid;
    Viewer *viewer;
} View;

typedef struct {
    Location *file;
    Pairs *options;
    Preview *preview;
} Fetch;

static bool fetch(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Fetch *wanted = data;
    const Location *file = wanted->file;
    S3Object object = location_object(file);
    PreviewOptions options = {.sheet = pairs_get(wanted->options, "sheet"),
                              .delimiter = pairs_get(wanted->options, "delimiter"),
                              .encoding = pairs_get(wanted->options, "encoding")};
    wanted->preview = file->session
                          ? preview_object(file->session, &object, &options, cancellable, error)
                          : preview_file(file->path, &options, cancellable, error);
    return wanted->preview != NULL;
}

static void fetch_free(void *data) {
    Fetch *wanted = data;
    location_free(wanted->file);
    pairs_free(wanted->options);
    preview_free(wanted->preview);
    g_free(wanted);
}

static bool has_shape(const Preview *preview, Shape shape) {
    return shape == AS_TABLE ? preview->kind == PREVIEW_TABLE : shape == AS_HEX || preview->text;
}

static Shape shape_from(const Preview *preview, Shape shape) {
    while (!has_shape(preview, shape % SHAPE_COUNT)) {
        shape++;
    }
    return shape % SHAPE_COUNT;
}

static void show_as(View *view, Shape shape) {
    const Preview *preview = view->preview;
    view->shape = shape_from(preview, shape);
    viewer_clear(view->viewer);
    viewer_scroll_to(view->viewer, 0);
    if (view->shape == AS_TEXT) {
        ViewAs syntax = preview->kind == PREVIEW_JSON  ? VIEW_JSON
                        : preview->kind == PREVIEW_XML ? VIEW_XML
                                                       : VIEW_TEXT;
        viewer_add_data(view->viewer, preview->text, strlen(preview->text), syntax);
    } else if (view->shape == AS_HEX && preview->bytes) {
        viewer_add_data(view->viewer, g_bytes_get_data(preview->bytes, NULL),
                        g_bytes_get_size(preview->bytes), VIEW_HEX);
    }
}

static void forget(View *view) {
    g_clear_pointer(&view->grid, preview_grid_free);
    g_clear_pointer(&view->preview, preview_free);
    g_clear_error(&view->error);
}

static void fetched(void *state, void *data, const GError *error) {
    View *view = state;
    if (error) {
        view->error = g_error_copy(error);
        return;
    }
    view->preview = g_steal_pointer(&((Fetch *)data)->preview);
    view->grid = has_shape(view->preview, AS_TABLE) ? preview_grid_new(view->preview) : NULL;
    show_as(view, AS_TABLE);
}

static void refresh(void *state) {
    static const TaskType type = {.work = fetch, .done = fetched, .free = fetch_free};
    View *view = state;
    forget(view);
    Fetch wanted = {.file = location_copy(view->file), .options = pairs_copy(view->options)};
    task_start(view->screen, &type, g_memdup2(&wanted, sizeof wanted));
}

static bool is_archived(void *state) {
    return error_has_remote_code(((View *)state)->error, "InvalidObjectState");
}

static void draw_summary(const Preview *preview, Rect *area) {
    Rect line = rect_inset(rect_cut_top(area, 1), 1, 0);
    g_autofree char *summary = preview_summary(preview);
    g_autofree char *size = text_size((guint64)preview->size);
    draw_span(&line, ROLE_STRONG, summary);
    if (preview->cut_off || preview->compression || preview->kind == PREVIEW_TABLE) {
        draw_spanf(&line, ROLE_MUTED, " " GLYPH_DOT " %s", size);
    }
    if (preview->note) {
        g_autofree char *note = g_strconcat(GLYPH_WARNING " ", preview->note, NULL);
        int height = MIN(3, draw_wrapped_height(area->width - 2, note));
        draw_wrapped(rect_inset(rect_cut_top(area, height), 1, 0), ROLE_WARNING, note);
    }
}

static void draw(void *state, Rect area) {
    View *view = state;
    g_autofree char *place = location_text(view->file);
    g_autofree char *title =
        g_strconcat(place, view->file->version ? ", version " : NULL, view->file->version, NULL);
    if (view->error) {
        draw_error(draw_box(area, title, true), view->error->message,
                   is_archived(view) ? "A asks for a readable copy." : "Ctrl-R tries again.");
    } else if (view->preview == NULL) {
        draw_loading(draw_box(area, title, true), "Reading");
    } else if (view->preview->size == 0) {
        draw_empty(draw_box(area, title, true), "This file is empty", NULL);
    } else {
        draw_summary(view->preview, &area);
        if (view->shape == AS_TABLE) {
            preview_grid_draw(view->grid, area, title);
        } else {
            viewer_draw(view->viewer, area, title, true);
        }
    }
}

static bool input(void *state, const Input *event) {
    View *view = state;
    return view->preview && (view->shape == AS_TABLE ? preview_grid_input(view->grid, event)
                                                     : viewer_input(view->viewer, event));
}

static void next_shape(void *state) {
    show_as(state, ((View *)state)->shape + 1);
}

static bool comes_next(const View *view, Shape shape) {
    return view->preview && view->shape != shape &&
           shape_from(view->preview, view->shape + 1) == shape;
}

static bool table_is_next(void *state) {
    return comes_next(state, AS_TABLE);
}

static bool text_is_next(void *state) {
    return comes_next(state, AS_TEXT);
}

static bool hex_is_next(void *state) {
    return comes_next(state, AS_HEX);
}

static void use_sheet(void *state, const char *name, G_GNUC_UNUSED bool listed) {
    pairs_set(((View *)state)->options, "sheet", name);
    refresh(state);
}

static void choose_sheet(void *state) {
    const Preview *preview = ((View *)state)->preview;
    g_autoptr(Pairs) items = pairs_new();
    for (guint i = 0; i < preview->sheets->len; i++) {
        pairs_add(items, preview->sheets->pdata[i], "");
    }
    picker_open(
        &(PickerSetup){"Sheet", items, preview->sheet, .chosen = use_sheet, .state = state});
}

static bool has_sheets(void *state) {
    const Preview *preview = ((View *)state)->preview;
    return preview && preview->sheets->len > 1;
}

static void use_options(void *state, Form *form) {
    View *view = state;
    pairs_free(view->options);
    view->options = form_shown_values(form);
    form_close(form);
    refresh(view);
}

static const Field option_fields[] = {
    {.name = "delimiter",
     .label = "Delimiter",
     .choices = CHOICES("comma", "semicolon", "tab", "pipe"),
     .help = "Of a CSV file. Empty means the one that was found."},
    {.name = "encoding",
     .label = "Encoding",
     .choices = CHOICES("UTF-8", "windows-1252", "ISO-8859-1", "UTF-16LE", "Shift_JIS"),
     .help = "Of the text. Empty means the one that was found."},
    {0},
};

static void ask_options(void *state) {
    static const Button buttons[] = {{"Show", use_options, false}, {0}};
    form_open("Read as", &(FormType){.fields = option_fields, .buttons = buttons},
              ((View *)state)->options, state);
}

static void start_flow(void *state) {
    const View *view = state;
    object_start_flow(screen_session(view->screen), view->file, view->preview);
}

static void show_details(void *state) {
    object_details_open(((View *)state)->file);
}

static void unarchive(void *state) {
    const View *view = state;
    object_ask_unarchive(view->screen, view->file);
}

static bool is_remote(void *state) {
    return ((View *)state)->file->session != NULL;
}

static const Action actions[] = {
    {"A", "restore", "Ask for a readable copy of this archived object.", unarchive,
     .shown = is_archived, .writes = true},
    {"Tab", "table", "Show it as a table.", next_shape, .shown = table_is_next},
    {"Tab", "text", "Show it as text.", next_shape, .shown = text_is_next},
    {"Tab", "hex", "Show its bytes.", next_shape, .shown = hex_is_next},
    {"s", "sheet", "Show another sheet of the workbook.", choose_sheet, .shown = has_sheets},
    {"F", "flow", "Start a flow that collects and decodes files like this.", .run = start_flow},
    {"i", "details", "Show its headers, metadata and tags.", show_details, .shown = is_remote},
    {"e", NULL, "Read it with another delimiter or encoding.", .run = ask_options},
    {"Ctrl-R", NULL, "Read it again.", .run = refresh},
    {0},
};

static void view_free(void *state) {
    View *view = state;
    forget(view);
    location_free(view->file);
    pairs_free(view->options);
    viewer_free(view->viewer);
    g_free(view);
}

static const ScreenType preview_screen = {
    .title = "Preview", .actions = actions, .draw = draw, .input = input, .free = view_free};

void preview_open(Session *session, const Location *file) {
    View *view = g_new0(View, 1);
    view->file = location_copy(file);
    view->options = pairs_new();
    view->viewer = viewer_new();
    view->screen = screen_push(&preview_screen, view, session);
    screen_set_title(view->screen, "%s", location_name(file));
    refresh(view);
}
