// A ring on each CPU, and the perf events whose records arrive in them.
#pragma once

#include "capture/events.h"
#include "capture/ring.h"
#include "capture/sender.h"
#include "capture/stack_tops.h"
#include "capture/task_table.h"

// Every record carries these fields, so that one piece of code can read the time and thread of any
// record.
#define STREAM_SAMPLE_TYPE (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
// In a sample without PERF_SAMPLE_IP, the offset of what follows them.
#define STREAM_SAMPLE_BODY 24

struct stream;

// Turns the oldest record of `ring` into messages. `origin` has its time, thread and CPU. Records
// of loss come here too, after they have been reported.
typedef void record_decoder(struct stream *stream, const struct ring *ring, struct message origin);

// The streams of a recording, which are read as one, and the objects needed to read a record.
struct stream_set {
    struct event_registry *registry;
    struct sender *sender;
    struct task_table *tasks;
    struct stack_tops *stack_tops; // Shared with the resolver.
    struct drainers *drainers;     // NULL if this thread drains alone.
    struct copier *copier;         // See copier_of.
    bool lacks_copier;
    bool has_seen_python, reads_python; // See python/loader.h.
    // The name of a source whose stacks perf copies even where BPF could, until Python is met.
    const char *source_without_copier;
    // By pid: the minor version of each Python that was already running.
    struct id_map found_pythons;
    VECTOR(struct stream *) list;
    VECTOR(int) wake_fds; // While any is readable, the rings are to be read at once.
};

struct stream {
    struct stream_set *set;
    const struct recording_scope *scope;
    struct sender *sender;
    struct task_table *tasks;

    // Set by the collector.
    record_decoder *decode; // NULL if the collector reads the rings itself.
    enum incident_kind loss_kind, drop_kind;
    bool urgent; // Each record is to be read at once, not when the ring has filled somewhat.
    // How many of `count` lost records are to be reported as lost. NULL if all are.
    uint64_t (*filter_loss)(void *context, uint64_t count);
    void *context;

    uint64_t dropped;       // Records dropped because the queue was full, and not yet reported.
    uint64_t first_drop_ns; // The time of the first of those, or 0 if unknown.
    uint32_t own_pid;       // See stream_expect_own_faults.

    VECTOR(struct ring) rings;
    struct event_list events;
    bool has_ip;             // Its samples start with PERF_SAMPLE_IP.
    bool only_target;        // The kernel limits all its events to the target.
    uint64_t announced_loss; // The losses that the kernel has reported in the rings.
};

// Losses in the kernel are reported as `loss_kind`, and the collector's own as `drop_kind`.
struct stream stream_make(struct stream_set *set, record_decoder *decode,
                          enum incident_kind loss_kind, enum incident_kind drop_kind);
// A `filter_loss` for a stream whose losses show in another way.
uint64_t stream_report_no_loss(void *context, uint64_t count);
// Makes the rings, and adds the stream to its set, which closes it. If the rings cannot be made at
// `ring_size`, the error's number is ENOMEM.
MUST_CHECK struct error *stream_open(struct stream *stream, const struct id_vector *cpus,
                                     size_t ring_size);
// Like stream_open, but falls back to smaller rings, down to the scope's size.
MUST_CHECK struct error *stream_open_at_most(struct stream *stream, const struct id_vector *cpus,
                                             size_t ring_size);
// Returns `wanted`, unless --buffer chose a size, or this user or this many CPUs cannot afford it.
size_t stream_afford_ring(const struct recording_scope *scope, size_t cpu_count, size_t wanted);
// `open` is events_open_on_target or events_open_on_cpu.
MUST_CHECK struct error *stream_add_event(struct stream *stream, struct perf_event_attr attributes,
                                          __typeof__(events_open_on_cpu) *open);
// Like stream_add_event on one CPU, for an event that differs between CPUs.
MUST_CHECK struct error *stream_add_event_to_ring(struct stream *stream, const struct ring *ring,
                                                  struct perf_event_attr attributes,
                                                  __typeof__(events_open_on_cpu) *open);
// Closes every stream. Their owners must still be there.
void stream_set_deinit(struct stream_set *set);

// Whether an event fires at each page fault. `name` is used only for a tracepoint.
bool event_is_page_fault(const struct perf_event_attr *attributes, const char *name);
// Prepares a stream of page faults with stacks. On the whole system it sees the recorder's own
// faults, and copying the stack of one causes several more. So the rings are touched beforehand,
// and the stream's owner must copy no stack of the recorder's faults.
void stream_expect_own_faults(struct stream *stream);

static inline bool stream_is_own_fault(const struct stream *stream, struct message origin)
{
    return stream->own_pid && origin.pid == stream->own_pid;
}

// Returns the clock time of the oldest record of a non-empty ring.
uint64_t stream_record_time(const struct stream *stream, const struct ring *ring);
// Decodes and consumes that record.
void stream_read_record(struct stream *stream, struct ring *ring);
// Called at the end of each drain.
void stream_note_emptied(struct stream *stream);
// Reports what the collector has dropped.
void stream_report_drops(struct stream *stream);
// Reports the loss that the kernel has counted, but has not announced because no later record came.
void stream_settle_loss(struct stream *stream);
