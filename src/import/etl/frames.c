// Frames in images are written without names. Symbolizing adds those later.
#include "import/etl/importer.h"
#include "trace/kernel_names.h"

#define RECENT_FRAMES 2048

void etl_frames_deinit(struct etl_frames *frames)
{
    stack_tree_deinit(&frames->stacks);
    id_map_deinit(&frames->ids);
    vector_deinit(&frames->stack);
    vector_deinit(&frames->recent);
}

uint32_t module_id(struct etl_importer *importer, struct trace_module *module)
{
    if (!module->id) {
        module->id = ++importer->frames.module_count;
        trace_write(importer->writer, TRACE_MODULES, module);
    }
    return (uint32_t)module->id;
}

static uint32_t define_frame(struct etl_importer *importer, struct trace_frame row)
{
    row.id = ++importer->frames.count;
    trace_write(importer->writer, TRACE_FRAMES, &row);
    return importer->frames.count;
}

static uint32_t define_label(struct etl_importer *importer, enum module_kind kind, const char *name)
{
    uint32_t module = module_id(
        importer, &(struct trace_module){.kind = kind, .flags = MODULE_HAS_SYMBOLS, .path = name});
    struct trace_function function = {++importer->frames.function_count, module, .name = name};
    trace_write(importer->writer, TRACE_FUNCTIONS, &function);
    return define_frame(importer, (struct trace_frame){0, module, 0, function.id});
}

uint32_t idle_frame(struct etl_importer *importer)
{
    return importer->frames.idle =
               importer->frames.idle ?: define_label(importer, MODULE_IDLE, IDLE_NAME);
}

uint32_t context_frame(struct etl_importer *importer, enum code_context context)
{
    uint32_t *frame = &importer->frames.contexts[context];
    return *frame = *frame
                        ?: define_label(importer, MODULE_KERNEL,
                                        context == IN_DPC ? "[DPC]" : "[interrupt]");
}

static uint32_t unknown_frame(struct etl_importer *importer)
{
    struct trace_module module = {.kind = MODULE_UNMAPPED, .path = "[unknown]"};
    if (!importer->frames.unknown)
        importer->frames.unknown =
            define_frame(importer, (struct trace_frame){0, module_id(importer, &module)});
    return importer->frames.unknown;
}

static uint32_t find_frame(struct etl_importer *importer, const struct process *process,
                           uint64_t address)
{
    const struct range *range = process && !is_kernel_address(address, 8)
                                    ? range_map_find(&process->address_space, address)
                                    : NULL;
    range = range ?: range_map_find(&importer->images.kernel_space, address);
    if (!range || !range->object)
        return (process ? dotnet_frame_at(importer, (uint32_t)process->row.pid, address) : 0)
                   ?: unknown_frame(importer);
    uint32_t module = module_id(importer, range->object);
    uint32_t *frame = id_map_slot(&importer->frames.ids, module, address - range->value);
    return *frame = *frame
                        ?: define_frame(importer,
                                        (struct trace_frame){0, module, address - range->value});
}

uint32_t frame_at(struct etl_importer *importer, const struct process *process, uint64_t address)
{
    uint32_t id = process ? (uint32_t)process->row.id : 0;
    struct recent_frame *recent =
        vector_slot(&importer->frames.recent, id_map_hash(id, address) % RECENT_FRAMES);
    if (!recent->frame || recent->address != address || recent->process != id ||
        recent->code_version != importer->frames.code_version)
        *recent = (struct recent_frame){address, importer->frames.code_version, id,
                                        find_frame(importer, process, address)};
    return recent->frame;
}

void push_frames(struct etl_importer *importer, const struct process *process,
                 struct raw_stack stack, bool is_exact)
{
    for (size_t i = 0; i < ARRAY_COUNT(stack.parts); i++) {
        struct address_list part = stack.parts[i];
        for (size_t at = 0; at < part.bytes.size; at += part.pointer_size) {
            uint64_t address = part.pointer_size == 8 ? integer_at(part.bytes, at, 8)
                                                      : integer_at(part.bytes, at, 4);
            if (address)
                vector_push(&importer->frames.stack,
                            frame_at(importer, process, address - !is_exact));
            is_exact = false;
        }
    }
}
