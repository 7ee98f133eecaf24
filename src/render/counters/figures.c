#include "render/counters/figures.h"

#include <stdio.h>

#include "base/digits.h"
#include "base/numbers.h"
#include "base/utc_time.h"

struct short_text exact_figure(double value)
{
    struct short_text figure;
    *write_double(figure.text, value) = '\0';
    return figure;
}

// Keeps a value just below a power of ten from rounding up to it, since 100 and the like are the
// limits of many counters.
static void show_distance_from_limit(double value, struct short_text *figure)
{
    double size = fabs(value), limit = fabs(strtod(figure->text, NULL)), power = 1;
    while (power < limit)
        power *= 10;
    // A smaller difference is only the rounding error of a mean.
    if (limit != power || size >= limit * (1 - 1e-12))
        return;
    int decimals = FIGURE_WIDTH - 1 - snprintf(NULL, 0, "%.0f", copysign(limit - 1, value));
    if (decimals < 1) {
        snprintf(figure->text, sizeof(figure->text), "%.0f", trunc(value));
        return;
    }
    double step = 0.1;
    int needed = 1;
    for (; needed < decimals && limit - size < step; needed++)
        step /= 10;
    snprintf(figure->text, sizeof(figure->text), "%.*f", needed,
             copysign(fmin(size, limit - step), value));
}

struct short_text brief_figure(double value)
{
    struct short_text figure;
    double size = fabs(value);
    if (size >= 1e21 || (size < (value < 0 ? 1e-3 : 1e-4) && size > 0)) {
        snprintf(figure.text, sizeof(figure.text), "%.1e", value);
    } else if (size >= 9999999.5) {
        const char *prefix = "MGTPE";
        for (value /= 1e6; fabs(value) >= 999.95 && prefix[1]; prefix++)
            value /= 1000;
        snprintf(figure.text, sizeof(figure.text), "%#.4g%c", value, *prefix);
    } else if (size >= 999.95 || value == floor(value)) {
        // A pid can have seven digits, and must be shown whole.
        snprintf(figure.text, sizeof(figure.text), "%.0f", value);
        show_distance_from_limit(value, &figure);
    } else {
        snprintf(figure.text, sizeof(figure.text), size < 1 ? "%#.3g" : "%#.4g", value);
        show_distance_from_limit(value, &figure);
    }
    return figure;
}

struct short_text clock_text(struct counter_epoch epoch, uint64_t time_ns)
{
    return (epoch.kind == EPOCH_UTC ? format_utc_ms : format_zoneless_ms)(epoch.ns + time_ns);
}

struct short_text moment_text(const struct counter_summary *summary, uint64_t time_ns)
{
    struct counter_epoch epoch = summary->epoch;
    uint64_t step_ns = (summary->last_ns - summary->first_ns) / (summary->frames - 1 ?: 1);
    struct short_text moment;
    if (!epoch.is_of_log) {
        snprintf(moment.text, sizeof(moment.text), "%.*f s", step_ns < NS_PER_SECOND / 2 ? 2 : 1,
                 seconds(time_ns));
        return moment;
    }
    struct short_text first = format_zoneless_ms(counter_clock_ns(epoch, summary->first_ns)),
                      last = format_zoneless_ms(counter_clock_ns(epoch, summary->last_ns)),
                      whole = format_zoneless_ms(counter_clock_ns(epoch, time_ns));
    const size_t month = strlen("2024-"), hour = strlen("2024-01-31T");
    size_t start = !strncmp(first.text, last.text, hour)    ? hour
                   : !strncmp(first.text, last.text, month) ? month
                                                            : 0;
    size_t end = strlen(whole.text) - (step_ns && step_ns < NS_PER_SECOND / 2 ? 0 : strlen(".000"));
    whole.text[hour - 1] = ' ';
    snprintf(moment.text, sizeof(moment.text), "%.*s%s", (int)(end - start), whole.text + start,
             epoch.kind == EPOCH_UTC && !epoch.clock_offsets ? "Z" : "");
    return moment;
}
