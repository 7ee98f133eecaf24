#include "model/unsampled_time.h"

#include <math.h>

#include "model/sample_columns.h"
#include "model/source_tallies.h"

// A thread's own timer measures its time exactly, but for the period that it ends in.
#define TOLERATED_PERCENT 2
#define TOLERATED_PERIODS 4
// A per-CPU timer either hits or misses the target, so its error is that of a Poisson count.
#define TOLERATED_DEVIATIONS 4
// A span's time is spread over this many rows at the most, so that any part of it has its share.
#define MAX_ROWS_PER_SPAN 64
// Each source takes a pass over the samples, and a damaged trace can claim thousands.
#define MAX_SOURCES 64U

struct gap {
    uint64_t time_ns, size; // Since the start, in the unit of the source.
};

struct gaps VECTOR_OF(struct gap);

// Time that is missing at one reading can be sampled after it, so a gap is what remains missing.
// Returns the total that the samples should cover, as `measure_against_count` does.
static uint64_t measure_against_usage(const struct model *model, uint32_t source, struct gaps *ret)
{
    const struct model_samples *samples = &model->samples;
    uint64_t sampled_ns = 0, time_ns = 0;
    size_t next = 0;
    vector_for_each (usage, &model->usages) {
        bool is_last = usage == vector_last(&model->usages);
        time_ns = maximum(time_ns, usage->time_ns);
        for (; next < samples->count && (is_last || samples->time_ns[next] <= time_ns); next++)
            sampled_ns += samples->source[next] == source ? samples->period[next] : 0;
        vector_push(ret, {time_ns, usage->cpu_ns - minimum(usage->cpu_ns, sampled_ns)});
    }
    for (size_t i = ret->count; i-- > 1;)
        ret->items[i - 1].size = minimum(ret->items[i - 1].size, ret->items[i].size);
    return model->usage.cpu_ns;
}

// Returns 0 for a multiplexed or throttled source, which is marked as an estimate instead.
static uint64_t measure_against_count(const struct model *model, uint32_t id, struct gaps *ret)
{
    const struct model_source *source = &model->sources.items[id];
    if (!source_count_is_known(model, source) || source_is_multiplexed(source) ||
        source->may_be_throttled)
        return 0;
    uint64_t covered = source->tally.lost * source->period, count = source->tally.count;
    for (size_t i = 0; i < model->samples.count; i++)
        covered += model->samples.source[i] == id ? model->samples.period[i] : 0;
    vector_push(ret, {model->duration_ns, count - minimum(count, covered)});
    return count;
}

static bool is_significant(const struct model_source *source, uint64_t gap, uint64_t whole)
{
    double periods = source->flags & SOURCE_ON_CPUS
                         ? TOLERATED_DEVIATIONS * sqrt((double)whole / (double)source->period)
                         : 0;
    return percent_of(gap, whole) > TOLERATED_PERCENT &&
           (double)gap > fmax(periods, TOLERATED_PERIODS) * (double)source->period;
}

// Returns the process that gets the unsampled time: the latest program if only one process was
// recorded, or else a new placeholder.
static uint32_t find_process(struct model *model, const char *name)
{
    const struct model_process *processes = model->processes.items;
    size_t count = model->processes.count;
    bool is_alone = count > 1;
    for (size_t id = 2; id < count; id++)
        is_alone &= processes[id].pid == processes[1].pid;
    if (!is_alone)
        vector_push(&model->processes, {name, .service = name, .cgroup = name});
    return (uint32_t)model->processes.count - 1;
}

// Defines the [not sampled] thread and stack. Returns a row without time, source and period.
static struct trace_sample define_place(struct model *model)
{
    const char *name = string_pool_intern(&model->names, NOT_SAMPLED_NAME);
    uint32_t module = (uint32_t)model->modules.count;
    vector_push(&model->modules, {name, name, .kind = MODULE_IDLE, .flags = MODULE_HAS_SYMBOLS});
    vector_push(&model->functions, {name, name, .module = module});
    vector_push(&model->frames,
                {.module = module, .function = (uint32_t)model->functions.count - 1});
    vector_push(&model->stacks, {.frame = (uint32_t)model->frames.count - 1});
    uint32_t process = find_process(model, name);
    vector_push(&model->threads, {name, .process = process});
    return (struct trace_sample){.thread = model->threads.count - 1,
                                 .cpu = SAMPLE_NO_CPU,
                                 .mode = MODE_NOT_SAMPLED,
                                 .stack = model->stacks.count - 1};
}

// Merges `rows`, which are in time order, into the samples.
static void insert_rows(struct model_samples *samples, const struct trace_sample *rows,
                        size_t count)
{
    size_t unmoved = samples->count;
    samples_resize(samples, unmoved + count);
    for (size_t place = samples->count; count;) {
        bool moves = unmoved && samples->time_ns[unmoved - 1] > rows[count - 1].time_ns;
        samples_set(samples, --place, moves ? samples_get(samples, --unmoved) : rows[--count]);
    }
}

static void add_rows(struct model *model, struct trace_sample row, const struct gaps *gaps)
{
    AUTO_VECTOR VECTOR(struct trace_sample) rows = {0};
    struct gap before = {0};
    vector_for_each (gap, gaps) {
        uint64_t size = gap->size - before.size, span_ns = gap->time_ns - before.time_ns;
        uint64_t count = minimum(size / model->sources.items[row.source].period + 1,
                                 (uint64_t)MAX_ROWS_PER_SPAN);
        for (uint64_t i = 1; size && i <= count; i++) {
            row.time_ns = before.time_ns + span_ns / (count + 1) * i;
            row.period = size / count + (i == count ? size % count : 0);
            vector_push(&rows, row);
        }
        before = *gap;
    }
    insert_rows(&model->samples, rows.items, rows.count);
}

static bool has_known_whole(const struct model_source *source)
{
    return source->period && source->flags & (SOURCE_ON_THREADS | SOURCE_ON_CPUS);
}

bool model_would_add_unsampled_time(const struct model *model, uint32_t id, uint64_t samples)
{
    const struct model_source *source = &model->sources.items[id];
    if (!has_known_whole(source))
        return false;
    uint64_t whole = source->flags & SOURCE_IRREGULAR ? model->usage.cpu_ns : source->tally.count;
    return is_significant(source, whole - minimum(whole, samples * source->period), whole);
}

void model_add_unsampled_time(struct model *model)
{
    if (model->extract.filter) {
        insert_rows(&model->samples, model->extract.unsampled.items,
                    model->extract.unsampled.count);
        return;
    }
    struct trace_sample row = {0};
    for (uint32_t id = 1; id < minimum(model->sources.count, MAX_SOURCES); id++) {
        const struct model_source *source = &model->sources.items[id];
        if (!has_known_whole(source))
            continue;
        AUTO_VECTOR struct gaps gaps = {0};
        uint64_t whole = source->flags & SOURCE_IRREGULAR ? measure_against_usage(model, id, &gaps)
                                                          : measure_against_count(model, id, &gaps);
        if (!gaps.count || !is_significant(source, vector_last(&gaps)->size, whole))
            continue;
        if (!row.stack)
            row = define_place(model);
        row.source = id;
        add_rows(model, row, &gaps);
    }
}
