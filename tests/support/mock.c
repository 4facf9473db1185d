#include "mock_wire.h"

#include "penstock/base/workers.h"
#include "penstock/sandbox/wire.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

enum {
    MOST_CONNECTIONS = 4096
};

typedef struct {
    const Server *backend;
    const char *operation;
} Denial;

struct Mock {
    MockHandler handler;
    void *data;
    Denial *denial; /* or NULL */
    Server server;
    HttpPool *backends;

    /* These are replaced each time that the mock comes back from being gone. */
    GSocket *listener;
    GCancellable *stopping;
    Workers *connections;

    GMutex lock;
    GPtrArray *log;
    GHashTable *counts;
    int total;
    bool only_counts;
};

typedef struct {
    Mock *mock;
    GSocket *socket;
} Visitor;

/* True when the log has taken the request. */
static bool record(Mock *mock, MockRequest *request) {
    HOLD_LOCK(&mock->lock);
    request->mock = mock;
    request->number = GPOINTER_TO_INT(g_hash_table_lookup(mock->counts, request->operation)) + 1;
    g_hash_table_insert(mock->counts, g_strdup(request->operation),
                        GINT_TO_POINTER(request->number));
    mock->total++;
    if (!mock->only_counts) {
        g_ptr_array_add(mock->log, request);
    }
    return !mock->only_counts;
}

static bool answer(const Visitor *visitor, const MockRequest *request, GOutputStream *out) {
    Mock *mock = visitor->mock;
    g_autoptr(Pairs) headers = pairs_new();
    g_autoptr(GString) body = g_string_new(NULL);
    MockReply reply = {.status = 200, .headers = headers, .body = body};
    mock->handler(request, &reply, mock->data);
    if (reply.delivery == MOCK_STALL) {
        g_socket_condition_wait(visitor->socket, G_IO_IN, mock->stopping, NULL);
    }
    return reply.delivery != MOCK_STALL && reply.delivery != MOCK_DROP &&
           mock_wire_write(request, &reply, out, mock->stopping);
}

static void serve(void *data) {
    g_autofree Visitor *visitor = data;
    g_autoptr(GSocket) socket = visitor->socket;
    g_socket_set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1, NULL);
    g_autoptr(GSocketConnection) link = g_socket_connection_factory_create_connection(socket);
    g_autoptr(GDataInputStream) in =
        g_data_input_stream_new(g_io_stream_get_input_stream(G_IO_STREAM(link)));
    GOutputStream *out = g_io_stream_get_output_stream(G_IO_STREAM(link));
    for (bool open = true; open;) {
        MockRequest *request = mock_wire_read(in, out, visitor->mock->stopping);
        if (request == NULL) {
            return;
        }
        bool logged = record(visitor->mock, request);
        open = answer(visitor, request, out);
        if (!logged) {
            mock_request_free(request);
        }
    }
}

static void accept_visitors(void *data) {
    Mock *mock = data;
    while (!g_cancellable_is_cancelled(mock->stopping)) {
        Visitor visitor = {mock, g_socket_accept(mock->listener, mock->stopping, NULL)};
        if (visitor.socket) {
            workers_queue(mock->connections, serve, g_memdup2(&visitor, sizeof visitor));
        }
    }
}

static void bind_port(Mock *mock) {
    MUST(mock->listener = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, &must));
    g_autoptr(GSocketAddress) wanted =
        g_inet_socket_address_new_from_string("127.0.0.1", (guint)mock->server.port);
    MUST(g_socket_bind(mock->listener, wanted, TRUE, &must));
    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(mock->listener, NULL);
    mock->server.port = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound));
}

static void open_door(Mock *mock) {
    g_socket_set_listen_backlog(mock->listener, MOST_CONNECTIONS);
    MUST(g_socket_listen(mock->listener, &must));
    mock->stopping = g_cancellable_new();
    mock->connections = workers_new(MOST_CONNECTIONS);
    workers_queue(mock->connections, accept_visitors, mock);
}

static void close_door(Mock *mock) {
    if (mock->connections) {
        g_cancellable_cancel(mock->stopping);
        workers_wait(mock->connections);
        g_clear_pointer(&mock->connections, workers_free);
        g_clear_object(&mock->stopping);
    }
    g_clear_object(&mock->listener);
}

Server server_describe(int port) {
    const char *endpoint = format_text("http://127.0.0.1:%d", port);
    return (Server){.endpoint = endpoint,
                    .port = port,
                    .access_key = TEST_ACCESS_KEY,
                    .secret_key = TEST_SECRET_KEY,
                    .region = TEST_REGION,
                    .client = client_for(endpoint, NULL)};
}

Mock *mock_start(MockHandler handler, void *data) {
    Mock *mock = g_new0(Mock, 1);
    mock->handler = handler;
    mock->data = data;
    mock->backends = http_pool_new(&(HttpSettings){.proxy = ""});
    mock->log = g_ptr_array_new_with_free_func(mock_request_free);
    mock->counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bind_port(mock);
    mock->server = server_describe(mock->server.port);
    open_door(mock);
    return mock;
}

void mock_set_gone(Mock *mock, bool gone) {
    if (gone) {
        close_door(mock);
        /* Bound but not listening, so that nobody else takes the port meanwhile. */
        bind_port(mock);
    } else if (mock->connections == NULL) {
        open_door(mock);
    }
}

static void deny(const MockRequest *request, MockReply *reply, void *data) {
    const Denial *denial = data;
    if (text_equal(request->operation, denial->operation)) {
        mock_reply_error(request, reply, 403, "AccessDenied");
    } else {
        mock_forward(request, reply, denial->backend->endpoint);
    }
}

Mock *mock_start_denying(const Server *backend, const char *operation) {
    Denial *denial = g_memdup2(&(Denial){backend, operation}, sizeof *denial);
    Mock *mock = mock_start(deny, denial);
    mock->denial = denial;
    return mock;
}

void mock_free(Mock *mock) {
    if (mock == NULL) {
        return;
    }
    aws_client_free(mock->server.client);
    close_door(mock);
    http_pool_free(mock->backends);
    g_ptr_array_unref(mock->log);
    g_hash_table_unref(mock->counts);
    g_free(mock->denial);
    g_free(mock);
}

const char *mock_endpoint(const Mock *mock) {
    return mock->server.endpoint;
}

const Server *mock_server(const Mock *mock) {
    return &mock->server;
}

const Server *use_mock(const Mock *mock) {
    use_server(&mock->server);
    return &mock->server;
}

int mock_count(Mock *mock, const char *operation) {
    HOLD_LOCK(&mock->lock);
    return operation ? GPOINTER_TO_INT(g_hash_table_lookup(mock->counts, operation)) : mock->total;
}

const MockRequest *mock_request(Mock *mock, const char *operation, int index) {
    HOLD_LOCK(&mock->lock);
    for (guint i = 0; i < mock->log->len; i++) {
        const MockRequest *request = mock->log->pdata[i];
        if ((operation == NULL || text_equal(request->operation, operation)) && index-- == 0) {
            return request;
        }
    }
    return NULL;
}

void mock_stop_logging(Mock *mock) {
    HOLD_LOCK(&mock->lock);
    mock->only_counts = true;
}

void mock_reply(MockReply *reply, int status, const char *body) {
    reply->status = status;
    g_string_assign(reply->body, body ? body : "");
}

void mock_reply_error(const MockRequest *request, MockReply *reply, int status, const char *code) {
    AwsService service = wire_is_form(request->method, request->path) ? AWS_SNS : AWS_S3;
    mock_reply(reply, status, NULL);
    wire_append_error(reply->body, wire_sqs_operation(request->headers) ? AWS_SQS : service, code,
                      "Scripted by the test");
}

void mock_forward(const MockRequest *request, MockReply *reply, const char *endpoint) {
    static const char *const of_one_hop[] = {"connection", "content-length", "expect",
                                             "transfer-encoding"};
    g_autoptr(Pairs) headers = pairs_copy(request->headers);
    for (size_t i = 0; i < G_N_ELEMENTS(of_one_hop); i++) {
        pairs_set(headers, of_one_hop[i], NULL);
    }
    g_autofree char *url = g_strconcat(endpoint, request->target, NULL);
    HttpRequest onward = {.method = request->method,
                          .url = url,
                          .headers = headers,
                          .body = g_bytes_get_size(request->body) > 0 ? request->body : NULL,
                          .timeout_ms = 120000};
    Mock *mock = request->mock;
    g_autoptr(HttpResponse) response = http_send(mock->backends, &onward, mock->stopping, NULL);
    g_autoptr(Writer) writer = writer_new_string(g_string_truncate(reply->body, 0));
    if (response == NULL || !http_read_into(response, writer, mock->stopping, NULL)) {
        reply->delivery = MOCK_DROP;
        return;
    }
    reply->status = http_status(response);
    PAIRS_FOR_EACH (header, http_headers(response)) {
        bool is_size = text_equal(header->name, "content-length");
        bool of_the_hop =
            text_equal(header->name, "connection") || text_equal(header->name, "transfer-encoding");
        if (is_size ? text_equal(request->method, "HEAD") : !of_the_hop) {
            pairs_add(reply->headers, header->name, header->value);
        }
    }
}
