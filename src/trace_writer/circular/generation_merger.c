#include "trace_writer/circular/generation_merger.h"

#include <xxhash.h>

static void close_source(struct unpacked_generation *source)
{
    vector_deinit(&source->modules);
    vector_deinit(&source->functions);
    vector_deinit(&source->frames);
    vector_deinit(&source->stacks);
    vector_deinit(&source->handlers);
    arena_deinit(&source->arena);
    *source = (struct unpacked_generation){0};
}

void generation_merger_deinit(struct generation_merger *merger)
{
    id_map_deinit(&merger->modules);
    id_map_deinit(&merger->functions);
    id_map_deinit(&merger->frames);
    id_map_deinit(&merger->unnamed);
    vector_deinit(&merger->module_keys);
    vector_deinit(&merger->path);
    close_source(&merger->source);
    chunk_packer_deinit(&merger->packer);
}

static void unpack_row(struct unpacked_generation *source, uint32_t table, union trace_row row)
{
    struct arena *arena = &source->arena;
    if (table == TRACE_STACKS) {
        struct unpacked_stack *stack = vector_slot(&source->stacks, row.stack.id);
        stack->parent = (uint32_t)row.stack.parent;
        stack->frame = (uint32_t)row.stack.frame;
    } else if (table == TRACE_FRAMES) {
        row.frame.file = row.frame.line ? arena_copy_text(arena, row.frame.file) : NULL;
        vector_slot(&source->frames, row.frame.id)->row = row.frame;
    } else if (table == TRACE_FUNCTIONS) {
        row.function.name = arena_copy_text(arena, row.function.name);
        row.function.signature = arena_copy_text(arena, row.function.signature);
        row.function.other_names = NULL; // Symbolizing adds them to the saved trace.
        vector_slot(&source->functions, row.function.id)->row = row.function;
    } else if (table == TRACE_MODULES) {
        struct trace_module *module = &row.module;
        module->path = arena_copy_text(arena, module->path);
        module->problem = arena_copy_text(arena, module->problem);
        module->symbol_file = arena_copy_text(arena, module->symbol_file);
        module->debug_faults = arena_copy_text(arena, module->debug_faults);
        module->build_id.data = arena_copy(arena, module->build_id.data, module->build_id.size);
        vector_slot(&source->modules, module->id)->row = *module;
    } else {
        row.handler.name = arena_copy_text(arena, row.handler.name);
        vector_push(&source->handlers, row.handler);
    }
}

void generation_merger_open(struct generation_merger *merger, const struct generation *generation)
{
    struct unpacked_generation *source = &merger->source;
    close_source(source);
    vector_for_each (chunk, &generation->chunks) {
        struct column_decoder decoder;
        union trace_row row;
        chunk_unpack(&merger->packer, *chunk, *chunk + 1, &decoder, &row);
        while (column_decoder_next(&decoder, &row))
            unpack_row(source, (*chunk)->table, row);
    }
    for (size_t id = 0; id < generation->module_keys.count; id++)
        vector_slot(&source->modules, id)->key = generation->module_keys.items[id];
}

// Gives `*id` the number of a key, and returns whether that is new.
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

static uint32_t copy_module(struct generation_merger *merger, uint64_t id)
{
    if (!id)
        return 0;
    struct unpacked_module *module = &merger->source.modules.items[id];
    if (module->merged)
        return module->merged;
    struct trace_module row = module->row;
    uint64_t hash = XXH3_64bits_withSeed(row.build_id.data, row.build_id.size,
                                         hash_text(row.path, module->key));
    // Generated code stays one module when its map appears.
    uint64_t flags = row.kind == MODULE_JIT ? 0 : row.flags;
    if (number(&merger->modules, row.kind << 16 | flags, hash, &module->merged)) {
        row.id = module->merged;
        *vector_slot(&merger->module_keys, row.id) = module->key;
        trace_write(merger->tree->writer, TRACE_MODULES, &row);
    }
    return module->merged;
}

static uint32_t copy_function(struct generation_merger *merger, uint64_t id)
{
    if (!id)
        return 0;
    struct unpacked_function *function = &merger->source.functions.items[id];
    if (function->merged)
        return function->merged;
    struct trace_function row = function->row;
    row.module = copy_module(merger, row.module);
    uint64_t hash = hash_text(row.signature, hash_text(row.name, row.address));
    if (number(&merger->functions, row.module, hash + row.size, &function->merged)) {
        row.id = function->merged;
        trace_write(merger->tree->writer, TRACE_FUNCTIONS, &row);
    }
    return function->merged;
}

static bool is_generated(const struct generation_merger *merger, const struct trace_frame *frame)
{
    return merger->source.modules.items[frame->module].row.kind == MODULE_JIT;
}

static uint32_t copy_frame(struct generation_merger *merger, uint32_t id)
{
    struct unpacked_frame *frame = &merger->source.frames.items[id];
    if (frame->merged)
        return frame->merged;
    struct trace_frame row = {0,
                              copy_module(merger, frame->row.module),
                              frame->row.address,
                              copy_function(merger, frame->row.function),
                              frame->row.file,
                              frame->row.line};
    if (number(&merger->frames, row.function ?: ~row.module, row.address, &frame->merged)) {
        row.id = frame->merged;
        trace_write(merger->tree->writer, TRACE_FRAMES, &row);
        if (!row.function && is_generated(merger, &frame->row))
            *id_map_slot(&merger->unnamed, (uint32_t)row.module, row.address) = frame->merged;
    }
    return frame->merged;
}

uint32_t generation_merger_copy(void *context, uint32_t stack)
{
    struct generation_merger *merger = context;
    struct unpacked_stack *stacks = merger->source.stacks.items;
    uint32_t outer = stack;
    for (; outer && !stacks[outer].merged; outer = stacks[outer].parent)
        vector_push(&merger->path, outer);
    uint32_t merged = outer ? stacks[outer].merged : 0;
    while (merger->path.count) {
        struct unpacked_stack *node = &stacks[merger->path.items[--merger->path.count]];
        merged = node->merged =
            stack_tree_add(merger->tree, merged, copy_frame(merger, node->frame));
    }
    return merged;
}

static void name_earlier_frame(struct generation_merger *merger, struct trace_frame row)
{
    row.module = copy_module(merger, row.module);
    row.id = id_map_get(&merger->unnamed, (uint32_t)row.module, row.address);
    if (!row.id)
        return;
    id_map_remove(&merger->unnamed, (uint32_t)row.module, row.address);
    row.function = copy_function(merger, row.function);
    trace_write(merger->tree->writer, TRACE_FRAMES, &row);
}

void generation_merger_copy_rest(struct generation_merger *merger)
{
    vector_for_each (module, &merger->source.modules)
        if (module->row.kind == MODULE_KERNEL)
            copy_module(merger, module->row.id);
    vector_for_each (handler, &merger->source.handlers) {
        struct trace_handler row = *handler;
        row.module = copy_module(merger, row.module);
        trace_write(merger->tree->writer, TRACE_HANDLERS, &row);
    }
    vector_for_each (frame, &merger->source.frames)
        if (merger->unnamed.count && frame->row.function && is_generated(merger, &frame->row))
            name_earlier_frame(merger, frame->row);
}
