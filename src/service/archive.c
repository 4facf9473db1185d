#include "penstock/service/archive.h"

#include "penstock/base/files.h"
#include "penstock/base/text.h"
#include "penstock/codec/records.h"

#include <sys/stat.h>

Json *archive_record(const SqsMessage *message) {
    Json *record = json_new_object();
    json_add_integer(record, "version", ARCHIVE_VERSION);
    json_add_string(record, "MessageId", message->id);
    json_add_string(record, "Body", g_bytes_get_data(message->body, NULL));
    json_add(record, "Attributes", json_from_pairs(message->system));
    json_add(record, "MessageAttributes", sqs_attributes_to_json(message->attributes));
    return record;
}

/* A misspelt member must not pass, since the attributes under it would be left out unnoticed. */
static bool check_members(const Json *record, GError **error) {
    static const struct {
        const char *name;
        JsonType type;
    } members[] = {
        {"MessageId", JSON_STRING},
        {"Body", JSON_STRING},
        {"Attributes", JSON_OBJECT},
        {"MessageAttributes", JSON_OBJECT},
    };
    JSON_FOR_EACH (member, record) {
        const char *name = json_name(member);
        bool known = g_str_equal(name, "version");
        for (size_t i = 0; i < G_N_ELEMENTS(members) && !known; i++) {
            known = g_str_equal(name, members[i].name);
            if (known && json_type(member) != members[i].type && json_type(member) != JSON_NULL) {
                return fail(error, ERROR_INVALID, "%s must be %s", name,
                            json_type_name(members[i].type));
            }
        }
        if (!known || json_get(record, name) != member) {
            return fail(error, ERROR_INVALID, "the member '%s' is %s", name,
                        known ? "given twice" : "unknown");
        }
    }
    return json_get_string(record, "Body") || fail(error, ERROR_INVALID, "there is no Body");
}

static bool check_version(const Json *record, GError **error) {
    gint64 version = json_integer(json_get(record, "version"), 0);
    if (version > ARCHIVE_VERSION) {
        return fail(error, ERROR_INVALID,
                    "it is in version %" G_GINT64_FORMAT " of the format; use a newer Penstock",
                    version);
    }
    return version == ARCHIVE_VERSION ||
           fail(error, ERROR_INVALID,
                "it is not an exported message, which starts {\"version\":1; a flow with "
                "file.read sends other files");
}

static SqsMessage *read_message(const Record *record, GError **error) {

    g_autoptr(Json) parsed = json_parse(record->text, (gssize)record->size, error);
    if (parsed == NULL || !check_version(parsed, error) || !check_members(parsed, error)) {
        return NULL;
    }
    g_autoptr(SqsMessage) message = sqs_message_from_json(parsed);
    Outgoing outgoing = {.body = g_bytes_get_data(message->body, NULL),
                         .body_length = g_bytes_get_size(message->body),
                         .attributes = message->attributes,
                         .group = pairs_get(message->system, "MessageGroupId")};
    return outgoing_check(&outgoing, error) ? g_steal_pointer(&message) : NULL;
}

typedef struct {
    ArchiveHandler handle;
    void *data;
} Reading;

static bool take_record(const Record *record, void *data, GError **error) {
    const Reading *reading = data;
    if (record->problem) {
        g_propagate_error(error, g_error_copy(record->problem));
        return false;
    }
    g_autoptr(SqsMessage) message = read_message(record, error);
    return message ? reading->handle(message, record->line, reading->data, error)
                   : fail_within(error, "line %" G_GINT64_FORMAT, record->line);
}

bool archive_read(const char *path, ArchiveHandler handle, void *data, GCancellable *cancellable,
                  GError **error) {
    g_autoptr(Reader) reader = reader_new_file(path, error);
    return reader && (records_read(reader, &(ReadOptions){.format = READ_JSON}, take_record,
                                   &(Reading){handle, data}, cancellable, error) ||
                      fail_within(error, "%s", g_str_equal(path, "-") ? "standard input" : path));
}

static bool count_message(G_GNUC_UNUSED SqsMessage *message, G_GNUC_UNUSED gint64 line, void *count,
                          G_GNUC_UNUSED GError **error) {
    ++*(gint64 *)count;
    return true;
}

gint64 archive_count(const char *path, GCancellable *cancellable, GError **error) {
    gint64 count = 0;
    return archive_read(path, count_message, &count, cancellable, error) ? count : -1;
}

bool archive_check_target(const char *path, bool append, GCancellable *cancellable,
                          GError **error) {
    struct stat status;
    if (g_str_equal(path, "-") || stat(path, &status) != 0 || status.st_size == 0) {
        return true;
    }
    if (S_ISDIR(status.st_mode)) {
        return fail(error, ERROR_INVALID, "%s is a folder; name a file", path);
    }
    if (!append || !S_ISREG(status.st_mode)) {
        return fail(error, ERROR_CONFLICT,
                    "%s exists already; choose another name, or append to it", path);
    }
    if (archive_count(path, cancellable, error) < 0) {
        return fail_within(error, "cannot add to this file");
    }
    /* Import also reads compressed files and arrays, which a further line would spoil. */
    g_autoptr(Reader) reader = reader_new_file(path, error);
    char first = 0;
    return reader && reader_read(reader, &first, 1, cancellable, error) >= 0 &&
           (first == '{' ||
            fail(error, ERROR_INVALID, "cannot add to %s, which is not plain JSON Lines", path));
}

bool archive_create(const char *path, GError **error) {
    if (g_str_equal(path, "-") || g_file_test(path, G_FILE_TEST_EXISTS)) {
        return true;
    }
    return files_save(path, "", error);
}

bool archive_save(const char *path, const SqsMessage *message, GError **error) {
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        return fail(error, ERROR_CONFLICT, "%s exists already; choose another name", path);
    }
    g_autoptr(Json) record = archive_record(message);
    g_autofree char *text = json_print(record);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    return files_save(path, line, error);
}
