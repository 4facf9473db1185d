#include "connection_screens.h"

void connection_fill_in(Terminal *terminal, const char *secret, const Server *server) {
    terminal_keys(terminal, "n");
    terminal_wait_for(terminal, "Access key");
    terminal_paste(terminal, TEST_ACCESS_KEY);
    terminal_keys(terminal, "Tab");
    terminal_paste(terminal, secret);
    terminal_keys(terminal, "Tab Ctrl-O");
    terminal_type(terminal, "virginia");
    terminal_wait_for(terminal, "us-east-1");
    terminal_keys(terminal, "Enter");
    terminal_wait_gone(terminal, "N. Virginia");
    terminal_click(terminal, "Endpoint");
    terminal_paste(terminal, server->endpoint);
}

void connection_name_and_save(Terminal *terminal, const char *name) {
    terminal_wait_for(terminal, "The connection works");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Name it");
    terminal_keys(terminal, "Ctrl-U");
    terminal_type(terminal, name);
    terminal_keys(terminal, "Ctrl-S");
}
