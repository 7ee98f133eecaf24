// Turns the readings of one CPU's counters into intervals, each of one thread or handler.
//
// The counters run regardless of which thread is on the CPU, so what a thread counted is the
// difference between two readings. That is exact only if no reading between them is missing. Two
// things prove it: the kernel announces what it drops, and each reading includes the CPU's own
// count of its switches.
//
// Some kernels write no records while certain tasks run. The next thread's interval then starts
// with such a task's time slice, whose length is known from the thread's switch-in time.
#pragma once

#include "capture/nesting.h"
#include "trace/rows.h"

struct running_thread {
    uint32_t pid, tid;
    bool is_known, is_target;
};

struct reading {
    uint64_t time_ns;
    struct running_thread thread;
    unsigned event; // The event's id in the trace, or 0 if the recorder asked for this reading.
    enum pmc_event_role role;
    unsigned span_kind; // For a handler's entry or exit.
    uint32_t handler;   // For a handler's entry.

    // Running totals.
    uint64_t switches, events; // `events` counts all that trigger a reading.
    uint64_t counts[MAX_PMC_SOURCES];
};

struct counted_interval {
    uint64_t start_ns, end_ns;
    enum pmc_interval_kind kind;
    uint64_t unseen_ns;
    struct running_thread thread;
    uint32_t handler;
    unsigned event;
    uint64_t counts[MAX_PMC_SOURCES];
};

// Returns false if there is no room for the interval. Its counts then go to a later, mixed
// interval.
typedef bool interval_sink(void *context, const struct counted_interval *interval);

struct pmc_accounting {
    // The owner sets this first group of members.
    size_t counter_count;
    uint32_t clocks; // A bit for each counter that grows evenly with time.
    bool sees_handlers, sees_execs;
    interval_sink *sink;
    void *context;

    struct reading last, held;
    bool holds, is_mixed, awaits_switch_in;
    uint64_t
        switch_in_ns; // When the running thread was switched in, if nothing has been read since.
    uint64_t uncertain_until_ns; // Until then, a handler whose entry was lost may still be running.
    struct running_thread running;
    struct nesting nesting;
};

// Forgets all that came before.
void accounting_start(struct pmc_accounting *accounting, const struct reading *first);

// Call the next four in the order of the ring's records.
void accounting_add(struct pmc_accounting *accounting, const struct reading *reading);
void accounting_switch_in(struct pmc_accounting *accounting, struct running_thread thread,
                          uint64_t time_ns);
// Reports a thread that was running before the first reading, and may never be switched out.
void accounting_notice(struct pmc_accounting *accounting, struct running_thread thread);
void accounting_lose(struct pmc_accounting *accounting);

// The next two functions take a reading that was taken outside the ring. `is_whole` says that the
// ring has nothing unread, and never dropped anything. Otherwise, if events have happened since the
// last reading, accounting_catch_up ignores this reading, and accounting_finish treats those events
// as lost.
void accounting_catch_up(struct pmc_accounting *accounting, const struct reading *reading,
                         bool is_whole);
void accounting_finish(struct pmc_accounting *accounting, const struct reading *reading,
                       bool is_whole);
// The counters stopped at some time after the last reading, and before `time_ns`.
void accounting_break(struct pmc_accounting *accounting, uint64_t time_ns);
