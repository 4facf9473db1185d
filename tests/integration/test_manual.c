/* The manual, the help and the completions agree with the program, and every example runs. */
#include "../../src/cli/command.h"
#include "../support/flows.h"
#include "../support/keyring.h"
#include "../support/mock.h"
#include "../support/queue_contents.h"
#include "../support/shelf.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/sns.h"
#include "penstock/base/files.h"
#include "penstock/sandbox/sandbox.h"

/* What an example needs beyond the shop that stock_shop() sets up. */
typedef struct {
    const char *command;
    const char *before;
    const char *placeholder; /* a made-up value in the example, for which $real stands in */
    const char *after;
    int status;
} Staging;

#define ADD_CONNECTIONS                                                                            \
    "for name in prod staging; do penstock connection add $name --import-csv keys.csv "            \
    "--endpoint-url $AWS_ENDPOINT_URL; done"

#define ORDER_CASES                                                                                \
    "{\"version\":1,\"cases\":[{\"name\":\"large\",\"input\":{\"record\":{\"amount\":200}},"       \
    "\"outputs\":[{\"action\":\"publish to\",\"target\":\"order-events\","                         \
    "\"body\":\"{\\\"amount\\\":200}\"},{\"outcome\":\"delivered\"}]}]}"

static const Staging stagings[] = {
    {"connection show", .before = ADD_CONNECTIONS},
    {"connection validate", .before = ADD_CONNECTIONS},
    {"connection edit", .before = ADD_CONNECTIONS},
    {"connection remove", .before = ADD_CONNECTIONS},
    {"queue copy", .before = ADD_CONNECTIONS},
    {"s3 sync", .before = ADD_CONNECTIONS},
    {"queue import", .before = "penstock queue export orders-dlq dead-letters.jsonl --yes"},
    {"queue redrive", .before = "penstock queue set orders --dead-letter-queue orders-dlq"},
    {"topic unsubscribe", .before = "penstock topic subscribe order-events billing"},
    {"s3 restore", .placeholder = "3HL4kqtJlcpXroDT",
     .before = "real=$(penstock s3 ls s3://shop/prices.csv --versions --json | tail -n 1 | grep "
               "-oP '\"version[a-z_]*\":\"\\K[^\"]+')"},
    {"s3 undelete", .before = "penstock s3 rm s3://shop/prices.csv"},
    {"s3 notify", .before = "penstock() { command penstock --yes \"$@\"; }"},
    {"s3 trace", .status = 1},
    {"flow test", .before = "echo '" ORDER_CASES "' >orders.cases"},
    {"sandbox", .placeholder = "4566", .before = "real=0",
     .after = "until [ -s sandbox.env ]; do sleep 0.05; done; kill $!; wait $!"},
};

static Staging staging_for(const Command *command) {
    for (size_t i = 0; i < G_N_ELEMENTS(stagings); i++) {
        if (g_str_equal(stagings[i].command, command->name)) {
            return stagings[i];
        }
    }
    return (Staging){0};
}

static const char *flow_in_manual(void) {
    const char *start = strstr(file_content("man/penstock-flow.5"), ".EX\n") + strlen(".EX\n");
    GString *flow = g_string_new_len(start, strstr(start, ".EE") - start);
    g_string_replace(flow, "\\-", "-", 0);
    return keep_text(g_string_free(flow, FALSE));
}

static void stock_shop(const Server *server, const Command *command) {
    for (const char *const *name = ARGUMENTS("orders", "orders-dlq", "billing", "new-orders");
         *name; name++) {
        if (!g_str_equal(command->name, "queue create") || !g_str_equal(*name, "orders")) {
            fill_queue(server, make_queue(server, *name, NULL),
                       ARGUMENTS("{\"error\":\"timeout\",\"amount\":200}"));
        }
    }
    MUST(keep_text(sns_create_topic(server->client, "order-events", NULL, NULL, &must)));
    for (const char *const *name = ARGUMENTS("shop", "shop-test", "uploads"); *name; name++) {
        MUST(s3_create_bucket(server->client, *name, NULL, &must));
    }
    Shelf shop = {server, "shop"};
    shelf_keep_versions(shop);
    for (const char *const *key = ARGUMENTS("orders/a.csv", "in/a", "tmp/a", "img/a", "orders.csv",
                                            "invoice.pdf", "prices.csv", "prices.csv");
         *key; key++) {
        shelf_put(shop, *key, "id\n7\n");
    }
    shelf_put((Shelf){server, "uploads"}, "orders/today.CSV", "id\n7\n");
    files_remove_tree(scratch_path(".config/penstock"));
    files_remove_tree(scratch_path("inputs"));
    scratch_file("inputs/reports/a.txt", "a");
    scratch_file("inputs/keys.csv",
                 "Access key ID,Secret access key\n" TEST_ACCESS_KEY "," TEST_SECRET_KEY "\n");
    scratch_file("inputs/orders.json", flow_in_manual());
}

static void run_example(const Command *command) {
    g_autoptr(Sandbox) sandbox = NULL;
    MUST(sandbox = sandbox_start(&(SandboxSettings){0, TEST_ACCESS_KEY, TEST_SECRET_KEY}, &must));
    Server server = server_describe(sandbox_port(sandbox));

    use_server(&server);
    stock_shop(&server, command);

    Staging staging = staging_for(command);
    g_autoptr(GString) example = g_string_new(command->example);
    if (staging.placeholder) {
        g_string_replace(example, staging.placeholder, "$real", 1);
    }
    const char *script = format_text(
        "set -e\ncd ~/inputs\nPATH=$(dirname \"$PENSTOCK\"):$PATH\n%s\n%s\n%s",
        staging.before ? staging.before : "", example->str, staging.after ? staging.after : "");
    Outcome outcome = run_program(ARGUMENTS("bash", "-c", script), NULL);
    if (outcome.status != staging.status) {
        fail_msg("%s\nexit status %d\n%s%s", command->example, outcome.status, outcome.out,
                 outcome.err);
    }
    aws_client_free(server.client);
}

TEST(every_example_runs) {
    use_keyring();
    for (const Command *const *group = command_groups; *group; group++) {
        for (const Command *command = *group; command->name; command++) {
            g_auto(GStrv) words = g_strsplit(command->name, " ", 2);
            assert_contains(penstock_ok("--help", words[0], words[1]).out, command->example);
            /* Those that open the screens are driven in tests/screens. */
            if (!command->opens_screens) {
                run_example(command);
            }
        }
    }
}

TEST(the_pages_match_the_tables) {
    const char *generator =
        format_text("%s/generate-manual", keep_text(g_path_get_dirname(g_getenv("PENSTOCK"))));
    for (const char *const *page = ARGUMENTS("man/penstock.1", "man/penstock-flow.5"); *page;
         page++) {
        const char *text = file_content(*page);
        if (!g_str_equal(expect_status(0, run_program(ARGUMENTS(generator), text)).out, text)) {
            fail_msg("%s is out of date; run 'make manual'", *page);
        }
    }
}

TEST(a_slip_is_answered_with_the_right_word) {
    assert_contains(expect_status(2, penstock("queu", "list")).err, "did you mean 'queue'?");
    assert_contains(expect_status(2, penstock("queue", "lsit")).err, "did you mean 'queue list'?");
    assert_contains(expect_status(2, penstock("flow", "run", "x", "--drian")).err,
                    "did you mean --drain?");
    assert_contains(expect_status(2, penstock("queue")).err, "needs one of: list, inspect");
    assert_contains(expect_status(2, penstock("queue", "inspect")).err,
                    "usage: penstock queue inspect");
    assert_contains(expect_status(2, penstock("flow", "run", "x", "--limit", "many")).err,
                    "--limit: 'many' is not a whole number");
    assert_string_equal(penstock_ok("--version").out, "penstock " PENSTOCK_VERSION "\n");
}

static const char *bash_completes(const char *words) {
    const char *script =
        format_text("PATH=$(dirname \"$PENSTOCK\"):$PATH; source <(penstock completion bash); "
                    "COMP_WORDS=(penstock %s);"
                    "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _penstock; echo \"${COMPREPLY[*]}\"",
                    words);
    return expect_status(0, run_program(ARGUMENTS("bash", "-c", script), NULL)).out;
}

TEST(commands_flags_and_connections_complete) {
    penstock_ok("connection", "add", "live", "--profile", "default");
    assert_string_equal(bash_completes("qu"), "queue\n");
    assert_string_equal(bash_completes("-c live queue re"), "redrive\n");
    assert_string_equal(bash_completes("flow run x --dra"), "--drain\n");
    assert_string_equal(bash_completes("s3 cp a b --to-connection li"), "live\n");
    assert_string_equal(bash_completes("flow run ''"), "\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_example_runs),
        cmocka_unit_test(the_pages_match_the_tables),
        cmocka_unit_test(a_slip_is_answered_with_the_right_word),
        cmocka_unit_test(commands_flags_and_connections_complete),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
