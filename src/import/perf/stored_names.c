// Gives modules the symbols that simpleperf stored, each kind in the addresses that it uses.
#include <inttypes.h>

#include "base/text.h"
#include "import/perf/importer.h"

// In a mapping's protection: it is one method that Android's runtime compiled, and its path names
// symbols that are at their addresses in the process.
#define PROTECTION_JIT_SYMBOLS 0x4000

static const struct stored_file *find_stored(struct importer *importer, const char *path)
{
    return simpleperf_find_file(&importer->file.description.simpleperf, path);
}

void import_stored_perf_map(struct importer *importer, struct process *process)
{
    if (!importer->file.description.simpleperf.is_recorder)
        return;
    AUTO_FREE char *path = text_format("perf-%" PRIu64 ".map", process->row.pid);
    const struct stored_file *file = find_stored(importer, path);
    if (!file || !file->symbols.symbols.count)
        return;
    struct imported_module *module = import_jit_module(importer, (uint32_t)process->row.pid);
    module->stored_symbols.table = &file->symbols;
    // simpleperf omits anonymous mappings, so this range covers them until later mappings replace
    // it.
    const struct symbol *last = vector_last(&file->symbols.symbols);
    range_map_insert(&process->address_space,
                     (struct range){file->symbols.symbols.items[0].address,
                                    last->address + last->size, 0, module});
}

bool import_java_mapping(struct importer *importer, const struct mapping *mapping,
                         struct range *range)
{
    if (!importer->file.description.simpleperf.is_recorder)
        return false;
    const struct stored_file *file = find_stored(importer, mapping->path);
    bool is_compiled = mapping->protection & PROTECTION_JIT_SYMBOLS, is_new;
    if (!is_compiled && !(file && file->kind == STORED_DEX))
        return false;
    const struct mapping no_identity = {0};
    struct imported_module *module = range->object = import_module(
        importer, is_compiled ? MODULE_JIT : MODULE_BINARY, mapping->path, &no_identity, &is_new);
    module->stored_symbols.table = file ? &file->symbols : NULL;
    range->value = is_compiled ? 0 : mapping->start - mapping->offset;
    if (is_compiled)
        module->whole = import_module(
            importer, MODULE_JIT,
            strstr(mapping->path, "jit_zygote_cache") ? "[JIT zygote cache]" : "[JIT app cache]",
            &no_identity, &is_new);
    return true;
}

void import_stored_binary(struct importer *importer, const struct mapping *mapping,
                          struct range *range)
{
    const struct stored_file *file = find_stored(importer, mapping->path);
    struct imported_module *module = range->object;
    if (!file || file->kind != STORED_ELF || !file->symbols.symbols.count)
        return;
    module->stored_symbols.table = &file->symbols;
    if (module->code.rules.binary)
        return;
    // Old versions took each mapping to begin with the code.
    uint64_t offset =
        file->code_offset == STORED_OFFSET_UNKNOWN ? mapping->offset : file->code_offset;
    range->value = mapping->start - mapping->offset + offset - file->code_address;
    module->row.flags &= ~(uint64_t)MODULE_UNREADABLE;
    module->row.problem = NULL;
}

static const struct symbol_table *find_kallsyms_part(const struct kallsyms *kallsyms,
                                                     const char *module)
{
    AUTO_FREE char *name = text_format("%.*s", (int)strcspn(module + 1, "]"), module + 1);
    vector_for_each (part, &kallsyms->parts)
        if (text_equal(part->name ?: "kernel", name) && part->functions.symbols.count)
            return &part->functions;
    return NULL;
}

void import_stored_kernel(struct importer *importer, const struct mapping *mapping,
                          const struct range *range)
{
    struct imported_module *module = range->object;
    // The two tables below have the addresses of the running kernel, and the first covers modules
    // too.
    const struct stored_file *kernel = find_stored(importer, PERF_KERNEL_PATH);
    const struct symbol_table *running =
        kernel && kernel->symbols.symbols.count
            ? &kernel->symbols
            : find_kallsyms_part(&importer->file.description.simpleperf.kallsyms, module->row.path);
    module->stored_symbols = module->kernel_symbols = (struct based_symbols){running, range->value};

    const struct stored_file *own = find_stored(importer, mapping->path);
    if (own && own->kind == STORED_KERNEL_MODULE && own->symbols.symbols.count)
        module->stored_symbols = (struct based_symbols){
            &own->symbols,
            own->code_address - (own->code_offset == STORED_OFFSET_UNKNOWN ? 0 : own->code_offset)};
    if (module->stored_symbols.table)
        module->row.problem = NULL;
}
