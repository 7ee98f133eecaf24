// Frames in binaries are written without names, which symbolizing then gives them.
#include "import/function_row.h"
#include "import/perf/importer.h"

static void define_module(struct importer *importer, struct imported_module *module)
{
    if (module->row.kind == MODULE_KERNEL && !module->row.flags && !module->row.problem)
        import_find_kernel_names(importer, module);
    if (module->row.kind == MODULE_JIT)
        import_find_perf_map(importer, module);
    module->row.id = ++importer->module_count;
    trace_write(importer->writer, TRACE_MODULES, &module->row);
}

static const struct symbol *find_symbol(const struct imported_module *module, file_address address)
{
    if (module->kernel_symbols)
        return symbol_table_find(module->kernel_symbols, module->kernel_base + address);
    const struct range *announced = range_map_find(&module->announced, address);
    return announced ? announced->object : perf_map_find(&module->map, address);
}

static uint32_t function_at(struct importer *importer, const struct imported_module *module,
                            file_address address)
{
    const struct symbol *symbol = find_symbol(module, address);
    if (!symbol)
        return 0;
    size_t known = importer->functions.count;
    uint32_t id = id_map_number(&importer->functions, (uint32_t)module->row.id, (uintptr_t)symbol);
    if (id > known)
        write_function(importer->writer,
                       (struct trace_function){id, module->row.id,
                                               symbol->address - module->kernel_base, symbol->size},
                       symbol->name, binary_language_marks(module->code.rules.binary));
    return id;
}

uint32_t import_frame_in(struct importer *importer, struct imported_module *module,
                         file_address address)
{
    if (!module) {
        module = &importer->unknown_module;
        address = 0;
    }
    if (!module->row.id)
        define_module(importer, module);
    size_t known = importer->frames.count;
    uint32_t id = id_map_number(&importer->frames, (uint32_t)module->row.id, address);
    if (id > known)
        trace_write(importer->writer, TRACE_FRAMES,
                    &(struct trace_frame){id, module->row.id, address,
                                          function_at(importer, module, address)});
    return id;
}

uint32_t import_frame_at(struct importer *importer, const struct range_map *space,
                         process_address address)
{
    const struct range *range = range_map_find(space, address);
    return import_frame_in(importer, range ? range->object : NULL,
                           range ? address - range->value : 0);
}
