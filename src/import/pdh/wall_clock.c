#include "import/pdh/wall_clock.h"

#include "base/numbers.h"

// A wall-clock step between two rows, and the steps before and after it, or 0 if there is none.
struct step {
    int64_t ns, before_ns, after_ns;
};

static bool is_like(int64_t step_ns, int64_t usual_ns, int64_t change_ns)
{
    return step_ns > 0 && usual_ns > 0 &&
           llabs(step_ns - usual_ns) <= minimum(usual_ns, change_ns) / 2;
}

static bool is_usual(struct step step, int64_t ns, int64_t change_ns)
{
    return is_like(ns, step.before_ns, change_ns) || is_like(ns, step.after_ns, change_ns);
}

// Whether the log runs on without a pause, if the step really took `ns`.
static bool is_even(struct step step, int64_t ns, int64_t change_ns)
{
    return (ns >= 0 && ns < change_ns / 4) || is_usual(step, ns, change_ns);
}

static void judge_change(struct step step, int64_t change_ns, size_t line, struct zone_fit *fit)
{
    int64_t size_ns = llabs(change_ns);
    size_t *first = &fit->unclear_line;
    // A log with a row every 65 minutes has not jumped by an hour.
    bool is_steady = is_usual(step, step.ns, size_ns);
    if (is_steady ? is_usual(step, step.ns - change_ns, size_ns)
                  : is_even(step, step.ns - change_ns, size_ns)) {
        first = &fit->shown_line;
        fit->goes_forward |= change_ns > 0;
    } else if (step.ns < size_ns * 3 / 2 && is_even(step, step.ns, size_ns)) {
        // Rows that are further apart may be scheduled by the wall clock, and so deny nothing.
        first = &fit->denied_line;
    } else {
        fit->is_paused |= !is_steady;
    }
    *first = *first ?: line;
}

static bool is_newest_first(const struct clock_rows *rows)
{
    ptrdiff_t balance = 0;
    for (size_t i = 1; i < rows->count; i++)
        balance += three_way(rows->items[i].ns, rows->items[i - 1].ns);
    return balance < 0 && rows->count > 2;
}

// Whether a row in a repeated hour belongs to the second pass. `early_ns` is the step from the
// previous row if it belonged to the first.
static bool is_late(int64_t early_ns, int64_t change_ns, int64_t usual_ns)
{
    return early_ns < 0 || is_like(early_ns + change_ns, usual_ns, change_ns);
}

static struct zone_fit follow(const struct clock_rows *rows, const struct time_zone *zone,
                              bool starts_late, bool applies)
{
    struct zone_fit fit = {.starts_late = starts_late};
    ptrdiff_t stride = is_newest_first(rows) ? -1 : 1;
    struct sheet_row *first = stride < 0 ? &rows->items[rows->count - 1] : rows->items;
    int64_t last_utc_ns = 0, last_offset_ns = 0, last_step_ns = 0;
    for (size_t i = 0; i < rows->count; i++) {
        struct sheet_row *row = first + (ptrdiff_t)i * stride;
        int64_t offsets[2];
        unsigned count = time_zone_offsets(zone, row->ns, offsets);
        if (!count)
            return (struct zone_fit){row->line};
        bool late = count == 2 && (i ? is_late(row->ns - offsets[0] - last_utc_ns,
                                               offsets[0] - offsets[1], last_step_ns)
                                     : starts_late);
        int64_t offset_ns = offsets[late], utc_ns = row->ns - offset_ns;
        int64_t step_ns = i ? utc_ns - last_utc_ns : 0, change_ns = offset_ns - last_offset_ns;
        if (i && change_ns)
            judge_change((struct step){step_ns + change_ns, last_step_ns,
                                       i + 1 < rows->count ? row[stride].ns - row->ns : 0},
                         change_ns, row->line, &fit);
        fit.reaches_offset |= rows->has_offset && offset_ns == rows->offset_ns;
        fit.starts_at_offset |= !i && fit.reaches_offset;
        fit.backward_steps += step_ns < 0;
        fit.digest = fit.digest * 31 + (uint64_t)offset_ns;
        last_utc_ns = utc_ns;
        last_offset_ns = offset_ns;
        last_step_ns = step_ns;
        if (applies)
            row->ns = utc_ns;
    }
    return fit;
}

struct zone_fit wall_clock_fit(const struct clock_rows *rows, const struct time_zone *zone)
{
    struct zone_fit early = follow(rows, zone, false, false);
    if (early.skipped_line || zone->count == 1)
        return early;
    struct zone_fit late = follow(rows, zone, true, false);
    if (late.backward_steps != early.backward_steps)
        return late.backward_steps < early.backward_steps ? late : early;
    if (late.starts_at_offset != early.starts_at_offset && !early.shown_line)
        return late.starts_at_offset ? late : early;
    return early.denied_line && !late.denied_line ? late : early;
}

void wall_clock_apply(const struct clock_rows *rows, const struct time_zone *zone)
{
    follow(rows, zone, wall_clock_fit(rows, zone).starts_late, true);
}
