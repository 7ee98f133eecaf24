// Measures what probes cost, by running real ones. For the runtimes alone.
#ifndef KERNTIDE_DETAIL_PROBE_CALIBRATION_H
#define KERNTIDE_DETAIL_PROBE_CALIBRATION_H

#include <kerntide/detail/probe_record.h>
#include <kerntide/detail/probe_site.h>

#define KT_TRIALS 16

// Some counters advance in steps of 20 ticks or more. A mean is then accurate only if the trials
// start at every point of a step, so each trial first waits for a different number of cycles.
KT_INLINE_ void kt_dither_(kt_word turn)
{
    volatile kt_word delay = turn * 0x9e3779b97f4a7c15ULL >> 59;
    while (delay)
        delay = delay - 1;
}

// Adds the uninterrupted trials to the sums. Each trial covers `each` repetitions of the measured
// operation.
static inline void kt_add_trimmed_(const kt_word *trials, unsigned count, unsigned each,
                                   kt_word *ticks, kt_word *counted)
{
    kt_word least = trials[0];
    unsigned i;
    for (i = 1; i < count; i++)
        least = trials[i] < least ? trials[i] : least;
    for (i = 0; i < count; i++) {
        if (trials[i] > least + least / 2 + 64)
            continue;
        *ticks += trials[i];
        *counted += each;
    }
}

KT_INLINE_ kt_word kt_empty_pass_(struct kt_probe *probe, int mode)
{
    struct kt_pass pass = kt_pass_enter_(probe, mode);
    return kt_pass_exit_(&pass, mode);
}

// Times `count` pairs of entry and exit. The result includes two readings of the counter.
KT_INLINE_ kt_word kt_time_pairs_(struct kt_probe *probe, int mode, unsigned count)
{
    kt_word start = kt_read_counter_(1, 1);
    while (count--)
        kt_empty_pass_(probe, mode);
    return kt_read_counter_(1, 0) - start;
}

// Adds a round of about 40 passes of `probe`, which nothing else uses. `mode` is a constant.
KT_INLINE_ void kt_calibrate_(struct kt_probe *probe, int mode, struct kt_calibration *sums)
{
    kt_word trials[KT_TRIALS], readings = ~(kt_word)0;
    unsigned i;
    kt_empty_pass_(probe, mode);
    for (i = 0; i < KT_TRIALS; i++) {
        kt_dither_(sums->own_count + i);
        trials[i] = kt_empty_pass_(probe, mode);
    }
    kt_add_trimmed_(trials, KT_TRIALS, 1, &sums->own_ticks, &sums->own_count);

    for (i = 0; i < 3; i++) {
        kt_word bare = kt_time_pairs_(probe, mode, 0);
        readings = bare < readings ? bare : readings;
        trials[i] = kt_time_pairs_(probe, mode, 8);
    }
    for (i = 0; i < 3; i++)
        trials[i] = kt_less_(trials[i], readings);
    kt_add_trimmed_(trials, 3, 8, &sums->pair_ticks, &sums->pair_count);
}

#endif
