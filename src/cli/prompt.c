#include "prompt.h"

#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

enum {
    LONGEST_SECRET = 16 * 1024
};

/* A byte at a time, so that no buffer keeps a copy and the next line stays unread. */
static SecretText *read_line(int descriptor, GCancellable *cancellable, GError **error) {
    g_autoptr(GInputStream) input = g_unix_input_stream_new(descriptor, FALSE);
    g_autoptr(SecretText) line = g_malloc0(LONGEST_SECRET + 1);
    for (size_t length = 0; length < LONGEST_SECRET; length++) {
        gssize count = g_input_stream_read(input, line + length, 1, cancellable, error);
        if (count < 0) {
            return NULL;
        }
        if (count == 0 || line[length] == '\n') {
            line[strcspn(line, "\r\n")] = '\0';
            return g_steal_pointer(&line);
        }
    }
    fail(error, ERROR_USAGE, "a secret is longer than the limit of 16 KiB");
    return NULL;
}

static SecretText *ask(int input, int output, const char *label, GCancellable *cancellable,
                       GError **error) {
    struct termios usual;
    if (tcgetattr(input, &usual) != 0) {
        return read_line(input, cancellable, error);
    }
    struct termios quiet = usual;
    quiet.c_lflag &= ~(tcflag_t)ECHO;
    tcsetattr(input, TCSANOW, &quiet);
    g_autofree char *safe = text_escape(label, -1);
    dprintf(output, "%s: ", safe);
    SecretText *answer = read_line(input, cancellable, error);
    tcsetattr(input, TCSANOW, &usual);
    dprintf(output, "\n");
    return answer;
}

SecretText *prompt_secret_line(const char *label, GCancellable *cancellable, GError **error) {
    return ask(STDIN_FILENO, STDERR_FILENO, label, cancellable, error);
}

char *prompt_mfa_code(const char *serial, GCancellable *cancellable, GError **error) {
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (terminal < 0) {
        fail(error, ERROR_CREDENTIALS,
             "it needs a code from the MFA device %s, and there is no terminal to ask on", serial);
        return NULL;
    }
    g_autofree char *label = g_strconcat("MFA code for ", serial, NULL);
    char *code = ask(terminal, terminal, label, cancellable, error);
    close(terminal);
    return code;
}
