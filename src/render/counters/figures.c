#include "render/counters/figures.h"

#include <stdio.h>

#include "base/digits.h"
#include "base/utc_time.h"

struct short_text exact_figure(double value)
{
    struct short_text figure;
    *write_double(figure.text, value) = '\0';
    return figure;
}

struct short_text brief_figure(double value)
{
    struct short_text figure;
    double size = fabs(value);
    if (size >= 1e21 || (size < 1e-4 && size > 0)) {
        snprintf(figure.text, sizeof(figure.text), "%.1e", value);
    } else if (size >= 9999999.5) {
        const char *prefix = "MGTPE";
        for (value /= 1e6; fabs(value) >= 999.95 && prefix[1]; prefix++)
            value /= 1000;
        snprintf(figure.text, sizeof(figure.text), "%#.4g%c", value, *prefix);
    } else if (size >= 999.95 || value == floor(value)) {
        // Seven digits are a process's id, which must be seen whole.
        snprintf(figure.text, sizeof(figure.text), "%.0f", value);
    } else {
        snprintf(figure.text, sizeof(figure.text), size < 1 ? "%#.3g" : "%#.4g", value);
    }
    return figure;
}

struct short_text clock_text(struct counter_epoch epoch, uint64_t time_ns)
{
    return (epoch.kind == EPOCH_UTC ? format_utc_ms : format_zoneless_ms)(epoch.ns + time_ns);
}
