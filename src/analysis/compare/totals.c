#include "analysis/compare/totals.h"

#include <math.h>

#include "base/memory.h"

// With one run a side nothing shows how runs vary, so this standard deviation is assumed.
#define LONE_RUN_ERROR 0.05
#define LONE_RUN_ERROR_NS (5 * NS_PER_MS)
// How well one run's time is known: a process's, a recording's span, and a whole machine's.
#define PROCESS_ERROR_NS (20 * NS_PER_US)
#define RECORDING_ERROR_NS NS_PER_MS
#define MACHINE_ERROR_NS (10 * NS_PER_MS)

typedef uint64_t run_time(const struct run_account *run);

struct total {
    const char *basis; // What it was measured by, or NULL if it is not known.
    struct change change;
};

static uint64_t cpu_ns(const struct run_account *run)
{
    return run->cpu_ns;
}

static uint64_t elapsed_ns(const struct run_account *run)
{
    return run->elapsed_ns;
}

// The main thread may have waited for the program's other threads, for as long as those ran.
static uint64_t elapsed_without_load_ns(const struct run_account *run)
{
    uint64_t not_ready_ns = run->elapsed_ns - run->ready_ns;
    uint64_t busy_ns = minimum(run->cpu_ns, run->elapsed_ns);
    return maximum(not_ready_ns, busy_ns);
}

static uint64_t recorded_ns(const struct run_account *run)
{
    return run->recorded_ns;
}

static const struct compared_input *first_without(const struct comparison *comparison,
                                                  run_time *time)
{
    vector_for_each (input, &comparison->inputs)
        if (!time(&input->run))
            return input;
    return NULL;
}

static struct change change_in(const struct comparison *comparison, struct versus_request request,
                               run_time *time, uint64_t error_ns)
{
    size_t count = comparison->inputs.count;
    AUTO_FREE double *values = allocate(count, sizeof(*values));
    for (size_t i = 0; i < count; i++)
        values[i] = (double)time(&comparison->inputs.items[i].run);
    struct side sides[] = {{values, request.first_new},
                           {values + request.first_new, count - request.first_new}};
    for (size_t i = 0; i < ARRAY_COUNT(sides); i++) {
        double assumed =
            count == 2 ? add_in_quadrature(LONE_RUN_ERROR * values[i], LONE_RUN_ERROR_NS) : 0;
        sides[i].least_variance = pow(fmax((double)error_ns, assumed), 2);
    }
    CLEANUP(interval_maker_deinit)
    struct interval_maker maker = versus_interval_maker(comparison, request, TOTAL_ALPHA);
    maker.trims = true;
    return estimate_change(&maker, sides[0], sides[1]);
}

static struct total find_cpu(const struct comparison *comparison, struct versus_request request,
                             const struct change *sampled, struct answer *answer)
{
    const struct compared_input *lacking = first_without(comparison, cpu_ns);
    if (lacking && sampled && !comparison->is_narrowed)
        answer_warn(answer,
                    "%s lacks the kernel's account of CPU time, so the total is that of the "
                    "samples, which can miss short threads; record both sides with kerntide",
                    lacking->path);
    if (lacking || comparison->is_narrowed)
        return sampled ? (struct total){"samples", *sampled} : (struct total){0};
    uint64_t error_ns = PROCESS_ERROR_NS;
    vector_for_each (input, &comparison->inputs)
        error_ns = input->run.is_whole_system ? MACHINE_ERROR_NS : error_ns;
    struct change change = change_in(comparison, request, cpu_ns, error_ns);
    allow_for_cut_runs(comparison, request, &change);
    return (struct total){"accounting", change};
}

// Other work that delayed one set of runs more than the other is no change in the program.
static void allow_for_load(const struct comparison *comparison, struct versus_request request,
                           struct change *change, struct answer *answer)
{
    enum verdict before = change->verdict;
    struct change own = change_in(comparison, request, elapsed_without_load_ns, PROCESS_ERROR_NS);
    change_widen(change, own.low, own.high);
    if (change->verdict != before)
        answer_warn(answer, "elapsed time differs by no more than the time spent waiting for a "
                            "CPU, so the machine's load may have changed; record the two by turns "
                            "with --run");
}

static struct total find_elapsed(const struct comparison *comparison, struct versus_request request,
                                 struct answer *answer)
{
    if (comparison->is_narrowed || first_without(comparison, recorded_ns))
        return (struct total){0};
    bool of_commands = !first_without(comparison, elapsed_ns);
    struct change change = of_commands
                               ? change_in(comparison, request, elapsed_ns, PROCESS_ERROR_NS)
                               : change_in(comparison, request, recorded_ns, RECORDING_ERROR_NS);
    if (of_commands && !was_recorded_by_turns(comparison, request))
        allow_for_load(comparison, request, &change, answer);
    // A side that was cut short would have taken longer, by any amount.
    struct cut_sides cut = find_cut_sides(comparison, request);
    change_widen(&change, cut.base ? 0 : change.low, cut.new ? INFINITY : change.high);
    return (struct total){of_commands ? "command" : "recording", change};
}

static void put_total(struct table *table, const char *measure, struct total total)
{
    table_text(table, "measure", COLUMN_LABEL, measure);
    table_real_if(table, "base_ms", 0, total.basis, total.change.base_mean / (double)NS_PER_MS);
    table_real_if(table, "new_ms", 0, total.basis, total.change.new_mean / (double)NS_PER_MS);
    put_change(table, total.change, total.basis);
    table_text(table, "basis", COLUMN_HIDDEN, total.basis);
    table_end_row(table);
}

struct change add_totals(const struct comparison *comparison, struct versus_request request,
                         const struct change *sampled, struct answer *answer,
                         struct slowdown *worst)
{
    struct total cpu = find_cpu(comparison, request, sampled, answer);
    struct total elapsed = find_elapsed(comparison, request, answer);
    struct table *table = answer_add_table(answer, "totals");
    table->title = "Whole runs";
    table->hidden = comparison->is_narrowed || !(cpu.basis || elapsed.basis);
    put_total(table, "cpu", cpu);
    put_total(table, "elapsed", elapsed);
    slowdown_note(worst, comparison->is_narrowed ? "the total" : "the CPU time", cpu.change);
    slowdown_note(worst, "the elapsed time", elapsed.change);
    return cpu.change;
}
