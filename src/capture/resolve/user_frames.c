#include "capture/resolve/user_frames.h"

#include "binary/go/reader.h"
#include "capture/mapped_files.h"
#include "capture/resolve/generated_code.h"

void user_frames_deinit(struct user_frames *frames)
{
    id_map_deinit(&frames->in_unread_files);
    python_frames_deinit(&frames->python);
}

static uint32_t define_file(struct definitions *definitions, const struct mapped_file *file)
{
    struct binary *binary = file->code.rules.binary;
    struct trace_module module = {.kind = MODULE_BINARY,
                                  .flags = binary ? 0 : MODULE_UNREADABLE,
                                  .path = file->path,
                                  .build_id = file->build_id,
                                  .problem = file->problem};
    if (file->is_from_memory)
        module.flags |= MODULE_FROM_MEMORY;
    module.flags |= file->python_flag;
    if (binary && binary_has_all_symbols(binary))
        module.flags |= MODULE_HAS_SYMBOLS;
    if (binary && binary_is_go(binary))
        module.flags |= MODULE_GO;
    if (binary && binary_was_overwritten(binary))
        module.problem = PROBLEM_OVERWRITTEN;
    return define_keyed_module(definitions, module, file->key);
}

static uint32_t define_file_frame(struct definitions *definitions, const struct mapped_file *file,
                                  file_address address)
{
    struct binary *binary = file->code.rules.binary;
    const struct symbol *symbol = binary ? binary_find_function(binary, address) : NULL;
    uint32_t function = symbol ? define_function(definitions, file->module, symbol, symbol->address,
                                                 binary_language_marks(binary))
                               : 0;
    return define_frame(definitions, (struct trace_frame){0, file->module, address, function});
}

static uint32_t unmapped_frame(struct user_frames *frames, struct definitions *definitions)
{
    if (!frames->unmapped_frame) {
        uint32_t module = define_module(
            definitions, (struct trace_module){.kind = MODULE_UNMAPPED, .path = "[unknown]"});
        frames->unmapped_frame = define_frame(definitions, (struct trace_frame){.module = module});
    }
    return frames->unmapped_frame;
}

uint32_t user_frame(struct user_frames *frames, struct definitions *definitions,
                    struct walked_frame place, uint64_t time_ns)
{
    if (place.tag)
        return place.tag;
    if (!place.object)
        return unmapped_frame(frames, definitions);
    if (place.object->generated)
        return generated_code_frame((struct generated_code *)place.object, definitions,
                                    place.address, time_ns);

    struct mapped_file *file = (struct mapped_file *)place.object;
    struct rule_cache *rules = &file->code.rules;
    if (!file->module)
        file->module = define_file(definitions, file);
    uint32_t *id = rules->binary
                       ? &rule_cache_find(rules, place.site_address, place.in_call)->tag
                       : id_map_slot(&frames->in_unread_files, file->module, place.address);
    if (!*id)
        *id = define_file_frame(definitions, file, place.address);
    return *id;
}
