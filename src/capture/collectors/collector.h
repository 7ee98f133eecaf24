// A collector is one kind of thing that a recording collects. It opens with the objects that it
// needs, and keeps them. Adding one takes a file in this folder, a line below, and its call in
// collectors.c.
#pragma once

#include "capture/scope.h"
#include "capture/sender.h"

struct collectors;
struct counter_watch;
struct event_list;
struct event_registry;
struct handlers;
struct module_probes_collector;
struct sample_sources;
struct stream_set;
struct symbol_search;
struct task_reporter;
struct task_table;

// Any hook may be NULL. The recording loop drains and disables a collector's streams, and closes
// them and its other perf events.
struct collector_hooks {
    // Reports the state before time zero: what is running, and what is loaded.
    void (*survey)(void *state);
    // Acquires what depends on the survey. It can still refuse the recording.
    struct error *(*arm)(void *state);
    void (*start)(void *state);
    // Looks for changes in the machine, before the rings are drained: ten times a second, and
    // sooner if the kernel has announced one.
    void (*watch)(void *state);
    // Called each time that the rings are about to be drained.
    void (*look_ahead)(void *state);
    // Reads the collector's own buffers up to `clock_ns`, as the kernel's rings have just been
    // read. Unless `flushing`, it may leave what can wait.
    void (*poll)(void *state, uint64_t clock_ns, bool flushing);
    // Says that the next flush is for a save or a display, and must be complete.
    void (*expect_full_flush)(void *state);
    // Returns the clock time by which the collector needs its next `poll`.
    uint64_t (*deadline_ns)(const void *state);
    // Reports data that does not arrive through a ring. Called before each flush.
    void (*drain)(void *state);
    // Called after the last drain of the rings.
    void (*stop)(void *state);
    // Called even if opening fails.
    void (*close)(void *state);
};

// Adds a collector with these hooks, and gives its state: a zeroed `type`.
#define collectors_add(collectors, type, ...)                                                      \
    ((type *)collectors_append(collectors, sizeof(type), (struct collector_hooks){__VA_ARGS__}))
void *collectors_append(struct collectors *collectors, size_t size, struct collector_hooks hooks);

// Each function below adds its collector and acquires everything, but collects nothing yet.

struct error *hotplug_open(struct collectors *collectors, struct event_registry *registry,
                           struct task_reporter *reporter);
void kernel_modules_open(struct collectors *collectors, struct sender *sender,
                         struct handlers *handlers);
struct error *tasks_open(struct collectors *collectors, struct stream_set *streams,
                         struct task_reporter *reporter);
void members_open(struct collectors *collectors, const struct recording_scope *scope,
                  struct task_reporter *reporter);
struct error *jvm_maps_open(struct collectors *collectors, struct sender *sender,
                            struct task_table *tasks);
// Gives the events that count the target's CPU time.
struct error *usage_open(struct collectors *collectors, struct event_registry *registry,
                         struct sender *sender, const struct event_list **ret);
struct error *activity_open(struct collectors *collectors, struct event_registry *registry,
                            struct sender *sender);
struct error *interrupts_open(struct collectors *collectors, struct stream_set *streams,
                              struct handlers *handlers);
// `cpu_time` is NULL for the whole system.
struct error *timer_open(struct collectors *collectors, struct stream_set *streams,
                         struct sample_sources *sources, const struct event_list *cpu_time);
struct error *overflow_open(struct collectors *collectors, struct stream_set *streams,
                            struct sample_sources *sources);
struct error *pmc_open(struct collectors *collectors, struct stream_set *streams,
                       struct handlers *handlers, const struct sample_sources *sources);
struct error *module_probes_collector_open(struct collectors *collectors, const struct plan *plan,
                                           struct sender *sender, const struct task_table *tasks,
                                           uint64_t ticks_per_second,
                                           const struct module_probes_collector **ret);
bool module_probes_were_found(const struct module_probes_collector *collector);
struct error *functions_open(struct collectors *collectors, struct stream_set *streams,
                             struct symbol_search *symbol_search, uint64_t ticks_per_second);
// `modules` is NULL unless the plan has modules' probes.
struct error *providers_open(struct collectors *collectors, const struct recording_scope *scope,
                             struct sender *sender, struct task_table *tasks,
                             uint64_t ticks_per_second,
                             const struct module_probes_collector *modules);
// `watch` may be NULL.
struct error *counters_open(struct collectors *collectors, const struct plan *plan,
                            struct sender *sender, struct counter_watch *watch);

// The collectors in kernel/.
typedef struct error *tracer_opener(struct collectors *collectors, struct stream_set *streams);
tracer_opener command_lines_open, disk_open, faults_open, files_open, kernel_locks_open,
    lifecycle_open, module_events_open, named_calls_open, named_tracepoints_open, network_open,
    switches_open, system_calls_open, wait_objects_open, wakeups_open;
