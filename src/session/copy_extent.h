// Which part of a running recording a copy of it has.
#pragma once

#include <stdint.h>

// A zeroed one is all of it. It passes between processes as it lies in memory.
struct copy_extent {
    // On the recording's clock. If this is the time of a flush, the copy begins within microseconds
    // of it, and otherwise at the next flush. Its times count from there.
    uint64_t from_ns;
    uint64_t names_only; // 1 to leave out lines and code, which take most of the time.
};
