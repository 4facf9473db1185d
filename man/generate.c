/* Usage: generate < PAGE
 * Prints the page with each reference, between its BEGIN and END comments, made afresh from the
 * command and step tables. */
#include "../src/cli/help.h"

#include "penstock/flow/flow.h"
#include "penstock/steps/registry.h"

#include <stdio.h>

enum {
    LINE_WIDTH = 76
};

static char *escape(const char *text) {
    GString *out = g_string_new(NULL);
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        const char *named = character == '\\'   ? "\\e"
                            : character == '-'  ? "\\-"
                            : character == '\'' ? "\\(aq"
                            : character == '"'  ? "\\(dq"
                                                : NULL;
        if (named) {
            g_string_append(out, named);
        } else {
            g_string_append_printf(out, character < 128 ? "%c" : "\\[u%04X]", character);
        }
    }
    return g_string_free(out, FALSE);
}

/* A sentence a line, and short lines, as mandoc asks. */
static void print_text(const char *text) {
    g_autofree char *escaped = escape(text);
    g_auto(GStrv) words = g_strsplit(escaped, " ", -1);
    size_t column = 0;
    for (char **word = words; *word; word++) {
        column += (size_t)printf("%s%s", column > 0 ? " " : **word == '.' ? "\\&" : "", *word);
        if (word[1] == NULL || g_str_has_suffix(*word, ".") ||
            column + strlen(word[1]) > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
    }
}

static void print_macro(const char *macro, const char *argument) {
    g_autofree char *escaped = escape(argument);
    printf("%s \"%s\"\n", macro, g_strchomp(escaped));
}

static void print_fields(const Field *fields, bool as_flags) {
    FIELDS_FOR_EACH (field, fields) {
        g_autofree char *term = as_flags ? help_flag_term(field) : g_strdup(field->name);
        g_autofree char *text = help_field_text(field);
        print_macro(".TP\n.B", term);
        print_text(text);
        if (field->columns) {
            puts("A list of objects, each with:\n.RS");
            print_fields(field->columns, false);
            puts(".RE");
        }
    }
}

static void print_commands(void) {
    for (const Command *const *group = command_groups; *group; group++) {
        for (const Command *command = *group; command->name; command++) {
            g_autofree char *title = g_strjoin(" ", command->name, command->operands, NULL);
            g_autofree char *about = g_strconcat(command->summary, ". ", command->details, NULL);
            g_autofree char *example = escape(command->example);
            print_macro(".SS", title);
            print_text(g_strchomp(about));
            printf(".IP\n.EX\n%s\n.EE\n", example);
            print_fields(command->fields, true);
        }
    }
}

static void print_permissions(const Permission *permissions) {
    g_autoptr(GString) text = g_string_new("May need:");
    for (; permissions->action; permissions++) {
        g_autofree char *entry = g_strdup_printf(" %s,", permissions->action);
        g_string_append(text, strstr(text->str, entry) ? "" : entry);
    }
    text->str[text->len - 1] = '.';
    print_text(text->str);
}

static void print_steps(void) {
    for (const StepType *const *type = step_types; *type; type++) {
        const char *role = (*type)->source == NULL ? ""
                           : (*type)->process      ? " A source or a step."
                                                   : " A source.";
        g_autofree char *about = g_strconcat((*type)->summary, ".", role, NULL);
        print_macro(".SS", (*type)->name);
        print_text(about);
        if ((*type)->permissions && (*type)->permissions->action) {
            print_permissions((*type)->permissions);
        }
        print_fields((*type)->fields, false);
    }
}

static void print_reference(const char *name) {
    if (g_str_equal(name, "commands")) {
        print_commands();
    } else if (g_str_equal(name, "steps")) {
        print_steps();
    } else if (g_str_equal(name, "global flags")) {
        print_fields(global_fields, true);
    } else {
        print_fields(g_str_equal(name, "flow fields")       ? flow_fields
                     : g_str_equal(name, "on_error fields") ? flow_on_error_fields
                                                            : flow_step_fields,
                     false);
    }
}

int main(void) {
    static const char begin[] = ".\\\" BEGIN ";
    bool inside = false;
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        inside &= !g_str_has_prefix(line, ".\\\" END");
        if (!inside) {
            fputs(line, stdout);
        }
        if (g_str_has_prefix(line, begin)) {
            print_reference(g_strchomp(line) + strlen(begin));
            inside = true;
        }
    }
    return 0;
}
