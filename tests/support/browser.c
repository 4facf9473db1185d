#include "browser.h"

Terminal *browser_start(const char *url, const char *local_folder) {
    const char *folder = scratch_path(local_folder);
    assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
    Terminal *terminal =
        terminal_spawn(ARGUMENTS("env", "-C", folder, g_getenv("PENSTOCK"), url), NULL);
    terminal_wait_for(terminal, format_text("/%s/", local_folder));
    return terminal;
}

void browser_go(Terminal *terminal, const char *place) {
    terminal_keys(terminal, "o");
    terminal_paste(terminal, place);
    terminal_keys(terminal, "Enter");
}

void browser_wait_selected(Terminal *terminal, const char *name) {
    terminal_wait_match(terminal, format_text("▸.\\Q%s\\E ", name));
}
