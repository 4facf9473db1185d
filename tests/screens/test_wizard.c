/* The flow wizard and the list of flows, on a pty. */
#include "../support/flows.h"
#include "../support/queue_contents.h"
#include "../support/sandbox.h"
#include "../support/wizard.h"

#include "penstock/base/files.h"

#include <signal.h>

#define POLL "'source':{'type':'sqs.poll','queue':'orders'}"
#define SEND "{'type':'sqs.send','queue':'large'}"
#define ORDER "{\"order_id\": \"A-7\", \"amount\": 120, \"customer\": {\"country\": \"DE\"}}"

static const char *orders;

static int start_afresh(G_GNUC_UNUSED void **state) {
    orders = make_queue(use_sandbox(), "orders", NULL);
    take_bodies(use_sandbox(), orders);
    take_bodies(use_sandbox(), make_queue(use_sandbox(), "large", NULL));
    files_remove_tree(keep_text(files_config_path("flows")));
    files_remove_tree(keep_text(files_state_path("drafts")));
    return 0;
}

static const char *save_flow(const char *name, const char *flow) {
    MUST(files_save(saved_flow_file(name), json_text("%s", flow), &must));
    return saved_flow_file(name);
}

static Terminal *open_flows(void) {
    Terminal *terminal = terminal_penstock("-c", "environment");
    terminal_wait_for(terminal, "Connections");
    terminal_jump(terminal, "flows");
    terminal_wait_for(terminal, "t template");
    return terminal;
}

static Terminal *open_flow(const char *path) {
    Terminal *terminal = terminal_penstock(path);
    terminal_wait_for(terminal, "on error");
    terminal_wait_for(terminal, "123456789012");
    return terminal;
}

static void type_sample(Terminal *terminal) {
    terminal_keys(terminal, "m t");
    terminal_paste(terminal, ORDER);
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "\"order_id\": \"A-7\",  ");
}

TEST(a_new_flow_goes_from_start_to_finish_and_then_takes_steps) {
    fill_queue(use_sandbox(), orders, ARGUMENTS(ORDER, "{\"amount\": 5}"));
    Terminal *terminal = open_flows();
    terminal_wait_for(terminal, "n builds one");
    terminal_keys(terminal, "n");
    wizard_pick(terminal, "Start connection", "environment");
    terminal_snapshot(terminal, "wizard_action", NULL);
    wizard_pick(terminal, "How does the flow start?", "sqs.poll");
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "a value is required");
    terminal_keys(terminal, "Ctrl-O");
    terminal_wait_for(terminal, "large");
    wizard_pick(terminal, "Queue", "orders");
    terminal_wait_for(terminal, "2 visible");
    terminal_snapshot(terminal, "wizard_form", NULL);
    terminal_keys(terminal, "Ctrl-T");
    terminal_wait_for(terminal, "sqs.poll › orders");
    terminal_keys(terminal, "Esc");
    wizard_apply(terminal);
    wizard_pick(terminal, "What does the source give?", "Any data");
    wizard_pick(terminal, "Finish connection", "environment");
    wizard_pick(terminal, "How does it finish?", "sqs.send");
    wizard_fill(terminal, "Queue", "brand-new");
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "There is no queue called brand-new");
    terminal_keys(terminal, "c");
    terminal_wait_for(terminal, "Created the queue brand-new");
    terminal_keys(terminal, "Enter");
    wizard_pick(terminal, "Add a step", "filter");
    wizard_fill(terminal, "Keep when", "$.amount > 100");
    wizard_apply(terminal);
    terminal_snapshot(terminal, "wizard_rejects", NULL);
    terminal_keys(terminal, "d Ctrl-S Enter");
    terminal_wait_for(terminal, "Saved orders-to-brand-new");
    terminal_quit(terminal);

    penstock_ok("flow", "run", "orders-to-brand-new", "--drain");
    assert_string_equal(take_bodies(use_sandbox(), make_queue(use_sandbox(), "brand-new", NULL)),
                        ORDER);
    assert_int_equal(queue_depth(use_sandbox(), orders), 0);
}

TEST(a_sample_shows_results_and_completes_paths) {
    const char *path = save_flow("live", "{" POLL ",'steps':[" SEND "]}");
    fill_queue(use_sandbox(), orders, ARGUMENTS(ORDER));
    Terminal *terminal = open_flow(path);
    terminal_keys(terminal, "m s");
    terminal_wait_for(terminal, "raises each message's receive");
    terminal_keys(terminal, "y");
    terminal_wait_for(terminal, "\"A-7\"");
    assert_string_equal(take_bodies(use_sandbox(), orders), ORDER);
    terminal_keys(terminal, "+");
    wizard_pick(terminal, "Add a step", "filter");
    terminal_wait_for(terminal, "\"A-7\"");
    terminal_type(terminal, "country");
    terminal_wait_for(terminal, "$.customer.country");
    terminal_keys(terminal, "Ctrl-U");
    terminal_type(terminal, "$.am");
    terminal_keys(terminal, "Tab");
    terminal_type(terminal, " >");
    terminal_wait_for(terminal, "✗");
    terminal_type(terminal, " 100");
    terminal_wait_for(terminal, "true: the sample matches");
    terminal_type(terminal, "0");
    terminal_wait_for(terminal, "false: the sample does not match");
    wizard_apply(terminal);
    terminal_keys(terminal, "o");
    wizard_pick(terminal, "Add a step", "log");
    terminal_wait_for(terminal, "\"A-7\"");
    terminal_type(terminal, "to ${country");
    terminal_keys(terminal, "Tab");
    terminal_wait_for(terminal, "→ to DE");
    wizard_apply(terminal);
    terminal_keys(terminal, "Ctrl-S");
    wait_for_flow(path, "steps[0]",
                  "{'type':'filter','where':'$.amount > 1000',"
                  "'otherwise':[{'type':'log','text':'to ${$.customer.country}'}]}");
    terminal_quit(terminal);
}

TEST(the_mapper_lists_the_source_beside_the_target_type) {
    const char *path = save_flow(
        "mapped",
        "{'types':{'Order':{'description':'From the "
        "shop','json_instance':{'order_id':'','amount':1}},"
        "'Notice':{'description':'For the warehouse','json_schema':{'properties':{"
        "'orderId':{'type':'string','description':'Its number'},"
        "'total':{'type':'number','description':'With tax'}}}}},"
        "'source':{'type':'sqs.poll','queue':'orders','output_type':'Order'},'steps':[" SEND "]}");
    Terminal *terminal = open_flow(path);
    type_sample(terminal);
    terminal_keys(terminal, "+");
    wizard_pick(terminal, "Add a step", "map");
    terminal_wait_for(terminal, "\"A-7\"");
    terminal_keys(terminal, "Enter t");
    wizard_pick(terminal, "Data type", "Notice");
    terminal_keys(terminal, "m Down Enter Tab");
    terminal_wait_for(terminal, "${$.amount} → 120");
    terminal_snapshot(terminal, "wizard_mapper", "(?<=\")[0-9a-f-]{9}");
    terminal_keys(terminal, "Esc");
    wizard_apply(terminal);
    terminal_wait_for(terminal, "\"total\": 120");
    terminal_keys(terminal, "Ctrl-S");
    wait_for_flow(path, "steps[0]",
                  "{'type':'map','fields':{'orderId':'${$.order_id}','total':'${$.amount}'},"
                  "'output_type':'Notice'}");
    terminal_quit(terminal);
}

TEST(steps_are_reordered_disabled_deleted_and_brought_back) {
    const char *path = save_flow("order", "{" POLL ",'steps':[{'type':'log'}," SEND "]}");
    Terminal *terminal = open_flow(path);
    terminal_snapshot(terminal, "wizard", NULL);
    terminal_keys(terminal, "Down Down J Space Ctrl-S");
    wait_for_flow(path, "steps", "[" SEND ",{'type':'log','enabled':false}]");
    terminal_keys(terminal, "d Ctrl-S");
    wait_for_flow(path, "steps", "[" SEND "]");
    terminal_keys(terminal, "u u u U Ctrl-S");
    wait_for_flow(path, "steps", "[" SEND ",{'type':'log'}]");
    terminal_quit(terminal);
}

TEST(variables_types_and_error_handling_are_editable) {
    const char *path = save_flow("whole", "{" POLL "}");
    Terminal *terminal = open_flow(path);
    type_sample(terminal);
    terminal_keys(terminal, "o");
    terminal_click(terminal, "Variables");
    terminal_keys(terminal, "a");
    wizard_fill(terminal, "Name", "errors");
    terminal_keys(terminal, "Tab");
    wizard_fill(terminal, "Value", "large");
    terminal_keys(terminal, "Ctrl-S Ctrl-S");
    wizard_apply(terminal);
    terminal_keys(terminal, "t Enter");
    wizard_fill(terminal, "Name", "Order");
    terminal_keys(terminal, "Tab Tab Tab");
    terminal_wait_for(terminal, "the sample fits");
    terminal_snapshot(terminal, "wizard_type", "[0-9a-f-]{13,}");
    terminal_keys(terminal, "Ctrl-S End Up Enter");
    wizard_fill(terminal, "Retries", "2");
    wizard_apply(terminal);
    terminal_keys(terminal, "+");
    wizard_pick(terminal, "Add a step", "sqs.send");
    wizard_fill(terminal, "Queue", "${errors}");
    terminal_wait_for(terminal, "standard queue");
    terminal_keys(terminal, "Tab Tab Enter a");
    wizard_fill(terminal, "Name", "why");
    terminal_keys(terminal, "Tab Tab");
    terminal_type(terminal, "${errorM");
    terminal_keys(terminal, "Tab Ctrl-S");
    terminal_snapshot(terminal, "wizard_rows", NULL);
    terminal_keys(terminal, "Ctrl-S");
    wizard_apply(terminal);
    terminal_keys(terminal, "Ctrl-S");
    wait_for_flow(path, "",
                  "{" POLL
                  ",'variables':{'errors':'large'},'types':{'Order':{'json_instance':" ORDER
                  "}},'on_error':{'retries':2,'steps':[{'type':'sqs.send','queue':'${errors}',"
                  "'attributes':[{'name':'why','value':'${errorMessage}'}]}]}}");
    terminal_quit(terminal);
}

TEST(opening_and_saving_changes_nothing_else) {
    const char *odd = "{'steps':[{'attributes':{'price':'19.90'},'batch':'yes','type':'sqs.send',"
                      "'queue':'large'}],'variables':{'big':9007199254740993,'pause':'2s'},"
                      "'source':{'type':'timer','every':'${pause}','count':%s},'on_error':[]}";
    const char *path = save_flow("odd", format_text(odd, "1"));
    const char *before = file_content(path);
    Terminal *terminal = open_flow(path);
    const char *visits[] = {"Enter", "Down Down Enter", "Down Down Enter", "o"};
    for (size_t i = 0; i < G_N_ELEMENTS(visits); i++) {
        terminal_keys(terminal, visits[i]);
        wizard_apply(terminal);
    }
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "Saved odd");
    assert_string_equal(file_content(path), before);

    terminal_keys(terminal, "Home Enter Tab Backspace 2");
    wizard_apply(terminal);
    terminal_keys(terminal, "Ctrl-S");
    wait_for_flow(path, "source.count", "2");
    g_autoptr(Json) after = json_parse(file_content(path), -1, NULL);
    assert_string_equal(keep_text(json_print(after)), json_text(odd, "2"));
    terminal_quit(terminal);
}

static void add_unfinished_log(Terminal *terminal, const char *text) {
    terminal_keys(terminal, "Home +");
    wizard_pick(terminal, "Add a step", "log");
    wizard_fill(terminal, "Text", text);
    terminal_wait_for(terminal, text);
}

TEST(leaving_never_loses_edits) {
    const char *path = save_flow("kept", "{" POLL "}");
    Terminal *terminal = open_flow(path);
    add_unfinished_log(terminal, "by ${escape");
    terminal_keys(terminal, "Esc");
    terminal_wait_for(terminal, "Keep your changes?");
    terminal_keys(terminal, "k");
    terminal_wait_for(terminal, "1 problem");
    terminal_jump(terminal, "flows");
    terminal_wait_for(terminal, "t template");
    terminal_keys(terminal, "Esc");
    terminal_wait_for(terminal, "by ${escape");
    add_unfinished_log(terminal, "by hangup");
    terminal_signal(terminal, SIGHUP);
    terminal_finish(terminal);
    assert_lacks(file_content(path), "log");

    terminal = open_flows();
    terminal_wait_match(terminal, "▸ kept +▲ draft");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "by hangup");
    terminal_keys(terminal, "Esc");
    terminal_wait_for(terminal, "The flow has unsaved changes");
    terminal_keys(terminal, "s");
    wait_for_flow(path, "steps",
                  "[{'type':'log','text':'by hangup'},{'type':'log','text':'by ${escape'}]");
    terminal_wait_for(terminal, "1 flow ");
    terminal_quit(terminal);
}

TEST(flows_are_started_from_templates_duplicated_renamed_and_deleted) {
    save_flow("broken", "{'version':2}");
    Terminal *terminal = open_flows();
    terminal_wait_for(terminal, "123456789012");
    terminal_wait_for(terminal, "faulty");
    terminal_keys(terminal, "t");
    wizard_pick(terminal, "Start from a template", "queue-to-topic");
    terminal_keys(terminal, "Ctrl-S Enter");
    terminal_wait_for(terminal, "Saved queue-to-topic");
    terminal_keys(terminal, "Down Down");
    terminal_snapshot(terminal, "wizard_template", NULL);
    terminal_keys(terminal, "Esc");
    terminal_wait_for(terminal, "2 flows");
    terminal_keys(terminal, "End c Enter");
    terminal_wait_match(terminal, "▸ queue-to-topic-2");
    terminal_keys(terminal, "R Ctrl-U");
    terminal_type(terminal, "broken");
    terminal_wait_for(terminal, "a flow called broken already");
    terminal_keys(terminal, "Ctrl-U");
    terminal_type(terminal, "alerts");
    terminal_keys(terminal, "Enter");
    terminal_wait_match(terminal, "▸ alerts");
    terminal_keys(terminal, "Home");
    terminal_snapshot(terminal, "flows", NULL);
    penstock_ok("flow", "check", "alerts");
    terminal_keys(terminal, "d y");
    terminal_wait_for(terminal, "2 flows");
    assert_false(g_file_test(saved_flow_file("alerts"), G_FILE_TEST_EXISTS));
    terminal_keys(terminal, "Home Enter");
    terminal_wait_for(terminal, "cannot be opened");
    terminal_quit(terminal);
    assert_string_equal(file_content(saved_flow_file("broken")), "{\"version\":2}");
}

TEST(random_keys_leave_the_wizard_standing) {
    const char *path = save_flow("shaken", "{" POLL ",'steps':[{'type':'filter','where':'$.a'},"
                                           "{'type':'map','keep':true},{'type':'set'}," SEND "]}");
    g_setenv("EDITOR", "true", TRUE);
    for (guint32 seed = 1; seed <= 3; seed++) {
        Terminal *terminal = open_flow(path);
        type_sample(terminal);
        /* Neither a run nor a file outside the scratch folder. */
        terminal_monkey(terminal, seed, 300, ": r s S Esc");
        terminal_signal(terminal, SIGTERM);
        assert_lacks(terminal_finish(terminal).err, "CRITICAL");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_new_flow_goes_from_start_to_finish_and_then_takes_steps,
                               start_afresh),
        cmocka_unit_test_setup(a_sample_shows_results_and_completes_paths, start_afresh),
        cmocka_unit_test_setup(the_mapper_lists_the_source_beside_the_target_type, start_afresh),
        cmocka_unit_test_setup(steps_are_reordered_disabled_deleted_and_brought_back, start_afresh),
        cmocka_unit_test_setup(variables_types_and_error_handling_are_editable, start_afresh),
        cmocka_unit_test_setup(opening_and_saving_changes_nothing_else, start_afresh),
        cmocka_unit_test_setup(leaving_never_loses_edits, start_afresh),
        cmocka_unit_test_setup(flows_are_started_from_templates_duplicated_renamed_and_deleted,
                               start_afresh),
        cmocka_unit_test_setup(random_keys_leave_the_wizard_standing, start_afresh),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
