// Sends a recording's chunks to those who follow it live.
//
// Each has a thread that does nothing but wait on its socket, and a backlog of limited size. So a
// slow one costs the recording neither time nor more than that memory: it is told, and cut off.
#pragma once

#include "trace_writer/writer.h"

struct followers;

// Observes `writer`, which must not have flushed yet, nor be written to once these are destroyed.
struct followers *followers_create(struct trace_writer *writer);
void followers_destroy(struct followers *followers);
DEFINE_DESTROYP(followers)

// Takes over `fd`, a stream socket, and sends it the definitions so far and all that follows.
MUST_CHECK struct error *followers_add(struct followers *followers, int fd);
// Forgets those that have gone. Returns how many are left.
size_t followers_count(struct followers *followers);
// Gives them a moment to read the rest, and closes their sockets. No thread is left afterwards.
void followers_dismiss(struct followers *followers);
