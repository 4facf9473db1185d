#include "penstock/service/depth.h"

#include "penstock/base/text.h"

#include <math.h>

enum {
    WINDOW_MS = 60 * 1000
};

void depth_add(DepthHistory *history, gint64 depth, gint64 time_ms) {
    if (history->count == DEPTH_READINGS) {
        history->count--;
        memmove(history->depths, history->depths + 1, history->count * sizeof(double));
        memmove(history->times_ms, history->times_ms + 1, history->count * sizeof(gint64));
    }
    history->depths[history->count] = (double)depth;
    history->times_ms[history->count++] = time_ms;
}

/* A least-squares slope, since SQS's counts are approximate and two of them alone mislead. */
/* Messages a second over the last minute: negative while it drains. */
static double depth_rate(const DepthHistory *history) {
    double count = 0;
    double times = 0;
    double depths = 0;
    double squares = 0;
    double products = 0;
    for (size_t i = 0; i < history->count; i++) {
        gint64 age = history->times_ms[history->count - 1] - history->times_ms[i];
        if (age <= WINDOW_MS) {
            double time = (double)-age / 1000;
            double depth = history->depths[i] - history->depths[history->count - 1];
            count++;
            times += time;
            depths += depth;
            squares += time * time;
            products += time * depth;
        }
    }
    double spread = count * squares - times * times;
    return spread > 0 ? (count * products - times * depths) / spread : 0;
}

char *depth_trend(const DepthHistory *history) {
    if (history->count > 0 && history->depths[history->count - 1] == 0) {
        return g_strdup("empty");
    }
    if (history->count < 2) {
        return g_strdup("measuring");
    }
    double rate = depth_rate(history);
    double speed = fabs(rate);
    if (speed < 0.05) {
        return g_strdup("steady");
    }
    g_autofree char *pace =
        speed < 10 ? g_strdup_printf("%.1f", speed) : text_count(llround(speed));
    if (rate > 0) {
        return g_strdup_printf("growing %s/s", pace);
    }
    g_autofree char *left =
        text_duration((gint64)ceil(history->depths[history->count - 1] / speed) * 1000);
    return g_strdup_printf("draining %s/s, empty in %s", pace, left);
}
