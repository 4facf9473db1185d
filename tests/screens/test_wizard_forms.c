/* Every kind of step, set up through its form on a pty. */
#include "../support/flows.h"
#include "../support/queue_contents.h"
#include "../support/sandbox.h"
#include "../support/wizard.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/sns.h"
#include "penstock/flow/step_edit.h"
#include "penstock/steps/assemble.h"
#include "penstock/steps/registry.h"

#define START "{'types':{'T':{'json_instance':{}}},'source':{'type':'sqs.poll','queue':'work'}}"

/* What each form must give. The test types it in, field by field. */
static const char *const wanted_steps[] = {
    "{'type':'sqs.poll','queue':'work','delete':false,'max_messages':5,'wait':'3s'}",
    "{'type':'s3.poll','bucket':'files','folder':'in','names':['a.csv'],'delete':true}",
    "{'type':'s3.get','bucket':'files','key':'${$.key}'}",
    "{'type':'file.read','path':'-'}",
    "{'type':'timer','every':'5m','count':3}",
    "{'type':'sqs.import','path':'-'}",
    "{'type':'s3.replay','bucket':'files'}",
    "{'type':'sqs.export','description':'With its attributes'}",
    "{'type':'s3.event','fetch':true,'max_size':'1MiB','as':'text','encoding':'UTF-16'}",
    "{'type':'decode','format':'csv','header':false,'delimiter':'tab'}",
    "{'type':'validate','data_type':'T'}",
    "{'type':'filter','where':'$.a > 1','name':'Large ones'}",
    "{'type':'split','path':'$.items[*]'}",
    "{'type':'extract','headers':{'id':'$.id'},'optional':true}",
    "{'type':'set','rules':[{'where':'$.a','headers':{'b':'c'}}],'first_only':true}",
    "{'type':'map','fields':{'id':'${$.id}'},'keep':true,'remove':['old'],'output_type':'T'}",
    "{'type':'template','body':'Order ${$.id}','out':'text'}",
    "{'type':'encode','format':'json','layout':'keyed','key':'id','compress':'gzip'}",
    "{'type':'log','text':'Saw ${body}','enabled':false}",
    "{'type':'throttle','rate':2.5,'per':'1m'}",
    "{'type':'sqs.send','queue':'work','attributes':[{'name':'n','type':'Number','value':'1'}]}",
    "{'type':'sqs.receive','queue':'work','wait':'2s'}",
    "{'type':'sqs.delete','queue':'work','receipt_header':'handle'}",
    "{'type':'sns.publish','topic':'news','subject':'Hello'}",
    "{'type':'s3.put','bucket':'files','name':'${$.id}.json','overwrite':true}",
    "{'type':'s3.delete','bucket':'files','key':'old'}",
    "{'type':'kafka.publish','topic':'orders','key':'${$.id}','headers':{'from':'shop'}}",
    "{'type':'file.write','path':'out.jsonl'}",
    NULL,
};

static void fill_form(Terminal *terminal, const Field *fields, const Json *wanted);

static void fill_map(Terminal *terminal, const Json *entries) {
    terminal_keys(terminal, "Enter");
    JSON_FOR_EACH (entry, entries) {
        terminal_keys(terminal, "a");
        terminal_wait_for(terminal, "New entry");
        wizard_fill(terminal, "Name", json_name(entry));
        terminal_keys(terminal, "Tab");
        wizard_fill(terminal, "Value", json_string(entry));
        terminal_keys(terminal, "Ctrl-S");
    }
    terminal_keys(terminal, "Ctrl-S");
}

static void fill_rows(Terminal *terminal, const Field *field, const Json *rows) {
    terminal_keys(terminal, "Enter");
    JSON_FOR_EACH (row, rows) {
        terminal_keys(terminal, "a");
        terminal_wait_for(terminal, "New row");
        fill_form(terminal, field->columns, row);
        terminal_keys(terminal, "Ctrl-S");
    }
    terminal_keys(terminal, "Ctrl-S");
}

static void fill_field(Terminal *terminal, const Field *field, const Json *value) {
    if (field->type == FIELD_BOOLEAN) {
        terminal_keys(terminal, "Space");
    } else if (field->type == FIELD_CHOICE) {
        terminal_keys(terminal, "Ctrl-O");
        wizard_pick(terminal, "type to search", json_string(value));
    } else if (field->type == FIELD_LIST) {
        terminal_keys(terminal, "Enter");
        terminal_paste(terminal, json_string(json_first(value)));
        terminal_keys(terminal, "Ctrl-S");
    } else if (field->type == FIELD_MAP) {
        fill_map(terminal, value);
    } else if (field->type == FIELD_ROWS) {
        fill_rows(terminal, field, value);
    } else {
        wizard_fill(terminal, field->label, keep_text(json_to_text(value)));
    }
}

/* Visits every field that applies, from the first that is not the connection. */
static void fill_form(Terminal *terminal, const Field *fields, const Json *wanted) {
    g_autoptr(Pairs) values = flow_values_read(fields, wanted);
    bool unfolded = false;
    for (int advanced = 0; advanced < 2; advanced++) {
        FIELDS_FOR_EACH (field, fields) {
            if (field->advanced != advanced || field->type == FIELD_CONNECTION ||
                !field_is_shown(fields, field, values)) {
                continue;
            }
            if (advanced && !unfolded) {
                terminal_wait_for(terminal, "▸ + Advanced");
                terminal_keys(terminal, "Enter Tab");
                unfolded = true;
            }
            terminal_wait_for(terminal, format_text("▸ %.20s", field->label));
            if (json_get(wanted, field->name)) {
                fill_field(terminal, field, json_get(wanted, field->name));
            }
            terminal_keys(terminal, "Tab");
        }
    }
}

static const char *wanted_for(const StepType *type) {
    for (const char *const *step = wanted_steps; *step; step++) {
        if (g_str_has_prefix(*step, format_text("{'type':'%s'", type->name))) {
            return *step;
        }
    }
    fail_msg("%s has no entry in wanted_steps", type->name);
}

static void configure(Terminal *terminal, const char *path, const StepType *type) {
    const char *place = type->process ? "steps[0]" : "source";
    g_autoptr(Json) document = json_parse(json_text(START), -1, NULL);
    g_autoptr(Json) blank = assemble_step(type->name);
    g_autoptr(Json) wanted = json_parse(json_text("%s", wanted_for(type)), -1, NULL);
    g_autoptr(StepEdit) edit =
        step_edit_new(document, place, blank, &(FlowContext){.types = step_types}, NULL);
    if (type->process) {
        terminal_keys(terminal, "Home +");
    } else {
        terminal_keys(terminal, "Home d Enter");
        wizard_pick(terminal, "Start connection", type->connects ? "environment" : "no connection");
    }
    wizard_pick(terminal, type->process ? "Add a step" : "How does the flow start?", type->name);
    fill_form(terminal, step_edit_fields(edit), wanted);
    wizard_apply(terminal);
    if (type->process == NULL || g_str_equal(type->name, "filter")) {
        terminal_wait_for(terminal, type->process ? "do not match?" : "What does the source give?");
        terminal_keys(terminal, "Esc");
        terminal_wait_for(terminal, "u undo");
    }
    terminal_keys(terminal, "Ctrl-S");
    wait_for_flow(path, place, wanted_for(type));
    terminal_keys(terminal, type->process ? "u" : "u u");
}

TEST(every_kind_of_step_can_be_set_up_through_its_form) {
    const Server *server = use_sandbox();
    make_queue(server, "work", NULL);
    MUST(s3_create_bucket(server->client, "files", NULL, &must));
    MUST(keep_text(sns_create_topic(server->client, "news", NULL, NULL, &must)));
    const char *path = flow_file(START);
    Terminal *terminal = terminal_penstock(path);
    terminal_wait_for(terminal, "on error");
    for (const StepType *const *type = step_types; *type; type++) {
        configure(terminal, path, *type);
    }
    terminal_quit(terminal);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_step_can_be_set_up_through_its_form),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
