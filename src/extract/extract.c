#include "analysis/system_summary.h"
#include "analysis/withhold/withhold.h"
#include "base/text.h"
#include "extract/parts.h"
#include "model/timeline.h"
#include "select/probe_passes.h"

// If whole processes are kept, the extract has every switch of its threads, and a reader can
// rebuild their timeline.
static bool keeps_whole_processes(const struct selection *selection)
{
    const struct model *model = selection->model;
    if (selection->narrows & ~(NARROWS_PROCESSES | NARROWS_THREADS))
        return false;
    CLEANUP(id_map_deinit) struct id_map verdicts = {0};
    for (uint32_t id = 1; id < model->threads.count; id++) {
        uint32_t *verdict = id_map_slot(&verdicts, 0, model_thread_names(model, id).pid);
        uint32_t own = 1 + selection_has_thread(selection, id);
        if (*verdict && *verdict != own)
            return false;
        *verdict = own;
    }
    return !model->extract.has_spans;
}

// An earlier extract's filter can name what this one leaves out.
static void write_filter(const struct extractor *extractor)
{
    const struct model_extract *earlier = &extractor->model->extract;
    AUTO_VECTOR struct buffer flags = {0};
    filter_describe(extractor->selection->filter, &flags);
    if (flags.count && earlier->narrows)
        buffer_append_text(&flags, ", of an earlier extract");
    trace_write(extractor->writer, TRACE_PROPERTIES,
                &(struct trace_property){PROPERTY_EXTRACT,
                                         flags.count ? buffer_text(&flags) + 1 : earlier->filter});
}

static void write_properties(const struct extractor *extractor, bool with_arguments)
{
    const struct model *model = extractor->model;
    const struct selection *selection = extractor->selection;
    struct trace_writer *writer = extractor->writer;
    // A trigger's cause may quote an event of any process.
    vector_for_each (property, &model->properties)
        if (!text_starts_with(property->name, PROPERTY_EXTRACT) &&
            !(selection->narrows && text_starts_with(property->name, "saved_")))
            trace_write(writer, TRACE_PROPERTIES, property);
    write_filter(extractor);
    trace_write_number_property(writer, PROPERTY_EXTRACT_NARROWS, selection->narrows);
    trace_write_number_property(writer, PROPERTY_EXTRACT_FROM, selection->from_ns);
    trace_write_number_property(writer, PROPERTY_EXTRACT_TO, selection->to_ns);
    trace_write_number_property(writer, PROPERTY_EXTRACT_SOURCE, selection->source);
    trace_write_number_property(writer, PROPERTY_EXTRACT_SOURCE_KIND,
                                model->sources.items[selection->source].kind);
    trace_write_number_property(writer, PROPERTY_EXTRACT_SPANS, extractor->stores_spans);
    trace_write_number_property(writer, PROPERTY_EXTRACT_ARGUMENTS,
                                with_arguments && !model->extract.lacks_arguments);
    if (has_cpu_activity(model))
        trace_write_number_property(writer, PROPERTY_EXTRACT_CPU_ACTIVITY, true);
    trace_write_number_property(writer, PROPERTY_WHOLE_DURATION, model->duration_ns);
    if (model->parts & MODEL_EVENT_COUNT && !model->extract.filter)
        trace_write_number_property(writer, PROPERTY_WHOLE_EVENTS, model->event_count);
    if (model->has_usage) {
        trace_write_number_property(writer, PROPERTY_WHOLE_CPU, model->usage.cpu_ns);
        trace_write_number_property(writer, PROPERTY_WHOLE_KERNEL, model->usage.kernel_ns);
    }
}

// Writes notes on where the extract differs from the recording under the same filter.
static void write_caveats(const struct extractor *extractor)
{
    const struct model *model = extractor->model;
    vector_for_each (remark, &model->remarks)
        trace_write_note(extractor->writer, "%s", *remark);
    bool has_chosen_events = false;
    vector_for_each (event, &model->pmc.events)
        has_chosen_events |= event->role == PMC_CHOSEN;
    unsigned splits_intervals = ~(NARROWS_TIME | NARROWS_MODES | NARROWS_SOURCES);
    if (has_chosen_events && filter_narrows(extractor->selection->filter) & splits_intervals)
        trace_write_note(extractor->writer,
                         "this extract cannot tell that its filter left out a part of a span "
                         "between two events, so pmc --by events may count such a span too low; "
                         "use the whole trace for that");
    if (model->has_end && !model_health(model).sealed)
        trace_write_note(extractor->writer,
                         "this is an extract of a trace whose end was cut off, so lines and code "
                         "may be missing; kerntide symbolize adds them again");
    trace_write_damage(extractor->writer, model_health(model));
}

struct extract_totals extract_write(struct model *model, struct selection *selection,
                                    unsigned options, struct trace_writer *writer)
{
    bool with_arguments = options & EXTRACT_ARGUMENTS;
    // Counting reads every event, and only the share that was lost needs it.
    if (count_lost_events(model->incidents.items, model->incidents.count))
        model_load(model, MODEL_EVENT_COUNT);
    selection_try_to_recount_probes(selection, model);
    withhold_from_model(model, selection, with_arguments);
    struct extractor extractor = {model, selection, .is_for_page = options & EXTRACT_FOR_PAGE};
    start_definitions(&extractor);
    bool is_of_whole_processes = keeps_whole_processes(selection);
    extractor.stores_spans = !is_of_whole_processes && timeline_has_switches(model);
    for (uint32_t id = 1; is_of_whole_processes && id < model->threads.count; id++)
        if (selection_has_thread(selection, id))
            refer_to_thread(&extractor, id);
    extract_rows(&extractor);
    extract_events(&extractor);
    extract_code(&extractor);
    number_definitions(&extractor);

    extractor.writer = writer;
    extractor.totals = (struct extract_totals){selection->total.samples};
    write_properties(&extractor, with_arguments);
    write_definitions(&extractor);
    extract_rows(&extractor);
    extract_events(&extractor);
    write_caveats(&extractor);
    // Without an end, nothing else would say how long the recording was.
    trace_write(writer, TRACE_CHECKPOINTS, &(struct trace_checkpoint){model->least_duration_ns});
    if (model->has_end)
        trace_writer_end(writer, model->end);
    extract_code(&extractor);
    trace_writer_seal(writer);

    for (size_t table = 0; table < DEFINITION_COUNT; table++)
        vector_deinit(&extractor.ids[table]);
    vector_deinit(&extractor.named_threads);
    return extractor.totals;
}
