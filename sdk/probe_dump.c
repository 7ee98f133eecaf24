// What a program itself can ask of its probes.
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "abi/ticks.h"
#include "sdk/catalog.h"
#include "sdk/probe_thread.h"

#define KT_PRINT_(...) fprintf(stderr, __VA_ARGS__)
#include <kerntide/detail/probe_table.h>

struct costs {
    uint64_t own, pair;
};

static struct costs pool_calibrations(unsigned mode)
{
    struct kt_calibration pool = {0};
    for (uint32_t i = 0; i < kt_segments_count(); i++) {
        const struct kt_probe_area *area = kt_probe_area_at(i);
        if (area)
            kt_calibration_add_(&pool, &area->header.calibrations[mode]);
    }
    return (struct costs){kt_cost_(pool.own_ticks, pool.own_count),
                          kt_cost_(pool.pair_ticks, pool.pair_count)};
}

static const struct kt_entry *probe_entry(unsigned id)
{
    const struct kt_entry *entry = kt_catalog_entry(id);
    return entry && entry->kind == KT_ENTRY_PROBE && kt_memory->numbers[id] ? entry : NULL;
}

static void copy_record(const struct kt_probe_area *area, unsigned number,
                        struct kt_probe_record *ret)
{
    *ret = area->records[number];
    atomic_signal_fence(memory_order_seq_cst);
    kt_record_add_latest(ret, __atomic_load_n(&area->hot_fields[number].latest, __ATOMIC_RELAXED));
}

static uint64_t add_threads(struct kt_probe_record *sum, unsigned number)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < kt_segments_count(); i++) {
        const struct kt_probe_area *area = kt_probe_area_at(i);
        if (!area || !area->header.used[number])
            continue;
        struct kt_probe_record record;
        copy_record(area, number, &record);
        count +=
            kt_record_add_(sum, &record, kt_memory->probe_resets ? &area->baselines[number] : NULL);
    }
    return count;
}

// One name has several entries if its sites differ in mode or description.
static void print_probe(unsigned first_id, const char *name, const struct costs *costs,
                        uint64_t ticks_per_second)
{
    const char *description = "";
    struct kt_probe_record sum = {0};
    uint64_t own_ticks = 0, pair_cost = 0;
    for (unsigned id = 1; id < kt_catalog_limit(kt_memory); id++) {
        const struct kt_entry *entry = probe_entry(id);
        if (!entry || strcmp(entry->text, name) != 0)
            continue;
        if (id < first_id)
            return;
        struct costs cost = costs[entry->level % KT_PROBE_MODES];
        own_ticks += kt_cost_of_passes_(cost.own, add_threads(&sum, kt_memory->numbers[id] + 1U));
        pair_cost = cost.pair > pair_cost ? cost.pair : pair_cost;
        description = *description ? description : entry->text + strlen(name) + 1;
    }
    struct kt_probe_summary summary = kt_record_summary_(&sum, own_ticks);
    kt_table_row_(name, description, &summary, pair_cost, ticks_per_second);
}

void kt_probes_dump(void)
{
    int saved_errno = errno;
    kt_process_ready();
    if (!pool_calibrations(KT_FENCED).pair && !pool_calibrations(KT_FAST).pair)
        kt_probe_thread_prepare(KT_FENCED);
    struct costs costs[] = {pool_calibrations(KT_FENCED), pool_calibrations(KT_FAST)};
    uint64_t ticks_per_second = kt_measure_ticks_per_second();
    flockfile(stderr);
    kt_table_begin_();
    for (unsigned id = 1; kt_memory && id < kt_catalog_limit(kt_memory); id++) {
        const struct kt_entry *entry = probe_entry(id);
        if (entry)
            print_probe(id, entry->text, costs, ticks_per_second);
    }
    kt_table_end_(ticks_per_second, costs[KT_FENCED].pair, costs[KT_FAST].pair,
                  kt_system_clock_hz());
    if (!kt_memory || kt_memory->uncounted_passes)
        KT_PRINT_("warning: some passes were not counted, for want of memory; raise ulimit -v\n");
    if (kt_memory && kt_memory->claimed_numbers[KT_ENTRY_PROBE] > KT_MAX_PROBES - KT_FIRST_PROBE)
        KT_PRINT_("warning: only the first %d probes are counted\n",
                  KT_MAX_PROBES - KT_FIRST_PROBE);
    funlockfile(stderr);
    errno = saved_errno;
}

void kt_probes_reset(void)
{
    kt_process_ready();
    for (uint32_t i = 0; i < kt_segments_count(); i++) {
        struct kt_probe_area *area = kt_probe_area_at(i);
        for (unsigned number = KT_FIRST_PROBE; area && number < KT_MAX_PROBES; number++)
            if (area->header.used[number])
                copy_record(area, number, &area->baselines[number]);
    }
    if (kt_memory)
        kt_memory->probe_resets++;
}

// Probes register themselves, and calibrate as they run.
void kt_probes_init(void)
{
    kt_process_ready();
}

// The figures stay for whoever reads them later, and go with the process.
void kt_probes_free(void)
{
}
