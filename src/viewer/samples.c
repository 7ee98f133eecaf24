// Flat tables of samples.
#include "analysis/group.h"
#include "analysis/system_summary.h"
#include "base/memory.h"
#include "viewer/questions.h"

static struct error *add_groups(const struct selection *selection, const struct question *question,
                                uint64_t bucket_size, struct answer *answer)
{
    CLEANUP(grouping_deinit) struct grouping grouping = {.bucket_size = bucket_size};
    vector_for_each (key, &question->grouping.keys)
        TRY(grouping_add_keys(&grouping, *key));
    if (selection->model->sources.count > 2)
        grouping_require_key(&grouping, "source");
    group_samples(selection, &grouping, "samples", question->count, answer);
    return NULL;
}

// As `report --by`.
struct error *report_samples(struct question *question, struct answer *answer)
{
    const struct selection *selection;
    TRY(question_select(question, &selection));
    return add_groups(selection, question, 0, answer);
}

// Like `report_samples` for the samples of one function, with a bucket for each address.
struct error *report_code(struct question *question, struct answer *answer)
{
    const struct selection *selection;
    TRY(question_select(question, &selection));
    if (!question->module || !question->function)
        return error_usage("code is that of one function of one module");
    const struct model *model = selection->model;
    AUTO_FREE bool *is_named = allocate(model->functions.count, sizeof(*is_named));
    for (size_t id = 0; id < model->functions.count; id++)
        is_named[id] = text_equal(model->functions.items[id].name, question->function);
    AUTO_FREE bool *is_own = allocate(model->frames.count, sizeof(*is_own));
    for (size_t id = 0; id < model->frames.count; id++) {
        const struct model_frame *frame = &model->frames.items[id];
        is_own[id] = is_named[frame->function] &&
                     text_equal(model->modules.items[frame->module].name, question->module);
    }
    CLEANUP(selection_deinit) struct selection own = selection_empty_part(selection);
    own.is_mixed = selection->is_mixed;
    vector_for_each (sample, &selection->samples)
        if (is_own[model->samples.frame[*sample]])
            vector_push(&own.samples, *sample);
    return add_groups(&own, question, 1, answer);
}

// As `report --system`.
struct error *report_cpus(struct question *question, struct answer *answer)
{
    const struct selection *selection;
    TRY(question_select(question, &selection));
    add_cpu_table(selection, answer);
    return NULL;
}
