/* GOption cannot keep the order of --include and --exclude, nor take flags from a Field table. */
#include "arguments.h"

char *flag_spelling(const Field *field) {
    return g_strdelimit(g_strconcat("--", field->name, NULL), "_", '-');
}

/* A body such as "-5" or "- first" is none. */
static bool is_flag(const char *argument) {
    return argument[0] == '-' && argument[1] != '\0' && !g_ascii_isdigit(argument[1]) &&
           !g_ascii_isspace(argument[strcspn(argument, "= \t\n")]);
}

/* "--to-connection=x" gives "to_connection". */
static char *name_in(const char *flag) {
    flag += strspn(flag, "-");
    return g_strdelimit(g_strndup(flag, strcspn(flag, "=")), "-", '_');
}

static const Field *find_flag(const Field *fields, const char *name) {
    FIELDS_FOR_EACH (field, fields) {
        if (g_str_equal(field->name, name) || text_equal(field->alias, name)) {
            return field;
        }
    }
    return NULL;
}

static bool refuse_flag(const Command *command, const char *name, GError **error) {
    const char *nearest = fields_nearest(command ? command->fields : NULL, name);
    nearest = nearest ? nearest : fields_nearest(global_fields, name);
    g_autofree char *given = flag_spelling(&(Field){.name = name});
    g_autofree char *meant = nearest ? flag_spelling(&(Field){.name = nearest}) : NULL;
    return meant ? fail(error, ERROR_USAGE, "unknown flag %s; did you mean %s?", given, meant)
                 : fail(error, ERROR_USAGE, "unknown flag %s; see --help", given);
}

static void add_value(Pairs *values, const Field *field, const char *value) {
    const char *earlier = field->type == FIELD_LIST ? pairs_get(values, field->name) : NULL;
    g_autofree char *all = earlier ? g_strjoin("\n", earlier, value, NULL) : g_strdup(value);
    pairs_set(values, field->name, all);
}

typedef struct {
    char **cursor;
    Invocation *invocation;
    Pairs *own_values;
    Pairs *global_values;
} Parser;

static const Field *find_either(const Command *command, const char *name, bool *own) {
    const Field *field = find_flag(command ? command->fields : NULL, name);
    *own = field != NULL;
    return field ? field : find_flag(global_fields, name);
}

const Field *arguments_find_flag(const Command *command, const char *flag) {
    g_autofree char *name = name_in(flag);
    bool own = false;
    return find_either(command, name, &own);
}

/* The AWS CLI lets these stand without their value. */
static const char *implied_value(const Field *field, const char *next) {
    bool bare = next == NULL || is_flag(next);
    bool may_be_bare = g_str_equal(field->name, "sse") || g_str_equal(field->name, "request_payer");
    return bare && may_be_bare ? field->choices[0] : NULL;
}

static bool take_flag(Parser *parser, GError **error) {
    const Command *command = parser->invocation->command;
    const char *flag = *parser->cursor;
    g_autofree char *name = name_in(flag);
    const char *value = strchr(flag, '=') ? strchr(flag, '=') + 1 : NULL;
    bool own = false;
    const Field *field = find_either(command, name, &own);
    if (field == NULL && value == NULL && g_str_has_prefix(name, "no_")) {
        field = find_either(command, name + strlen("no_"), &own);
        field = field && field->type == FIELD_BOOLEAN ? field : NULL;
        value = "false";
    }
    if (field == NULL) {
        return refuse_flag(command, name, error);
    }
    value = value ? value : implied_value(field, parser->cursor[1]);
    if (value == NULL && field->type != FIELD_BOOLEAN && parser->cursor[1] == NULL) {
        return fail(error, ERROR_USAGE, "%s needs a value", flag);
    }
    if (value == NULL) {
        value = field->type == FIELD_BOOLEAN ? "true" : *++parser->cursor;
    }
    if (!field_check(field, value, error)) {
        return fail_within(error, "%.*s", (int)strcspn(flag, "="), flag);
    }
    add_value(own ? parser->own_values : parser->global_values, field, value);
    pairs_add(parser->invocation->flags, field->name, own ? value : NULL);
    return true;
}

const Command *arguments_find_command(const char *name) {
    for (const Command *const *group = command_groups; *group; group++) {
        for (const Command *command = *group; command->name; command++) {
            if (g_str_equal(command->name, name)) {
                return command;
            }
        }
    }
    return NULL;
}

GStrv arguments_words_after(const char *prefix) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const Command *const *group = command_groups; *group; group++) {
        for (const Command *command = *group; command->name; command++) {
            if (g_str_has_prefix(command->name, prefix)) {
                const char *rest = command->name + strlen(prefix);
                g_autofree char *word = g_strndup(rest, strcspn(rest, " "));
                g_strv_builder_add(words, word);
            }
        }
    }
    return g_strv_builder_end(words);
}

static bool refuse_word(const char *prefix, const char *word, GError **error) {
    g_auto(GStrv) words = arguments_words_after(prefix);
    const char *nearest = text_nearest(word, (const char *const *)words);
    return nearest ? fail(error, ERROR_USAGE, "unknown command '%s%s'; did you mean '%s%s'?",
                          prefix, word, prefix, nearest)
                   : fail(error, ERROR_USAGE, "unknown command '%s%s'; see 'penstock %s--help'",
                          prefix, word, prefix);
}

/* Takes a word while the command is still unknown. `words` holds those taken so far. */
static bool take_command_word(Invocation *invocation, GPtrArray *words, const char *word,
                              GError **error) {
    g_autofree char *prefix =
        words->len > 0 ? g_strconcat(words->pdata[0], " ", NULL) : g_strdup("");
    g_autofree char *name = g_strconcat(prefix, word, NULL);
    invocation->command = arguments_find_command(name);
    if (invocation->command) {
        g_ptr_array_set_size(words, 0);
        return true;
    }
    g_auto(GStrv) groups = arguments_words_after("");
    bool is_group = g_strv_contains((const char *const *)groups, word);
    bool is_target = strpbrk(word, "/.:") != NULL;
    if (words->len > 0 || (!is_group && !is_target)) {
        return refuse_word(prefix, word, error);
    }
    invocation->command = is_target ? &launch_command : NULL;
    g_ptr_array_add(words, g_strdup(word));
    return true;
}

static bool check_operand_count(const Command *command, guint count, GError **error) {
    const char *usage = command->operands ? command->operands : "";
    g_auto(GStrv) names = g_strsplit(usage, " ", -1);
    guint least = 0;
    for (char **name = names; *name; name++) {
        least += **name != '[';
    }
    bool fits = count >= least && (count <= g_strv_length(names) || strstr(usage, "..."));
    return fits || fail(error, ERROR_USAGE, "too %s operands; usage: penstock %s %s",
                        count < least ? "few" : "many", command->name, usage);
}

static bool take_all(Parser *parser, GPtrArray *words, GError **error) {
    bool flags_ended = false;
    for (bool good = true; *parser->cursor; parser->cursor++) {
        const char *argument = *parser->cursor;
        if (!flags_ended && g_str_equal(argument, "--")) {
            flags_ended = true;
        } else if (!flags_ended && is_flag(argument)) {
            good = take_flag(parser, error);
        } else if (parser->invocation->command) {
            g_ptr_array_add(words, g_strdup(argument));
        } else if (g_str_equal(argument, "help")) {
            pairs_set(parser->global_values, "help", "true");
        } else {
            good = take_command_word(parser->invocation, words, argument, error);
        }
        if (!good) {
            return false;
        }
    }
    return true;
}

bool arguments_parse(char **arguments, Invocation *invocation, GError **error) {
    g_autoptr(Pairs) own_values = pairs_new();
    g_autoptr(Pairs) global_values = pairs_new();
    Parser parser = {arguments, invocation, own_values, global_values};
    invocation->flags = pairs_new();
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    bool good = take_all(&parser, words, error);
    guint count = words->len;
    g_ptr_array_add(words, NULL);
    invocation->operands = (GStrv)g_ptr_array_free(words, FALSE);
    if (!good || !fields_apply(global_fields, global_values, &invocation->global, error)) {
        return false;
    }
    if (invocation->global.help || invocation->global.version) {
        return true;
    }
    if (invocation->command == NULL && count > 0) {
        g_autofree char *prefix = g_strconcat(invocation->operands[0], " ", NULL);
        g_auto(GStrv) choices = arguments_words_after(prefix);
        g_autofree char *list = g_strjoinv(", ", choices);
        return fail(error, ERROR_USAGE, "'%s' needs one of: %s", invocation->operands[0], list);
    }
    const Command *command = invocation->command ? invocation->command : &launch_command;
    invocation->command = command;
    invocation->settings = g_malloc0(command->settings_size);
    return check_operand_count(command, count, error) &&
           fields_apply(command->fields, own_values, invocation->settings, error);
}
