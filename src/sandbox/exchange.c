#include "exchange.h"

#include <poll.h>

gint64 sandbox_now(const Sandbox *sandbox) {
    return g_get_real_time() / 1000 + sandbox->clock_shift_ms;
}

bool refuse(Exchange *exchange, int status, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(exchange->reason);
    exchange->reason = reason;
    exchange->status = status;
    exchange->refusal = code;
    return false;
}

void exchange_forgive(Exchange *exchange) {
    exchange->status = 200;
    exchange->refusal = NULL;
}

bool exchange_client_left(const Exchange *exchange) {
    struct pollfd watch = {.fd = exchange->socket, .events = POLLRDHUP};
    return poll(&watch, 1, 0) > 0;
}

void reply_open(Exchange *exchange, const char *name) {
    g_string_append_c(g_string_append(g_string_append_c(exchange->reply, '<'), name), '>');
}

void reply_close(Exchange *exchange, const char *name) {
    g_string_append_c(g_string_append(g_string_append(exchange->reply, "</"), name), '>');
}

void reply_text(Exchange *exchange, const char *name, const char *text) {
    xml_append_element(exchange->reply, name, text);
}

void reply_number(Exchange *exchange, const char *name, gint64 number) {
    char digits[24];
    g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, number);
    reply_text(exchange, name, digits);
}

void reply_time(Exchange *exchange, const char *name, gint64 unix_ms) {
    g_autofree char *text = precise_time(unix_ms);
    reply_text(exchange, name, text);
}

char *precise_time(gint64 unix_ms) {
    g_autofree char *whole = text_iso_time(unix_ms / 1000);
    return g_strdup_printf("%.19s.%03dZ", whole, (int)(unix_ms % 1000));
}

bool is_plain_name(const char *name, size_t longest, const char *suffix) {
    size_t plain = name ? strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-") : 0;
    return plain > 0 && strlen(name) <= longest && text_equal(name + plain, suffix);
}

static int compare_names(const void *left, const void *right, G_GNUC_UNUSED void *data) {
    return strcmp(left, right);
}

GTree *name_tree_new(GDestroyNotify free_value) {
    return g_tree_new_full(compare_names, NULL, NULL, free_value);
}
