// The part of a trace that a question is about: a filter, applied to a model.
//
// Every answer takes its rows from here: samples as a list; events from select/events.h; what
// threads were doing from select/spans.h; and the rows of small tables through a test for each.
#pragma once

#include "model/counter_feed.h"
#include "select/filter.h"
#include "select/within.h"
#include "table/table.h"

// A number of samples, and the sum of their periods. A source that is only read along with
// another's samples has rows, but no samples of its own. So has time that was not sampled.
struct weight {
    uint32_t samples, rows;
    uint64_t value;
};

static inline void weight_add(struct weight *weight, struct weight more)
{
    weight->samples += more.samples;
    weight->value += more.value;
    weight->rows += more.rows;
}

struct selection {
    const struct model *model;
    const struct filter *filter;
    unsigned narrows;        // A bit for each `enum narrowing`; 0 if it is the whole trace.
    uint64_t from_ns, to_ns; // `to_ns` is exclusive, or UINT64_MAX.
    VECTOR(bool) threads;    // Whether each thread is kept, by id, for those judged so far.
    struct within *within;   // NULL without --within.
    bool has_recounted_probes;

    struct id_vector samples; // Indexes into the model's columns.
    struct weight total, modes[MODE_LIMIT];
    uint64_t endings[STACK_ENDING_LIMIT]; // How many samples have each.
    uint32_t source;                      // The one that it was narrowed to, or 0.
    bool is_time;                         // Every value is in nanoseconds.
    bool is_mixed; // The samples are of several sources, so their values cannot be added up.
};

// `filter` must outlive the selection; NULL keeps everything. Fails if the filter names what the
// trace does not have. The selection has samples only if the model has loaded them.
MUST_CHECK struct error *selection_init(struct selection *selection, struct model *model,
                                        const struct filter *filter);
// For rows that come from no trace: it can judge only probes.
struct selection selection_without_trace(const struct filter *filter);
// Selects the samples of `whole` that are in one of `modes`, 0 being all, and in `module`, NULL
// being any. `module` is the model's own pointer to the name.
void selection_init_part(struct selection *selection, const struct selection *whole, unsigned modes,
                         const char *module);
// Returns a part of `whole` with no samples or totals yet. The part can be used only for samples.
struct selection selection_empty_part(const struct selection *whole);
void selection_init_of_source(struct selection *selection, const struct selection *whole,
                              uint32_t source);
void selection_deinit(struct selection *selection);

// Each of these functions tests one part of the filter, and ignores the others.
bool selection_has_cpu(const struct selection *selection, uint64_t cpu);
bool selection_has_mode(const struct selection *selection, enum sample_mode mode);
bool selection_judge_thread(const struct selection *selection, uint32_t thread);
// Tests names and ids alone, for rows that refer to no thread of the model.
bool selection_has_names(const struct selection *selection, struct thread_names names);

static inline bool selection_has_thread(const struct selection *selection, uint32_t thread)
{
    return thread < selection->threads.count ? selection->threads.items[thread]
                                             : selection_judge_thread(selection, thread);
}

static inline bool selection_has_time(const struct selection *selection, uint64_t time_ns)
{
    return time_ns >= selection->from_ns &&
           (time_ns < selection->to_ns || selection->to_ns == UINT64_MAX);
}

// The times that --within keeps of a thread that is kept, or NULL without --within.
static inline const struct time_ranges *selection_thread_times(const struct selection *selection,
                                                               uint32_t thread)
{
    return selection->within
               ? within_thread(selection->within, selection->model->threads.items[thread].tid)
               : NULL;
}

// Whether the selection keeps what a thread did on a CPU at a time.
static inline bool selection_has(const struct selection *selection, uint32_t thread, uint64_t cpu,
                                 uint64_t time_ns)
{
    return selection_has_time(selection, time_ns) && selection_has_thread(selection, thread) &&
           (!(selection->narrows & NARROWS_CPUS) || selection_has_cpu(selection, cpu)) &&
           (!selection->within ||
            time_ranges_touch(selection_thread_times(selection, thread), time_ns, time_ns));
}

// Whether the selection keeps the thread, and some of the thread's lifetime.
bool selection_has_life(const struct selection *selection, uint32_t thread);
// An interrupt, or anything else that belongs to a CPU and to no thread. --within keeps
// such a thing in the times of any thread.
bool selection_has_on_cpu(const struct selection *selection, uint64_t cpu, uint64_t time_ns);
bool selection_has_probe(const struct selection *selection, const struct trace_probe *row);
bool selection_has_interval(const struct selection *selection, const struct pmc_interval *interval);
// Whether the interval is inexact, and could hide intervals that the selection keeps.
bool selection_has_gap(const struct selection *selection, const struct pmc_interval *interval);
// The lost records are unknown, so only its place and time can rule a loss out.
bool selection_has_loss(const struct selection *selection, const struct trace_incident *loss);
// Under --within, the times in which it keeps any thread, whatever --from and --to. Or NULL.
const struct time_ranges *selection_times(const struct selection *selection);
// How much of the time from `start_ns` to `end_ns` it keeps.
uint64_t selection_overlap_ns(const struct selection *selection, uint64_t start_ns,
                              uint64_t end_ns);
// The next value of the feed that it keeps, or NULL.
const struct counter_value *selection_next_counter_value(const struct selection *selection,
                                                         struct counter_feed *feed);

#define MAX_SOURCES_SIDE_BY_SIDE 12

// Whether the selection covers several sources, counting those without samples in it, and few
// enough to show side by side.
static inline bool selection_spans_sources(const struct selection *selection)
{
    size_t count = selection->model->sources.count - 1;
    return !selection->source && count > 1 && count <= MAX_SOURCES_SIDE_BY_SIDE;
}

// False if none of its sources was allowed to.
bool selection_samples_kernel(const struct selection *selection);

// The timer with the most samples, or without one, any source with the most. 0 if it is empty.
uint32_t selection_main_source(const struct selection *selection);

static inline struct weight sample_weight(const struct model *model, size_t sample)
{
    bool follows = model->sources.items[model->samples.source[sample]].flags & SOURCE_FOLLOWER;
    bool is_sample = !follows && model->samples.mode[sample] != MODE_NOT_SAMPLED;
    return (struct weight){is_sample, 1, model->samples.period[sample]};
}

// For sums over the whole selection: among several sources, each sample counts as one.
static inline struct weight selection_weight(const struct selection *selection, size_t sample)
{
    struct weight weight = sample_weight(selection->model, sample);
    weight.value = selection->is_mixed ? weight.samples : weight.value;
    return weight;
}
