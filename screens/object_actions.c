/* What several screens offer to do with an object. */
#include "object_screens.h"
#include "wizard.h"

#include "penstock/service/objects.h"

typedef struct {
    Screen *screen;
    Location *object;
    gint64 number; /* the link's lifetime in milliseconds, or the copy's in days */
    char *link;
} Errand;

static Errand *errand_new(Screen *screen, const Location *object) {
    return g_memdup2(&(Errand){.screen = screen, .object = location_copy(object)}, sizeof(Errand));
}

static void errand_free(void *data) {
    Errand *errand = data;
    location_free(errand->object);
    g_free(errand->link);
    g_free(errand);
}

static void ask(Errand *errand, Prompt prompt) {
    prompt.state = errand;
    screen_keep(dialog_prompt(&prompt), errand, errand_free);
}

static void start(const Errand *asked, const TaskType *type, gint64 number) {
    Errand *errand = errand_new(NULL, asked->object);
    errand->number = number;
    task_start(asked->screen, type, errand);
}

static bool sign(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Errand *errand = data;
    errand->link = object_presign(errand->object, errand->number / 1000, cancellable, error);
    return errand->link != NULL;
}

static void show_link(G_GNUC_UNUSED void *state, void *data, const GError *error) {
    const Errand *errand = data;
    if (error) {
        dialog_error("Cannot make a link", error);
        return;
    }
    ui_copy(errand->link);
    g_autofree char *lifetime = text_duration(errand->number);
    Viewer *viewer = viewer_new();
    viewer_addf(viewer, ROLE_ACCENT, "%s\n\n", errand->link);
    viewer_addf(viewer, ROLE_MUTED,
                "Sent to the terminal's clipboard. It works for %s, or until the keys that signed "
                "it expire.\n",
                lifetime);
    dialog_view("Link", viewer);
}

static bool check_lifetime(G_GNUC_UNUSED void *state, const char *text, GError **error) {
    static const Field lifetime = {
        .type = FIELD_DURATION, .required = true, .minimum = 1000, .maximum = 7 * 86400000L};
    return field_check(&lifetime, text, error);
}

static void start_link(void *errand, const char *text) {
    static const TaskType type = {.work = sign, .done = show_link, .free = errand_free};
    gint64 milliseconds = 0;
    field_parse_duration(text, 1000, &milliseconds, NULL);
    start(errand, &type, milliseconds);
}

void object_ask_link(Screen *screen, const Location *object) {
    ask(errand_new(screen, object),
        (Prompt){.title = "Presigned link",
                 .text =
                     "Anyone who has the link can download the object. For how long (up to 7d)?",
                 .initial = "1h",
                 .check = check_lifetime,
                 .entered = start_link});
}

static bool unarchive(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable,
                      GError **error) {
    const Errand *errand = data;
    return object_unarchive(errand->object, (int)errand->number, cancellable, error);
}

static void report_unarchive(G_GNUC_UNUSED void *state, G_GNUC_UNUSED void *data,
                             const GError *error) {
    if (error) {
        dialog_error("Cannot restore it", error);
    } else {
        ui_toast(ROLE_GOOD, "S3 is restoring it, which takes hours. Its details show when it is.");
    }
}

static bool check_days(G_GNUC_UNUSED void *state, const char *text, GError **error) {
    static const Field days = {
        .type = FIELD_INTEGER, .required = true, .minimum = 1, .maximum = 30000};
    return field_check(&days, text, error);
}

static void start_unarchive(void *errand, const char *text) {
    static const TaskType type = {
        .work = unarchive, .done = report_unarchive, .free = errand_free, .parallel = true};
    start(errand, &type, g_ascii_strtoll(text, NULL, 10));
}

void object_ask_unarchive(Screen *screen, const Location *object) {
    ask(errand_new(screen, object),
        (Prompt){.title = "Restore from the archive",
                 .text = "AWS charges for the retrieval. Keep the readable copy for how many days?",
                 .initial = "7",
                 .check = check_days,
                 .entered = start_unarchive});
}

void object_start_flow(Session *session, const Location *file, const Preview *preview) {
    if (file->session) {
        flow_wizard_open_object(file->session, file->bucket, file->path, preview);
    } else {
        flow_wizard_open_local(session, file->path, preview);
    }
}
