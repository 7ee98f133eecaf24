#include "rotation/row_copier.h"

#include <xxhash.h>

#include "trace/event_stream.h"
#include "trace/schema.h"
#include "trace_writer/renumbering.h"
#include "trace_writer/row_totals.h"

// The first halves of keys in `by_content`.
enum content_kind {
    CONTENT_DEFINED,
    CONTENT_UNDEFINED,
    CONTENT_RESERVED
};

void row_copier_init(struct row_copier *copier, struct trace_writer *writer, int64_t offset_ns)
{
    *copier = (struct row_copier){writer, {writer, offset_ns}, {writer}, {&copier->stacks}};
}

void row_copier_deinit(struct row_copier *copier)
{
    task_copier_deinit(&copier->tasks);
    stack_tree_deinit(&copier->stacks);
    generation_merger_deinit(&copier->code);
    for (size_t i = 0; i < CONTENT_TABLE_COUNT; i++) {
        id_map_deinit(&copier->ids[i].by_content);
        vector_deinit(&copier->ids[i].by_source_id);
    }
    event_types_deinit(&copier->source_types);
    vector_deinit(&copier->source_counters);
    id_map_deinit(&copier->located_frames);
    id_map_deinit(&copier->stored_code);
    id_map_deinit(&copier->code_lines);
    id_map_deinit(&copier->notes);
    event_encoder_deinit(&copier->encoder);
    vector_deinit(&copier->storage);
}

void row_copier_next_source(struct row_copier *copier, int64_t offset_ns)
{
    task_copier_close_source(&copier->tasks);
    copier->tasks.offset_ns = offset_ns;
    generation_merger_open(&copier->code, &(struct generation){0});
    for (size_t i = 0; i < CONTENT_TABLE_COUNT; i++)
        copier->ids[i].by_source_id.count = 0;
    event_types_deinit(&copier->source_types);
    copier->source_types = (struct event_types){0};
    copier->source_counters.count = 0;
    copier->usage_before = copier->usage;
}

// Returns whether the key is new to the set.
static bool add_to_set(struct id_map *set, uint64_t narrow, uint64_t wide)
{
    size_t known = set->count;
    return id_map_number(set, (uint32_t)narrow, wide) > known;
}

static uint64_t hash_bytes(struct bytes bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return hash_bytes(text_bytes(text), seed);
}

// Replaces the source's `*id` with the new trace's. Returns whether the contents are new there.
static bool number_content(struct content_ids *ids, uint64_t *id, uint64_t hash)
{
    size_t known = ids->by_content.count;
    uint32_t copy = id_map_number(&ids->by_content, CONTENT_DEFINED, hash);
    *vector_slot(&ids->by_source_id, *id) = copy;
    *id = copy;
    return copy > known;
}

static uint32_t id_of_copy(struct content_ids *ids, uint64_t id)
{
    if (id < ids->by_source_id.count && ids->by_source_id.items[id])
        return ids->by_source_id.items[id];
    return id ? id_map_number(&ids->by_content, CONTENT_UNDEFINED, 0) : 0;
}

uint32_t row_copier_reserve_event_type(struct row_copier *copier)
{
    return id_map_number(&copier->ids[IDS_OF_EVENT_TYPES].by_content, CONTENT_RESERVED, 0);
}

// Instances of counters come and go, so each is defined with its first value.
static uint32_t copy_counter(struct row_copier *copier, uint64_t id)
{
    struct content_ids *ids = &copier->ids[IDS_OF_COUNTERS];
    const char *path =
        id < copier->source_counters.count ? copier->source_counters.items[id] : NULL;
    struct trace_counter row = {id, path};
    if (path && !*vector_slot(&ids->by_source_id, id) &&
        number_content(ids, &row.id, hash_text(path, 0)))
        trace_write(copier->writer, TRACE_COUNTERS, &row);
    return id_of_copy(ids, id);
}

// Changes the row's ids, and returns whether it is to be written.
static bool renumber_definition(struct row_copier *copier, uint32_t table, union trace_row *row)
{
    switch (table) {
    case TRACE_SOURCES:
        // A later row may have more flags. One recording can have two sources of one name.
        number_content(&copier->ids[IDS_OF_SOURCES], &row->source.id,
                       hash_text(row->source.name, hash_text(row->source.unit, row->source.id)));
        return true;
    case TRACE_EVENT_TYPES: {
        struct trace_event_type *type = &row->event_type;
        uint64_t hash = hash_text(type->name, hash_text(type->provider, type->keywords));
        return number_content(&copier->ids[IDS_OF_EVENT_TYPES], &type->id,
                              hash_bytes(type->fields, hash + (type->level << 8 | type->opcode)));
    }
    case TRACE_HANDLERS: {
        struct trace_handler *handler = &row->handler;
        handler->module = generation_merger_copy_module(&copier->code, handler->module);
        handler->frame = generation_merger_copy_frame(&copier->code, handler->frame);
        uint64_t seed = handler->role << 56 | handler->module << 32 | handler->number;
        return number_content(&copier->ids[IDS_OF_HANDLERS], &handler->id,
                              hash_text(handler->name, seed));
    }
    case TRACE_FILES:
        return number_content(&copier->ids[IDS_OF_FILES], &row->file.id,
                              hash_text(row->file.path, row->file.digest)) ||
               row->file.text.size;
    case TRACE_PMC_EVENTS:
        return number_content(&copier->ids[IDS_OF_PMC_EVENTS], &row->pmc_event.id,
                              hash_text(row->pmc_event.name, row->pmc_event.role));
    case TRACE_PMC_SOURCES:
        if (row->pmc_source.id != copier->pmc_source_count + 1)
            return false;
        copier->pmc_source_count++;
        return true;
    default:
        return table == TRACE_TICK_RATES;
    }
}

bool row_copier_takes_definitions(uint32_t table)
{
    return trace_schema(table) && table_holds_definitions(table) && table != TRACE_PROPERTIES &&
           table != TRACE_LOCATIONS && table != TRACE_CODE && table != TRACE_CODE_LINES &&
           table != TRACE_INDEX;
}

bool row_copier_define(struct row_copier *copier, uint32_t table, const union trace_row *row)
{
    switch (table) {
    case TRACE_PROCESSES:
        task_copier_add_process(&copier->tasks, row->process);
        return true;
    case TRACE_THREADS:
        task_copier_add_thread(&copier->tasks, row->thread);
        return true;
    case TRACE_STACKS:
        if (row->stack.parent >= row->stack.id)
            return false;
        __attribute__((fallthrough));
    case TRACE_MODULES:
    case TRACE_FUNCTIONS:
    case TRACE_FRAMES:
        generation_merger_add(&copier->code, table, *row);
        // Reports look a driver up by name, even if it has no samples.
        if (table == TRACE_MODULES && row->module.kind == MODULE_KERNEL)
            generation_merger_copy_module(&copier->code, row->module.id);
        return true;
    case TRACE_COUNTERS:
        *vector_slot(&copier->source_counters, row->counter.id) =
            string_pool_intern(&copier->tasks.texts, row->counter.path);
        *vector_slot(&copier->ids[IDS_OF_COUNTERS].by_source_id, row->counter.id) = 0;
        return true;
    default:
        if (table == TRACE_EVENT_TYPES && !event_types_add(&copier->source_types, &row->event_type))
            return false;
        union trace_row copy = *row;
        if (renumber_definition(copier, table, &copy))
            trace_write(copier->writer, table, &copy);
        return true;
    }
}

static uint32_t copy_stack(void *copier, uint32_t id)
{
    return generation_merger_copy(&((struct row_copier *)copier)->code, id);
}

static uint32_t copy_thread(void *copier, uint32_t id)
{
    return task_copier_copy_thread(&((struct row_copier *)copier)->tasks, id);
}

static uint32_t copy_event_type(void *copier, uint32_t id)
{
    return id_of_copy(&((struct row_copier *)copier)->ids[IDS_OF_EVENT_TYPES], id);
}

// The block's times must be those of the new trace already.
static void write_block(struct row_copier *copier, struct trace_event_block block)
{
    if (!block.count)
        return;
    renumber_block(&block,
                   (struct block_renumbering){copy_stack, copy_thread, copy_event_type, copier},
                   &copier->storage);
    copier->totals.events += block.count;
    trace_write(copier->writer, TRACE_EVENT_BLOCKS, &block);
}

void row_copier_copy_events(struct row_copier *copier, const struct trace_event_block *block,
                            uint64_t from_ns, uint64_t to_ns)
{
    if (block->last_ns < from_ns || block->time_ns > to_ns)
        return;
    int64_t offset_ns = copier->tasks.offset_ns;
    struct trace_event_block shifted = *block;
    shifted.time_ns = shift_time(block->time_ns, offset_ns);
    shifted.last_ns = shift_time(block->last_ns, offset_ns);
    if (block->time_ns >= from_ns && block->last_ns <= to_ns &&
        shifted.last_ns - shifted.time_ns == block->last_ns - block->time_ns) {
        write_block(copier, shifted);
        return;
    }
    CLEANUP(event_stream_deinit) struct event_stream stream;
    event_stream_init(&stream, &copier->source_types, (struct id_limits){SIZE_MAX, SIZE_MAX});
    event_stream_add(&stream, block, 0);
    for (const struct stream_event *event; (event = event_stream_next(&stream));) {
        struct event_context context = event->context;
        if (context.time_ns < from_ns || context.time_ns > to_ns)
            continue;
        context.time_ns = shift_time(context.time_ns, offset_ns);
        struct event_layout layout = event_type_layout(event->type, event->type_id);
        event_encoder_add(&copier->encoder, &layout, &context, event->values);
    }
    write_block(copier, event_encoder_take(&copier->encoder));
}

static uint64_t add_since(uint64_t before, uint64_t total, uint64_t at_origin)
{
    return before + total - minimum(total, at_origin);
}

static void continue_usage(struct row_copier *copier, struct trace_usage *usage)
{
    const struct trace_usage *before = &copier->usage_before, *origin = &copier->usage_at_origin;
    usage->cpu_ns = add_since(before->cpu_ns, usage->cpu_ns, origin->cpu_ns);
    if (usage->kernel_ns)
        usage->kernel_ns = add_since(before->kernel_ns, usage->kernel_ns, origin->kernel_ns);
    copier->usage = *usage;
}

// The locations of a frame follow one another, from depth 0.
static bool renumber_location(struct row_copier *copier, struct trace_location *location)
{
    uint32_t frame = generation_merger_find_frame(&copier->code, location->frame);
    if (!location->depth)
        copier->locating_frame = frame && add_to_set(&copier->located_frames, 0, frame) ? frame : 0;
    if (!frame || frame != copier->locating_frame)
        return false;
    location->frame = frame;
    location->function = generation_merger_copy_function(&copier->code, location->function);
    location->file = id_of_copy(&copier->ids[IDS_OF_FILES], location->file);
    return true;
}

// Changes all of the row but its time, and returns whether it is to be written.
static bool renumber_row(struct row_copier *copier, uint32_t table, union trace_row *row)
{
    struct task_copier *tasks = &copier->tasks;
    switch (table) {
    case TRACE_SAMPLES:
        row->sample.source = id_of_copy(&copier->ids[IDS_OF_SOURCES], row->sample.source);
        row->sample.thread = task_copier_copy_thread(tasks, row->sample.thread);
        row->sample.stack =
            copy_stack(copier, (uint32_t)minimum(row->sample.stack, (uint64_t)UINT32_MAX));
        return true;
    case TRACE_INCIDENTS:
        row->incident.thread = task_copier_copy_thread(tasks, row->incident.thread);
        return row->incident.kind != INCIDENT_NOTE ||
               add_to_set(&copier->notes, 0, hash_text(row->incident.text, 0));
    case TRACE_USAGE:
        continue_usage(copier, &row->usage);
        return true;
    case TRACE_INTERRUPTS:
        row->interrupt.handler = id_of_copy(&copier->ids[IDS_OF_HANDLERS], row->interrupt.handler);
        return true;
    case TRACE_SWITCHES:
        row->context_switch.thread = task_copier_copy_thread(tasks, row->context_switch.thread);
        return true;
    case TRACE_COUNTER_VALUES:
        row->counter_value.counter = copy_counter(copier, row->counter_value.counter);
        return true;
    case TRACE_SOURCE_TALLIES:
        row->source_tally.source =
            id_of_copy(&copier->ids[IDS_OF_SOURCES], row->source_tally.source);
        return true;
    case TRACE_PMC_INTERVALS:
        row->pmc_interval.thread = task_copier_copy_thread(tasks, row->pmc_interval.thread);
        row->pmc_interval.handler =
            id_of_copy(&copier->ids[IDS_OF_HANDLERS], row->pmc_interval.handler);
        row->pmc_interval.event =
            id_of_copy(&copier->ids[IDS_OF_PMC_EVENTS], row->pmc_interval.event);
        return true;
    case TRACE_LOCATIONS:
        return renumber_location(copier, &row->location);
    case TRACE_CODE:
        row->code.module = generation_merger_copy_module(&copier->code, row->code.module);
        return add_to_set(&copier->stored_code, row->code.module, row->code.address);
    case TRACE_CODE_LINES:
        row->code_line.module = generation_merger_copy_module(&copier->code, row->code_line.module);
        row->code_line.file = id_of_copy(&copier->ids[IDS_OF_FILES], row->code_line.file);
        return add_to_set(&copier->code_lines, row->code_line.module, row->code_line.address);
    default:
        return table == TRACE_ACTIVITY || table == TRACE_PROBES;
    }
}

void row_copier_copy(struct row_copier *copier, uint32_t table, const union trace_row *row)
{
    if (table == TRACE_EVENT_BLOCKS) {
        row_copier_copy_events(copier, &row->event_block, 0, UINT64_MAX);
        return;
    }
    union trace_row copy = *row;
    uint64_t *time_ns = (uint64_t *)&copy;
    if (trace_schema(table)->timed)
        *time_ns = shift_time(*time_ns, copier->tasks.offset_ns);
    // Clip a span that began before the new trace. Its counts stay whole.
    if (table == TRACE_ACTIVITY)
        copy.activity.span_ns = minimum(copy.activity.span_ns, *time_ns);
    if (!renumber_row(copier, table, &copy))
        return;
    totals_add_row(&copier->totals, table, &copy);
    trace_write(copier->writer, table, &copy);
}
