#include "step_reference.h"

#include "help.h"
#include "penstock/flow/flow.h"
#include "penstock/steps/registry.h"

static const char *role_of(const StepType *type) {
    return type->source == NULL ? "step" : type->process ? "source or step" : "source";
}

static Json *fields_to_json(const Field *fields) {
    Json *list = json_new_array();
    FIELDS_FOR_EACH (field, fields) {
        Json *entry = json_append(list, json_new_object());
        json_add_string(entry, "name", field->name);
        json_add_boolean(entry, "required", field->required);
        json_add_string(entry, "default", field->fallback);
        json_add_string(entry, "help", field->help);
        Json *choices = field->choices ? json_add(entry, "choices", json_new_array()) : NULL;
        for (size_t i = 0; choices && field->choices[i]; i++) {
            json_append(choices, json_new_string(field->choices[i]));
        }
        if (field->columns) {
            json_add(entry, "columns", fields_to_json(field->columns));
        }
    }
    return list;
}

static void print_as_json(const StepType *type) {
    g_autoptr(Json) json = json_new_object();
    json_add_string(json, "type", type->name);
    json_add_string(json, "role", role_of(type));
    json_add_string(json, "summary", type->summary);
    json_add(json, "fields", fields_to_json(type->fields));
    cli_print_json(json);
}

static void print_fields(const Field *fields, int indent) {
    FIELDS_FOR_EACH (field, fields) {
        g_autofree char *term = g_strdup_printf("%*s%s", indent, "", field->name);
        help_print_field(term, field);
        print_fields(field->columns, indent + 2);
    }
}

static bool show_one(const Invocation *invocation, const char *name, GError **error) {
    const StepType *type = flow_find_type(step_types, name);
    if (type == NULL) {
        return fail(error, ERROR_USAGE, "unknown step '%s'; 'penstock flow steps' lists them",
                    name);
    }
    if (invocation->global.json) {
        print_as_json(type);
        return true;
    }
    cli_print("%s (%s): %s.", type->name, role_of(type), type->summary);
    cli_print("%s", "");
    print_fields(type->fields, 2);
    cli_print("%s", "");
    cli_print("Like any step:");
    print_fields(flow_step_fields, 2);
    return true;
}

bool show_steps(Invocation *invocation, GError **error) {
    if (invocation->operands[0]) {
        return show_one(invocation, invocation->operands[0], error);
    }
    g_autoptr(TextTable) table = text_table_new(CHOICES("STEP", "ROLE", "WHAT IT DOES"));
    for (const StepType *const *type = step_types; *type; type++) {
        text_table_add(table, CHOICES((*type)->name, role_of(*type), (*type)->summary));
        if (invocation->global.json) {
            print_as_json(*type);
        }
    }
    if (!invocation->global.json) {
        text_table_print(table);
    }
    return true;
}
