// A jitdump's lines hold only for a time, so the recorder stores each with its frame. Here they
// become locations like any other code's.
#include "import/symbolize/additions.h"

void add_generated_location(struct additions *additions, uint32_t frame, const char *path,
                            uint64_t line)
{
    struct model *model = additions->model;
    // The target chose the path, so the file is never opened.
    uint32_t *id = id_map_slot(&additions->files, 1, string_pool_id(&additions->strings, path));
    if (!*id) {
        *id = (uint32_t)model->files.count;
        vector_push(&model->files, {string_pool_intern(&additions->strings, path)});
        trace_write(additions->writer, TRACE_FILES, &(struct trace_file){*id, path});
    }
    trace_write(additions->writer, TRACE_LOCATIONS,
                &(struct trace_location){frame, .file = *id, .line = line});
    model->modules.items[model->frames.items[frame].module].flags |= MODULE_HAS_LINES;
}

void add_generated_lines(struct additions *additions)
{
    const struct model *model = additions->model;
    vector_for_each (row, &model->frames_with_lines) {
        const struct model_frame *frame = &model->frames.items[row->id];
        // A frame that was renamed has a later row.
        if (frame->function == row->function && !frame->location_count)
            add_generated_location(additions, (uint32_t)row->id, row->file, row->line);
    }
}
