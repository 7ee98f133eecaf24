// A frame of a script has its line as its address, so its location needs no binary.
#include "import/symbolize/additions.h"

void add_script_lines(struct additions *additions, uint32_t id, bool with_text)
{
    struct model *model = additions->model;
    struct model_module *module = &model->modules.items[id];
    if (module->kind != MODULE_SCRIPT || module->flags & MODULE_HAS_LINES)
        return;
    uint32_t file = add_script_file(additions, module->path, with_text);
    vector_for_each (frame, &additions->inventory.module_frames[id])
        trace_write(additions->writer, TRACE_LOCATIONS,
                    &(struct trace_location){*frame, .file = file,
                                             .line = model->frames.items[*frame].address});
    module->flags |= MODULE_HAS_LINES;
    trace_write(additions->writer, TRACE_MODULES,
                &(struct trace_module){id, module->kind, module->flags, module->path});
}
