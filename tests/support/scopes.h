/* A message for templates and conditions, without a flow. */
#pragma once

#include "testing.h"

#include "penstock/data/scope.h"

/* `headers` is a JSON object, or NULL. A NULL body cannot be read. Valid until the next call. */
const Scope *test_scope(const char *body, const char *headers);
