#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"
#include "model/load.h"
#include "model/sample_columns.h"
#include "model/source_tallies.h"

// Whether `id` is plausible. If so, the table grows to make it a valid index.
#define admit(table, id)                                                                           \
    ((id) < model->table.count ||                                                                  \
     (trace_reader_id_is_plausible(model->reader, id) && vector_slot(&model->table, id)))

static bool admit_stack(struct model *model, uint64_t id)
{
    return id < model->stacks.count ||
           (trace_reader_stack_is_plausible(model->reader, id) && vector_slot(&model->stacks, id));
}

static const char *keep(struct model *model, const char *text)
{
    return string_pool_intern(&model->names, text);
}

static struct bytes keep_bytes(struct model *model, struct bytes bytes)
{
    return (struct bytes){arena_copy(&model->arena, bytes.data, bytes.size), bytes.size};
}

static void note_time(struct model *model, uint64_t time_ns)
{
    model->duration_ns = maximum(model->duration_ns, time_ns);
}

// Defines the handler read_NAME, whose body sees `model`, and the row as `row`.
#define ROW_HANDLER(name)                                                                          \
    static bool take_##name(struct model *model, const struct trace_##name *row);                  \
    static bool read_##name(void *model, const union trace_row *row)                               \
    {                                                                                              \
        return take_##name(model, &row->name);                                                     \
    }                                                                                              \
    static bool take_##name(struct model *model, const struct trace_##name *row)

ROW_HANDLER(property)
{
    vector_push(&model->properties, {keep(model, row->name), keep(model, row->value)});
    return true;
}

ROW_HANDLER(source)
{
    if (!row->id || row->id > UINT16_MAX || !admit(sources, row->id))
        return false;
    model->sources.items[row->id] = (struct model_source){keep(model, row->name),
                                                          keep(model, row->unit),
                                                          row->period,
                                                          row->flags | row->whole_flags,
                                                          text_equal(row->unit, "ns"),
                                                          .rows = row->whole_rows,
                                                          .busy_value = row->whole_busy,
                                                          .unsampled_value = row->whole_unsampled};
    return true;
}

ROW_HANDLER(source_tally)
{
    if (!row->source || row->source > UINT16_MAX || !admit(sources, row->source))
        return false;
    source_add_tally(&model->sources.items[row->source], row);
    return true;
}

// The innermost unit in a path such as /system.slice/cron.service/worker.
static const char *service_of(struct model *model, const char *cgroup)
{
    AUTO_FREE char *path = text_copy(cgroup);
    for (char *slash; (slash = strrchr(path, '/')); *slash = '\0')
        if (text_ends_with(slash, ".service") || text_ends_with(slash, ".scope"))
            return keep(model, slash + 1);
    return *cgroup ? keep(model, cgroup) : NULL;
}

ROW_HANDLER(process)
{
    if (!row->id || !admit(processes, row->id))
        return false;
    model->processes.items[row->id] = (struct model_process){
        keep(model, *row->name ? row->name : UNKNOWN_NAME),
        (uint32_t)row->pid,
        service_of(model, row->cgroup),
        keep(model, row->cgroup),
        (uint32_t)row->parent_pid,
        row->start_ns,
        *row->command ? keep(model, row->command) : NULL,
        row->ending > COMMAND_KILLED ? COMMAND_UNKNOWN : (enum command_ending)row->ending,
        (uint32_t)row->code};
    return true;
}

ROW_HANDLER(thread)
{
    if (!row->id || !admit(threads, row->id) || !admit(processes, row->process))
        return false;
    model->threads.items[row->id] =
        (struct model_thread){keep(model, *row->name ? row->name : UNKNOWN_NAME),
                              (uint32_t)row->tid,
                              (uint32_t)row->process,
                              row->start_ns,
                              row->end_ns,
                              (uint32_t)row->parent_tid};
    return true;
}

ROW_HANDLER(module)
{
    if (!row->id || !admit(modules, row->id))
        return false;
    model->modules.items[row->id] = (struct model_module){
        .name = keep(model, row->kind == MODULE_JIT ? "[jit]" : path_base_name(row->path)),
        .path = keep(model, row->path),
        .problem = *row->problem ? keep(model, row->problem) : NULL,
        .symbol_file = *row->symbol_file ? keep(model, row->symbol_file) : NULL,
        .debug_faults = *row->debug_faults ? keep(model, row->debug_faults) : NULL,
        .kind = (enum module_kind)row->kind,
        .runtime = row->runtime,
        .pdb_name = *row->pdb_name ? keep(model, row->pdb_name) : NULL,
        .link_stamp = row->link_stamp,
        .image_size = row->image_size,
        .flags = row->flags,
        .build_id = keep_bytes(model, row->build_id),
    };
    return true;
}

ROW_HANDLER(function)
{
    if (!row->id || !admit(functions, row->id) || !admit(modules, row->module))
        return false;
    struct model_function *function = &model->functions.items[row->id];
    *function = (struct model_function){
        .signature = *row->signature ? keep(model, row->signature) : NULL,
        .other_names = *row->other_names ? keep(model, row->other_names) : NULL,
        .module = (uint32_t)row->module,
        .unnamed = !*row->name,
        .address = row->address,
        .size = row->size,
    };
    if (function->unnamed)
        model_name_unnamed(model, function);
    else
        function->name = function->short_name = keep(model, row->name);
    return true;
}

ROW_HANDLER(frame)
{
    if (!row->id || !row->module || !admit(frames, row->id) || !admit(modules, row->module) ||
        !admit(functions, row->function))
        return false;
    struct model_frame *frame = &model->frames.items[row->id];
    frame->address = row->address;
    frame->module = (uint32_t)row->module;
    frame->function = (uint32_t)row->function;
    if (row->line) {
        vector_push(&model->frames_with_lines, *row);
        vector_last(&model->frames_with_lines)->file = keep(model, row->file);
    }
    return true;
}

ROW_HANDLER(stack)
{
    if (row->parent >= row->id || !row->frame || !admit_stack(model, row->id) ||
        !admit(frames, row->frame))
        return false;
    model->stacks.items[row->id] =
        (struct model_stack){(uint32_t)row->parent, (uint32_t)row->frame};
    return true;
}

ROW_HANDLER(incident)
{
    if (!admit(threads, row->thread))
        return false;
    vector_push(&model->incidents, *row);
    vector_last(&model->incidents)->text = keep(model, row->text);
    return true;
}

ROW_HANDLER(sample)
{
    struct model_samples *samples = &model->samples;
    if (row->source > UINT16_MAX || row->cpu > UINT16_MAX || row->mode > MODE_IDLE ||
        samples->count == UINT32_MAX || !admit(sources, row->source) ||
        !admit(threads, row->thread) ||
        !(model->has_unloaded_stacks || admit_stack(model, row->stack)))
        return false;
    samples_resize(samples, samples->count + 1);
    samples_set(samples, samples->count - 1, *row);
    if (model->has_unloaded_stacks)
        samples->stack[samples->count - 1] = 0;
    note_time(model, row->time_ns);
    return true;
}

static bool read_unsampled(void *context, const union trace_row *any)
{
    struct model *model = context;
    struct trace_sample row = any->sample;
    if (row.source > UINT16_MAX || !admit(sources, row.source) || !admit(threads, row.thread) ||
        !admit_stack(model, row.stack))
        return false;
    row.cpu = SAMPLE_NO_CPU;
    row.mode = MODE_NOT_SAMPLED;
    row.ending = STACK_COMPLETE;
    vector_push(&model->extract.unsampled, row);
    return true;
}

ROW_HANDLER(selected_time)
{
    if (row->time_ns + row->span_ns < row->time_ns)
        return false;
    vector_push(&model->extract.times, {row->time_ns, row->time_ns + row->span_ns});
    return true;
}

ROW_HANDLER(usage)
{
    model->has_usage = true;
    model->usage = *row;
    vector_push(&model->usages, *row);
    note_time(model, row->time_ns);
    return true;
}

ROW_HANDLER(file)
{
    if (!row->id || !admit(files, row->id))
        return false;
    model->files.items[row->id] =
        (struct model_file){keep(model, row->path), keep(model, path_base_name(row->path)),
                            keep_bytes(model, row->text), row->digest, row->was_modified};
    return true;
}

ROW_HANDLER(location)
{
    if (!row->frame || !admit(frames, row->frame) || !admit(functions, row->function) ||
        !admit(files, row->file))
        return false;
    struct model_frame *frame = &model->frames.items[row->frame];
    if (row->depth == 0) {
        frame->first_location = (uint32_t)model->locations.count;
        frame->location_count = 0;
    }
    // The start of this chain was in a damaged chunk, which has been counted already.
    if (row->depth != frame->location_count ||
        frame->first_location + frame->location_count != model->locations.count)
        return true;
    frame->location_count++;
    vector_push(&model->locations,
                {(uint32_t)row->function, (uint32_t)row->file, (uint32_t)row->line});
    return true;
}

ROW_HANDLER(code)
{
    if (!admit(modules, row->module))
        return false;
    vector_push(&model->code,
                {row->module, row->address, keep_bytes(model, row->bytes), row->elf_machine});
    return true;
}

ROW_HANDLER(code_line)
{
    if (!admit(modules, row->module) || !admit(files, row->file))
        return false;
    vector_push(&model->code_lines, *row);
    return true;
}

ROW_HANDLER(activity)
{
    if (row->cpu > UINT16_MAX)
        return false;
    vector_push(&model->activity, *row);
    note_time(model, row->time_ns);
    return true;
}

ROW_HANDLER(handler)
{
    if (!row->id || !admit(handlers, row->id) || !admit(modules, row->module) ||
        !admit(frames, row->frame))
        return false;
    model->handlers.items[row->id] =
        (struct model_handler){keep(model, row->name), (enum handler_role)row->role,
                               (uint32_t)row->module, row->number, (uint32_t)row->frame};
    return true;
}

ROW_HANDLER(interrupt)
{
    if (row->cpu > UINT16_MAX || !admit(handlers, row->handler))
        return false;
    vector_push(&model->interrupts, {row->time_ns, row->self_ns, (uint32_t)row->handler,
                                     (uint16_t)row->cpu, row->unhandled});
    return true;
}

ROW_HANDLER(context_switch)
{
    if (row->kind >= SWITCH_KIND_LIMIT || !admit(threads, row->thread))
        return false;
    vector_push(&model->switches, *row);
    return true;
}

ROW_HANDLER(event_type)
{
    // Events of this type may have been handed out already, so keep the first definition.
    if (model->is_live && row->id < model->event_types.by_id.count &&
        model->event_types.by_id.items[row->id].name)
        return true;
    return trace_reader_id_is_plausible(model->reader, row->id) &&
           event_types_add(&model->event_types, row);
}

ROW_HANDLER(event_block)
{
    if (!event_block_makes_sense(row))
        return false;
    model->event_count += row->count;
    note_time(model, row->last_ns);
    return true;
}

ROW_HANDLER(checkpoint)
{
    model->checkpoint_end_ns = maximum(model->checkpoint_end_ns, row->time_ns + 1);
    note_time(model, row->time_ns);
    return true;
}

ROW_HANDLER(tick_rate)
{
    model->tick_rate = *row;
    return true;
}

ROW_HANDLER(probe)
{
    vector_push(&model->probes, probe_row_copy(row, &model->arena));
    note_time(model, row->time_ns);
    return true;
}

ROW_HANDLER(counter)
{
    if (!row->id || !admit(counters, row->id))
        return false;
    model->counters.items[row->id] = keep(model, row->path);
    return true;
}

ROW_HANDLER(counter_value)
{
    uint64_t last_ns = model->counter_times.count ? *vector_last(&model->counter_times) : 0;
    if (row->time_ns < last_ns || !row->counter || !admit(counters, row->counter))
        return false;
    if (row->time_ns > last_ns || !model->counter_times.count)
        vector_push(&model->counter_times, row->time_ns);
    model->counter_value_count++;
    note_time(model, row->time_ns);
    return true;
}

ROW_HANDLER(pmc_source)
{
    return model_pmc_add_source(model, row);
}

ROW_HANDLER(pmc_event)
{
    return model_pmc_add_event(model, row);
}

ROW_HANDLER(pmc_interval)
{
    if (!admit(threads, row->thread) || !admit(handlers, row->handler) ||
        !model_pmc_add_interval(model, row))
        return false;
    note_time(model, row->time_ns + row->span_ns);
    return true;
}

ROW_HANDLER(end)
{
    model->has_end = true;
    model->end = *row;
    note_time(model, row->time_ns);
    return true;
}

static const struct {
    trace_row_handler *read;
    unsigned part;
} tables[TRACE_TABLE_LIMIT] = {
    [TRACE_PROPERTIES] = {read_property},
    [TRACE_SOURCES] = {read_source},
    [TRACE_SOURCE_TALLIES] = {read_source_tally},
    [TRACE_PROCESSES] = {read_process},
    [TRACE_THREADS] = {read_thread},
    [TRACE_MODULES] = {read_module},
    [TRACE_FUNCTIONS] = {read_function},
    [TRACE_FRAMES] = {read_frame},
    [TRACE_STACKS] = {read_stack},
    [TRACE_INCIDENTS] = {read_incident},
    [TRACE_SAMPLES] = {read_sample, MODEL_SAMPLES},
    [TRACE_USAGE] = {read_usage, MODEL_SAMPLES},
    [TRACE_FILES] = {read_file},
    [TRACE_LOCATIONS] = {read_location},
    [TRACE_CODE] = {read_code, MODEL_OTHER_ROWS},
    [TRACE_CODE_LINES] = {read_code_line, MODEL_OTHER_ROWS},
    [TRACE_END] = {read_end},
    [TRACE_TICK_RATES] = {read_tick_rate},
    [TRACE_PROBES] = {read_probe, MODEL_OTHER_ROWS},
    [TRACE_COUNTERS] = {read_counter},
    [TRACE_COUNTER_VALUES] = {read_counter_value, MODEL_COUNTER_TIMES},
    [TRACE_PMC_SOURCES] = {read_pmc_source},
    [TRACE_PMC_EVENTS] = {read_pmc_event},
    [TRACE_PMC_INTERVALS] = {read_pmc_interval, MODEL_OTHER_ROWS},
    [TRACE_SWITCHES] = {read_context_switch, MODEL_SWITCHES},
    [TRACE_ACTIVITY] = {read_activity, MODEL_OTHER_ROWS},
    [TRACE_HANDLERS] = {read_handler},
    [TRACE_INTERRUPTS] = {read_interrupt, MODEL_OTHER_ROWS},
    [TRACE_EVENT_TYPES] = {read_event_type},
    [TRACE_EVENT_BLOCKS] = {read_event_block, MODEL_EVENT_COUNT},
    [TRACE_CHECKPOINTS] = {read_checkpoint},
    [TRACE_UNSAMPLED] = {read_unsampled, MODEL_SAMPLES},
    [TRACE_SELECTED_TIMES] = {read_selected_time},
    [TRACE_SPANS] = {NULL, MODEL_STREAMED},
};

unsigned model_part_of(uint32_t table)
{
    return table < TRACE_TABLE_LIMIT ? tables[table].part : 0;
}

void model_report_progress(const struct model *model, const char *task,
                           const struct trace_chunk *chunk)
{
    if (!model->is_live)
        progress_update(task, chunk->offset, trace_reader_health(model->reader).file_size);
}

void model_read_chunk(struct model *model, struct trace_chunk *chunk)
{
    uint32_t table = chunk->header.table;
    model_report_progress(model, "loading the trace", chunk);
    if (table < TRACE_TABLE_LIMIT && tables[table].read)
        trace_reader_decode(model->reader, chunk, tables[table].read, model);
}
