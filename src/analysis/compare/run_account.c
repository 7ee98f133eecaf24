#include "analysis/compare/run_account.h"

#include <math.h>

#include "analysis/accounts.h"
#include "analysis/command_ending.h"

// The longest that a recorder takes to notice the exit of a process that is not its child.
#define MAX_NOTICING_NS (250 * NS_PER_MS)

static uint64_t recorded_span_ns(const struct model *model)
{
    uint64_t exit_ns = 0;
    vector_for_each (thread, &model->threads)
        exit_ns = maximum(exit_ns, thread->end_ns);
    bool ended_with_it = model->has_end && model->end.reason == END_TARGET_EXITED && exit_ns &&
                         model->duration_ns - exit_ns < MAX_NOTICING_NS;
    return ended_with_it ? exit_ns : model->duration_ns;
}

struct run_account run_account_of(const struct model *model, bool ignores_failure)
{
    const struct trace_end *end = &model->end;
    struct run_account run = {model_number_property(model, "start_unix_ns", 0), model->usage.cpu_ns,
                              end->command_elapsed_ns,
                              minimum(end->command_ready_ns, end->command_elapsed_ns),
                              .is_whole_system = model_is_whole_system(model)};
    if (model->has_end && end->reason == END_IMPORTED)
        return run;
    run.recorded_ns = recorded_span_ns(model);
    // In a circular trace, the usage rows cover only the part that was not overwritten.
    bool lost_its_start = model_number_property(model, "overwritten_ns", 0);
    if (!run.is_whole_system && end->command_cpu_ns && (lost_its_start || !model->has_usage))
        run.cpu_ns = end->command_cpu_ns;
    run.is_cut_short = !model->has_end || end->reason != END_TARGET_EXITED ||
                       (lost_its_start && !run.elapsed_ns) ||
                       (command_failed(end) && !ignores_failure);
    return run;
}

struct sample_gap sample_gap_of(const struct model *model, uint32_t source)
{
    const struct model_source *own = &model->sources.items[source];
    double sampled = (double)own->busy_value, counted = sampled, in_kernel = 0;
    uint64_t cpu_ns = run_account_of(model, true).cpu_ns;
    if (own->kind != KIND_SAMPLES)
        return (struct sample_gap){counted};
    if (own->is_timer && cpu_ns) {
        counted = (double)cpu_ns;
        in_kernel = own->flags & SOURCE_USER_ONLY ? (double)model->usage.kernel_ns : 0;
    } else if (own->is_tallied && !model_is_whole_system(model)) {
        counted = (double)own->tally.count;
    } else {
        struct accounts accounts = accounts_of(&(struct selection){model});
        counted += sampled * (double)accounts.lost_samples / fmax(1, (double)accounts.samples);
    }
    return (struct sample_gap){counted, counted - sampled, counted - sampled - in_kernel};
}

struct error *check_run_succeeded(const struct model *model, const char *path)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    if (!command_failed(&model->end))
        return NULL;
    return error_failure("%s is a failed run: the command %s; mend that and record it again, or "
                         "give --ignore-failure",
                         path, describe_command_ending(&model->end, &arena));
}

struct error *check_run_finished(const struct model *model, const char *path)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    const struct trace_end *end = &model->end;
    const char *cause = NULL;
    if (!model->has_end)
        cause = "the trace has no end";
    else if (end->reason == END_SIZE_LIMIT || end->reason == END_WRITE_FAILED)
        cause = "the trace ran out of room";
    else if (end->reason == END_SIGNAL && end->command_ending == COMMAND_STOPPED)
        cause = arena_format(&arena, "the command %s", describe_command_ending(end, &arena));
    if (!cause)
        return NULL;
    return error_failure("%s is an unfinished run, which --fail-above cannot pass: %s; record it "
                         "again, or give --ignore-failure",
                         path, cause);
}
