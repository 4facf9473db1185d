/* Everything that commands print passes through here, so that outside text is always escaped. */
#include "command.h"

#include <stdio.h>
#include <unistd.h>

static void print_line(FILE *stream, const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *safe = text_escape(text, -1);
    fprintf(stream, "%s\n", safe);
}

void cli_print(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(stdout, format, arguments);
    va_end(arguments);
}

void cli_notice(const char *format, ...) {
    /* Keeps the order of the two streams when they go to one place. */
    fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    print_line(stderr, format, arguments);
    va_end(arguments);
}

void cli_print_json(const Json *value) {
    g_autofree char *text = json_print(value);
    g_autoptr(GString) line = g_string_new(text);
    /* JSON lets DEL stand, and the escape for it below is not JSON's. The \u escapes are. */
    g_string_replace(line, "\x7f", "\\u007f", 0);
    cli_print("%s", line->str);
}

void cli_print_lines(const char *text, int indent) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line && (**line || line[1]); line++) {
        cli_print("%*s%s", indent, "", *line);
    }
}

void cli_print_indented(const Json *value, int indent) {
    g_autofree char *text = json_print_pretty(value);
    cli_print_lines(text, indent);
}

bool cli_print_result(const Invocation *invocation, const char *name, const char *value) {
    if (value && invocation->global.json) {
        g_autoptr(Json) object = json_new_object();
        json_add_string(object, name, value);
        cli_print_json(object);
    } else if (value) {
        cli_print("%s", value);
    }
    return value != NULL;
}

void cli_print_description(const Pairs *description) {
    g_autoptr(TextTable) table = text_table_new(CHOICES("", ""));
    PAIRS_FOR_EACH (line, description) {
        text_table_add(table, CHOICES(line->name, line->value));
    }
    text_table_print(table);
}

bool cli_output_failed(void) {
    return ferror(stdout) != 0;
}

bool cli_confirm(const Invocation *invocation, const char *question, GError **error) {
    if (invocation->global.yes) {
        return true;
    }
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO)) {
        return fail(error, ERROR_USAGE, "%s Add --yes to confirm.", question);
    }
    g_autofree char *safe = text_escape(question, -1);
    fprintf(stderr, "%s [y/N] ", safe);
    char answer[16] = "";
    bool agreed = fgets(answer, sizeof answer, stdin) && (g_ascii_strcasecmp(answer, "y\n") == 0 ||
                                                          g_ascii_strcasecmp(answer, "yes\n") == 0);
    return agreed || fail(error, ERROR_FAILED, "not confirmed, so nothing was done");
}

struct TextTable {
    GStrv headings;
    guint columns;
    GPtrArray *cells; /* escaped, row after row, headings first */
    int *widths;
};

static int display_width(const char *text) {
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

static void add_cell(TextTable *table, const char *text) {
    int *width = &table->widths[table->cells->len % table->columns];
    char *safe = text_escape(text ? text : "", -1);
    *width = MAX(*width, display_width(safe));
    g_ptr_array_add(table->cells, safe);
}

TextTable *text_table_new(const char *const *headings) {
    TextTable *table = g_new(TextTable, 1);
    guint columns = g_strv_length((char **)headings);
    *table = (TextTable){g_strdupv((char **)headings), columns,
                         g_ptr_array_new_with_free_func(g_free), g_new0(int, columns)};
    for (guint i = 0; i < columns; i++) {
        add_cell(table, headings[i] + (headings[i][0] == '>'));
    }
    return table;
}

void text_table_add(TextTable *table, const char *const *cells) {
    for (guint i = 0; i < table->columns; i++) {
        add_cell(table, cells[i]);
    }
}

void text_table_print(const TextTable *table) {
    for (guint first = 0; first < table->cells->len; first += table->columns) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (guint i = 0; i < table->columns; i++) {
            const char *cell = table->cells->pdata[first + i];
            int gap = table->widths[i] - display_width(cell);
            int before = table->headings[i][0] == '>' ? gap : 0;
            g_string_append_printf(line, "%*s%s%*s", before, "", cell, gap - before + 2, "");
        }
        if (*g_strchomp(line->str) || first > 0) {
            puts(line->str);
        }
    }
}

void text_table_free(TextTable *table) {
    if (table == NULL) {
        return;
    }
    g_strfreev(table->headings);
    g_ptr_array_unref(table->cells);
    g_free(table->widths);
    g_free(table);
}
