#include "penstock/flow/deploy.h"

#include "flow_state.h"
#include "penstock/aws/s3.h"
#include "penstock/aws/sqs.h"
#include "penstock/aws/sts.h"
#include "penstock/base/text.h"

typedef struct {
    const PolicyOptions *options;
    GPtrArray *notes;
    GCancellable *cancellable;
    Pairs *accounts; /* by connection */
    Json *actions;   /* by resource */
} Builder;

static void note(Builder *builder, char *text) {
    if (g_ptr_array_find_with_equal_func(builder->notes, text, g_str_equal, NULL)) {
        g_free(text);
    } else {
        g_ptr_array_add(builder->notes, text);
    }
}

static const char *account_of(Builder *builder, Session *session) {
    const char *name = session_name(session);
    if (builder->options->account) {
        return builder->options->account;
    }
    if (pairs_get(builder->accounts, name) == NULL) {
        g_autofree char *caller =
            sts_caller_arn(session_client(session), builder->cancellable, NULL);
        g_autoptr(Arn) arn = caller ? arn_parse(caller) : NULL;
        pairs_add(builder->accounts, name, arn ? arn->account : "*");
        if (arn == NULL) {
            note(builder,
                 g_strdup_printf(
                     "the account of %s could not be asked for, so it is a *; give --account",
                     name));
        }
    }
    return pairs_get(builder->accounts, name);
}

/* A field's text, ending in "*" at the first part that varies by message. NULL when it is empty. */
static char *pattern_of(const Step *step, const char *field) {
    const char *text = step_value(step, field);
    if (text == NULL || step_template(step, field) == NULL) {
        return g_strdup(text);
    }
    const char *constant = template_constant(step_template(step, field));
    return constant ? g_strdup(constant) : g_strdup_printf("%.*s*", (int)strcspn(text, "$"), text);
}

static char *messaging_arn(Builder *builder, Session *session, const char *service,
                           const char *name) {
    if (g_str_has_prefix(name, "arn:")) {
        return g_strdup(name);
    }
    /* https://sqs.REGION.SUFFIX/ACCOUNT/NAME */
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    guint count = g_strv_length(parts);
    g_auto(GStrv) labels = g_strsplit(count >= 5 ? parts[2] : "", ".", -1);
    bool names_region = g_strv_length(labels) > 3 && g_str_equal(labels[0], "sqs");
    const char *region = names_region ? labels[1] : session_region(session);
    const char *account = count >= 5 ? parts[count - 2] : account_of(builder, session);
    return g_strjoin(":", "arn", aws_partition(region)->name, service, region, account,
                     parts[count - 1], NULL);
}

static char *key_pattern(const Step *step) {
    g_autofree char *key = pattern_of(step, "key");
    g_autofree char *folder = step_value(step, "manifest") ? NULL : pattern_of(step, "folder");
    if (key || folder == NULL) {
        return g_strdup(key ? key : "*");
    }
    bool open_ended = g_str_has_suffix(folder, "*");
    return g_strconcat(folder + strspn(folder, "/"),
                       open_ended                      ? ""
                       : g_str_has_suffix(folder, "/") ? "*"
                                                       : "/*",
                       NULL);
}

static char *resource_arn(Builder *builder, const Step *step, Session *session,
                          const Permission *permission) {
    const Field *field =
        permission->field ? fields_find(step_type(step)->fields, permission->field) : NULL;
    g_autofree char *given = field ? pattern_of(step, field->name) : NULL;
    const char *name = given || field == NULL
                           ? given
                           : connection_resource(session_connection(session), field->type);
    name = name ? name : "*";
    if (strchr(name, '*')) {
        note(builder, g_strdup_printf("%s (%s) names its resource only as it runs, so the policy "
                                      "has a * there; narrow it",
                                      step_path(step), step_name(step)));
    }
    g_autofree char *service = g_strndup(permission->action, strcspn(permission->action, ":"));
    if (!g_str_equal(service, "s3")) {
        return messaging_arn(builder, session, service, name);
    }
    g_autofree char *bucket = s3_bucket_name(name);
    g_autofree char *keys = permission->on_objects ? key_pattern(step) : NULL;
    g_autofree char *arn = s3_bucket_arn(session_region(session), bucket);
    return g_strconcat(arn, keys ? "/" : "", keys, NULL);
}

static void allow(Builder *builder, const char *resource, const char *action) {
    Json *actions = json_get(builder->actions, resource);
    actions = actions ? actions : json_add(builder->actions, resource, json_new_array());
    JSON_FOR_EACH (known, actions) {
        if (g_str_equal(json_string(known), action)) {
            return;
        }
    }
    json_append(actions, json_new_string(action));
}

static bool add_step(Builder *builder, const Step *step, GError **error) {
    const StepType *type = step_type(step);
    const char *connection = step_connection_name(step);
    g_autoptr(Session) session = connection ? session_open_named(connection, NULL, error)
                                            : session_ref(builder->options->session);
    for (const Permission *permission = type->permissions; session && permission->action;
         permission++) {
        if (field_is_shown(type->fields, &(Field){.shown_when = permission->when},
                           step_values(step))) {
            g_autofree char *resource = resource_arn(builder, step, session, permission);
            allow(builder, resource, permission->action);
        }
    }
    return session != NULL;
}

Json *flow_policy(const Flow *flow, const PolicyOptions *options, GPtrArray *notes,
                  GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) accounts = pairs_new();
    g_autoptr(Json) actions = json_new_object();
    Builder builder = {options, notes, cancellable, accounts, actions};
    const GPtrArray *steps = flow_steps(flow);
    for (guint i = 0; i < steps->len; i++) {
        if (step_type(steps->pdata[i])->permissions &&
            !add_step(&builder, steps->pdata[i], error)) {
            return NULL;
        }
    }
    Json *policy = json_new_object();
    json_add_string(policy, "Version", "2012-10-17");
    Json *statements = json_add(policy, "Statement", json_new_array());
    JSON_FOR_EACH (allowed, actions) {
        Json *statement = json_append(statements, json_new_object());
        json_add_string(statement, "Effect", "Allow");
        json_add(statement, "Action", json_copy(allowed));
        json_add_string(statement, "Resource", json_name(allowed));
    }
    return policy;
}
