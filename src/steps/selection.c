#include "selection.h"

#include "penstock/base/text.h"
#include "penstock/data/pattern.h"

static GHashTable *name_set(const char *lines) {
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) list = g_strsplit(lines, "\n", -1);
    for (char **name = list; *name; name++) {
        g_hash_table_add(names, g_strdup(*name));
    }
    return names;
}

Selection *selection_new(const Step *poll) {
    const char *names = step_value(poll, "names");
    const char *regex = step_value(poll, "regex");
    Selection *selection = g_new0(Selection, 1);
    selection->folder = step_folder(poll, step_value(poll, "folder"));
    selection->start = g_strconcat(selection->folder, step_value(poll, "prefix"), NULL);
    field_parse_boolean(step_value(poll, "subfolders"), &selection->subfolders, NULL);
    selection->names = text_is_empty(names) ? NULL : name_set(names);
    selection->regex = text_is_empty(regex) ? NULL : pattern_compile(regex, NULL);
    selection->by_manifest = !text_is_empty(step_value(poll, "manifest"));
    return selection;
}

void selection_free(Selection *selection) {
    if (selection) {
        g_free(selection->folder);
        g_free(selection->start);
        g_clear_pointer(&selection->names, g_hash_table_unref);
        g_clear_pointer(&selection->regex, g_regex_unref);
        g_free(selection);
    }
}

static bool is_within(const Selection *selection, const char *key) {
    return g_str_has_prefix(key, selection->start) &&
           (selection->subfolders || strchr(key + strlen(selection->start), '/') == NULL);
}

static bool takes_name(const Selection *selection, const char *name) {
    return (selection->names == NULL || g_hash_table_contains(selection->names, name)) &&
           (selection->regex == NULL || pattern_search(selection->regex, name, NULL));
}

bool selection_takes(const Selection *selection, const char *key) {
    /* A key that ends in a slash only marks a folder. */
    return is_within(selection, key) && !g_str_has_suffix(key, "/") &&
           ((selection->names && g_hash_table_contains(selection->names, key)) ||
            takes_name(selection, key + strlen(selection->folder)) ||
            takes_name(selection, key_file_name(key)));
}

bool selection_takes_all(const Selection *selection, const char *start) {
    return is_within(selection, start) && selection->names == NULL && selection->regex == NULL &&
           !selection->by_manifest;
}
