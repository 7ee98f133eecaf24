// What the two halves of function timing share: the BPF programs, and the recorder.
#pragma once

#include <linux/types.h>

#include "binary/probing/value_place.h"
#include "system/bpf/pid_space.h"

#define MAX_TIMED_FUNCTIONS 10000
#define MAX_PROBE_POINTS (8 * MAX_TIMED_FUNCTIONS)
// The limit on slots for calls. A finished call's slot is kept for the next call at that place.
#define MAX_CALL_SLOTS (1 << 19)
#define MAX_KEPT_SLOTS (1 << 15)
#define MAX_CELLS (1 << 19)
#define MAX_TAIL_CALLS 4
#define MAX_OPEN_RECORDS (1 << 16)
#define MAX_TEXTS 3
#define TEXT_SIZE 256
// Costs are counted in this many parts of a nanosecond.
#define COST_UNIT 256

// The calibration functions. The user's functions are numbered after them.
enum trial {
    TRIAL_OF_RETURN_PROBE, // An emulated entry, and a return probe.
    TRIAL_OF_STEP,         // Likewise, with a single-stepped entry.
    TRIAL_OF_POINTS,       // An emulated entry, and an emulated instruction at the end.
    TRIAL_OF_FENTRY,       // A kernel function.
    TRIAL_OF_KPROBE,
    TRIAL_COUNT,
};

struct trial_cost {
    __u64 own;   // What an empty call reads.
    __u64 whole; // What the probes add to an enclosing call.
};

// A batch is the points of one tracepoint, in which no two have the same offset.
struct point_key {
    __u64 batch, file_offset;
};

struct point {
    __u32 function;      // The function that the point enters.
    __u16 roles, traits; // See point_roles.h.
    __u32 stack_offset;
    __u32 call_values, static_values; // Keys of the map `value_lists`, or 0 for no event.
};

// The attach cookie of a kernel function's programs.
#define KERNEL_COOKIE(function, values, is_drivers)                                                \
    ((__u64)(is_drivers) << 63 | (__u64)(values) << 32 | (function))

// What a probe is to read for an event. For fentry, a place's `base` numbers an argument.
struct value_list {
    __u32 count, wants_stack;
    struct value_place arguments[MAX_PROBED_VALUES], result;
};

enum record_flag {
    RECORD_AFTER_RETURN = 1 << 0, // The function's frame is gone from the stack.
    RECORD_OF_NO_THREAD = 1 << 1,
};

// A call, or the firing of a static probe. Only the texts that are used are sent.
struct probe_record {
    __u16 zero; // See tracer.h.
    __u16 flags;
    __u32 values; // The record's key in `value_lists`.
    __u64 entry_address;
    __u64 duration_ns, overhead_ns, result, text_count;
    __u64 arguments[MAX_PROBED_VALUES];
    char texts[MAX_TEXTS][TEXT_SIZE];
};

struct slot_key {
    __u32 kernel_pid, life; // `life` tells apart programs that have had one pid.
    __u64 place;            // The stack pointer at the entry; in the kernel, the call's depth.
};

struct open_call {
    __u64 start_ns, overhead; // `overhead` is the thread's or goroutine's at the start.
    __u32 function;
    __u16 entry_is_stepped, has_record;
};

// The open calls that share one return address slot: a call, and the tail calls that it made.
struct call_slot {
    __u64 return_address; // 0 if the first call has a return probe.
    __u32 pid, tid;
    __u32 count, last_traits;
    struct open_call calls[MAX_TAIL_CALLS];
};

// The bucket number of the cell that counts calls which never returned.
#define BUCKET_OF_UNFINISHED 0xffff

// The pid of calls in interrupts and in the kernel's threads. Their tid is their CPU.
#define PID_OF_NO_THREAD 0xffffffff

struct cell_key {
    __u32 pid, tid, function, bucket;
};

// The calls that fell into one bucket of a histogram.
struct bucket_cell {
    __u64 count;
    __u64 total, minimum, maximum; // In ticks, including each probe's own cost.
    __u64 own_cost, nested_cost;   // Sums. `nested_cost` has already been subtracted.
};

// See loader_hold.h. A waiting thread's slot holds its ticket in the high half and its tid in the
// low half, or else one of these values.
enum waiter_state {
    WAITER_FREE,
    WAITER_CLAIMED, // The keeper is stopping the thread.
    WAITER_STOPPED, // The thread will stop when it leaves BPF.
};
#define WAITER_SLOTS 64

struct timing_state {
    struct pid_space pids;
    __u64 ticks_per_ns; // With 32 bits after the point.
    __u64 keeper_tid, recorder_pid;
    __s64 preempt_count_distance; // See preempt_count.h.
    __u64 is_recording;           // While 0, no call begins, as some probes may be missing.
    struct trial_cost costs[TRIAL_COUNT];
    __u64 min_event_ns;
    __u64 wanted_trials; // A bit for each trial.
    __u64 last_trial_ns;
    __u64 slot_count;
    __u64 untimed_calls, unrecorded_events; // For want of room.
    // A loader that has mapped libraries takes a ticket, and waits until that is served.
    __u64 holds_loaders, tickets, served_ticket, timed_out_loaders;
    __u64 waiter_slots[WAITER_SLOTS]; // By ticket.
};
