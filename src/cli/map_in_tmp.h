// The perf map that a recorded process has written to this machine's /tmp since the recording.
#pragma once

#include <sys/types.h>

#include "model/model.h"

// Anyone can write to /tmp, and pids are used again. -1 unless the map can be that process's.
int open_map_in_tmp(const struct model *model, pid_t pid);
