#include "program.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

struct Process {
    GSubprocess *child;
    const char *out_path;
    const char *err_path;
};

static void die_with_parent(G_GNUC_UNUSED void *data) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

Process *process_spawn(const char *const *command, const char *input,
                       const char *const *environment) {
    static int serial;
    const char *name = format_text(".processes/%d", g_atomic_int_add(&serial, 1));
    Process *process = g_new0(Process, 1);
    process->out_path = scratch_file(format_text("%s.out", name), "");
    process->err_path = scratch_file(format_text("%s.err", name), "");

    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
    if (input) {
        g_subprocess_launcher_set_stdin_file_path(launcher,
                                                  scratch_file(format_text("%s.in", name), input));
    }
    g_subprocess_launcher_set_stdout_file_path(launcher, process->out_path);
    g_subprocess_launcher_set_stderr_file_path(launcher, process->err_path);
    g_subprocess_launcher_set_child_setup(launcher, die_with_parent, NULL, NULL);
    for (; environment && *environment; environment++) {
        g_auto(GStrv) parts = g_strsplit(*environment, "=", 2);
        g_subprocess_launcher_setenv(launcher, parts[0], parts[1], TRUE);
    }
    g_auto(GStrv) words = g_strdupv((char **)command);
    if (g_str_equal(words[0], "penstock")) {
        g_free(words[0]);
        words[0] = g_strdup(g_getenv("PENSTOCK"));
    }
    MUST(process->child =
             g_subprocess_launcher_spawnv(launcher, (const char *const *)words, &must));
    return process;
}

const char *process_out(const Process *process) {
    return file_content(process->out_path);
}

const char *process_err(const Process *process) {
    return file_content(process->err_path);
}

bool process_is_running(Process *process) {
    return g_subprocess_get_identifier(process->child) != NULL;
}

void process_signal(Process *process, int number) {
    g_subprocess_send_signal(process->child, number);
}

Outcome process_finish(Process *process) {
    MUST(g_subprocess_wait(process->child, NULL, &must));
    int status = g_subprocess_get_status(process->child);
    Outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                       process_out(process), process_err(process)};
    g_object_unref(process->child);
    g_free(process);
    assert_lacks(outcome.err, "Sanitizer");
    assert_lacks(outcome.err, "runtime error:");
    return outcome;
}

static bool has_ended(void *process) {
    return !process_is_running(process);
}

Outcome process_await(Process *process) {
    wait_until(has_ended, process, "the program to end");
    return process_finish(process);
}

Outcome run_program(const char *const *command, const char *input) {
    return process_finish(process_spawn(command, input, NULL));
}

Outcome check_status(int wanted, Outcome outcome, const char *file, int line) {
    if (outcome.status != wanted) {
        test_fail(file, line, "exit status %d, expected %d\n--- out\n%.4000s\n--- err\n%.4000s",
                  outcome.status, wanted, outcome.out, outcome.err);
    }
    return outcome;
}
