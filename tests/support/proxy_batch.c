#include "proxy_batch.h"

#include "penstock/aws/sigv4.h"
#include "penstock/data/json.h"
#include "penstock/sandbox/wire.h"

#define MEMBERS "PublishBatchRequestEntries.member."

static void forward_instead(const MockRequest *request, MockReply *reply, const Server *backend,
                            const char *service, char *text) {
    g_autoptr(GBytes) body = bytes_take_text(text);
    g_autoptr(Pairs) headers = pairs_of("host", pairs_get(request->headers, "host"), "content-type",
                                        pairs_get(request->headers, "content-type"), "x-amz-target",
                                        pairs_get(request->headers, "x-amz-target"), NULL);
    g_autoptr(Credentials) keys =
        credentials_new(backend->access_key, backend->secret_key, NULL, 0);
    HexDigest hash = digest_sha256_hex(text, strlen(text));
    sigv4_sign(&(SigningRequest){"POST", "/", NULL, headers, hash.text, backend->region, service,
                                 time(NULL)},
               keys);
    MockRequest changed = *request;
    changed.headers = headers;
    changed.body = body;
    mock_forward(&changed, reply, backend->endpoint);
}

static void fail_sqs_entry(const MockRequest *request, MockReply *reply, const Server *backend,
                           GRand *random) {
    g_autoptr(Json) batch = json_parse_bytes(request->body, NULL);
    Json *entries = json_get(batch, "Entries");
    size_t chosen = g_rand_int(random) % MAX(json_length(entries), 1);
    g_autoptr(Json) victim = json_detach(entries, json_at(entries, chosen));
    mock_reply(reply, 200, "{}");
    if (json_first(entries)) {
        forward_instead(request, reply, backend, "sqs", json_print(batch));
    }
    g_autoptr(Json) result = json_parse(reply->body->str, -1, NULL);
    if (reply->status != 200 || result == NULL) {
        return;
    }
    Json *failed = json_get(result, "Failed");
    Json *failure = json_append(failed ? failed : json_add(result, "Failed", json_new_array()),
                                json_new_object());
    json_add_string(failure, "Id", json_get_string(victim, "Id"));
    json_add_boolean(failure, "SenderFault", false);
    json_add_string(failure, "Code", "InternalError");
    json_append_compact(g_string_truncate(reply->body, 0), result);
}

/* The entry that a parameter belongs to, or 0; `rest` gets what follows the number. */
static gint64 member_number(const char *name, char **rest) {
    return g_str_has_prefix(name, MEMBERS) ? g_ascii_strtoll(name + strlen(MEMBERS), rest, 10) : 0;
}

static void add_sns_failure(MockReply *reply, const char *id) {
    g_autoptr(GBytes) bytes = g_bytes_new(reply->body->str, reply->body->len);
    g_autoptr(XmlTree) tree = xml_parse(bytes, NULL);
    GString *out =
        g_string_assign(reply->body, "<PublishBatchResponse><PublishBatchResult><Successful>");
    XML_FOR_EACH (member, xml_find(tree, "PublishBatchResult/Successful"), "member") {
        xml_append_tree(out, member);
    }
    g_string_append(out, "</Successful><Failed>");
    XML_FOR_EACH (member, xml_find(tree, "PublishBatchResult/Failed"), "member") {
        xml_append_tree(out, member);
    }
    xml_append_element(g_string_append(out, "<member>"), "Id", id);
    g_string_append(out, "<Code>InternalError</Code><SenderFault>false</SenderFault></member>"
                         "</Failed></PublishBatchResult></PublishBatchResponse>");
}

static void fail_sns_entry(const MockRequest *request, MockReply *reply, const Server *backend,
                           GRand *random) {
    g_autoptr(Pairs) form = wire_parse_form(request->text);
    gint64 count = 1;
    PAIRS_FOR_EACH (pair, form) {
        count = MAX(count, member_number(pair->name, NULL));
    }
    gint64 chosen = 1 + g_rand_int(random) % count;
    const char *id = NULL;
    g_autoptr(Pairs) kept = pairs_new();
    PAIRS_FOR_EACH (pair, form) {
        char *rest = NULL;
        gint64 number = member_number(pair->name, &rest);
        if (number == chosen) {
            id = text_equal(rest, ".Id") ? pair->value : id;
            continue;
        }
        g_autofree char *name = number > chosen
                                    ? g_strdup_printf(MEMBERS "%d%s", (int)number - 1, rest)
                                    : g_strdup(pair->name);
        pairs_add(kept, name, pair->value);
    }
    if (count > 1) {
        forward_instead(request, reply, backend, "sns", sigv4_encode_query(kept));
    }
    if (reply->status == 200) {
        add_sns_failure(reply, id);
    }
}

void forward_part_of_batch(const MockRequest *request, MockReply *reply, const Server *backend,
                           GRand *random) {
    (wire_sqs_operation(request->headers) ? fail_sqs_entry : fail_sns_entry)(request, reply,
                                                                             backend, random);
}
