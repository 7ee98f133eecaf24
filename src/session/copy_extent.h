// Selects the part of a running recording to copy.
#pragma once

#include <stdint.h>

// A zeroed extent selects the whole recording. The struct is sent between processes as raw bytes.
struct copy_extent {
    // On the recording's clock. If this is the time of a flush, the copy begins within microseconds
    // of it, and otherwise at the next flush. The copy's times count from its beginning.
    uint64_t from_ns;
    uint64_t names_only; // 1 to leave out lines and code, which take most of the time.
};
