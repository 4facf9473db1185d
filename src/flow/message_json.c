/* Messages as JSON, for saved samples and test cases. */
#include "message_state.h"

static bool save_body(Json *saved, Body *body, GError **error) {
    if (body_is_record(body)) {
        json_add(saved, "record", json_copy(body_record(body, NULL, NULL)));
        return true;
    }
    GBytes *bytes = body_bytes(body, NULL, error);
    if (bytes == NULL) {
        return false;
    }
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    if (size == 0 || g_utf8_validate_len(data, size, NULL)) {
        json_add(saved, "body", json_new_string_sized(data ? data : "", size));
    } else {
        g_autofree char *encoded = g_base64_encode((const guchar *)data, size);
        json_add_string(saved, "body_base64", encoded);
    }
    return true;
}

Json *message_to_json(const Message *message, GError **error) {
    g_autoptr(Json) saved = json_new_object();
    if (!save_body(saved, message->body, error)) {
        return NULL;
    }
    json_add(saved, "headers", message_headers(message));
    g_auto(GStrv) names = message_part_names(message);
    Json *parts = *names ? json_add(saved, "parts", json_new_object()) : NULL;
    for (char **name = names; *name; name++) {
        if (!save_body(json_add(parts, *name, json_new_object()), message_part(message, *name),
                       error)) {
            return NULL;
        }
    }
    if (message->file) {
        json_add_boolean(saved, "file", true);
    }
    return g_steal_pointer(&saved);
}

static Body *load_body(const Json *saved, GError **error) {
    if (json_get(saved, "record")) {
        return body_new_record(json_copy(json_get(saved, "record")));
    }
    if (json_get(saved, "body")) {
        GString *text = g_string_new(NULL);
        json_append_text(text, json_get(saved, "body"));
        return body_new_bytes(g_string_free_to_bytes(text));
    }
    if (json_get_string(saved, "body_base64")) {
        gsize size = 0;
        guchar *data = g_base64_decode(json_get_string(saved, "body_base64"), &size);
        return body_new_bytes(g_bytes_new_take(data, size));
    }
    fail(error, ERROR_INVALID, "a saved message needs a body, a body_base64 or a record");
    return NULL;
}

static const Json *object_in(const Json *saved, const char *name) {
    return json_type(json_get(saved, name)) == JSON_OBJECT ? json_get(saved, name) : NULL;
}

Message *message_from_json(const Json *saved, GError **error) {
    Body *body = load_body(saved, error);
    if (body == NULL) {
        return NULL;
    }
    g_autoptr(Message) message = message_new(body);
    message->file = json_is_true(json_get(saved, "file"));
    message->headers = json_copy(object_in(saved, "headers"));
    JSON_FOR_EACH (entry, object_in(saved, "parts")) {
        Body *part = load_body(entry, error);
        if (part == NULL) {
            return NULL;
        }
        message_set_part(message, json_name(entry), part);
    }
    return g_steal_pointer(&message);
}
