#include "penstock/tui/picker.h"

#include "search_bar.h"

#include "penstock/tui/dialog.h"
#include "penstock/tui/table.h"
#include "penstock/tui/task.h"

enum {
    WIDTH = 84,
    HEIGHT = 18,
    MARGINS = 13, /* around the dialog, inside its frame and between the columns */
    NOTE_LINES = 2
};

typedef struct {
    Screen *screen;
    PickerSetup setup;
    char *title;
    Pairs *items;
    GPtrArray *matches; /* of Pair; NULL stands for the typed text */
    Column columns[3];
    int widest_item; /* name and description, whatever is typed */
    Editor *editor;
    Table *table;
    GError *error;
} Picker;

typedef struct {
    PickerSetup setup;
    Pairs *items;
} Loading;

static Role cell(void *state, size_t row, int column, GString *out) {
    Picker *picker = state;
    const Pair *item = picker->matches->pdata[row];
    if (item == NULL) {
        g_string_append(out, column == 0 ? editor_text(picker->editor) : "as typed");
    } else {
        g_string_append(out, column == 0 ? item->name : item->value);
    }
    return column > 0 ? ROLE_MUTED : item ? ROLE_TEXT : ROLE_ACCENT;
}

typedef enum {
    MATCH_WHOLE,
    MATCH_START,
    MATCH_NAME,
    MATCH_DESCRIPTION,
    MATCH_NONE
} Match;

static Match match(const Pair *item, const char *typed) {
    const char *found = search_find(item->name, strchr(item->name, '\0'), typed);
    if (g_str_equal(item->name, typed)) {
        return MATCH_WHOLE;
    }
    if (found || *typed == '\0') {
        return found == item->name ? MATCH_START : MATCH_NAME;
    }
    return search_find(item->value, strchr(item->value, '\0'), typed) ? MATCH_DESCRIPTION
                                                                      : MATCH_NONE;
}

static void narrow(Picker *picker) {
    const char *typed = editor_text(picker->editor);
    bool offer_typed = picker->setup.free_text && *typed && !pairs_get(picker->items, typed);
    int widest = offer_typed ? draw_width(typed) : 0;
    int widest_name = 0;
    int widest_description = 0;
    PAIRS_FOR_EACH (item, picker->items) {
        widest_name = MAX(widest_name, draw_width(item->name));
        widest_description = MAX(widest_description, draw_width(item->value));
    }
    picker->widest_item = widest_description ? widest_name + widest_description : 0;
    g_ptr_array_set_size(picker->matches, 0);
    for (Match wanted = MATCH_WHOLE; wanted < MATCH_NONE; wanted++) {
        PAIRS_FOR_EACH (item, picker->items) {
            if (match(item, typed) == wanted) {
                g_ptr_array_add(picker->matches, (void *)item);
                widest = MAX(widest, draw_width(item->name));
            }
        }
    }
    if (offer_typed) {
        g_ptr_array_add(picker->matches, NULL);
    }
    picker->columns[0].width = widest;
    table_reload(picker->table, picker->matches->len);
}

static bool load(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Loading *loading = data;
    loading->items = loading->setup.load(loading->setup.data, cancellable, error);
    return loading->items != NULL;
}

static void loaded(void *state, void *data, const GError *error) {
    Picker *picker = state;
    picker->error = error ? g_error_copy(error) : NULL;
    pairs_add_all(picker->items, ((Loading *)data)->items);
    narrow(picker);
}

static void loading_free(void *data) {
    Loading *loading = data;
    if (loading->setup.free && loading->setup.data) {
        loading->setup.free(loading->setup.data);
    }
    pairs_free(loading->items);
    g_free(loading);
}

static const TaskType load_task = {.work = load, .done = loaded, .free = loading_free};

static void draw_description(const Picker *picker, Rect area) {
    gssize row = table_selected(picker->table);
    const Pair *item = row < 0 ? NULL : picker->matches->pdata[row];
    rect_cut_top(&area, 1);
    rect_cut_left(&area, 2);
    draw_wrapped(area, ROLE_TEXT, item ? item->value : "");
}

static void draw(void *state, Rect area) {
    Picker *picker = state;
    /* Where descriptions are cut short, the selected one is spelled out below the list. */
    bool cut = picker->widest_item > MIN(area.width, WIDTH + 2) - MARGINS && area.height >= HEIGHT;
    int note_lines = cut ? NOTE_LINES + 1 : 0;
    int height =
        picker->setup.load ? HEIGHT : CLAMP((int)picker->items->count + 3 + note_lines, 6, HEIGHT);
    Rect inside = dialog_frame(area, picker->title, WIDTH, height);
    Rect line = rect_cut_top(&inside, 1);
    draw_fill(line, ROLE_INPUT);
    draw_span(&line, ROLE_KEY, "› ");
    editor_draw(picker->editor, line, true);
    rect_cut_top(&inside, 1);
    if (picker->error) {
        int lines = MIN(3, draw_wrapped_height(inside.width - 2, picker->error->message));
        Rect problem = rect_cut_bottom(&inside, lines);
        draw_text(rect_cut_left(&problem, 2), ROLE_ERROR, GLYPH_BAD);
        draw_wrapped(problem, ROLE_ERROR, picker->error->message);
    }
    if (task_is_running(picker->screen, &load_task)) {
        draw_loading(picker->matches->len > 0 ? rect_cut_bottom(&inside, 1) : inside, "Loading");
    } else if (picker->matches->len == 0) {
        draw_empty(inside, picker->items->count > 0 ? "Nothing matches" : "Nothing to choose from",
                   picker->setup.free_text ? "Type a name." : NULL);
    }
    if (picker->matches->len > 0) {
        Rect note = rect_cut_bottom(&inside, note_lines);
        table_draw(picker->table, inside, NULL, true);
        draw_description(picker, note);
    }
}

static bool input(void *state, const Input *input) {
    Picker *picker = state;
    if (!editor_input(picker->editor, input)) {
        return table_input(picker->table, input);
    }
    if (editor_take_change(picker->editor)) {
        table_reset(picker->table);
        narrow(picker);
    }
    return true;
}

static const char *why_not_choose(void *state) {
    return table_selected(((Picker *)state)->table) < 0 ? "nothing matches" : NULL;
}

static void choose(void *state) {
    Picker *picker = state;
    const Pair *item = picker->matches->pdata[table_selected(picker->table)];
    screen_close(picker->screen);
    picker->setup.chosen(picker->setup.state, item ? item->name : editor_text(picker->editor),
                         item != NULL);
}

static void picker_free(void *state) {
    Picker *picker = state;
    table_free(picker->table);
    editor_free(picker->editor);
    g_ptr_array_unref(picker->matches);
    pairs_free(picker->items);
    g_clear_error(&picker->error);
    g_free(picker->title);
    g_free(picker);
}

static const Action actions[] = {
    {.key = "Enter", .label = "choose", .run = choose, .disabled = why_not_choose},
    {0},
};

static const ScreenType type = {
    .actions = actions, .draw = draw, .input = input, .free = picker_free, .dialog = true};

Screen *picker_open(const PickerSetup *setup) {
    Picker *picker = g_new(Picker, 1);
    *picker = (Picker){
        .setup = *setup,
        .title = g_strdup(setup->title),
        .items = pairs_new(),
        .matches = g_ptr_array_new(),
        .columns = {{.title = ""}, {.title = "", .width = 8, .flex = 1, .drop = 1}},
        .editor = editor_new(EDITOR_LINE, NULL),
    };
    pairs_add_all(picker->items, setup->items);
    editor_set_placeholder(picker->editor,
                           setup->free_text ? "type to search, or a new name" : "type to search");
    picker->table =
        table_new(&(TableType){.columns = picker->columns, .cell = cell, .fixed = true}, picker);
    table_select_key(picker->table, setup->current);
    narrow(picker);
    picker->screen = screen_push(&type, picker, NULL);
    if (setup->load) {
        Loading loading = {.setup = *setup};
        task_start(picker->screen, &load_task, g_memdup2(&loading, sizeof loading));
    }
    return picker->screen;
}
