// The recorder's namespace of pids, as BPF programs tell it from others.
#pragma once

#include <linux/types.h>

// A zeroed struct is the initial pid namespace.
struct pid_space {
    __u64 level, namespace;
};
