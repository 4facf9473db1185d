#include "message_state.h"

#include "penstock/base/text.h"

#define LINE_HEADER "lineNumber"

/* Not calloc, which is several times slower, and there is a message for every row. */
static Message *allocate(Message content) {
    Message *message = g_new(Message, 1);
    *message = content;
    return message;
}

Message *message_new(Body *body) {
    return allocate((Message){.body = body});
}

Message *message_new_child(const Message *parent, Body *body) {
    return allocate((Message){
        .parent = parent, .body = body, .piece = parent->piece, .travel = parent->travel});
}

Message *message_new_view(const Message *parent) {
    Message *view = message_new_child(parent, body_ref(parent->body));
    view->file = parent->file;
    return view;
}

Message *message_copy(const Message *message) {
    Message *copy = allocate((Message){.body = body_ref(message->body),
                                       .headers = message_headers(message),
                                       .file = message->file,
                                       .piece = message->piece,
                                       .line = message_line(message),
                                       .position_above = message_position(message)});
    g_auto(GStrv) names = message_part_names(message);
    for (char **name = names; *name; name++) {
        message_set_part(copy, *name, body_ref(message_part(message, *name)));
    }
    return copy;
}

void message_free(Message *message) {
    if (message == NULL) {
        return;
    }
    body_unref(message->body);
    g_clear_pointer(&message->headers, json_free);
    g_clear_pointer(&message->parts, g_hash_table_unref);
    g_free(message->position_above);
    g_free(message);
}

Body *message_body(const Message *message) {
    return message->body;
}

void message_set_body(Message *message, Body *body) {
    body_unref(message->body);
    message->body = body;
}

Body *message_part(const Message *message, const char *name) {
    for (; message; message = message->parent) {
        Body *part = message->parts ? g_hash_table_lookup(message->parts, name) : NULL;
        if (part) {
            return part;
        }
    }
    return NULL;
}

void message_set_part(Message *message, const char *name, Body *body) {
    if (message->parts == NULL) {
        message->parts =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)body_unref);
    }
    g_hash_table_insert(message->parts, g_strdup(name), body);
}

GStrv message_part_names(const Message *message) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const Message *level = message; level; level = level->parent) {
        g_autoptr(GList) own = level->parts ? g_hash_table_get_keys(level->parts) : NULL;
        own = g_list_sort(own, (GCompareFunc)strcmp);
        for (GList *name = own; name; name = name->next) {
            if (message_part(level->parent, name->data) == NULL) {
                g_strv_builder_add(names, name->data);
            }
        }
    }
    return g_strv_builder_end(names);
}

static const Message *header_parent(const Message *message) {
    return message->hides_parent_headers ? NULL : message->parent;
}

/* Most rows never have their line asked for, so it becomes a header only when it is. */
static void expose_line(const Message *message) {
    if (message->line > 0 && json_get(message->headers, LINE_HEADER) == NULL) {
        message_set_header((Message *)message, LINE_HEADER, json_new_integer(message->line));
    }
}

const Json *message_header(const Message *message, const char *name) {
    for (; message; message = header_parent(message)) {
        if (message->line > 0 && g_str_equal(name, LINE_HEADER)) {
            expose_line(message);
        }
        const Json *value = json_get(message->headers, name);
        if (value) {
            return value;
        }
    }
    return NULL;
}

const char *message_header_text(const Message *message, const char *name) {
    const Json *value = message_header(message, name);
    return json_number(value) ? json_number(value) : json_string(value);
}

void message_set_header(Message *message, const char *name, Json *value) {
    if (message->headers == NULL) {
        message->headers = json_new_object();
    }
    json_set(message->headers, name, value);
}

void message_set_header_text(Message *message, const char *name, const char *text) {
    if (text) {
        message_set_header(message, name, json_new_string(text));
    }
}

Json *message_headers(const Message *message) {
    Json *all = header_parent(message) ? message_headers(message->parent) : json_new_object();
    expose_line(message);
    JSON_FOR_EACH (header, message->headers) {
        json_set(all, json_name(header), json_copy(header));
    }
    return all;
}

void message_replace_headers(Message *message, Json *headers) {
    json_free(message->headers);
    message->headers = headers;
    message->hides_parent_headers = true;
}

void message_mark_file(Message *message, const char *name, const char *path, gint64 size) {
    message->file = true;
    message_set_header_text(message, "fileName", name);
    message_set_header_text(message, "filePath", path);
    if (size >= 0) {
        message_set_header(message, "fileSize", json_new_integer(size));
    }
    g_autofree char *now = text_iso_time(g_get_real_time() / G_USEC_PER_SEC);
    message_set_header_text(message, "collectionTime", now);
}

bool message_is_file(const Message *message) {
    return message->file;
}

void message_mark_piece(Message *message) {
    message->piece = true;
}

void message_set_line(Message *message, gint64 line) {
    message->line = line;
}

gint64 message_line(const Message *message) {
    while (message->line == 0 && message->parent) {
        message = message->parent;
    }
    return message->line;
}

char *message_position(const Message *message) {
    char *above = message->parent
                      ? message_position(message->parent)
                      : g_strdup(message->position_above ? message->position_above : "");
    if (message->ordinal == 0) {
        return above;
    }
    char *position =
        g_strdup_printf("%s%s%" G_GINT64_FORMAT, above, *above ? "." : "", message->ordinal);
    g_free(above);
    return position;
}

static const Json *scope_header(void *message, const char *name) {
    return message_header(message, name);
}

static const Json *scope_record(void *data, GError **error) {
    Message *message = data;
    return body_record(message->body, message->travel.cancellable, error);
}

static GBytes *scope_bytes(void *data, GError **error) {
    Message *message = data;
    return body_bytes(message->body, message->travel.cancellable, error);
}

Scope message_scope(Message *message) {
    return (Scope){.message = message,
                   .header = scope_header,
                   .record = scope_record,
                   .bytes = scope_bytes,
                   .frozen_time = message->travel.frozen_time};
}
