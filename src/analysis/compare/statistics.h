// Whether a quantity changed between two sets of runs, and by how much. docs/comparing.md gives the
// method and its limits.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/vector.h"

// The chance of a wrong verdict on one total, and on any row at all. With three totals at most,
// they stay under 5% together.
#define TOTAL_ALPHA 0.01
#define ROWS_ALPHA 0.02

// One quantity, over the runs of one side.
struct side {
    const double *values;
    size_t count;
    double period;         // What one sample is worth, which sets the sampling error.
    double least_variance; // Of one run, where something other than sampling sets a floor.
    double unseen;         // How far the true mean may lie above that of `values`. May be infinite.
};

// To initialise, zero the struct and set `alpha`.
struct interval_maker {
    double alpha; // The chance that one interval misses the truth.
    double drift; // The standard deviation, as a fraction, of what shifts a whole side alike.
    bool wanders; // Part of what makes runs vary lasts for a whole side, and does not average out.
    bool paired;  // The Nth runs of the two sides were made one right after the other.
    bool trims;   // A stray run at either end of a side does not widen the interval.
    VECTOR(double) critical_values; // By degrees of freedom; 0 until needed.
};

enum verdict {
    VERDICT_UNCLEAR,
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_SAME, // Only for exact quantities, such as counts.
};

extern const char *const verdict_names[];

struct change {
    double base_mean, new_mean;
    double low, high; // Of the ratio of new to base. `high` can be infinite.
    enum verdict verdict;
};

void interval_maker_deinit(struct interval_maker *maker);
struct change estimate_change(struct interval_maker *maker, struct side base, struct side new);
// Extends the interval to take in `low` and `high`, and judges it again.
void change_widen(struct change *change, double low, double high);

double mean_of(const double *values, size_t count);
// The error of a sum of two independent quantities. hypot would need glibc 2.35.
double add_in_quadrature(double a, double b);
// Compares doubles, for qsort.
int compare_reals(const void *left, const void *right);
// The t with a chance of `alpha` that |T| is above it.
double student_critical_value(double alpha, unsigned degrees_of_freedom);
