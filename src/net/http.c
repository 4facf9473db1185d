#include "pool.h"

#include "penstock/base/text.h"

enum {
    /* Fewer and larger reads, yet below the size at which malloc() maps fresh pages. */
    BULK_BUFFER = 120 * 1024,
    /* Before 8.3, libcurl takes headers without end. */
    LARGEST_HEADERS = 256 * 1024,
    READ_AHEAD = 2 * BULK_BUFFER,
    LARGEST_SEND = 256 * 1024,
    USUAL_HEADERS = 20,
    USUAL_HEADER_BYTES = 640,
};

struct HttpResponse {
    HttpPool *pool;
    Channel *channel;
    struct curl_slist *request_headers; /* an array, whose texts are in `header_lines` */
    GString *header_lines;
    GBytes *request_body;
    gint64 timeout_ms;
    bool patient;
    ByteMeter meter;
    curl_off_t metered;

    int status;
    Pairs *headers;
    size_t headers_size;
    bool headers_complete;
    GString *pending; /* body that has arrived, of which `taken` bytes have been read */
    size_t taken;
    size_t wanted; /* unread bytes beyond which the transfer pauses */
    bool paused;
    bool finished;
    CURLcode result;
    char detail[CURL_ERROR_SIZE];

    /* During http_read_into(). */
    Writer *writer;
    GCancellable *writer_cancellable;
    GError *writer_error;
};

static size_t on_header(char *line, size_t size, size_t count, void *data) {
    HttpResponse *response = data;
    size_t length = size * count;
    response->headers_size += length;
    if (response->headers_size > LARGEST_HEADERS) {
        return 0;
    }
    const char *colon = memchr(line, ':', length);
    if (length > 5 && memcmp(line, "HTTP/", 5) == 0) {
        long status = 0;
        curl_easy_getinfo(response->channel->easy, CURLINFO_RESPONSE_CODE, &status);
        response->status = (int)status;
    } else if (colon) {
        GString *copy = g_string_truncate(response->channel->line, 0);
        char *name = g_string_append_len(copy, line, (gssize)length)->str;
        char *value = name + (colon - line);
        *value++ = '\0';
        for (char *letter = name; *letter; letter++) {
            *letter = g_ascii_tolower(*letter);
        }
        pairs_add(response->headers, name, g_strstrip(value));
    } else if (length <= 2) {
        response->headers_complete = response->status >= 200;
    }
    return length;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *data) {
    HttpResponse *response = data;
    size_t length = size * count;
    if (response->writer == NULL) {
        /* Left alone, libcurl takes megabytes from a fast socket before it returns. */
        if (response->pending->len - response->taken > response->wanted + READ_AHEAD) {
            response->paused = true;
            return CURL_WRITEFUNC_PAUSE;
        }
        g_string_append_len(response->pending, bytes, (gssize)length);
        return length;
    }
    bool written = writer_write(response->writer, bytes, length, response->writer_cancellable,
                                &response->writer_error);
    return written ? length : 0;
}

static ErrorCode code_for(const HttpResponse *response) {
    long tunnel_status = 0;
    curl_easy_getinfo(response->channel->easy, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
    if (tunnel_status >= 300) {
        return ERROR_PROXY;
    }
    switch (response->result) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_PROXY:
        return ERROR_PROXY;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
        return response->channel->proxy ? ERROR_PROXY : ERROR_UNREACHABLE;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return ERROR_CERTIFICATE;
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
        return ERROR_INVALID;
    default:
        return ERROR_RETRY;
    }
}

static bool report_failure(HttpResponse *response, GError **error) {
    if (response->writer_error) {
        g_propagate_error(error, g_steal_pointer(&response->writer_error));
        return false;
    }
    const char *origin = response->channel->origin;
    if (response->headers_size > LARGEST_HEADERS) {
        return fail(error, ERROR_INVALID,
                    "the headers from %s are larger than the limit of 256 KiB", origin);
    }
    ErrorCode code = code_for(response);
    const char *cause = *response->detail ? response->detail : curl_easy_strerror(response->result);
    const char *proxy = response->channel->proxy;
    /* libcurl quotes a proxy setting that it cannot parse, login and all. */
    if (proxy && strchr(cause, '@')) {
        cause = curl_easy_strerror(response->result);
    }
    switch (code) {
    case ERROR_UNREACHABLE:
        return fail(error, code, "cannot reach %s (%s); check the endpoint, region and network",
                    origin, cause);
    case ERROR_PROXY:
        return fail(error, code,
                    "cannot reach %s through the proxy %s (%s); check the proxy setting", origin,
                    proxy ? proxy_without_login(proxy) : "", cause);
    case ERROR_CERTIFICATE:
        return fail(error, code, "the certificate of %s is not trusted (%s); name its CA bundle",
                    origin, cause);
    default:
        return fail(error, code, "the connection to %s failed (%s)", origin, cause);
    }
}

static void perform(HttpResponse *response) {
    if (response->paused) {
        response->paused = false;
        response->result = curl_easy_pause(response->channel->easy, CURLPAUSE_CONT);
        response->finished = response->result != CURLE_OK;
        if (response->finished) {
            return;
        }
    }
    int running = 0;
    CURLMcode code = curl_multi_perform(response->channel->multi, &running);
    if (code != CURLM_OK || running == 0) {
        int queued = 0;
        CURLMsg *message = curl_multi_info_read(response->channel->multi, &queued);
        response->result = message ? message->data.result : CURLE_FAILED_INIT;
        response->finished = true;
    }
}

static curl_off_t bytes_moved(HttpResponse *response) {
    curl_off_t sent = 0;
    curl_off_t received = 0;
    curl_easy_getinfo(response->channel->easy, CURLINFO_SIZE_UPLOAD_T, &sent);
    curl_easy_getinfo(response->channel->easy, CURLINFO_SIZE_DOWNLOAD_T, &received);
    byte_meter_add(&response->meter, sent - response->metered);
    response->metered = sent;
    return sent + received;
}

static gint64 now_ms(void) {
    return g_get_monotonic_time() / 1000;
}

typedef bool (*Goal)(const HttpResponse *response, size_t amount);

static bool has_headers(const HttpResponse *response, G_GNUC_UNUSED size_t amount) {
    return response->headers_complete;
}

static bool has_more_than(const HttpResponse *response, size_t amount) {
    return response->pending->len - response->taken > amount;
}

/* Drives the transfer until the goal is met or it ends; false on a timeout or cancellation. */
static bool drive(HttpResponse *response, Goal goal, size_t amount, GCancellable *cancellable) {
    struct curl_waitfd cancel = {g_cancellable_get_fd(cancellable), CURL_WAIT_POLLIN, 0};
    gint64 deadline = now_ms() + response->timeout_ms;
    curl_off_t moved = 0;
    bool reached = false;
    while (!g_cancellable_is_cancelled(cancellable)) {
        perform(response);
        reached = response->finished || goal(response, amount);
        curl_off_t before = moved;
        moved = response->patient ? bytes_moved(response) : 0;
        if (moved > before) {
            deadline = now_ms() + response->timeout_ms;
        }
        gint64 left = deadline - now_ms();
        if (reached || left <= 0) {
            break;
        }
        curl_multi_poll(response->channel->multi, &cancel, cancel.fd >= 0, (int)left, NULL);
    }
    if (cancel.fd >= 0) {
        g_cancellable_release_fd(cancellable);
    }
    return reached;
}

static bool wait_for(HttpResponse *response, Goal goal, size_t amount, GCancellable *cancellable,
                     GError **error) {
    response->wanted = amount;
    bool waiting = !response->finished && !goal(response, amount);
    if (waiting && !drive(response, goal, amount, cancellable)) {
        g_autofree char *limit = text_duration(response->timeout_ms);
        return !g_cancellable_set_error_if_cancelled(cancellable, error) &&
               fail(error, ERROR_RETRY, "no answer from %s in %s", response->channel->origin,
                    limit);
    }
    return goal(response, amount) || response->result == CURLE_OK ||
           report_failure(response, error);
}

/* The list is linked here, since curl_slist_append() allocates twice for each line. */
static void link_header_lines(HttpResponse *response, size_t count) {
    struct curl_slist *list = response->request_headers = g_new(struct curl_slist, count);
    char *line = response->header_lines->str;
    for (size_t i = 0; i < count; i++, line += strlen(line) + 1) {
        list[i] = (struct curl_slist){line, i + 1 < count ? &list[i + 1] : NULL};
    }
    curl_easy_setopt(response->channel->easy, CURLOPT_HTTPHEADER, list);
}

static void add_header_line(GString *lines, const char *name, const char *joint,
                            const char *value) {
    g_string_append_c(g_string_append(g_string_append(g_string_append(lines, name), joint), value),
                      '\0');
}

static bool set_headers(HttpResponse *response, const Pairs *headers, GError **error) {
    GString *lines = response->header_lines;
    bool typed = false;
    PAIRS_FOR_EACH (header, headers) {
        if (strpbrk(header->name, "\r\n: ") || strpbrk(header->value, "\r\n")) {
            return fail(error, ERROR_INVALID, "the header %s holds a line break or a bad name",
                        header->name);
        }
        bool blank = header->value[strspn(header->value, " \t")] == '\0';
        add_header_line(lines, header->name, blank ? ";" : ": ", blank ? "" : header->value);
        typed |= g_ascii_strcasecmp(header->name, "content-type") == 0;
    }
    /* A name with nothing after its colon removes a header that libcurl would add. */
    static const char *const unwanted[] = {"Expect", "Accept", "Content-Type"};
    size_t removals = G_N_ELEMENTS(unwanted) - typed;
    for (size_t i = 0; i < removals; i++) {
        add_header_line(lines, unwanted[i], ":", "");
    }
    link_header_lines(response, (headers ? headers->count : 0) + removals);
    return true;
}

static void set_method_and_body(HttpResponse *response, const HttpRequest *request) {
    CURL *easy = response->channel->easy;
    /* First undo what the handle's last request left behind. */
    curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    if (g_str_equal(request->method, "HEAD")) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    } else if (g_str_equal(request->method, "PUT") || g_str_equal(request->method, "POST")) {
        gsize size = 0;
        const void *data = request->body ? g_bytes_get_data(request->body, &size) : NULL;
        response->request_body = request->body ? g_bytes_ref(request->body) : NULL;
        curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)MIN(size, LARGEST_SEND));
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, data ? data : "");
    }
}

HttpResponse *http_send(HttpPool *pool, const HttpRequest *request, GCancellable *cancellable,
                        GError **error) {
    Channel *channel = pool_take(pool, request->url, error);
    if (channel == NULL) {
        return NULL;
    }
    g_autoptr(HttpResponse) response = g_new(HttpResponse, 1);
    *response = (HttpResponse){.pool = pool,
                               .channel = channel,
                               .timeout_ms = request->timeout_ms,
                               .patient = request->patient,
                               .meter = request->sent,
                               .header_lines = g_string_sized_new(USUAL_HEADER_BYTES / 2),
                               .headers = pairs_new_sized(USUAL_HEADERS, USUAL_HEADER_BYTES),
                               .pending = g_string_new(NULL)};
    if (!set_headers(response, request->headers, error)) {
        return NULL;
    }
    set_method_and_body(response, request);
    curl_easy_setopt(channel->easy, CURLOPT_BUFFERSIZE,
                     request->bulky ? (long)BULK_BUFFER : (long)CURL_MAX_WRITE_SIZE);
    curl_easy_setopt(channel->easy, CURLOPT_URL, request->url);
    curl_easy_setopt(channel->easy, CURLOPT_ERRORBUFFER, response->detail);
    curl_easy_setopt(channel->easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(channel->easy, CURLOPT_HEADERDATA, response);
    curl_easy_setopt(channel->easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(channel->easy, CURLOPT_WRITEDATA, response);
    curl_multi_add_handle(channel->multi, channel->easy);
    if (!wait_for(response, has_headers, 0, cancellable, error)) {
        return NULL;
    }
    if (!response->headers_complete) {
        fail(error, ERROR_RETRY, "the reply from %s was cut short", channel->origin);
        return NULL;
    }
    return g_steal_pointer(&response);
}

void http_response_free(HttpResponse *response) {
    if (response == NULL) {
        return;
    }
    if (response->status / 100 != 2) {
        byte_meter_add(&response->meter, -response->metered);
    }
    Channel *channel = response->channel;
    curl_multi_remove_handle(channel->multi, channel->easy);
    curl_easy_setopt(channel->easy, CURLOPT_ERRORBUFFER, NULL);
    curl_easy_setopt(channel->easy, CURLOPT_HTTPHEADER, NULL);
    pool_give_back(response->pool, channel);
    g_free(response->request_headers);
    explicit_bzero(response->header_lines->str, response->header_lines->len);
    g_string_free(response->header_lines, TRUE);
    g_clear_pointer(&response->request_body, g_bytes_unref);
    pairs_free(response->headers);
    g_string_free(response->pending, TRUE);
    g_clear_error(&response->writer_error);
    g_free(response);
}

int http_status(const HttpResponse *response) {
    return response->status;
}

const Pairs *http_headers(const HttpResponse *response) {
    return response->headers;
}

Pairs *http_take_headers(HttpResponse *response) {
    Pairs *headers = response->headers;
    response->headers = pairs_new();
    return headers;
}

gssize http_read(HttpResponse *response, void *buffer, size_t size, GCancellable *cancellable,
                 GError **error) {
    if (!wait_for(response, has_more_than, 0, cancellable, error)) {
        return -1;
    }
    size_t count = MIN(size, response->pending->len - response->taken);
    memcpy(buffer, response->pending->str + response->taken, count);
    response->taken += count;
    if (response->taken == response->pending->len) {
        g_string_truncate(response->pending, 0);
        response->taken = 0;
    }
    return (gssize)count;
}

GBytes *http_read_all(HttpResponse *response, size_t limit, GCancellable *cancellable,
                      GError **error) {
    if (!wait_for(response, has_more_than, limit, cancellable, error)) {
        return NULL;
    }
    if (has_more_than(response, limit)) {
        g_autofree char *size = text_size(limit);
        fail(error, ERROR_INVALID, "the reply is larger than the limit of %s", size);
        return NULL;
    }
    GString *all = g_string_erase(response->pending, 0, (gssize)response->taken);
    response->pending = g_string_new(NULL);
    response->taken = 0;
    return g_string_free_to_bytes(all);
}

bool http_read_into(HttpResponse *response, Writer *writer, GCancellable *cancellable,
                    GError **error) {
    if (!writer_write(writer, response->pending->str + response->taken,
                      response->pending->len - response->taken, cancellable, error)) {
        return false;
    }
    response->taken = response->pending->len;
    response->writer = writer;
    response->writer_cancellable = cancellable;
    /* Nothing becomes pending now, so this waits for the end. */
    bool complete = wait_for(response, has_more_than, 0, cancellable, error);
    response->writer = NULL;
    return complete;
}

gint64 http_parse_date(const char *text) {
    return text ? (gint64)curl_getdate(text, NULL) : -1;
}
