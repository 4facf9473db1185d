#include "penstock/steps/type_entry.h"

#include "penstock/base/field.h"
#include "penstock/data/data_type.h"

Json *data_type_entry_new(const char *kind, const char *definition, const char *description) {
    Json *entry = json_new_object();
    json_add_string(entry, "description", description);
    Json *value = g_str_has_prefix(kind, "json") ? json_parse(definition, -1, NULL) : NULL;
    json_add(entry, kind, value ? value : json_new_string(definition));
    return entry;
}

Pairs *data_type_entry_values(const Json *entry) {
    Pairs *values = pairs_of("description", json_get_string(entry, "description"), NULL);
    JSON_FOR_EACH (member, json_type(entry) == JSON_OBJECT ? entry : NULL) {
        const char *name = json_name(member);
        g_autofree char *text = json_to_text(member);
        if (g_strv_contains(data_type_kinds, name)) {
            pairs_set(values, "kind", name);
            pairs_set(values, "definition", text);
        } else if (g_strv_contains(CHOICES("kind", "type"), name)) {
            pairs_set(values, "kind", text);
        } else if (g_strv_contains(CHOICES("definition", "file"), name)) {
            pairs_set(values, "definition", text);
        }
    }
    return values;
}

Pairs *data_type_values_like(const Message *sample) {
    const Json *record = sample ? body_record(message_body(sample), NULL, NULL) : NULL;
    g_autofree char *text = json_type(record) >= JSON_ARRAY ? json_print(record) : NULL;
    return pairs_of("definition", text, NULL);
}
