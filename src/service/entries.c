#include "penstock/service/entries.h"

#include "penstock/service/objects.h"

struct Entries {
    GArray *rows;
    GStringChunk *names;
};

Entries *entries_new(void) {
    Entries entries = {g_array_new(FALSE, FALSE, sizeof(Entry)), g_string_chunk_new(64 * 1024UL)};
    return g_memdup2(&entries, sizeof entries);
}

void entries_free(Entries *entries) {
    if (entries) {
        g_array_unref(entries->rows);
        g_string_chunk_free(entries->names);
        g_free(entries);
    }
}

static void add(Entries *entries, Entry entry) {
    entry.name = g_string_chunk_insert(entries->names, entry.name);
    g_array_append_val(entries->rows, entry);
}

void entries_add_run(Entries *entries, const S3Entry *run, size_t count, size_t folder_length) {
    for (const S3Entry *each = run; each < run + count; each++) {
        if (strlen(each->key) > folder_length) {
            add(entries, (Entry){.name = each->key + folder_length,
                                 .size = each->size,
                                 .modified = each->modified,
                                 .folder = each->folder,
                                 .archived = storage_class_is_archive(each->storage_class)});
        }
    }
}

void entries_add_all(Entries *entries, const Entries *more) {
    for (size_t i = 0; i < entries_count(more); i++) {
        add(entries, *entries_at(more, i));
    }
}

size_t entries_count(const Entries *entries) {
    return entries->rows->len;
}

Entry *entries_at(const Entries *entries, size_t index) {
    return &g_array_index(entries->rows, Entry, index);
}

Entry *entries_seek(const Entries *entries, const char *name) {
    size_t start = 0;
    size_t end = entries_count(entries);
    while (start < end) {
        size_t middle = start + (end - start) / 2;
        if (strcmp(entries_at(entries, middle)->name, name) < 0) {
            start = middle + 1;
        } else {
            end = middle;
        }
    }
    return start < entries_count(entries) ? entries_at(entries, start) : NULL;
}
