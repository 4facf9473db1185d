/* Blocking work, off the UI thread. A task has `data` of its own, which holds its inputs (copies
 * and references, never a pointer into a screen, which may close first) and receives its results.
 * Only `work` runs on another thread. */
#pragma once

#include "penstock/tui/screen.h"

typedef struct Task Task;

typedef struct {
    bool (*work)(Task *task, void *data, GCancellable *cancellable, GError **error);
    /* The rest are optional. */
    /* `error` is NULL on success. It may steal results from `data`. */
    void (*done)(void *state, void *data, const GError *error);
    GDestroyNotify free; /* of `data`, always, once the work has returned */
    /* Receives each task_post(), in order and before `done`. It borrows the item. */
    void (*progress)(void *state, void *item);
    GDestroyNotify free_item;
    /* For a background task: asks it to wind down, instead of cancelling it. Being stopped a second
     * time cancels it. */
    void (*stop)(void *data);
    bool parallel; /* starting one leaves others of the type running */
} TaskType;

/* Takes `data`. Closing the screen, or starting the same type again, cancels the task, and then
 * neither `progress` nor `done` is called. */
void task_start(Screen *screen, const TaskType *type, void *data);
void task_cancel(Screen *screen, const TaskType *type);
bool task_is_running(const Screen *screen, const TaskType *type);

/* The same for a part of a screen, such as a pane: `part` takes the place of the screen's state in
 * the callbacks, and each part has its own task of a type. */
void task_start_for(Screen *screen, void *part, const TaskType *type, void *data);
void task_cancel_for(const void *part, const TaskType *type);
bool task_is_running_for(const void *part, const TaskType *type);

/* Work that outlives screens: a transfer, a running flow. The header counts it; quitting asks,
 * naming it by `label`, then stops it and waits. `done` is always called, also after a stop, so
 * `state` (which may be NULL) must not be a screen's. The task is valid until `done` returns. */
Task *task_start_background(const char *label, const TaskType *type, void *state, void *data);
void task_stop(Task *task);

/* Runs `job` on a thread; quitting waits for it without asking. For a screen's `free` that has
 * something slow to do, such as releasing held messages. */
void task_clean_up(void (*job)(void *data), void *data);

/* From `work`, or any thread while it runs. Takes `item`. */
void task_post(Task *task, void *item);
