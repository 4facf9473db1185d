/* The files in formats/1 are as version 1 stores them. They never change: every later Penstock must
 * open them, and a new version of a format gets a new folder. */
#include "../support/queue_contents.h"
#include "../support/sandbox.h"
#include "../support/shelf.h"

#include "penstock/base/digest.h"
#include "penstock/base/files.h"
#include "penstock/flow/draft.h"
#include "penstock/steps/registry.h"
#include "penstock/tui/theme.h"

#include <stdio.h>

enum {
    SQLITE_USER_VERSION_END = 63
};

typedef enum {
    AS_IT_IS,
    NEWER,
    CUT_SHORT,
    SCRAMBLED,
} Damage;

static const char *sample_path(const char *name) {
    return format_text("tests/faults/formats/1/%s", name);
}

static GString *read_bytes(const char *path) {
    g_autofree char *bytes = NULL;
    gsize size = 0;
    MUST(g_file_get_contents(path, &bytes, &size, &must));
    return g_string_new_len(bytes, (gssize)size);
}

static GString *sample(const char *name, Damage damage) {
    GString *bytes = read_bytes(sample_path(name));
    if (damage == NEWER && g_str_has_suffix(name, ".db")) {
        bytes->str[SQLITE_USER_VERSION_END] = 2;
    } else if (damage == NEWER) {
        *strchr(strstr(bytes->str, "version"), '1') = '2';
    } else if (damage == CUT_SHORT) {
        g_string_truncate(bytes, g_str_has_suffix(name, ".ini") ? 5 : bytes->len * 2 / 5);
    } else if (damage == SCRAMBLED) {
        memset(bytes->str, 0xfe, bytes->len / 2);
    }
    return bytes;
}

static const char *install(const char *name, Damage damage, const char *path) {
    g_autoptr(GString) bytes = sample(name, damage);
    MUST(files_make_parents(path, &must));
    MUST(g_file_set_contents(path, bytes->str, (gssize)bytes->len, &must));
    return path;
}

/* `use` tries whatever reads or would write the file, checks that all is refused, and says why. */
static void assert_spoilt_ones_are_kept(const char *name, const char *path,
                                        const char *(*use)(const char *path)) {
    for (Damage damage = NEWER; damage <= SCRAMBLED; damage++) {
        const char *reason = use(install(name, damage, path));
        assert_contains(reason, strrchr(path, '/') + 1);
        if (damage == NEWER) {
            assert_contains(reason, "newer");
        }
        g_autoptr(GString) before = sample(name, damage);
        g_autoptr(GString) after = read_bytes(path);
        assert_true(g_string_equal(before, after));
    }
    assert_int_equal(remove(path), 0);
}

static const char *message_of(GError **error) {
    assert_non_null(*error);
    const char *message = format_text("%s", (*error)->message);
    g_clear_error(error);
    return message;
}

static const char *change_connections(G_GNUC_UNUSED const char *path) {
    expect_status(1, penstock("connection", "list"));
    expect_status(1, penstock("connection", "remove", "prod", "--yes"));
    return expect_status(1, penstock("connection", "add", "new", "--profile", "work")).err;
}

TEST(connections) {
    const char *path =
        install("connections.json", AS_IT_IS, keep_text(files_config_path("connections.json")));
    const char *shown = penstock_ok("--json", "connection", "show", "prod").out;
    assert_contains(shown, "\"profile\":\"work\",\"region\":\"eu-west-1\"");
    assert_contains(shown, "\"read_only\":true");
    assert_contains(penstock_ok("connection", "show", "events").out, "127.0.0.1:9092");
    assert_spoilt_ones_are_kept("connections.json", path, change_connections);
}

static const char *run_or_save_flow(const char *path) {
    /* The file is spoilt while the wizard has it open. */
    g_autoptr(GString) spoilt = read_bytes(path);
    g_autoptr(FlowDraft) draft = NULL;
    MUST(draft = draft_open(install("flow.json", AS_IT_IS, path), step_types, &must));
    MUST(g_file_set_contents(path, spoilt->str, (gssize)spoilt->len, &must));
    Json *changed = json_copy(draft_document(draft));
    json_remove(changed, "description");
    draft_change(draft, changed);
    assert_false(draft_save(draft, true, NULL));
    return expect_status(2, penstock("flow", "run", path)).err;
}

TEST(flows) {
    penstock_ok("flow", "check", sample_path("flow.json"));
    assert_spoilt_ones_are_kept("flow.json", scratch_path("flow.json"), run_or_save_flow);
}

static const char *recover_draft(const char *path) {
    GError *error = NULL;
    assert_null(draft_recover(path, step_types, &error));
    return message_of(&error);
}

TEST(unsaved_flows) {
    g_autoptr(FlowDraft) draft = NULL;
    MUST(draft = draft_recover(sample_path("draft.json"), step_types, &must));
    assert_string_equal(json_get_string(draft_document(draft), "name"), "unsaved");
    assert_true(draft_is_changed(draft));
    assert_spoilt_ones_are_kept("draft.json", scratch_path("draft.json"), recover_draft);
}

static const char *replay_or_accept(G_GNUC_UNUSED const char *path) {
    expect_status(2, penstock("flow", "test", "--accept", scratch_path("tested.json")));
    return expect_status(2, penstock("flow", "test", scratch_path("tested.json"))).err;
}

TEST(test_cases) {
    const char *path = install("flow.cases", AS_IT_IS, scratch_path("tested.cases"));
    penstock_ok("flow", "test", install("flow.json", AS_IT_IS, scratch_path("tested.json")));
    assert_spoilt_ones_are_kept("flow.cases", path, replay_or_accept);
}

/* The name is part of the format: under another, every flow would send all its objects again. */
static const char *progress_path(const char *url) {
    const char *identity =
        format_text("\"kept\"\"%s\"\"s3://kept/in/\"\"sqs.send\"\"environment\"\"" TEST_REGION
                    "\"\"%s\"\"%s\"\"%s\"\"%s\"\"kept-${$.order}\"",
                    url, url, url, url, url);
    HexDigest digest = digest_sha256_hex(identity, strlen(identity));
    return keep_text(files_state_path(format_text("progress/%.32s.db", digest.text)));
}

static const char *run_or_reset(G_GNUC_UNUSED const char *path) {
    expect_status(1, penstock("flow", "run", "--drain", "--reset", sample_path("flow.json")));
    return expect_status(1, penstock("flow", "run", "--drain", sample_path("flow.json"))).err;
}

TEST(progress) {
    const Server *server = use_sandbox();
    penstock_ok("s3", "mb", "s3://kept");
    Shelf shelf = {server, "kept"};
    shelf_put(shelf, "in/done.jsonl", "{\"id\":\"a\",\"amount\":101}\n");
    shelf_put(shelf, "in/begun.jsonl",
              "{\"id\":\"a\",\"amount\":102}\n{\"id\":\"b\",\"amount\":103}\n"
              "{\"id\":\"c\",\"amount\":104}\n");
    const char *sent_before = make_queue(server, "kept-a", NULL);
    const char *failed_before = make_queue(server, "kept-b", NULL);
    const char *path = install("progress.db", AS_IT_IS, progress_path(server->endpoint));
    penstock_ok("flow", "run", "--drain", sample_path("flow.json"));
    assert_string_equal(take_bodies(server, failed_before), "{\"order\":\"b\"}");
    assert_spoilt_ones_are_kept("progress.db", path, run_or_reset);
    assert_string_equal(take_bodies(server, sent_before), "");
}

static const char *import_or_add(const char *path) {
    expect_status(1, penstock("queue", "export", "orders.fifo", path, "--append"));
    return expect_status(1, penstock("queue", "import", "orders.fifo", path)).err;
}

TEST(exports) {
    const Server *server = use_sandbox();
    const char *url = make_queue(server, "orders.fifo", NULL);
    penstock_ok("queue", "import", "orders.fifo", sample_path("export.jsonl"));
    assert_spoilt_ones_are_kept("export.jsonl", scratch_path("export.jsonl"), import_or_add);
    g_autoptr(GPtrArray) messages = empty_queue(server, url);
    assert_int_equal(messages->len, 2);
    const SqsMessage *first = messages->pdata[0];
    assert_string_equal(g_bytes_get_data(first->body, NULL),
                        "{\"id\":9007199254740993,\"note\":\"é\"}");
    assert_string_equal(pairs_get(first->system, "MessageGroupId"), "A");
    assert_string_equal(attributes_find(first->attributes, "seal")->value, "AAH/");
}

static const char *remember_theme(G_GNUC_UNUSED const char *path) {
    GError *error = NULL;
    assert_false(theme_remember(&error));
    return message_of(&error);
}

static const char *use_theme(G_GNUC_UNUSED const char *path) {
    GError *error = NULL;
    assert_false(theme_use("mine", &error));
    return message_of(&error);
}

TEST(settings_and_themes) {
    const char *theme =
        install("theme.ini", AS_IT_IS, keep_text(files_config_path("themes/mine.ini")));
    const char *settings =
        install("screens.ini", AS_IT_IS, keep_text(files_config_path("screens.ini")));
    MUST(theme_restore(&must));
    assert_string_equal(theme_current(), "mine");
    assert_spoilt_ones_are_kept("screens.ini", settings, remember_theme);
    assert_spoilt_ones_are_kept("theme.ini", theme, use_theme);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(connections),
        cmocka_unit_test(flows),
        cmocka_unit_test(unsaved_flows),
        cmocka_unit_test(progress),
        cmocka_unit_test(exports),
        cmocka_unit_test(test_cases),
        cmocka_unit_test(settings_and_themes),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
