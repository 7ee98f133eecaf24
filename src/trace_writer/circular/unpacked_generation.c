#include "trace_writer/circular/unpacked_generation.h"

void unpacked_generation_deinit(struct unpacked_generation *generation)
{
    vector_deinit(&generation->modules);
    vector_deinit(&generation->functions);
    vector_deinit(&generation->frames);
    vector_deinit(&generation->stacks);
    vector_deinit(&generation->handlers);
    arena_deinit(&generation->arena);
    *generation = (struct unpacked_generation){0};
}

void unpacked_generation_add(struct unpacked_generation *generation, uint32_t table,
                             const union trace_row *given)
{
    if (table == TRACE_STACKS) {
        struct unpacked_stack *stack = vector_slot(&generation->stacks, given->stack.id);
        stack->parent = (uint32_t)given->stack.parent;
        stack->frame = (uint32_t)given->stack.frame;
        return;
    }
    union trace_row row = *given;
    struct arena *arena = &generation->arena;
    if (table == TRACE_FRAMES) {
        row.frame.file = row.frame.line ? arena_copy_text(arena, row.frame.file) : NULL;
        vector_slot(&generation->frames, row.frame.id)->row = row.frame;
    } else if (table == TRACE_FUNCTIONS) {
        row.function.name = arena_copy_text(arena, row.function.name);
        row.function.signature = arena_copy_text(arena, row.function.signature);
        row.function.other_names = arena_copy_text(arena, row.function.other_names);
        vector_slot(&generation->functions, row.function.id)->row = row.function;
    } else if (table == TRACE_MODULES) {
        struct trace_module *module = &row.module;
        module->path = arena_copy_text(arena, module->path);
        module->problem = arena_copy_text(arena, module->problem);
        module->symbol_file = arena_copy_text(arena, module->symbol_file);
        module->debug_faults = arena_copy_text(arena, module->debug_faults);
        module->pdb_name = arena_copy_text(arena, module->pdb_name);
        module->build_id.data = arena_copy(arena, module->build_id.data, module->build_id.size);
        vector_slot(&generation->modules, module->id)->row = *module;
    } else {
        row.handler.name = arena_copy_text(arena, row.handler.name);
        vector_push(&generation->handlers, row.handler);
    }
}
