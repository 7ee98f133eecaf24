// Reads one ring of a program: the events of one thread at a time. abi/ring.h has its layout.
#pragma once

#include "capture/providers/program.h"

// Maps the ring in the segment at `offset`, or returns NULL. The ring may belong to another
// session, now or permanently, and is read only while it is ours.
struct program_ring *program_ring_create(struct program *program, uint64_t offset, uint64_t size);
// Frees the ring's pages in the program too.
void program_ring_destroy(struct program_ring *ring);

// Like `program_read`, for one ring.
void program_ring_read(struct program_ring *ring, uint64_t until_ns, bool all);
// How often a ring of this capacity is to be read.
uint64_t ring_poll_interval_ns(uint64_t capacity);
