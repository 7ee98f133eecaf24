// Turns mmap records into address spaces.
#include <inttypes.h>
#include <linux/perf_event.h>

#include "base/numbers.h"
#include "base/text.h"
#include "binary/mapping_names.h"
#include "import/perf/importer.h"

// Since Linux 5.11, the boot header has a segment to itself.
#define ARM64_HEAD_SIZE (64 * KIB)

// Many kernels flag a record as having a build ID if another profiler asked for one. So where perf
// did not ask, it has one only if perf wrote the record itself: a size, that many bytes, and zeros.
static bool is_shaped_like_build_id(struct fields identity)
{
    uint64_t size = cursor_integer(&identity.cursor, 4);
    cursor_bytes(&identity.cursor, size);
    while (identity.cursor.left)
        if (cursor_integer(&identity.cursor, 1))
            return false;
    return size && !identity.cursor.overrun;
}

static struct mapping parse_mapping(const struct importer *importer,
                                    const struct perf_record *record)
{
    struct fields fields = fields_over(record->body, importer->file.description.big_endian);
    struct mapping mapping = {.pid = field_u32(&fields)};
    mapping.tid = field_u32(&fields);
    mapping.start = field_u64(&fields);
    mapping.size = minimum(field_u64(&fields), UINT64_MAX - mapping.start);
    mapping.offset = field_u64(&fields);
    if (record->type == PERF_RECORD_MMAP2) {
        struct fields identity = field_array(&fields, 3, sizeof(uint64_t));
        if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID &&
            (importer->file.description.asks_for_build_ids || is_shaped_like_build_id(identity))) {
            uint64_t size = cursor_integer(&identity.cursor, 4) & UINT8_MAX;
            mapping.build_id = cursor_bytes(&identity.cursor, size);
        } else {
            field_u64(&identity);
            mapping.inode = field_u64(&identity);
            mapping.inode_generation = field_u64(&identity);
        }
        mapping.protection = field_u32(&fields);
        field_u32(&fields);
    }
    mapping.path = cursor_string(&fields.cursor);
    return mapping;
}

// The 32-bit vDSO is mapped under the same name as the 64-bit one, but perf lists its build ID
// separately.
static bool is_32_bit_vdso(const struct mapping *mapping)
{
    return mapping->path && text_equal(mapping->path, "[vdso]") && mapping->start <= UINT32_MAX;
}

struct imported_module *import_module(struct importer *importer, enum module_kind kind,
                                      const char *path, const struct mapping *mapping,
                                      bool *ret_is_new)
{
    struct bytes id = mapping->build_id;
    AUTO_FREE char *identity =
        text_format("%d %d %s %" PRIx64 " %" PRIx64 " %s", kind, is_32_bit_vdso(mapping),
                    format_hex(id.data, id.size).text, id.size ? 0 : mapping->inode,
                    id.size ? 0 : mapping->inode_generation, path);
    struct imported_module **slot =
        vector_slot(&importer->modules, string_pool_id(&importer->identities, identity));
    *ret_is_new = !*slot;
    if (*slot)
        return *slot;
    struct imported_module *module = *slot = arena_allocate(&importer->arena, sizeof(*module));
    module->row = (struct trace_module){
        .kind = kind,
        .path = arena_copy_text(&importer->arena, path),
        .build_id = {arena_copy(&importer->arena, id.data, id.size), id.size}};
    module->first_mapped_at = mapping->start;
    module->inode = mapping->inode;
    module->inode_generation = mapping->inode_generation;
    module->code.generated = kind == MODULE_JIT;
    return module;
}

struct imported_module *import_jit_module(struct importer *importer, uint32_t pid)
{
    bool is_new;
    AUTO_FREE char *path = text_format("/tmp/perf-%u.map", pid);
    return import_module(importer, MODULE_JIT, path, &(struct mapping){0}, &is_new);
}

// The kernel's mmap record ends with the name of a symbol, and has that symbol's address as its
// offset. The symbol is usually _text, but our offsets count from _stext. Returns 0 if _stext
// cannot be derived.
static process_address find_text_start(const struct perf_description *description,
                                       const struct mapping *mapping)
{
    if (description->simpleperf.is_recorder && !mapping->offset)
        return text_ends_with(mapping->path, "_stext")
                   ? mapping->start
                   : description->simpleperf.kallsyms.text_start;
    const char *architecture = description->architecture ?: "x86_64";
    if (!mapping->offset || text_ends_with(mapping->path, "_stext") ||
        text_equal(architecture, "x86_64"))
        return mapping->offset;
    bool has_head_segment = text_equal(architecture, "aarch64") && description->kernel &&
                            strverscmp(description->kernel, "5.11") >= 0;
    return has_head_segment ? mapping->offset + ARM64_HEAD_SIZE : 0;
}

static void map_kernel(struct importer *importer, struct mapping mapping)
{
    struct perf_description *description = &importer->file.description;
    bool is_core = text_starts_with(mapping.path, PERF_KERNEL_PATH);
    bool by_simpleperf = description->simpleperf.is_recorder;
    AUTO_FREE char *name = is_core ? text_copy("[kernel]") : perf_kernel_module_name(mapping.path);
    if (!name || (by_simpleperf && !is_core && !mapping.size))
        return;
    if (!mapping.build_id.size)
        mapping.build_id = perf_build_id(description, is_core ? PERF_KERNEL_PATH : name);
    process_address text_start = is_core ? find_text_start(description, &mapping) : 0;
    bool placed = !is_core || text_start;
    if (!placed)
        mapping.build_id.size = 0;

    bool is_new;
    struct imported_module *module =
        import_module(importer, MODULE_KERNEL, name, &mapping, &is_new);
    if (!placed)
        module->row.problem = PROBLEM_UNPLACED;
    process_address base = text_start ?: is_core && mapping.offset ? mapping.offset : mapping.start;
    // Old versions of perf map the kernel from address 0, and with hidden addresses its size is 0.
    struct range range = {is_core ? base : mapping.start,
                          mapping.size ? mapping.start + mapping.size : UINT64_MAX, base, module};
    if (by_simpleperf)
        import_stored_kernel(importer, &mapping, &range);
    if (!is_core || by_simpleperf) {
        range_map_insert(&importer->kernel_space, range);
        return;
    }
    // perf's size for the kernel is unreliable, so the modules' ranges take precedence.
    struct range_map modules = importer->kernel_space;
    importer->kernel_space = (struct range_map){0};
    range_map_insert(&importer->kernel_space, range);
    vector_for_each (other, &modules)
        range_map_insert(&importer->kernel_space, *other);
    vector_deinit(&modules);
}

static void map_binary(struct importer *importer, struct mapping mapping, struct range *range)
{
    AUTO_FREE char *path = mapping_file_path(mapping.path);
    bool is_new;
    struct imported_module *module = range->object =
        import_module(importer, MODULE_BINARY, path, &mapping, &is_new);
    if (is_new)
        import_find_binary(importer, module);
    const struct binary *binary = module->code.rules.binary;
    mapping.offset = *path == '[' ? 0 : mapping.offset;
    range->value = mapping.start - mapping.offset -
                   (binary ? binary_offset_bias(binary, mapping.offset, mapping.size) : 0);
    import_stored_binary(importer, &mapping, range);
}

static void map_user(struct importer *importer, struct mapping mapping, bool is_data,
                     uint64_t time_ns)
{
    struct range range = {mapping.start, mapping.start + mapping.size};
    if (!import_java_mapping(importer, &mapping, &range)) {
        if (is_data)
            return;
        if (!mapping.build_id.size)
            mapping.build_id = perf_build_id(&importer->file.description,
                                             is_32_bit_vdso(&mapping) ? "[vdso32]" : mapping.path);
        if (mapping_is_generated_code(mapping.path, mapping.build_id.size))
            range.object = import_jit_module(importer, mapping.pid);
        else
            map_binary(importer, mapping, &range);
        import_note_file(importer, &mapping);
    }
    struct process *process =
        tasks_find_thread(&importer->tasks, (struct task_moment){time_ns, mapping.pid, mapping.tid})
            ->process;
    if (!process->address_space.count)
        import_stored_perf_map(importer, process);
    range_map_insert(&process->address_space, range);
}

void import_mapping(struct importer *importer, const struct perf_record *record, uint64_t time_ns)
{
    struct mapping mapping = parse_mapping(importer, record);
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    bool is_data = record->misc & PERF_RECORD_MISC_MMAP_DATA;
    if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return;
    importer->has_unlisted_mappings |= record->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT;
    if (mode != PERF_RECORD_MISC_KERNEL)
        map_user(importer, mapping, is_data, time_ns);
    else if (!is_data)
        map_kernel(importer, mapping);
}

void import_kernel_symbol(struct importer *importer, const struct perf_record *record)
{
    struct fields fields = fields_over(record->body, importer->file.description.big_endian);
    struct symbol symbol = {.address = field_u64(&fields)};
    symbol.size = field_u32(&fields);
    field_integer(&fields, 2);
    if (field_integer(&fields, 2) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
        return;
    symbol.name = arena_copy_text(&importer->arena, cursor_string(&fields.cursor));
    bool is_new;
    struct imported_module *module = import_module(
        importer, MODULE_KERNEL, text_starts_with(symbol.name, "bpf_") ? "[bpf]" : "[trampolines]",
        &(struct mapping){0}, &is_new);
    module->row.flags |= MODULE_HAS_SYMBOLS;
    // Like the recorder, keep only the low bits, which do not give away where the kernel lies.
    struct range range = {symbol.address, symbol.address + symbol.size, symbol.address & ~(GIB - 1),
                          module};
    range_map_insert(&importer->kernel_space, range);
    symbol.address -= range.value;
    range_map_insert(&module->announced,
                     (struct range){symbol.address, symbol.address + symbol.size, 0,
                                    arena_copy(&importer->arena, &symbol, sizeof(symbol))});
}

void import_release_modules(struct importer *importer)
{
    vector_for_each (entry, &importer->modules) {
        struct imported_module *module = *entry;
        if (!module)
            continue;
        rule_cache_deinit(&module->code.rules);
        binary_destroyp(&module->code.rules.binary);
        perf_map_deinit(&module->map);
        generated_rules_clear(&module->dumped);
        if (module->dumped.code)
            binary_destroy(module->dumped.code->binary);
        vector_deinit(&module->announced);
    }
    vector_deinit(&importer->modules);
    vector_deinit(&importer->timed_dumps);
    vector_deinit(&importer->kernel_space);
    kallsyms_deinit(&importer->cached_kallsyms);
    string_pool_deinit(&importer->identities);
}
