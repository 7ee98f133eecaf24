// A model's events in the terms that a live reader has too, so that one analysis serves both.
#pragma once

#include "model/model.h"
#include "trace/activity_pairing.h"

// By the model's ids.
struct event_threads {
    struct event_process *processes;
    struct event_thread *threads;
};

void event_threads_init(struct event_threads *threads, const struct model *model);
void event_threads_deinit(struct event_threads *threads);

// The same as `model_create`, but the events are only counted, which takes no memory.
struct model *model_create_without_events(struct trace_reader *reader);
// The same, and with only the times of counter values, which a `counter_feed` then reads.
struct model *model_create_for_counter_feed(struct trace_reader *reader);
// The same, but the blocks that reach into that span are kept.
struct model *model_create_with_events_in(struct trace_reader *reader, uint64_t from_ns,
                                          uint64_t to_ns);
// For a caller that will refuse a trace with more than `max_count`: the rest are only counted.
struct model *model_create_with_events_up_to(struct trace_reader *reader, uint64_t max_count);
