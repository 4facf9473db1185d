#include "interrupts.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Cancelling is not safe in a signal handler, so the handler wakes a thread to do it. */
static sem_t wake;
static atomic_int signals_seen;
static GThread *watcher;
static GCancellable *targets[2];

static void on_signal(int number) {
    if (++signals_seen > 2) {
        _exit(128 + number);
    }
    sem_post(&wake);
}

static void *watch(G_GNUC_UNUSED void *data) {
    for (int handled = 0; handled < 2; handled++) {
        TEMP_FAILURE_RETRY(sem_wait(&wake));
        if (signals_seen <= handled) {
            break;
        }
        g_cancellable_cancel(targets[handled]);
    }
    return NULL;
}

void interrupts_watch(GCancellable *first, GCancellable *second) {
    targets[0] = first;
    targets[1] = second;
    sem_init(&wake, 0, 0);
    watcher = g_thread_new("interrupts", watch, NULL);
    /* No SA_RESTART, so that Ctrl-C also ends a question. */
    struct sigaction action = {.sa_handler = on_signal};
    struct sigaction hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) { /* not nohup */
        sigaction(SIGHUP, &action, NULL);
    }
}

void interrupts_stop_watching(void) {
    if (watcher) {
        sem_post(&wake);
        g_thread_join(g_steal_pointer(&watcher));
    }
}
