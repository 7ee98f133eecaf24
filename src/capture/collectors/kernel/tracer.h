// What the collectors of kernel events share: a stream, and a handler for each event in it.
//
// A collector's state starts with its tracer. A tracepoint can be in a tracer only once, and a
// software event must be alone, since a record does not say which event wrote it. BPF output is
// handled like a tracepoint's record if it starts with an id of 0.
#pragma once

#include "capture/collectors/collector.h"
#include "capture/event_messages.h"
#include "capture/stack_copies.h"
#include "capture/stream.h"
#include "system/tracepoints/tracepoints.h"
#include "trace/kernel_event_types.h"

#define MAX_SUBSCRIBED_FIELDS 12
#define OUTSIDE_THE_CONTAINER "[outside the container]" // The name of a thread there.

struct kernel_record {
    struct message origin;
    const struct subscription *subscription;
    const struct ring *ring;
    struct bytes raw;         // A tracepoint's fields.
    uint64_t address;         // A software event's address.
    struct stack_parts stack; // Without stacks, only `abi` is set, and only on request.
};

typedef void record_handler(void *collector, const struct kernel_record *record);

enum stack_copier {
    COPIER_IS_ATTACHED,
    COPIER_IS_CALLED, // The BPF program that writes the record calls the copier afterwards.
    COPIER_IS_UNUSED,
};

struct subscription {
    const char *tracepoint; // subsystem:event, or NULL for the `software` event.
    record_handler *handle;
    const char *field_names[MAX_SUBSCRIBED_FIELDS];
    const char *filter; // Keeps out of the ring what `handle` would ignore.
    // The values of the first field that pass `filter`, so that the copier can skip other records.
    // May be NULL.
    const struct id_vector *filtered_values;
    uint64_t software;
    void *context;
    bool on_every_thread; // Not only on the target's.
    bool stacks, abi, user_only;
    enum stack_copier copier;

    // The tracer fills in the remaining members.
    bool is_page_fault;
    enum copy_timing timing;
    struct tracepoint_field fields[MAX_SUBSCRIBED_FIELDS];
};

struct tracer {
    struct stream stream; // First, so that a stream pointer casts to the tracer.
    // Gets the records other than samples, including loss records. May be NULL.
    void (*handle_other)(void *collector, const struct ring *ring, struct message origin);
    // The collector pairs records across CPUs, so under -C it reads every CPU, and emits only for
    // the chosen ones.
    bool needs_every_cpu;
    bool is_open, stacks;
    struct copier *copier; // NULL without stacks, or if it is unavailable.

    struct tracepoints *tracepoints; // NULL if this user cannot record tracepoints.
    VECTOR(struct subscription) subscriptions;
    struct id_map by_tracepoint, by_type;
    VECTOR(struct event_layout) layouts;
    unsigned max_kernel_frames;
    struct buffer raw;
};

// Notes what part of a group is unavailable, or fails under --strict. `*ret_available` says that
// the plan asks for the group and some of it is available, and `*ret_stacks` that it is to have
// stacks.
MUST_CHECK struct error *tracer_check_group(struct stream_set *streams, enum kernel_group group,
                                            bool *ret_available, bool *ret_stacks);
// Makes the rings. `stacks` says that some records will have them.
MUST_CHECK struct error *tracer_open(struct tracer *tracer, struct stream_set *streams,
                                     bool stacks);
// Calls tracer_check_group and tracer_open. Unless the tracer `is_open` afterwards, there is
// nothing to record.
MUST_CHECK struct error *tracer_open_group(struct tracer *tracer, struct stream_set *streams,
                                           enum kernel_group group);
// For a tracer that only emits. It has no rings, but its dropped events are reported.
MUST_CHECK struct error *tracer_open_without_rings(struct tracer *tracer,
                                                   struct stream_set *streams);
// Skips a tracepoint that this kernel lacks, or this user cannot record.
MUST_CHECK struct error *tracer_subscribe(struct tracer *tracer, struct subscription subscription);
MUST_CHECK struct error *
tracer_subscribe_all(struct tracer *tracer, const struct subscription *subscriptions, size_t count);

// Hooks for a collector whose state starts with its tracer.
void tracer_start(void *collector);
void tracer_close(void *collector);

struct event_field field_of_column(const struct tracepoint_column *column);
// Defines the type on its first use.
const struct event_layout *tracer_define(struct tracer *tracer, const struct event_type *type);
void tracer_emit(struct tracer *tracer, struct message origin, const struct event_type *type,
                 const struct event_value *values);
// Keeps the record's stack, if it has one, in `slot`. Returns the value for the `stack_slot` of an
// event that is to have that stack.
uint32_t tracer_keep_stack(struct tracer *tracer, const struct kernel_record *record,
                           uint32_t slot);
// Emits an event with the time, thread and stack of the record.
void tracer_emit_record(struct tracer *tracer, const struct kernel_record *record,
                        const struct event_type *type, const struct event_value *values);

// Rounds a time down to 64 ns. Scheduler events are the most numerous, and the low bits of their
// times would be most of a trace. Writing a record takes longer than the step, so one CPU's events
// keep their order.
static inline uint64_t scheduler_time(uint64_t time_ns)
{
    const uint64_t step_ns = 64;
    return time_ns - time_ns % step_ns;
}

// Whether what this thread does is to be recorded.
static inline bool tracer_is_target(const struct tracer *tracer, uint32_t tid)
{
    return tracer->stream.scope->plan->whole_system || task_table_find(tracer->stream.tasks, tid);
}

// `field` is an index of the subscription's `field_names`.
static inline uint64_t record_number(const struct kernel_record *record, unsigned field)
{
    return tracepoint_read_number(record->subscription->fields[field], record->raw);
}

static inline struct event_value record_text(const struct kernel_record *record, unsigned field)
{
    struct bytes text = tracepoint_read_text(record->subscription->fields[field], record->raw);
    return (struct event_value){.size = text.size, .data = text.data};
}
