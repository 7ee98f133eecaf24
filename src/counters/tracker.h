// What a query knows of one object: its counters, the paths that ask for it, and its instances.
#pragma once

#include "counters/slots.h"

// One of the query's paths.
struct request {
    struct counter_path path;
    // An instance written "name:pid" also has its two halves here.
    char *name_pattern;
    unsigned pid;
    bool matched; // In the last collection.
};

// A request whose object is the tracker's.
struct matched_request {
    struct request *request;
    struct id_vector counters; // The counters that the request matches.
    unsigned needs;
};

// What the trackers of one query share.
struct collecting {
    uint64_t round;
    bool names_only; // No counter's files are read.
    struct kernel_files *files;
    struct string_pool warned;
    struct counter_collection result;
};

struct tracker {
    struct arena arena;
    const char *name, *description;
    bool is_application, has_instances;
    // Every counter that the object has ever had, so that positions stay.
    VECTOR(struct counter_definition *) counters;
    VECTOR(struct matched_request) matched_requests;
    const struct counter_object *object; // NULL while the object does not exist.
    struct id_vector positions; // The index in `counters` of each of the object's counters.
    struct instance_slots slots;
    VECTOR(struct instance_slot *) present; // In the last collection, in order.
};

// Passes on a warning, unless it has been given before.
void collecting_warn(struct collecting *collecting, const char *text);

struct tracker *tracker_create(const char *name, struct request *requests, size_t request_count);
void tracker_destroy(struct tracker *tracker);
// Says what the object looks like now. `object` must last until the next call, which may give NULL.
void tracker_describe(struct tracker *tracker, const struct counter_object *object);
// Fills `present` and its values, if a path asks for the object.
void tracker_collect(struct tracker *tracker, struct collecting *collecting);

bool tracker_slot_matches(const struct tracker *tracker, const struct instance_slot *slot,
                          const struct request *request);

// Sets the values of `total`, which is the last of `count` instances with slots, from the others'.
void tracker_sum_total(const struct tracker *tracker,
                       const struct observed_instance *observed_instances, size_t count);
