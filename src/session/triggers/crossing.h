// Decides when one counter has crossed a threshold, and stayed beyond it for long enough.
//
// A crossing counts once. The next needs a value on the near side first, which a gap is not; nor
// does the time of a gap count as time beyond the threshold.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum crossing_side {
    SIDE_UNKNOWN, // A gap.
    SIDE_NEAR,
    SIDE_BEYOND,
};

struct crossing_reading {
    enum crossing_side side;
    uint64_t time_ns;
    uint64_t previous_ns; // The previous collection's time, even if it lacked this counter.
    bool spans_interval;  // The value covers the time since then, as a rate does.
};

// A zeroed one has seen nothing.
struct crossing {
    bool is_beyond;
    bool is_spent; // The caller sets it once it has acted on a crossing.
    uint64_t since_ns, last_ns;
};

// Whether the counter has now been beyond the threshold for `hold_ns`, in a crossing that is not
// spent.
bool crossing_update(struct crossing *crossing, struct crossing_reading reading, uint64_t hold_ns);
