#include "capture/probes/tally.h"

#include "abi/ticks.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/probe_rows.h"
#include <kerntide/detail/probe_clock.h>

// 1 GiB of copies for one program, which is over a hundred threads with a thousand probes each.
#define MAX_KEPT_RECORDS (GIB / sizeof(struct kt_probe_record))

struct trace_tick_rate measure_tick_rate(void)
{
    return (struct trace_tick_rate){kt_measure_ticks_per_second(), kt_system_clock_hz(),
                                    (uint64_t)kt_counter_is_invariant_()};
}

struct trace_probe probe_reading_row(const struct probe_reading *reading,
                                     const struct kt_probe_record *baseline, struct buffer *storage)
{
    const struct kt_calibration *sums = &reading->calibration;
    struct trace_probe row = {.pid = reading->pid,
                              .tid = reading->tid,
                              .cpu = reading->cpu,
                              .owner = reading->owner,
                              .thread = reading->thread ?: "",
                              .name = reading->name,
                              .description = reading->description,
                              .binary = "",
                              .fast = reading->fast,
                              .own_cost = kt_cost_(sums->own_ticks, sums->own_count),
                              .pair_cost = kt_cost_(sums->pair_ticks, sums->pair_count)};
    struct kt_probe_record gained = {0};
    if (kt_record_add_(&gained, reading->record, baseline))
        probe_row_set_record(&row, &gained, storage);
    return row;
}

void probe_tally_deinit(struct probe_tally *tally)
{
    vector_for_each (record, &tally->last)
        free(*record);
    vector_deinit(&tally->last);
    vector_deinit(&tally->storage);
    id_map_deinit(&tally->keys);
}

static void take_reading(struct probe_tally *tally, const struct probe_reading *reading, bool skip)
{
    bool is_new = !id_map_get(&tally->keys, reading->key, reading->origin);
    if (is_new && tally->keys.count == MAX_KEPT_RECORDS) {
        send_note(tally->sender,
                  "%s has too many probes on too many threads, so some are missing; leave some "
                  "out with -DPERFORMANCE=0",
                  reading->owner);
        return;
    }
    struct kt_probe_record **last =
        vector_slot(&tally->last, id_map_number(&tally->keys, reading->key, reading->origin));
    // A record that is read in the middle of a pass can lack a pass that it had the last time.
    if (*last && reading->record->total < (*last)->total)
        return;
    struct trace_probe row = probe_reading_row(reading, *last, &tally->storage);
    if (row.buckets.size) {
        *last = *last ?: allocate(1, sizeof(**last));
        probe_row_add_to(&row, *last);
    }
    if (skip)
        row = probe_reading_row(reading, reading->record, &tally->storage);
    row.time_ns = sender_now_ns(tally->sender);
    if (row.buckets.size || is_new)
        send_row(tally->sender, TRACE_PROBES, (union trace_row){.probe = row});
}

void probe_tally_skip(void *context, const struct probe_reading *reading)
{
    take_reading(context, reading, true);
}

void probe_tally_send(void *context, const struct probe_reading *reading)
{
    take_reading(context, reading, false);
}
