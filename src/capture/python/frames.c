#include "capture/python/frames.h"

#include <xxhash.h>

#define UNREAD_TEXT "[unknown Python code]"

void python_frames_deinit(struct python_frames *frames)
{
    id_map_deinit(&frames->modules);
    id_map_deinit(&frames->functions);
    id_map_deinit(&frames->frames);
}

static uint64_t hash_text(struct python_text text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text.units.data, text.units.size, seed << 3 | text.width);
}

static void append_text(struct buffer *buffer, struct python_text text)
{
    if (text.units.size < text.width)
        buffer_append_text(buffer, UNREAD_TEXT);
    python_text_append(buffer, text);
}

static uint32_t module_id(struct python_frames *frames, struct definitions *definitions,
                          struct python_text file)
{
    uint32_t *id = id_map_slot(&frames->modules, 0, hash_text(file, 0));
    if (*id)
        return *id;
    AUTO_VECTOR struct buffer path = {0};
    append_text(&path, file);
    return *id = define_module(definitions, (struct trace_module){.kind = MODULE_SCRIPT,
                                                                  .flags = MODULE_HAS_SYMBOLS,
                                                                  .path = buffer_text(&path)});
}

static uint32_t function_id(struct python_frames *frames, struct definitions *definitions,
                            uint32_t module, const struct python_frame *frame, bool has_trampoline)
{
    uint32_t *id =
        id_map_slot(&frames->functions, module,
                    hash_text(frame->name, (uint64_t)frame->first_line << 1 | has_trampoline));
    if (*id)
        return *id;
    AUTO_VECTOR struct buffer name = {0};
    buffer_append_text(&name, has_trampoline ? "py::" : "");
    append_text(&name, frame->name);
    if (has_trampoline) {
        buffer_append_text(&name, ":");
        append_text(&name, frame->file);
    }
    *id = ++definitions->function_count;
    trace_write(definitions->writer, TRACE_FUNCTIONS,
                &(struct trace_function){*id, module, frame->first_line ?: 1,
                                         .name = buffer_text(&name), .signature = ""});
    return *id;
}

uint32_t python_frame_id(struct python_frames *frames, struct definitions *definitions,
                         const struct python_frame *frame, bool has_trampoline)
{
    uint32_t module = module_id(frames, definitions, frame->file);
    uint32_t function = function_id(frames, definitions, module, frame, has_trampoline);
    uint32_t *id = id_map_slot(&frames->frames, function, frame->line);
    if (!*id)
        *id = define_frame(definitions, (struct trace_frame){0, module, frame->line, function});
    return *id;
}

uint32_t python_gap_id(struct python_frames *frames, struct definitions *definitions)
{
    if (frames->gap)
        return frames->gap;
    uint32_t module = define_module(
        definitions, (struct trace_module){.kind = MODULE_UNMAPPED, .path = "[unknown]"});
    uint32_t label = define_label(definitions, module, "[native frames missing]");
    return frames->gap = define_frame(definitions, (struct trace_frame){0, module, 0, label});
}
