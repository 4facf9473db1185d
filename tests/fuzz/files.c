/* The files that Penstock reads: records, flows, settings and exports. */
#include "fuzz.h"

#include "../../src/tui/style.h"
#include "penstock/aws/config.h"
#include "penstock/codec/records.h"
#include "penstock/flow/flow.h"
#include "penstock/service/archive.h"
#include "penstock/service/connections.h"
#include "penstock/service/key_file.h"
#include "penstock/service/preview.h"
#include "penstock/steps/registry.h"

#include <archive.h>
#include <archive_entry.h>

/* Later steps splice a record's text into their output unparsed, so it has to be JSON. */
static bool require_json(const Record *record, void *options, G_GNUC_UNUSED GError **error) {
    if (record->problem == NULL && ((const ReadOptions *)options)->format != READ_LINES) {
        g_autoptr(Json) value = json_parse(record->text, (gssize)record->size, NULL);
        REQUIRE(value);
    }
    return true;
}

static void read_records(GBytes *bytes, ReadOptions options) {
    g_autoptr(Reader) reader = reader_new_bytes(bytes);
    GError *error = NULL;
    succeeded(records_read(reader, &options, require_json, &options, NULL, &error), &error);
}

static void fuzz_csv(const Sample *sample) {
    read_records(sample->bytes, (ReadOptions){.format = READ_CSV});
    read_records(sample->bytes, (ReadOptions){READ_CSV, .no_header = true, .delimiter = "||"});
}

static void fuzz_json_records(const Sample *sample) {
    read_records(sample->bytes, (ReadOptions){.format = READ_JSON});
    read_records(sample->bytes, (ReadOptions){READ_JSON, .records = "$.orders[*]"});
}

static void fuzz_xml(const Sample *sample) {
    read_records(sample->bytes, (ReadOptions){.format = READ_XML});
    read_records(sample->bytes, (ReadOptions){READ_XML, .records = "order"});
}

static void fuzz_compressed(const Sample *sample) {
    read_records(sample->bytes, (ReadOptions){.format = READ_LINES});
}

/* The sample is the workbook's parts, with form feeds between: in a ZIP file, checksums would stop
 * nearly every mutation at the door. */
static void fuzz_workbook(const Sample *sample) {
    static const char *const names[] = {"xl/sheet.xml", "xl/styles.xml",          "xl/text.xml",
                                        "xl/book.xml",  "xl/_rels/book.xml.rels", "_rels/.rels"};
    g_auto(GStrv) parts = g_strsplit(sample->text, "\f", G_N_ELEMENTS(names));
    size_t room = sample->size + 4096;
    size_t used = 0;
    char *buffer = g_malloc(room);
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_open_memory(zip, buffer, room, &used);
    for (size_t i = 0; parts[i]; i++) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, names[i]);
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_write_header(zip, entry);
        archive_write_data(zip, parts[i], strlen(parts[i]));
        archive_entry_free(entry);
    }
    archive_write_free(zip);
    g_autoptr(GBytes) bytes = g_bytes_new_take(buffer, used);
    read_records(bytes, (ReadOptions){.format = READ_EXCEL});
}

static void fuzz_preview(const Sample *sample) {
    GError *error = NULL;
    g_autoptr(Preview) preview =
        preview_file(sample_file(sample, "upload"), &(PreviewOptions){0}, NULL, &error);
    if (succeeded(preview, &error)) {
        g_free(preview_summary(preview));
        json_free(preview_decode_step(preview));
    }
}

static void fuzz_flow(const Sample *sample) {
    const char *path = sample_file(sample, "flow.json");
    GError *error = NULL;
    g_autoptr(Json) document = flow_document_load(path, &error);
    if (succeeded(document, &error)) {
        g_autoptr(Flow) flow = flow_new(document, &(FlowContext){step_types, NULL, path});
        const GPtrArray *problems = flow_problems(flow);
        for (guint i = 0; i < problems->len; i++) {
            g_free(flow_problem_text(problems->pdata[i]));
        }
        REQUIRE(problems->len > 0 || flow_source(flow));
    }
}

static void fuzz_aws_config(const Sample *sample) {
    g_auto(GStrv) files = sample_halves(sample);
    g_autoptr(AwsConfig) config = aws_config_new();
    GError *error = NULL;
    succeeded(aws_config_parse(config, AWS_CONFIG_FILE, files[0], &error), &error);
    succeeded(aws_config_parse(config, AWS_CREDENTIALS_FILE, files[1], &error), &error);
    g_auto(GStrv) profiles = aws_config_profile_names(config);
    for (char **profile = profiles; *profile; profile++) {
        aws_config_fill_settings(config, *profile, &(AwsSettings){0});
    }
}

static void fuzz_connections(const Sample *sample) {
    sample_file(sample, "connections.json");
    GError *error = NULL;
    g_autoptr(GPtrArray) connections = connections_list(&error);
    succeeded(connections, &error);
}

static void fuzz_key_file(const Sample *sample) {
    GError *error = NULL;
    g_autoptr(Pairs) keys = key_file_read(sample_file(sample, "keys.csv"), &error);
    REQUIRE(!succeeded(keys, &error) ||
            (pairs_get(keys, "access_key") && pairs_get(keys, "secret_key")));
}

static void fuzz_export(const Sample *sample) {
    GError *error = NULL;
    succeeded(archive_count(sample_file(sample, "export.jsonl"), NULL, &error) >= 0, &error);
}

static void fuzz_theme(const Sample *sample) {
    sample_file(sample, "themes/mine.ini");
    theme_set_colours(sample->size % 2 ? 256 : 8);
    GError *error = NULL;
    succeeded(theme_use("mine", &error), &error);
}

const Target file_targets[] = {
    {"csv", fuzz_csv},
    {"json-records", fuzz_json_records},
    {"xml", fuzz_xml},
    {"compressed", fuzz_compressed},
    {"workbook", fuzz_workbook},
    {"preview", fuzz_preview},
    {"flow", fuzz_flow},
    {"aws-config", fuzz_aws_config},
    {"connections", fuzz_connections},
    {"key-file", fuzz_key_file},
    {"export", fuzz_export},
    {"theme", fuzz_theme},
    {0},
};
