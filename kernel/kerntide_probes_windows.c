// SPDX-License-Identifier: MIT
// The runtime of <kerntide/probe.h> on Windows: add this file to a program or a driver. It builds
// for a driver if _KERNEL_MODE is defined, as by cl /kernel. See docs/probes.md.
//
// The file is valid as both C and C++, with no GNU extension and no floats. Nothing that a pass
// runs ever waits.
#include <kerntide/probe.h>

#if PERFORMANCE

#ifdef _KERNEL_MODE
#include <kerntide/detail/probe_windows_driver.h>
#else
#include <kerntide/detail/probe_windows_program.h>
#endif

#include <kerntide/detail/probe_calibration.h>
#include <kerntide/detail/probe_table.h>

#ifdef _MSC_VER
#define OUT_OF_LINE __declspec(noinline)
#else
#define OUT_OF_LINE __attribute__((noinline))
#endif

#define FIRST_ROUNDS 12
#define PASSES_BETWEEN_ROUNDS 8192

// A label is a copy, because a driver's strings may be paged out, or discarded after DriverEntry.
struct label {
    volatile kt_word state;
    char text[KT_LABEL_SIZE];
};

#define LABEL_EMPTY 0
#define LABEL_FILLING 1
#define LABEL_READY 2

// A name in one mode. Entries are claimed in order, and never given up.
struct entry {
    volatile kt_word key; // A hash of the name, times KT_PROBE_MODES, plus the mode; 0 if free.
    struct label name, description;
};

static struct entry entries[KT_MAX_PROBES];
static volatile kt_word uncounted_passes, uncorrected_passes;

static void fill_label(struct label *label, const char *text)
{
    if (!*text || !replace_shared(&label->state, LABEL_EMPTY, LABEL_FILLING))
        return;
    kt_copy_label_(label->text, text);
    replace_shared(&label->state, LABEL_FILLING, LABEL_READY);
}

static const char *label_text(struct label *label)
{
    return read_shared(&label->state) == LABEL_READY ? label->text : "";
}

// Hashes with FNV-1a. The hash lets a pass find its entry while the pass that it interrupted is
// still filling that in.
static kt_word key_of(const struct kt_probe *probe)
{
    kt_word hash = 0xcbf29ce484222325ULL;
    const char *letter;
    for (letter = probe->name; *letter; letter++)
        hash = (hash ^ (unsigned char)*letter) * 0x100000001b3ULL;
    return (hash | (kt_word)1 << 62) * KT_PROBE_MODES + probe->mode;
}

static kt_word find_place(const struct kt_probe *probe)
{
    kt_word key = key_of(probe), i;
    for (i = 0; i < KT_MAX_PROBES; i++) {
        if (!entries[i].key)
            replace_shared(&entries[i].key, 0, key);
        if (entries[i].key != key)
            continue;
        fill_label(&entries[i].name, probe->name);
        fill_label(&entries[i].description, probe->description);
        return FIRST_PLACE + i;
    }
    return SURPLUS_PLACE;
}

OUT_OF_LINE static void calibrate(struct area *area, unsigned mode)
{
    struct kt_probe trial = {"", "", 0, 0, TRIAL_PLACE, KT_NULL_};
    struct kt_calibration sums, cold = {0, 0, 0, 0};
    int round, rounds;
    kt_word cost;
    area->passes_until_calibration[mode] = PASSES_BETWEEN_ROUNDS;
    if (!replace_shared(&area->calibrating, 0, 1))
        return;
    trial.mode = mode;
    sums = area->calibrations[mode];
    rounds = sums.own_count ? 1 : FIRST_ROUNDS + 1;
    for (round = 0; round < rounds; round++) {
        struct kt_calibration *into = rounds > 1 && round == 0 ? &cold : &sums;
        if (mode == KT_FAST)
            kt_calibrate_(&trial, KT_FAST, into);
        else
            kt_calibrate_(&trial, KT_FENCED, into);
    }
    area->calibrations[mode] = sums;
    cost = kt_cost_(sums.pair_ticks, sums.pair_count);
    area->pair_costs[mode] = cost ? cost : 1;
    replace_shared(&area->calibrating, 1, 0);
}

KT_INLINE_ void add_pass(volatile struct kt_probe_record *record, kt_word ticks)
{
    add_own(&record->total, ticks);
    add_own(&record->buckets[kt_bucket_of_(ticks)], 1);
}

static void raise_to(volatile kt_word *word, kt_word value)
{
    kt_word seen = *word;
    while (seen < value && !replace_shared(word, seen, value))
        seen = *word;
}

// The slow path. It times itself, so that the enclosing regions are not charged for it.
OUT_OF_LINE static void count_slowly(struct area *area, volatile kt_word *account,
                                     struct kt_probe *probe, kt_word ticks)
{
    kt_word start = kt_read_counter_(1, 1), before = *account, spent, added;
    volatile kt_word *known_place = &probe->place;
    kt_word place = *known_place;
    if (!place)
        *known_place = place = find_place(probe);
    ticks = ticks >> 63 ? 0 : ticks;
    raise_to(&area->records[place].inverted_minimum, ~ticks);
    raise_to(&area->records[place].maximum, ticks);
    area->used[place] = 1;
    add_pass(&area->records[place], ticks);
    if (area->passes_until_calibration[probe->mode] <= 0 && place != TRIAL_PLACE)
        calibrate(area, probe->mode);

    // This replaces what the trials of a calibration added.
    spent = kt_less_(kt_read_counter_(1, 0), start) * KT_COST_UNIT;
    added = (*account - before) % ACCOUNT_SPACING;
    add_own(account, spent + area->pair_costs[probe->mode] - added);
}

KT_INLINE_ void count_in(struct area *area, struct kt_probe *probe, kt_word ticks, kt_word mark)
{
    volatile kt_word *account = current_account(area);
    kt_word place = *(volatile kt_word *)&probe->place;
    volatile struct kt_probe_record *record = &area->records[place];
    // An interrupt can make this lose a step, which only puts the next calibration off.
    long long passes_left = area->passes_until_calibration[probe->mode] - 1;
    kt_word nested_cost = *account - mark;
    area->passes_until_calibration[probe->mode] = passes_left;
    if (nested_cost < ACCOUNT_SPACING / 2)
        ticks -= nested_cost / KT_COST_UNIT;
    else if (place != TRIAL_PLACE)
        add_shared(&uncorrected_passes, 1);
    // A first pass is detected without touching its record, so that the page fault is timed.
    if (passes_left <= 0 || !area->used[place] || ticks > record->maximum ||
        ~ticks > record->inverted_minimum) {
        count_slowly(area, account, probe, ticks);
        return;
    }
    add_own(account, area->pair_costs[probe->mode]);
    add_pass(record, ticks);
}

// The next two functions are never inlined, so that calibration measures what real probes pay.
OUT_OF_LINE kt_word kt_probe_mark(void)
{
    unsigned long error = save_last_error();
    volatile kt_word *account = current_account(NULL);
    restore_last_error(error);
    return account ? *account : 0;
}

OUT_OF_LINE void kt_probe_count(struct kt_probe *probe, kt_word ticks, kt_word mark)
{
    unsigned long error = save_last_error();
    struct area *area = current_area();
    if (area)
        count_in(area, probe, ticks, mark);
    else
        add_shared(&uncounted_passes, 1);
    restore_last_error(error);
}

// The rest reads the figures. A record is too large for a driver's stack, so readers share these
// buffers under a lock.
static volatile kt_word reading;
static struct kt_probe_record entry_sum, name_sum;
// The sums as of the last reset, so that resetting cannot race with counting.
static struct kt_probe_record baselines[KT_MAX_PROBES];

static int begin_reading(const char *action)
{
    while (!replace_shared(&reading, 0, 1)) {
        if (!wait_briefly()) {
            KT_PRINT_("warning: %s did nothing, because a dump or reset is under way; call it "
                      "below DISPATCH_LEVEL, where it can wait\n",
                      action);
            return 0;
        }
    }
    return 1;
}

static void end_reading(void)
{
    replace_shared(&reading, 1, 0);
}

static void sum_areas(struct kt_probe_record *sum, unsigned index)
{
    const struct area *area;
    RtlZeroMemory(sum, sizeof(*sum));
    for (area = first_area; area; area = area->next)
        if (area->used[FIRST_PLACE + index])
            kt_record_add_(sum, &area->records[FIRST_PLACE + index], NULL);
}

struct costs {
    kt_word own, pair;
};

// Zero for a mode that no probe has, except that the fenced one stands in if there are none.
static struct costs pool_calibrations(unsigned mode)
{
    struct kt_calibration pool = {0, 0, 0, 0};
    struct costs costs;
    const struct area *area;
    int used = mode == KT_FENCED && !entries[0].key;
    unsigned i;
    for (i = 0; i < KT_MAX_PROBES && entries[i].key; i++)
        used |= entries[i].key % KT_PROBE_MODES == mode;
    for (area = first_area; area && used; area = area->next)
        kt_calibration_add_(&pool, &area->calibrations[mode]);
    costs.own = kt_cost_(pool.own_ticks, pool.own_count);
    costs.pair = kt_cost_(pool.pair_ticks, pool.pair_count);
    return costs;
}

// One name has two entries if its sites differ in mode.
OUT_OF_LINE static void print_probe(unsigned first, const struct costs *costs,
                                    kt_word ticks_per_second)
{
    const char *name = label_text(&entries[first].name), *description = "";
    kt_word own_ticks = 0, pair_cost = 0;
    struct kt_probe_summary summary;
    unsigned i;
    RtlZeroMemory(&name_sum, sizeof(name_sum));
    for (i = 0; i < KT_MAX_PROBES && entries[i].key; i++) {
        const struct costs *cost = &costs[entries[i].key % KT_PROBE_MODES];
        kt_word passes;
        if (entries[i].key / KT_PROBE_MODES != entries[first].key / KT_PROBE_MODES)
            continue;
        if (i < first)
            return;
        sum_areas(&entry_sum, i);
        passes = kt_record_add_(&name_sum, &entry_sum, &baselines[i]);
        own_ticks += kt_cost_of_passes_(cost->own, passes);
        pair_cost = cost->pair > pair_cost ? cost->pair : pair_cost;
        description = *description ? description : label_text(&entries[i].description);
    }
    summary = kt_record_summary_(&name_sum, own_ticks);
    if (*name)
        kt_table_row_(name, description, &summary, pair_cost, ticks_per_second);
}

struct clocks {
    kt_word ticks, system_time, system_hz;
};

// The system's clock is read between two readings of the counter, and the narrowest try is kept.
static struct clocks read_clocks(void)
{
    struct clocks best = {0, 0, 0};
    kt_word narrowest = ~(kt_word)0;
    int i;
    for (i = 0; i < 5; i++) {
        kt_word before = kt_read_counter_(1, 1), now = read_system_clock(&best.system_hz);
        kt_word width = kt_read_counter_(1, 1) - before;
        if (width > narrowest)
            continue;
        narrowest = width;
        best.ticks = before + width / 2;
        best.system_time = now;
    }
    return best;
}

// Takes 2 ms. A span since the start would be no better: sleep can reset the counter.
OUT_OF_LINE static kt_word measure_ticks_per_second(kt_word *system_hz)
{
    struct clocks first = read_clocks(), last;
    kt_word ticks, span;
    do
        last = read_clocks();
    while (last.system_time - first.system_time <= first.system_hz / 500);
    ticks = last.ticks - first.ticks;
    span = last.system_time - first.system_time;
    *system_hz = first.system_hz;
    return ticks / span * first.system_hz + ticks % span * first.system_hz / span;
}

static void print_warnings(void)
{
    const struct area *area = first_area;
    while (area && !area->used[SURPLUS_PLACE])
        area = area->next;
    if (area)
        KT_PRINT_("warning: only the first %d probes are counted; define KT_MAX_PROBES higher\n",
                  KT_MAX_PROBES);
    if (uncounted_passes)
        KT_PRINT_("warning: %llu passes were not counted, " UNCOUNTED_CAUSE "\n", uncounted_passes);
    if (uncorrected_passes)
        KT_PRINT_("warning: %llu passes lost track of their thread, and include the cost of any "
                  "probes inside them\n",
                  uncorrected_passes);
}

void kt_probes_dump(void)
{
    unsigned long error = save_last_error();
    if (begin_reading("DumpPerfCounters")) {
        struct costs costs[KT_PROBE_MODES];
        kt_word system_hz, ticks_per_second = measure_ticks_per_second(&system_hz);
        struct area *area = entries[0].key ? NULL : current_area();
        unsigned i;
        if (area)
            calibrate(area, KT_FENCED);
        costs[KT_FENCED] = pool_calibrations(KT_FENCED);
        costs[KT_FAST] = pool_calibrations(KT_FAST);
        kt_table_begin_();
        for (i = 0; i < KT_MAX_PROBES && entries[i].key; i++)
            print_probe(i, costs, ticks_per_second);
        kt_table_end_(ticks_per_second, costs[KT_FENCED].pair, costs[KT_FAST].pair, system_hz);
        print_warnings();
        end_reading();
    }
    restore_last_error(error);
}

void kt_probes_reset(void)
{
    unsigned i;
    if (!begin_reading("ResetPerfCounters"))
        return;
    for (i = 0; i < KT_MAX_PROBES && entries[i].key; i++)
        sum_areas(&baselines[i], i);
    uncounted_passes = 0;
    uncorrected_passes = 0;
    end_reading();
}

void kt_probes_init(void)
{
    set_up();
}

void kt_probes_free(void)
{
    if (tear_down())
        RtlZeroMemory(baselines, sizeof(baselines));
}

#else

// C allows no file without a declaration.
typedef int kt_probes_are_left_out;

#endif
