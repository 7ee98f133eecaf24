// Simulated runs of a program whose true profile is known, judged as compare --vs judges them.
#include <math.h>

#include "analysis/compare/totals.h"
#include "base/text.h"
#include "support/harness.h"

#define FUNCTIONS 60
#define EVERY_FUNCTION SIZE_MAX

struct experiment {
    size_t base_runs, new_runs;
    double run_noise, function_noise; // Standard deviations of the logarithm of speed.
    double drift_percent;             // What is allowed for; none is simulated.
    size_t changed;
    double factor;
};

// Counts of trials.
struct outcome {
    unsigned any_verdict, wrong_row, changed_row_found, total_found, interval_missed;
};

static double uniform(uint64_t *seed)
{
    return ((double)(random_next(seed) >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

static uint64_t poisson(uint64_t *seed, double mean)
{
    if (mean > 100)
        return (uint64_t)llround(mean + sqrt(mean) * normal(seed));
    uint64_t count = 0;
    double rest = uniform(seed), limit = exp(-mean);
    for (; rest > limit; count++)
        rest *= uniform(seed);
    return count;
}

// From 2,000 samples a run down to one in ten runs.
static double usual_samples(size_t function)
{
    return 2000 * pow(0.1 / 2000, (double)function / (FUNCTIONS - 1));
}

static double true_factor(const struct experiment *experiment, size_t function)
{
    bool changed = experiment->changed == EVERY_FUNCTION || experiment->changed == function;
    return changed && experiment->factor > 0 ? experiment->factor : 1;
}

static void simulate(const struct experiment *experiment, uint64_t *seed,
                     struct comparison *comparison)
{
    for (size_t function = 0; function < FUNCTIONS; function++) {
        const char *name = arena_format(&comparison->arena, "%zu", function);
        *vector_slot(&comparison->key_names, function + 1) =
            arena_copy(&comparison->arena, &name, sizeof(name));
    }
    for (size_t run = 0; run < experiment->base_runs + experiment->new_runs; run++) {
        struct compared_input *input = vector_slot(&comparison->inputs, run);
        *input = (struct compared_input){.path = "run", .unit = "ns", .is_time = true};
        double slowness = exp(experiment->run_noise * normal(seed));
        for (uint32_t function = 0; function < FUNCTIONS; function++) {
            double mean = usual_samples(function) * slowness *
                          exp(experiment->function_noise * normal(seed)) *
                          (run < experiment->base_runs ? 1 : true_factor(experiment, function));
            uint64_t samples = poisson(seed, mean);
            struct weight weight = {
                .samples = samples, .rows = samples, .value = samples * NS_PER_MS};
            weight_add(&input->total, weight);
            if (samples)
                vector_push(&input->entries, {.key = function + 1, .weight = weight});
        }
    }
}

static struct cell cell_of(const struct table *table, size_t row, const char *column)
{
    return table_row(table, row)[table_find_column(table, column)];
}

static bool has_verdict(const struct table *table, size_t row, const char *verdict)
{
    return text_equal(cell_of(table, row, "verdict").text, verdict);
}

static void judge(const struct experiment *experiment, const struct answer *answer,
                  struct outcome *outcome)
{
    const struct table *total = answer->tables.items[1], *rows = answer->main_table;
    bool any = !has_verdict(total, 0, "unclear"), wrong = false, missed = false;
    for (size_t row = 0; row < table_row_count(rows); row++) {
        size_t function = strtoul(cell_of(rows, row, "function").text, NULL, 10);
        double truth = 100 * (true_factor(experiment, function) - 1);
        struct cell high = cell_of(rows, row, "high");
        any |= !has_verdict(rows, row, "unclear");
        wrong |=
            !has_verdict(rows, row, "unclear") && !(truth > 0 && has_verdict(rows, row, "slower"));
        missed |= truth < cell_of(rows, row, "low").real || (high.present && truth > high.real);
        outcome->changed_row_found +=
            function == experiment->changed && has_verdict(rows, row, "slower");
    }
    outcome->any_verdict += any;
    outcome->wrong_row += wrong;
    outcome->interval_missed += missed;
    outcome->total_found += has_verdict(total, 0, "slower");
}

static struct outcome run_trials(struct experiment experiment, unsigned trials)
{
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    grouping_set_keys(&grouping, "function");
    struct outcome outcome = {0};
    uint64_t seed = 1;
    for (unsigned trial = 0; trial < trials; trial++) {
        CLEANUP(comparison_deinit) struct comparison comparison = {&grouping};
        CLEANUP(answer_deinit) struct answer answer = {0};
        simulate(&experiment, &seed, &comparison);
        comparison_finish(&comparison, &answer);
        assert_succeeds(add_versus(
            &comparison,
            (struct versus_request){experiment.base_runs, experiment.drift_percent, true}, &answer,
            &(struct slowdown){0}));
        judge(&experiment, &answer, &outcome);
    }
    return outcome;
}

static void assert_rarely_any_verdict(struct experiment experiment)
{
    const unsigned trials = 2000;
    unsigned verdicts = run_trials(experiment, trials).any_verdict;
    print_message(
        "%zu runs against %zu, noise %g%% and %g%%, drift %g%%: a verdict in %.2f%% of trials\n",
        experiment.base_runs, experiment.new_runs, 100 * experiment.run_noise,
        100 * experiment.function_noise, experiment.drift_percent, 100.0 * verdicts / trials);
    assert_in_range(verdicts, 0, trials / 20);
}

TEST(critical_values_are_those_of_the_published_tables)
{
    static const struct {
        double alpha;
        unsigned degrees;
        double value;
    } table[] = {{0.05, 1, 12.706},  {0.05, 2, 4.303},    {0.05, 7, 2.365},  {0.05, 14, 2.145},
                 {0.05, 120, 1.980}, {0.05, 1000, 1.962}, {0.02, 10, 2.764}, {0.01, 3, 5.841},
                 {0.01, 30, 2.750},  {0.001, 1, 636.619}, {0.001, 5, 6.869}, {0.001, 14, 4.140}};
    for (size_t i = 0; i < ARRAY_COUNT(table); i++)
        assert_float_equal(student_critical_value(table[i].alpha, table[i].degrees), table[i].value,
                           0.0006);
}

TEST(identical_sets_of_eight_runs_rarely_get_any_verdict)
{
    assert_rarely_any_verdict((struct experiment){8, 8, 0, 0, 1});
    assert_rarely_any_verdict((struct experiment){8, 8, 0.03, 0.02, 1});
    assert_rarely_any_verdict((struct experiment){8, 8, 0.15, 0.10, 1});
}

TEST(that_does_not_rest_on_the_allowance_for_drift)
{
    assert_rarely_any_verdict((struct experiment){8, 8, 0.03, 0.02, 0});
    assert_rarely_any_verdict((struct experiment){8, 8, 0, 0.30, 0});
}

TEST(few_or_uneven_runs_rarely_get_any_verdict)
{
    assert_rarely_any_verdict((struct experiment){3, 3, 0.05, 0.02, 1});
    assert_rarely_any_verdict((struct experiment){8, 1, 0.05, 0.02, 1});
    assert_rarely_any_verdict((struct experiment){2, 8, 0.05, 0.02, 1});
}

TEST(one_run_a_side_is_judged_by_its_sampling_error)
{
    struct experiment experiment = {1, 1, .drift_percent = 1, .changed = 10};
    assert_in_range(run_trials(experiment, 200).any_verdict, 0, 10);
    experiment.factor = 3;
    assert_int_equal(run_trials(experiment, 50).changed_row_found, 50);
}

TEST(one_function_three_times_slower_is_the_only_one_flagged)
{
    // The largest, and one with 0.5% of the time.
    for (size_t changed = 0; changed <= 20; changed += 20) {
        struct outcome outcome =
            run_trials((struct experiment){8, 8, 0.05, 0.02, 1, changed, 3}, 500);
        assert_int_equal(outcome.changed_row_found, 500);
        assert_in_range(outcome.wrong_row, 0, 25);
    }
}

TEST(a_uniform_slowdown_is_found_and_the_intervals_cover_it)
{
    struct outcome outcome =
        run_trials((struct experiment){8, 8, 0.05, 0.02, 1, EVERY_FUNCTION, 2}, 500);
    assert_int_equal(outcome.total_found, 500);
    assert_int_equal(outcome.wrong_row, 0);
    assert_in_range(outcome.interval_missed, 0, 25);
}

TEST(an_interval_misses_about_as_often_as_it_claims)
{
    CLEANUP(interval_maker_deinit) struct interval_maker maker = {.alpha = 0.05};
    uint64_t seed = 1;
    unsigned misses = 0;
    for (unsigned trial = 0; trial < 10000; trial++) {
        double base[8], new[8];
        for (size_t run = 0; run < 8; run++) {
            base[run] = 1000 + 50 * normal(&seed);
            new[run] = 1100 + 80 * normal(&seed);
        }
        struct change change =
            estimate_change(&maker, (struct side){base, 8}, (struct side){new, 8});
        misses += change.low > 1.1 || change.high < 1.1;
    }
    assert_in_range(misses, 400, 560);
}

// Whole runs of about 100 ms, on a machine whose speed follows a random walk.
struct machine {
    double noise, step; // Standard deviations of the logarithm of speed: of a run, and of the walk.
    double stray_chance; // That a run takes up to twice as long.
};

static unsigned count_verdicts(struct machine machine, bool by_turns, double factor,
                               const char *verdict)
{
    const size_t runs = 8;
    uint64_t seed = 1;
    unsigned count = 0;
    for (unsigned trial = 0; trial < 1000; trial++) {
        CLEANUP(comparison_deinit) struct comparison comparison = {0};
        CLEANUP(answer_deinit) struct answer answer = {0};
        double level = 0;
        for (size_t turn = 0; turn < 2 * runs; turn++) {
            size_t index = by_turns ? (turn + 1) / 2 % 2 * runs + turn / 2 : turn;
            level += machine.step * normal(&seed);
            double ns = 1e8 * exp(level + machine.noise * normal(&seed));
            ns *= uniform(&seed) < machine.stray_chance ? 1 + uniform(&seed) : 1;
            uint64_t taken_ns = (uint64_t)(ns * (index < runs ? 1 : factor));
            vector_slot(&comparison.inputs, index)->run =
                (struct run_account){turn + 1, taken_ns, taken_ns, .recorded_ns = taken_ns};
        }
        add_totals(&comparison, (struct versus_request){runs}, NULL, &answer,
                   &(struct slowdown){0});
        count += has_verdict(answer.main_table, 0, verdict);
    }
    return count;
}

TEST(a_tenth_more_is_found_nine_times_in_ten_despite_stray_runs)
{
    struct machine machine = {0.015, 0.002, 0.02};
    assert_in_range(count_verdicts(machine, false, 1.1, "slower"), 900, 1000);
    assert_in_range(count_verdicts(machine, false, 1, "unclear"), 980, 1000);
}

TEST(runs_by_turns_are_not_misled_by_a_machine_that_wanders)
{
    struct machine machine = {0.005, 0.025};
    assert_in_range(count_verdicts(machine, true, 1, "unclear"), 975, 1000);
    assert_in_range(count_verdicts(machine, true, 1.1, "slower"), 900, 1000);
}
