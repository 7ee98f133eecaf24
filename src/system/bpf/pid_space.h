// The recorder's namespace of pids, as BPF programs tell it from others.
#pragma once

#include <linux/types.h>

// A zeroed one is the machine's first.
struct pid_space {
    __u64 level, namespace;
};
