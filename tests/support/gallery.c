#include "gallery.h"

#include "penstock/base/workers.h"
#include "penstock/service/process.h"
#include "penstock/tui/tui.h"

static const char *const names[] = {"orders", "日本語のキュー", "cafe\u0301", "red\033[31m\a\xff",
                                    "Überweisung"};

static struct {
    Screen *screen;
    Table *table;
    size_t first; /* the number of row 0 */
    size_t count;
} gallery;

static Role cell(G_GNUC_UNUSED void *state, size_t row, int column, GString *out) {
    row += gallery.first;
    if (column == 0 && row < G_N_ELEMENTS(names)) {
        g_string_append(out, names[row]);
    } else {
        g_string_append_printf(out, column == 0 ? "key-%zu" : "%zu",
                               column == 1 ? row * 7 % 11 : row);
    }
    return ROLE_TEXT;
}

static void draw_gallery(G_GNUC_UNUSED void *state, Rect area) {
    static const double values[] = {0, 1, 5, 20, 60, 140, 90, 30};
    Rect charts = draw_box(rect_cut_bottom(&area, 5), "Charts", false);
    draw_chart(rect_cut_left(&charts, 16), ROLE_CHART, values, G_N_ELEMENTS(values));
    draw_sparkline(rect_cut_left(&charts, 10), ROLE_CHART, values, G_N_ELEMENTS(values));
    draw_progress(rect_inset(charts, 2, 0), ROLE_GOOD, 0.25);
    table_draw(gallery.table, area, "Things", true);
}

static bool gallery_input(G_GNUC_UNUSED void *state, const Input *input) {
    return table_input(gallery.table, input);
}

static void say(G_GNUC_UNUSED void *state, const char *text) {
    ui_toast(ROLE_WARNING, "got <%s>", g_strdelimit(strdupa(text), "\n", '|'));
}

static void confirmed(void *state) {
    say(state, "confirmed");
}

static void show_chosen(void *state) {
    g_autoptr(GArray) rows = table_chosen(gallery.table);
    g_autoptr(GString) text = g_string_new("rows");
    for (guint i = 0; i < rows->len; i++) {
        g_string_append_printf(text, " %zu", g_array_index(rows, size_t, i) + gallery.first);
    }
    say(state, text->str);
}

static void drop_first(G_GNUC_UNUSED void *state) {
    gallery.first += gallery.count > 0;
    gallery.count -= gallery.count > 0;
    table_reload(gallery.table, gallery.count);
}

static bool send_pages(Task *task, G_GNUC_UNUSED void *data,
                       G_GNUC_UNUSED GCancellable *cancellable, G_GNUC_UNUSED GError **error) {
    for (int page = 0; page < 1000; page++) {
        task_post(task, NULL);
    }
    return true;
}

static void add_page(G_GNUC_UNUSED void *state, G_GNUC_UNUSED void *item) {
    table_grow(gallery.table, gallery.count += 1000);
}

static void load_million(G_GNUC_UNUSED void *state) {
    static const TaskType task = {.work = send_pages, .progress = add_page};
    task_start(gallery.screen, &task, NULL);
}

static bool wait_for_cancel(G_GNUC_UNUSED Task *task, G_GNUC_UNUSED void *data,
                            GCancellable *cancellable, GError **error) {
    return sleep_unless_cancelled(G_MAXINT32, cancellable, error);
}

static void report_done(G_GNUC_UNUSED void *state, void *name, const GError *error) {
    g_printerr("%s: done, cancelled %d\n", (char *)name, error_is_cancelled(error));
}

static void report_freed(void *name) {
    g_printerr("%s: freed\n", (char *)name);
}

static const TaskType endless = {
    .work = wait_for_cancel, .done = report_done, .free = report_freed};

static void start_background(G_GNUC_UNUSED void *state) {
    task_start_background("Copy of 3 files", &endless, NULL, "background");
}

static void start_owned(G_GNUC_UNUSED void *state) {
    task_start(gallery.screen, &endless, "first");
    task_start(gallery.screen, &endless, "second");
    say(NULL, "started");
}

static void save(void *state, Form *form) {
    g_autoptr(Pairs) values = form_shown_values(form);
    g_autoptr(GString) text = g_string_new(NULL);
    PAIRS_FOR_EACH (pair, values) {
        g_string_append_printf(text, "%s=%s;", pair->name, pair->value);
    }
    form_close(form);
    say(state, text->str);
}

static char *preview(G_GNUC_UNUSED void *state, const Field *field, const char *text) {
    return g_str_equal(field->name, "name") && *text ? g_ascii_strup(text, -1) : NULL;
}

static const Field fields[] = {
    {.name = "name", .label = "Name", .required = true, .help = "What to call it."},
    {.name = "secret", .label = "Secret", .type = FIELD_SECRET},
    {.name = "wait", .label = "Long poll", .type = FIELD_DURATION, .fallback = "20s"},
    {.name = "fifo", .label = "FIFO", .type = FIELD_BOOLEAN},
    {.name = "group", .label = "Group", .shown_when = "fifo", .choices = CHOICES("constant", "id")},
    {.name = "format", .label = "Format", .type = FIELD_CHOICE, .choices = CHOICES("csv", "json")},
    {.name = "names", .label = "Names", .type = FIELD_LIST, .advanced = true},
    {0},
};

static void open_form(G_GNUC_UNUSED void *state) {
    static const Button buttons[] = {{.label = "Save", .press = save}, {0}};
    form_open("Settings", &(FormType){.fields = fields, .buttons = buttons, .preview = preview},
              NULL, NULL);
}

static Pairs *load_items(G_GNUC_UNUSED void *data, G_GNUC_UNUSED GCancellable *cancellable,
                         G_GNUC_UNUSED GError **error) {
    return pairs_of("old-orders", "retired", "orders-dlq", "dead letters", "uploads", "", NULL);
}

static void picked(void *state, const char *name, bool listed) {
    g_autofree char *text = g_strdup_printf("%s %d", name, listed);
    say(state, text);
}

static void open_picker(G_GNUC_UNUSED void *state) {
    picker_open(
        &(PickerSetup){.title = "Queue", .load = load_items, .free_text = true, .chosen = picked});
}

static void open_text(G_GNUC_UNUSED void *state) {
    dialog_prompt(
        &(Prompt){.title = "Body", .kind = EDITOR_TEXT, .initial = "one", .entered = say});
}

static void open_line(G_GNUC_UNUSED void *state) {
    dialog_prompt(&(Prompt){.title = "Line", .entered = say});
}

static void open_viewer(G_GNUC_UNUSED void *state) {
    static const char *const samples[] = {
        "{\"id\":9007199254740993,\"tags\":[],\"cut\":[19.90,\"sho",
        "<a x=\"1>\"><b>text</b><c/></a>"};
    Viewer *viewer = viewer_new();
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        viewer_add_data(viewer, samples[i], strlen(samples[i]), VIEW_AUTO);
    }
    viewer_add_data(viewer, "PK\3\4\0\033", 6, VIEW_AUTO);
    for (int i = 0; i < 100; i++) {
        viewer_addf(viewer, ROLE_TEXT, "line %d%s\n", i, i % 40 == 39 ? " Needle" : "");
    }
    dialog_view("Preview", viewer);
}

static void menu_chosen(void *state, int index) {
    say(state, index == 0 ? "copy" : "other");
}

static void open_menu(G_GNUC_UNUSED void *state) {
    static const MenuItem items[] = {
        {"Copy", "c", "Keep the originals", NULL}, {"Move", "m", NULL, "nothing is marked"}, {0}};
    dialog_menu("Act", "On the selected row.", items, menu_chosen, NULL);
}

static void purge(G_GNUC_UNUSED void *state) {
    dialog_confirm_name("Purge", "Every message will go.", "orders", confirmed, NULL);
}

static const char *needs_marks(G_GNUC_UNUSED void *state) {
    return table_marked_count(gallery.table) ? NULL : "nothing is marked";
}

static void gallery_free(G_GNUC_UNUSED void *state) {
    table_free(gallery.table);
}

static const Action actions[] = {
    {.key = "Enter", .label = "show", .help = "Name the chosen rows.", .run = show_chosen},
    {.key = "x", .label = "export", .run = confirmed, .disabled = needs_marks},
    {.key = "P", .label = "purge", .run = purge, .writes = true},
    {.key = "f", .label = "form", .run = open_form},
    {.key = "p", .label = "picker", .run = open_picker},
    {.key = "t", .label = "text", .run = open_text},
    {.key = "l", .label = "line", .run = open_line},
    {.key = "v", .label = "viewer", .run = open_viewer},
    {.key = "m", .label = "menu", .run = open_menu},
    {.key = "r", .help = "Drop the first row.", .run = drop_first},
    {.key = "M", .help = "Load a million rows.", .run = load_million},
    {.key = "b", .help = "Start background work.", .run = start_background},
    {.key = "o", .help = "Start a task twice.", .run = start_owned},
    {0},
};

static void open_gallery(G_GNUC_UNUSED void *state) {
    static const Column columns[] = {{.title = "Name", .width = 16, .flex = 1},
                                     {.title = "Size", .width = 6, .right = true},
                                     {.title = "Number", .width = 20, .right = true, .drop = 1},
                                     {0}};
    static const ScreenType type = {.title = "Gallery",
                                    .actions = actions,
                                    .draw = draw_gallery,
                                    .input = gallery_input,
                                    .free = gallery_free};
    g_autoptr(Pairs) values = pairs_of("name", "prod", "colour", "red", "region", "eu-west-1",
                                       "read_only", g_getenv("READ_ONLY"), NULL);
    g_autoptr(Session) session = session_open(values, NULL);
    gallery.table = table_new(
        &(TableType){.columns = columns, .cell = cell, .noun = "thing", .marks = true}, NULL);
    table_reload(gallery.table, gallery.count = 30);
    gallery.screen = screen_push(&type, &gallery, session);
}

int gallery_run(void) {
    process_start();
    return !ui_run(&(UiSetup){.start = open_gallery}, NULL);
}
