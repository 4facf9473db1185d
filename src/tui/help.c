/* The list of keys, made from the same tables that run them. */
#include "stack.h"

#include "penstock/tui/dialog.h"

enum {
    KEY_WIDTH = 14
};

static const Action everywhere[] = {
    {.key = "↑ ↓ j k", .help = "Move; also PgUp, PgDn, Home, End and the mouse."},
    {.key = "Esc", .help = "Go back."},
    {.key = ":", .help = "Jump to a screen, an s3:// address or a queue's URL."},
    {.key = "? F1", .help = "List the keys."},
    {.key = "q Ctrl-C", .help = "Quit, asking first if work is running."},
    {.key = "Ctrl-Z", .help = "Suspend."},
    {0},
};

static void add_key(const Action *action, const char *disabled, void *viewer) {
    viewer_addf(viewer, disabled ? ROLE_MUTED : ROLE_KEY, "%s%*s", action->key,
                MAX(1, KEY_WIDTH - draw_width(action->key)), "");
    viewer_hang(viewer);
    viewer_add(viewer, disabled ? ROLE_MUTED : ROLE_TEXT,
               action->help ? action->help : action->label);
    if (disabled) {
        viewer_addf(viewer, ROLE_WARNING, " (Unavailable: %s.)", disabled);
    }
    viewer_add(viewer, ROLE_TEXT, "\n");
}

void help_open(G_GNUC_UNUSED void *unused) {
    Viewer *viewer = viewer_new();
    viewer_add_heading(viewer, screen_top()->title);
    keymap_visit_screen(add_key, viewer);
    viewer_add_heading(viewer, "Everywhere");
    for (const Action *action = everywhere; action->key; action++) {
        add_key(action, NULL, viewer);
    }
    dialog_view("Keys", viewer);
}
