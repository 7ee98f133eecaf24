// What perf_event_open lets this user do, found by asking it, and how to be allowed more.
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

// The system call: a descriptor that closes on exec, or -1 and errno.
int perf_event_open(const struct perf_event_attr *attributes, pid_t tid, int cpu);
// Opens the event as a member of a group, unless `leader_fd` is -1.
int perf_event_open_in_group(const struct perf_event_attr *attributes, pid_t tid, int cpu,
                             int leader_fd);
// Opens the event on whatever part of a control group runs on `cpu`.
int perf_event_open_in_cgroup(const struct perf_event_attr *attributes, int cgroup_fd, int cpu);

// Each check returns NULL if the action is allowed, and otherwise the reason and the remedy.
MUST_CHECK struct error *perf_check_user_sampling(void);
MUST_CHECK struct error *perf_check_kernel_sampling(void);
MUST_CHECK struct error *perf_check_whole_system(void);
MUST_CHECK struct error *perf_check_cgroup(int cgroup_fd);
MUST_CHECK struct error *perf_check_tracepoint_data(void);
MUST_CHECK struct error *perf_check_kernel_names(void);
MUST_CHECK struct error *perf_check_frequency(uint64_t frequency_hz);

uint64_t perf_max_frequency_hz(void);
// The most kernel frames that a sample holds.
unsigned perf_max_kernel_frames(void);
// How much this process may map for rings, over all CPUs.
uint64_t perf_ring_allowance(size_t cpu_count);

#define RING_ALLOWANCE_REMEDY                                                                      \
    "run with sudo, or raise the limit with: sudo sysctl kernel.perf_event_mlock_kb=20000"
