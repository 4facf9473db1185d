#include "interim.h"

static char *read_filter(const XmlElement *element, const char *name) {
    XML_FOR_EACH (filter, xml_find(element, "Filter/S3Key"), "FilterRule") {
        if (xml_text(filter, "Name") && xml_text(filter, "Value") &&
            g_ascii_strcasecmp(xml_text(filter, "Name"), name) == 0) {
            return g_strdup(xml_text(filter, "Value"));
        }
    }
    return g_strdup("");
}

__attribute__((weak)) S3Notifications *s3_notifications_read(XmlTree *document) {
    static const char *const targets[] = {"Queue", "Topic"};
    S3Notifications *all = g_new0(S3Notifications, 1);
    all->document = document;
    all->rules = g_ptr_array_new_with_free_func((GDestroyNotify)s3_rule_free);
    for (int kind = 0; kind < 2; kind++) {
        XML_FOR_EACH (element, document, kind ? "TopicConfiguration" : "QueueConfiguration") {
            g_autoptr(GStrvBuilder) events = g_strv_builder_new();
            XML_FOR_EACH (event, element, "Event") {
                g_strv_builder_add(events, xml_text(event, NULL));
            }
            S3Rule rule = {g_strdup(xml_text(element, "Id")),
                           kind,
                           g_strdup(xml_text(element, targets[kind])),
                           g_strv_builder_end(events),
                           read_filter(element, "prefix"),
                           read_filter(element, "suffix")};
            g_ptr_array_add(all->rules, g_memdup2(&rule, sizeof rule));
        }
    }
    return all;
}
