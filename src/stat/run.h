// One run of `kerntide stat`: of a command, or for a while on running processes or on CPUs.
#pragma once

#include "stat/measurement.h"

enum run_ending {
    RUN_TARGET_EXITED,
    RUN_TIME_IS_UP,
    RUN_INTERRUPTED,
};

struct stat_run {
    // One for each event. Only the first event of each group in the run's pass has an open one.
    VECTOR(struct counting_group) groups;
    enum run_ending ending;
    uint64_t elapsed_ns, user_ns, kernel_ns;
    bool left_processes;
    int status; // The command's, or 0.
};

// Counts the events of `pass`, or with PMU_NO_PASS none, until the run ends. `run` starts zeroed,
// and needs its deinit even after a failure.
MUST_CHECK struct error *stat_run_init(struct stat_run *run, struct measurement *measurement,
                                       unsigned pass, struct signals *signals);
void stat_run_deinit(struct stat_run *run);

static inline bool event_is_counted_in(const struct stat_event *event, unsigned pass)
{
    return pass != PMU_NO_PASS && (event->pass == pass || event->pass == PMU_EVERY_PASS);
}
