#include "viewer/stacks/profile.h"

#include "base/memory.h"
#include "model/sample_columns.h"
#include "select/weighted_stacks.h"

// Enough for the call tree with its search, and for the callers beside it without the search.
#define KEPT_PROFILES 2

void profile_release(void *value)
{
    struct profile *profile = value;
    if (!profile || --profile->users)
        return;
    free(profile->weights);
    free(profile);
}

static struct profile *profile_create(struct stack_shape *shape)
{
    struct profile *profile = allocate(1, sizeof(*profile));
    *profile = (struct profile){shape, allocate(shape->count, sizeof(struct weight)), .users = 1};
    return profile;
}

static void add_samples(struct profile *profile, const struct selection *selection)
{
    const uint32_t *nodes = profile->shape->node_of_row;
    struct weight *weights = profile->weights;
    vector_for_each (sample, &selection->samples)
        weight_add(&weights[nodes[*sample]], selection_weight(selection, *sample));
    profile->whole = selection->total;
}

static void add_rows(struct profile *profile, const struct model_samples *rows,
                     const struct id_vector *chosen)
{
    for (size_t i = 0; i < (chosen ? chosen->count : rows->count); i++) {
        size_t row = chosen ? chosen->items[i] : i;
        struct weight weight = {1, 1, rows->period[row]};
        uint32_t node = shape_node_of(profile->shape, rows->stack[row], rows->ending[row]);
        weight_add(&profile->weights[node], weight);
        weight_add(&profile->whole, weight);
    }
}

static void keep_matching(struct profile *profile, const char *text)
{
    const struct stack_shape *shape = profile->shape;
    AUTO_VECTOR VECTOR(bool) matches = {0};
    vector_for_each (symbol, &shape->symbols)
        vector_push(&matches, bytes_contain(text_bytes(symbol->function ?: ""), text) ||
                                  bytes_contain(text_bytes(symbol->module ?: ""), text));
    AUTO_FREE bool *is_kept = allocate(shape->count, sizeof(*is_kept));
    for (uint32_t node = 1; node < shape->count; node++) {
        is_kept[node] = is_kept[shape->parent[node]] || *vector_slot(&matches, shape->symbol[node]);
        if (!is_kept[node])
            profile->weights[node] = (struct weight){0};
    }
}

static void finish(struct profile *profile, enum profile_form form)
{
    const uint32_t *parent = profile->shape->parent;
    struct weight *weights = profile->weights;
    for (uint32_t node = profile->shape->count - 1; form == PROFILE_OF_TOTALS && node > 0; node--)
        weight_add(&weights[parent[node]], weights[node]);
}

struct error *profile_of_question(struct question *question, enum profile_form form,
                                  struct profile **ret)
{
    struct viewed_trace *trace = question->trace;
    const char *key = arena_format(&question->arena, "%u %s\n%s\n%s", form, question->filter_key,
                                   question->stacks ?: "", question->matching ?: "");
    if ((*ret = cache_find(&trace->profiles, key))) {
        (*ret)->users++;
        return NULL;
    }
    struct stack_shape *shape;
    struct chosen *chosen;
    TRY(find_stack_shape(trace, &question->traces->names, question->stacks, &shape));
    TRY(question_choose(question, &chosen));
    const struct selection *selection = &chosen->selection;
    CLEANUP(samples_deinit) struct model_samples rows = {0};
    if (question->stacks)
        TRY(find_weighted_stacks(chosen->model, selection, question->stacks,
                                 &(struct model_source){0}, &rows));
    cache_make_room(&trace->profiles, KEPT_PROFILES);
    struct profile *profile = *ret = profile_create(shape);
    if (question->stacks)
        add_rows(profile, &rows, NULL);
    else if (chosen->owns_model)
        add_rows(profile, &chosen->model->samples, &selection->samples);
    else
        add_samples(profile, selection);
    if (question->matching)
        keep_matching(profile, question->matching);
    finish(profile, form);
    profile->users++;
    cache_add(&trace->profiles, key, profile, profile_release);
    return NULL;
}

struct error *profile_of_run(struct viewed_traces *traces, uint64_t number, enum profile_form form,
                             struct profile **ret)
{
    struct viewed_trace *trace;
    struct stack_shape *shape;
    CLEANUP(selection_deinit) struct selection whole = {0}, sampled = {0}, busy = {0};
    TRY(viewed_traces_open(traces, number, &trace));
    TRY(find_stack_shape(trace, &traces->names, NULL, &shape));
    TRY(selection_init(&whole, trace->model, NULL));
    selection_init_of_source(&sampled, &whole, selection_main_source(&whole));
    selection_init_part(&busy, &sampled, ~(1U << MODE_IDLE), NULL);
    *ret = profile_create(shape);
    if (trace->model->extract.source_kind)
        add_rows(*ret, &trace->model->samples, &busy.samples);
    else
        add_samples(*ret, &busy);
    finish(*ret, form);
    return NULL;
}
