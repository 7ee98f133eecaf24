// Samples that wait for their user call chains.
//
// With perf's `--call-graph fp,defer`, a sample's chain ends in a marker and a cookie. The user's
// part comes in a record of its own, with that cookie, when the thread next leaves the kernel.
// Later samples wait behind such a one, so that the trace has them all in order of time.
#pragma once

#include "base/id_map.h"
#include "import/perf/record.h"
#include "trace_writer/writer.h"

struct queued_sample {
    struct trace_sample row; // Has the stack to use if the user chain never comes.
    bool shares_stack;       // A group member, which takes the previous sample's stack.
    bool is_waiting;
    // Only while it waits:
    uint64_t cookie, ip, context;
    struct perf_origin origin;
    struct buffer chain; // The kernel part of the chain, as in the file.
    uint32_t earlier;    // The previous sample with this cookie, from 1; or 0.
};

// To initialise, zero the struct and set `writer`.
struct sample_queue {
    struct trace_writer *writer;
    VECTOR(struct queued_sample) samples;
    struct id_map latest_by_cookie; // From 1.
    size_t waiting_count;
    uint64_t abandoned_count; // The samples whose chain never came.
    struct trace_sample last_written;
};

void sample_queue_deinit(struct sample_queue *queue);
// Takes over the sample's chain.
void sample_queue_add(struct sample_queue *queue, struct queued_sample sample);
// Returns each sample that waits for `cookie` in turn, then NULL. The caller completes its row.
struct queued_sample *sample_queue_next_waiting(struct sample_queue *queue, uint64_t cookie);
// Writes all queued samples, whether their chains have come or not.
void sample_queue_flush(struct sample_queue *queue);
