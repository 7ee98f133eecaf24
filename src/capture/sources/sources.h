// All the sources that a plan asks for, driven as one.
#pragma once

#include "capture/sources/source.h"

struct open_source {
    const struct source_type *type;
    void *state;
};

struct sources VECTOR_OF(struct open_source);

// Settles for smaller rings than `capture->ring_size` if it must, and sets that to what it got.
MUST_CHECK struct error *sources_open(struct sources *sources, struct capture *capture);
void sources_close(struct sources *sources, struct capture *capture);

void sources_survey(struct sources *sources, struct capture *capture);
void sources_start(struct sources *sources, struct capture *capture);
void sources_watch(struct sources *sources, struct capture *capture);
void sources_poll(struct sources *sources, struct capture *capture, uint64_t clock_ns,
                  bool flushing);
// The earliest of theirs, or UINT64_MAX.
uint64_t sources_deadline_ns(const struct sources *sources);
void sources_drain(struct sources *sources, struct capture *capture);
// Stops the streams, whose rings must then be drained once more before `sources_stop`.
void sources_disable(struct capture *capture);
void sources_stop(struct sources *sources, struct capture *capture);
