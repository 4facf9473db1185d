/* The checklist, and the order of its checks. */
#include "validate_checks.h"

typedef struct {
    const char *name;
    const char *title;
    void (*run)(Validation *validation, Check *check);
    bool vital; /* if it fails, the later checks of AWS could only fail the same way */
} CheckKind;

static const CheckKind aws_checks[] = {
    {"reach", "Reach", check_reach, true},
    {"clock", "Clock", check_clock, false},
    {"credentials", "Credentials", check_credentials, true},
    {"identity", "Identity", check_identity, true},
    {"s3", "S3", check_s3, false},
    {"sqs", "SQS", check_sqs, false},
    {"sns", "SNS", check_sns, false},
};
static const CheckKind kafka_check = {"kafka", "Kafka", check_kafka, false};

const char *check_state_name(CheckState state) {
    static const char *const names[] = {"waiting", "running",  "ok",
                                        "warning", "untested", "failed"};
    return names[state];
}

void check_conclude(Check *check, CheckState state, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(check->detail);
    check->detail = detail;
    check->state = state;
}

void check_advise(Check *check, const char *cause, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_free(check->fix);
    check->fix = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    check->cause = cause;
}

char *check_describe(const Check *check) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%-9s %-12s %s%s%s", check_state_name(check->state), check->title,
                    check->cause ? check->cause : "", check->cause ? ": " : "", check->detail);
    if (check->fix) {
        g_string_append_printf(text, "\n%-22s Fix: %s", "", check->fix);
    }
    return g_string_free(text, FALSE);
}

Checklist *checklist_copy(const Checklist *checklist) {
    Checklist *copy = g_memdup2(checklist, sizeof *checklist);
    for (Check *check = copy->checks; check < copy->checks + copy->count; check++) {
        check->detail = g_strdup(check->detail);
        check->fix = g_strdup(check->fix);
    }
    return copy;
}

void checklist_free(Checklist *checklist) {
    for (size_t i = 0; checklist && i < checklist->count; i++) {
        g_free(checklist->checks[i].detail);
        g_free(checklist->checks[i].fix);
    }
    g_free(checklist);
}

const Check *checklist_failure(const Checklist *checklist) {
    for (size_t i = 0; i < checklist->count; i++) {
        if (checklist->checks[i].state == CHECK_FAILED) {
            return &checklist->checks[i];
        }
    }
    return NULL;
}

char *checklist_summary(const Checklist *checklist) {
    const Check *failure = checklist_failure(checklist);
    if (failure) {
        return g_strdup_printf("The connection does not work: %s.", failure->cause);
    }
    GString *text = g_string_new("The connection works. Untested: ");
    for (size_t i = 0; i < checklist->count; i++) {
        if (checklist->checks[i].state == CHECK_UNTESTED) {
            g_string_append_printf(text, "%s, ", checklist->checks[i].title);
        }
    }
    return g_string_free(g_string_append(text, "reading data and making changes."), FALSE);
}

static size_t plan(const Connection *connection, const CheckKind **kinds, Checklist *checklist) {
    size_t count = 0;
    for (; connection->type != CONNECTION_KAFKA && count < G_N_ELEMENTS(aws_checks); count++) {
        kinds[count] = &aws_checks[count];
    }
    if (connection->type != CONNECTION_AWS) {
        kinds[count++] = &kafka_check;
    }
    for (size_t i = 0; i < count; i++) {
        checklist->checks[i] = (Check){.name = kinds[i]->name, .title = kinds[i]->title};
    }
    return checklist->count = count;
}

/* Any web server passes the first checks, and leaves the others untested. */
static void demand_some_proof(const Validation *validation) {
    Checklist *checklist = validation->checklist;
    if (validation->connection->type != CONNECTION_KAFKA && !validation->keys_accepted &&
        checklist_failure(checklist) == NULL) {
        Check *check = &checklist->checks[checklist->count++];
        *check = (Check){.name = "services", .title = "Services"};
        check_conclude(check, CHECK_FAILED, "nothing answers as S3, SQS or SNS would");
        check_advise(check, "wrong endpoint",
                     "Check the endpoint: it must be the API's address, not a web console's.");
    }
}

Checklist *validate_session(Session *session, ChecklistChanged changed, void *data,
                            GCancellable *cancellable, GError **error) {
    g_autoptr(Checklist) checklist = g_new0(Checklist, 1);
    Validation validation = {.session = session,
                             .connection = session_connection(session),
                             .client = session_client(session),
                             .cancellable = cancellable,
                             .checklist = checklist};
    const CheckKind *kinds[MOST_CHECKS];
    size_t count = plan(validation.connection, kinds, checklist);
    bool hopeless = false;
    for (size_t i = 0; i < count; i++) {
        Check *check = &checklist->checks[i];
        if (hopeless && kinds[i] != &kafka_check) {
            check_conclude(check, CHECK_UNTESTED, "not tried");
            continue;
        }
        check->state = CHECK_RUNNING;
        if (changed) {
            changed(checklist, data);
        }
        kinds[i]->run(&validation, check);
        if (g_cancellable_set_error_if_cancelled(cancellable, error)) {
            return NULL;
        }
        hopeless = kinds[i]->vital && check->state == CHECK_FAILED;
    }
    demand_some_proof(&validation);
    return g_steal_pointer(&checklist);
}
