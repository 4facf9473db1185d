/* Editing a flow's document: places, undo, forms' values, and the saved flows. */
#include "../support/flows.h"

#include "penstock/base/files.h"
#include "penstock/flow/cases.h"
#include "penstock/flow/draft.h"
#include "penstock/flow/saved.h"
#include "penstock/flow/step_edit.h"
#include "penstock/steps/assemble.h"
#include "penstock/steps/registry.h"

#include <sys/stat.h>
#include <unistd.h>

#define SOURCE "'source':{'type':'timer'}"
#define FILTER "{'type':'filter','where':'$.a'}"

static Json *parse(const char *text) {
    Json *value = NULL;
    MUST(value = json_parse(json_text("%s", text), -1, &must));
    return value;
}

#define assert_json(value, text)                                                                   \
    assert_string_equal(keep_text(json_print(value)), json_text("%s", text))

static int start_afresh(G_GNUC_UNUSED void **state) {
    files_remove_tree(keep_text(files_config_path("flows")));
    files_remove_tree(keep_text(files_state_path(SAVED_STASH_FOLDER)));
    return 0;
}

TEST(branches_are_made_and_removed_with_their_steps) {
    g_autoptr(Json) document = parse("{'steps':[" FILTER "]}");
    place_insert(document, "steps[0].otherwise[0]", assemble_step("log"));
    place_insert(document, "on_error.steps[0]", assemble_step("log"));
    assert_json(document, "{'steps':[{'type':'filter','where':'$.a','otherwise':[{'type':'log'}]}],"
                          "'on_error':{'steps':[{'type':'log'}]}}");
    place_remove(document, "on_error.steps[0]");
    place_remove(document, "steps[0].otherwise[0]");
    assert_json(document, "{'steps':[" FILTER "]}");
}

TEST(a_step_moves_only_within_its_list) {
    g_autoptr(Json) document = parse("{'steps':[{'type':'a'},{'type':'b'}]}");
    assert_null(place_move(document, "steps[0]", -1));
    assert_null(place_move(document, "steps[1]", 1));
    assert_string_equal(keep_text(place_move(document, "steps[0]", 1)), "steps[1]");
    assert_json(document, "{'steps':[{'type':'b'},{'type':'a'}]}");
}

static void edit_at_random(Json *document, GRand *random) {
    g_autoptr(GPtrArray) rows = flow_outline(document, step_types);
    const OutlineRow *row = rows->pdata[g_rand_int_range(random, 1, (int)rows->len)];
    int choice = g_rand_int_range(random, 0, 3);
    if (row->kind == OUTLINE_GAP || row->kind == OUTLINE_BRANCH) {
        Json *step = parse(choice ? FILTER : "{'type':'log'}");
        place_insert(document, row->place, step);
        assert_ptr_equal(place_get(document, row->place), step);
    } else if (row->kind == OUTLINE_STEP && choice == 0) {
        place_remove(document, row->place);
    } else if (row->kind == OUTLINE_STEP && choice == 1) {
        g_free(place_move(document, row->place, g_rand_boolean(random) ? 1 : -1));
    } else if (row->kind == OUTLINE_STEP) {
        Json *step = place_get(document, row->place);
        step_object_set_enabled(step, !step_object_is_enabled(step));
    }
}

TEST(any_edits_leave_a_sound_flow_and_can_be_undone_and_redone) {
    for (guint32 seed = 0; seed < 10; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Json) start =
            parse(seed % 2 ? "{" SOURCE "}" : "{" SOURCE ",'on_error':[" FILTER "]}");
        g_autoptr(FlowDraft) draft = draft_new(start, step_types);
        for (int i = 0; i < 60; i++) {
            Json *document = json_copy(draft_document(draft));
            edit_at_random(document, random);
            draft_change(draft, document);
            assert_int_equal(flow_problems(draft_flow(draft))->len, 0);
        }
        g_autoptr(Json) end = json_copy(draft_document(draft));
        assert_true(draft_is_changed(draft));
        while (draft_can_undo(draft)) {
            draft_undo(draft);
        }
        assert_false(draft_is_changed(draft));
        while (draft_can_redo(draft)) {
            draft_redo(draft);
        }
        assert_true(json_equal(draft_document(draft), end));
    }
}

static StepEdit *edit_of(const char *flow, const char *place) {
    g_autoptr(Json) document = parse(flow);
    StepEdit *edit = NULL;
    MUST(edit = step_edit_new(document, place, NULL, &(FlowContext){.types = step_types}, &must));
    return edit;
}

static void set(StepEdit *edit, const char *name, const char *text) {
    g_autoptr(Pairs) values = pairs_copy(step_edit_values(edit));
    pairs_set(values, name, text);
    step_edit_set_values(edit, values);
}

TEST(a_form_writes_back_only_what_was_changed) {
    g_autoptr(StepEdit) edit = edit_of(
        "{'steps':[{'attributes':{'a':19.90},'queue':'old','type':'sqs.send','batch':'yes'}]}",
        "steps[0]");
    set(edit, "queue", "new");
    set(edit, "create", "false");
    assert_json(
        step_edit_document(edit),
        "{'steps':[{'attributes':{'a':19.90},'queue':'new','type':'sqs.send','batch':'yes'}]}");
}

TEST(a_field_that_no_longer_applies_is_dropped) {
    g_autoptr(StepEdit) edit =
        edit_of("{'steps':[{'type':'decode','format':'csv','delimiter':'tab'}]}", "steps[0]");
    set(edit, "format", "lines");
    assert_json(step_edit_document(edit), "{'steps':[{'type':'decode','format':'lines'}]}");
}

TEST(only_fields_that_apply_are_offered) {
    const char *flow = "{'source':{'type':'sqs.poll'},'steps':[" FILTER "]}";
    g_autoptr(StepEdit) source = edit_of(flow, "source");
    g_autoptr(StepEdit) filter = edit_of(flow, "steps[0]");
    assert_non_null(fields_find(step_edit_fields(source), "connection"));
    assert_null(fields_find(step_edit_fields(source), "input_type"));
    assert_null(fields_find(step_edit_fields(filter), "connection"));
    assert_non_null(fields_find(step_edit_fields(filter), "input_type"));
}

TEST(a_variable_may_stand_in_a_typed_field_and_is_checked) {
    g_autoptr(StepEdit) edit =
        edit_of("{'variables':{'pause':'5s','bad':'soon'}," SOURCE "}", "source");
    MUST(field_check(fields_find(step_edit_fields(edit), "every"), "${pause}", &must));
    set(edit, "every", "${pause}");
    assert_null(step_edit_problem(edit, NULL));
    set(edit, "every", "${bad}");
    assert_contains(step_edit_problem(edit, "every")->message, "soon");
}

TEST(retries_can_be_added_to_a_bare_list_of_error_steps) {
    g_autoptr(StepEdit) edit = edit_of("{'on_error':[{'type':'log'}]}", "on_error");
    assert_json(step_edit_document(edit), "{'on_error':[{'type':'log'}]}");
    set(edit, "retries", "5");
    assert_json(step_edit_document(edit), "{'on_error':{'steps':[{'type':'log'}],'retries':5}}");
}

TEST(another_spelling_of_a_data_type_is_read_and_replaced) {
    g_autoptr(StepEdit) edit = edit_of("{'steps':[{'type':'validate','schema':'A'}]}", "steps[0]");
    assert_string_equal(pairs_get(step_edit_values(edit), "data_type"), "A");
    set(edit, "data_type", "B");
    assert_json(step_edit_document(edit), "{'steps':[{'type':'validate','data_type':'B'}]}");
}

static FlowDraft *open_and_add_log(const char *path) {
    FlowDraft *draft = NULL;
    MUST(draft = draft_open(path, step_types, &must));
    Json *document = json_copy(draft_document(draft));
    place_insert(document, "steps[0]", assemble_step("log"));
    draft_change(draft, document);
    return draft;
}

TEST(saving_keeps_the_mode_and_the_link) {
    const char *real = scratch_file("real.json", json_text("{" SOURCE "}"));
    assert_int_equal(chmod(real, 0644), 0);
    assert_int_equal(symlink(real, scratch_path("link.json")), 0);
    g_autoptr(FlowDraft) draft = open_and_add_log(scratch_path("link.json"));
    MUST(draft_save(draft, false, &must));
    struct stat status;
    assert_int_equal(stat(real, &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, 0644);
    assert_contains(file_content(real), "log");
}

TEST(a_file_that_changed_meanwhile_is_not_overwritten_unasked) {
    const char *path = scratch_file("shared.json", json_text("{" SOURCE "}"));
    g_autoptr(FlowDraft) draft = open_and_add_log(path);
    g_autoptr(GError) error = NULL;
    scratch_file("shared.json", json_text("{'version':2,'source':{'type':'of the future'}}"));
    assert_false(draft_save(draft, true, &error));
    assert_error(&error, ERROR_USAGE, "version 2");
    scratch_file("shared.json", json_text("{'description':'their own work on it'," SOURCE "}"));
    assert_false(draft_save(draft, false, &error));
    assert_error(&error, ERROR_CONFLICT, "changed since");
    assert_contains(file_content(path), "their own");
    MUST(draft_save(draft, true, &must));
    assert_contains(file_content(path), "log");
}

TEST(a_stash_is_listed_recovered_and_gone_once_saved) {
    const char *path = scratch_file("kept.json", json_text("{" SOURCE "}"));
    g_autoptr(FlowDraft) draft = open_and_add_log(path);
    MUST(draft_stash(draft, &must));
    g_autoptr(GPtrArray) flows = saved_flows_list(step_types);
    assert_int_equal(flows->len, 1);
    const SavedFlow *kept = flows->pdata[0];
    assert_true(kept->stashed);
    assert_string_equal(kept->name, "kept");
    g_autoptr(FlowDraft) recovered = draft_recover(kept->path, step_types, NULL);
    MUST(draft_save(recovered, false, &must));
    assert_contains(file_content(path), "log");
    assert_false(g_file_test(kept->path, G_FILE_TEST_EXISTS));
}

static const char *saved_path(const char *name) {
    return keep_text(files_config_path(format_text("flows/%s.json", name)));
}

TEST(a_renamed_flow_keeps_its_identity_and_a_copy_gets_its_own) {
    MUST(files_save(saved_path("first"), json_text("{'version':1," SOURCE "}"), &must));
    MUST(files_save(keep_text(flow_cases_path(saved_path("first"))), "its cases", &must));
    MUST(saved_flow_rename(saved_path("first"), "second", &must));
    MUST(saved_flow_duplicate(saved_path("second"), "third", &must));
    g_autoptr(GPtrArray) flows = saved_flows_list(step_types);
    assert_int_equal(flows->len, 2);
    assert_json(((SavedFlow *)flows->pdata[0])->document,
                "{'version':1,'name':'first'," SOURCE "}");
    assert_json(((SavedFlow *)flows->pdata[1])->document,
                "{'version':1,'name':'third'," SOURCE "}");
    g_autoptr(GError) error = NULL;
    assert_false(saved_flow_rename(saved_path("second"), "third", &error));
    assert_error(&error, ERROR_CONFLICT, "already");
    assert_false(saved_flow_duplicate(saved_path("second"), "..", &error));
    assert_error(&error, ERROR_USAGE, "dot");
    assert_string_equal(keep_text(saved_flow_free_name("third")), "third-2");
    MUST(saved_flow_delete(saved_path("second"), &must));
    assert_false(g_file_test(keep_text(flow_cases_path(saved_path("second"))), G_FILE_TEST_EXISTS));
    assert_string_equal(file_content(keep_text(flow_cases_path(saved_path("third")))), "its cases");
}

TEST(undo_after_saving_under_a_name_keeps_that_name) {
    g_autoptr(FlowDraft) draft =
        open_and_add_log(scratch_file("old.json", json_text("{'name':'old'," SOURCE "}")));
    MUST(draft_save_as(draft, "new", &must));
    draft_undo(draft);
    assert_json(draft_document(draft), "{'name':'new'," SOURCE "}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(branches_are_made_and_removed_with_their_steps),
        cmocka_unit_test(a_step_moves_only_within_its_list),
        cmocka_unit_test(any_edits_leave_a_sound_flow_and_can_be_undone_and_redone),
        cmocka_unit_test(a_form_writes_back_only_what_was_changed),
        cmocka_unit_test(a_field_that_no_longer_applies_is_dropped),
        cmocka_unit_test(only_fields_that_apply_are_offered),
        cmocka_unit_test(a_variable_may_stand_in_a_typed_field_and_is_checked),
        cmocka_unit_test(retries_can_be_added_to_a_bare_list_of_error_steps),
        cmocka_unit_test(another_spelling_of_a_data_type_is_read_and_replaced),
        cmocka_unit_test(saving_keeps_the_mode_and_the_link),
        cmocka_unit_test(a_file_that_changed_meanwhile_is_not_overwritten_unasked),
        cmocka_unit_test_setup(a_stash_is_listed_recovered_and_gone_once_saved, start_afresh),
        cmocka_unit_test_setup(a_renamed_flow_keeps_its_identity_and_a_copy_gets_its_own,
                               start_afresh),
        cmocka_unit_test(undo_after_saving_under_a_name_keeps_that_name),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
