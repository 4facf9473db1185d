#include "penstock/tui/dialog.h"

#include "penstock/tui/table.h"
#include "penstock/tui/ui.h"

enum {
    KEY_COLUMN,
    LABEL_COLUMN,
    HELP_COLUMN,
    LEAST_WIDTH = 44,
    GREATEST_WIDTH = 90
};

typedef struct {
    Screen *screen;
    GStringChunk *strings;
    const char *title;
    const char *text;
    GArray *items;
    Column columns[4];
    Table *table;
    void (*chosen)(void *state, int index);
    void *state;
} Menu;

static const MenuItem *item_at(const Menu *menu, size_t index) {
    return &g_array_index(menu->items, MenuItem, index);
}

static const char *note_of(const MenuItem *item) {
    return item->disabled ? item->disabled : item->help;
}

static Role cell(void *state, size_t row, int column, GString *out) {
    const MenuItem *item = item_at(state, row);
    const char *texts[] = {item->key, item->label, note_of(item)};
    const Role roles[] = {ROLE_KEY, ROLE_TEXT, ROLE_MUTED};
    bool bracketed = item->disabled && column == LABEL_COLUMN;
    g_string_append_printf(out, bracketed ? "(%s)" : "%s", texts[column] ? texts[column] : "");
    return item->disabled ? ROLE_MUTED : roles[column];
}

static void row_key(G_GNUC_UNUSED void *state, size_t row, GString *out) {
    g_string_append_printf(out, "%zu", row);
}

static void draw(void *state, Rect area) {
    Menu *menu = state;
    int labels = menu->columns[KEY_COLUMN].width + menu->columns[LABEL_COLUMN].width + 8;
    int notes = 0;
    for (guint i = 0; i < menu->items->len; i++) {
        notes = MAX(notes, draw_width(note_of(item_at(menu, i))));
    }
    int width = CLAMP(labels + notes, menu->text ? LEAST_WIDTH + 16 : LEAST_WIDTH, GREATEST_WIDTH);
    width = MIN(width, area.width - 8);
    int text_height = menu->text ? draw_wrapped_height(width, menu->text) + 1 : 0;
    int note_height = labels + notes > width + 1 && notes > 0 ? 3 : 0;
    int rows = (int)menu->items->len;
    Rect inside = dialog_frame(area, menu->title, width, text_height + rows + note_height);
    draw_wrapped(rect_cut_top(&inside, MIN(text_height, inside.height - MIN(rows, 4))), ROLE_TEXT,
                 menu->text);
    Rect note = rect_cut_bottom(&inside, note_height);
    rect_cut_top(&note, 1);
    if (rows > 0) {
        draw_wrapped(note, ROLE_MUTED, note_of(item_at(menu, (size_t)table_selected(menu->table))));
    }
    table_draw(menu->table, inside, NULL, true);
}

static void choose(Menu *menu, size_t index) {
    const MenuItem *item = item_at(menu, index);
    if (item->disabled) {
        ui_toast(ROLE_WARNING, "%s is unavailable: %s", item->label, item->disabled);
        return;
    }
    screen_close(menu->screen);
    menu->chosen(menu->state, (int)index);
}

static void choose_selected(void *state) {
    Menu *menu = state;
    if (table_selected(menu->table) >= 0) {
        choose(menu, (size_t)table_selected(menu->table));
    }
}

static bool input(void *state, const Input *input) {
    Menu *menu = state;
    for (guint i = 0; i < menu->items->len; i++) {
        if (input_is(input, item_at(menu, i)->key)) {
            choose(menu, i);
            return true;
        }
    }
    return table_input(menu->table, input);
}

static void menu_free(void *state) {
    Menu *menu = state;
    table_free(menu->table);
    g_array_unref(menu->items);
    g_string_chunk_free(menu->strings);
    g_free(menu);
}

static const Action actions[] = {
    {.key = "Enter", .label = "choose", .run = choose_selected},
    {0},
};

static const ScreenType type = {
    .actions = actions, .draw = draw, .input = input, .free = menu_free, .dialog = true};

static const char *keep(Menu *menu, const char *text) {
    return text ? g_string_chunk_insert(menu->strings, text) : NULL;
}

Screen *dialog_menu(const char *title, const char *text, const MenuItem *items,
                    void (*chosen)(void *state, int index), void *state) {
    Menu *menu = g_new(Menu, 1);
    *menu = (Menu){
        .strings = g_string_chunk_new(256),
        .items = g_array_new(FALSE, FALSE, sizeof(MenuItem)),
        .columns = {{.title = ""}, {.title = ""}, {.title = "", .flex = 1}},
        .chosen = chosen,
        .state = state,
    };
    menu->title = keep(menu, title);
    menu->text = keep(menu, text);
    for (const MenuItem *item = items; item->label; item++) {
        MenuItem copy = {keep(menu, item->label), keep(menu, item->key), keep(menu, item->help),
                         keep(menu, item->disabled)};
        g_array_append_val(menu->items, copy);
        Column *key = &menu->columns[KEY_COLUMN];
        Column *label = &menu->columns[LABEL_COLUMN];
        key->width = MAX(key->width, draw_width(item->key));
        label->width = MAX(label->width, draw_width(item->label) + (item->disabled ? 2 : 0));
    }
    menu->table = table_new(
        &(TableType){.columns = menu->columns, .cell = cell, .key = row_key, .fixed = true}, menu);
    table_reload(menu->table, menu->items->len);
    menu->screen = screen_push(&type, menu, NULL);
    return menu->screen;
}
