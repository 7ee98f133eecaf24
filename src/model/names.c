#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/load.h"

static const char *placeholder(struct model *model, size_t id)
{
    return string_pool_intern(&model->names, id ? DAMAGED_NAME : UNKNOWN_NAME);
}

#define name_the_undefined(model, vector)                                                          \
    vector_for_each (entry, vector)                                                                \
    entry->name = entry->name ?: placeholder(model, (size_t)(entry - (vector)->items))

#define add_entry(vector) ((uint32_t)(vector_slot(vector, (vector)->count), (vector)->count - 1))

// Points each undefined thread, frame or stack at a placeholder for what it should refer to.
static void fill_references(struct model *model)
{
    uint32_t process = 0, frame = 0;
    struct model_frame damaged = {0};
    for (size_t *id = &model->mended.threads; *id + 1 < model->threads.count;) {
        struct model_thread *thread = &model->threads.items[++*id];
        if (!thread->name)
            thread->process = process = process ?: add_entry(&model->processes);
    }
    for (size_t *id = &model->mended.stacks; *id + 1 < model->stacks.count;) {
        struct model_stack *stack = &model->stacks.items[++*id];
        if (!stack->frame)
            stack->frame = frame = frame ?: add_entry(&model->frames);
    }
    for (size_t *id = &model->mended.frames; *id + 1 < model->frames.count;) {
        if (model->frames.items[++*id].module)
            continue;
        damaged.module = damaged.module ?: add_entry(&model->modules);
        damaged.function = damaged.function ?: add_entry(&model->functions);
        model->frames.items[*id] = damaged;
    }
}

// Two different files with one name are shown by their paths.
static void tell_namesakes_apart(struct model *model)
{
    CLEANUP(id_map_deinit) struct id_map first = {0}, shared = {0};
    for (uint32_t id = 1; id < model->modules.count; id++) {
        const struct model_module *module = &model->modules.items[id];
        if (!module->path || (module->kind != MODULE_BINARY && module->kind != MODULE_SCRIPT))
            continue;
        uint32_t *slot = id_map_slot(&first, 0, (uintptr_t)module->name);
        const struct model_module *other = &model->modules.items[ *slot = *slot ?: id];
        if (other->path != module->path &&
            !(module->build_id.size && bytes_equal(other->build_id, module->build_id)))
            id_map_number(&shared, 0, (uintptr_t)module->name);
    }
    vector_for_each (module, &model->modules)
        if (module->path && id_map_get(&shared, 0, (uintptr_t)module->name))
            module->name = module->path;
    vector_for_each (function, &model->functions)
        if (shared.count && function->unnamed && function->module)
            model_name_unnamed(model, function);
}

void model_name_unnamed(struct model *model, struct model_function *function)
{
    AUTO_FREE char *name =
        text_format("%s+0x%" PRIx64, model->modules.items[function->module].name ?: DAMAGED_NAME,
                    function->address);
    function->name = function->short_name = string_pool_intern(&model->names, name);
}

// Parameters make names long, so they are shown only where they tell two functions apart.
static void tell_overloads_apart(struct model *model)
{
    CLEANUP(id_map_deinit) struct id_map first = {0}, overloaded = {0};
    for (uint32_t id = 1; id < model->functions.count; id++) {
        const struct model_function *function = &model->functions.items[id];
        if (!function->signature)
            continue;
        uint32_t *other = id_map_slot(&first, 0, (uintptr_t)function->short_name);
        *other = *other ?: id;
        if (model->functions.items[*other].signature != function->signature)
            id_map_number(&overloaded, 0, (uintptr_t)function->short_name);
    }
    vector_for_each (function, &model->functions)
        if (function->signature && id_map_get(&overloaded, 0, (uintptr_t)function->short_name))
            function->name = function->signature;
}

void model_fill_placeholders(struct model *model)
{
    fill_references(model);
    name_the_undefined(model, &model->sources);
    name_the_undefined(model, &model->processes);
    name_the_undefined(model, &model->threads);
    name_the_undefined(model, &model->modules);
    name_the_undefined(model, &model->files);
    name_the_undefined(model, &model->handlers);
    vector_for_each (process, &model->processes)
        process->service = process->service ?: placeholder(model, 0);
    vector_for_each (path, &model->counters)
        *path = *path ?: string_pool_intern(&model->names, DAMAGED_NAME);
    for (size_t *id = &model->mended.functions; *id < model->functions.count; ++*id) {
        struct model_function *function = &model->functions.items[*id];
        if (!function->name)
            function->name = function->short_name = placeholder(model, *id);
    }
}

void model_tell_names_apart(struct model *model)
{
    tell_namesakes_apart(model);
    tell_overloads_apart(model);
    vector_for_each (handler, &model->handlers) {
        uint32_t function = handler->frame ? model->frames.items[handler->frame].function : 0;
        if (function)
            handler->name = model->functions.items[function].name;
    }
}
