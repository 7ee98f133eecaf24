// A trace in memory: its definitions, and the parts that were asked for. Events and counter values
// stay in the file, and are read as they fall due: see event_feed.h and counter_feed.h.
//
// Definitions are indexed by their ids, and every id in the model is a valid index, however damaged
// the file: entry 0 stands for "none", and one whose definition was lost is named [damaged]. All
// names come from one pool, so two are equal exactly when their pointers are.
#pragma once

#include "base/string_pool.h"
#include "model/event_mask.h"
#include "model/extract.h"
#include "model/pmc.h"
#include "trace/event_stream.h"
#include "trace/kernel_events.h"
#include "trace/probe_rows.h"
#include "trace/reader.h"

#define UNKNOWN_NAME "[unknown]"
#define DAMAGED_NAME "[damaged]"
#define TRUNCATED_NAME "[truncated]"

// Extracts store these values, so they must not change.
enum source_kind {
    KIND_SAMPLES,
    KIND_WAITS, // Waits and events have one row per occurrence, so their values are exact.
    KIND_EVENTS,
};

struct model_source {
    const char *name, *unit;
    uint64_t period, flags;
    bool is_timer; // Its periods are nanoseconds.
    bool is_tallied, may_be_throttled;
    struct trace_source_tally tally; // The sum of its rows; see source_tallies.h.
    uint64_t rows, busy_value;       // The number of samples, and the sum of the non-idle periods.
    uint64_t unsampled_value;        // See unsampled_time.h. Not part of `rows` or `busy_value`.
    enum source_kind kind;
};

struct model_process {
    const char *name;
    uint32_t pid;
    const char *service; // Its systemd unit, or else its control group.
    const char *cgroup;
    uint32_t parent_pid;
    uint64_t start_ns;
    const char *command; // Or NULL.
    enum command_ending ending;
    uint32_t code;
};

struct model_thread {
    const char *name;
    uint32_t tid, process;
    uint64_t start_ns, end_ns; // The end is 0 if it was not seen.
    uint32_t parent_tid;       // The thread that was seen to start it, or 0.
};

// Whether `next` is `first` after an exec. The two threads must have the same tid.
static inline bool thread_becomes(const struct model_thread *first, const struct model_thread *next)
{
    return first->end_ns && first->end_ns >= next->start_ns && first->end_ns <= next->start_ns + 1;
}

struct model_module {
    const char *name, *path;
    const char *problem, *symbol_file, *debug_faults; // Or NULL.
    enum module_kind kind;
    uint64_t flags;
    struct bytes build_id;
    uint64_t runtime;
    const char *pdb_name; // Or NULL.
    uint64_t link_stamp, image_size;
};

struct model_function {
    const char *name; // The short name, or the signature where overloads share that.
    const char *short_name, *signature;
    const char *other_names; // As in `struct trace_function`, or NULL.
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

struct stack_depth {
    uint32_t frames, calls; // Without the inlined calls, and with them.
    uint32_t outer_part;    // The stack of the outermost frames, which a shortened stack keeps.
};

struct model_file {
    const char *path, *name;
    struct bytes text;
    uint64_t digest; // These two are as in `struct trace_file`.
    bool was_modified;
};

struct model_handler {
    const char *name;
    enum handler_role role;
    uint32_t module;
    uint64_t number;
    uint32_t frame;
};

struct model_interrupt {
    uint64_t time_ns, self_ns;
    uint32_t handler;
    uint16_t cpu;
    bool unhandled;
};

// Weighted stacks, as columns of equal length in roughly time order. The rows are samples, unless
// select/weighted_stacks.h has replaced them with blocked time or events.
struct model_samples {
    size_t count, capacity;
    uint64_t *time_ns, *period;
    uint32_t *thread, *stack;
    // Normally the stack's leaf, so that most reports avoid a cache miss on the stack.
    uint32_t *frame;
    uint16_t *cpu, *source;
    uint8_t *mode, *ending;
};

enum model_part {
    MODEL_SAMPLES = 1 << 0,
    MODEL_EVENT_COUNT = 1 << 1,
    MODEL_COUNTER_TIMES = 1 << 2,
    MODEL_SWITCHES = 1 << 3,
    MODEL_OTHER_ROWS = 1 << 4, // Interrupts, CPUs' activity, probes, intervals of counts, and code.
    MODEL_WHOLE = (1 << 5) - 1,
    MODEL_STREAMED = 1 << 5, // Never loaded.
};

struct trace_chunks VECTOR_OF(struct trace_chunk);
struct kept_spans;

struct model {
    struct trace_reader *reader;
    bool is_live;
    unsigned parts;                   // The `model_part` bits that are loaded.
    struct trace_chunks event_chunks; // In order of their first times.
    struct trace_chunks row_chunks;   // Of counter values, and of what was not loaded at once.

    VECTOR(struct trace_property) properties;
    VECTOR(struct model_source) sources;
    VECTOR(struct model_process) processes;
    VECTOR(struct model_thread) threads;
    VECTOR(struct model_module) modules;
    VECTOR(struct model_function) functions;
    VECTOR(struct model_frame) frames;
    VECTOR(struct model_location) locations;
    VECTOR(struct trace_frame) frames_with_lines; // Frame rows with a line of their own, in order.
    VECTOR(struct model_stack) stacks;
    VECTOR(struct stack_depth) depths; // By stack; empty unless one is deep.
    VECTOR(struct model_file) files;
    struct model_samples samples;
    bool has_unloaded_samples, has_unloaded_stacks;
    struct event_types event_types;
    uint64_t event_count;
    uint64_t checkpoint_end_ns; // Every event before this has arrived.
    struct event_mask *mask;    // NULL unless some threads are withheld.

    VECTOR(struct model_handler) handlers;
    VECTOR(struct model_interrupt) interrupts;
    VECTOR(struct trace_activity) activity;
    VECTOR(struct trace_context_switch) switches;
    const struct kept_spans *kept_spans; // Or NULL: see timeline.h.
    VECTOR(struct trace_probe) probes;
    struct trace_tick_rate tick_rate;
    struct text_vector counters;    // Their paths. One that is withheld has none.
    VECTOR(uint64_t) counter_times; // The times at which any counter was read, in order.
    uint64_t counter_value_count;
    struct model_pmc pmc;
    VECTOR(struct trace_code) code;
    VECTOR(struct trace_code_line) code_lines;
    VECTOR(struct trace_incident) incidents;
    VECTOR(struct trace_usage) usages;
    struct text_vector remarks; // What a selection found to warn of.
    bool has_usage, has_end;
    struct trace_usage usage; // The last one.
    struct trace_end end;
    // A recording's last readings can follow its end, so `duration_ns` grows a little as parts are
    // loaded. `least_duration_ns` is the duration with no part loaded.
    uint64_t duration_ns, least_duration_ns;
    struct model_extract extract;

    struct {
        size_t threads, functions, frames, stacks;
    } mended; // How far `model_fill_placeholders` has come in each.
    struct string_pool names;
    struct arena arena;
};

// The model takes ownership of `reader`.
struct model *model_create(struct trace_reader *reader, unsigned parts);
// Like `model_create` with no parts, but defers the stacks, which are most of a large trace. Call
// `model_settle_stacks` before loading any part.
struct model *model_create_bare(struct trace_reader *reader);
// Loads the deferred stacks if they are needed or few. Otherwise they are never loaded, and no
// sample or event has a stack.
void model_settle_stacks(struct model *model, bool are_needed);
// Creates a model of a live stream. It holds only definitions, which `event_feed_receive` adds.
struct model *model_create_live(void);
void model_destroy(struct model *model);
DEFINE_DESTROYP(model)

// Loads those of `parts` that are not loaded yet.
void model_load(struct model *model, unsigned parts);

// Removes the unwanted samples from `samples`, a list of indexes in ascending order.
typedef void sample_sifter(void *context, const struct model *model, struct id_vector *samples);

struct wanted_samples {
    uint64_t first_ns, last_ns;
    sample_sifter *sift; // May be NULL.
    void *context;
    bool sifts_by_frame; // If false, `sift` gets no frames, which are slow to look up.
};

// Loads MODEL_SAMPLES, but may permanently skip unwanted samples. The source's totals still count
// them.
void model_load_some_samples(struct model *model, const struct wanted_samples *wanted);

// Damage in a chunk is found only when that is read.
static inline struct trace_health model_health(const struct model *model)
{
    return trace_reader_health(model->reader);
}

// Whether the file is damaged, or was copied from a damaged file.
bool model_is_damaged(const struct model *model);

// Adds a warning that every answer from this model will carry. Duplicates are dropped.
PRINTF_LIKE(2) void model_remark(struct model *model, const char *format, ...);

// The length of the recording. An imported file can go on describing its machine after that.
static inline uint64_t model_recorded_ns(const struct model *model)
{
    return model->has_end && model->end.reason == END_IMPORTED && model->end.time_ns
               ? model->end.time_ns
               : model->duration_ns;
}

// Returns NULL if the trace does not have the property.
const char *model_property(const struct model *model, const char *name);
uint64_t model_number_property(const struct model *model, const char *name, uint64_t if_absent);

// The process and thread that a row belongs to.
struct thread_names {
    uint32_t pid, tid;
    const char *process, *thread;
    bool is_known;
};

static inline struct thread_names model_thread_names(const struct model *model, uint32_t id)
{
    const struct model_thread *thread = &model->threads.items[id];
    const struct model_process *process = &model->processes.items[thread->process];
    return (struct thread_names){process->pid, thread->tid, process->name, thread->name,
                                 thread->tid || thread->process};
}

// Every event that reaches an output passes through this.
static inline const struct stream_event *model_mask_event(const struct model *model,
                                                          const struct stream_event *event)
{
    return model->mask ? event_mask_apply(model->mask, event) : event;
}

// Whether an output may have the id of a parent, or of another task that a row refers to.
static inline bool model_shows_id(const struct model *model, uint32_t id)
{
    return !model->mask || event_mask_admits_id(model->mask, id);
}

size_t model_count_counters(const struct model *model);
bool model_is_whole_system(const struct model *model);
// False if any source was limited to user mode.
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
