// What the kernel's own accounting says that the machine has done since it booted.
#pragma once

#include "base/bytes.h"

enum activity_figure {
    ACTIVITY_USER_NS,
    ACTIVITY_KERNEL_NS,
    ACTIVITY_IDLE_NS, // Includes waiting for I/O.
    ACTIVITY_INTERRUPT_NS,
    ACTIVITY_SOFTIRQ_NS,
    ACTIVITY_STOLEN_NS,
    ACTIVITY_INTERRUPTS,
    // The kernel publishes these only for the whole machine.
    ACTIVITY_SWITCHES,
    ACTIVITY_FAULTS,
    ACTIVITY_READS,
    ACTIVITY_WRITES,
    ACTIVITY_FIGURE_COUNT,
};

struct activity {
    bool online;
    uint64_t figures[ACTIVITY_FIGURE_COUNT];
};

// A zeroed struct is empty.
struct machine_activity {
    VECTOR(struct activity) cpus; // By number.
    struct activity whole;        // Only the figures that CPUs lack.
};

void machine_activity_read(struct machine_activity *activity);
void machine_activity_deinit(struct machine_activity *activity);
