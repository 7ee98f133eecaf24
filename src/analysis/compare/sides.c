#include "analysis/compare/sides.h"

#include <math.h>

#include "analysis/compare/comparison.h"
#include "base/text.h"

#define DEFAULT_DRIFT_PERCENT 1.0
// With fewer pairs, pairing costs more in degrees of freedom than it cancels in noise.
#define MIN_PAIRS 5
// Recordings that were stopped at the same limit differ in length by less than this.
#define SAME_SPAN_TOLERANCE 0.05

void slowdown_note(struct slowdown *worst, const char *what, struct change change)
{
    double low_percent = 100 * (change.low - 1);
    if (low_percent > worst->low_percent)
        *worst = (struct slowdown){what, low_percent};
}

bool was_recorded_by_turns(const struct comparison *comparison, struct versus_request request)
{
    size_t pairs = request.first_new;
    if (pairs < 2 || comparison->inputs.count != 2 * pairs)
        return false;
    uint64_t latest_ns = 0;
    for (size_t i = 0; i < pairs; i++) {
        uint64_t base_ns = comparison->inputs.items[i].run.start_unix_ns;
        uint64_t new_ns = comparison->inputs.items[pairs + i].run.start_unix_ns;
        if (base_ns == new_ns || minimum(base_ns, new_ns) <= latest_ns)
            return false;
        latest_ns = maximum(base_ns, new_ns);
    }
    return true;
}

struct interval_maker versus_interval_maker(const struct comparison *comparison,
                                            struct versus_request request, double alpha)
{
    bool by_turns = was_recorded_by_turns(comparison, request);
    double percent = request.has_drift ? request.drift_percent
                     : by_turns        ? 0
                                       : DEFAULT_DRIFT_PERCENT;
    return (struct interval_maker){alpha, percent / 100, .wanders = percent > 0 && !by_turns,
                                   .paired = by_turns && request.first_new >= MIN_PAIRS};
}

struct cut_sides find_cut_sides(const struct comparison *comparison, struct versus_request request)
{
    struct cut_sides cut = {0};
    for (size_t i = 0; i < comparison->inputs.count; i++)
        *(i < request.first_new ? &cut.base : &cut.new) |=
            comparison->inputs.items[i].run.is_cut_short;
    return cut;
}

static double mean_span_ns(const struct comparison *comparison, size_t first, size_t end)
{
    double sum = 0;
    for (size_t i = first; i < end; i++)
        sum += (double)comparison->inputs.items[i].run.recorded_ns;
    return sum / (double)(end - first);
}

void allow_for_cut_runs(const struct comparison *comparison, struct versus_request request,
                        struct change *change)
{
    struct cut_sides cut = find_cut_sides(comparison, request);
    if (cut.base && cut.new) {
        double base_ns = mean_span_ns(comparison, 0, request.first_new);
        double new_ns = mean_span_ns(comparison, request.first_new, comparison->inputs.count);
        cut = (struct cut_sides){base_ns < new_ns * (1 - SAME_SPAN_TOLERANCE),
                                 new_ns < base_ns * (1 - SAME_SPAN_TOLERANCE)};
    }
    change_widen(change, cut.base ? 0 : change->low, cut.new ? INFINITY : change->high);
}

static struct cpu_waits cpu_waits_of(const struct comparison *comparison, size_t first, size_t end)
{
    double ready_ns = 0, working_ns = 0;
    for (size_t i = first; i < end; i++) {
        const struct run_account *run = &comparison->inputs.items[i].run;
        ready_ns += (double)run->ready_ns;
        working_ns += (double)minimum(run->cpu_ns, run->elapsed_ns - run->ready_ns);
    }
    return (struct cpu_waits){ready_ns / (double)(end - first), 1 + ready_ns / fmax(1, working_ns)};
}

struct load find_load(const struct comparison *comparison, struct versus_request request)
{
    if (was_recorded_by_turns(comparison, request))
        return (struct load){{0, 1}, {0, 1}};
    return (struct load){cpu_waits_of(comparison, 0, request.first_new),
                         cpu_waits_of(comparison, request.first_new, comparison->inputs.count)};
}

struct change_cells change_cells(struct change change, bool has_means, bool has_interval)
{
    return (struct change_cells){
        cell_if(has_means && change.base_mean > 0,
                real_cell(100 * (change.new_mean / change.base_mean - 1))),
        cell_if(has_interval, real_cell(100 * (change.low - 1))),
        cell_if(has_interval && isfinite(change.high), real_cell(100 * (change.high - 1))),
    };
}

void put_change(struct table *table, struct change change, bool known)
{
    struct change_cells cells = change_cells(change, known, known);
    table_put(table, (struct column){"change_percent", COLUMN_PERCENT, COLUMN_SIGNED, "change"},
              cells.change);
    table_put(table, (struct column){"low", COLUMN_PERCENT, COLUMN_SIGNED}, cells.low);
    table_put(table, (struct column){"high", COLUMN_PERCENT, COLUMN_SIGNED}, cells.high);
    table_text(table, "verdict", 0, verdict_names[change.verdict]);
}

void describe_sides(const struct comparison *comparison, struct versus_request request,
                    size_t tested, const char *row_word, const char *known_error,
                    struct answer *answer)
{
    size_t base = request.first_new, new = comparison->inputs.count - base;
    answer_headline(
        answer,
        "%zu run%s against %zu%s; times are means, and low to high is the interval of the change",
        base, plural(base), new, was_recorded_by_turns(comparison, request) ? ", by turns" : "");
    answer_headline(answer, "%s %s%s tested; the chance of any wrong verdict is under 5%%%s",
                    format_count(tested).text, row_word, plural(tested),
                    base == 1 && new == 1 ? ", if runs do not vary" : "");
    if (base == 1 && new == 1)
        answer_warn(answer,
                    "with one run a side, only %s is known, and runs usually "
                    "vary by more than that; make several with record --repeat 8",
                    known_error);
    else if (base == 1 || new == 1)
        answer_warn(answer, "one side has one run, which is taken to vary as the other side's do; "
                            "make several with record --repeat 8");
}
