// Pairs the entries and exits of interrupts on one CPU, and takes nested time out of what it
// interrupted, so that none is counted twice.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Enough for a softirq, a tasklet in it, an interrupt of that, and a handler run from the
// interrupt's vector.
#define MAX_NESTING 8

struct open_span {
    unsigned kind; // Matches the span to its exit.
    uint32_t tag;  // For the caller's use.
    uint64_t start_ns, nested_ns;
};

// A zeroed struct has no open spans.
struct nesting {
    struct open_span open[MAX_NESTING];
    size_t depth;
};

struct closed_span {
    uint32_t tag;
    uint64_t start_ns, duration_ns, self_ns;
};

void nesting_enter(struct nesting *nesting, unsigned kind, uint32_t tag, uint64_t time_ns);
// Returns false if the span's entry was not seen. Spans inside it whose exits were not seen are
// dropped.
bool nesting_exit(struct nesting *nesting, unsigned kind, uint64_t time_ns,
                  struct closed_span *ret);
// Call this after a gap in the events, in which any open span may have ended.
void nesting_reset(struct nesting *nesting);
