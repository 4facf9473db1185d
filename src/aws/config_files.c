/* The AWS CLI reads its files with Python's configparser, and so this follows that: ':' separates
 * as '=' does, a comment needs a line of its own, and deeper indentation continues a value. */
#include "penstock/aws/config.h"

#include "penstock/base/text.h"

#include <unistd.h>

enum {
    LARGEST_FILE = 16 * 1024 * 1024,
    MOST_LINES_IN_SECTION = 1000,
};

struct AwsConfig {
    GHashTable *sections; /* "profile dev" -> Pairs; "credentials dev" for that file's alone */
};

typedef struct {
    AwsConfig *config;
    AwsFile file;
    bool in_section;
    Pairs *targets[2]; /* where the section's values go; none for a section of another kind */
    char *key;         /* the latest one, which deeper lines continue */
    size_t key_indent;
    bool nesting; /* its value was empty */
    int lines;
} Parser;

AwsConfig *aws_config_new(void) {
    AwsConfig *config = g_new(AwsConfig, 1);
    config->sections =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)pairs_free);
    return config;
}

void aws_config_free(AwsConfig *config) {
    if (config) {
        g_hash_table_unref(config->sections);
        g_free(config);
    }
}

const Pairs *aws_config_section(const AwsConfig *config, const char *kind, const char *name) {
    g_autofree char *title = g_strconcat(kind, " ", name, NULL);
    return config && name ? g_hash_table_lookup(config->sections, title) : NULL;
}

static Pairs *section_for(AwsConfig *config, const char *kind, const char *name) {
    Pairs *section = (Pairs *)aws_config_section(config, kind, name);
    if (section == NULL) {
        section = pairs_new();
        g_hash_table_insert(config->sections, g_strconcat(kind, " ", name, NULL), section);
    }
    return section;
}

static bool open_section(Parser *parser, char *line, GError **error) {
    char *end = strchr(line, ']');
    if (end == NULL) {
        return fail(error, ERROR_INVALID, "a section's title lacks its ']'");
    }
    *end = '\0';
    const char *title = g_strstrip(line + 1);
    g_free(parser->key);
    *parser = (Parser){.config = parser->config, .file = parser->file, .in_section = true};
    g_auto(GStrv) words = NULL;
    if (parser->file == AWS_CREDENTIALS_FILE) {
        parser->targets[0] = section_for(parser->config, "profile", title);
        parser->targets[1] = section_for(parser->config, "credentials", title);
    } else if (g_str_equal(title, "default") || g_str_equal(title, "profile default")) {
        /* Of the two spellings, the later replaces the earlier. */
        g_hash_table_remove(parser->config->sections, "profile default");
        parser->targets[0] = section_for(parser->config, "profile", "default");
    } else if (g_shell_parse_argv(title, NULL, &words, NULL) && g_strv_length(words) == 2 &&
               !g_str_equal(words[0], "credentials")) {
        parser->targets[0] = section_for(parser->config, words[0], words[1]);
    }
    return true;
}

static void set_value(Parser *parser, const char *key, const char *value) {
    for (size_t i = 0; i < G_N_ELEMENTS(parser->targets) && parser->targets[i]; i++) {
        pairs_set(parser->targets[i], key, *value ? value : NULL);
    }
}

/* Cuts the line in two, and returns its key in lower case. */
static char *split_assignment(char *line, const char *separators, char **value, GError **error) {
    char *separator = strpbrk(line, separators);
    if (separator == NULL || separator == line) {
        fail(error, ERROR_INVALID, "expected NAME = VALUE");
        return NULL;
    }
    *separator = '\0';
    *value = g_strstrip(separator + 1);
    return g_ascii_strdown(g_strchomp(line), -1);
}

static bool continue_value(Parser *parser, char *line, GError **error) {
    if (!parser->nesting) {
        const char *before = pairs_get(parser->targets[0], parser->key);
        g_autoptr(SecretText) longer = g_strconcat(before ? before : "", "\n", line, NULL);
        set_value(parser, parser->key, longer);
        return true;
    }
    char *value = NULL;
    g_autofree char *inner = split_assignment(line, "=", &value, error);
    if (inner) {
        g_autofree char *key = g_strconcat(parser->key, ".", inner, NULL);
        set_value(parser, key, value);
    }
    return inner != NULL;
}

/* Text pasted from a web page has no-break spaces, which to Python are spaces like any other. */
static void blank_no_break_spaces(char *line) {
    for (char *space = line; (space = strstr(space, "\u00a0"));) {
        space[0] = space[1] = ' ';
    }
}

static bool take_line(Parser *parser, char *line, GError **error) {
    blank_no_break_spaces(line);
    size_t indent = strspn(line, " \t");
    line = g_strchomp(line + indent);
    if (*line == '\0' || *line == '#' || *line == ';') {
        return true;
    }
    if (++parser->lines > MOST_LINES_IN_SECTION) {
        return fail(error, ERROR_INVALID, "a section is longer than the limit of %d lines",
                    MOST_LINES_IN_SECTION);
    }
    if (parser->key && indent > parser->key_indent) {
        return continue_value(parser, line, error);
    }
    if (*line == '[') {
        return open_section(parser, line, error);
    }
    if (!parser->in_section) {
        return fail(error, ERROR_INVALID, "expected a section's title, such as [default]");
    }
    char *value = NULL;
    g_free(parser->key);
    parser->key = split_assignment(line, "=:", &value, error);
    if (parser->key == NULL) {
        return false;
    }
    parser->key_indent = indent;
    parser->nesting = *value == '\0';
    set_value(parser, parser->key, value);
    return true;
}

bool aws_config_parse(AwsConfig *config, AwsFile file, const char *text, GError **error) {
    Parser parser = {.config = config, .file = file};
    text += g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0;
    bool good = true;
    for (int number = 1; good && *text; number++) {
        size_t length = strcspn(text, "\r\n");
        /* Trimming leaves a secret beyond the NUL, so the whole length is wiped. */
        g_autofree char *line = g_strndup(text, length);
        good = take_line(&parser, line, error) || fail_within(error, "line %d", number);
        explicit_bzero(line, length);
        text += length;
        text += g_str_has_prefix(text, "\r\n") ? 2 : *text != '\0';
    }
    g_free(parser.key);
    return good;
}

char *aws_config_path(const char *path) {
    bool at_home = g_str_has_prefix(path, "~/");
    return g_canonicalize_filename(at_home ? path + 2 : path, at_home ? g_get_home_dir() : NULL);
}

char *aws_config_file_path(AwsFile file) {
    bool config = file == AWS_CONFIG_FILE;
    const char *moved = aws_variable(config ? "AWS_CONFIG_FILE" : "AWS_SHARED_CREDENTIALS_FILE");
    const char *usual = config ? "~/.aws/config" : "~/.aws/credentials";
    return aws_config_path(moved ? moved : usual);
}

static bool load_file(AwsConfig *config, AwsFile file, GError **error) {
    g_autofree char *path = aws_config_file_path(file);
    /* As for the AWS CLI, what is not a readable file is no file. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || access(path, R_OK) != 0) {
        return true;
    }
    g_autoptr(Reader) reader = reader_new_file(path, error);
    g_autoptr(GBytes) bytes = reader ? reader_read_all(reader, LARGEST_FILE, NULL, error) : NULL;
    if (bytes == NULL) {
        return fail_within(error, "%s", path);
    }
    gsize size = 0;
    char *text = (char *)g_bytes_get_data(bytes, &size);
    bool good = size == 0 || (memchr(text, '\0', size)
                                  ? fail(error, ERROR_INVALID, "it is not text; save it as UTF-8")
                                  : aws_config_parse(config, file, text, error));
    if (size > 0) {
        explicit_bzero(text, size);
    }
    return good || fail_within(error, "%s", path);
}

AwsConfig *aws_config_load(GError **error) {
    g_autoptr(AwsConfig) config = aws_config_new();
    bool good =
        load_file(config, AWS_CONFIG_FILE, error) && load_file(config, AWS_CREDENTIALS_FILE, error);
    return good ? g_steal_pointer(&config) : NULL;
}

GStrv aws_config_profile_names(const AwsConfig *config) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GList) titles =
        g_list_sort(g_hash_table_get_keys(config->sections), (GCompareFunc)strcmp);
    for (GList *title = titles; title; title = title->next) {
        if (g_str_has_prefix(title->data, "profile ")) {
            g_strv_builder_add(names, strchr(title->data, ' ') + 1);
        }
    }
    return g_strv_builder_end(names);
}
