// Performance counters of a program, for C11 and C++17. Link with `pkg-config --libs kerntide`.
//
//     KT_COUNTER(requests, "Acme Server", "Requests/sec", KT_COUNTER_RATE);
//     ...
//     kt_counter_add(&requests, 1);
//
// Readers see that counter as \Acme Server(*)\Requests/sec, while the process lives. Nothing here
// takes a lock or changes errno, and all of it is safe in a signal handler. See docs/counters.md.
#ifndef KERNTIDE_COUNTER_H
#define KERNTIDE_COUNTER_H

#include <kerntide/detail/counter_site.h>

// What a reader shows, and the calls that feed it.
#define KT_COUNTER_RAW 0           // The value: kt_counter_set, kt_counter_add.
#define KT_COUNTER_DELTA 1         // The growth per interval: kt_counter_add.
#define KT_COUNTER_RATE 2          // The growth per second: kt_counter_add.
#define KT_COUNTER_FRACTION 3      // The value as a percentage of the base: set or add to both.
#define KT_COUNTER_AVERAGE 4       // The mean of an interval's kt_counter_observe.
#define KT_COUNTER_AVERAGE_TIMER 5 // The same mean, of nanoseconds, shown in seconds.
#define KT_COUNTER_ELAPSED 6       // Seconds since load, kt_counter_open or kt_counter_restart.
// Add this to a type whose values are bytes, so that its Prometheus metric has that unit.
#define KT_COUNTER_BYTES 8

// KT_COUNTER(variable, object, name, type[, description]) defines a counter. Put it at file scope,
// in a header or in each file that uses the counter. Definitions with the same object and name are
// one counter.
#define KT_COUNTER(variable, object, name, ...)                                                    \
    KT_COUNTER_(variable, object, name, __VA_ARGS__, "", 0)

static inline void kt_counter_add(struct kt_counter *counter, int64_t amount)
{
    kt_counter_add_to_(counter, 0, amount);
}

static inline void kt_counter_add_base(struct kt_counter *counter, int64_t amount)
{
    kt_counter_add_to_(counter, 1, amount);
}

// Adds one value to an average.
static inline void kt_counter_observe(struct kt_counter *counter, int64_t value)
{
    kt_counter_add(counter, value);
    kt_counter_add_base(counter, 1);
}

// The cost of these three calls grows with the number of threads that add to counters.
KT_API void kt_counter_set(struct kt_counter *counter, int64_t value);
KT_API void kt_counter_set_base(struct kt_counter *counter, int64_t base);
KT_API void kt_counter_restart(struct kt_counter *counter);

// Returns CLOCK_MONOTONIC in nanoseconds, for timing what kt_counter_observe is given.
KT_API int64_t kt_counter_now(void);

// Opens an instance of a counter, such as one for each disk, which readers see as
// \Object(name)\Counter. The instance starts at zero, and is used like the counter itself. `name`
// is copied, and cut at 103 bytes.
KT_API struct kt_counter kt_counter_open(struct kt_counter *counter, const char *name);
// Removes the instance. No other thread may still be using it.
KT_API void kt_counter_close(struct kt_counter *instance);

#endif
