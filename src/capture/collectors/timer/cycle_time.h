// Turns the samples of a cycle counter into time, on one CPU.
//
// A counter stops while its CPU is idle, and its rate follows the CPU's frequency. So the timer
// runs too: its ticks say how long the CPU was busy, and the counter's samples share that time out.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cycle_time {
    double period_ns;       // The timer's period.
    double busy_ns, cycles; // Recent totals outside the idle task.
    double unshared_ns;     // Busy time that no sample has been given yet; it can be negative.
    double fraction_ns;     // Given to samples, but short of a period.
    double silent_ns;       // Busy time since the last sample.
    double idle_task_ns;    // Given to samples in the idle task, and not yet taken from its ticks.
};

// `cycles_per_ns` is a first guess.
struct cycle_time cycle_time_make(uint64_t period_ns, double cycles_per_ns);
// Whether a tick that stands for `periods` is to be kept as a sample. A tick is kept if the CPU was
// idle, or if the counter has fallen silent.
bool cycle_time_tick(struct cycle_time *time, uint32_t periods, bool in_idle_task);
// How many of the timer's periods a sample of `cycles` stands for, which can be none. What is left
// over goes to the next.
uint32_t cycle_time_sample(struct cycle_time *time, uint64_t cycles, bool in_idle_task);
