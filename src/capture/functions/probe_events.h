// The events of timed calls and of static probes: what the BPF programs are to read for them, and
// how their records become events of the trace.
#pragma once

#include "base/string_pool.h"
#include "binary/probing/signature.h"
#include "capture/collectors/kernel/tracer.h"
#include "capture/functions/programs.h"

struct probe_tracer {
    struct tracer tracer; // First, as in every collector's state.
    struct probe_events *events;
};

// To initialise, zero the struct and set the first group of members. It must not move.
struct probe_events {
    struct stream_set *streams;
    struct timing_programs *programs;

    struct probe_tracer user, kernel;
    VECTOR(struct probe_kind *) kinds; // By the key of their values.
    struct string_pool type_keys;
    VECTOR(struct event_type *) types; // By the id of their key.
    VECTOR(struct open_activity) open_activities;
    uint64_t activity_count;
    struct id_map used_texts; // The plan's string requests that have matched an argument.
    struct arena arena;
};

void probe_events_deinit(struct probe_events *events);
// Makes the rings for programs' events, or for the kernel's. Each does nothing the second time.
MUST_CHECK struct error *probe_events_open_user(struct probe_events *events);
MUST_CHECK struct error *probe_events_open_kernel(struct probe_events *events);

struct added_values {
    uint32_t key;
    bool reads_memory; // Other than the stack.
};

// The places in `signature` are those at the function's entry. The stack pointer at the probe is
// `stack_offset` below the entry's.
struct added_values probe_events_add_call(struct probe_events *events, const char *name,
                                          struct signature *signature, uint32_t stack_offset);
struct added_values probe_events_add_static(struct probe_events *events, const char *provider,
                                            const char *name, struct signature *signature);
// Notes each request for a string that named no argument.
void probe_events_finish(struct probe_events *events);
