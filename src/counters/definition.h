// What a counter means: how its raw numbers become the value that people see.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// V is the raw value, B its base and T the time; a d marks the change since the last collection.
enum counter_formula {
    COUNTER_RAW,             // V, which is signed
    COUNTER_DELTA,           // dV
    COUNTER_RATE,            // dV / dT, per second
    COUNTER_FRACTION,        // 100 V / B
    COUNTER_SAMPLE_FRACTION, // 100 dV / dB
    COUNTER_AVERAGE,         // dV / dB; 0 if nothing happened
    COUNTER_AVERAGE_TIMER,   // dV / dB in seconds, of a V in nanoseconds; 0 if nothing happened
    COUNTER_ELAPSED,       // B - V in seconds: V is the start and B is now, in ns of any one clock
    COUNTER_TIMER,         // 100 dV / dT, of a V in nanoseconds
    COUNTER_INVERSE_TIMER, // 100 (1 - dV / dT), of a V in nanoseconds
};

// What V counts. The formulas that speak of nanoseconds need COUNTER_UNIT_SECONDS.
enum counter_unit {
    COUNTER_UNIT_NONE,
    COUNTER_UNIT_BYTES,
    COUNTER_UNIT_SECONDS, // Supplied in nanoseconds, and given out in seconds.
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is that of the tables.
struct counter_definition {
    const char *name;
    enum counter_formula formula;
    enum counter_unit unit;
    unsigned needs;          // The object's own bits, for the files that must be read.
    const char *source;      // Where Linux keeps it: "/proc/stat: ctxt".
    const char *description; // One or two sentences.
    double scale;            // Multiplies the cooked value, as for "Available MBytes". 0 means 1.
    bool is_label;           // A pid or a priority: it has no sum, so _Total lacks it.
    bool is_signed;          // An average of values that may be negative, so V may fall.
    bool is_share;           // A timer of one resource: it is at most 100, and _Total is the mean.
};

enum counter_presence {
    COUNTER_UNKNOWN, // The value could not be read this time: a gap.
    COUNTER_KNOWN,
    COUNTER_ABSENT, // This instance has no such counter: no reading at all.
};

struct counter_raw {
    uint64_t value, base;
    enum counter_presence presence;
    // Changing it says that a cumulative V has jumped for a reason other than what it counts. That
    // interval is a gap, and the raw values that the query gives out carry on without the jump.
    uint32_t epoch;
};

static inline struct counter_raw counter_known(uint64_t value, uint64_t base)
{
    return (struct counter_raw){value, base, COUNTER_KNOWN};
}

// Whether V only grows, so that a value needs two collections. To Prometheus these are counters,
// and the others gauges.
bool counter_is_cumulative(enum counter_formula formula);
// Whether V is divided by B.
bool counter_has_base(enum counter_formula formula);
// "rate", "average timer".
const char *counter_formula_name(enum counter_formula formula);

// Whether a cumulative counter wrapped or was reset.
bool counter_went_back(const struct counter_definition *definition,
                       const struct counter_raw *before, const struct counter_raw *now);
// False for a gap: a raw value is not known, or went back. `before` may be NULL.
bool counter_cook(const struct counter_definition *definition, const struct counter_raw *before,
                  const struct counter_raw *now, uint64_t interval_ns, double *ret);
// V and B in the definition's unit; only a V without a unit is scaled. An elapsed time gives the
// time and 0.
void counter_in_units(const struct counter_definition *definition, const struct counter_raw *raw,
                      double *ret_value, double *ret_base);
