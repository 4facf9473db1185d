/* SNS subscription filter policies. A compiled policy is immutable, so threads share it. */
#pragma once

#include "penstock/aws/message.h"

typedef struct FilterPolicy FilterPolicy;

/* From a subscription's FilterPolicy and FilterPolicyScope. An absent or empty policy lets all
 * through, and an absent scope is MessageAttributes. What SNS would refuse is ERROR_INVALID. */
FilterPolicy *filter_policy_compile(const char *policy, const char *scope, GError **error);
void filter_policy_free(FilterPolicy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FilterPolicy, filter_policy_free)

/* When the message is turned away, `reason` (or NULL) gets words for the condition that failed:
 * `region is "us", and the policy wants ["eu"]`. */
bool filter_policy_matches(const FilterPolicy *policy, const char *body,
                           const Attributes *attributes, char **reason);
