#include "analysis/compare/statistics.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"

// From here on, Student's distribution is as good as normal.
#define MAX_DEGREES_OF_FREEDOM 1000
// For each this many runs, trimming sets aside the longest and the shortest.
#define RUNS_PER_TRIMMED_PAIR 8
// A machine whose runs vary also wanders from one set to the next: by this share of their variance.
#define LASTING_SHARE 0.125

const char *const verdict_names[] = {[VERDICT_UNCLEAR] = "unclear",
                                     [VERDICT_SLOWER] = "slower",
                                     [VERDICT_FASTER] = "faster",
                                     [VERDICT_SAME] = "same"};

void interval_maker_deinit(struct interval_maker *maker)
{
    vector_deinit(&maker->critical_values);
}

// P(|T| < t), where t = sqrt(degrees) * tan(angle). For whole degrees of freedom it is a finite sum
// of powers of the cosine.
static double probability_within(double angle, unsigned degrees)
{
    double cosine = cos(angle), term = degrees % 2 ? cosine : 1, sum = 0;
    for (unsigned power = degrees % 2; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return degrees % 2 ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum;
}

double student_critical_value(double alpha, unsigned degrees_of_freedom)
{
    double low = 0, high = M_PI_2;
    for (int step = 0; step < 60; step++) {
        double middle = (low + high) / 2;
        *(probability_within(middle, degrees_of_freedom) < 1 - alpha ? &low : &high) = middle;
    }
    return sqrt(degrees_of_freedom) * tan(high);
}

static double critical_value(struct interval_maker *maker, double degrees_of_freedom)
{
    unsigned degrees = (unsigned)fmax(1, fmin(degrees_of_freedom, MAX_DEGREES_OF_FREEDOM));
    double *value = vector_slot(&maker->critical_values, degrees);
    if (!(*value > 0))
        *value = student_critical_value(maker->alpha, degrees);
    return *value;
}

double mean_of(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return count ? sum / (double)count : 0;
}

double add_in_quadrature(double a, double b)
{
    return sqrt(a * a + b * b);
}

int compare_reals(const void *left, const void *right)
{
    return three_way(*(const double *)left, *(const double *)right);
}

// The statistics of one side. With trimming they are Yuen's: the trimmed mean and the winsorized
// variance.
struct summary {
    double mean;
    double run_variance, least_variance; // Of one run. `least_variance` is the floor.
    double runs, degrees;                // `degrees`: the variance's degrees of freedom.
    VECTOR(double) deviations;           // Of each run.
};

static void summary_deinit(struct summary *summary)
{
    vector_deinit(&summary->deviations);
}

// Counting samples has an error of its own, so runs that happen to agree better than that are not
// believed. A count of zero is taken to be as uncertain as a count of one.
static struct summary summarise(struct side side, bool trims)
{
    size_t trimmed = trims ? side.count / RUNS_PER_TRIMMED_PAIR : 0;
    size_t kept = side.count - 2 * trimmed;
    AUTO_FREE double *sorted = allocate(side.count, sizeof(*sorted));
    memcpy(sorted, side.values, side.count * sizeof(*sorted));
    qsort(sorted, side.count, sizeof(*sorted), compare_reals);
    const double *middle = sorted + trimmed;
    struct summary summary = {mean_of(middle, kept), .runs = (double)kept,
                              .degrees = (double)kept - 1};
    for (size_t i = 0; i < side.count; i++)
        vector_push(&summary.deviations, fmax(middle[0], fmin(side.values[i], middle[kept - 1])));
    double centre = mean_of(summary.deviations.items, side.count);
    vector_for_each (deviation, &summary.deviations) {
        *deviation -= centre;
        summary.run_variance += *deviation * *deviation / fmax(1, summary.degrees);
    }
    double sampling_variance = side.period * fmax(summary.mean, side.period / summary.runs);
    summary.least_variance = fmax(sampling_variance, side.least_variance);
    summary.run_variance = fmax(summary.run_variance, summary.least_variance);
    return summary;
}

// A lone run is taken to vary as the other side's runs do, for its size.
static void borrow_variance(struct summary *lone, const struct summary *other)
{
    if (lone->degrees > 0 || !(other->degrees > 0))
        return;
    double scale = other->mean > 0 ? lone->mean / other->mean : 1;
    lone->run_variance = fmax(lone->run_variance, other->run_variance * scale * scale);
}

// The variance that comes from the machine or the program, and not from measurement error.
static double excess_variance(const struct summary *summary)
{
    return summary->run_variance - summary->least_variance;
}

// The variance of the mean, as estimated from the runs.
static double measured_variance(const struct interval_maker *maker, const struct summary *summary)
{
    return summary->run_variance / summary->runs +
           (maker->wanders ? LASTING_SHARE * excess_variance(summary) : 0);
}

static double drift_variance(const struct interval_maker *maker, const struct summary *summary)
{
    return pow(maker->drift * summary->mean, 2) / 2;
}

// The covariance of the two means. Measurement errors are independent, which bounds it.
static double covariance_of(const struct summary *a, const struct summary *b)
{
    double sum = 0;
    for (size_t i = 0; i < a->deviations.count; i++)
        sum += a->deviations.items[i] * b->deviations.items[i];
    return fmin(sum / a->degrees, sqrt(excess_variance(a) * excess_variance(b))) / a->runs;
}

// Satterthwaite's approximation, with the drift's variance taken as known. For unpaired sides
// without drift, it equals Welch's.
static double degrees_of_freedom(const struct interval_maker *maker, const struct summary *a,
                                 const struct summary *b, double covariance)
{
    if (!(a->degrees > 0) || !(b->degrees > 0))
        return a->degrees + b->degrees > 0 ? a->degrees + b->degrees : MAX_DEGREES_OF_FREEDOM;
    double of_a = measured_variance(maker, a), of_b = measured_variance(maker, b);
    double measured = of_a + of_b - 2 * covariance;
    double total = measured + drift_variance(maker, a) + drift_variance(maker, b);
    if (maker->paired)
        return a->degrees * pow(total / measured, 2);
    return pow(total, 2) / (pow(of_a, 2) / a->degrees + pow(of_b, 2) / b->degrees);
}

// The variances and the covariance of the two means, each times the square of the critical value.
struct margins {
    double base, new, shared;
};

// Fieller's interval is the ratios r for which new - r * base is within its margin of zero. That is
// a quadratic in r, and this is its lower root. The upper one is the inverse of that for the two
// sides swapped, and is infinite where the base could itself be zero.
static double least_ratio(double base, double new, struct margins margins)
{
    double squared = pow(base, 2) - margins.base, constant = pow(new, 2) - margins.new;
    double product = base * new - margins.shared;
    double root = product + sqrt(fmax(0, product * product - squared * constant));
    return isfinite(base) && constant > 0 && root > 0 ? constant / root : 0;
}

void change_widen(struct change *change, double low, double high)
{
    change->low = fmin(change->low, low);
    change->high = fmax(change->high, high);
    change->verdict = change->low > 1    ? VERDICT_SLOWER
                      : change->high < 1 ? VERDICT_FASTER
                                         : VERDICT_UNCLEAR;
}

struct change estimate_change(struct interval_maker *maker, struct side base, struct side new)
{
    CLEANUP(summary_deinit) struct summary a = summarise(base, maker->trims);
    CLEANUP(summary_deinit) struct summary b = summarise(new, maker->trims);
    borrow_variance(&a, &b);
    borrow_variance(&b, &a);
    double covariance =
        maker->paired && a.degrees > 0 && base.count == new.count ? covariance_of(&a, &b) : 0;
    double t = critical_value(maker, degrees_of_freedom(maker, &a, &b, covariance));
    struct margins margins = {t * t * (measured_variance(maker, &a) + drift_variance(maker, &a)),
                              t * t * (measured_variance(maker, &b) + drift_variance(maker, &b)),
                              t * t * covariance};
    double inverse = least_ratio(b.mean + new.unseen, a.mean,
                                 (struct margins){margins.new, margins.base, margins.shared});
    struct change change = {mean_of(base.values, base.count), mean_of(new.values, new.count),
                            least_ratio(a.mean + base.unseen, b.mean, margins),
                            inverse > 0 ? 1 / inverse : INFINITY};
    // Trimming moves the interval, but it must still hold the change that is shown.
    double ratio = change.base_mean > 0 ? change.new_mean / change.base_mean : change.low;
    change_widen(&change, ratio, ratio);
    return change;
}
