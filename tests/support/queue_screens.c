#include "queue_screens.h"

Terminal *open_screens_at(const char *target) {
    Terminal *terminal = terminal_spawn(ARGUMENTS("penstock"), NULL);
    terminal_wait_for(terminal, "Connections");
    terminal_jump(terminal, target);
    return terminal;
}

Terminal *open_peek(const char *url, int count) {
    Terminal *terminal = terminal_penstock(url);
    terminal_wait_for(terminal, "Visibility timeout");
    terminal_keys(terminal, "p");
    terminal_wait_for(terminal, "raises each message's");
    bool risky = strstr(terminal_text(terminal), "has a risk") != NULL;
    terminal_keys(terminal, risky ? "a y" : "a");
    terminal_wait_for(terminal, format_text("Holding %s ", keep_text(text_count(count))));
    return terminal;
}

void expect_receipt(Terminal *terminal, int delivered) {
    const char *count = keep_text(text_count(delivered));
    terminal_wait_for(terminal, format_text("%s received = %s delivered", count, count));
    terminal_wait_for(terminal, "Done in");
    terminal_keys(terminal, "Enter");
    terminal_wait_gone(terminal, "Done in");
}
