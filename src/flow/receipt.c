#include "penstock/flow/run.h"

#include "penstock/base/text.h"

bool receipt_is_clean(const Receipt *receipt) {
    return receipt->tally.failed == 0 && !receipt->unfinished;
}

char *receipt_summary(const Receipt *receipt) {
    g_autofree char *received = text_count(receipt->tally.received);
    g_autofree char *delivered = text_count(receipt->tally.delivered);
    g_autofree char *filtered = text_count(receipt->tally.filtered);
    g_autofree char *failed = text_count(receipt->tally.failed);
    g_autofree char *released = text_count(receipt->tally.released);
    return g_strdup_printf("%s received = %s delivered + %s filtered + %s failed + %s released",
                           received, delivered, filtered, failed, released);
}

Json *receipt_to_json(const Receipt *receipt) {
    Json *json = json_new_object();
    g_autofree char *started = text_iso_time(receipt->started);
    json_add_integer(json, "version", 1);
    json_add_string(json, "event", "receipt");
    json_add_string(json, "flow", receipt->flow);
    json_add_string(json, "started", started);
    json_add_integer(json, "elapsed_ms", receipt->elapsed_ms);
    json_add_boolean(json, "rehearsal", receipt->rehearsal);
    json_add_integer(json, "received", receipt->tally.received);
    json_add_integer(json, "delivered", receipt->tally.delivered);
    json_add_integer(json, "filtered", receipt->tally.filtered);
    json_add_integer(json, "failed", receipt->tally.failed);
    json_add_integer(json, "released", receipt->tally.released);
    json_add_boolean(json, "clean", receipt_is_clean(receipt));
    Json *remarks = json_add(json, "remarks", json_new_array());
    for (guint i = 0; i < receipt->remarks->len; i++) {
        json_append(remarks, json_new_string(receipt->remarks->pdata[i]));
    }
    return json;
}
