#include "style.h"

#include "penstock/base/files.h"
#include "penstock/base/stream.h"
#include "penstock/base/text.h"

enum {
    FORMAT_VERSION = 1,
    LARGEST_FILE = 64 * 1024
};

static const char *const role_names[ROLE_COUNT + 1] = {
    "text",    "muted",    "strong",        "accent", "heading", "key",   "good",    "warning",
    "error",   "marked",   "border",        "focus",  "chart",   "name",  "string",  "number",
    "literal", "selected", "selected_idle", "input",  "match",   "added", "removed", "button",
    "danger",  "header",   "red",           "yellow", "green",   "cyan",  "blue",    "magenta",
};

static Style styles[ROLE_COUNT];
static char current[64];
static int terminal_colours;

static int role_named(const char *name, Role first) {
    for (int role = first; name && role < ROLE_COUNT; role++) {
        if (g_ascii_strcasecmp(name, role_names[role]) == 0) {
            return role;
        }
    }
    return -1;
}

Role role_of_colour(const char *colour) {
    int role = role_named(colour, ROLE_RED);
    return role < 0 ? ROLE_HEADER : (Role)role;
}

void theme_set_colours(int colours) {
    terminal_colours = colours;
}

const char *theme_current(void) {
    return current;
}

Style theme_style(Role ink, Role background) {
    Style style = styles[ROLE_TEXT];
    /* A background that names a foreground knows best what is legible on it. An ink with a
     * background of its own is a badge, and stays whole. */
    bool badge = ink >= ROLE_SELECTED;
    Role layers[] = {badge ? ROLE_TEXT : ink, badge ? ink : background};
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        const Style *layer = &styles[layers[i]];
        if (layers[i] != ROLE_TEXT) {
            style.foreground =
                layer->foreground == COLOUR_UNSET ? style.foreground : layer->foreground;
            style.background =
                layer->background == COLOUR_UNSET ? style.background : layer->background;
            style.attributes |= layer->attributes;
        }
    }
    return style;
}

static bool check_version(GKeyFile *file, const char *group, GError **error) {
    int version = g_key_file_get_integer(file, group, "version", NULL);
    if (version > FORMAT_VERSION) {
        return fail(error, ERROR_INVALID, "it is from a newer Penstock (version %d)", version);
    }
    return version == FORMAT_VERSION ||
           fail(error, ERROR_INVALID, "it lacks 'version = %d' under [%s]", FORMAT_VERSION, group);
}

static GKeyFile *parse_file(GBytes *bytes, const char *group, GError **error) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GString) text = g_string_new(g_bytes_get_data(bytes, NULL));
    g_string_replace(text, "\ufeff", "", 1);
    g_strdelimit(text->str, "\r", '\n');
    /* People write themes by hand, and nothing in one depends on case or quotes. */
    if (g_str_equal(group, "theme")) {
        g_string_replace(g_string_ascii_down(text), "\u00a0", " ", 0);
        g_strdelimit(text->str, "\"'", ' ');
    }
    bool valid =
        g_key_file_load_from_data(file, text->str, text->len, G_KEY_FILE_KEEP_COMMENTS, error) &&
        check_version(file, group, error);
    return valid ? g_steal_pointer(&file) : NULL;
}

static GKeyFile *read_file(const char *path, const char *group, GError **error) {
    g_autoptr(Reader) reader = reader_new_file(path, error);
    if (reader == NULL) {
        return NULL;
    }
    g_autoptr(GBytes) bytes = reader_read_all(reader, LARGEST_FILE, NULL, error);
    GKeyFile *file = bytes ? parse_file(bytes, group, error) : NULL;
    if (file == NULL) {
        fail_within(error, "cannot use %s", path);
    }
    return file;
}

static bool apply_group(GKeyFile *file, const char *group, Style *loaded, GError **error) {
    g_auto(GStrv) names = g_key_file_get_keys(file, group, NULL, NULL);
    for (char **name = names; name && *name; name++) {
        int role = role_named(*name, ROLE_TEXT);
        if (role < 0) {
            const char *nearest = text_nearest(*name, role_names);
            return fail(error, ERROR_INVALID,
                        nearest ? "there is no role '%s'; did you mean '%s'?"
                                : "there is no role '%s'",
                        *name, nearest);
        }
        g_autofree char *text = g_key_file_get_value(file, group, *name, NULL);
        if (!style_parse(text, &loaded[role], error)) {
            return fail_within(error, "%s", *name);
        }
    }
    return true;
}

static bool apply(GKeyFile *file, Style *loaded, GError **error) {
    static const char *const known[] = {"theme", "colours", "basic", NULL};
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++) {
        if (!g_strv_contains(known, *group)) {
            return fail(error, ERROR_INVALID, "[%s] is not [theme], [colours] or [basic]", *group);
        }
    }
    return apply_group(file, "colours", loaded, error) &&
           (terminal_colours >= 256 || apply_group(file, "basic", loaded, error));
}

static bool load_shipped(const char *name, Style *loaded, GError **error) {
    g_autofree char *path = g_strdup_printf("themes/%s.ini", name);
    g_autoptr(GBytes) bytes = files_shipped(path);
    if (bytes == NULL) {
        g_auto(GStrv) names = theme_names();
        g_autofree char *all = g_strjoinv(", ", names);
        return fail(error, ERROR_MISSING, "there is no theme '%s'; there are %s", name, all);
    }
    g_autoptr(GKeyFile) file = parse_file(bytes, "theme", error);
    return file && apply(file, loaded, error);
}

/* The user's own is laid over a shipped one, so that it need name only what differs. */
static bool load(const char *name, Style *loaded, GError **error) {
    g_autofree char *relative = g_strdup_printf("themes/%s.ini", name);
    g_autofree char *path = files_config_path(relative);
    if (strchr(name, '/') || !g_file_test(path, G_FILE_TEST_EXISTS)) {
        return load_shipped(name, loaded, error);
    }
    g_autoptr(GKeyFile) file = read_file(path, "theme", error);
    if (file == NULL) {
        return false;
    }
    g_autofree char *base = g_key_file_get_value(file, "theme", "base", NULL);
    return (load_shipped(base ? g_strstrip(base) : "dark", loaded, error) &&
            apply(file, loaded, error)) ||
           fail_within(error, "cannot use %s", path);
}

static void install(const char *name, Style *loaded) {
    if (terminal_colours < 8) {
        load_shipped("monochrome", loaded, NULL);
    }
    for (int role = 0; role < ROLE_COUNT; role++) {
        int least = role == ROLE_TEXT ? COLOUR_DEFAULT : COLOUR_UNSET;
        styles[role] = (Style){
            colour_for_terminal(MAX(least, loaded[role].foreground), terminal_colours),
            colour_for_terminal(MAX(least, loaded[role].background), terminal_colours),
            loaded[role].attributes,
        };
    }
    g_strlcpy(current, name, sizeof current);
}

bool theme_use(const char *name, GError **error) {
    Style loaded[ROLE_COUNT] = {0};
    if (!load(name, loaded, error)) {
        return false;
    }
    install(name, loaded);
    return true;
}

static void add_name(GPtrArray *names, const char *file) {
    if (!g_str_has_suffix(file, ".ini")) {
        return;
    }
    g_autofree char *name = g_strndup(file, strlen(file) - strlen(".ini"));
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL)) {
        g_ptr_array_add(names, g_steal_pointer(&name));
    }
}

GStrv theme_names(void) {
    GPtrArray *names = g_ptr_array_new();
    g_auto(GStrv) shipped = files_shipped_list("themes");
    for (char **file = shipped; *file; file++) {
        add_name(names, *file);
    }
    g_autofree char *path = files_config_path("themes");
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *file; folder && (file = g_dir_read_name(folder));) {
        add_name(names, file);
    }
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

static GKeyFile *read_settings(const char *path, GError **error) {
    return g_file_test(path, G_FILE_TEST_EXISTS) ? read_file(path, "screens", error)
                                                 : g_key_file_new();
}

bool theme_remember(GError **error) {
    g_autofree char *path = files_config_path("screens.ini");
    g_autoptr(GKeyFile) file = read_settings(path, error);
    if (file == NULL) {
        return false;
    }
    g_key_file_set_integer(file, "screens", "version", FORMAT_VERSION);
    g_key_file_set_string(file, "screens", "theme", current);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    return files_save(path, text, error);
}

bool theme_restore(GError **error) {
    g_autofree char *path = files_config_path("screens.ini");
    g_autoptr(GKeyFile) file = read_settings(path, error);
    g_autofree char *name = file ? g_key_file_get_string(file, "screens", "theme", NULL) : NULL;
    if (file && theme_use(name ? name : "dark", error)) {
        return true;
    }
    Style loaded[ROLE_COUNT] = {0};
    load_shipped("dark", loaded, NULL);
    install("dark", loaded);
    return false;
}
