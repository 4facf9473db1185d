#include "case_run.h"

#include "penstock/base/text.h"
#include "penstock/flow/comparison.h"
#include "penstock/flow/saved.h"

enum {
    LARGEST_CASES_FILE = 64 * 1024 * 1024
};

char *flow_cases_path(const char *flow_path) {
    size_t length =
        strlen(flow_path) - (g_str_has_suffix(flow_path, ".json") ? strlen(".json") : 0);
    return g_strdup_printf("%.*s.cases", (int)length, flow_path);
}

static bool check_shape(const Json *file, GError **error) {
    gint64 version = json_integer(json_get(file, "version"), 0);
    if (version > CASES_VERSION) {
        return fail(error, ERROR_USAGE, "it is version %" G_GINT64_FORMAT ", from a newer Penstock",
                    version);
    }
    if (version < 1 || json_type(json_get(file, "cases")) != JSON_ARRAY) {
        return fail(error, ERROR_USAGE, "it is not a file of test cases");
    }
    JSON_FOR_EACH (saved, json_get(file, "cases")) {
        if (!json_get_string(saved, "name") || json_type(json_get(saved, "input")) != JSON_OBJECT ||
            json_type(json_get(saved, "outputs")) != JSON_ARRAY) {
            return fail(error, ERROR_USAGE, "each case needs a name, an input and outputs");
        }
    }
    return true;
}

/* A flow with no such file has no cases. */
static Json *load(const char *flow_path, GError **error) {
    g_autofree char *path = flow_cases_path(flow_path);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        Json *empty = json_new_object();
        json_add_integer(empty, "version", CASES_VERSION);
        json_add(empty, "cases", json_new_array());
        return empty;
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(Reader) reader = reader_new_file(path, &cause);
    g_autoptr(GBytes) bytes =
        reader ? reader_read_all(reader, LARGEST_CASES_FILE, NULL, &cause) : NULL;
    g_autoptr(Json) file = bytes ? json_parse_bytes(bytes, &cause) : NULL;
    if (file == NULL || !check_shape(file, &cause)) {
        fail(error, ERROR_USAGE, "%s: %s", path, cause->message);
        return NULL;
    }
    return g_steal_pointer(&file);
}

static bool store(const char *flow_path, const Json *file, GError **error) {
    g_autofree char *path = flow_cases_path(flow_path);
    g_autofree char *text = json_print_pretty(file);
    if (strlen(text) >= LARGEST_CASES_FILE) {
        return fail(error, ERROR_INVALID, "%s would pass 64 MiB; use a smaller input", path);
    }
    return saved_flow_write(path, file, error);
}

static Json *find(const Json *file, const char *name) {
    JSON_FOR_EACH (saved, json_get(file, "cases")) {
        if (g_str_equal(json_get_string(saved, "name"), name)) {
            return saved;
        }
    }
    return NULL;
}

Pairs *flow_cases_list(const char *flow_path, GError **error) {
    g_autoptr(Json) file = load(flow_path, error);
    Pairs *list = file ? pairs_new() : NULL;
    JSON_FOR_EACH (saved, json_get(file, "cases")) {
        g_autofree char *count =
            text_plural((gint64)json_length(json_get(saved, "outputs")), "output");
        pairs_add_printf(list, json_get_string(saved, "name"), "A test case with %s", count);
    }
    return list;
}

Message *flow_case_input(const char *flow_path, const char *name, GError **error) {
    g_autoptr(Json) file = load(flow_path, error);
    if (file && find(file, name) == NULL) {
        fail(error, ERROR_MISSING, "there is no case named '%s'", name);
        return NULL;
    }
    return file ? message_from_json(json_get(find(file, name), "input"), error) : NULL;
}

static Json *make_case(const CaseFlow *flow, const char *name, const Message *input,
                       GCancellable *cancellable, GError **error) {
    g_autoptr(Json) message = case_message(input, error);
    g_autoptr(Json) fetched = message ? case_record_fetches(flow, input, cancellable, error) : NULL;
    if (fetched == NULL) {
        return NULL;
    }
    g_autoptr(Json) saved = json_new_object();
    json_add_string(saved, "name", name);
    json_add_integer(saved, "time", g_get_real_time() / G_USEC_PER_SEC);
    json_add(saved, "input", g_steal_pointer(&message));
    if (json_length(fetched) > 0) {
        json_add(saved, "fetched", g_steal_pointer(&fetched));
    }
    /* The outputs come from the replay itself, so that nothing that only a server knows is in them.
     */
    Json *outputs = case_outputs(flow, saved, cancellable, error);
    return outputs && json_add(saved, "outputs", outputs) ? g_steal_pointer(&saved) : NULL;
}

gint64 flow_case_save(const CaseFlow *flow, const char *name, const Message *input,
                      GCancellable *cancellable, GError **error) {
    g_autoptr(Json) saved = make_case(flow, name, input, cancellable, error);
    g_autoptr(Json) file = saved ? load(flow->context.path, error) : NULL;
    if (file == NULL) {
        return -1;
    }
    gint64 count = (gint64)json_length(json_get(saved, "outputs"));
    json_free(json_detach(json_get(file, "cases"), find(file, name)));
    json_append(json_get(file, "cases"), g_steal_pointer(&saved));
    return store(flow->context.path, file, error) ? count : -1;
}

static void result_free(void *data) {
    CaseResult *result = data;
    g_free(result->name);
    json_free(result->expected);
    json_free(result->actual);
    g_free(result);
}

GPtrArray *flow_cases_replay(const CaseFlow *flow, bool accept, GCancellable *cancellable,
                             GError **error) {
    g_autoptr(Json) file = load(flow->context.path, error);
    g_autoptr(GPtrArray) results = file ? g_ptr_array_new_with_free_func(result_free) : NULL;
    bool differs = false;
    JSON_FOR_EACH (saved, json_get(file, "cases")) {
        Json *actual = case_outputs(flow, saved, cancellable, error);
        if (actual == NULL) {
            fail_within(error, "the case '%s'", json_get_string(saved, "name"));
            return NULL;
        }
        const Json *expected = json_get(saved, "outputs");
        CaseResult result = {g_strdup(json_get_string(saved, "name")), json_copy(expected), actual,
                             values_are_identical(expected, actual)};
        g_ptr_array_add(results, g_memdup2(&result, sizeof result));
        differs |= !result.passed;
        json_set(saved, "outputs", json_copy(actual));
    }
    return accept && differs && !store(flow->context.path, file, error) ? NULL
                                                                        : g_steal_pointer(&results);
}
