#include "analysis/probes.h"
#include "base/memory.h"
#include "base/string_pool.h"
#include "base/text.h"

struct probe_query probe_query_of(const struct selection *selection)
{
    const struct model *model = selection->model;
    return (struct probe_query){model->probes.items, model->probes.count, model->tick_rate,
                                selection};
}

static bool probe_query_allows(const struct probe_query *query, const struct trace_probe *row)
{
    return selection_has_probe(query->selection, row) &&
           (!query->names.count || text_is_listed(row->name, &query->names));
}

static uint64_t detail_of(const struct trace_probe *row, enum probe_detail detail)
{
    return detail == DETAIL_PROCESS  ? row->pid
           : detail == DETAIL_THREAD ? row->pid << 32 | row->tid
           : detail == DETAIL_CPU    ? row->cpu
                                     : 0;
}

static int costliest_first(const void *a, const void *b)
{
    const struct probe_total *first = *(struct probe_total *const *)a;
    const struct probe_total *second = *(struct probe_total *const *)b;
    int order = three_way(second->summary.total, first->summary.total);
    order = order ?: strcmp(first->first->name, second->first->name);
    return order ?: three_way(first->first, second->first);
}

void probe_totals_init(struct probe_totals *totals, const struct probe_query *query)
{
    *totals = (struct probe_totals){0};
    CLEANUP(string_pool_deinit) struct string_pool names = {0};
    CLEANUP(id_map_deinit) struct id_map probes = {0}, groups = {0};
    for (const struct trace_probe *row = query->rows; row < query->rows + query->row_count; row++) {
        // A row without passes only names its probe, so it is of no thread or CPU.
        if (!probe_query_allows(query, row) ||
            (query->detail >= (*row->binary ? DETAIL_PROCESS : DETAIL_THREAD) &&
             !row->buckets.size && !row->unfinished))
            continue;
        const char *module = *row->binary && query->ignores_binaries ? NULL : probe_row_module(row);
        uint32_t probe = id_map_number(&probes, string_pool_id(&names, row->name),
                                       string_pool_id(&names, module ?: ""));
        struct probe_total **slot =
            vector_slot(totals, id_map_number(&groups, probe, detail_of(row, query->detail)) - 1);
        if (!*slot) {
            *slot = allocate(1, sizeof(**slot));
            **slot = (struct probe_total){row, ""};
        }
        struct probe_total *total = *slot;
        uint64_t passes = probe_row_add_to(row, &total->record);
        total->own_ticks += kt_cost_of_passes_(row->own_cost, passes);
        total->unfinished += row->unfinished;
        total->nested_ticks += row->nested;
        total->pair_cost = passes ? row->pair_cost : total->pair_cost;
        total->description = *total->description ? total->description : row->description;
    }
    vector_for_each (total, totals)
        (*total)->summary = kt_record_summary_(&(*total)->record, (*total)->own_ticks);
    vector_sort(totals, costliest_first);
}

void probe_totals_deinit(struct probe_totals *totals)
{
    vector_for_each (total, totals)
        free(*total);
    vector_deinit(totals);
}
