// A trace in memory. Once it is loaded, only analysis/withhold changes it, before any question.
//
// Definitions are indexed by their ids, and every id in the model is a valid index, however damaged
// the file: entry 0 stands for "none", and one whose definition was lost is named [damaged]. All
// names come from one pool, so two are equal exactly when their pointers are.
#pragma once

#include "base/string_pool.h"
#include "model/event_mask.h"
#include "model/pmc.h"
#include "trace/event_stream.h"
#include "trace/kernel_events.h"
#include "trace/probe_rows.h"
#include "trace/reader.h"

#define UNKNOWN_NAME "[unknown]"
#define DAMAGED_NAME "[damaged]"

struct model_source {
    const char *name, *unit;
    uint64_t period, flags;
    bool is_timer; // Its periods are nanoseconds.
    bool is_tallied, may_be_throttled;
    struct trace_source_tally tally; // The sum of its rows; see source_tallies.h.
    uint64_t rows, busy_value;       // Of its samples: how many, and the periods of those not idle.
    uint64_t unsampled_value;        // See unsampled_time.h. It is in neither of those.
};

struct model_process {
    const char *name;
    uint32_t pid;
    const char *service; // Its systemd unit, or else its control group.
};

struct model_thread {
    const char *name;
    uint32_t tid, process;
    uint64_t start_ns, end_ns; // The end is 0 if it was not seen.
};

// Of two with one tid, whether an exec made the second of the first.
static inline bool thread_becomes(const struct model_thread *first, const struct model_thread *next)
{
    return first->end_ns && first->end_ns >= next->start_ns && first->end_ns <= next->start_ns + 1;
}

struct model_module {
    const char *name, *path;
    const char *problem, *symbol_file; // Or NULL.
    enum module_kind kind;
    uint64_t flags;
    struct bytes build_id;
};

struct model_function {
    const char *name; // The short name, or the signature where overloads share that.
    const char *short_name, *signature;
    uint32_t module;
    bool unnamed; // No symbol covers it.
    uint64_t address, size;
};

struct model_frame {
    uint64_t address;
    uint32_t module, function;
    uint32_t first_location, location_count; // Innermost first.
};

struct model_location {
    uint32_t function; // The inlined one, or 0 for the frame's own.
    uint32_t file, line;
};

struct model_stack {
    uint32_t parent, frame;
};

struct model_file {
    const char *path, *name;
    struct bytes text;
};

struct model_handler {
    const char *name;
    enum handler_role role;
    uint32_t module;
    uint64_t number;
};

struct model_interrupt {
    uint64_t time_ns, self_ns;
    uint32_t handler;
    uint16_t cpu;
    bool unhandled;
};

struct model_counter_value {
    uint64_t time_ns, span_ns;
    double value; // NaN for a gap.
    uint32_t counter;
    uint32_t observations; // As in the row.
};

// Columns, all of one length, in nearly the order of time.
struct model_samples {
    size_t count, capacity;
    uint64_t *time_ns, *period;
    uint32_t *thread, *stack;
    uint32_t *frame; // The stack's leaf. Most questions need no more, and stacks outgrow any cache.
    uint16_t *cpu, *source;
    uint8_t *mode, *ending;
};

struct model {
    struct trace_health health;
    VECTOR(struct trace_property) properties;
    VECTOR(struct model_source) sources;
    VECTOR(struct model_process) processes;
    VECTOR(struct model_thread) threads;
    VECTOR(struct model_module) modules;
    VECTOR(struct model_function) functions;
    VECTOR(struct model_frame) frames;
    VECTOR(struct model_location) locations;
    VECTOR(struct model_stack) stacks;
    VECTOR(struct model_file) files;
    struct model_samples samples;
    struct event_store events;
    struct event_mask *mask; // NULL unless some threads are withheld.

    VECTOR(struct model_handler) handlers;
    VECTOR(struct model_interrupt) interrupts;
    VECTOR(struct trace_activity) activity;
    VECTOR(struct trace_context_switch) switches;
    VECTOR(struct trace_probe) probes;
    struct trace_tick_rate tick_rate;
    struct text_vector counters;                       // Their paths.
    VECTOR(struct model_counter_value) counter_values; // In order of time.
    bool has_only_counter_times; // Of those, it has just the first at each time.
    struct model_pmc pmc;
    VECTOR(struct trace_code) code;
    VECTOR(struct trace_code_line) code_lines;
    VECTOR(struct trace_incident) incidents;
    VECTOR(struct trace_usage) usages;
    bool has_usage, has_end;
    struct trace_usage usage; // The last one.
    struct trace_end end;
    uint64_t duration_ns;

    struct string_pool names;
    struct arena arena;
};

struct model *model_create(struct trace_reader *reader);
void model_destroy(struct model *model);
DEFINE_DESTROYP(model)

// NULL if the trace does not have it.
const char *model_property(const struct model *model, const char *name);

// Starts reading the events. The threads and stacks that they name are valid indexes.
void model_stream_events(const struct model *model, uint64_t from_ns, struct event_stream *ret);

// Every event that reaches an output passes through this.
static inline const struct stream_event *model_mask_event(const struct model *model,
                                                          const struct stream_event *event)
{
    return model->mask ? event_mask_apply(model->mask, event) : event;
}

bool model_is_whole_system(const struct model *model);
// False if a source was not allowed to.
bool model_samples_kernel(const struct model *model);

static inline bool handler_is_hard(const struct model_handler *handler)
{
    return handler->role == ROLE_DEVICE || handler->role == ROLE_VECTOR;
}

static inline const struct model_frame *model_leaf_frame(const struct model *model, uint32_t stack)
{
    return &model->frames.items[model->stacks.items[stack].frame];
}

static inline const struct model_frame *model_sample_frame(const struct model *model, size_t sample)
{
    return &model->frames.items[model->samples.frame[sample]];
}

// The innermost source position of a frame. Its file is 0 if there is none.
static inline struct model_location model_innermost(const struct model *model,
                                                    const struct model_frame *frame)
{
    return frame->location_count ? model->locations.items[frame->first_location]
                                 : (struct model_location){0};
}

static inline bool model_frame_is_unnamed(const struct model *model,
                                          const struct model_frame *frame)
{
    return model->functions.items[frame->function].unnamed;
}
