/* JSON, and the small languages that are run against a message. */
#include "fuzz.h"

#include "penstock/aws/filter_policy.h"
#include "penstock/aws/s3_event.h"
#include "penstock/data/condition.h"
#include "penstock/data/data_type.h"
#include "penstock/data/json_path.h"
#include "penstock/data/template.h"
#include "penstock/service/policy.h"

/* The first half of a sample is the program, and the second a body, whose members also serve as
 * headers. */
typedef struct {
    GStrv halves;
    const char *program;
    GBytes *body;
    Json *record;
    Pairs *variables;
    Scope scope;
} Trial;

static const Json *get_header(void *trial, const char *name) {
    return json_get(((Trial *)trial)->record, name);
}

static const Json *get_record(void *trial, G_GNUC_UNUSED GError **error) {
    return ((Trial *)trial)->record;
}

static GBytes *get_bytes(void *trial, G_GNUC_UNUSED GError **error) {
    return ((Trial *)trial)->body;
}

static Trial *trial_new(const Sample *sample) {
    Trial *trial = g_new(Trial, 1);
    GStrv halves = sample_halves(sample);
    *trial = (Trial){halves,
                     halves[0],
                     bytes_take_text(g_strdup(halves[1])),
                     json_parse(halves[1], -1, NULL),
                     pairs_of("stage", "prod", "limit", "100", NULL),
                     {trial, .header = get_header, .record = get_record, .bytes = get_bytes}};
    return trial;
}

static void trial_free(Trial *trial) {
    g_strfreev(trial->halves);
    g_bytes_unref(trial->body);
    json_free(trial->record);
    pairs_free(trial->variables);
    g_free(trial);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

static void require_printable(const Json *value) {
    g_autofree char *compact = json_print(value);
    g_autofree char *pretty = json_print_pretty(value);
    g_autoptr(Json) again = json_parse(pretty, -1, NULL);
    REQUIRE(again);
    g_autofree char *compact_again = json_print(again);
    REQUIRE(g_str_equal(compact, compact_again));
}

static void fuzz_json(const Sample *sample) {
    GError *error = NULL;
    g_autoptr(Json) value = json_parse_bytes(sample->bytes, &error);
    if (succeeded(value, &error)) {
        require_printable(value);
        g_autoptr(Json) copy = json_copy(value);
        REQUIRE(json_equal(value, copy));
    }
}

static void fuzz_path(const Sample *sample) {
    g_autoptr(Trial) trial = trial_new(sample);
    GError *error = NULL;
    g_autoptr(JsonPath) path = json_path_compile(trial->program, &error);
    if (succeeded(path, &error)) {
        g_autoptr(GPtrArray) matches = json_path_try_select(path, trial->record, &error);
        REQUIRE(!succeeded(matches, &error) || matches->len < 2 || !json_path_is_singular(path));
    }
}

static void fuzz_condition(const Sample *sample) {
    g_autoptr(Trial) trial = trial_new(sample);
    GError *error = NULL;
    g_autoptr(Condition) condition = condition_compile(trial->program, trial->variables, &error);
    bool matches = false;
    if (succeeded(condition, &error)) {
        succeeded(condition_test(condition, &trial->scope, &matches, &error), &error);
    }
}

static void fuzz_template(const Sample *sample) {
    g_autoptr(Trial) trial = trial_new(sample);
    GError *error = NULL;
    g_autoptr(Template) template = template_compile(trial->program, trial->variables, &error);
    if (succeeded(template, &error)) {
        g_autofree char *text = template_render(template, &trial->scope, &error);
        succeeded(text, &error);
        g_autoptr(Json) value = template_evaluate(template, &trial->scope, &error);
        if (succeeded(value, &error)) {
            require_printable(value);
        }
    }
}

/* As each kind of type in turn. */
static void fuzz_schema(const Sample *sample) {
    g_autoptr(Trial) trial = trial_new(sample);
    g_autoptr(Json) parsed = json_parse(trial->program, -1, NULL);
    /* Any other text would be taken for the name of a file. */
    bool xml = *trial->program == '<';
    if (!xml && json_type(parsed) != JSON_OBJECT) {
        return;
    }
    for (const char *const *kind = data_type_kinds; *kind; kind++) {
        g_autoptr(Json) types = json_new_object();
        json_add(json_add(types, "order", json_new_object()), *kind,
                 xml ? json_new_string(trial->program) : json_copy(parsed));
        GError *error = NULL;
        g_autoptr(DataType) type = data_type_new(types, "order", g_get_tmp_dir(), &error);
        if (succeeded(type, &error)) {
            g_ptr_array_unref(data_type_fields(type));
            succeeded(data_type_validate(type, &trial->scope, &error), &error);
        }
    }
}

static void fuzz_filter_policy(const Sample *sample) {
    g_autoptr(Trial) trial = trial_new(sample);
    g_autoptr(Attributes) attributes = attributes_new();
    JSON_FOR_EACH (member, json_type(trial->record) == JSON_OBJECT ? trial->record : NULL) {
        g_autofree char *text = json_to_text(member);
        const char *type = json_type(member) == JSON_ARRAY ? "String.Array" : "String";
        attributes_add(attributes, json_name(member), json_number(member) ? "Number" : type, text);
    }
    const char *const scopes[] = {"MessageAttributes", "MessageBody"};
    for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++) {
        GError *error = NULL;
        g_autoptr(FilterPolicy) policy = filter_policy_compile(trial->program, scopes[i], &error);
        g_autofree char *reason = NULL;
        if (succeeded(policy, &error)) {
            REQUIRE(filter_policy_matches(policy, trial->halves[1], attributes, &reason) || reason);
        }
    }
}

static void fuzz_access_policy(const Sample *sample) {
    Delivery delivery = {"arn:aws:sns:eu-west-1:111122223333:events", "111122223333",
                         "arn:aws:sqs:eu-west-1:111122223333:orders"};
    g_autofree char *reason = NULL;
    policy_judge(sample->text, &delivery, &reason);
    GError *error = NULL;
    g_autofree char *widened = policy_with_delivery(sample->text, &delivery, &error);
    if (succeeded(widened, &error)) {
        PolicyVerdict verdict = policy_judge(widened, &delivery, NULL);
        REQUIRE(verdict == POLICY_ALLOWS || verdict == POLICY_UNKNOWN);
    }
}

static void fuzz_event(const Sample *sample) {
    g_autoptr(Json) document = json_parse_bytes(sample->bytes, NULL);
    GError *error = NULL;
    g_autoptr(S3Event) event = s3_event_parse(document, &error);
    guint count = succeeded(event, &error) ? event->records->len : 0;
    for (guint i = 0; i < count; i++) {
        const S3EventRecord *record = &g_array_index(event->records, S3EventRecord, i);
        REQUIRE(record->name && record->bucket && record->key);
        g_autofree char *encoded = s3_event_encode_key(record->key);
        g_autofree char *decoded = s3_event_decode_key(encoded);
        REQUIRE(g_strcmp0(decoded, record->key) == 0);
    }
}

const Target language_targets[] = {
    {"json", fuzz_json},
    {"path", fuzz_path},
    {"condition", fuzz_condition},
    {"template", fuzz_template},
    {"schema", fuzz_schema},
    {"filter-policy", fuzz_filter_policy},
    {"access-policy", fuzz_access_policy},
    {"event", fuzz_event},
    {0},
};
