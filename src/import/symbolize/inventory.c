#include "import/symbolize/inventory.h"

struct reading {
    struct inventory *inventory;
    const struct trace_reader *reader;
    struct id_vector leaf_frames; // By stack.
};

static bool plausible(const struct reading *reading, uint64_t id)
{
    return trace_reader_id_is_plausible(reading->reader, id);
}

static bool read_module(void *context, const union trace_row *row)
{
    struct inventory *inventory = ((struct reading *)context)->inventory;
    struct trace_module module = row->module;
    if (!plausible(context, module.id))
        return false;
    module.path = arena_copy_text(&inventory->arena, module.path);
    module.problem = arena_copy_text(&inventory->arena, module.problem);
    module.symbol_file = arena_copy_text(&inventory->arena, module.symbol_file);
    module.build_id.data =
        arena_copy(&inventory->arena, module.build_id.data, module.build_id.size);
    *vector_slot(&inventory->modules, module.id) = module;
    return true;
}

static bool read_function(void *context, const union trace_row *row)
{
    struct inventory *inventory = ((struct reading *)context)->inventory;
    struct trace_function function = row->function;
    if (!plausible(context, function.id) || !plausible(context, function.module))
        return false;
    if (*function.name && function.size)
        id_map_number(&inventory->function_starts, (uint32_t)function.module, function.address);
    function.name = function.signature = NULL;
    *vector_slot(&inventory->functions, function.id) = function;
    vector_slot(&inventory->modules, function.module);
    return true;
}

static bool read_frame(void *context, const union trace_row *row)
{
    struct inventory *inventory = ((struct reading *)context)->inventory;
    const struct trace_frame *frame = &row->frame;
    if (!plausible(context, frame->id) || !plausible(context, frame->function) ||
        !plausible(context, frame->module))
        return false;
    vector_slot(&inventory->frames, frame->id)->row = *frame;
    vector_slot(&inventory->functions, frame->function);
    vector_slot(&inventory->modules, frame->module);
    return true;
}

static bool read_stack(void *context, const union trace_row *row)
{
    struct reading *reading = context;
    if (!plausible(reading, row->stack.id) || !plausible(reading, row->stack.frame))
        return false;
    *vector_slot(&reading->leaf_frames, row->stack.id) = (unsigned)row->stack.frame;
    return true;
}

static bool read_sample(void *context, const union trace_row *row)
{
    struct reading *reading = context;
    reading->inventory->samples += row->sample.mode != MODE_IDLE;
    if (row->sample.stack < reading->leaf_frames.count)
        vector_slot(&reading->inventory->frames, reading->leaf_frames.items[row->sample.stack])
            ->samples++;
    return true;
}

static bool read_file(void *context, const union trace_row *row)
{
    struct inventory *inventory = ((struct reading *)context)->inventory;
    if (!plausible(context, row->file.id))
        return false;
    struct inventory_file *file = vector_slot(&inventory->files, row->file.id);
    file->row =
        (struct trace_file){row->file.id, arena_copy_text(&inventory->arena, row->file.path)};
    file->has_text = row->file.text.size;
    return true;
}

static bool read_location(void *context, const union trace_row *row)
{
    struct inventory *inventory = ((struct reading *)context)->inventory;
    if (!plausible(context, row->location.function) || !plausible(context, row->location.file))
        return false;
    vector_slot(&inventory->functions, row->location.function);
    vector_slot(&inventory->files, row->location.file);
    return true;
}

static bool read_code(void *context, const union trace_row *row)
{
    struct inventory *inventory = ((struct reading *)context)->inventory;
    id_map_number(&inventory->code, (uint32_t)row->code.module, row->code.address);
    return true;
}

static bool read_code_line(void *context, const union trace_row *row)
{
    if (!plausible(context, row->code_line.file))
        return false;
    struct inventory_file *file =
        vector_slot(&((struct reading *)context)->inventory->files, row->code_line.file);
    file->has_code = true;
    file->module = row->code_line.module;
    file->address = row->code_line.address;
    return true;
}

void inventory_read(struct inventory *inventory, struct trace_reader *reader)
{
    static trace_row_handler *const handlers[TRACE_TABLE_LIMIT] = {
        [TRACE_MODULES] = read_module,       [TRACE_FUNCTIONS] = read_function,
        [TRACE_FRAMES] = read_frame,         [TRACE_STACKS] = read_stack,
        [TRACE_SAMPLES] = read_sample,       [TRACE_FILES] = read_file,
        [TRACE_LOCATIONS] = read_location,   [TRACE_CODE] = read_code,
        [TRACE_CODE_LINES] = read_code_line,
    };
    vector_slot(&inventory->modules, 0);
    vector_slot(&inventory->functions, 0);
    vector_slot(&inventory->files, 0);
    struct reading reading = {inventory, reader};
    trace_reader_rewind(reader);
    trace_reader_dispatch(reader, handlers, &reading);
    vector_deinit(&reading.leaf_frames);
    vector_slot(&inventory->module_frames, inventory->modules.count);
    vector_for_each (frame, &inventory->frames) {
        struct id_vector *frames = vector_slot(&inventory->module_frames, frame->row.module);
        const struct trace_function *function = &inventory->functions.items[frame->row.function];
        bool is_label = function->id && !function->address && !function->size;
        if (frame->row.id && !is_label)
            vector_push(frames, frame->row.id);
    }
}

void inventory_deinit(struct inventory *inventory)
{
    vector_deinit(&inventory->modules);
    vector_deinit(&inventory->functions);
    vector_deinit(&inventory->frames);
    vector_for_each (frames, &inventory->module_frames)
        vector_deinit(frames);
    vector_deinit(&inventory->module_frames);
    vector_deinit(&inventory->files);
    id_map_deinit(&inventory->code);
    id_map_deinit(&inventory->function_starts);
    arena_deinit(&inventory->arena);
}
