#include "render/counters/figures.h"

#include <float.h>
#include <stdio.h>

#include "analysis/events/values.h"
#include "base/numbers.h"
#include "base/utc_time.h"
#include "render/number.h"

// Most values are whole, and printf would be most of the cost of a row.
static bool write_whole(double value, struct short_text *ret)
{
    if (value < 0 || value > (double)LARGEST_JSON_INTEGER || value != (double)(uint64_t)value)
        return false;
    *write_decimal(ret->text, (uint64_t)value) = '\0';
    return true;
}

struct short_text exact_figure(double value)
{
    struct short_text figure;
    if (write_whole(value, &figure))
        return figure;
    for (int digits = DBL_DIG;; digits++) {
        snprintf(figure.text, sizeof(figure.text), "%.*g", digits, value);
        if (digits == DBL_DECIMAL_DIG || strtod(figure.text, NULL) == value)
            return figure;
    }
}

struct short_text rounded_figure(double value)
{
    struct short_text figure;
    if (!write_whole(value, &figure))
        snprintf(figure.text, sizeof(figure.text),
                 fabs(value) < 0.1    ? "%.3g"
                 : fabs(value) < 1e15 ? "%.3f"
                                      : "%.15g",
                 value);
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
