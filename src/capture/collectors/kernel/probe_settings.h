// What the recorder tells the BPF programs of every tracer_probe.
#pragma once

#include <linux/types.h>

struct probe_settings {
    __u64 probes_everyone, records_everyone, page_size;
    __u64 root_dentry, root_mount; // The recorder's root, where paths start.
};
