#include "penstock/aws/s3_notification.h"

#include "penstock/base/digest.h"
#include "penstock/base/text.h"

static const struct {
    const char *element;
    const char *target;
    const char *noun;
} KINDS[] = {
    [S3_TO_QUEUE] = {"QueueConfiguration", "Queue", "queue"},
    [S3_TO_TOPIC] = {"TopicConfiguration", "Topic", "topic"},
    [S3_TO_FUNCTION] = {"CloudFunctionConfiguration", "CloudFunction", "function"},
};

void s3_rule_free(S3Rule *rule) {
    if (rule) {
        g_free(rule->id);
        g_free(rule->target);
        g_strfreev(rule->events);
        g_free(rule->prefix);
        g_free(rule->suffix);
        g_free(rule);
    }
}

bool s3_rule_covers(const S3Rule *rule, const char *event) {
    for (char **pattern = rule->events; *pattern; pattern++) {
        if (g_pattern_match_simple(*pattern, event)) {
            return true;
        }
    }
    return false;
}

static bool covers_any(const S3Rule *rule, GStrv events) {
    for (char **event = events; *event; event++) {
        if (s3_rule_covers(rule, *event)) {
            return true;
        }
    }
    return false;
}

bool s3_rules_overlap(const S3Rule *left, const S3Rule *right) {
    return (covers_any(left, right->events) || covers_any(right, left->events)) &&
           (g_str_has_prefix(left->prefix, right->prefix) ||
            g_str_has_prefix(right->prefix, left->prefix)) &&
           (g_str_has_suffix(left->suffix, right->suffix) ||
            g_str_has_suffix(right->suffix, left->suffix));
}

char *s3_rule_text(const S3Rule *rule) {
    g_autofree char *events = g_strjoinv(", ", rule->events);
    g_autofree char *keys = *rule->prefix || *rule->suffix
                                ? g_strconcat(rule->prefix, "*", rule->suffix, NULL)
                                : g_strdup("every key");
    g_autoptr(Arn) arn = arn_parse(rule->target);
    const char *name = arn ? arn->resource : rule->target;
    name += g_str_has_prefix(name, "function:") ? strlen("function:") : 0;
    return g_strdup_printf("%s for %s to the %s %s", events, keys, KINDS[rule->kind].noun, name);
}

static char *read_filter(const XmlElement *element, const char *name) {
    XML_FOR_EACH (filter, xml_find(element, "Filter/S3Key"), "FilterRule") {
        const char *found = xml_text(filter, "Name");
        if (found && g_ascii_strcasecmp(found, name) == 0) {
            return xml_copy_text(filter, "Value");
        }
    }
    return g_strdup("");
}

static S3Rule *read_rule(const XmlElement *element, S3TargetKind kind) {
    g_autoptr(GStrvBuilder) events = g_strv_builder_new();
    XML_FOR_EACH (event, element, "Event") {
        g_strv_builder_add(events, xml_text(event, NULL));
    }
    S3Rule *rule = g_new(S3Rule, 1);
    *rule = (S3Rule){.id = xml_copy_text(element, "Id"),
                     .kind = kind,
                     .target = xml_copy_text(element, KINDS[kind].target),
                     .events = g_strv_builder_end(events),
                     .prefix = read_filter(element, "prefix"),
                     .suffix = read_filter(element, "suffix")};
    return rule;
}

S3Notifications *s3_get_notifications(AwsClient *client, const char *bucket,
                                      GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) query = pairs_of("notification", "", NULL);
    AwsCall call = {.service = AWS_S3,
                    .operation = "GetBucketNotification",
                    .method = "GET",
                    .bucket = bucket,
                    .query = query,
                    .pace = AWS_PACE_QUICK,
                    .harmless = true};
    g_autoptr(AwsReply) reply = aws_call(client, &call, cancellable, error);
    if (reply == NULL) {
        return NULL;
    }
    /* moto says "no rules" with an empty reply. Nothing else may pass for that, or the rules that
     * are there would be overwritten. */
    g_autoptr(GBytes) none = bytes_take_text(g_strdup("<NotificationConfiguration/>"));
    g_autoptr(XmlTree) document =
        xml_parse(g_bytes_get_size(reply->body) > 0 ? reply->body : none, NULL);
    if (!text_equal(xml_name(document), "NotificationConfiguration")) {
        fail(error, ERROR_RETRY,
             "s3:GetBucketNotification on s3://%s: the reply is not a list of rules", bucket);
        return NULL;
    }
    S3Notifications *notifications = s3_notifications_read(g_steal_pointer(&document));
    /* An endpoint of one's own may still lead to AWS, as a private link does. */
    const char *server = pairs_get(http_headers(reply->http), "server");
    notifications->literal = aws_client_settings(client)->endpoints[AWS_S3] &&
                             !(server && g_str_has_prefix(server, "AmazonS3"));
    return notifications;
}

S3Notifications *s3_notifications_read(XmlTree *document) {
    S3Notifications *notifications = g_new0(S3Notifications, 1);
    notifications->document = document;
    notifications->rules = g_ptr_array_new_with_free_func((GDestroyNotify)s3_rule_free);
    notifications->event_bridge = xml_find(notifications->document, "EventBridgeConfiguration");
    for (S3TargetKind kind = 0; kind < G_N_ELEMENTS(KINDS); kind++) {
        XML_FOR_EACH (element, notifications->document, KINDS[kind].element) {
            g_ptr_array_add(notifications->rules, read_rule(element, kind));
        }
    }
    return notifications;
}

void s3_notifications_free(S3Notifications *notifications) {
    if (notifications) {
        g_ptr_array_unref(notifications->rules);
        xml_free(notifications->document);
        g_free(notifications);
    }
}

static void append_filter(GString *xml, const char *name, const char *value) {
    if (*value) {
        g_string_append(xml, "<FilterRule>");
        xml_append_element(xml, "Name", name);
        xml_append_element(xml, "Value", value);
        g_string_append(xml, "</FilterRule>");
    }
}

static void append_rule(GString *xml, const S3Rule *rule) {
    g_string_append_printf(xml, "<%s>", KINDS[rule->kind].element);
    xml_append_element(xml, "Id", rule->id);
    xml_append_element(xml, KINDS[rule->kind].target, rule->target);
    for (char **event = rule->events; *event; event++) {
        xml_append_element(xml, "Event", *event);
    }
    if (*rule->prefix || *rule->suffix) {
        g_string_append(xml, "<Filter><S3Key>");
        append_filter(xml, "prefix", rule->prefix);
        append_filter(xml, "suffix", rule->suffix);
        g_string_append(xml, "</S3Key></Filter>");
    }
    g_string_append_printf(xml, "</%s>", KINDS[rule->kind].element);
}

bool s3_put_notifications(AwsClient *client, const char *bucket, const S3Notifications *current,
                          const char *removed, const S3Rule *added, GCancellable *cancellable,
                          GError **error) {
    GString *xml = g_string_new(
        "<NotificationConfiguration xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
    XML_FOR_EACH (element, current->document, "*") {
        if (removed == NULL || !text_equal(xml_text(element, "Id"), removed)) {
            xml_append_tree(xml, element);
        }
    }
    if (added) {
        append_rule(xml, added);
    }
    g_string_append(xml, "</NotificationConfiguration>");
    g_autofree char *md5 = digest_md5_base64(xml->str, xml->len);
    g_autoptr(GBytes) body = g_string_free_to_bytes(xml);
    g_autoptr(Pairs) query = pairs_of("notification", "", NULL);
    g_autoptr(Pairs) headers = pairs_of("content-md5", md5, NULL);
    AwsCall call = {.service = AWS_S3,
                    .operation = "PutBucketNotification",
                    .method = "PUT",
                    .bucket = bucket,
                    .query = query,
                    .headers = headers,
                    .body = body};
    return aws_call_void(client, &call, cancellable, error);
}
