// What a trace says of the recording as a whole: its machine, its counts, and what it lacks.
#include "base/target_text.h"
#include "import/etl/importer.h"

static void write_machine(struct etl_importer *importer)
{
    const struct etl_recording *recording = &importer->recording;
    const struct etl_file *file = &recording->files.items->etl;
    struct trace_writer *writer = importer->writer;
    trace_write_property(writer, "recorder", RECORDER_ETW);
    trace_write_property(writer, "target", TARGET_SYSTEM);
    trace_write_property(writer, "scope", "system");
    trace_write_property(writer, "kernel",
                         arena_format(&importer->arena, "Windows %u.%u.%u", file->major_version,
                                      file->minor_version, file->build));
    trace_write_property(writer, "cpu_model", importer->cpu_model);
    trace_write_number_property(writer, "cpu_count", file->cpu_count);
    trace_write_number_property(writer, "cpu_limit",
                                maximum((size_t)file->cpu_count, importer->cpus.count));
    uint64_t since_epoch = recording->start_filetime - FILETIME_UNIX_EPOCH;
    if (since_epoch < UINT64_MAX / 2 / FILETIME_NS)
        trace_write_number_property(writer, "start_unix_ns", since_epoch * FILETIME_NS);
}

static void write_counts(struct etl_importer *importer)
{
    const struct etl_recording *recording = &importer->recording;
    const struct record_counts *counts = &importer->counts;
    uint64_t buffers = 0;
    vector_for_each (file, &recording->files)
        buffers += file->buffers;
    const struct {
        const char *name;
        uint64_t count;
    } facts[] = {
        {"files", recording->files.count},
        {"windows_build", recording->files.items->etl.build},
        {"pointer_size", recording->files.items->etl.pointer_size},
        {"buffers", buffers},
        {"compressed_buffers", recording->compressed_buffers},
        {"records", recording->records},
        {"last_record_ns", importer->last_ns},
        {"processes", importer->processes.listed_pids.count},
        {"samples", counts->samples},
        {"busy_samples", counts->busy_samples},
        {"busy_samples_with_stack", counts->busy_with_stack},
        {"busy_samples_two_part_stack", counts->busy_with_two_parts},
        {"counter_samples", counts->counter_samples},
        {"stack_walks", importer->stack_index.walks},
        {"stack_key_references", importer->stack_index.references},
        {"stack_key_definitions", importer->stack_index.definitions.count},
        {"stacks_without_event", importer->stack_index.unclaimed_parts},
        {"context_switches", counts->switches},
        {"ready_events", counts->readies},
        {"dpcs", counts->dpcs},
        {"interrupts", counts->interrupts},
        {"tracelogging_events", counts->tracelogging},
        {"manifest_events", counts->manifest},
        {"events_without_schema", counts->undescribed},
    };
    for (size_t i = 0; i < ARRAY_COUNT(facts); i++)
        if (facts[i].count)
            trace_write_number_property(
                importer->writer,
                arena_format(&importer->arena, PROPERTY_IMPORTED "%s", facts[i].name),
                facts[i].count);
}

// A header counts the losses, and buffers say only that there were some before them.
static void write_losses(struct etl_importer *importer)
{
    const struct etl_recording *recording = &importer->recording;
    uint64_t events = 0, buffers = 0;
    vector_for_each (file, &recording->files) {
        events += file->etl.events_lost;
        buffers += file->etl.buffers_lost;
    }
    uint64_t end_ns = recording->buffers_after_loss ? recording->last_loss_ns : importer->last_ns;
    struct trace_incident loss = {recording->first_loss_ns, INCIDENT_LOST_BY_ETW, INCIDENT_NO_CPU,
                                  events, .span_ns = end_ns - recording->first_loss_ns};
    if (events)
        trace_write(importer->writer, TRACE_INCIDENTS, &loss);
    loss.kind = INCIDENT_ETW_BUFFERS_LOST;
    loss.count = buffers;
    if (buffers)
        trace_write(importer->writer, TRACE_INCIDENTS, &loss);
    if (recording->buffers_after_loss && !events && !buffers)
        trace_write_note(importer->writer,
                         "Windows lost events before %s buffer%s, and did not say how many; record "
                         "with more or larger buffers",
                         format_count(recording->buffers_after_loss).text,
                         plural(recording->buffers_after_loss));
}

static void write_doubts(struct etl_importer *importer)
{
    const struct etl_recording *recording = &importer->recording;
    struct trace_writer *writer = importer->writer;
    vector_for_each (file, &recording->files) {
        const char *name =
            recording->files.count > 1 ? path_base_name(file->etl.name) : "the .etl file";
        if (file->is_cut)
            trace_write_note(writer, "%s is cut short; this is what its first %s hold", name,
                             format_size(file->etl.size).text);
        if (file->damaged_parts)
            trace_write_note(writer,
                             "%s is damaged in %s place%s, the first at byte %s, and the events "
                             "there are missing; copy it again if you can",
                             name, format_count(file->damaged_parts).text,
                             plural(file->damaged_parts),
                             format_count(file->first_damage_offset).text);
    }
    if (recording->misdated_records)
        trace_write_note(
            writer, "the damaged time of %s event%s was replaced with that of the one before",
            format_count(recording->misdated_records).text, plural(recording->misdated_records));
    if (importer->shift_ns < 0)
        trace_write_note(writer,
                         "the circular log has overwritten its first %s, so times count from the "
                         "first event that is left",
                         format_duration((uint64_t)-importer->shift_ns).text);
    if (recording->clocks_differ)
        trace_write_note(writer, "the files have no clock in common, so they are aligned by the "
                                 "time of day; if they are separate recordings, import each alone");
    if (importer->stack_index.undefined_parts)
        trace_write_note(writer,
                         "the file names %s part%s of stacks by a key that it never defines, so "
                         "those frames are missing",
                         format_count(importer->stack_index.undefined_parts).text,
                         plural(importer->stack_index.undefined_parts));
    if (importer->counts.schema_mismatches)
        trace_write_note(writer,
                         "the schema did not fit %s event%s, whose fields are kept as bytes",
                         format_count(importer->counts.schema_mismatches).text,
                         plural(importer->counts.schema_mismatches));
}

void write_summary(struct etl_importer *importer)
{
    write_machine(importer);
    write_counts(importer);
    write_losses(importer);
    write_doubts(importer);
    bool is_cut = false;
    uint64_t end_ns = importer->last_measured_ns;
    vector_for_each (file, &importer->recording.files) {
        is_cut |= file->is_cut;
        end_ns = maximum(end_ns, (uint64_t)file->end_ns ?: importer->last_ns);
    }
    if (is_cut)
        trace_writer_flush(importer->writer);
    else
        trace_writer_end(importer->writer, (struct trace_end){end_ns, END_IMPORTED});
}
