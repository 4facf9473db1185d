#include "mock_wire.h"

#include "penstock/sandbox/wire.h"

void mock_request_free(void *request) {
    MockRequest *it = request;
    g_free(it->method);
    g_free(it->target);
    g_free(it->path);
    pairs_free(it->query);
    pairs_free(it->headers);
    g_bytes_unref(it->body);
    g_free(it->operation);
    g_free(it);
}

static char *read_line(GDataInputStream *in, GCancellable *cancellable) {
    char *line = g_data_input_stream_read_line(in, NULL, cancellable, NULL);
    return line ? g_strchomp(line) : NULL;
}

static Pairs *read_headers(GDataInputStream *in, GCancellable *cancellable) {
    g_autoptr(Pairs) headers = pairs_new();
    for (;;) {
        g_autofree char *line = read_line(in, cancellable);
        char *colon = line ? strchr(line, ':') : NULL;
        if (colon == NULL) {
            return line ? g_steal_pointer(&headers) : NULL;
        }
        g_autofree char *name = g_ascii_strdown(line, colon - line);
        pairs_add(headers, name, g_strchug(colon + 1));
    }
}

static bool read_more(GDataInputStream *in, GString *body, size_t size, GCancellable *cancellable) {
    size_t got = 0;
    g_string_set_size(body, body->len + size);
    g_input_stream_read_all(G_INPUT_STREAM(in), body->str + body->len - size, size, &got,
                            cancellable, NULL);
    return got == size;
}

static bool read_body(GDataInputStream *in, const Pairs *headers, GString *body,
                      GCancellable *cancellable) {
    if (pairs_get(headers, "transfer-encoding") == NULL) {
        return read_more(in, body, pairs_get_integer(headers, "content-length", 0), cancellable);
    }
    for (;;) {
        g_autofree char *line = read_line(in, cancellable);
        size_t size = line ? g_ascii_strtoull(line, NULL, 16) : 0;
        if (line == NULL || !read_more(in, body, size, cancellable)) {
            return false;
        }
        g_free(read_line(in, cancellable));
        if (size == 0) {
            return true;
        }
    }
}

static bool send_bytes(GOutputStream *out, const char *data, size_t size,
                       GCancellable *cancellable) {
    return g_output_stream_write_all(out, data, size, NULL, cancellable, NULL);
}

static char *name_operation(const MockRequest *request) {
    const char *name = wire_sqs_operation(request->headers);
    if (name == NULL && wire_is_form(request->method, request->path)) {
        g_autoptr(Pairs) form = wire_parse_form(request->text);
        return g_strdup(pairs_get(form, "Action") ? pairs_get(form, "Action") : "");
    }
    return g_strdup(
        name ? name
             : wire_s3_operation(request->method, request->path, request->query, request->headers));
}

MockRequest *mock_wire_read(GDataInputStream *in, GOutputStream *out, GCancellable *cancellable) {
    g_autofree char *line = read_line(in, cancellable);
    g_auto(GStrv) words = g_strsplit(line ? line : "", " ", 3);
    g_autoptr(Pairs) headers = g_strv_length(words) == 3 ? read_headers(in, cancellable) : NULL;
    if (headers == NULL) {
        return NULL;
    }
    if (pairs_get(headers, "expect")) {
        static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
        send_bytes(out, go_on, strlen(go_on), cancellable);
    }
    g_autoptr(GString) body = g_string_new(NULL);
    if (!read_body(in, headers, body, cancellable)) {
        return NULL;
    }
    g_auto(GStrv) target = g_strsplit(words[1], "?", 2);
    MockRequest *request = g_new0(MockRequest, 1);
    request->method = g_strdup(words[0]);
    request->target = g_strdup(words[1]);
    request->path = wire_decode(target[0]);
    request->query = wire_parse_form(target[1]);
    request->headers = g_steal_pointer(&headers);
    request->text = body->str;
    request->body = g_string_free_to_bytes(g_steal_pointer(&body));
    request->operation = name_operation(request);
    return request;
}

bool mock_wire_write(const MockRequest *request, const MockReply *reply, GOutputStream *out,
                     GCancellable *cancellable) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "HTTP/1.1 %d Scripted\r\n", reply->status);
    PAIRS_FOR_EACH (header, reply->headers) {
        g_string_append_printf(text, "%s: %s\r\n", header->name, header->value);
    }
    if (pairs_get(reply->headers, "content-length") == NULL) {
        g_string_append_printf(text, "content-length: %zu\r\n", reply->body->len);
    }
    g_string_append(text, "\r\n");
    if (!text_equal(request->method, "HEAD")) {
        size_t size = reply->delivery == MOCK_CUT ? reply->body->len / 2 : reply->body->len;
        g_string_append_len(text, reply->body->str, (gssize)size);
    }
    return send_bytes(out, text->str, text->len, cancellable) && reply->delivery == MOCK_WHOLE;
}
