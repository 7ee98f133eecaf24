// The definitions that the selected rows refer to.
#include "base/memory.h"
#include "base/text.h"
#include "extract/parts.h"
#include "model/scheduler_steps.h"

// Iterates over the model's ids of the definitions that are in the extract.
#define for_each_defined(id, table)                                                                \
    for (uint32_t id = 1; (id) < extractor->ids[table].count; (id)++)                              \
        if (extractor->ids[table].items[id])

void start_definitions(struct extractor *extractor)
{
    const struct model *model = extractor->model;
    const size_t counts[DEFINITION_COUNT] = {
        [DEFINED_PROCESS] = model->processes.count,
        [DEFINED_THREAD] = model->threads.count,
        [DEFINED_MODULE] = model->modules.count,
        [DEFINED_FUNCTION] = model->functions.count,
        [DEFINED_FRAME] = model->frames.count,
        [DEFINED_STACK] = model->stacks.count,
        [DEFINED_FILE] = model->files.count,
        [DEFINED_HANDLER] = model->handlers.count,
        [DEFINED_COUNTER] = model->counters.count,
        [DEFINED_EVENT_TYPE] = model->event_types.by_id.count * (OPCODE_STOP + 1),
    };
    for (size_t table = 0; table < DEFINITION_COUNT; table++)
        vector_slot(&extractor->ids[table], counts[table]);
    vector_slot(&extractor->named_threads, model->threads.count);
    for (size_t id = 1; extractor->is_for_page && id < model->functions.count; id++)
        refer_to(extractor, DEFINED_FUNCTION, id);
    for (size_t id = 1; extractor->is_for_page && id < model->modules.count; id++)
        refer_to(extractor, DEFINED_MODULE, id);
    // Readers tell from these whether switches and wake-ups were recorded.
    for (size_t id = 1; id < model->event_types.by_id.count; id++)
        if (event_type_makes_steps(&model->event_types.by_id.items[id]))
            refer_to(extractor, DEFINED_EVENT_TYPE, id);
}

static void extract_tasks(struct extractor *extractor)
{
    const struct model *model = extractor->model;
    for_each_defined (id, DEFINED_THREAD) {
        const struct model_thread *thread = &model->threads.items[id];
        bool is_named = extractor->named_threads.items[id];
        extract_row(extractor, TRACE_THREADS,
                    &(struct trace_thread){
                        refer_to(extractor, DEFINED_THREAD, id),
                        refer_to(extractor, DEFINED_PROCESS, thread->process),
                        selection_has_thread(extractor->selection, id) ? thread->tid : 0,
                        thread->start_ns, thread->end_ns, is_named ? thread->name : OTHER_NAME,
                        model_shows_id(model, thread->parent_tid) ? thread->parent_tid : 0});
    }
    AUTO_FREE bool *named = allocate(model->processes.count, sizeof(*named));
    for_each_defined (id, DEFINED_THREAD)
        named[model->threads.items[id].process] |= extractor->named_threads.items[id];
    for_each_defined (id, DEFINED_PROCESS) {
        const struct model_process *process = &model->processes.items[id];
        bool is_named = named[id] && !text_equal(process->name, OTHER_NAME);
        bool has_parent = model_shows_id(model, process->parent_pid);
        extract_row(extractor, TRACE_PROCESSES,
                    &(struct trace_process){
                        refer_to(extractor, DEFINED_PROCESS, id), process->pid,
                        has_parent ? process->parent_pid : 0, process->start_ns,
                        is_named ? process->name : OTHER_NAME,
                        is_named && !extractor->is_for_page ? process->cgroup : NULL,
                        is_named ? process->command : NULL, process->ending, process->code});
    }
}

// A page shows the lines of sampled code alone.
static void find_frames_with_lines(const struct extractor *extractor, bool *ret)
{
    const struct model *model = extractor->model;
    memset(ret, !extractor->is_for_page, model->frames.count);
    for (size_t i = 0; extractor->is_for_page && i < model->samples.count; i++)
        ret[model->samples.frame[i]] = true;
}

static void extract_frames(struct extractor *extractor)
{
    const struct model *model = extractor->model;
    AUTO_FREE bool *has_lines = allocate(model->frames.count, sizeof(*has_lines));
    find_frames_with_lines(extractor, has_lines);
    for_each_defined (id, DEFINED_STACK) {
        const struct model_stack *stack = &model->stacks.items[id];
        extract_row(extractor, TRACE_STACKS,
                    &(struct trace_stack){refer_to(extractor, DEFINED_STACK, id),
                                          refer_to(extractor, DEFINED_STACK, stack->parent),
                                          refer_to(extractor, DEFINED_FRAME, stack->frame)});
    }
    for_each_defined (id, DEFINED_FRAME) {
        const struct model_frame *frame = &model->frames.items[id];
        uint32_t own = refer_to(extractor, DEFINED_FRAME, id);
        extract_row(extractor, TRACE_FRAMES,
                    &(struct trace_frame){own, refer_to(extractor, DEFINED_MODULE, frame->module),
                                          frame->address,
                                          refer_to(extractor, DEFINED_FUNCTION, frame->function)});
        for (uint32_t depth = 0; depth < frame->location_count; depth++) {
            const struct model_location *place =
                &model->locations.items[frame->first_location + depth];
            extract_row(extractor, TRACE_LOCATIONS,
                        &(struct trace_location){
                            own, depth, refer_to(extractor, DEFINED_FUNCTION, place->function),
                            refer_to(extractor, DEFINED_FILE, has_lines[id] ? place->file : 0),
                            has_lines[id] ? place->line : 0});
        }
    }
    for_each_defined (id, DEFINED_FUNCTION) {
        const struct model_function *function = &model->functions.items[id];
        extract_row(extractor, TRACE_FUNCTIONS,
                    &(struct trace_function){refer_to(extractor, DEFINED_FUNCTION, id),
                                             refer_to(extractor, DEFINED_MODULE, function->module),
                                             function->address, function->size,
                                             function->unnamed ? NULL : function->short_name,
                                             function->signature, function->other_names});
    }
}

static void extract_handlers(struct extractor *extractor)
{
    for_each_defined (id, DEFINED_HANDLER) {
        const struct model_handler *handler = &extractor->model->handlers.items[id];
        extract_row(extractor, TRACE_HANDLERS,
                    &(struct trace_handler){
                        refer_to(extractor, DEFINED_HANDLER, id), handler->role, handler->number,
                        refer_to(extractor, DEFINED_MODULE, handler->module), handler->name});
    }
}

void number_definitions(struct extractor *extractor)
{
    const struct model *model = extractor->model;
    for (size_t id = model->stacks.count; --id;)
        if (extractor->ids[DEFINED_STACK].items[id])
            refer_to(extractor, DEFINED_STACK, model->stacks.items[id].parent);
    extract_tasks(extractor);
    extract_frames(extractor);
    extract_handlers(extractor);
    for (size_t table = 0; table < DEFINITION_COUNT; table++) {
        unsigned count = 0;
        vector_for_each (id, &extractor->ids[table])
            *id = *id ? ++count : 0;
    }
}

// SOURCE_ON_THREADS and SOURCE_ON_CPUS are cleared, so that a reader that predates extracts does
// not show the filtered-out samples as [not sampled].
static void write_sources(struct extractor *extractor)
{
    const struct model *model = extractor->model;
    const uint64_t held_to_account = SOURCE_ON_THREADS | SOURCE_ON_CPUS;
    for (size_t id = 1; id < model->sources.count; id++) {
        const struct model_source *source = &model->sources.items[id];
        extract_row(extractor, TRACE_SOURCES,
                    &(struct trace_source){id, source->name, source->unit, source->period,
                                           source->flags & ~held_to_account, source->flags,
                                           source->rows, source->busy_value,
                                           source->unsampled_value});
        struct trace_source_tally tally = source->tally;
        tally.time_ns = model->duration_ns;
        tally.source = id;
        if (source->is_tallied)
            extract_row(extractor, TRACE_SOURCE_TALLIES, &tally);
    }
    for (size_t i = 0; i < model->pmc.sources.count; i++)
        extract_row(extractor, TRACE_PMC_SOURCES,
                    &(struct trace_pmc_source){i + 1, model->pmc.sources.items[i].name,
                                               model->pmc.sources.items[i].unit});
    for (size_t id = 1; id < model->pmc.events.count; id++)
        extract_row(extractor, TRACE_PMC_EVENTS,
                    &(struct trace_pmc_event){id, model->pmc.events.items[id].role,
                                              model->pmc.events.items[id].name});
    if (model->probes.count)
        extract_row(extractor, TRACE_TICK_RATES, &model->tick_rate);
}

static void write_event_types(struct extractor *extractor)
{
    const struct event_types *types = &extractor->model->event_types;
    AUTO_VECTOR struct buffer fields = {0};
    for_each_defined (id, DEFINED_EVENT_TYPE) {
        struct event_type type = types->by_id.items[id % types->by_id.count];
        if (id >= types->by_id.count) {
            type.is_context = true;
            type.opcode = (enum event_opcode)(id / types->by_id.count);
            type.field_count = 1;
        }
        fields.count = 0;
        event_type_encode_fields(&type, &fields);
        extract_row(extractor, TRACE_EVENT_TYPES,
                    &(struct trace_event_type){refer_to(extractor, DEFINED_EVENT_TYPE, id),
                                               type.level, type.keywords, type.opcode,
                                               type.provider, type.name, buffer_bytes(&fields),
                                               type.is_context});
    }
}

static void write_module(struct extractor *extractor, uint32_t id)
{
    const struct model_module *module = &extractor->model->modules.items[id];
    uint32_t own = refer_to(extractor, DEFINED_MODULE, id);
    struct trace_module whole = {own,
                                 module->kind,
                                 module->flags,
                                 module->path,
                                 module->build_id,
                                 module->problem,
                                 module->symbol_file,
                                 module->debug_faults,
                                 module->runtime,
                                 module->pdb_name,
                                 module->link_stamp,
                                 module->image_size};
    struct trace_module named = {own, module->kind, module->flags, module->name,
                                 .runtime = module->runtime};
    extract_row(extractor, TRACE_MODULES, extractor->is_for_page ? &named : &whole);
}

void write_definitions(struct extractor *extractor)
{
    const struct model *model = extractor->model;
    write_sources(extractor);
    // A module whose definition was lost has no path, and stays without a definition.
    for_each_defined (id, DEFINED_MODULE) {
        const struct model_module *module = &model->modules.items[id];
        if (module->path)
            write_module(extractor, id);
    }
    extract_tasks(extractor);
    extract_frames(extractor);
    extract_handlers(extractor);
    write_event_types(extractor);
    for_each_defined (id, DEFINED_COUNTER)
        extract_row(extractor, TRACE_COUNTERS,
                    &(struct trace_counter){refer_to(extractor, DEFINED_COUNTER, id),
                                            model->counters.items[id]});
    trace_writer_flush(extractor->writer);
}
