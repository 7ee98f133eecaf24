#include "trace_writer/circular/generation_merger.h"

#include <xxhash.h>

void generation_merger_deinit(struct generation_merger *merger)
{
    id_map_deinit(&merger->modules);
    id_map_deinit(&merger->functions);
    id_map_deinit(&merger->frames);
    id_map_deinit(&merger->unnamed);
    vector_deinit(&merger->module_keys);
    vector_deinit(&merger->module_flags);
    vector_deinit(&merger->path);
    unpacked_generation_deinit(&merger->source);
    chunk_packer_deinit(&merger->packer);
}

static void key_modules(struct generation_merger *merger, const struct module_keys *keys)
{
    for (size_t id = 0; id < keys->count; id++)
        generation_merger_key_module(merger, id, keys->items[id]);
}

void generation_merger_open(struct generation_merger *merger, const struct generation *generation)
{
    struct unpacked_generation *source = &merger->source;
    unpacked_generation_deinit(source);
    vector_for_each (chunk, &generation->chunks) {
        struct column_decoder decoder;
        union trace_row row;
        chunk_unpack(&merger->packer, *chunk, *chunk + 1, &decoder, &row);
        while (column_decoder_next(&decoder, &row))
            unpacked_generation_add(source, (*chunk)->table, &row);
    }
    key_modules(merger, &generation->module_keys);
}

void generation_merger_take(struct generation_merger *merger, struct unpacked_generation *rows,
                            const struct module_keys *keys)
{
    unpacked_generation_deinit(&merger->source);
    merger->source = *rows;
    *rows = (struct unpacked_generation){0};
    key_modules(merger, keys);
}

void generation_merger_key_module(struct generation_merger *merger, uint64_t module, uint64_t key)
{
    vector_slot(&merger->source.modules, module)->key = key;
}

// Sets `*id` to the key's number, and returns whether the key is new.
static bool number(struct id_map *map, uint64_t narrow, uint64_t wide, uint32_t *id)
{
    size_t known = map->count;
    *id = id_map_number(map, (uint32_t)narrow, wide);
    return *id > known;
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

#define is_defined(rows, index) ((index) < (rows)->count && (rows)->items[index].row.id)

static uint32_t undefined_id(struct id_map *map)
{
    return id_map_number(map, 0, 0);
}

static void write_module(struct generation_merger *merger, const struct unpacked_module *module)
{
    struct trace_module row = module->row;
    row.id = module->merged;
    row.flags = *vector_slot(&merger->module_flags, row.id) |= row.flags;
    *vector_slot(&merger->module_keys, row.id) = module->key;
    trace_write(merger->tree->writer, TRACE_MODULES, &row);
}

uint32_t generation_merger_copy_module(struct generation_merger *merger, uint64_t id)
{
    if (!is_defined(&merger->source.modules, id))
        return id ? undefined_id(&merger->modules) : 0;
    struct unpacked_module *module = &merger->source.modules.items[id];
    if (module->merged)
        return module->merged;
    const struct trace_module *row = &module->row;
    uint64_t hash = XXH3_64bits_withSeed(row->build_id.data, row->build_id.size,
                                         hash_text(row->path, module->key));
    // A module stays the same when it gains names or lines, but not when its addresses are offsets.
    uint64_t flags = row->kind == MODULE_JIT ? 0 : row->flags & MODULE_UNREADABLE;
    if (number(&merger->modules, row->kind << 16 | flags, hash, &module->merged) ||
        row->flags & ~*vector_slot(&merger->module_flags, module->merged))
        write_module(merger, module);
    return module->merged;
}

static void write_function(struct generation_merger *merger,
                           const struct unpacked_function *function)
{
    struct trace_function row = function->row;
    row.id = function->merged;
    row.module = generation_merger_copy_module(merger, row.module);
    trace_write(merger->tree->writer, TRACE_FUNCTIONS, &row);
}

uint32_t generation_merger_copy_function(struct generation_merger *merger, uint64_t id)
{
    if (!is_defined(&merger->source.functions, id))
        return id ? undefined_id(&merger->functions) : 0;
    struct unpacked_function *function = &merger->source.functions.items[id];
    if (function->merged)
        return function->merged;
    const struct trace_function *row = &function->row;
    uint64_t hash = hash_text(row->signature, hash_text(row->name, row->address));
    if (number(&merger->functions, generation_merger_copy_module(merger, row->module),
               hash + row->size, &function->merged))
        write_function(merger, function);
    return function->merged;
}

static bool is_generated(const struct generation_merger *merger, const struct trace_frame *frame)
{
    return frame->module < merger->source.modules.count &&
           merger->source.modules.items[frame->module].row.kind == MODULE_JIT;
}

static struct trace_frame renumber_frame(struct generation_merger *merger, struct trace_frame row)
{
    row.module = generation_merger_copy_module(merger, row.module);
    row.function = generation_merger_copy_function(merger, row.function);
    return row;
}

uint32_t generation_merger_copy_frame(struct generation_merger *merger, uint64_t id)
{
    if (!is_defined(&merger->source.frames, id))
        return id ? undefined_id(&merger->frames) : 0;
    struct unpacked_frame *frame = &merger->source.frames.items[id];
    if (frame->merged)
        return frame->merged;
    struct trace_frame row = renumber_frame(merger, frame->row);
    if (number(&merger->frames, row.function ?: ~row.module, row.address, &frame->merged)) {
        row.id = frame->merged;
        trace_write(merger->tree->writer, TRACE_FRAMES, &row);
        if (!row.function && is_generated(merger, &frame->row))
            *id_map_slot(&merger->unnamed, (uint32_t)row.module, row.address) = frame->merged;
    }
    return frame->merged;
}

uint32_t generation_merger_find_frame(const struct generation_merger *merger, uint64_t id)
{
    return id < merger->source.frames.count ? merger->source.frames.items[id].merged : 0;
}

uint32_t generation_merger_copy(void *context, uint32_t stack)
{
    struct generation_merger *merger = context;
    if (stack >= merger->source.stacks.count)
        return stack ? stack_tree_add(merger->tree, 0, undefined_id(&merger->frames)) : 0;
    struct unpacked_stack *stacks = merger->source.stacks.items;
    uint32_t outer = stack;
    for (; outer && !stacks[outer].merged; outer = stacks[outer].parent)
        vector_push(&merger->path, outer);
    uint32_t merged = outer ? stacks[outer].merged : 0;
    while (merger->path.count) {
        struct unpacked_stack *node = &stacks[merger->path.items[--merger->path.count]];
        uint32_t frame =
            generation_merger_copy_frame(merger, node->frame) ?: undefined_id(&merger->frames);
        merged = node->merged = stack_tree_add(merger->tree, merged, frame);
    }
    return merged;
}

// Generated code can get its name after its frame has been copied, even from an earlier generation.
static void name_earlier_frame(struct generation_merger *merger, struct trace_frame row)
{
    if (!merger->unnamed.count || !row.function || !is_generated(merger, &row))
        return;
    uint32_t module = generation_merger_copy_module(merger, row.module);
    uint32_t id = id_map_get(&merger->unnamed, module, row.address);
    if (!id)
        return;
    id_map_remove(&merger->unnamed, module, row.address);
    row = renumber_frame(merger, row);
    row.id = id;
    trace_write(merger->tree->writer, TRACE_FRAMES, &row);
}

void generation_merger_add(struct generation_merger *merger, uint32_t table, union trace_row row)
{
    struct unpacked_generation *source = &merger->source;
    unpacked_generation_add(source, table, &row);
    if (table == TRACE_MODULES && source->modules.items[row.module.id].merged)
        write_module(merger, &source->modules.items[row.module.id]);
    else if (table == TRACE_FUNCTIONS && source->functions.items[row.function.id].merged)
        write_function(merger, &source->functions.items[row.function.id]);
    else if (table == TRACE_FRAMES)
        name_earlier_frame(merger, row.frame);
}

void generation_merger_copy_rest(struct generation_merger *merger)
{
    vector_for_each (module, &merger->source.modules)
        if (module->row.kind == MODULE_KERNEL)
            generation_merger_copy_module(merger, module->row.id);
    vector_for_each (handler, &merger->source.handlers) {
        struct trace_handler row = *handler;
        row.module = generation_merger_copy_module(merger, row.module);
        trace_write(merger->tree->writer, TRACE_HANDLERS, &row);
    }
    vector_for_each (frame, &merger->source.frames)
        name_earlier_frame(merger, frame->row);
}
