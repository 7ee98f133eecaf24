// How an object supplies its instances and their raw values. The query does the rest: it matches
// paths, numbers duplicate names, remembers earlier values, sums _Total and applies the formulas.
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "counters/definition.h"

#define COUNTER_TOTAL "_Total"

// Takes one object's instances during one collection.
struct counter_sink;
// The files of /proc and /sys.
struct kernel_files;

struct counter_instance {
    const char *name;   // NULL in an object without instances.
    const char *parent; // NULL, or what goes before the name and a slash.
    const char *alias;  // NULL, or a second name, which a path without wildcards may use.
    unsigned pid;       // 0 if it belongs to no process.
    // Values are compared only between collections that have the same name, pid and identity. It
    // must change when the counts start again, as a start time does when a pid is reused.
    uint64_t identity;
    // The instance started from zero after the last collection, so _Total gains all of it.
    bool is_new;
    bool not_in_total; // Other instances count the same things.
};

struct counter_object {
    const char *name;
    const char *description;
    const struct counter_definition *counters;
    size_t counter_count;
    bool has_instances;
    bool sums_total; // The query adds a _Total instance, the sum of the others.
    // Adds every instance to the sink; of those with one name, the first gets the lowest free
    // index. An error becomes a warning, and does not end the query.
    struct error *(*collect)(const struct counter_object *object, struct counter_sink *sink);
    void *context; // The supplier's own.
};

// Returns the instance's raw values to fill in: one for each of the object's counters, all
// COUNTER_UNKNOWN, valid until the next call. NULL if no path asks for the instance. Names are
// copied.
struct counter_raw *counter_sink_add(struct counter_sink *sink,
                                     const struct counter_instance *instance);
// The `needs` of all the counters that are asked of the object.
unsigned counter_sink_needs(const struct counter_sink *sink);
// Like counter_sink_needs, for the instance that was added last.
unsigned counter_sink_instance_needs(const struct counter_sink *sink);
// False if no path can match an instance of this parent.
bool counter_sink_wants_parent(const struct counter_sink *sink, const char *parent);
// Tells the user why values are missing. Each text is passed on once.
PRINTF_LIKE(2) void counter_sink_warn(struct counter_sink *sink, const char *format, ...);
struct kernel_files *counter_sink_files(const struct counter_sink *sink);

// A source of objects that are known only at run time. A query calls it only if one of its paths
// can match something other than a system object.
struct counter_supplier {
    void *(*open)(void);
    // Called at the start of each collection. The objects, and all they point to, must last until
    // the next call; the query copies what it keeps. Objects and counters are recognised by name,
    // and may come, go and change places. An object with a system object's name is skipped, with a
    // warning. An error becomes a warning, and the objects still count.
    struct error *(*list)(void *state, const struct counter_object **ret, size_t *ret_count);
    void (*close)(void *state);
};
