#include "help.h"

#include "arguments.h"

enum {
    WIDTH = 79,
    TERM_WIDTH = 26
};

/* Prints `term`, and `text` wrapped in a column that starts at `indent`. */
static void print_wrapped(const char *term, int indent, const char *text) {
    g_autoptr(GString) line = g_string_new(term);
    if (line->len > 0 && (int)line->len + 2 > indent) {
        cli_print("%s", line->str);
        g_string_truncate(line, 0);
    }
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        if ((int)line->len > indent && line->len + 1 + strlen(*word) > WIDTH) {
            cli_print("%s", line->str);
            g_string_truncate(line, 0);
        }
        int gap = (int)line->len > indent ? 1 : indent - (int)line->len;
        g_string_append_printf(line, "%*s%s", gap, "", *word);
    }
    cli_print("%s", line->str);
}

static const char *placeholder(const Field *field) {
    static const char *const names[] = {
        [FIELD_QUEUE] = " QUEUE",         [FIELD_TOPIC] = " TOPIC",
        [FIELD_BUCKET] = " BUCKET",       [FIELD_REGION] = " REGION",
        [FIELD_CONNECTION] = " NAME",     [FIELD_FILE] = " FILE",
        [FIELD_CONDITION] = " CONDITION", [FIELD_BOOLEAN] = "",
        [FIELD_INTEGER] = " N",           [FIELD_NUMBER] = " N",
        [FIELD_DURATION] = " DURATION",   [FIELD_SIZE] = " SIZE",
        [FIELD_TIME] = " TIME",           [FIELD_LIST] = " VALUE"};
    return names[field->type] ? names[field->type] : " VALUE";
}

char *help_field_text(const Field *field) {
    GString *text = g_string_new(field->help);
    if (field->type == FIELD_CHOICE) {
        g_autofree char *choices = g_strjoinv(", ", (char **)field->choices);
        g_string_append_printf(text, " One of: %s.", choices);
    }
    if (field->required) {
        g_string_append(text, " Required.");
    } else if (field->fallback) {
        g_string_append_printf(text, " Default: %s.", field->fallback);
    }
    return g_string_free(text, FALSE);
}

char *help_flag_term(const Field *field) {
    g_autofree char *flag = flag_spelling(field);
    bool short_form = field->alias && strlen(field->alias) == 1;
    return short_form ? g_strdup_printf("-%s, %s%s", field->alias, flag, placeholder(field))
                      : g_strconcat(flag, placeholder(field), NULL);
}

void help_print_field(const char *term, const Field *field) {
    g_autofree char *text = help_field_text(field);
    print_wrapped(term, TERM_WIDTH, text);
}

static void print_flags(const char *title, const Field *fields, const Field *overriding) {
    cli_print("%s", "");
    cli_print("%s:", title);
    FIELDS_FOR_EACH (field, fields) {
        if (fields_find(overriding, field->name)) {
            continue;
        }
        g_autofree char *flag = help_flag_term(field);
        g_autofree char *term = g_strconcat("  ", flag, NULL);
        help_print_field(term, field);
    }
}

void help_print_command(const Command *command) {
    cli_print("Usage: penstock %s [FLAGS] %s", command->name,
              command->operands ? command->operands : "");
    cli_print("%s", "");
    g_autofree char *about = g_strconcat(command->summary, ". ", command->details, NULL);
    print_wrapped("", 0, g_strchomp(about));
    cli_print("%s", "");
    cli_print("Example:");
    cli_print("  %s", command->example);
    if (command->fields) {
        print_flags("Flags", command->fields, NULL);
    }
    print_flags("Global flags", global_fields, command->fields);
}

void help_print_commands(const char *group) {
    if (group == NULL) {
        cli_print("Penstock: a terminal administrator for Amazon S3, SQS and SNS.");
        cli_print("%s", "");
        cli_print("Usage: penstock [--demo] %s", launch_command.operands);
    }
    cli_print("%s penstock %s [FLAGS] [OPERANDS]", group ? "Usage:" : "      ",
              group ? group : "COMMAND");
    cli_print("%s", "");
    cli_print("Commands, each with its own --help:");
    for (const Command *const *table = command_groups; *table; table++) {
        for (const Command *command = *table; command->name; command++) {
            if (group == NULL || g_str_has_prefix(command->name, group)) {
                g_autofree char *term = g_strconcat("  ", command->name, NULL);
                print_wrapped(term, TERM_WIDTH, command->summary);
            }
        }
    }
    print_flags("Global flags", global_fields, NULL);
}
