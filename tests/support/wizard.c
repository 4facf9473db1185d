#include "wizard.h"

#include "flows.h"

#include "penstock/base/files.h"
#include "penstock/flow/place.h"

static void wait_for_pointer(Terminal *terminal, const char *text) {
    g_autofree char *escaped = g_regex_escape_string(text, -1);
    terminal_wait_match(terminal, format_text("▸ %s[* ] ", escaped));
}

void wizard_pick(Terminal *terminal, const char *title, const char *name) {
    terminal_wait_for(terminal, title);
    terminal_paste(terminal, name);
    terminal_wait_for(terminal, format_text("› %s", name));
    wait_for_pointer(terminal, name);
    terminal_keys(terminal, "Enter");
}

void wizard_fill(Terminal *terminal, const char *label, const char *text) {
    wait_for_pointer(terminal, label);
    terminal_keys(terminal, "End Ctrl-U");
    terminal_paste(terminal, text);
    /* Moving the cursor closes any list of completions. */
    terminal_keys(terminal, "End");
}

void wizard_apply(Terminal *terminal) {
    terminal_wait_match(terminal, "Ctrl-S (add|apply)[\\s\\S]*F1 help");
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_gone(terminal, "F1 help");
}

typedef struct {
    const char *path;
    const char *place;
    const Json *wanted;
} Expected;

static bool holds(void *data) {
    const Expected *expected = data;
    g_autoptr(Json) document = flow_document_load(expected->path, NULL);
    return document && json_equal(place_get(document, expected->place), expected->wanted);
}

void wait_for_flow(const char *path, const char *place, const char *json) {
    g_autoptr(Json) wanted = NULL;
    MUST(wanted = json_parse(json_text("%s", json), -1, &must));
    wait_until(holds, &(Expected){path, place, wanted}, format_text("%s in %s", json, path));
}

const char *saved_flow_file(const char *name) {
    return keep_text(files_config_path(format_text("flows/%s.json", name)));
}
