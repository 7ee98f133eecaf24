#include "import/symbolize/inventory.h"

#include "base/memory.h"

static bool read_stack(void *context, const union trace_row *row)
{
    struct inventory *inventory = context;
    if (!trace_reader_stack_is_plausible(inventory->model->reader, row->stack.id) ||
        row->stack.parent >= row->stack.id || row->stack.frame >= inventory->model->frames.count)
        return false;
    *vector_slot(&inventory->stacks, row->stack.id) =
        (struct model_stack){(uint32_t)row->stack.parent, (uint32_t)row->stack.frame};
    return true;
}

static bool read_sample(void *context, const union trace_row *row)
{
    struct inventory *inventory = context;
    inventory->samples += row->sample.mode != MODE_IDLE;
    if (row->sample.stack < inventory->stacks.count)
        inventory->frame_samples[inventory->stacks.items[row->sample.stack].frame]++;
    return true;
}

static bool read_code(void *context, const union trace_row *row)
{
    struct inventory *inventory = context;
    id_map_number(&inventory->code, (uint32_t)row->code.module, row->code.address);
    return true;
}

static bool read_code_line(void *context, const union trace_row *row)
{
    struct inventory *inventory = context;
    const struct trace_code_line *line = &row->code_line;
    if (!trace_reader_id_is_plausible(inventory->model->reader, line->file))
        return false;
    vector_slot(&inventory->model->files, line->file);
    *vector_slot(&inventory->files, line->file) =
        (struct file_use){true, line->module, line->address};
    return true;
}

void inventory_read(struct inventory *inventory, struct model *model)
{
    // These tables are most of a trace, and little of each is needed, so the model does not load
    // them.
    static trace_row_handler *const handlers[TRACE_TABLE_LIMIT] = {
        [TRACE_STACKS] = read_stack,
        [TRACE_SAMPLES] = read_sample,
        [TRACE_CODE] = read_code,
        [TRACE_CODE_LINES] = read_code_line,
    };
    inventory->model = model;
    inventory->frame_samples = allocate(model->frames.count, sizeof(uint64_t));
    inventory->module_frames = allocate(model->modules.count, sizeof(struct id_vector));
    vector_for_each (chunk, &model->row_chunks)
        if (handlers[chunk->header.table])
            trace_reader_decode(model->reader, chunk, handlers[chunk->header.table], inventory);
    vector_for_each (function, &model->functions)
        if (!function->unnamed && function->size)
            id_map_number(&inventory->function_starts, function->module, function->address);
    for (uint32_t id = 1; id < model->frames.count; id++) {
        const struct model_frame *frame = &model->frames.items[id];
        const struct model_function *function = &model->functions.items[frame->function];
        bool is_label = function->module && !function->address && !function->size;
        if (!is_label)
            vector_push(&inventory->module_frames[frame->module], id);
    }
}

void inventory_deinit(struct inventory *inventory)
{
    for (size_t id = 0; inventory->model && id < inventory->model->modules.count; id++)
        vector_deinit(&inventory->module_frames[id]);
    free(inventory->module_frames);
    free(inventory->frame_samples);
    vector_deinit(&inventory->files);
    vector_deinit(&inventory->stacks);
    id_map_deinit(&inventory->code);
    id_map_deinit(&inventory->function_starts);
}
