// The table that DumpPerfCounters prints. For the runtimes alone, each of which first defines
// KT_PRINT_(format, ...) to print one whole line.
#ifndef KERNTIDE_DETAIL_PROBE_TABLE_H
#define KERNTIDE_DETAIL_PROBE_TABLE_H

#include <kerntide/detail/probe_clock.h>
#include <kerntide/detail/probe_record.h>

#define KT_LABEL_SIZE 128
#define KT_RULE_(piece) piece piece piece piece piece piece piece piece piece piece piece piece "\n"

static inline kt_word kt_ticks_to_ns_(kt_word ticks, kt_word ticks_per_second)
{
    const kt_word billion = 1000000000;
    if (!ticks_per_second)
        return 0;
    return ticks / ticks_per_second * billion +
           (ticks % ticks_per_second * billion + ticks_per_second / 2) / ticks_per_second;
}

static inline void kt_table_begin_(void)
{
    KT_PRINT_(KT_RULE_("=========="));
    KT_PRINT_("%-26s %11s %15s %12s %11s %11s %11s %11s\n", "Function", "Count", "Length",
              "Average", "Minimum", "Median", "99%", "Maximum");
    KT_PRINT_(KT_RULE_("=========="));
}

// Copies `text`, replacing the C0 and UTF-8 C1 control characters that a terminal or log would
// obey.
static inline void kt_copy_label_(char label[KT_LABEL_SIZE], const char *text)
{
    unsigned i, previous = 0;
    for (i = 0; text[i] && i + 1 < KT_LABEL_SIZE; i++) {
        unsigned byte = (unsigned char)text[i];
        int control = byte < ' ' || byte == 0x7f || (previous == 0xc2 && byte < 0xa0);
        label[i] = control ? '?' : text[i];
        previous = byte;
    }
    label[i] = '\0';
}

#define KT_MICROSECONDS_(ns) (ns) / 1000, (ns) % 1000

static inline void kt_table_row_(const char *name, const char *description,
                                 const struct kt_probe_summary *summary, kt_word pair_cost,
                                 kt_word ticks_per_second)
{
    char label[KT_LABEL_SIZE];
    kt_word count = summary->count ? summary->count : 1, rate = ticks_per_second;
    kt_word total = kt_ticks_to_ns_(summary->total, rate), average = (total + count / 2) / count;
    kt_word minimum = kt_ticks_to_ns_(summary->minimum, rate);
    kt_word median = kt_ticks_to_ns_(summary->median, rate);
    kt_word high = kt_ticks_to_ns_(summary->percentile_99, rate);
    kt_word maximum = kt_ticks_to_ns_(summary->maximum, rate);
    kt_copy_label_(label, *description ? description : name);
    KT_PRINT_("%-26s %11llu %11llu.%03llu %8llu.%03llu %7llu.%03llu %7llu.%03llu %7llu.%03llu "
              "%7llu.%03llu (uS)\n",
              label, summary->count, KT_MICROSECONDS_(total), KT_MICROSECONDS_(average),
              KT_MICROSECONDS_(minimum), KT_MICROSECONDS_(median), KT_MICROSECONDS_(high),
              KT_MICROSECONDS_(maximum));
    KT_PRINT_("%-38s %15llu %12llu %11llu %11llu %11llu %11llu (CY)\n",
              kt_is_too_short_(summary, pair_cost) ? "  warning: too short to measure well" : "",
              summary->total, (summary->total + count / 2) / count, summary->minimum,
              summary->median, summary->percentile_99, summary->maximum);
    KT_PRINT_(KT_RULE_("----------"));
}

// A mode that was not used has a cost of 0.
static inline void kt_table_end_(kt_word ticks_per_second, kt_word fenced_pair_cost,
                                 kt_word fast_pair_cost, kt_word system_clock_hz)
{
    KT_PRINT_("Cycles Per Second      : %llu\n", ticks_per_second);
    if (fenced_pair_cost || !fast_pair_cost)
        KT_PRINT_("Cycles in PERF_XXXX    : %llu\n", kt_cost_of_passes_(fenced_pair_cost, 1));
    if (fast_pair_cost)
        KT_PRINT_("Cycles in PERF_XXXX    : %llu with KT_PROBES_FAST\n",
                  kt_cost_of_passes_(fast_pair_cost, 1));
    KT_PRINT_("System clock frequency : %llu\n", system_clock_hz);
    if (!kt_counter_is_invariant_())
        KT_PRINT_(
            "warning: the CPU does not say that its counter is invariant, so microseconds may "
            "be wrong; fix its speed\n");
}

#endif
