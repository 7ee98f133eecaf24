// How a new process joins the sessions that want it, before it writes its first event.
//
// A recorder finds a running program by itself. A program that is just starting takes the requests
// from its environment, or from its parent's memory, enables itself, and sends each recorder its
// descriptor. It never waits for an answer.
#pragma once

#include "sdk/process.h"

#pragma GCC visibility push(hidden)

// These two fill slots in memory that is not yet published.
void kt_sessions_read_environment(struct kt_memory *memory);
void kt_sessions_copy(struct kt_memory *child, const struct kt_memory *parent);
// Gives up the slots whose recorders are gone, and publishes the memory. True if any are left.
bool kt_sessions_join(void);
// Whether the slot's recorder would read a ring. If a live recorder would not, one event is counted
// as lost. May change errno.
bool kt_sessions_can_deliver(unsigned slot);

// Sets the bits of the sessions that want an entry which has just been added.
void kt_sessions_apply(unsigned id);
// If the slot's recorder has died, releases the slot and the pages of its rings, and returns false.
// Preserves errno.
bool kt_sessions_check(unsigned slot, uint32_t generation);

#pragma GCC visibility pop
