/* The HTTP side: a thread for each connection, so that a long poll simply blocks. */
#include "queue.h"
#include "storage.h"
#include "topic.h"

#include "penstock/base/stream.h"

#include <fcntl.h>
#include <microhttpd.h>

enum {
    MOST_CONNECTIONS = 4096,
    CONNECTION_BUFFER = 64 * 1024,
    LARGEST_DOCUMENT = 16 * 1024 * 1024,
};
static const gint64 largest_upload = (gint64)5 << 30;

typedef struct {
    Exchange exchange;
    GString *arriving;
} Visit;

static void *begin_visit(void *sandbox, const char *target, struct MHD_Connection *connection) {
    const char *query = strchr(target, '?');
    char *encoded_path = g_strndup(target, strcspn(target, "?"));
    Visit *visit = g_new0(Visit, 1);
    visit->exchange = (Exchange){
        .sandbox = sandbox,
        .socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .encoded_path = encoded_path,
        .path = wire_decode(encoded_path),
        .query = wire_parse_form(query ? query + 1 : NULL),
        .headers = pairs_new(),
        .status = 200,
        .reply_headers = pairs_new(),
        .reply = g_string_new(NULL),
    };
    return visit;
}

static void end_visit(G_GNUC_UNUSED void *sandbox, G_GNUC_UNUSED struct MHD_Connection *connection,
                      void **state, G_GNUC_UNUSED enum MHD_RequestTerminationCode why) {
    g_autofree Visit *visit = g_steal_pointer(state);
    if (visit == NULL) {
        return;
    }
    Exchange *exchange = &visit->exchange;
    g_free(exchange->encoded_path);
    g_free(exchange->path);
    g_free(exchange->reason);
    pairs_free(exchange->query);
    pairs_free(exchange->headers);
    pairs_free(exchange->form);
    pairs_free(exchange->reply_headers);
    g_bytes_unref(exchange->body);
    g_bytes_unref(exchange->content);
    g_string_free(exchange->reply, TRUE);
    if (visit->arriving) {
        g_string_free(visit->arriving, TRUE);
    }
}

static enum MHD_Result collect_header(void *headers, G_GNUC_UNUSED enum MHD_ValueKind kind,
                                      const char *name, const char *value) {
    g_autofree char *lower = g_ascii_strdown(name, -1);
    pairs_add(headers, lower, value);
    return MHD_YES;
}

static void release_bytes(void *bytes) {
    g_bytes_unref(bytes);
}

static enum MHD_Result respond(Exchange *exchange, struct MHD_Connection *connection) {
    bool is_sqs = exchange->service == AWS_SQS;
    if (exchange->refusal) {
        wire_append_error(g_string_truncate(exchange->reply, 0), exchange->service,
                          exchange->refusal, exchange->reason);
    }
    if (exchange->reply->len > 0) {
        pairs_set(exchange->reply_headers, "content-type",
                  is_sqs ? "application/x-amz-json-1.0" : "application/xml");
    }
    GBytes *body = exchange->content && !exchange->refusal
                       ? g_bytes_ref(exchange->content)
                       : g_bytes_new(exchange->reply->str, exchange->reply->len);
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        g_bytes_get_size(body), (void *)g_bytes_get_data(body, NULL), release_bytes, body);
    PAIRS_FOR_EACH (header, exchange->reply_headers) {
        MHD_add_response_header(response, header->name, header->value);
    }
    /* Clients tell by this that rules are matched as AWS matches them. */
    MHD_add_response_header(response, "Server", "AmazonS3 (Penstock sandbox)");
    enum MHD_Result queued = MHD_queue_response(connection, (unsigned)exchange->status, response);
    MHD_destroy_response(response);
    return queued;
}

static bool check_size(Exchange *exchange, gint64 size) {
    bool upload = text_equal(exchange->method, "PUT");
    return size <= (upload ? largest_upload : LARGEST_DOCUMENT) ||
           refuse(exchange, 400, "EntityTooLarge", "The request is larger than %s",
                  upload ? "5 GiB" : "16 MiB");
}

static void read_head(Visit *visit, struct MHD_Connection *connection, const char *method) {
    Exchange *exchange = &visit->exchange;
    MHD_get_connection_values(connection, MHD_HEADER_KIND, collect_header, exchange->headers);
    exchange->method = method;
    exchange->operation = wire_sqs_operation(exchange->headers);
    exchange->service = exchange->operation                    ? AWS_SQS
                        : wire_is_form(method, exchange->path) ? AWS_SNS
                                                               : AWS_S3;
    visit->arriving = g_string_new(NULL);
}

static void serve(Visit *visit) {
    static bool (*const services[])(Exchange *) = {
        [AWS_S3] = serve_s3, [AWS_SQS] = serve_sqs, [AWS_SNS] = serve_sns, [AWS_STS] = serve_sts};
    Exchange *exchange = &visit->exchange;
    /* An object keeps this buffer, so the room that it grew by is given back. */
    size_t size = visit->arriving->len;
    char *text = g_realloc(g_string_free(g_steal_pointer(&visit->arriving), FALSE), size + 1);
    exchange->body = g_bytes_new_take(text, size);
    if (exchange->service == AWS_SNS) {
        exchange->form = wire_parse_form(text);
        exchange->operation = pairs_get(exchange->form, "Action");
        bool is_sts = text_equal(pairs_get(exchange->form, "Version"), "2011-06-15");
        exchange->service = is_sts ? AWS_STS : AWS_SNS;
    }
    if (check_signature(exchange)) {
        services[exchange->service](exchange);
    }
}

/* Called once for the head, once for each piece of the body, and once more at its end. */
static enum MHD_Result advance_visit(G_GNUC_UNUSED void *sandbox, struct MHD_Connection *connection,
                                     G_GNUC_UNUSED const char *url, const char *method,
                                     G_GNUC_UNUSED const char *version, const char *piece,
                                     size_t *piece_size, void **state) {
    Visit *visit = *state;
    Exchange *exchange = &visit->exchange;
    if (exchange->method == NULL) {
        read_head(visit, connection, method);
        return check_size(exchange, pairs_get_integer(exchange->headers, "content-length", 0))
                   ? MHD_YES
                   : respond(exchange, connection);
    }
    if (*piece_size > 0) {
        g_string_append_len(visit->arriving, piece, (gssize)*piece_size);
        *piece_size = 0;
        return check_size(exchange, (gint64)visit->arriving->len) ? MHD_YES : MHD_NO;
    }
    serve(visit);
    return respond(exchange, connection);
}

static GSocket *listen_on_loopback(int port, GError **error) {
    g_autoptr(GSocket) socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, error);
    g_autoptr(GSocketAddress) address =
        g_inet_socket_address_new_from_string("127.0.0.1", (guint)port);
    if (socket == NULL) {
        return NULL;
    }
    g_socket_set_listen_backlog(socket, MOST_CONNECTIONS);
    bool listening = g_socket_bind(socket, address, TRUE, error) && g_socket_listen(socket, error);
    return listening ? g_steal_pointer(&socket) : NULL;
}

Sandbox *sandbox_start(const SandboxSettings *settings, GError **error) {
    g_autoptr(GSocket) socket = listen_on_loopback(settings->port, error);
    if (socket == NULL) {
        fail_within(error, "cannot start the sandbox");
        return NULL;
    }
    g_autoptr(GSocketAddress) address = g_socket_get_local_address(socket, NULL);
    g_autoptr(Sandbox) sandbox = g_new0(Sandbox, 1);
    sandbox->port = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(address));
    sandbox->endpoint = g_strdup_printf("http://127.0.0.1:%d", sandbox->port);
    sandbox->access_key = g_strdup(settings->access_key);
    sandbox->secret_key = g_strdup(settings->secret_key);
    sandbox->stopping = g_cancellable_new();
    sandbox->storage = storage_new();
    sandbox->queues = local_queues_new();
    sandbox->topics = name_tree_new(local_topic_free);
    /* The daemon closes the descriptor that it is given, so it gets one of its own. */
    sandbox->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        advance_visit, sandbox, MHD_OPTION_LISTEN_SOCKET,
        fcntl(g_socket_get_fd(socket), F_DUPFD_CLOEXEC, 0), MHD_OPTION_URI_LOG_CALLBACK,
        begin_visit, sandbox, MHD_OPTION_NOTIFY_COMPLETED, end_visit, sandbox,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)CONNECTION_BUFFER, MHD_OPTION_END);
    if (sandbox->daemon == NULL) {
        fail_errno(error, "cannot start the sandbox");
        return NULL;
    }
    return g_steal_pointer(&sandbox);
}

void sandbox_free(Sandbox *sandbox) {
    if (sandbox == NULL) {
        return;
    }
    g_cancellable_cancel(sandbox->stopping);
    local_queues_wake_all(sandbox);
    g_clear_pointer(&sandbox->daemon, MHD_stop_daemon);
    local_queues_free(sandbox->queues);
    storage_free(sandbox->storage);
    g_tree_unref(sandbox->topics);
    g_object_unref(sandbox->stopping);
    g_free(sandbox->endpoint);
    g_free(sandbox->access_key);
    secret_text_free(sandbox->secret_key);
    g_free(sandbox);
}

int sandbox_port(const Sandbox *sandbox) {
    return sandbox->port;
}

const char *sandbox_endpoint(const Sandbox *sandbox) {
    return sandbox->endpoint;
}

void sandbox_shift_clock(Sandbox *sandbox, gint64 seconds) {
    sandbox->clock_shift_ms += seconds * 1000;
    local_queues_wake_all(sandbox);
}
