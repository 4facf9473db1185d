/* Every kind of source and destination, for trial.h. */
#include "queue_contents.h"
#include "trial.h"

#include "penstock/service/archive.h"

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#define DECODE "{'type':'decode','format':'lines'},"
#define FETCH "{'type':'s3.event','fetch':true},"

enum {
    ROWS_IN_A_FILE = 10,
    KAFKA_PRODUCE_REQUEST = 0
};

static const char *name_for(const Trial *trial, Whereabouts where) {
    bool fifo = trial->ends[where]->ordered;
    return format_text("%s-%s%s", trial->name, where == AT_SOURCE ? "from" : "to",
                       fifo ? ".fifo" : "");
}

static const char *new_queue(const Trial *trial, Whereabouts where) {
    return make_queue(trial->server, name_for(trial, where),
                      ARGUMENTS("VisibilityTimeout", format_text("%d", TRIAL_VISIBILITY_SECONDS)));
}

static void send_records(const Trial *trial, int first, int count) {
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Attributes) attributes = attributes_new();
    attributes_add(attributes, "seal", "Binary.test", "AAH/");
    Outgoing batch[AWS_BATCH_ENTRIES];
    for (int i = 0; i < count; i++) {
        char *body = account_record(first + i);
        char *group = g_strdup_printf("g%d", (first + i) % TRIAL_GROUPS);
        char *id = g_strdup_printf("%d", first + i);
        g_ptr_array_add(texts, body);
        g_ptr_array_add(texts, group);
        g_ptr_array_add(texts, id);
        bool fifo = sqs_is_fifo(trial->queue);
        batch[i] = (Outgoing){body, strlen(body), attributes, .group = fifo ? group : NULL,
                              .deduplication = fifo ? id : NULL};
    }
    EntryResult results[AWS_BATCH_ENTRIES] = {0};
    MUST(sqs_send_batch(trial->server->client, trial->queue, batch, count, results, NULL, &must));
    entry_results_clear(results, count);
}

static void prepare_polled_queue(Trial *trial, Whereabouts where) {
    trial->place[where] = trial->queue = new_queue(trial, where);
    for (int sent = 0; sent < trial->count; sent += AWS_BATCH_ENTRIES) {
        send_records(trial, sent, MIN(AWS_BATCH_ENTRIES, trial->count - sent));
    }
    trial->source = format_text("{'type':'sqs.poll','queue':'%s'}", trial->queue);
}

static void prepare_receive_step(Trial *trial, Whereabouts where) {
    prepare_polled_queue(trial, where);
    trial->source = format_text("{'type':'timer','every':'1ms','count':%d}", trial->count);
    trial->first_steps =
        format_text("{'type':'sqs.receive','queue':'%s','wait':'0s'},", trial->queue);
    trial->last_steps = format_text(",{'type':'sqs.delete','queue':'%s'}", trial->queue);
}

static void prepare_queue(Trial *trial, Whereabouts where) {
    trial->place[where] = new_queue(trial, where);
    trial->destination = format_text("{'type':'sqs.send','queue':'%s'}", trial->place[where]);
}

static void prepare_topic(Trial *trial, Whereabouts where) {
    const char *name = name_for(trial, where);
    trial->place[where] = new_queue(trial, where);
    penstock_ok("topic", "create", name);
    penstock_ok("topic", "subscribe", name, name, "--raw");
    trial->destination = format_text("{'type':'sns.publish','topic':'%s'}", name);
}

static void note_message(Trial *trial, Whereabouts where, const SqsMessage *message) {
    account_note(trial->account, where, g_bytes_get_data(message->body, NULL));
    if (trial->ends[AT_SOURCE]->prepare == prepare_polled_queue) {
        const Attribute *seal = attributes_find(message->attributes, "seal");
        assert_true(seal && text_equal(seal->type, "Binary.test") &&
                    text_equal(seal->value, "AAH/"));
    }
}

static void collect_queue(Trial *trial, Whereabouts where) {
    /* A long poll outlives its program inside the proxy, and may yet hide some messages. */
    while (queue_depth(trial->server, trial->place[where]) > 0) {
        trial_pass_time();
        g_autoptr(GPtrArray) messages = empty_queue(trial->server, trial->place[where]);
        for (guint i = 0; i < messages->len; i++) {
            note_message(trial, where, messages->pdata[i]);
        }
    }
}

static Shelf new_shelf(Trial *trial, Whereabouts where) {
    Shelf shelf = shelf_new(trial->server);
    trial->place[where] = shelf.bucket;
    return shelf;
}

static void fill_shelf(Trial *trial, Shelf shelf, int rows) {
    for (int first = 0; first < trial->count; first += rows) {
        g_autofree char *lines = account_lines(first, MIN(rows, trial->count - first));
        shelf_put(shelf, format_text("%d.txt", first), lines);
    }
    trial->first_steps = DECODE;
}

static void prepare_polled_bucket(Trial *trial, Whereabouts where) {
    fill_shelf(trial, new_shelf(trial, where), ROWS_IN_A_FILE);
    trial->source = format_text("{'type':'s3.poll','bucket':'%s','delete':%s}", trial->place[where],
                                trial->ends[where]->keeps ? "false" : "true");
}

static void prepare_object(Trial *trial, Whereabouts where) {
    fill_shelf(trial, new_shelf(trial, where), trial->count);
    trial->source =
        format_text("{'type':'s3.get','bucket':'%s','key':'0.txt'}", trial->place[where]);
}

static void prepare_replay(Trial *trial, Whereabouts where) {
    fill_shelf(trial, new_shelf(trial, where), ROWS_IN_A_FILE);
    trial->source = format_text("{'type':'s3.replay','bucket':'%s'}", trial->place[where]);
    trial->first_steps = FETCH DECODE;
}

static void prepare_events(Trial *trial, Whereabouts where) {
    Shelf shelf = new_shelf(trial, where);
    trial->queue = new_queue(trial, where);
    penstock_ok("s3", "notify", shelf_url(shelf, ""), "--queue", trial->queue, "--yes");
    g_ptr_array_unref(empty_queue(trial->server, trial->queue)); /* the test event */
    fill_shelf(trial, shelf, ROWS_IN_A_FILE);
    trial->source = format_text("{'type':'sqs.poll','queue':'%s'}", trial->queue);
    trial->first_steps = FETCH DECODE;
}

static void prepare_objects(Trial *trial, Whereabouts where) {
    trial->destination =
        format_text("{'type':'s3.put','bucket':'%s'}", new_shelf(trial, where).bucket);
}

static void prepare_gathered_objects(Trial *trial, Whereabouts where) {
    prepare_objects(trial, where);
    trial->destination =
        format_text("{'type':'encode','format':'jsonl','max_records':15},%s", trial->destination);
}

static void collect_bucket(Trial *trial, Whereabouts where) {
    Shelf shelf = {trial->server, trial->place[where]};
    g_auto(GStrv) keys = g_strsplit(shelf_keys(shelf), "|", 0);
    for (char **key = keys; *key; key++) {
        account_note(trial->account, where, shelf_get(shelf, *key));
    }
}

static void prepare_read_file(Trial *trial, Whereabouts where) {
    g_autofree char *lines = account_lines(0, trial->count);
    trial->place[where] = scratch_file(name_for(trial, where), lines);
    trial->source = format_text("{'type':'file.read','path':'%s'}", trial->place[where]);
    trial->first_steps = DECODE;
}

static void prepare_written_file(Trial *trial, Whereabouts where) {
    trial->place[where] = scratch_file(name_for(trial, where), "");
    trial->destination = format_text(
        "%s{'type':'file.write','path':'%s'}",
        trial->ends[where] == &to_export ? "{'type':'sqs.export'}," : "", trial->place[where]);
}

/* A kill can cut a write short. That line was never confirmed, so it counts for nothing. */
static GStrv whole_lines(const Trial *trial, Whereabouts where) {
    g_autoptr(GStrvBuilder) whole = g_strv_builder_new();
    const char *text = file_content(trial->place[where]);
    for (int cut = 0; *text;) {
        const char *end = strchrnul(text, '\n');
        g_autofree char *line = g_strndup(text, end - text);
        g_autoptr(Json) parsed = json_parse(line, -1, NULL);
        if (parsed || ++cut > trial->kills) {
            g_strv_builder_add(whole, line);
        }
        text = *end ? end + 1 : end;
    }
    return g_strv_builder_end(whole);
}

static void collect_file(Trial *trial, Whereabouts where) {
    g_auto(GStrv) lines = whole_lines(trial, where);
    for (char **line = lines; *line; line++) {
        account_note(trial->account, where, *line);
    }
}

static void prepare_import(Trial *trial, Whereabouts where) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int number = 0; number < trial->count; number++) {
        g_autofree char *body = account_record(number);
        g_string_append(text, "{\"version\":1,\"Body\":");
        json_append_quoted(text, body, strlen(body));
        g_string_append_printf(text, ",\"Attributes\":{\"MessageGroupId\":\"g%d\"}}\n",
                               number % TRIAL_GROUPS);
    }
    trial->place[where] = scratch_file(name_for(trial, where), text->str);
    trial->source = format_text("{'type':'sqs.import','path':'%s'}", trial->place[where]);
}

static void collect_export(Trial *trial, Whereabouts where) {
    g_auto(GStrv) lines = whole_lines(trial, where);
    for (char **line = lines; *line; line++) {
        g_autoptr(Json) record = NULL;
        MUST(record = json_parse(*line, -1, &must));
        g_autoptr(SqsMessage) message = sqs_message_from_json(record);
        note_message(trial, where, message);
    }
}

static rd_kafka_t *kafka_host;
static rd_kafka_mock_cluster_t *cluster;

static void stop_kafka(void) {
    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(kafka_host);
}

static void prepare_kafka(Trial *trial, Whereabouts where) {
#ifdef __SANITIZE_THREAD__
    skip_because("ThreadSanitizer cannot follow librdkafka's C11 threads");
#endif
    if (cluster == NULL) {
        rd_kafka_conf_t *configuration = rd_kafka_conf_new();
        rd_kafka_conf_set_log_cb(configuration, NULL);
        kafka_host = rd_kafka_new(RD_KAFKA_PRODUCER, configuration, NULL, 0);
        cluster = rd_kafka_mock_cluster_new(kafka_host, 1);
        atexit(stop_kafka);
        penstock_ok("connection", "add", "events", "--kafka-brokers",
                    rd_kafka_mock_cluster_bootstraps(cluster));
    }
    trial->place[where] = trial->name;
    rd_kafka_mock_topic_create(cluster, trial->name, 1, 1);
    trial->destination =
        format_text("{'type':'kafka.publish','connection':'events','topic':'%s'}", trial->name);
}

static void collect_kafka(Trial *trial, Whereabouts where) {
    const char *const *read_all =
        ARGUMENTS("kcat", "-C", "-e", "-q", "-X", "fetch.wait.max.ms=10", "-b",
                  rd_kafka_mock_cluster_bootstraps(cluster), "-t", trial->place[where]);
    account_note(trial->account, where, expect_status(0, run_program(read_all, NULL)).out);
}

void kafka_set_gone(bool gone) {
    (gone ? rd_kafka_mock_broker_set_down : rd_kafka_mock_broker_set_up)(cluster, 1);
}

void kafka_add_faults(void) {
    rd_kafka_mock_push_request_errors(
        cluster, KAFKA_PRODUCE_REQUEST, 4, RD_KAFKA_RESP_ERR__TRANSPORT,
        RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS, RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT,
        RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION);
}

#define END(end, ...) const End end = {.name = #end, .prepare = __VA_ARGS__}

END(from_queue, prepare_polled_queue, .collect = collect_queue);
END(from_fifo_queue, prepare_polled_queue, .collect = collect_queue, .ordered = true);
END(from_receive_step, prepare_receive_step, .collect = collect_queue);
END(from_bucket, prepare_polled_bucket, .collect = collect_bucket);
END(from_kept_bucket, prepare_polled_bucket, .collect = collect_bucket, .keeps = true);
END(from_object, prepare_object, .collect = collect_bucket, .keeps = true);
END(from_events, prepare_events, .collect = collect_bucket, .keeps = true);
END(from_replay, prepare_replay, .collect = collect_bucket, .keeps = true);
END(from_file, prepare_read_file, .collect = collect_file, .keeps = true, .ordered = true);
END(from_export, prepare_import, .collect = collect_export, .keeps = true, .ordered = true);

END(to_queue, prepare_queue, .collect = collect_queue);
END(to_fifo_queue, prepare_queue, .collect = collect_queue, .ordered = true, .merges = true);
END(to_topic, prepare_topic, .collect = collect_queue);
END(to_fifo_topic, prepare_topic, .collect = collect_queue, .ordered = true, .merges = true);
END(to_objects, prepare_objects, .collect = collect_bucket, .merges = true);
END(to_gathered_objects, prepare_gathered_objects, .collect = collect_bucket, .merges = true);
END(to_file, prepare_written_file, .collect = collect_file, .ordered = true);
END(to_export, prepare_written_file, .collect = collect_export, .ordered = true);
END(to_kafka, prepare_kafka, .collect = collect_kafka, .ordered = true);
