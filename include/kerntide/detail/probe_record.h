// The histogram of a probe's passes, and the statistics computed from it. Every runtime and the
// kerntide command share this, so the structs never change. The code uses no library and no floats.
//
// A recorded pass excludes the cost of the probes nested in it, but includes its own. Readers
// subtract that, because the calibration is more accurate by then.
#ifndef KERNTIDE_DETAIL_PROBE_RECORD_H
#define KERNTIDE_DETAIL_PROBE_RECORD_H

#include <kerntide/detail/probe_word.h>

// There are 16 buckets for each power of two, so a bucket's middle is within 3% of every value in
// it.
#define KT_PROBE_BUCKETS 960
// Costs are counted in this many parts of a tick.
#define KT_COST_UNIT 256

// A zeroed record is empty. The count is the sum of the buckets.
struct kt_probe_record {
    kt_word total;
    kt_word inverted_minimum, maximum;
    kt_word buckets[KT_PROBE_BUCKETS];
};

// Measured probe costs, each as a sum of ticks and a count of trials.
struct kt_calibration {
    kt_word own_ticks, own_count;   // What an empty region reads.
    kt_word pair_ticks, pair_count; // What an entry and an exit add to a region around them.
};

struct kt_probe_summary {
    kt_word count, total, minimum, median, percentile_99, maximum;
};

// `ticks` is below 2^63.
KT_INLINE_ unsigned kt_bucket_of_(kt_word ticks)
{
#if defined(_MSC_VER)
    unsigned long shift;
    _BitScanReverse64(&shift, ticks >> 4 | 1);
#else
    unsigned shift = 63 ^ (unsigned)__builtin_clzll(ticks >> 4 | 1);
#endif
    return (unsigned)(16 * shift + (ticks >> shift));
}

// Returns the smallest value in a bucket. `bucket` may be one past the last.
KT_INLINE_ kt_word kt_bucket_start_(unsigned bucket)
{
    return bucket < 32 ? bucket : (kt_word)(16 + bucket % 16) << (bucket / 16 - 1);
}

// Returns the mean cost, in 1/KT_COST_UNIT ticks.
KT_INLINE_ kt_word kt_cost_(kt_word ticks, kt_word count)
{
    return count ? ticks / count * KT_COST_UNIT + ticks % count * KT_COST_UNIT / count : 0;
}

static inline void kt_calibration_add_(struct kt_calibration *sum,
                                       const volatile struct kt_calibration *more)
{
    sum->own_ticks += more->own_ticks;
    sum->own_count += more->own_count;
    sum->pair_ticks += more->pair_ticks;
    sum->pair_count += more->pair_count;
}

// Returns the cost of `count` passes, in ticks.
KT_INLINE_ kt_word kt_cost_of_passes_(kt_word cost, kt_word count)
{
    return count / KT_COST_UNIT * cost +
           (count % KT_COST_UNIT * cost + KT_COST_UNIT / 2) / KT_COST_UNIT;
}

KT_INLINE_ kt_word kt_less_(kt_word value, kt_word taken)
{
    return value > taken ? value - taken : 0;
}

// Adds what `record` has gained since `baseline`, an earlier copy of it, and returns how many
// passes that is. A minimum or maximum that predates the baseline is replaced by the edge of a
// bucket.
static inline kt_word kt_record_add_(struct kt_probe_record *sum,
                                     const volatile struct kt_probe_record *record,
                                     const volatile struct kt_probe_record *baseline)
{
    kt_word count = 0, low = 0, high = 0, total, minimum, maximum;
    unsigned i;
    total = record->total - (baseline ? baseline->total : 0);
    for (i = 0; i < KT_PROBE_BUCKETS; i++) {
        kt_word before = baseline ? baseline->buckets[i] : 0;
        kt_word gained = kt_less_(record->buckets[i], before);
        if (!gained)
            continue;
        low = count ? low : kt_bucket_start_(i);
        high = kt_bucket_start_(i + 1) - 1;
        count += gained;
        sum->buckets[i] += gained;
    }
    sum->total += total;
    if (!count)
        return 0;
    minimum = ~record->inverted_minimum;
    maximum = record->maximum;
    low = minimum > low && minimum <= high ? minimum : low;
    high = maximum < high && maximum >= low ? maximum : high;
    if (count == 1 && total >= low && total <= high)
        low = high = total;
    sum->inverted_minimum = ~low > sum->inverted_minimum ? ~low : sum->inverted_minimum;
    sum->maximum = high > sum->maximum ? high : sum->maximum;
    return count;
}

// Returns the ticks of the pass of this rank, counting from 1.
static inline kt_word kt_record_rank_(const struct kt_probe_record *record, kt_word rank)
{
    kt_word seen = record->buckets[0], middle;
    unsigned i = 0;
    while (seen < rank && i + 1 < KT_PROBE_BUCKETS)
        seen += record->buckets[++i];
    middle = (kt_bucket_start_(i) + kt_bucket_start_(i + 1) - 1) / 2;
    middle = middle > ~record->inverted_minimum ? middle : ~record->inverted_minimum;
    return middle < record->maximum ? middle : record->maximum;
}

// `own_ticks` is what all the passes' own readings cost together.
static inline struct kt_probe_summary kt_record_summary_(const struct kt_probe_record *record,
                                                         kt_word own_ticks)
{
    struct kt_probe_summary summary = {0, 0, 0, 0, 0, 0};
    kt_word count = 0, own;
    unsigned i;
    for (i = 0; i < KT_PROBE_BUCKETS; i++)
        count += record->buckets[i];
    if (!count)
        return summary;
    own = (own_ticks + count / 2) / count;
    summary.count = count;
    summary.total = kt_less_(record->total, own_ticks);
    summary.minimum = kt_less_(~record->inverted_minimum, own);
    summary.median = kt_less_(kt_record_rank_(record, count - count / 2), own);
    summary.percentile_99 = kt_less_(kt_record_rank_(record, count - count / 100), own);
    summary.maximum = kt_less_(record->maximum, own);
    return summary;
}

// Whether the mean pass is shorter than an entry and exit pair, so that the probe distorts the
// region.
KT_INLINE_ int kt_is_too_short_(const struct kt_probe_summary *summary, kt_word pair_cost)
{
    kt_word least = pair_cost > KT_COST_UNIT ? pair_cost : KT_COST_UNIT;
    return summary->count && kt_cost_(summary->total, summary->count) < least;
}

#endif
