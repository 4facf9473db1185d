#include "resource_picker.h"

#include "penstock/aws/config.h"
#include "penstock/service/connections.h"
#include "penstock/steps/resource.h"

enum {
    MOST_COMPLETIONS = 200
};

typedef struct {
    Form *form;
    const Field *field;
} Target;

typedef struct {
    Session *session;
    FieldType type;
} Query;

bool resource_picker_serves(const Field *field) {
    return field->type == FIELD_REGION || field->type == FIELD_CONNECTION ||
           field->type == FIELD_BUCKET || field->type == FIELD_QUEUE || field->type == FIELD_TOPIC;
}

static void chosen(void *state, const char *name, G_GNUC_UNUSED bool listed) {
    Target *target = state;
    form_set(target->form, target->field->name, name);
}

static void open_picker(Form *form, const Field *field, PickerSetup setup) {
    Target *target = g_memdup2(&(Target){form, field}, sizeof *target);
    setup.title = field->label;
    setup.current = pairs_get(form_values(form), field->name);
    setup.free_text = true;
    setup.chosen = chosen;
    setup.state = target;
    screen_keep(picker_open(&setup), target, g_free);
}

void field_picker_open(Form *form, const Field *field, const Pairs *items) {
    open_picker(form, field, (PickerSetup){.items = items});
}

static Pairs *load_resources(void *data, GCancellable *cancellable, GError **error) {
    const Query *query = data;
    return resource_list(query->session, query->type, cancellable, error);
}

static void query_free(void *data) {
    session_unref(((Query *)data)->session);
    g_free(data);
}

void resource_picker_open(Form *form, const Field *field, Session *session) {
    g_autoptr(Pairs) items = pairs_new();
    PickerSetup setup = {.items = items};
    if (field->type == FIELD_REGION) {
        for (const AwsRegion *region = aws_regions; region->code; region++) {
            pairs_add(items, region->code, region->place);
        }
    } else if (field->type == FIELD_CONNECTION) {
        g_auto(GStrv) names = connections_names();
        for (char **name = names; *name; name++) {
            pairs_add(items, *name, "");
        }
    } else if (session) {
        setup.load = load_resources;
        setup.data = g_memdup2(&(Query){session_ref(session), field->type}, sizeof(Query));
        setup.free = query_free;
    }
    open_picker(form, field, setup);
}

GStrv complete_path(G_GNUC_UNUSED void *state, const char *before, size_t *start) {
    const char *slash = strrchr(before, '/');
    *start = slash ? (size_t)(slash + 1 - before) : 0;
    g_autofree char *typed = g_strndup(before, *start);
    g_autofree char *folder = aws_config_path(typed);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    g_autoptr(Pairs) found = pairs_new();
    for (const char *name;
         entries && found->count < MOST_COMPLETIONS && (name = g_dir_read_name(entries));) {
        if ((*name != '.' || before[*start] == '.') && strcasestr(name, before + *start)) {
            g_autofree char *path = g_build_filename(folder, name, NULL);
            pairs_add(found, name, g_file_test(path, G_FILE_TEST_IS_DIR) ? "/" : "");
        }
    }
    pairs_sort(found);
    GStrv names = g_new0(char *, found->count + 1);
    for (size_t i = 0; i < found->count; i++) {
        names[i] = g_strconcat(found->items[i].name, found->items[i].value, NULL);
    }
    return names;
}
