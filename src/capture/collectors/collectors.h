// All the collectors that a plan asks for, driven as one. Only the recording loop includes this.
#pragma once

#include "capture/collectors/collector.h"
#include "capture/collectors/sampler.h"
#include "capture/collectors/tasks.h"
#include "capture/handlers.h"

// The objects that outlast the collectors, which may be opened several times over.
struct collectors_setup {
    struct recording_scope *scope;
    struct sender *sender;
    struct mapped_files *files;
    struct stack_tops *stack_tops;
    struct counter_watch *counter_watch;
    struct symbol_search *search;
};

struct open_collector {
    struct collector_hooks hooks;
    void *state;
};

struct collectors {
    VECTOR(struct open_collector) list;
    // Shared objects, passed to the collectors that need them.
    struct event_registry registry;
    struct stream_set streams;
    struct task_table tasks;
    struct task_reporter reporter;
    struct handlers handlers;
    struct sample_sources sources;
};

// Falls back to smaller rings if it must, and stores the size that it got in the scope.
MUST_CHECK struct error *collectors_create(struct collectors_setup setup, struct collectors **ret);
void collectors_destroy(struct collectors *collectors);
DEFINE_DESTROYP(collectors)

// Calls one of the hooks of each collector that has it, with any further arguments.
#define collectors_call(collectors, hook, ...)                                                     \
    vector_for_each (collector_, &(collectors)->list)                                              \
        if (collector_->hooks.hook)                                                                \
    collector_->hooks.hook(collector_->state, ##__VA_ARGS__)

MUST_CHECK struct error *collectors_arm(struct collectors *collectors);
// Returns the earliest deadline of any collector, or UINT64_MAX.
uint64_t collectors_deadline_ns(const struct collectors *collectors);
// Stops the streams, whose rings must then be drained once more before `collectors_stop`.
void collectors_disable(struct collectors *collectors);
void collectors_stop(struct collectors *collectors);
