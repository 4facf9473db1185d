/* measure FILE COMMAND...: runs the command, and appends its wall seconds, CPU seconds and peak
 * memory in KiB to the file. time(1) rounds to hundredths, which is too coarse for a short run. */
#include <glib.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds_in(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

int main(int count, char **arguments) {
    FILE *results = count > 2 ? fopen(arguments[1], "ae") : NULL;
    if (results == NULL) {
        fputs("usage: measure FILE COMMAND...\n", stderr);
        return 2;
    }
    gint64 start = g_get_monotonic_time();
    pid_t child = fork();
    if (child == 0) {
        execvp(arguments[2], arguments + 2);
        perror(arguments[2]);
        _exit(127);
    }
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
        perror("measure");
        return 1;
    }
    fprintf(results, "%.4f %.4f %ld\n", (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC,
            seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime), usage.ru_maxrss);
    fclose(results);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
