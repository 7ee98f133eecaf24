#include "select/selection.h"

#include "base/memory.h"
#include "base/text.h"
#include "select/lookup.h"
#include "select/name_index.h"
#include "select/unknown_targets.h"
#include "select/weighted_stacks.h"

static bool ids_allow(const struct id_vector *ids, uint64_t id)
{
    return !ids->count || id_vector_contains(ids, (unsigned)id);
}

static bool has_ids(const struct filter *filter, struct thread_names names)
{
    return ids_allow(&filter->pids, names.pid) && ids_allow(&filter->tids, names.tid);
}

static bool is_ever_within(const struct selection *selection, struct thread_names names)
{
    return !selection->within || within_thread(selection->within, names.tid);
}

bool selection_has_names(const struct selection *selection, struct thread_names names)
{
    const struct filter *filter = selection->filter;
    return has_ids(filter, names) &&
           filter_names_allow(&filter->processes, names.process, names.pid) &&
           filter_names_allow(&filter->threads, names.thread, names.tid);
}

bool selection_judge_thread(const struct selection *selection, uint32_t thread)
{
    if (!(selection->narrows & NARROWS_TASKS))
        return true;
    struct thread_names names = model_thread_names(selection->model, thread);
    return selection_has_names(selection, names) && is_ever_within(selection, names);
}

bool selection_has_cpu(const struct selection *selection, uint64_t cpu)
{
    return ids_allow(&selection->filter->cpus, cpu);
}

bool selection_has_mode(const struct selection *selection, enum sample_mode mode)
{
    return !selection->filter->modes || selection->filter->modes & 1U << mode;
}

// Whether it keeps any moment from the first to the last. A `thread` of 0 is any.
static bool touches(const struct selection *selection, uint32_t thread, uint64_t first_ns,
                    uint64_t last_ns)
{
    if (last_ns < selection->from_ns || first_ns >= selection->to_ns ||
        (thread && !selection_has_thread(selection, thread)))
        return false;
    return !selection->within ||
           time_ranges_touch(thread ? selection_thread_times(selection, thread)
                                    : &selection->within->any_thread,
                             first_ns, last_ns);
}

bool selection_has_life(const struct selection *selection, uint32_t thread)
{
    const struct model_thread *known = &selection->model->threads.items[thread];
    return selection_has_thread(selection, thread) &&
           touches(selection, thread, known->start_ns, known->end_ns ?: UINT64_MAX);
}

bool selection_has_on_cpu(const struct selection *selection, uint64_t cpu, uint64_t time_ns)
{
    return selection_has_cpu(selection, cpu) && touches(selection, 0, time_ns, time_ns);
}

bool selection_has_probe(const struct selection *selection, const struct trace_probe *row)
{
    struct thread_names names = {(uint32_t)row->pid, (uint32_t)row->tid, row->owner, row->thread};
    if (selection->within)
        return selection->has_recounted_probes;
    return selection_has_names(selection, names) &&
           selection_has_on_cpu(selection, row->cpu, row->time_ns) &&
           selection_has_mode(selection, (*row->binary ? *row->binary != '[' : row->pid)
                                             ? MODE_USER
                                             : MODE_KERNEL);
}

bool selection_has_interval(const struct selection *selection, const struct pmc_interval *interval)
{
    return selection_has(selection, interval->thread, interval->cpu, interval->start_ns);
}

bool selection_has_gap(const struct selection *selection, const struct pmc_interval *interval)
{
    return interval->kind != PMC_EXACT && selection_has_cpu(selection, interval->cpu) &&
           touches(selection, 0, interval->start_ns, interval->end_ns);
}

bool selection_has_loss(const struct selection *selection, const struct trace_incident *loss)
{
    return !loss->is_context &&
           touches(selection, (uint32_t)loss->thread, loss->time_ns,
                   loss->time_ns + loss->span_ns) &&
           (loss->cpu == INCIDENT_NO_CPU || selection_has_cpu(selection, loss->cpu));
}

const struct time_ranges *selection_times(const struct selection *selection)
{
    if (selection->within)
        return &selection->within->any_thread;
    return selection->model->extract.narrows & NARROWS_WITHIN ? &selection->model->extract.times
                                                              : NULL;
}

uint64_t selection_overlap_ns(const struct selection *selection, uint64_t start_ns, uint64_t end_ns)
{
    start_ns = maximum(start_ns, selection->from_ns);
    end_ns = minimum(end_ns, selection->to_ns);
    if (start_ns >= end_ns)
        return 0;
    const struct time_ranges *times = selection_times(selection);
    return times ? time_ranges_overlap_ns(times, start_ns, end_ns) : end_ns - start_ns;
}

const struct counter_value *selection_next_counter_value(const struct selection *selection,
                                                         struct counter_feed *feed)
{
    const struct counter_value *value;
    while ((value = counter_feed_next(feed)) && value->time_ns < selection->to_ns)
        if (selection_has_time(selection, value->time_ns) &&
            touches(selection, 0, value->time_ns - minimum(value->time_ns, value->span_ns),
                    value->time_ns))
            return value;
    return NULL;
}

static bool is_in(const struct model *model, size_t sample, unsigned modes,
                  const struct text_vector *modules)
{
    if (modes && !(modes & 1U << model->samples.mode[sample]))
        return false;
    vector_for_each (module, modules)
        if (model->modules.items[model_sample_frame(model, sample)->module].name == *module)
            return true;
    return !modules->count;
}

// Once the samples are chosen.
static void add_up(struct selection *selection)
{
    const struct model *model = selection->model;
    const struct model_samples *samples = &model->samples;
    const unsigned *next = selection->samples.items, *end = next + selection->samples.count;
    uint32_t source = next < end ? samples->source[*next] : 0;
    // Samples come in runs that are alike, and a sum in a register is the quicker.
    while (next < end) {
        unsigned first = *next, mode = samples->mode[first], ending = samples->ending[first];
        unsigned own_source = samples->source[first];
        struct weight run = {0};
        for (; next < end && samples->mode[*next] == mode && samples->ending[*next] == ending &&
               samples->source[*next] == own_source;
             next++) {
            run.rows++;
            run.value += samples->period[*next];
        }
        run.samples = run.rows * sample_weight(model, first).samples;
        weight_add(&selection->modes[mode], run);
        selection->endings[ending] += run.samples;
        selection->is_mixed |= own_source != source;
    }
    for (enum sample_mode mode = 0; mode < MODE_LIMIT; mode++)
        weight_add(&selection->total, selection->modes[mode]);
    if (selection->is_mixed)
        selection->total.value = selection->total.samples;
    selection->is_time =
        selection->samples.count
            ? model->sources.items[source].is_timer && !selection->is_mixed
            : !selection->source || model->sources.items[selection->source].is_timer;
}

struct selection selection_without_trace(const struct filter *filter)
{
    static const struct filter everything;
    filter = filter ?: &everything;
    return (struct selection){NULL, filter, filter_narrows(filter), filter->from_ns,
                              filter->has_to ? filter->to_ns : UINT64_MAX};
}

static void choose_by_time(struct selection *selection)
{
    const uint64_t *time_ns = selection->model->samples.time_ns;
    size_t count = 0, all = selection->model->samples.count;
    vector_reserve(&selection->samples, all);
    unsigned *chosen = selection->samples.items;
    const struct selection bounds = {.from_ns = selection->from_ns, .to_ns = selection->to_ns};
    for (size_t i = 0; i < all; i++) {
        chosen[count] = (unsigned)i;
        count += selection_has_time(&bounds, time_ns[i]);
    }
    selection->samples.count = count;
}

static struct error *choose_samples(struct selection *selection, struct model *model)
{
    const struct filter *filter = selection->filter;
    AUTO_VECTOR struct text_vector modules = {0};
    TRY(lookup_modules(model, &filter->modules, &modules));
    if (filter->source && !(selection->source = find_source(model, filter->source))) {
        TRY(replace_samples(model, selection, filter->source));
        selection->source = 1;
    } else if (model->extract.source_kind) {
        TRY(restore_replaced_samples(model, selection));
    }
    uint32_t source = selection->source;
    const struct model_samples *samples = &model->samples;
    struct id_vector *chosen = &selection->samples;
    choose_by_time(selection);
    if (source || modules.count || filter_narrows(filter) & ~NARROWS_TIME)
        vector_retain(i, chosen,
                      (!source || samples->source[*i] == source) &&
                          selection_has(selection, samples->thread[*i], samples->cpu[*i],
                                        samples->time_ns[*i]) &&
                          is_in(model, *i, filter->modes, &modules));
    add_up(selection);
    return NULL;
}

static struct error *find_clock_times(struct selection *selection, uint64_t end_ns)
{
    const struct filter *filter = selection->filter;
    uint64_t start_ns = model_number_property(selection->model, "start_unix_ns", 0);
    if (!start_ns)
        return error_failure("the trace does not say when it began in UTC; give --from and --to "
                             "as times from its start, such as 90s");
    struct clock_span span;
    TRY(clock_times_resolve(&filter->from_clock, &filter->to_clock,
                            (struct clock_span){start_ns, start_ns + end_ns}, &span));
    if (filter->from_clock.text)
        selection->from_ns = span.from_unix_ns - minimum(span.from_unix_ns, start_ns);
    if (filter->to_clock.text)
        selection->to_ns = span.to_unix_ns - start_ns;
    return NULL;
}

static struct error *find_times(struct selection *selection)
{
    const struct model *model = selection->model;
    const struct filter *filter = selection->filter;
    if (!filter_needs_end(filter))
        return NULL;
    if (model->is_live)
        return error_usage("--follow has no end to count back from; for a negative time or a time "
                           "of day, use --session in its place");
    uint64_t end_ns =
        minimum(model->has_end ? model->end.time_ns : model->duration_ns, model->extract.to_ns);
    if (filter->from_counts_back)
        selection->from_ns = end_ns - minimum(end_ns, filter->from_ns);
    if (filter->to_counts_back)
        selection->to_ns = end_ns - minimum(end_ns, filter->to_ns);
    if (filter->from_clock.text || filter->to_clock.text)
        TRY(find_clock_times(selection, end_ns));
    if (selection->to_ns > selection->from_ns)
        return NULL;
    return error_failure("the trace lasts %s, so --to is not after --from; choose a longer part",
                         format_duration(end_ns).text);
}

// A live trace renames its threads, and gives their ids to others, so it is judged as it goes.
static void judge_threads_ahead(struct selection *selection)
{
    CLEANUP(name_index_deinit) struct name_index processes;
    CLEANUP(name_index_deinit) struct name_index threads;
    name_index_init(&processes, &selection->filter->processes);
    name_index_init(&threads, &selection->filter->threads);
    selection->threads.count = 0;
    for (uint32_t id = 0; !selection->model->is_live && id < selection->model->threads.count;
         id++) {
        struct thread_names names = model_thread_names(selection->model, id);
        bool is_kept = has_ids(selection->filter, names) &&
                       name_index_allows(&processes, names.process, names.pid, NULL) &&
                       name_index_allows(&threads, names.thread, names.tid, NULL) &&
                       is_ever_within(selection, names);
        vector_push(&selection->threads, is_kept);
    }
}

struct error *selection_init(struct selection *selection, struct model *model,
                             const struct filter *filter)
{
    *selection = selection_without_trace(filter);
    selection->model = model;
    TRY(find_times(selection));
    selection->narrows |= model->extract.narrows;
    selection->from_ns = maximum(selection->from_ns, model->extract.from_ns);
    selection->to_ns = minimum(selection->to_ns, model->extract.to_ns);
    selection->source = model->extract.source;
    remark_on_unknown_targets(model, selection->filter);
    judge_threads_ahead(selection);
    if (selection->filter->within.count) {
        AUTO_FREE struct within *within = allocate(1, sizeof(*within));
        TRY(within_init(within, selection, model));
        if (model->extract.narrows & NARROWS_WITHIN)
            time_ranges_intersect(&within->any_thread, &model->extract.times);
        selection->within = take_pointer(within);
        judge_threads_ahead(selection);
    }
    return model->parts & MODEL_SAMPLES ? choose_samples(selection, model) : NULL;
}

struct selection selection_empty_part(const struct selection *whole)
{
    return (struct selection){whole->model,   whole->filter, whole->narrows,
                              whole->from_ns, whole->to_ns,  .source = whole->source};
}

void selection_init_part(struct selection *selection, const struct selection *whole, unsigned modes,
                         const char *module)
{
    *selection = selection_empty_part(whole);
    selection->narrows |= NARROWS_MODES | NARROWS_MODULES;
    struct text_vector modules = {&module, module != NULL};
    vector_for_each (sample, &whole->samples)
        if (is_in(whole->model, *sample, modes, &modules))
            vector_push(&selection->samples, *sample);
    add_up(selection);
}

void selection_init_of_source(struct selection *selection, const struct selection *whole,
                              uint32_t source)
{
    *selection = selection_empty_part(whole);
    selection->narrows |= NARROWS_SOURCES;
    selection->source = source;
    vector_for_each (sample, &whole->samples)
        if (whole->model->samples.source[*sample] == source)
            vector_push(&selection->samples, *sample);
    add_up(selection);
}

bool selection_samples_kernel(const struct selection *selection)
{
    const struct model *model = selection->model;
    for (uint32_t id = 1; id < model->sources.count; id++)
        if ((!selection->source || id == selection->source) &&
            !(model->sources.items[id].flags & (SOURCE_USER_ONLY | SOURCE_NOT_COUNTED)))
            return true;
    return model_samples_kernel(model);
}

uint32_t selection_main_source(const struct selection *selection)
{
    const struct model *model = selection->model;
    const uint64_t timer_bonus = UINT64_C(1) << 40;
    AUTO_FREE uint64_t *scores = allocate(model->sources.count, sizeof(*scores));
    uint32_t best = 0;
    vector_for_each (sample, &selection->samples) {
        uint32_t source = model->samples.source[*sample];
        scores[source] =
            (scores[source] ?: 1 + timer_bonus * model->sources.items[source].is_timer) +
            sample_weight(model, *sample).samples;
        best = scores[source] > scores[best] ? source : best;
    }
    return best;
}

void selection_deinit(struct selection *selection)
{
    vector_deinit(&selection->samples);
    vector_deinit(&selection->threads);
    if (selection->within)
        within_deinit(selection->within);
    free(selection->within);
}
