// All the collectors that a plan asks for, driven as one.
#pragma once

#include "capture/collectors/collector.h"

struct open_collector {
    const struct collector_type *type;
    void *state;
};

struct collectors VECTOR_OF(struct open_collector);

// Settles for smaller rings than `capture->ring_size` if it must, and sets that to what it got.
MUST_CHECK struct error *collectors_open(struct collectors *collectors, struct capture *capture);
void collectors_close(struct collectors *collectors, struct capture *capture);

void collectors_survey(struct collectors *collectors, struct capture *capture);
void collectors_start(struct collectors *collectors, struct capture *capture);
void collectors_watch(struct collectors *collectors, struct capture *capture);
void collectors_poll(struct collectors *collectors, struct capture *capture, uint64_t clock_ns,
                     bool flushing);
// The earliest of theirs, or UINT64_MAX.
uint64_t collectors_deadline_ns(const struct collectors *collectors);
void collectors_drain(struct collectors *collectors, struct capture *capture);
// Stops the streams, whose rings must then be drained once more before `collectors_stop`.
void collectors_disable(struct capture *capture);
void collectors_stop(struct collectors *collectors, struct capture *capture);
