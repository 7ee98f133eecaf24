// The samples that a question is about.
#pragma once

#include "model/model.h"
#include "table/table.h"

// A zeroed filter passes every sample.
struct sample_filter {
    struct id_vector pids, tids, cpus;
    unsigned modes; // A bit for each sample_mode; 0 for all.
    uint64_t from_ns, to_ns;
    bool has_to;
    struct text_vector modules; // That the sample landed in, as a user names them.
    const char *source;
};

void sample_filter_deinit(struct sample_filter *filter);

// For one of a filter's lists, of which an empty one allows all.
static inline bool ids_allow(const struct id_vector *ids, uint64_t id)
{
    return !ids->count || id_vector_contains(ids, (unsigned)id);
}

static inline bool filter_allows_ids(const struct sample_filter *filter, uint64_t pid, uint64_t tid)
{
    return ids_allow(&filter->tids, tid) && ids_allow(&filter->pids, pid);
}

// Whether it chooses among processes or threads.
static inline bool filter_names_tasks(const struct sample_filter *filter)
{
    return filter->pids.count || filter->tids.count;
}

bool filter_allows_time(const struct sample_filter *filter, uint64_t time_ns);
// Whether it lets through what happened on `cpu` at `time_ns`.
bool filter_allows(const struct sample_filter *filter, unsigned cpu, uint64_t time_ns);
bool filter_allows_thread(const struct sample_filter *filter, const struct model *model,
                          uint32_t thread);
// The same, and it must have lived within the filter's times.
bool filter_allows_life(const struct sample_filter *filter, const struct model *model,
                        uint32_t thread);

// Whether it asks anything that events can answer: where and when, but not the module or source.
bool filter_limits_events(const struct sample_filter *filter);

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
    struct id_vector samples; // Indexes into the model's columns.
    struct weight total, modes[MODE_LIMIT];
    uint64_t endings[STACK_ENDING_LIMIT]; // How many samples have each.
    uint64_t events;                      // That pass the filter.
    uint32_t source;                      // The one that it was narrowed to, or 0.
    bool is_filtered;
    bool is_time;  // Every value is in nanoseconds.
    bool is_mixed; // They are of several sources, so their values cannot be added up.
};

// Fails if the filter names a module that the trace does not have.
MUST_CHECK struct error *selection_init(struct selection *selection, const struct model *model,
                                        const struct sample_filter *filter);
// Those of `whole` that are in one of `modes`, 0 being all, and in `module`, NULL being any.
// `module` is the model's own pointer to the name.
void selection_init_within(struct selection *selection, const struct selection *whole,
                           unsigned modes, const char *module);
void selection_init_of_source(struct selection *selection, const struct selection *whole,
                              uint32_t source);
void selection_deinit(struct selection *selection);

#define MAX_SOURCES_SIDE_BY_SIDE 12

// Whether it is about several sources, even if some have no samples in it, and about few enough to
// set side by side.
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

// A value in milliseconds, or null if the values are not times.
void selection_put_ms(const struct selection *selection, struct table *table, uint64_t value);

extern const char *const mode_names[MODE_LIMIT];
