#pragma once

#include "penstock/base/text.h"
#include "penstock/flow/step.h"

#define DELIMITER_CHOICES CHOICES("comma", "semicolon", "tab", "pipe", "space")

/* From check(): reports what `check` finds wrong with a field's text, if it has one. */
static inline void check_field_with(Step *step, const char *field,
                                    bool (*check)(const char *text, GError **error)) {
    const char *text = step_value(step, field);
    g_autoptr(GError) error = NULL;
    if (!text_is_empty(text) && !check(text, &error)) {
        step_problem(step, field, "%s", error->message);
    }
}
