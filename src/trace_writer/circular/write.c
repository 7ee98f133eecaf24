// Makes a trace of what a circular recording holds.
#include "base/text.h"
#include "trace_writer/circular/circular.h"
#include "trace_writer/circular/contents.h"
#include "trace_writer/circular/time_shift.h"
#include "trace_writer/renumbering.h"

// CPU time is a running total, read at each flush, so it can be compared with the samples only if
// the trace starts at a flush. Up to half of the ring is skipped to start at one. If that is not
// enough, CPU time is left out.
static void choose_start(struct circular *circular, uint64_t end_ns, struct time_shift *shift)
{
    uint64_t whole_from_ns = shift->start_ns = circular->whole_from_ns;
    struct trace_usage first = {.time_ns = UINT64_MAX};
    bool has_samples = false;
    vector_for_each (chunk, &circular->ring) {
        const struct chunk_header *header = &(*chunk)->header;
        has_samples |= header->table == TRACE_SAMPLES;
        if (header->table != TRACE_USAGE || header->first_ns >= first.time_ns)
            continue;
        struct column_decoder decoder;
        union trace_row row;
        chunk_unpack(&circular->packer, header, (*chunk)->stored, &decoder, &row);
        while (column_decoder_next(&decoder, &row))
            if (row.usage.time_ns >= whole_from_ns && row.usage.time_ns < first.time_ns)
                first = row.usage;
    }
    if (has_samples && first.time_ns <= (whole_from_ns + end_ns) / 2) {
        shift->start_ns = first.time_ns;
        shift->usage_at_start = first;
    }
}

struct copying {
    struct circular *circular;
    struct time_shift *shift;
    struct generation_merger *merger; // NULL if the ids of the first generation will do.
    struct buffer storage;
};

static void write_chunk(void *context, const struct chunk_header *header, const void *stored)
{
    struct copying *copying = context;
    struct circular *circular = copying->circular;
    struct time_shift *shift = copying->shift;
    uint32_t table = header->table;
    bool renumbers = copying->merger && (table == TRACE_SAMPLES || table == TRACE_EVENT_BLOCKS);
    if (!shift->start_ns && !renumbers) {
        // Flush first, so that the chunk follows the rows written before it.
        trace_writer_flush(shift->writer);
        trace_writer_copy_chunk(shift->writer, header, stored);
        return;
    }
    struct column_decoder decoder;
    union trace_row row;
    chunk_unpack(&circular->packer, header, stored, &decoder, &row);
    while (column_decoder_next(&decoder, &row)) {
        if (table == TRACE_THREADS)
            thread_states_add_thread(&circular->threads, &row.thread);
        union trace_row copy = row;
        if (renumbers)
            renumber_stacks(table, &copy, generation_merger_copy, copying->merger,
                            &copying->storage);
        if (table != TRACE_INCIDENTS || !incident_is_lasting(&row.incident))
            time_shift_write(shift, table, copy);
    }
    // A checkpoint applies to the chunks before it.
    if (table == TRACE_CHECKPOINTS)
        trace_writer_flush(shift->writer);
}

static void explain_start(const struct circular *circular, struct time_shift *shift)
{
    if (circular->whole_from_ns > circular->selected_ns)
        trace_write_note(
            shift->writer,
            "this is the last %s of a circular recording, and every stream covers all of that; "
            "times, losses and CPU time leave out the %s before, %s",
            format_duration(shift->totals.elapsed_ns).text, format_duration(shift->start_ns).text,
            circular->lacks_room ? "for which the file had no room"
                                 : "which a larger --circular or --save-before would keep");
    if (shift->doubtful_losses)
        trace_write_note(
            shift->writer,
            "up to %s of the losses came before the start of the trace, in a run that went "
            "on into it",
            format_count(shift->doubtful_losses).text);
    vector_for_each (note, &circular->notes)
        time_shift_write(shift, TRACE_INCIDENTS, (union trace_row){.incident = *note});
    if (circular->lost_task_records)
        trace_write(shift->writer, TRACE_INCIDENTS,
                    &(struct trace_incident){0, INCIDENT_TASKS_LOST, INCIDENT_NO_CPU,
                                             circular->lost_task_records});
}

static void write_thread_states(struct circular *circular, struct time_shift *shift,
                                struct generation_merger *merger)
{
    vector_for_each (chunk, &circular->ring)
        circular_note_states(circular, *chunk, shift->start_ns);
    AUTO_VECTOR struct id_vector stacks = {0};
    if (merger) {
        thread_states_copy_stacks(&circular->threads, &circular->threads.standing, merger, &stacks);
        vector_for_each (generation, &circular->generations)
            thread_states_copy_stacks(&circular->threads, generation, merger, &stacks);
    }
    struct standing_ids ids = {(uint32_t)circular->types.by_id.count,
                               .stacks = merger ? &stacks : NULL};
    shift->totals.events +=
        thread_states_write(&circular->threads, shift->start_ns, ids, shift->writer);
}

static int by_arrival(const void *a, const void *b)
{
    return three_way((*(struct held_chunk *const *)a)->serial,
                     (*(struct held_chunk *const *)b)->serial);
}

static bool is_open(const struct circular *circular, const struct generation *generation)
{
    return generation == vector_last(&circular->generations);
}

static void open_generation(struct copying *copying, const struct generation *generation)
{
    struct circular *circular = copying->circular;
    if (is_open(circular, generation) && circular->unpacked.modules.count)
        generation_merger_take(copying->merger, &circular->unpacked, &generation->module_keys);
    else
        generation_merger_open(copying->merger, generation);
    generation_merger_copy_rest(copying->merger);
}

static void write_ring(struct copying *copying)
{
    AUTO_VECTOR struct held_chunks chunks = {0};
    vector_for_each (chunk, &copying->circular->ring)
        vector_push(&chunks, *chunk);
    vector_sort(&chunks, by_arrival);
    size_t next = 0;
    vector_for_each (generation, &copying->circular->generations) {
        if (copying->merger && (generation->holders || is_open(copying->circular, generation)))
            open_generation(copying, generation);
        for (; next < chunks.count && chunks.items[next]->generation == generation->number; next++)
            write_chunk(copying, &chunks.items[next]->header, chunks.items[next]->stored);
    }
}

struct totals circular_write(struct circular *circular, struct totals totals,
                             struct trace_writer *writer)
{
    CLEANUP(time_shift_deinit) struct time_shift shift = {writer, &circular->types};
    shift.totals = (struct totals){.of_samples = totals.of_samples,
                                   .of_waits = totals.of_waits,
                                   .of_paths = totals.of_paths,
                                   .of_probes = totals.of_probes,
                                   .of_pmc = totals.of_pmc,
                                   .of_counters = totals.of_counters,
                                   .fails_strict = totals.fails_strict};
    if (circular->whole_from_ns)
        choose_start(circular, totals.elapsed_ns, &shift);
    CLEANUP(stack_tree_deinit) struct stack_tree tree = {writer};
    CLEANUP(generation_merger_deinit) struct generation_merger merger = {&tree};
    struct generation *last = vector_last(&circular->generations);
    struct copying copying = {circular, &shift,
                              last->number > 1 || circular->selected_ns ? &merger : NULL};
    // On a retry for a smaller file, the chunks have already been taken.
    if (copying.merger && !last->chunks.count)
        last->chunks = definition_store_take_generation(&circular->definitions);
    definition_store_replay(&circular->definitions, write_chunk, &copying);
    if (circular->size != UINT64_MAX)
        trace_write_number_property(writer, "circular_size", circular->size);
    trace_write_number_property(writer, "overwritten_ns", shift.start_ns);
    if (shift.start_ns)
        write_thread_states(circular, &shift, copying.merger);
    trace_writer_flush(writer);

    write_ring(&copying);
    vector_deinit(&copying.storage);
    circular->written_keys.count = 0;
    const struct module_keys *keys = copying.merger ? &merger.module_keys : &last->module_keys;
    vector_for_each (key, keys)
        vector_push(&circular->written_keys, *key);
    if (!shift.start_ns)
        return totals;
    shift.totals.elapsed_ns = time_shift_apply(&shift, totals.elapsed_ns);
    shift.totals.overwritten_ns = shift.start_ns;
    explain_start(circular, &shift);
    return shift.totals;
}

uint64_t circular_written_key(const struct circular *circular, uint64_t module)
{
    return module < circular->written_keys.count ? circular->written_keys.items[module] : 0;
}
