#include "penstock/tui/task.h"

#include "stack.h"

struct Task {
    const TaskType *type;
    const Screen *screen; /* NULL in the background */
    void *state;
    void *data;
    char *label;
    GThread *thread;
    GCancellable *cancellable;
    GError *error;
    bool dropped; /* nobody waits for its results any more */
    bool stopping;
};

typedef struct {
    Task *task;
    void *item;
} Report;

typedef struct {
    void (*job)(void *data);
    void *data;
} CleanUp;

static GQueue running = G_QUEUE_INIT;

static void finish(void *data) {
    Task *task = data;
    g_thread_join(task->thread);
    g_queue_remove(&running, task);
    if (!task->dropped && task->type->done) {
        task->type->done(task->state, task->data, task->error);
    }
    if (task->type->free && task->data) {
        task->type->free(task->data);
    }
    g_clear_error(&task->error);
    g_object_unref(task->cancellable);
    g_free(task->label);
    g_free(task);
}

static void *run(void *data) {
    Task *task = data;
    if (task->type->work(task, task->data, task->cancellable, &task->error)) {
        g_clear_error(&task->error);
    } else if (task->error == NULL) {
        fail(&task->error, ERROR_FAILED, "it failed without giving a reason");
    }
    ui_post(finish, task);
    return NULL;
}

static Task *launch(Task setup) {
    Task *task = g_memdup2(&setup, sizeof setup);
    task->cancellable = g_cancellable_new();
    g_queue_push_tail(&running, task);
    task->thread = g_thread_new("task", run, task);
    return task;
}

static void drop(Task *task) {
    task->dropped = true;
    g_cancellable_cancel(task->cancellable);
}

static Task *find(const void *part, const TaskType *type) {
    for (GList *link = running.head; link; link = link->next) {
        Task *task = link->data;
        if (task->screen && task->state == part && task->type == type && !task->dropped) {
            return task;
        }
    }
    return NULL;
}

void task_start_for(Screen *screen, void *part, const TaskType *type, void *data) {
    if (!type->parallel) {
        task_cancel_for(part, type);
    }
    Task *task = launch((Task){.type = type, .screen = screen, .state = part, .data = data});
    if (screen->closed) {
        drop(task);
    }
}

void task_cancel_for(const void *part, const TaskType *type) {
    for (Task *task = find(part, type); task; task = find(part, type)) {
        drop(task);
    }
}

bool task_is_running_for(const void *part, const TaskType *type) {
    return find(part, type) != NULL;
}

void task_start(Screen *screen, const TaskType *type, void *data) {
    task_start_for(screen, screen->state, type, data);
}

void task_cancel(Screen *screen, const TaskType *type) {
    task_cancel_for(screen->state, type);
}

bool task_is_running(const Screen *screen, const TaskType *type) {
    return task_is_running_for(screen->state, type);
}

Task *task_start_background(const char *label, const TaskType *type, void *state, void *data) {
    Task *task =
        launch((Task){.type = type, .state = state, .data = data, .label = g_strdup(label)});
    /* Such as the next of a queue of jobs, started as the last one was stopped. */
    if (loop_is_quitting()) {
        g_cancellable_cancel(task->cancellable);
    }
    return task;
}

void task_stop(Task *task) {
    if (task->type->stop && !task->stopping) {
        task->stopping = true;
        task->type->stop(task->data);
    } else {
        g_cancellable_cancel(task->cancellable);
    }
}

static bool run_clean_up(G_GNUC_UNUSED Task *task, void *data,
                         G_GNUC_UNUSED GCancellable *cancellable, G_GNUC_UNUSED GError **error) {
    const CleanUp *clean_up = data;
    clean_up->job(clean_up->data);
    return true;
}

void task_clean_up(void (*job)(void *data), void *data) {
    static const TaskType type = {.work = run_clean_up, .free = g_free};
    CleanUp clean_up = {job, data};
    launch((Task){.type = &type, .data = g_memdup2(&clean_up, sizeof clean_up)});
}

static void deliver(void *data) {
    g_autofree Report *report = data;
    const Task *task = report->task;
    if (!task->dropped && task->type->progress) {
        task->type->progress(task->state, report->item);
    }
    if (task->type->free_item && report->item) {
        task->type->free_item(report->item);
    }
}

void task_post(Task *task, void *item) {
    Report report = {task, item};
    ui_post(deliver, g_memdup2(&report, sizeof report));
}

void tasks_drop(const Screen *screen) {
    for (GList *link = running.head; link; link = link->next) {
        Task *task = link->data;
        if (task->screen == screen) {
            drop(task);
        }
    }
}

void tasks_stop_background(void) {
    for (GList *link = running.head; link; link = link->next) {
        Task *task = link->data;
        if (task->label) {
            task_stop(task);
        }
    }
}

guint tasks_count(void) {
    return running.length;
}

GPtrArray *tasks_background_labels(void) {
    GPtrArray *labels = g_ptr_array_new();
    for (GList *link = running.head; link; link = link->next) {
        const Task *task = link->data;
        if (task->label) {
            g_ptr_array_add(labels, task->label);
        }
    }
    return labels;
}
