#include <ctype.h>

#include "model/load.h"

static const struct pmc_event unknown_event = {UNKNOWN_NAME, PMC_OTHER};

void model_pmc_deinit(struct model_pmc *pmc)
{
    vector_deinit(&pmc->sources);
    vector_deinit(&pmc->events);
    vector_deinit(&pmc->intervals);
}

// A source's name becomes a column name, which renderers do not escape.
static const char *plain_name(struct model *model, const char *name)
{
    char *plain = arena_copy_text(&model->arena, *name ? name : "_");
    for (char *at = plain; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == plain || !strchr("-./:=,", *at)))
            *at = '_';
    return plain;
}

bool model_pmc_add_source(struct model *model, const struct trace_pmc_source *row)
{
    struct model_pmc *pmc = &model->pmc;
    if (row->id != pmc->sources.count + 1 || row->id > MAX_PMC_SOURCES || pmc->intervals.count)
        return false;
    vector_push(&pmc->sources,
                {plain_name(model, row->name), string_pool_intern(&model->names, row->unit)});
    return true;
}

static struct pmc_event *event_slot(struct model_pmc *pmc, uint64_t id)
{
    while (pmc->events.count <= id)
        vector_push(&pmc->events, unknown_event);
    return &pmc->events.items[id];
}

bool model_pmc_add_event(struct model *model, const struct trace_pmc_event *row)
{
    if (!row->id || row->id > UINT8_MAX)
        return false;
    *event_slot(&model->pmc, row->id) =
        (struct pmc_event){string_pool_intern(&model->names, row->name),
                           row->role < PMC_ROLE_LIMIT ? (enum pmc_event_role)row->role : PMC_OTHER};
    return true;
}

bool model_pmc_add_interval(struct model *model, const struct trace_pmc_interval *row)
{
    struct model_pmc *pmc = &model->pmc;
    if (row->cpu > UINT16_MAX || row->event > UINT8_MAX || row->kind >= PMC_KIND_LIMIT ||
        row->time_ns + row->span_ns < row->time_ns)
        return false;
    // The sources were defined in a damaged chunk, which has been counted already.
    if (!pmc->sources.count)
        return true;
    uint64_t *counts = arena_allocate(&model->arena, pmc->sources.count * sizeof(*counts));
    struct cursor cursor = cursor_over(row->counts);
    for (size_t i = 0; i < pmc->sources.count; i++)
        counts[i] = cursor_varint(&cursor) - 1;
    event_slot(pmc, row->event);
    vector_push(&pmc->intervals,
                {row->time_ns, row->time_ns + row->span_ns, counts, (uint32_t)row->thread,
                 (uint32_t)row->handler, (uint32_t)minimum(row->unseen_ns, (uint64_t)UINT32_MAX),
                 (uint16_t)row->cpu, (uint8_t)row->kind, (uint8_t)row->event});
    return true;
}
