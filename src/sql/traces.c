#include "sql/traces.h"

#include "analysis/accounts.h"
#include "select/probe_passes.h"

void sql_traces_add(struct sql_traces *traces, const char *name, struct trace_reader *reader)
{
    vector_push(&traces->all, {name, model_create_bare(reader)});
    catalog_init(&vector_last(&traces->all)->catalog, vector_last(&traces->all)->model);
}

void sql_traces_deinit(struct sql_traces *traces)
{
    vector_for_each (trace, &traces->all) {
        selection_deinit(&trace->selection);
        catalog_deinit(&trace->catalog);
        model_destroy(trace->model);
    }
    vector_deinit(&traces->all);
}

void sql_traces_need(struct sql_traces *traces, const struct table_definition *table,
                     uint64_t first_ns, uint64_t last_ns)
{
    struct trace_needs *needs = &traces->needs;
    if (table == &sample_table) {
        struct wanted_samples *samples = &needs->samples;
        samples->first_ns = needs->reads_samples ? minimum(samples->first_ns, first_ns) : first_ns;
        samples->last_ns = maximum(samples->last_ns, last_ns);
    } else if (table->parts & MODEL_SAMPLES) {
        needs->needs_all_samples = needs->reads_stacks = true;
    }
    needs->parts |= table->parts;
    needs->reads_samples |= table == &sample_table;
    needs->reads_probes |= table == &probe_table;
}

void sql_traces_need_all(struct sql_traces *traces)
{
    traces->needs =
        (struct trace_needs){MODEL_WHOLE, traces->needs.reads_samples, true, true, true};
}

static struct error *load(struct sql_trace *trace, struct trace_needs needs,
                          const struct filter *filter)
{
    struct model *model = trace->model;
    struct selection typed = selection_without_trace(filter);
    if (!filter->from_counts_back)
        needs.samples.first_ns = maximum(needs.samples.first_ns, typed.from_ns);
    if (!filter->to_counts_back)
        needs.samples.last_ns = minimum(needs.samples.last_ns, typed.to_ns);
    model_settle_stacks(model, needs.reads_stacks || filter->source);
    // The warnings give what was lost as a share of all the samples and of all the events.
    if (needs.needs_all_samples || needs.parts & MODEL_OTHER_ROWS || filter->source)
        model_load(model, MODEL_SAMPLES);
    else
        model_load_some_samples(model, &needs.samples);
    if (count_lost_events(model->incidents.items, model->incidents.count))
        needs.parts |= MODEL_EVENT_COUNT;
    // Without samples, the warnings say what the trace has instead.
    if (needs.reads_samples && !model->samples.count && !model->has_unloaded_samples)
        needs.parts = MODEL_WHOLE;
    model_load(model, needs.parts);
    TRY(selection_init(&trace->selection, model, filter));
    if (needs.reads_probes)
        selection_try_to_recount_probes(&trace->selection, model);
    return NULL;
}

struct error *sql_traces_load(struct sql_traces *traces, const struct filter *filter)
{
    vector_for_each (trace, &traces->all) {
        struct error *err = load(trace, traces->needs, filter);
        if (err)
            return traces->all.count > 1 ? error_context(err, "%s", trace->name) : err;
    }
    return NULL;
}

void sql_traces_add_warnings(const struct sql_traces *traces, struct answer *answer)
{
    vector_for_each (trace, &traces->all) {
        CLEANUP(answer_deinit) struct answer own = {0};
        const struct model *model = trace->model;
        // Without the stacks, the warnings about names and truncated stacks would be wrong.
        if (traces->needs.reads_samples && !model->has_unloaded_stacks &&
            (model->samples.count || !model->has_unloaded_samples)) {
            add_warnings(&trace->selection, trace->name, &own);
        } else {
            add_trace_warnings(model, &own);
            if (traces->needs.reads_samples)
                add_coverage_warning(&trace->selection, &own);
        }
        vector_for_each (warning, &own.warnings) {
            if (traces->all.count > 1)
                answer_warn_of_input(answer, trace->name, *warning);
            else
                answer_warn(answer, "%s", *warning);
        }
    }
}
