/* libFuzzer's entry points. FUZZ_TARGET names the target. */
#include "fuzz.h"

#include "penstock/base/files.h"
#include "penstock/base/text.h"
#include "penstock/service/process.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

static const Target *chosen;

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, G_GNUC_UNUSED char ***arguments) {
    const Target *const tables[] = {language_targets, file_targets, reply_targets};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const Target *target = tables[i]; target->name; target++) {
            chosen = text_equal(target->name, g_getenv("FUZZ_TARGET")) ? target : chosen;
        }
    }
    if (chosen == NULL) {
        g_error("FUZZ_TARGET must name a folder of tests/fuzz/seeds");
    }
    process_start();
    g_autofree char *root = g_build_filename(g_get_tmp_dir(), "penstock-fuzz", NULL);
    files_redirect(root);
    return 0;
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    char *text = g_malloc(size + 1);
    *(char *)mempcpy(text, data, size) = '\0';
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, size);
    chosen->run(&(Sample){bytes, text, size});
    return 0;
}

bool succeeded(bool result, GError **error) {
    REQUIRE(result == (*error == NULL));
    g_clear_error(error);
    return result;
}

GStrv sample_halves(const Sample *sample) {
    g_autofree char *padded =
        g_strconcat(sample->text, strchr(sample->text, '\f') ? "" : "\f", NULL);
    return g_strsplit(padded, "\f", 2);
}

const char *sample_file(const Sample *sample, const char *name) {
    static char *path;
    g_free(path);
    path = files_config_path(name);
    unlink(path);
    REQUIRE(files_make_parents(path, NULL));
    REQUIRE(g_file_set_contents_full(path, sample->text, (gssize)sample->size,
                                     G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}
