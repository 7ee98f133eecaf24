// The statistics of timed calls, as BPF programs add to them.
#pragma once

#include "capture/functions/layout.h"
#include "system/bpf/common.bpf.h"

MAP(state, BPF_MAP_TYPE_ARRAY, struct timing_state, 1, BPF_F_MMAPABLE);
MAP_BY(cells, BPF_MAP_TYPE_HASH, struct cell_key, struct bucket_cell, MAX_CELLS, BPF_F_NO_PREALLOC);

static __always_inline __u64 less(__u64 value, __u64 taken)
{
    return value > taken ? value - taken : 0;
}

static __always_inline __u64 ticks_of(const struct timing_state *shared, __u64 ns)
{
    __u64 whole = shared->ticks_per_ns >> 32, part = (__u32)shared->ticks_per_ns;
    return ns * whole + (ns >> 32) * part + ((__u32)ns * part >> 32);
}

// As kt_bucket_of_ does it, but without an instruction that counts zeros, and without branches for
// the verifier to follow.
static __always_inline __u32 bucket_of(__u64 ticks)
{
    __u64 shift = 0;
#pragma unroll
    for (unsigned step = 32; step; step /= 2) {
        __u64 is_negative = -(ticks >> 4 >> shift >> step);
        HIDE(is_negative);
        shift += (is_negative >> 63) * step;
    }
    return 16 * shift + (ticks >> shift);
}

// Returns NULL, and counts an untimed call, if there is no room.
static __always_inline struct bucket_cell *find_cell(struct timing_state *shared,
                                                     const struct cell_key *key)
{
    struct bucket_cell *cell = bpf_map_lookup_elem(&cells, key);
    if (cell)
        return cell;
    bpf_map_update_elem(&cells, key, &(struct bucket_cell){.minimum = ~0ULL}, BPF_NOEXIST);
    cell = bpf_map_lookup_elem(&cells, key);
    if (!cell)
        __sync_fetch_and_add(&shared->untimed_calls, 1);
    return cell;
}

struct call_length {
    __u64 ns; // Includes the probe's own cost, but not that of nested probes.
    __u64 own_cost, nested_cost;
};

// A thread's cell has a single writer, but a CPU's cell needs atomic adds.
#define ADD(is_shared, sum, value)                                                                 \
    ((is_shared) ? __sync_fetch_and_add(&(sum), value) : ((sum) += (value)))

// `key` has all but the bucket.
static __always_inline void count_call(struct timing_state *shared, struct cell_key key,
                                       const struct call_length *length, bool is_shared)
{
    __u64 ticks = ticks_of(shared, length->ns);
    key.bucket = bucket_of(ticks);
    struct bucket_cell *cell = find_cell(shared, &key);
    if (!cell)
        return;
    if (ticks < cell->minimum)
        cell->minimum = ticks;
    if (ticks > cell->maximum)
        cell->maximum = ticks;
    ADD(is_shared, cell->total, ticks);
    ADD(is_shared, cell->own_cost, length->own_cost);
    ADD(is_shared, cell->nested_cost, length->nested_cost);
    ADD(is_shared, cell->count, 1);
}

static __always_inline void count_unfinished(struct timing_state *shared, struct cell_key key)
{
    key.bucket = BUCKET_OF_UNFINISHED;
    struct bucket_cell *cell = find_cell(shared, &key);
    if (cell)
        __sync_fetch_and_add(&cell->count, 1);
}
