/* The questions that lead up to a new step: for a new flow, start connection, action, fields, data
 * type and finish; later, just the action and its fields. */
#include "wizard_parts.h"

#include "penstock/service/connections.h"

#define NO_CONNECTION "no connection"

static bool is_at_source(const Wizard *wizard) {
    return g_str_equal(wizard->place, "source");
}

static void aim(Wizard *wizard, const char *place, Stage stage) {
    g_autofree char *before = wizard->place;
    wizard->place = g_strdup(place);
    wizard->stage = stage;
    wizard->connection_chosen = false;
    g_clear_pointer(&wizard->connection, g_free);
}

static bool fits(const Wizard *wizard, const StepType *type) {
    return assemble_fits(draft_document(wizard->draft), wizard->place, type) &&
           (wizard->stage != STAGE_FINISH || type->destination);
}

static bool serves(const Wizard *wizard, const char *connection) {
    for (const StepType *const *type = step_types; *type; type++) {
        if (fits(wizard, *type) && assemble_fits_connection(*type, connection)) {
            return true;
        }
    }
    return false;
}

static const char *usual_connection(const Wizard *wizard) {
    const char *own = json_get_string(draft_document(wizard->draft), "connection");
    return own || wizard->session == NULL ? own : session_name(wizard->session);
}

static void ask_connection(Wizard *wizard);

static void ask_finish(Wizard *wizard) {
    const Json *document = draft_document(wizard->draft);
    if (assemble_has_destination(document)) {
        wizard->stage = STAGE_NONE;
        return;
    }
    g_autofree char *end = g_strdup_printf("steps[%zu]", json_length(json_get(document, "steps")));
    aim(wizard, end, STAGE_FINISH);
    ask_connection(wizard);
}

static void type_chosen(void *state, const char *name) {
    Wizard *wizard = state;
    Json *document = json_copy(draft_document(wizard->draft));
    flow_value_write(fields_find(flow_step_fields, "output_type"), json_get(document, "source"),
                     name);
    wizard_change(wizard, document, NULL);
    ask_finish(wizard);
}

static void ask_type(Wizard *wizard) {
    wizard->stage = STAGE_TYPE;
    type_picker_open(&(TypePicker){.title = "What does the source give?",
                                   .none = "Any data",
                                   .types = json_get(draft_document(wizard->draft), "types"),
                                   .file = draft_file(wizard->draft),
                                   .define = wizard_define_type,
                                   .chosen = type_chosen,
                                   .state = wizard});
}

static void rejects_decided(void *state, int choice) {
    Wizard *wizard = state;
    if (choice == 1) {
        g_autofree char *branch = g_strconcat(wizard->place, ".otherwise[0]", NULL);
        guide_add_step(wizard, branch);
    } else if (choice == 2) {
        Json *document = json_copy(draft_document(wizard->draft));
        assemble_delete_rejected(document);
        wizard_change(wizard, document, wizard->place);
    }
}

static void ask_about_rejects(Wizard *wizard, Rejects rejects) {
    static const char *const staying[] = {
        [REJECTS_MESSAGES] = "In the queue, and come round again",
        [REJECTS_FIFO_MESSAGES] = "Each blocks its group: for --drain only",
        [REJECTS_OBJECTS] = "In the bucket",
        [REJECTS_ROWS] = "What held them still counts as delivered",
    };
    bool rows = rejects == REJECTS_ROWS;
    const char *noun = rows ? "rows" : rejects == REJECTS_OBJECTS ? "objects" : "messages";
    const MenuItem items[] = {
        {rows ? "Drop them" : "They stay", "s", staying[rejects], NULL},
        {"Other steps take them", "o", "To another queue, say, or a file", NULL},
        {rows ? NULL : "Delete them", "d", "From the source, for good",
         assemble_can_delete_rejected(draft_document(wizard->draft)) ? NULL : "this source cannot"},
        {0},
    };
    g_autofree char *title = g_strdup_printf("What happens to %s that do not match?", noun);
    dialog_menu(title, NULL, items, rejects_decided, wizard);
}

static void added(void *state, const Json *document) {
    Wizard *wizard = state;
    wizard_change(wizard, json_copy(document), wizard->place);
    Rejects rejects = assemble_rejects(document, wizard->place);
    if (is_at_source(wizard)) {
        ask_type(wizard);
    } else if (wizard->stage == STAGE_FINISH) {
        wizard->stage = STAGE_NONE;
        wizard->selected--;
        wizard_refresh(wizard, NULL);
        ui_toast(ROLE_GOOD, "That is a flow. + adds a step, s tries it, Ctrl-S saves it.");
    } else if (rejects != REJECTS_NOTHING_KEPT) {
        ask_about_rejects(wizard, rejects);
    }
}

/* The usual one if it will do, as it will not for Kafka; otherwise the first that does. */
static char *connection_for(const Wizard *wizard, const StepType *type) {
    if (wizard->connection_chosen || !type->connects) {
        return g_strdup(wizard->connection);
    }
    const char *usual = usual_connection(wizard);
    bool is_kafka = g_str_has_prefix(type->name, "kafka.");
    g_auto(GStrv) names =
        is_kafka && !(usual && assemble_fits_connection(type, usual)) ? connections_names() : NULL;
    for (char **name = names; name && *name; name++) {
        if (assemble_fits_connection(type, *name)) {
            return g_strdup(*name);
        }
    }
    return assemble_connects(draft_document(wizard->draft)) ? NULL : g_strdup(usual);
}

static void action_chosen(void *state, const char *name, G_GNUC_UNUSED bool listed) {
    Wizard *wizard = state;
    g_autoptr(Json) document = json_copy(draft_document(wizard->draft));
    g_autoptr(Json) step = assemble_step(name);
    g_autofree char *connection = connection_for(wizard, flow_find_type(step_types, name));
    assemble_connect(document, step, connection, wizard->session);
    wizard->stage = is_at_source(wizard) ? STAGE_FIELDS : wizard->stage;
    const char *note = wizard->stage == STAGE_FIELDS   ? "3 of 5: fields"
                       : wizard->stage == STAGE_FINISH ? "5 of 5: finish"
                                                       : NULL;
    wizard_open_form(wizard, (StepFormSetup){.document = document,
                                             .place = wizard->place,
                                             .added = step,
                                             .applied = added,
                                             .note = note});
}

static void ask_action(Wizard *wizard) {
    g_autoptr(Pairs) items = pairs_new();
    for (const StepType *const *type = step_types; *type; type++) {
        if (fits(wizard, *type) &&
            (!wizard->connection_chosen || assemble_fits_connection(*type, wizard->connection))) {
            pairs_add(items, (*type)->name, (*type)->summary);
        }
    }
    const char *title = is_at_source(wizard)            ? "How does the flow start?"
                        : wizard->stage == STAGE_FINISH ? "How does it finish?"
                                                        : "Add a step";
    picker_open(
        &(PickerSetup){.title = title, .items = items, .chosen = action_chosen, .state = wizard});
}

static void connection_chosen(void *state, const char *name, G_GNUC_UNUSED bool listed) {
    Wizard *wizard = state;
    wizard->connection = g_str_equal(name, NO_CONNECTION) ? NULL : g_strdup(name);
    wizard->connection_chosen = true;
    wizard->stage = is_at_source(wizard) ? STAGE_ACTION : wizard->stage;
    ask_action(wizard);
}

static void ask_connection(Wizard *wizard) {
    g_auto(GStrv) names = connections_names();
    g_autoptr(Pairs) items = pairs_new();
    if (wizard->session && serves(wizard, session_name(wizard->session))) {
        pairs_add(items, session_name(wizard->session), "");
    }
    for (char **name = names; *name; name++) {
        g_autoptr(Pairs) values = serves(wizard, *name) ? connections_get(*name, NULL) : NULL;
        const char *description = pairs_get(values, "description");
        if (values) {
            pairs_set(items, *name, description ? description : connection_describe_server(values));
        }
    }
    bool starts = is_at_source(wizard);
    pairs_add(items, NO_CONNECTION, starts ? "Local files, or a timer" : "A local file");
    picker_open(&(PickerSetup){.title = starts ? "Start connection" : "Finish connection",
                               .items = items,
                               .current = usual_connection(wizard),
                               .chosen = connection_chosen,
                               .state = wizard});
}

void guide_start(Wizard *wizard) {
    aim(wizard, "source", STAGE_CONNECTION);
    ask_connection(wizard);
}

void guide_add_step(Wizard *wizard, const char *place) {
    if (g_str_equal(place, "source") || json_get(draft_document(wizard->draft), "source") == NULL) {
        guide_start(wizard);
        return;
    }
    aim(wizard, place, STAGE_NONE);
    ask_action(wizard);
}
