#include "analysis/path/subject.h"

#include "analysis/trigger_headline.h"
#include "base/target_text.h"
#include "base/text.h"
#include "model/timeline.h"
#include "select/instances.h"
#include "trace/probe_rows.h"

#define MAX_USUAL_INSTANCES 20000

void subject_deinit(struct subject *subject)
{
    vector_deinit(&subject->chosen);
    vector_deinit(&subject->usual);
    free(subject->description);
}

struct search {
    const struct selection *selection;
    struct subject *subject;
    const uint64_t *id; // Or NULL.
    uint64_t count, stride;
    struct time_range saved;
    struct instance slowest;
    struct buffer name; // The name of `slowest`.
};

// An extract may lack the thread that the instance stopped on.
static struct subject_span span_of(const struct search *search, const struct instance *instance)
{
    bool has_last = search->selection->model->threads.items[instance->last_thread].tid;
    return (struct subject_span){has_last ? instance->last_thread : instance->thread,
                                 instance->range};
}

static void find_slowest(void *context, const struct instance *instance)
{
    struct search *search = context;
    if (!instance_is_in_sight(instance, search->selection) ||
        (search->id && (instance->kind > INSTANCE_UNSTOPPED || instance->id != *search->id)))
        return;
    if (!search->count++ || instance->duration_ns > search->slowest.duration_ns) {
        search->slowest = *instance;
        search->name.count = 0;
        buffer_append_text(&search->name, instance->name);
    }
}

static struct error *parse_id(const char *text, uint64_t *ret)
{
    char *end;
    *ret = strtoull(text, &end, text_starts_with(text, "0x") ? 16 : 10);
    return end == text || *end
               ? error_usage("--id: '%s' is no number; kerntide events --activities shows the ids",
                             text)
               : NULL;
}

// Only the longer passes of a probe may have become events, but its statistics count them all.
static uint64_t count_passes(struct model *model, const struct selection *selection,
                             const struct duration_condition *condition)
{
    model_load(model, MODEL_OTHER_ROWS);
    uint64_t count = 0;
    struct kt_probe_record sum = {0};
    vector_for_each (row, &model->probes)
        if (selection_has_probe(selection, row) &&
            duration_condition_names(condition, PROBE_PROVIDER, row->name))
            count += probe_row_add_to(row, &sum);
    return count;
}

static struct error *choose_instance(struct subject *subject, struct model *model,
                                     const struct selection *selection,
                                     const struct subject_request *request)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    struct duration_condition condition;
    TRY(duration_condition_parse(request->slowest ?: "*", &arena, &condition));
    if (condition.has_comparison)
        return error_usage(
            "--slowest takes a name alone; for all the slow ones, give --within '%s'",
            request->slowest);
    if (request->slowest)
        TRY(instances_check_name(model, &condition));
    uint64_t id = 0;
    if (request->id)
        TRY(parse_id(request->id, &id));
    struct search search = {selection, subject, request->id ? &id : NULL};
    instances_visit(model, &condition, 1, find_slowest, &search);
    const char *name = arena_copy_text(&arena, buffer_text(&search.name));
    vector_deinit(&search.name);
    if (!search.count)
        return request->id
                   ? error_failure("no such activity has the id %s; kerntide events --activities "
                                   "shows the ids",
                                   request->id)
                   : error_failure("no '%s' is in the threads and times that the filters keep; "
                                   "widen them",
                                   request->slowest);
    const struct instance *slowest = &search.slowest;
    vector_push(&subject->chosen, span_of(&search, slowest));
    AUTO_VECTOR struct buffer text = {0};
    buffer_append_text(&text, name);
    if (slowest->kind <= INSTANCE_UNSTOPPED)
        buffer_printf(&text, " %llu", (unsigned long long)slowest->id);
    if (slowest->kind == INSTANCE_PASS && !(selection->narrows & (NARROWS_TIME | NARROWS_WITHIN)))
        search.count = maximum(search.count, count_passes(model, selection, &condition));
    if (search.count > 1)
        buffer_printf(&text, ", the slowest of %s,", format_count(search.count).text);
    if (slowest->kind == INSTANCE_UNSTOPPED)
        buffer_append_text(&text, " never stopped, and");
    subject->description = text_copy(buffer_text(&text));
    return NULL;
}

static void find_saved(void *context, const struct instance *instance)
{
    struct search *search = context;
    if (instance->range.last_ns == search->saved.last_ns ||
        (instance->kind <= INSTANCE_UNSTOPPED &&
         instance->range.first_ns == search->saved.first_ns))
        find_slowest(context, instance);
}

// False unless a condition saved the trace for an instance that it has.
static bool choose_saved(struct subject *subject, const struct selection *selection)
{
    struct search search = {selection, subject};
    if (find_saved_range(selection->model, &search.saved) &&
        search.saved.first_ns < search.saved.last_ns)
        instances_visit(selection->model, &(struct duration_condition){"*"}, 1, find_saved,
                        &search);
    if (search.count) {
        vector_push(&subject->chosen, span_of(&search, &search.slowest));
        subject->description =
            text_format("%s, which the trace was saved for,", buffer_text(&search.name));
    }
    vector_deinit(&search.name);
    return search.count;
}

// Files an instance as chosen or usual. The usual ones are thinned evenly at the limit.
static void sort_instance(void *context, const struct instance *instance)
{
    struct search *search = context;
    struct subject *subject = search->subject;
    if (!instance_is_in_sight(instance, search->selection))
        return;
    if (within_keeps(search->selection, instance)) {
        vector_push(&subject->chosen, span_of(search, instance));
    } else if (subject->usual_count++ % search->stride == 0) {
        vector_push(&subject->usual, span_of(search, instance));
        if (subject->usual.count == MAX_USUAL_INSTANCES) {
            const struct subject_span *first = subject->usual.items;
            vector_retain(span, &subject->usual, (span - first) % 2 == 0);
            search->stride *= 2;
        }
    }
}

static void choose_instances(struct subject *subject, const struct selection *selection)
{
    const struct filter *filter = selection->filter;
    subject->is_sum = true;
    subject->description = text_copy("instance");
    instances_visit(selection->model, filter->within.items, filter->within.count, sort_instance,
                    &(struct search){selection, subject, .stride = 1});
}

static uint32_t pid_of_command(const struct model *model)
{
    const char *target = model_property(model, "target") ?: "";
    if (model_is_whole_system(model) || text_starts_with(target, TARGET_CGROUP))
        return (uint32_t)model_number_property(model, PROPERTY_COMMAND_PID, 0);
    vector_for_each (process, &model->processes)
        if (process->pid && process->pid != UINT32_MAX)
            return process->pid;
    return 0;
}

// A process lasts until its last thread ends. The others are killed if one exits for all, so the
// first thread stands for it unless another went on well after that.
bool find_command_span(const struct model *model, struct subject_span *ret)
{
    const uint64_t longest_exit_ns = 10 * NS_PER_MS;
    uint32_t pid = pid_of_command(model);
    *ret = (struct subject_span){0, {UINT64_MAX}};
    uint64_t best_ns = 0;
    for (uint32_t id = 1; pid && id < model->threads.count; id++) {
        const struct model_thread *thread = &model->threads.items[id];
        uint64_t end_ns = thread->end_ns ?: model->duration_ns;
        uint64_t rank_ns = end_ns + (thread->tid == pid ? longest_exit_ns : 0);
        if (!thread->tid || model->processes.items[thread->process].pid != pid)
            continue;
        ret->range.first_ns = minimum(ret->range.first_ns, thread->start_ns);
        if (rank_ns >= best_ns) {
            best_ns = rank_ns;
            ret->thread = id;
            ret->range.last_ns = end_ns;
        }
    }
    return ret->thread;
}

// Chooses the selected threads. A filter by process chooses only the main thread.
static struct error *choose_thread(struct subject *subject, const struct selection *selection)
{
    const struct model *model = selection->model;
    CLEANUP(string_pool_deinit) struct string_pool texts = {0};
    CLEANUP(timeline_deinit) struct timeline timeline;
    timeline_init(&timeline, model, &texts);
    CLEANUP(id_map_deinit) struct id_map numbers = {0};
    bool names_threads = filter_narrows(selection->filter) & NARROWS_THREADS;
    for (uint32_t id = 1; id < model->threads.count; id++) {
        struct thread_names names = model_thread_names(model, id);
        if (!names.tid || !selection_has_life(selection, id) ||
            !(names_threads || names.tid == names.pid))
            continue;
        uint32_t last = timeline.lives.items[id].last;
        uint32_t number = id_map_number(&numbers, last, 0);
        uint64_t end_ns =
            last == id ? timeline.lives.items[id].end_ns : model->threads.items[id].end_ns;
        if (number > subject->chosen.count)
            vector_push(&subject->chosen, {id, {model->threads.items[id].start_ns}});
        subject->chosen.items[number - 1].thread = id;
        subject->chosen.items[number - 1].range.last_ns = end_ns;
    }
    if (!subject->chosen.count)
        return error_failure("no thread passes the filters; kerntide waits lists the threads");
    subject->is_sum = subject->chosen.count > 1;
    subject->description = text_copy(subject->is_sum ? "thread" : "The thread");
    return NULL;
}

static struct error *choose_command(struct subject *subject, const struct model *model)
{
    struct subject_span span;
    if (!find_command_span(model, &span))
        return error_failure("the trace has no command to explain; choose a span with --slowest "
                             "NAME, or with --tid TID and perhaps --from and --to");
    vector_push(&subject->chosen, span);
    bool is_command = target_command(model_property(model, "target") ?: "");
    subject->description = text_copy(is_command ? "The command" : "The process");
    return NULL;
}

static void cut_to_selection(struct subject *subject, const struct selection *selection)
{
    vector_for_each (span, &subject->chosen) {
        struct time_range *range = &span->range;
        if (!subject->is_sum &&
            (range->first_ns < selection->from_ns || range->last_ns > selection->to_ns)) {
            free(subject->description);
            subject->description = text_copy("The chosen time");
        }
        range->first_ns = maximum(range->first_ns, selection->from_ns);
        range->last_ns = maximum(minimum(range->last_ns, selection->to_ns), range->first_ns);
    }
}

static void cover(struct time_range *range, const struct subject_spans *spans)
{
    vector_for_each (span, spans) {
        range->first_ns = minimum(range->first_ns, span->range.first_ns);
        range->last_ns = maximum(range->last_ns, span->range.last_ns);
    }
}

struct error *subject_init(struct subject *subject, struct model *model,
                           const struct selection *selection, const struct subject_request *request)
{
    *subject = (struct subject){.range = {UINT64_MAX}};
    unsigned narrows = filter_narrows(selection->filter);
    if ((request->slowest || request->id) && narrows & NARROWS_WITHIN)
        return error_usage("--within sums many instances, and %s takes one; give one of them",
                           request->slowest ? "--slowest" : "--id");
    if (request->slowest || request->id) {
        TRY(choose_instance(subject, model, selection, request));
    } else if (narrows & NARROWS_WITHIN) {
        choose_instances(subject, selection);
    } else if (narrows || !choose_saved(subject, selection)) {
        TRY(narrows & NARROWS_TASKS ? choose_thread(subject, selection)
                                    : choose_command(subject, model));
        cut_to_selection(subject, selection);
    }
    cover(&subject->range, &subject->chosen);
    cover(&subject->range, &subject->usual);
    return NULL;
}
