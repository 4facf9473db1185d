#include "capped.h"

Usage run_capped(const char *const *arguments) {
    const char *figures = scratch_file("usage", "");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* Thread stacks count as data, though they are barely touched. */
    g_strv_builder_add_many(words, "build/bench/measure", figures, "prlimit", "--cpu=20",
                            "--data=3221225472", "--core=0", "build/penstock", NULL);
    g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) command = g_strv_builder_end(words);
    Outcome outcome = run_program((const char *const *)command, NULL);
    g_auto(GStrv) parts = g_strsplit(file_content(figures), " ", 3);
    assert_int_equal(g_strv_length(parts), 3);
    return (Usage){outcome, g_ascii_strtod(parts[1], NULL),
                   (int)(g_ascii_strtoll(parts[2], NULL, 10) / KIB)};
}

static char *expand(Pattern pattern, int repeats) {
    g_auto(GStrv) pieces = g_strsplit(json_text("%s", pattern.unit), "#", 0);
    GString *text = g_string_new(json_text("%s", pattern.head));
    for (int i = 0; i < repeats; i++) {
        g_string_append(text, pieces[0]);
        for (char **piece = pieces + 1; *piece; piece++) {
            g_string_append_printf(text, "%d%s", i, *piece);
        }
    }
    return g_string_free(g_string_append(text, json_text("%s", pattern.tail)), FALSE);
}

const char *pattern_text(Pattern pattern, int repeats) {
    return keep_text(expand(pattern, repeats));
}

const char *pattern_file(const char *name, Pattern pattern, int repeats) {
    g_autofree char *text = expand(pattern, repeats);
    return scratch_file(name, text);
}

const char *flow_on_file(const char *path, const char *steps) {
    return flow_file("{'version':1,'source':{'type':'file.read','path':'%s'},"
                     "'steps':[%s,{'type':'log','text':'done','enabled':false}]}",
                     path, steps);
}
