#include "penstock/service/policy.h"

#include "penstock/aws/endpoint.h"
#include "penstock/base/digest.h"
#include "penstock/base/text.h"
#include "penstock/data/json.h"

/* In this order, "and" is MIN and "or" is MAX. */
typedef enum {
    NO,
    PERHAPS,
    YES
} Truth;

static Truth negate_if(bool negated, Truth truth) {
    return negated ? YES - truth : truth;
}

/* The request that a delivery makes, as IAM sees it. */
typedef struct {
    const Delivery *delivery;
    bool from_bucket;
    const char *principal;
    const char *action;
    char account[32]; /* of the source; "" when unknown */
} Request;

static Request request_for(const Delivery *delivery) {
    g_autoptr(Arn) source = arn_parse(delivery->source_arn);
    g_autoptr(Arn) target = arn_parse(delivery->target_arn);
    bool from_bucket = source && g_str_equal(source->service, "s3");
    Request request = {
        .delivery = delivery,
        .from_bucket = from_bucket,
        .principal = from_bucket ? "s3.amazonaws.com" : "sns.amazonaws.com",
        .action = target && g_str_equal(target->service, "sns") ? "sns:Publish" : "sqs:SendMessage",
    };
    const char *account = source && !from_bucket ? source->account : delivery->source_account;
    g_strlcpy(request.account, account ? account : "", sizeof request.account);
    return request;
}

/* Wherever a policy takes a list, it also takes one value. */
static const Json *first_of(const Json *values) {
    return json_type(values) == JSON_ARRAY ? json_first(values) : values;
}

static const Json *next_of(const Json *values, const Json *value) {
    return value == values ? NULL : json_next(value);
}

typedef enum {
    MATCH_WILDCARDS = 1,
    MATCH_ANY_CASE = 2
} Match;

static Truth any_matches(const Json *patterns, const char *text, Match how) {
    g_autofree char *subject = how & MATCH_ANY_CASE ? g_ascii_strdown(text, -1) : g_strdup(text);
    for (const Json *each = first_of(patterns); each; each = next_of(patterns, each)) {
        g_autofree char *written = json_to_text(each);
        g_autofree char *pattern =
            how & MATCH_ANY_CASE ? g_ascii_strdown(written, -1) : g_strdup(written);
        if (how & MATCH_WILDCARDS ? g_pattern_match_simple(pattern, subject)
                                  : g_str_equal(pattern, subject)) {
            return YES;
        }
    }
    return NO;
}

/* Action or NotAction, Resource or NotResource. */
static Truth element_covers(const Json *statement, const char *name, const char *text, Match how) {
    g_autofree char *opposite = g_strconcat("Not", name, NULL);
    const Json *excluded = json_get(statement, opposite);
    return negate_if(excluded,
                     any_matches(excluded ? excluded : json_get(statement, name), text, how));
}

static Truth principal_covers(const Json *statement, const Request *request) {
    const Json *excluded = json_get(statement, "NotPrincipal");
    const Json *named = excluded ? excluded : json_get(statement, "Principal");
    bool covered = text_equal(json_string(named), "*") ||
                   any_matches(json_get(named, "AWS"), "*", 0) == YES ||
                   any_matches(json_get(named, "Service"), request->principal, 0) == YES;
    return negate_if(excluded, covered ? YES : NO);
}

/* The request's value for a condition key: "" when it has none, NULL when that is not known. */
static const char *context_value(const Request *request, const char *key) {
    if (g_ascii_strcasecmp(key, "aws:SourceArn") == 0) {
        return request->delivery->source_arn;
    }
    if (g_ascii_strcasecmp(key, "aws:SourceAccount") == 0) {
        return *request->account ? request->account : NULL;
    }
    if (g_ascii_strcasecmp(key, "aws:SecureTransport") == 0 ||
        g_ascii_strcasecmp(key, "aws:PrincipalIsAWSService") == 0) {
        return "true";
    }
    /* A new topic's own policy tests this key, and does not let a bucket publish. */
    return request->from_bucket && g_ascii_strcasecmp(key, "aws:SourceOwner") == 0 ? "" : NULL;
}

static const struct {
    const char *name;
    Match how;
    bool negated;
} operators[] = {
    {"ArnEquals", MATCH_WILDCARDS, false},
    {"ArnLike", MATCH_WILDCARDS, false},
    {"ArnNotEquals", MATCH_WILDCARDS, true},
    {"ArnNotLike", MATCH_WILDCARDS, true},
    {"StringEquals", 0, false},
    {"StringNotEquals", 0, true},
    {"StringEqualsIgnoreCase", MATCH_ANY_CASE, false},
    {"StringNotEqualsIgnoreCase", MATCH_ANY_CASE, true},
    {"StringLike", MATCH_WILDCARDS, false},
    {"StringNotLike", MATCH_WILDCARDS, true},
    {"Bool", MATCH_ANY_CASE, false},
};

static Truth test_holds(const char *comparison, const Json *test, const Request *request) {
    const char *value = context_value(request, json_name(test));
    bool optional = g_str_has_suffix(comparison, "IfExists");
    g_autofree char *name =
        g_strndup(comparison, strlen(comparison) - (optional ? strlen("IfExists") : 0));
    for (size_t i = 0; value && i < G_N_ELEMENTS(operators); i++) {
        if (g_str_equal(operators[i].name, name)) {
            Truth found = *value ? any_matches(test, value, operators[i].how) : NO;
            return optional && !*value ? YES : negate_if(operators[i].negated, found);
        }
    }
    return PERHAPS;
}

/* `obstacle` gets the condition that fails, or that cannot be judged. */
static Truth statement_applies(const Json *statement, const Request *request, char **obstacle) {
    const char *target = request->delivery->target_arn;
    Match any_action = MATCH_WILDCARDS | MATCH_ANY_CASE;
    if (principal_covers(statement, request) == NO ||
        element_covers(statement, "Action", request->action, any_action) == NO ||
        element_covers(statement, "Resource", target, MATCH_WILDCARDS) == NO) {
        return NO;
    }
    Truth all = YES;
    JSON_FOR_EACH (comparison, json_get(statement, "Condition")) {
        JSON_FOR_EACH (test, json_name(comparison) ? comparison : NULL) {
            Truth holds = json_name(test) ? test_holds(json_name(comparison), test, request) : NO;
            if (holds < all) {
                g_autofree char *wanted = json_to_text(test);
                g_free(*obstacle);
                *obstacle = g_strjoin(" ", json_name(comparison), json_name(test), wanted, NULL);
                all = holds;
            }
        }
    }
    return all;
}

/* The statement of one effect that comes nearest to applying. */
typedef struct {
    Truth applies;
    char *name;
    char *obstacle;
} Finding;

static void finding_clear(Finding *finding) {
    g_free(finding->name);
    g_free(finding->obstacle);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Finding, finding_clear)

static Finding find_statement(const Json *document, const char *effect, const Request *request) {
    Finding best = {NO, NULL, NULL};
    const Json *all = json_get(document, "Statement");
    int position = 0;
    for (const Json *statement = first_of(all); statement; statement = next_of(all, statement)) {
        position++;
        if (!text_equal(json_get_string(statement, "Effect"), effect)) {
            continue;
        }
        g_autofree char *obstacle = NULL;
        Truth applies = statement_applies(statement, request, &obstacle);
        if (applies > best.applies || (best.name == NULL && obstacle)) {
            const char *sid = json_get_string(statement, "Sid");
            finding_clear(&best);
            best = (Finding){applies, sid ? g_strdup(sid) : g_strdup_printf("%d", position),
                             g_steal_pointer(&obstacle)};
        }
    }
    return best;
}

static PolicyVerdict judge(const Json *document, const Request *request, char **reason) {
    g_auto(Finding) deny = find_statement(document, "Deny", request);
    g_auto(Finding) allow = find_statement(document, "Allow", request);
    if (deny.applies == YES) {
        *reason = g_strdup_printf("statement %s denies %s", deny.name, request->action);
        return POLICY_DENIES;
    }
    if (allow.applies == NO) {
        *reason = allow.name ? g_strdup_printf("statement %s allows %s only when %s", allow.name,
                                               request->action, allow.obstacle)
                             : g_strdup_printf("no statement allows %s to %s", request->action,
                                               request->principal);
        return POLICY_SILENT;
    }
    const Finding *open = allow.applies == PERHAPS ? &allow : &deny;
    if (open->applies == PERHAPS) {
        *reason = g_strdup_printf("statement %s depends on %s", open->name, open->obstacle);
        return POLICY_UNKNOWN;
    }
    *reason = g_strdup_printf("statement %s allows %s", allow.name, request->action);
    return POLICY_ALLOWS;
}

static Json *parse_policy(const char *policy, GError **error) {
    Json *document =
        json_parse(text_is_empty(policy) ? "{\"Version\":\"2012-10-17\"}" : policy, -1, NULL);
    if (json_type(document) != JSON_OBJECT) {
        json_free(document);
        fail(error, ERROR_INVALID, "the access policy is not a JSON object");
        return NULL;
    }
    return document;
}

PolicyVerdict policy_judge(const char *policy, const Delivery *delivery, char **reason) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) document = parse_policy(policy, &error);
    g_autofree char *words = error ? g_strdup(error->message) : NULL;
    Request request = request_for(delivery);
    PolicyVerdict verdict = document ? judge(document, &request, &words) : POLICY_UNKNOWN;
    if (reason) {
        *reason = g_steal_pointer(&words);
    }
    return verdict;
}

static Json *statement_for(const Request *request) {
    const Delivery *delivery = request->delivery;
    HexDigest digest = digest_sha256_hex(delivery->source_arn, strlen(delivery->source_arn));
    g_autofree char *sid =
        g_strdup_printf("Allow%s%.12s", request->from_bucket ? "Bucket" : "Topic", digest.text);
    Json *statement = json_new_object();
    json_add_string(statement, "Sid", sid);
    json_add_string(statement, "Effect", "Allow");
    json_add_string(json_add(statement, "Principal", json_new_object()), "Service",
                    request->principal);
    json_add_string(statement, "Action", request->action);
    json_add_string(statement, "Resource", delivery->target_arn);
    Json *condition = json_add(statement, "Condition", json_new_object());
    json_add_string(json_add(condition, "ArnEquals", json_new_object()), "aws:SourceArn",
                    delivery->source_arn);
    /* Anyone can take over the name of a deleted bucket, so its ARN alone proves little. */
    if (request->from_bucket && *request->account) {
        json_add_string(json_add(condition, "StringEquals", json_new_object()), "aws:SourceAccount",
                        request->account);
    }
    return statement;
}

char *policy_with_delivery(const char *policy, const Delivery *delivery, GError **error) {
    g_autoptr(Json) document = parse_policy(policy, error);
    if (document == NULL) {
        return NULL;
    }
    Request request = request_for(delivery);
    g_autofree char *reason = NULL;
    if (judge(document, &request, &reason) == POLICY_DENIES) {
        fail(error, ERROR_DENIED, "the access policy of %s must be changed by hand: %s",
             delivery->target_arn, reason);
        return NULL;
    }
    g_auto(Finding) allow = find_statement(document, "Allow", &request);
    if (allow.applies == YES) {
        return g_strdup(policy);
    }
    Json *added = statement_for(&request);
    Json *statements = json_new_array();
    const Json *old = json_get(document, "Statement");
    for (const Json *statement = first_of(old); statement; statement = next_of(old, statement)) {
        /* A Sid may not repeat, and the statement that has it stays as it is. */
        if (text_equal(json_get_string(statement, "Sid"), json_get_string(added, "Sid"))) {
            json_remove(added, "Sid");
        }
        json_append(statements, json_copy(statement));
    }
    json_append(statements, added);
    json_set(document, "Statement", statements);
    return json_print(document);
}
