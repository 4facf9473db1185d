/* Shell completion. Each shell's script only asks the program, so the command table stays the one
 * source, and saved connections complete too. */
#include "arguments.h"
#include "groups.h"

#include "penstock/service/connections.h"

static const struct {
    const char *shell;
    const char *text;
} scripts[] = {
    {"bash", "_penstock() {\n"
             "    local typed=(\"${COMP_WORDS[@]:1:COMP_CWORD}\")\n"
             "    mapfile -t COMPREPLY < <(penstock completion words -- \"${typed[@]}\")\n"
             "    ((${#COMPREPLY[@]})) || return 0\n"
             "    mapfile -t COMPREPLY < <(printf '%q\\n' \"${COMPREPLY[@]}\")\n"
             "}\n"
             "complete -o default -F _penstock penstock\n"},
    {"zsh", "#compdef penstock\n"
            "_penstock() {\n"
            "    local -a typed=(\"${(@)words[2,CURRENT]}\")\n"
            "    local -a found=(${(f)\"$(penstock completion words -- \"${typed[@]}\")\"})\n"
            "    if (($#found)); then compadd -a found; else _files; fi\n"
            "}\n"
            "if [[ $funcstack[1] == _penstock ]]; then _penstock\n"
            "else compdef _penstock penstock; fi\n"},
    {"fish", "function __penstock_words\n"
             "    set -l before (commandline -opc)\n"
             "    set -e before[1]\n"
             "    set -l current (commandline -ct)\n"
             "    penstock completion words -- $before \"$current\"\n"
             "end\n"
             "complete -c penstock -f -a '(__penstock_words)' \\\n"
             "    -n 'count (__penstock_words) >/dev/null'\n"},
};

static void offer(const char *const *candidates, const char *start) {
    for (const char *const *word = candidates; word && *word; word++) {
        bool repeats = word > candidates && g_str_equal(word[0], word[-1]);
        if (g_str_has_prefix(*word, start) && !repeats) {
            cli_print("%s", *word);
        }
    }
}

static void offer_flags(const Field *fields, const Field *overriding, const char *start) {
    FIELDS_FOR_EACH (field, fields) {
        g_autofree char *flag = flag_spelling(field);
        offer(fields_find(overriding, field->name) ? NULL : CHOICES(flag), start);
    }
}

static void offer_connections(const char *start) {
    g_auto(GStrv) names = connections_names();
    offer((const char *const *)names, start);
}

static void complete(char **words) {
    g_autoptr(GString) named = g_string_new(NULL);
    const Command *command = NULL;
    const Field *awaiting = NULL; /* a flag whose value comes next */
    for (; words[1]; words++) {
        if (awaiting || **words == '-') {
            awaiting =
                awaiting || strchr(*words, '=') ? NULL : arguments_find_flag(command, *words);
            awaiting = awaiting && awaiting->type != FIELD_BOOLEAN ? awaiting : NULL;
        } else if (command == NULL) {
            command = arguments_find_command(g_string_append(named, *words)->str);
            g_string_append_c(named, ' ');
        }
    }
    const char *start = *words;
    bool takes_connection = command && g_str_has_prefix(command->name, "connection ") &&
                            text_equal(command->operands, "NAME");
    if (awaiting ? awaiting->type == FIELD_CONNECTION : takes_connection && *start != '-') {
        offer_connections(start);
    } else if (awaiting) {
        offer(awaiting->choices, start);
    } else if (*start == '-') {
        offer_flags(command ? command->fields : NULL, NULL, start);
        offer_flags(global_fields, command ? command->fields : NULL, start);
    } else if (command == NULL) {
        g_auto(GStrv) next = arguments_words_after(named->str);
        offer((const char *const *)next, start);
    }
}

static bool print_completion(Invocation *invocation, GError **error) {
    const char *shell = invocation->operands[0];
    if (g_str_equal(shell, "words") && invocation->operands[1]) {
        complete(invocation->operands + 1);
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        if (g_str_equal(scripts[i].shell, shell)) {
            cli_print_lines(scripts[i].text, 0);
            return true;
        }
    }
    return fail(error, ERROR_USAGE, "'%s' is not bash, zsh or fish", shell);
}

const Command completion_commands[] = {
    {.name = "completion",
     .operands = "SHELL...",
     .summary = "Print the completion script for bash, zsh or fish",
     .example = "source <(penstock completion bash)",
     .run = print_completion},
    {0},
};
