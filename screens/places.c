#include "places.h"

#include "resource_picker.h"

#include "penstock/aws/config.h"

enum {
    MOST_NAMES = 5
};

GPtrArray *locations_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)location_free);
}

static bool is_local_path(const char *text) {
    return *text == '/' || g_str_equal(text, "~") || g_str_has_prefix(text, "~/") ||
           g_str_has_prefix(text, "./");
}

Location *place_parse(const char *text, Session *session, const Location *base) {
    if (location_text_is_remote(text)) {
        return location_parse(text, session);
    }
    if (base && base->session && !is_local_path(text)) {
        g_autofree char *folder = location_text(base);
        g_autofree char *whole = g_strconcat(folder, text, NULL);
        return location_parse(whole, base->session);
    }
    text = g_str_equal(text, "~") ? "~/" : text;
    g_autofree char *expanded =
        g_str_has_prefix(text, "~/") ? aws_config_path(text) : g_strdup(text);
    g_autofree char *path =
        g_canonicalize_filename(expanded, base && !base->session ? base->path : NULL);
    Location local = {.path = path};
    return g_str_has_suffix(text, "/") ? location_as_folder(&local) : location_copy(&local);
}

GStrv place_complete(void *state, const char *before, size_t *start) {
    return is_local_path(before) && *before != '.' && !g_str_has_suffix(before, "/")
               ? complete_path(state, before, start)
               : NULL;
}

const char *place_refusal(const Location *location) {
    return location->session && !session_check_writable(location->session, NULL)
               ? "this connection is read-only"
               : NULL;
}

char *place_describe(const Location *location) {
    g_autofree char *text = location_text(location);
    g_autofree char *safe = text_escape(text, -1);
    return location->session ? g_strconcat(safe, " on ", session_name(location->session), NULL)
                             : g_steal_pointer(&safe);
}

char *places_summary(const GPtrArray *locations) {
    gint64 folders = 0;
    for (guint i = 0; i < locations->len; i++) {
        folders += location_is_folder(locations->pdata[i]);
    }
    g_autofree char *file_count = text_plural(locations->len - folders, "file");
    g_autofree char *folder_count = text_plural(folders, "folder");
    if (folders == 0) {
        return g_steal_pointer(&file_count);
    }
    bool mixed = folders < locations->len;
    return g_strconcat(mixed ? file_count : "", mixed ? " and " : "", folder_count,
                       " with all that is in ", folders == 1 ? "it" : "them", NULL);
}

char *places_list(const GPtrArray *locations) {
    GString *list = g_string_new("\n");
    for (guint i = 0; i < MIN(locations->len, MOST_NAMES); i++) {
        const Location *location = locations->pdata[i];
        g_autofree char *name =
            text_escape(*location->path ? location_name(location) : location->bucket, -1);
        g_string_append_printf(list, "  %s\n", name);
    }
    if (locations->len > MOST_NAMES) {
        g_autofree char *more = text_count(locations->len - MOST_NAMES);
        g_string_append_printf(list, "  and %s more\n", more);
    }
    return g_string_free(list, FALSE);
}
