#include "model/unsampled_time.h"

#include <math.h>

#include "model/sample_columns.h"

// A thread's own timer measures its time exactly, but for the period that it ends in.
#define TOLERATED_PERCENT 2
#define TOLERATED_PERIODS 4
// A CPU's timer only hits the target or misses it, so its error is that of a count.
#define TOLERATED_DEVIATIONS 4
// A span's time is spread over this many rows at the most, so that any part of it has its share.
#define MAX_ROWS_PER_SPAN 64

struct gap {
    uint64_t time_ns, size_ns; // Since the start.
};

struct gaps VECTOR_OF(struct gap);

// Time that is missing at one reading can be sampled after it, so a gap is what remains missing.
static void measure_gaps(const struct model *model, uint32_t source, struct gaps *ret)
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
    for (size_t i = ret->count - 1; i-- > 0;)
        ret->items[i].size_ns = minimum(ret->items[i].size_ns, ret->items[i + 1].size_ns);
}

static bool is_significant(const struct model_source *timer, uint64_t gap_ns, uint64_t cpu_ns)
{
    double periods = timer->flags & SOURCE_ON_CPUS
                         ? TOLERATED_DEVIATIONS * sqrt((double)cpu_ns / (double)timer->period)
                         : 0;
    return percent_of(gap_ns, cpu_ns) > TOLERATED_PERCENT &&
           (double)gap_ns > fmax(periods, TOLERATED_PERIODS) * (double)timer->period;
}

// The latest program of the only process that was recorded, or else a process of its own.
static uint32_t find_process(struct model *model, const char *name)
{
    const struct model_process *processes = model->processes.items;
    size_t count = model->processes.count;
    bool is_alone = count > 1;
    for (size_t id = 2; id < count; id++)
        is_alone &= processes[id].pid == processes[1].pid;
    if (!is_alone)
        vector_push(&model->processes, {name, .service = name});
    return (uint32_t)model->processes.count - 1;
}

// All of a row but its time and period.
static struct trace_sample define_place(struct model *model, uint32_t source)
{
    const char *name = string_pool_intern(&model->names, NOT_SAMPLED_NAME);
    uint32_t module = (uint32_t)model->modules.count;
    vector_push(&model->modules, {name, name, .kind = MODULE_IDLE, .flags = MODULE_HAS_SYMBOLS});
    vector_push(&model->functions, {.short_name = name, .module = module});
    vector_push(&model->frames,
                {.module = module, .function = (uint32_t)model->functions.count - 1});
    vector_push(&model->stacks, {.frame = (uint32_t)model->frames.count - 1});
    uint32_t process = find_process(model, name);
    vector_push(&model->threads, {name, .process = process});
    return (struct trace_sample){.source = source,
                                 .thread = model->threads.count - 1,
                                 .cpu = SAMPLE_NO_CPU,
                                 .mode = MODE_NOT_SAMPLED,
                                 .stack = model->stacks.count - 1};
}

// `rows` are in order of time, and so the samples stay.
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

static void add_rows(struct model *model, uint32_t source, const struct gaps *gaps)
{
    AUTO_VECTOR VECTOR(struct trace_sample) rows = {0};
    struct trace_sample row = define_place(model, source);
    struct gap before = {0};
    vector_for_each (gap, gaps) {
        uint64_t size_ns = gap->size_ns - before.size_ns, span_ns = gap->time_ns - before.time_ns;
        uint64_t count =
            minimum(size_ns / model->sources.items[source].period + 1, (uint64_t)MAX_ROWS_PER_SPAN);
        for (uint64_t i = 1; size_ns && i <= count; i++) {
            row.time_ns = before.time_ns + span_ns / (count + 1) * i;
            row.period = size_ns / count + (i == count ? size_ns % count : 0);
            vector_push(&rows, row);
        }
        before = *gap;
    }
    insert_rows(&model->samples, rows.items, rows.count);
}

void model_add_unsampled_time(struct model *model)
{
    for (uint32_t id = 1; model->has_usage && id < model->sources.count; id++) {
        const struct model_source *source = &model->sources.items[id];
        if (!source->is_timer || !source->period ||
            !(source->flags & (SOURCE_ON_THREADS | SOURCE_ON_CPUS)))
            continue;
        AUTO_VECTOR struct gaps gaps = {0};
        measure_gaps(model, id, &gaps);
        if (is_significant(source, vector_last(&gaps)->size_ns, model->usage.cpu_ns))
            add_rows(model, id, &gaps);
        return;
    }
}
