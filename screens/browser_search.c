/* The browser's questions about where to look. */
#include "browser.h"
#include "transfer_jobs.h"

#include "penstock/service/connections.h"

#define THIS_MACHINE "This machine"

Location *browser_home(Session *session) {
    g_autoptr(Location) home = location_parse_remote(session_connection(session)->bucket, session);
    return location_as_folder(home);
}

static void go_to(void *state, const char *text) {
    Pane *pane = browser_pane(state);
    if (*text) {
        g_autoptr(Location) place = place_parse(text, browser_session(state), pane->folder);
        pane_go(pane, place);
    }
}

void browser_go_to(void *state) {
    dialog_prompt(&(Prompt){.title = "Go to",
                            .text = "s3://bucket/prefix, a local /path or ~/path, or a name below "
                                    "this folder.",
                            .complete = place_complete,
                            .entered = go_to,
                            .state = state});
}

static void use_connection(void *state, const char *name, G_GNUC_UNUSED bool listed) {
    Browser *browser = state;
    g_autoptr(GError) error = NULL;
    g_autoptr(Location) home = NULL;
    if (g_str_equal(name, THIS_MACHINE)) {
        home = place_parse("./", NULL, NULL);
    } else {
        /* An open one has its keys already, and may carry the command line's settings. */
        g_autoptr(Session) session = g_str_equal(name, session_name(browser->session))
                                         ? session_ref(browser->session)
                                         : session_open_named(name, NULL, &error);
        home = session ? browser_home(session) : NULL;
    }
    if (home) {
        pane_go(browser_pane(browser), home);
    } else {
        dialog_error("Cannot open that connection", error);
    }
}

void browser_choose_connection(void *state) {
    Browser *browser = state;
    Session *current = browser_pane(browser)->folder->session;
    g_autoptr(Pairs) items = pairs_of(THIS_MACHINE, "local folders", NULL);
    g_auto(GStrv) names = connections_names();
    for (char **name = names; *name; name++) {
        pairs_add(items, *name, "");
    }
    pairs_set(items, session_name(browser->session), "");
    picker_open(&(PickerSetup){.title = "Show in this pane",
                               .items = items,
                               .current = current ? session_name(current) : THIS_MACHINE,
                               .chosen = use_connection,
                               .state = browser});
}

static void narrow_to_prefix(void *state, const char *text) {
    pane_narrow(state, *text ? SCOPE_PREFIX : SCOPE_ALL, text);
}

void browser_search_prefix(void *state) {
    Pane *pane = browser_pane(state);
    dialog_prompt(&(Prompt){.title = "Search by prefix",
                            .text = "Lists only the names that start like this, however large the "
                                    "folder. Letter case counts.",
                            .initial = pane->scope == SCOPE_PREFIX ? pane->scope_text : NULL,
                            .entered = narrow_to_prefix,
                            .state = pane});
}

static void skip_to(void *state, const char *text) {
    pane_narrow(state, *text ? SCOPE_FROM : SCOPE_ALL, text);
}

void browser_skip_to(void *state) {
    dialog_prompt(&(Prompt){.title = "Jump to a name",
                            .text = "Lists from this name on, without waiting for those before it.",
                            .entered = skip_to,
                            .state = browser_pane(state)});
}

static void press_find(void *state, Form *form) {
    Pane *pane = state;
    pairs_free(pane->query);
    pane->query = form_shown_values(form);
    g_autoptr(GString) words = g_string_new(NULL);
    FIELDS_FOR_EACH (field, find_fields) {
        const char *value = pairs_get(pane->query, field->name);
        g_autofree char *label = g_ascii_strdown(field->label, -1);
        if (value) {
            g_string_append_printf(words, "%s%s %s", words->len ? ", " : "", label, value);
        }
    }
    form_close(form);
    pane_narrow(pane, SCOPE_FIND, words->len ? words->str : "every file");
}

void browser_find(void *state) {
    static const Button buttons[] = {{"Find", press_find, false}, {0}};
    Pane *pane = browser_pane(state);
    form_open("Find files below this folder",
              &(FormType){.fields = find_fields, .buttons = buttons}, pane->query, pane);
}
