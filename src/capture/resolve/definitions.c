#include "capture/resolve/definitions.h"

#include "binary/demangle.h"

void definitions_deinit(struct definitions *definitions)
{
    id_map_deinit(&definitions->functions);
}

uint32_t define_module(struct definitions *definitions, struct trace_module module)
{
    module.id = ++definitions->module_count;
    trace_write(definitions->writer, TRACE_MODULES, &module);
    return definitions->module_count;
}

uint32_t define_keyed_module(struct definitions *definitions, struct trace_module module,
                             uint64_t key)
{
    uint32_t id = define_module(definitions, module);
    if (definitions->circular)
        circular_key_module(definitions->circular, id, key);
    return id;
}

uint32_t define_frame(struct definitions *definitions, struct trace_frame frame)
{
    frame.id = ++definitions->frame_count;
    trace_write(definitions->writer, TRACE_FRAMES, &frame);
    return definitions->frame_count;
}

uint32_t define_function(struct definitions *definitions, uint32_t module,
                         const struct symbol *symbol, uint64_t address,
                         struct language_marks *marks)
{
    if (!symbol)
        return 0;
    // Keyed by symbol, because generated code reuses one address for several functions.
    uint32_t *known = id_map_slot(&definitions->functions, module, (uintptr_t)symbol);
    if (*known)
        return *known;
    uint32_t id = *known = ++definitions->function_count;
    CLEANUP(function_name_deinit) struct function_name name;
    function_name_init(&name, symbol->name ?: "", marks);
    trace_write(
        definitions->writer, TRACE_FUNCTIONS,
        &(struct trace_function){id, module, address, symbol->size, name.name, name.signature});
    return id;
}

uint32_t define_label(struct definitions *definitions, uint32_t module, const char *name)
{
    uint32_t id = ++definitions->function_count;
    trace_write(definitions->writer, TRACE_FUNCTIONS,
                &(struct trace_function){id, module, .name = name, .signature = ""});
    return id;
}
