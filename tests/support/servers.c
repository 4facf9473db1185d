#include "servers.h"

#include <signal.h>

static GSList *started;

int free_port(void) {
    g_autoptr(GSocket) socket = NULL;
    MUST(socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, &must));
    g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    MUST(g_socket_bind(socket, any, FALSE, &must));
    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(socket, NULL);
    return g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound));
}

const char *fetched_program(const char *name) {
    const char *path =
        keep_text(g_canonicalize_filename(format_text(".servers/bin/%s", name), NULL));
    if (!g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)) {
        const char *reason =
            format_text("%s is absent; install micromamba and run 'make test'", name);
        if (text_equal(g_getenv("CI"), "true")) {
            fail_msg("%s", reason);
        }
        skip_because(reason);
    }
    return path;
}

AwsClient *client_for(const char *endpoint, const char *secret_key) {
    AwsSettings settings = {.region = TEST_REGION,
                            .endpoints = {endpoint, endpoint, endpoint, endpoint}};
    g_autoptr(Credentials) keys =
        credentials_new(TEST_ACCESS_KEY, secret_key ? secret_key : TEST_SECRET_KEY, NULL, 0);
    return aws_client_new(&settings, credential_provider_new_fixed(keys));
}

static bool is_listening(void *data) {
    Server *server = data;
    if (!process_is_running(server->process)) {
        fail_msg("the server ended:\n%s%s", process_out(server->process),
                 process_err(server->process));
    }
    g_autoptr(GSocket) socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
    g_autoptr(GSocketAddress) address =
        g_inet_socket_address_new_from_string("127.0.0.1", (guint)server->port);
    return g_socket_connect(socket, address, NULL, NULL);
}

static void stop_servers(void) {
    for (GSList *link = started; link; link = link->next) {
        Server *server = link->data;
        aws_client_free(server->client);
        process_signal(server->process, SIGKILL);
        process_finish(server->process);
    }
}

Server *server_start(const char *const *command, const char *const *environment, int port) {
    if (started == NULL) {
        atexit(stop_servers);
    }
    Server *server = g_new(Server, 1);
    const char *endpoint = format_text("http://127.0.0.1:%d", port);
    *server = (Server){.endpoint = endpoint,
                       .port = port,
                       .access_key = TEST_ACCESS_KEY,
                       .secret_key = TEST_SECRET_KEY,
                       .region = TEST_REGION,
                       .client = client_for(endpoint, NULL),
                       .process = process_spawn(command, NULL, environment)};
    started = g_slist_prepend(started, server);
    wait_until(is_listening, server, command[0]);
    return server;
}

void use_server(const Server *server) {
    g_setenv("AWS_ENDPOINT_URL", server->endpoint, TRUE);
    g_setenv("AWS_ACCESS_KEY_ID", server->access_key, TRUE);
    g_setenv("AWS_SECRET_ACCESS_KEY", server->secret_key, TRUE);
    g_setenv("AWS_REGION", server->region, TRUE);
}

const Server *use_moto(void) {
    static Server *moto;
    if (moto == NULL) {
        const char *program = fetched_program("moto_server");
        int port = free_port();
        moto = server_start(ARGUMENTS(program, "-H", "127.0.0.1", "-p", format_text("%d", port)),
                            NULL, port);
    }
    use_server(moto);
    return moto;
}

static bool lists_buckets(void *client) {
    AwsCall call = {.service = AWS_S3, .operation = "ListBuckets", .method = "GET"};
    return aws_call_void(client, &call, NULL, NULL);
}

const Server *use_minio(void) {
    static Server *minio;
    if (minio == NULL) {
        const char *program = fetched_program("minio");
        int port = free_port();
        minio = server_start(
            ARGUMENTS(program, "server", "--address", format_text("127.0.0.1:%d", port),
                      scratch_path(".minio-data")),
            ARGUMENTS("MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_ROOT_USER=" TEST_ACCESS_KEY,
                      "MINIO_ROOT_PASSWORD=" TEST_SECRET_KEY),
            port);
        wait_until(lists_buckets, minio->client, "MinIO to serve");
    }
    use_server(minio);
    return minio;
}
