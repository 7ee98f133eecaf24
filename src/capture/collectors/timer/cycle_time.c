#include "capture/collectors/timer/cycle_time.h"

#include <math.h>

// In periods of the timer.
#define WEIGHT_OF_GUESS 8
#define MEMORY 512
#define LONGEST_SILENCE 64
// Each sample corrects this fraction of the difference between the time shared out and the true
// time.
#define CORRECTION (1.0 / 32)

struct cycle_time cycle_time_make(uint64_t period_ns, double cycles_per_ns)
{
    double guessed_ns = WEIGHT_OF_GUESS * (double)period_ns;
    return (struct cycle_time){(double)period_ns, guessed_ns, guessed_ns * cycles_per_ns};
}

bool cycle_time_tick(struct cycle_time *time, uint32_t periods, bool in_idle_task)
{
    double span = periods * time->period_ns;
    if (in_idle_task) {
        bool is_taken = time->idle_task_ns >= span / 2;
        time->idle_task_ns -= is_taken ? span : 0;
        return !is_taken;
    }
    if (time->silent_ns > LONGEST_SILENCE * time->period_ns)
        return true;
    time->silent_ns += span;
    time->unshared_ns += span;
    time->busy_ns += span;
    if (time->busy_ns > 2 * MEMORY * time->period_ns) {
        time->busy_ns /= 2;
        time->cycles /= 2;
    }
    return false;
}

uint32_t cycle_time_sample(struct cycle_time *time, uint64_t cycles, bool in_idle_task)
{
    double span = (double)cycles * time->busy_ns / time->cycles;
    if (!in_idle_task)
        span = fmax(span / 4, span + CORRECTION * time->unshared_ns);
    time->silent_ns = 0;
    if (in_idle_task) {
        time->idle_task_ns += span;
    } else {
        time->cycles += (double)cycles;
        time->unshared_ns -= span;
    }
    double periods = round((time->fraction_ns + span) / time->period_ns);
    time->fraction_ns += span - periods * time->period_ns;
    return (uint32_t)fmax(periods, 0);
}
