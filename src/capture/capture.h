// What the collectors of a recording share. All of it belongs to the draining thread.
#pragma once

#include "base/arena.h"
#include "capture/handlers.h"
#include "capture/map_location.h"
#include "capture/queue.h"
#include "capture/stack_tops.h"
#include "capture/target/target.h"
#include "plan/plan.h"
#include "trace_writer/writer.h"

struct capture {
    const struct plan *plan;
    struct target *target;
    struct id_vector cpus, sampled_cpus; // Online or not.
    bool perf_allowed;     // Without it, only what programs publish themselves can be recorded.
    bool cpu_wide_allowed; // The plan needs events on whole CPUs, and may have them.
    size_t ring_size;
    VECTOR(struct stream *) streams;
    VECTOR(struct event_list *) event_lists;
    struct queue *queue;
    struct drainers *drainers; // NULL if this thread drains alone.
    struct mapped_files *files;
    struct task_table *tasks;     // The collector of tasks keeps it.
    struct event_list *cpu_time;  // Counts the target's. NULL for the whole system.
    struct stack_tops stack_tops; // Shared with the resolver.
    struct map_locator map_locator;
    struct event_watch *event_watch;     // Or NULL.
    struct counter_watch *counter_watch; // Or NULL.

    VECTOR(struct trace_source) sample_sources;
    uint64_t start_ns; // On the clock. Times in messages count from here.
    uint64_t samples, lost_samples;
    uint64_t events, lost_events;
    uint32_t event_type_count;
    struct handlers handlers;
    bool has_probes;           // A program or a module has turned out to have some.
    bool lacks_program_events; // Some were lost, or their processes were missed.
    bool has_pmc;              // Counters are read on events.
    uint64_t poll_interval_ns; // A collector that needs polling sets it; 0 if none does.
    // How often these have happened, for collectors that must then look again.
    uint64_t modules_loaded, cpus_returned;
    struct id_vector loading_pids;      // Have mapped code since the last poll.
    struct id_vector instrumented_pids; // Those of them that mapped libkerntide.
    struct text_vector notes;
    struct arena arena;
};

static inline uint64_t capture_time(const struct capture *capture, uint64_t clock_ns)
{
    return clock_ns > capture->start_ns ? clock_ns - capture->start_ns : 0;
}

// The header of a message that does not come from a ring.
struct message capture_message_now(const struct capture *capture, enum message_kind kind);

// For a row without text or bytes.
void capture_write(struct capture *capture, enum trace_table table, union trace_row row);
// Takes the time and the CPU from `when`.
void capture_incident(struct capture *capture, struct message when, enum incident_kind kind,
                      uint64_t count);
// For a loss that befell the thread in `since`, and lasted from then for `span_ns`.
void capture_thread_incident(struct capture *capture, struct message since, uint64_t span_ns,
                             enum incident_kind kind, uint64_t count);
// Tells the user, and every later reader of the trace, of something that makes it less than whole.
PRINTF_LIKE(2) void capture_note(struct capture *capture, const char *format, ...);
// Under --strict, returns `refusal`. Otherwise notes it, with what is recorded `instead`.
MUST_CHECK struct error *capture_fall_back(struct capture *capture, struct error *refusal,
                                           const char *instead);
// The same for a PMU event, which a plan can be strict about alone.
MUST_CHECK struct error *capture_counter_fall_back(struct capture *capture, struct error *refusal,
                                                   const char *instead);

// Whether the recording is worth making if nothing of -e and --pmc works. The events of processes,
// threads, images and modules do not make it so, as they only explain others.
bool capture_records_without_pmu(const struct capture *capture);
