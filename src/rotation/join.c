#include "rotation/join.h"

#include <xxhash.h>

#include "base/utc_time.h"
#include "trace/kernel_events.h"
#include "trace/schema.h"

// The wall clock may be corrected by this much between two recordings.
#define MAX_OVERLAP_NS NS_PER_SECOND

struct adding {
    struct join *join;
    struct trace_reader *reader;
    uint32_t table; // Of the chunk that is being read.
    uint64_t skipped_type;
    uint64_t pmc_sources;
    bool has_end;
};

void join_init(struct join *join, struct trace_writer *writer, uint64_t origin_ns, bool names_only)
{
    *join = (struct join){.origin_ns = origin_ns, .names_only = names_only};
    row_copier_init(&join->copier, writer, 0);
}

void join_deinit(struct join *join)
{
    row_copier_deinit(&join->copier);
}

uint64_t period_length_ns(struct trace_reader *reader)
{
    uint64_t last_ns = 0;
    trace_reader_rewind(reader);
    for (struct trace_chunk chunk; trace_reader_skim_chunk(reader, &chunk);) {
        if (chunk.header.table == TRACE_END)
            return chunk.header.last_ns;
        last_ns = maximum(last_ns, chunk.header.last_ns);
    }
    return last_ns;
}

bool period_is_sealed(struct trace_reader *reader)
{
    trace_reader_rewind(reader);
    for (struct trace_chunk chunk; trace_reader_skim_chunk(reader, &chunk);)
        continue;
    return trace_reader_health(reader).sealed;
}

static bool id_is_plausible(const struct adding *adding, const union trace_row *row)
{
    if (adding->table == TRACE_TICK_RATES)
        return true;
    // The id is the first member of every other definition.
    uint64_t id = *(const uint64_t *)row;
    return id && (adding->table == TRACE_STACKS ? trace_reader_stack_is_plausible
                                                : trace_reader_id_is_plausible)(adding->reader, id);
}

static void compare_periods(struct join *join, uint64_t period)
{
    const char *text = "the folder's recordings sampled at different rates, so go by ms and "
                       "percent, and not by counts of samples, as in folded stacks";
    if (join->sampling_period && join->sampling_period != period)
        row_copier_copy(
            &join->copier, TRACE_INCIDENTS,
            &(union trace_row){.incident = {0, INCIDENT_NOTE, INCIDENT_NO_CPU, .text = text}});
    join->sampling_period = period;
}

static bool read_definition(void *context, const union trace_row *row)
{
    struct adding *adding = context;
    struct join *join = adding->join;
    if (adding->table == TRACE_PROPERTIES) {
        if (!join->count && !is_period_property(row->property.name))
            trace_write(join->copier.writer, TRACE_PROPERTIES, row);
        return true;
    }
    if (adding->table == TRACE_SOURCES && row->source.id == 1)
        compare_periods(join, row->source.period);
    if (adding->table == TRACE_PMC_SOURCES)
        adding->pmc_sources = XXH3_64bits_withSeed(
            row->pmc_source.name, strlen(row->pmc_source.name), adding->pmc_sources);
    return id_is_plausible(adding, row) && row_copier_define(&join->copier, adding->table, row);
}

static bool read_row(void *context, const union trace_row *row)
{
    struct adding *adding = context;
    if (adding->table == TRACE_END) {
        adding->join->end = row->end;
        adding->has_end = true;
        return true;
    }
    if (adding->table == TRACE_EVENT_BLOCKS) {
        struct cursor layouts = cursor_over(row->event_block.layouts);
        if (!event_block_makes_sense(&row->event_block))
            return false;
        if (adding->skipped_type && cursor_varint(&layouts) == adding->skipped_type)
            return true;
    }
    row_copier_copy(&adding->join->copier, adding->table, row);
    return true;
}

static bool holds_lines(uint32_t table)
{
    return table == TRACE_FILES || table == TRACE_LOCATIONS || table == TRACE_CODE ||
           table == TRACE_CODE_LINES;
}

struct chunks VECTOR_OF(struct trace_chunk);

// Reads all definitions before any is used, since a later row can replace an earlier one. `rest`
// gets the other chunks, in the order in which to copy them.
static void read_definitions(struct adding *adding, struct chunks *rest)
{
    AUTO_VECTOR struct chunks lines = {0};
    trace_reader_rewind(adding->reader);
    for (struct trace_chunk chunk; trace_reader_skim_chunk(adding->reader, &chunk);) {
        uint32_t table = adding->table = chunk.header.table;
        if (!trace_schema(table) || table == TRACE_INDEX ||
            (adding->join->names_only && holds_lines(table)))
            continue;
        if (table == TRACE_PROPERTIES || row_copier_takes_definitions(table)) {
            trace_reader_decode(adding->reader, &chunk, read_definition, adding);
            continue;
        }
        chunk.stored = NULL;
        struct chunks *later = holds_lines(table) ? &lines : rest;
        vector_push(later, chunk);
    }
    vector_for_each (chunk, &lines)
        vector_push(rest, *chunk);
}

static bool has_switches(const struct event_types *types)
{
    vector_for_each (type, &types->by_id)
        if (type->name && !type->level && text_equal(type->provider, KERNEL_PROVIDER) &&
            text_equal(type->name, EVENT_SWITCH_OUT))
            return true;
    return false;
}

static bool follows_at_once(const struct join *join, const struct period_header *header)
{
    return join->count && header->recording == join->header.recording &&
           header->offset_ns == join->header.offset_ns + join->length_ns;
}

static enum task_succession choose_succession(const struct join *join,
                                              const struct period_header *header)
{
    if (!join->count)
        return TASKS_FIRST;
    if (follows_at_once(join, header))
        return TASKS_SEAMLESS;
    // With context switches, a thread that was continued would seem to run or wait through the gap.
    return has_switches(&join->copier.source_types) ? TASKS_UNRELATED : TASKS_AFTER_GAP;
}

static void count_gap(struct join *join, uint64_t start_ns)
{
    uint64_t last_end_ns = join->start_ns + join->length_ns;
    if (!join->gap_count++)
        join->first_gap_unix_ns = join->header.start_unix_ns + join->length_ns;
    join->gaps_ns += start_ns - last_end_ns;
}

static struct error *check_order(const struct join *join, const struct period_header *header,
                                 const char *name)
{
    if (!join->count || header->recording == join->header.recording ||
        header->start_unix_ns + MAX_OVERLAP_NS >= join->header.start_unix_ns + join->length_ns)
        return NULL;
    return error_failure("%s and %s are of two recordings at the same time, which would be counted "
                         "twice; move each session's files to a folder of their own",
                         join->header.name, name);
}

struct error *join_add(struct join *join, const struct period_header *header,
                       struct trace_reader *reader, const char *name)
{
    if (join->count && header->recording == join->header.recording &&
        header->offset_ns == join->header.offset_ns)
        return NULL;
    TRY(check_order(join, header, name));
    struct row_copier *copier = &join->copier;
    uint64_t last_end_ns = join->start_ns + join->length_ns;
    uint64_t position_ns = period_position_ns(header);
    uint64_t start_ns = maximum(position_ns - minimum(position_ns, join->origin_ns), last_end_ns);
    row_copier_next_source(copier, (int64_t)start_ns);

    struct adding adding = {join, reader};
    AUTO_VECTOR struct chunks rest = {0};
    read_definitions(&adding, &rest);
    if (adding.pmc_sources && join->pmc_sources && adding.pmc_sources != join->pmc_sources)
        return error_failure("%s was recorded with another --pmc than the files before it; choose "
                             "the time of one recording with --from and --to",
                             name);
    join->pmc_sources = join->pmc_sources ?: adding.pmc_sources;
    enum task_succession succession = choose_succession(join, header);
    task_copier_follow(&copier->tasks, succession, last_end_ns);
    if (succession == TASKS_FIRST)
        trace_write_number_property(copier->writer, "start_unix_ns",
                                    header->start_unix_ns -
                                        minimum(header->start_unix_ns, start_ns));
    else if (succession == TASKS_SEAMLESS)
        adding.skipped_type = header->state_type;
    else
        count_gap(join, start_ns);

    // Unsampled time is spread between two readings of CPU time, so a gap must end with a reading.
    bool needs_reading = start_ns > last_end_ns;
    join->end = (struct trace_end){0};
    vector_for_each (chunk, &rest) {
        adding.table = chunk->header.table;
        if (adding.table == TRACE_USAGE && needs_reading)
            row_copier_copy(copier, TRACE_USAGE, &(union trace_row){.usage = {0}});
        needs_reading &= adding.table != TRACE_USAGE;
        trace_reader_decode(reader, chunk, read_row, &adding);
    }
    struct trace_health health = trace_reader_health(reader);
    trace_write_damage(copier->writer, health);
    join->unfinished_count += !health.sealed;
    join->first_start_ns = join->count++ ? join->first_start_ns : start_ns;
    join->header = *header;
    join->start_ns = start_ns;
    join->length_ns = adding.has_end ? join->end.time_ns : period_length_ns(reader);
    join->joined_ns += join->length_ns;
    return NULL;
}

void join_finish(struct join *join, uint64_t end_ns)
{
    struct trace_writer *writer = join->copier.writer;
    if (join->gap_count)
        trace_write_note(writer,
                         "nothing was recorded for %s, in %s gap%s from %s on: the session was not "
                         "running, its disk was full, or files were removed",
                         format_duration(join->gaps_ns).text, format_count(join->gap_count).text,
                         plural(join->gap_count), format_utc_seconds(join->first_gap_unix_ns).text);
    if (join->unfinished_count && !join->names_only)
        trace_write_note(
            writer,
            "%s of the folder's files %s no source lines, as the recorder still runs, "
            "was killed, or could not finish; --session NAME adds them for a running session",
            format_count(join->unfinished_count).text,
            join->unfinished_count == 1 ? "has" : "have");
    trace_write_number_property(writer, "joined_ns", join->joined_ns);
    struct trace_end end = join->end;
    end.reason = end.time_ns ? end.reason : END_SAVED;
    end.time_ns = maximum(end_ns, join->start_ns + join->length_ns);
    trace_writer_end(writer, end);
    trace_writer_seal(writer);
}
