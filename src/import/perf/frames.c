// Frames in binaries are written without names. Symbolizing adds those later.
#include "import/function_row.h"
#include "import/perf/importer.h"

static void define_module(struct importer *importer, struct imported_module *module)
{
    if (module->row.kind == MODULE_KERNEL && !module->row.flags && !module->row.problem &&
        !module->stored_symbols.table)
        import_find_kernel_names(importer, module);
    if (module->row.kind == MODULE_JIT && *module->row.path == '/')
        import_find_perf_map(importer, module);
    module->row.id = ++importer->module_count;
    trace_write(importer->writer, TRACE_MODULES, &module->row);
}

void import_finish_modules(struct importer *importer)
{
    vector_for_each (entry, &importer->modules) {
        struct imported_module *module = *entry;
        if (module && module->row.id && module->row.kind == MODULE_JIT &&
            import_finish_generated_code(importer, module))
            trace_write(importer->writer, TRACE_MODULES, &module->row);
        // A binary that is here may have better names than the stored ones.
        if (!module || !module->row.id || !module->stored_symbols.table ||
            module->has_unnamed_frame || module->code.rules.binary)
            continue;
        module->row.flags |= MODULE_HAS_SYMBOLS;
        trace_write(importer->writer, TRACE_MODULES, &module->row);
    }
}

// `*ret_base` is the offset to subtract from the symbol's address to get the module's address.
static const struct symbol *find_symbol(const struct imported_module *module, file_address address,
                                        uint64_t *ret_base)
{
    const struct based_symbols sources[] = {module->stored_symbols, module->kernel_symbols};
    for (size_t i = 0; i < ARRAY_COUNT(sources); i++) {
        const struct symbol *symbol =
            sources[i].table ? symbol_table_find(sources[i].table, sources[i].base + address)
                             : NULL;
        *ret_base = sources[i].base;
        if (symbol)
            return symbol;
    }
    *ret_base = 0;
    const struct symbol *dumped =
        module->dumped.code ? binary_find_function(module->dumped.code->binary, address) : NULL;
    if (dumped)
        return dumped;
    const struct range *announced = range_map_find(&module->announced, address);
    return announced ? announced->object : perf_map_find(&module->map, address);
}

static uint32_t function_at(struct importer *importer, struct imported_module *module,
                            uint32_t module_id, file_address address)
{
    uint64_t base;
    const struct symbol *symbol = find_symbol(module, address, &base);
    module->has_unnamed_frame |= !symbol;
    if (!symbol)
        return 0;
    size_t known = importer->functions.count;
    uint32_t id = id_map_number(&importer->functions, module_id, (uintptr_t)symbol);
    if (id > known)
        write_function(importer->writer,
                       (struct trace_function){id, module_id, symbol->address - base, symbol->size},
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
    struct imported_module *shown = module->whole ?: module;
    if (!shown->row.id)
        define_module(importer, shown);
    uint32_t module_id = (uint32_t)shown->row.id;
    // Generated code is replaced, so one address can be in several functions in turn.
    bool is_generated = module->code.generated || module->announced.count;
    uint32_t function = is_generated ? function_at(importer, module, module_id, address) : 0;
    size_t known = importer->frames.count;
    uint32_t id = id_map_number(&importer->frames, function ? ~function : module_id, address);
    if (id <= known)
        return id;
    struct trace_frame row = {id, module_id, address,
                              function ?: function_at(importer, module, module_id, address)};
    AUTO_VECTOR struct buffer file = {0};
    if (module->dumped.code)
        row.line = generated_binary_find_line(module->dumped.code, address, &file);
    row.file = row.line ? buffer_text(&file) : NULL;
    trace_write(importer->writer, TRACE_FRAMES, &row);
    return id;
}

uint32_t import_frame_at(struct importer *importer, const struct range_map *space,
                         process_address address)
{
    const struct range *range = range_map_find(space, address);
    return import_frame_in(importer, range ? range->object : NULL,
                           range ? address - range->value : 0);
}
