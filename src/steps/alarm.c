#include "alarm.h"

#include "penstock/base/workers.h"

struct Alarm {
    void (*ring)(Step *step);
    Step *step;
    GThread *thread;
    GMutex lock;
    GCond changed;
    gint64 due; /* 0 when it is not set */
    bool closing;
};

static bool wait_until_due(Alarm *alarm) {
    HOLD_LOCK(&alarm->lock);
    while (!alarm->closing && (alarm->due == 0 || alarm->due > g_get_monotonic_time())) {
        if (alarm->due == 0) {
            g_cond_wait(&alarm->changed, &alarm->lock);
        } else {
            g_cond_wait_until(&alarm->changed, &alarm->lock, alarm->due);
        }
    }
    alarm->due = 0;
    return !alarm->closing;
}

static void *keep_time(void *data) {
    Alarm *alarm = data;
    while (wait_until_due(alarm)) {
        alarm->ring(alarm->step);
    }
    return NULL;
}

Alarm *alarm_new(void (*ring)(Step *step), Step *step) {
    Alarm *alarm = g_new0(Alarm, 1);
    alarm->ring = ring;
    alarm->step = step;
    alarm->thread = g_thread_new("alarm", keep_time, alarm);
    return alarm;
}

void alarm_free(Alarm *alarm) {
    g_mutex_lock(&alarm->lock);
    alarm->closing = true;
    g_cond_signal(&alarm->changed);
    g_mutex_unlock(&alarm->lock);
    g_thread_join(alarm->thread);
    g_free(alarm);
}

void alarm_set(Alarm *alarm, gint64 milliseconds) {
    HOLD_LOCK(&alarm->lock);
    alarm->due = g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
    g_cond_signal(&alarm->changed);
}
