#include "penstock/tui/input.h"

bool input_is(const Input *input, const char *keys) {
    size_t length = strlen(input->key);
    while (length > 0 && keys && *keys) {
        const char *end = strchrnul(keys, ' ');
        if ((size_t)(end - keys) == length && memcmp(keys, input->key, length) == 0) {
            return true;
        }
        keys = end + (*end == ' ');
    }
    return false;
}

bool input_is_mouse(const Input *input) {
    return input->kind == INPUT_CLICK || input->kind == INPUT_SCROLL;
}

bool input_move(const Input *input, size_t *position, size_t count, int page) {
    gint64 target = (gint64)*position;
    if (input->kind == INPUT_SCROLL) {
        target += input->scroll;
    } else if (input_is(input, "Up k")) {
        target--;
    } else if (input_is(input, "Down j")) {
        target++;
    } else if (input_is(input, "PgUp")) {
        target -= MAX(1, page);
    } else if (input_is(input, "PgDn")) {
        target += MAX(1, page);
    } else if (input_is(input, "Home")) {
        target = 0;
    } else if (input_is(input, "End")) {
        target = (gint64)count;
    } else {
        return false;
    }
    *position = (size_t)MAX(0, MIN(target, (gint64)count - 1));
    return true;
}
