// Reads the values of calls and static probes, and sends them as events.
#pragma once

#include "capture/functions/hits.bpf.h"

MAP_BY(value_lists, BPF_MAP_TYPE_HASH, __u32, struct value_list, MAX_PROBE_POINTS,
       BPF_F_NO_PREALLOC);
// The records of calls in progress. A key is the slot's key plus the call's index in the slot.
MAP_BY(records, BPF_MAP_TYPE_HASH, struct slot_key, struct probe_record, MAX_OPEN_RECORDS,
       BPF_F_NO_PREALLOC);
// libbpf sizes these two maps to the number of CPUs.
MAP(user_outputs, BPF_MAP_TYPE_PERF_EVENT_ARRAY, int, 0, 0);
MAP(kernel_outputs, BPF_MAP_TYPE_PERF_EVENT_ARRAY, int, 0, 0);

static __always_inline __u64 read_register(const void *registers, __u64 number)
{
    __u64 value = 0;
    if (number != NO_REGISTER)
        bpf_probe_read_kernel(&value, sizeof(value), (const char *)registers + 8 * number);
    return value;
}

// The value, or its address if it is in memory.
static __always_inline __u64 sum_of(const struct hit *hit, const struct value_place *place)
{
    __u64 index = read_register(hit->registers, place->index);
    if (place->flags & PLACE_INDEX_SIGNED_32)
        index = (__s64)(__s32)index;
    if (place->flags & PLACE_INDEX_UNSIGNED_32)
        index = (__u32)index;
    __u64 sum = read_register(hit->registers, place->base) + (index << place->shift % 8) +
                place->displacement;
    if (is_x86() && place->flags & PLACE_IN_THREAD)
        sum += hit->task->thread.fsbase;
    return sum;
}

static __always_inline __u64 read_value(const struct hit *hit, const struct value_place *place)
{
    __u64 sum = sum_of(hit, place), value = 0, size = place->size;
    if (!(place->flags & PLACE_IN_MEMORY))
        return sum;
    HIDE(size);
    if (size <= sizeof(value))
        bpf_probe_read_user(&value, size, (void *)sum);
    return value;
}

// A kernel function can be given a kernel or a user address.
static __always_inline void add_text(struct probe_record *record, __u64 address)
{
    __u64 number = record->text_count++;
    HIDE(number);
    if (number >= MAX_TEXTS)
        return;
    if ((__s64)address < 0)
        bpf_probe_read_kernel_str(record->texts[number], TEXT_SIZE, (void *)address);
    else
        bpf_probe_read_user_str(record->texts[number], TEXT_SIZE, (void *)address);
}

static __always_inline struct slot_key record_key(const struct hit *hit, __u32 place_in_slot)
{
    return (struct slot_key){hit->key.kernel_pid, hit->key.life, hit->key.place + place_in_slot};
}

// Returns NULL, and counts an unrecorded event, if there is no room.
static __always_inline struct probe_record *open_record(const struct hit *hit,
                                                        const struct slot_key *key, __u32 values)
{
    static const struct probe_record empty;
    bpf_map_update_elem(&records, key, &empty, BPF_ANY);
    struct probe_record *record = bpf_map_lookup_elem(&records, key);
    if (record)
        record->values = values;
    else
        __sync_fetch_and_add(&hit->shared->unrecorded_events, 1);
    return record;
}

static __always_inline void send_record(const struct hit *hit, struct probe_record *record,
                                        void *outputs)
{
    __u64 texts = record->text_count;
    HIDE(texts);
    if (texts <= MAX_TEXTS)
        bpf_perf_event_output(hit->registers, outputs, BPF_F_CURRENT_CPU, record,
                              sizeof(*record) - (MAX_TEXTS - texts) * TEXT_SIZE);
}

// Fills in the call's times. False if it was too quick for an event.
static __always_inline bool time_record(const struct hit *hit, struct probe_record *record,
                                        const struct open_call *call,
                                        const struct call_length *length)
{
    record->duration_ns = less(length->ns, length->own_cost / COST_UNIT);
    record->overhead_ns = hit->now_ns - call->start_ns - record->duration_ns;
    return record->duration_ns >= hit->shared->min_event_ns;
}

// Adds the time since `start_ns` to the overhead, for work that calibration does not cover.
static __always_inline void add_overhead_since(const struct hit *hit, __u64 start_ns)
{
    *hit->overhead += (bpf_ktime_get_ns() - start_ns) * COST_UNIT;
}
