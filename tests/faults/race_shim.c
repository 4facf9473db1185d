/* GLib is not built with ThreadSanitizer, which so cannot see its locks, queues and reference
 * counts. The linker sends our calls through these wrappers, which declare the order that each
 * gives. faults.mk finds their names by the word WRAP at the start of a line. */
#include <gio/gio.h>
#include <sanitizer/tsan_interface.h>
#include <stdatomic.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,bugprone-macro-parentheses)
#define WRAP(result, name, ...)                                                                    \
    result __real_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__)

const char *__tsan_default_options(void);
const char *__tsan_default_suppressions(void);

const char *__tsan_default_options(void) {
    return "report_thread_leaks=0 report_mutex_bugs=0 history_size=4 atexit_sleep_ms=0";
}

/* What a library does to its own memory is guarded by locks that cannot be seen. */
const char *__tsan_default_suppressions(void) {
    return "called_from_lib:libglib-2.0.so\ncalled_from_lib:libgobject-2.0.so\n"
           "called_from_lib:libgio-2.0.so\ncalled_from_lib:libcrypto.so\n"
           "called_from_lib:libmicrohttpd.so\n";
}

WRAP(void, g_mutex_lock, GMutex *mutex) {
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

WRAP(void, g_mutex_unlock, GMutex *mutex) {
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, GCond *condition, GMutex *mutex) {
    __tsan_release(mutex);
    __real_g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
    /* A signal's handler is held back until its thread makes a call that the sanitizer knows. */
    clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
}

WRAP(gboolean, g_cond_wait_until, GCond *condition, GMutex *mutex, gint64 end) {
    __tsan_release(mutex);
    gboolean signalled = __real_g_cond_wait_until(condition, mutex, end);
    __tsan_acquire(mutex);
    return signalled;
}

WRAP(void, g_async_queue_push, GAsyncQueue *queue, void *item) {
    __tsan_release(item);
    __real_g_async_queue_push(queue, item);
}

WRAP(void *, g_async_queue_pop, GAsyncQueue *queue) {
    void *item = __real_g_async_queue_pop(queue);
    __tsan_acquire(item);
    return item;
}

WRAP(void *, g_async_queue_timeout_pop, GAsyncQueue *queue, guint64 timeout) {
    void *item = __real_g_async_queue_timeout_pop(queue, timeout);
    if (item) {
        __tsan_acquire(item);
    }
    return item;
}

/* Workers is the only user of thread pools, so there is one function to stand in for. */
static _Atomic(GFunc) pool_function;

static void run_pooled(void *item, void *data) {
    __tsan_acquire(item);
    GFunc function = atomic_load_explicit(&pool_function, memory_order_relaxed);
    function(item, data);
}

WRAP(GThreadPool *, g_thread_pool_new, GFunc function, void *data, int threads, gboolean exclusive,
     GError **error) {
    GFunc earlier = atomic_exchange_explicit(&pool_function, function, memory_order_relaxed);
    g_assert(earlier == NULL || earlier == function);
    return __real_g_thread_pool_new(run_pooled, data, threads, exclusive, error);
}

WRAP(gboolean, g_thread_pool_push, GThreadPool *pool, void *item, GError **error) {
    __tsan_release(item);
    return __real_g_thread_pool_push(pool, item, error);
}

static _Thread_local GDestroyNotify box_clear;

static void clear_box(void *box) {
    __tsan_acquire(box);
    box_clear(box);
}

WRAP(void, g_atomic_rc_box_release_full, void *box, GDestroyNotify clear) {
    __tsan_release(box);
    box_clear = clear;
    __real_g_atomic_rc_box_release_full(box, clear_box);
}

WRAP(gboolean, g_atomic_ref_count_dec, gatomicrefcount *count) {
    __tsan_release(count);
    gboolean last = __real_g_atomic_ref_count_dec(count);
    if (last) {
        __tsan_acquire(count);
    }
    return last;
}

/* These free their content with the last reference, and do not say which that is. */
WRAP(void, g_bytes_unref, GBytes *bytes) {
    if (bytes) {
        __tsan_release(bytes);
        __tsan_acquire(bytes);
    }
    __real_g_bytes_unref(bytes);
}

WRAP(void, g_once_init_leave, volatile void *place, gsize value) {
    __tsan_release((void *)place);
    __real_g_once_init_leave(place, value);
}

WRAP(gboolean, g_once_init_enter, volatile void *place) {
    gboolean first = __real_g_once_init_enter(place);
    __tsan_acquire((void *)place);
    return first;
}

/* Handlers run on the thread that cancels, after their connection and before their removal. */
WRAP(gulong, g_cancellable_connect, GCancellable *cancellable, GCallback handler, void *data,
     GDestroyNotify free_data) {
    __tsan_release(cancellable);
    return __real_g_cancellable_connect(cancellable, handler, data, free_data);
}

WRAP(void, g_cancellable_cancel, GCancellable *cancellable) {
    if (cancellable) {
        __tsan_acquire(cancellable);
        __tsan_release(cancellable);
        __real_g_cancellable_cancel(cancellable);
        __tsan_release(cancellable);
    }
}

WRAP(void, g_cancellable_disconnect, GCancellable *cancellable, gulong handler) {
    __real_g_cancellable_disconnect(cancellable, handler);
    __tsan_acquire(cancellable);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,bugprone-macro-parentheses)
