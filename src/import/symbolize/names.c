#include "binary/go/reader.h"
#include "import/function_row.h"
#include "import/symbolize/additions.h"

uint32_t add_function(struct additions *additions, struct trace_function function,
                      const char *symbol)
{
    function.id = additions->model->functions.count;
    vector_push(
        &additions->model->functions,
        {.module = (uint32_t)function.module, .address = function.address, .size = function.size});
    write_function(additions->writer, function, symbol,
                   binary_language_marks(additions->binaries.items[function.module]));
    return (uint32_t)function.id;
}

uint32_t add_symbol(struct additions *additions, uint64_t module, const struct symbol *symbol)
{
    uint32_t *id = id_map_slot(&additions->named_functions, (uint32_t)module, symbol->address);
    if (!*id)
        *id = add_function(additions,
                           (struct trace_function){0, module, symbol->address, symbol->size},
                           symbol->name);
    return *id;
}

size_t add_names(struct additions *additions, uint32_t module_id)
{
    struct model_module *module = &additions->model->modules.items[module_id];
    struct binary *binary = additions->binaries.items[module_id];
    bool has_offsets = module->flags & MODULE_UNREADABLE;
    // A stripped PDB may have given the names, and the full one has come now.
    bool gains_private_names = module->flags & MODULE_PE && !(module->flags & MODULE_HAS_LINES) &&
                               binary_has_lines(binary);
    if (module->flags & MODULE_HAS_SYMBOLS && !has_offsets && !gains_private_names)
        return 0;
    size_t named_frames = 0;
    bool has_more_names = binary_has_all_symbols(binary);
    // Go's tables gave lines, but not those of the C code, which gets its names only now.
    if (module->flags & MODULE_GO && has_more_names)
        module->flags &= ~(uint64_t)MODULE_HAS_LINES;
    vector_for_each (frame_id, &additions->inventory.module_frames[module_id]) {
        struct model_frame *frame = &additions->model->frames.items[*frame_id];
        if (frame->function && !has_more_names)
            continue;
        if (has_offsets)
            frame->address += binary_offset_bias(binary, frame->address, 1);
        const struct symbol *symbol = binary_find_function(binary, frame->address);
        bool renames = symbol && (symbol->name || !frame->function);
        named_frames += renames && symbol->name;
        if (renames)
            frame->function = add_symbol(additions, frame->module, symbol);
        if (renames || has_offsets)
            trace_write(
                additions->writer, TRACE_FRAMES,
                &(struct trace_frame){*frame_id, module_id, frame->address, frame->function});
    }
    module->flags &= ~(uint64_t)MODULE_UNREADABLE;
    module->flags |= has_more_names ? MODULE_HAS_SYMBOLS : 0;
    module->flags |= binary_is_go(binary) ? MODULE_GO : 0;
    return module->flags & MODULE_PE ? named_frames : 0;
}

struct error *go_table_failure(const struct additions *additions, uint32_t module)
{
    struct binary *binary = additions->binaries.items[module];
    const char *problem = binary ? binary_go_problem(binary) : NULL;
    return problem && !(additions->model->modules.items[module].flags & MODULE_HAS_LINES)
               ? error_failure("%s", problem)
               : NULL;
}
