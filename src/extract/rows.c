// The selected rows of every table but events and code.
#include "analysis/withhold/withhold.h"
#include "base/text.h"
#include "extract/parts.h"
#include "model/sample_columns.h"
#include "model/source_tallies.h"
#include "select/spans.h"
#include "trace/counter_rows.h"

static void put_selected(struct extractor *extractor, enum trace_table table, const void *row)
{
    extractor->totals.rows++;
    extract_row(extractor, table, row);
}

// The sources keep their tallies, so a reader scales the periods again.
static void extract_samples(struct extractor *extractor)
{
    const struct model *model = extractor->model;
    vector_for_each (sample, &extractor->selection->samples) {
        struct trace_sample row = samples_get(&model->samples, *sample);
        bool is_sampled = row.mode != MODE_NOT_SAMPLED;
        row.thread = refer_to_thread(extractor, row.thread);
        row.stack = refer_to(extractor, DEFINED_STACK, row.stack);
        if (is_sampled)
            row.period = source_unscale(&model->sources.items[row.source], row.period);
        put_selected(extractor, is_sampled ? TRACE_SAMPLES : TRACE_UNSAMPLED, &row);
    }
}

// Every incident is kept, since all count in the recording's totals.
static void extract_incidents(struct extractor *extractor)
{
    vector_for_each (incident, &extractor->model->incidents) {
        struct trace_incident row = *incident;
        row.is_context = !selection_has_loss(extractor->selection, incident);
        row.thread = row.is_context ? refer_to(extractor, DEFINED_THREAD, row.thread)
                                    : refer_to_thread(extractor, row.thread);
        if (text_equal(row.text, NOTES_WITHHELD))
            row.text = NOTES_WITHHELD " for the whole trace";
        extract_row(extractor, TRACE_INCIDENTS, &row);
    }
}

static void extract_spans(struct extractor *extractor)
{
    CLEANUP(string_pool_deinit) struct string_pool texts = {0};
    CLEANUP(selected_spans_deinit) struct selected_spans spans;
    selected_spans_init(&spans, extractor->selection, &texts);
    for (const struct span *span; (span = selected_spans_next(&spans));) {
        struct wait_object object = span->object ? *span->object : (struct wait_object){0};
        put_selected(extractor, TRACE_SPANS,
                     &(struct trace_span){span->start_ns, span->end_ns - span->start_ns,
                                          refer_to_thread(extractor, span->thread), span->activity,
                                          span->cpu, span->preempted,
                                          refer_to(extractor, DEFINED_STACK, span->stack),
                                          span->ending, span->state, span->kernel_function,
                                          span->waker, span->waker_kind, span->waker_tid,
                                          refer_to(extractor, DEFINED_STACK, span->waker_stack),
                                          object.kind, object.name, object.address, object.id});
    }
}

static void extract_switches(struct extractor *extractor)
{
    vector_for_each (row, &extractor->model->switches)
        if (selection_has(extractor->selection, (uint32_t)row->thread, row->cpu, row->time_ns))
            put_selected(extractor, TRACE_SWITCHES,
                         &(struct trace_context_switch){row->time_ns, row->cpu,
                                                        refer_to_thread(extractor, row->thread),
                                                        row->kind});
}

static void extract_cpus(struct extractor *extractor)
{
    const struct selection *selection = extractor->selection;
    vector_for_each (run, &extractor->model->interrupts)
        if (selection_has_on_cpu(selection, run->cpu, run->time_ns))
            put_selected(
                extractor, TRACE_INTERRUPTS,
                &(struct trace_interrupt){run->time_ns, run->cpu,
                                          refer_to(extractor, DEFINED_HANDLER, run->handler),
                                          run->self_ns, .unhandled = run->unhandled});
    // A reader takes the share of each row that lies in the extract's time.
    vector_for_each (row, &extractor->model->activity)
        if ((row->scope == SCOPE_MACHINE || selection_has_cpu(selection, row->cpu)) &&
            selection_overlap_ns(selection, row->time_ns - minimum(row->time_ns, row->span_ns),
                                 row->time_ns + 1))
            extract_row(extractor, TRACE_ACTIVITY, row);
}

static void extract_counter_values(struct extractor *extractor)
{
    CLEANUP(counter_feed_deinit) struct counter_feed feed = {extractor->model};
    for (const struct counter_value *value;
         (value = selection_next_counter_value(extractor->selection, &feed));) {
        struct trace_counter_value row =
            counter_value_row(value->time_ns, value->span_ns,
                              refer_to(extractor, DEFINED_COUNTER, value->counter), value->value);
        row.observations = value->observations;
        put_selected(extractor, TRACE_COUNTER_VALUES, &row);
    }
}

static void extract_intervals(struct extractor *extractor)
{
    const struct model_pmc *pmc = &extractor->model->pmc;
    AUTO_VECTOR struct buffer counts = {0};
    vector_for_each (interval, &pmc->intervals) {
        bool is_exact = interval->kind == PMC_EXACT;
        if (!(is_exact ? selection_has_interval : selection_has_gap)(extractor->selection,
                                                                     interval))
            continue;
        counts.count = 0;
        for (size_t i = 0; i < pmc->sources.count; i++)
            buffer_append_varint(&counts, interval->counts[i] + 1);
        struct trace_pmc_interval row = {interval->start_ns,
                                         interval->end_ns - interval->start_ns,
                                         interval->cpu,
                                         interval->kind,
                                         .event = interval->event,
                                         buffer_bytes(&counts),
                                         interval->unseen_ns};
        if (is_exact) {
            row.thread = refer_to_thread(extractor, interval->thread);
            row.handler = refer_to(extractor, DEFINED_HANDLER, interval->handler);
        }
        put_selected(extractor, TRACE_PMC_INTERVALS, &row);
    }
}

static void extract_times(struct extractor *extractor)
{
    const struct selection *selection = extractor->selection;
    const struct time_ranges *times = selection_times(selection);
    for (size_t i = 0; times && i < times->count; i++) {
        struct time_range range = times->items[i];
        if (range.last_ns >= selection->from_ns && range.first_ns < selection->to_ns)
            extract_row(
                extractor, TRACE_SELECTED_TIMES,
                &(struct trace_selected_time){range.first_ns, range.last_ns - range.first_ns});
    }
}

void extract_rows(struct extractor *extractor)
{
    extract_times(extractor);
    extract_incidents(extractor);
    extract_samples(extractor);
    extract_switches(extractor);
    if (extractor->stores_spans)
        extract_spans(extractor);
    extract_cpus(extractor);
    extract_counter_values(extractor);
    extract_intervals(extractor);
    vector_for_each (row, &extractor->model->probes)
        if (selection_has_probe(extractor->selection, row))
            put_selected(extractor, TRACE_PROBES, row);
}
