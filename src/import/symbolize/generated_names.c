// Names generated code from a perf map or a jitdump that was written after the recording.
//
// Neither has a build ID. A file is matched by the pid in its name, unless the user has named it
// and only one process lacks names. Addresses are random, so the wrong file seldom names a frame.
#include <fcntl.h>

#include "base/text.h"
#include "binary/jitdump.h"
#include "binary/perf_map.h"
#include "import/symbolize/additions.h"
#include "os/file.h"

// The number in perf-PID.map or jit-PID.dump, or 0.
static long pid_in_name(const char *path)
{
    bool has_one = perf_map_is_named(path) || jitdump_is_named(path);
    return has_one ? strtol(strchr(path_base_name(path), '-') + 1, NULL, 10) : 0;
}

static bool lacks_names(const struct additions *additions, uint32_t module)
{
    if (additions->model->modules.items[module].kind == MODULE_JIT)
        vector_for_each (frame, &additions->inventory.module_frames[module])
            if (!additions->model->frames.items[*frame].function)
                return true;
    return false;
}

static void name_frame(struct additions *additions, struct id_map *functions, uint32_t id,
                       const struct symbol *symbol)
{
    struct model_frame *frame = &additions->model->frames.items[id];
    uint32_t *function = id_map_slot(functions, 0, (uintptr_t)symbol);
    if (!*function)
        *function = add_function(
            additions, (struct trace_function){0, frame->module, symbol->address, symbol->size},
            symbol->name);
    frame->function = *function;
    trace_write(additions->writer, TRACE_FRAMES,
                &(struct trace_frame){id, frame->module, frame->address, frame->function});
}

static size_t apply_map(struct additions *additions, uint32_t module, int fd)
{
    CLEANUP(perf_map_deinit) struct perf_map map = {0};
    CLEANUP(id_map_deinit) struct id_map functions = {0};
    perf_map_follow(&map, fd);
    perf_map_finish(&map);
    size_t count = 0;
    vector_for_each (id, &additions->inventory.module_frames[module]) {
        const struct model_frame *frame = &additions->model->frames.items[*id];
        const struct symbol *symbol = frame->function ? NULL : perf_map_find(&map, frame->address);
        if (symbol)
            name_frame(additions, &functions, *id, symbol);
        count += symbol != NULL;
    }
    return count;
}

// A frame has no time, so one at an address that has had several functions stays without a name.
static size_t apply_jitdump(struct additions *additions, uint32_t module, struct jitdump *dump)
{
    CLEANUP(id_map_deinit) struct id_map functions = {0};
    jitdump_apply_without_time(dump);
    size_t count = 0;
    AUTO_VECTOR struct buffer file = {0};
    vector_for_each (id, &additions->inventory.module_frames[module]) {
        const struct model_frame *frame = &additions->model->frames.items[*id];
        const struct jitdump_function *function = jitdump_find(dump, frame->address);
        if (frame->function || !function || !*function->symbol.name)
            continue;
        name_frame(additions, &functions, *id, &function->symbol);
        unsigned line = jitdump_find_line(dump, function, frame->address, &file);
        if (line)
            add_generated_location(additions, *id, buffer_text(&file), line);
        count++;
    }
    return count;
}

// Takes over `fd`, which may be -1. Returns how many frames it named.
static size_t apply_file(struct additions *additions, uint32_t module, int fd)
{
    CLEANUP(jitdump_deinit) struct jitdump dump;
    jitdump_init(&dump, fd);
    if (fd < 0)
        return 0;
    return jitdump_read_header(&dump) ? apply_jitdump(additions, module, &dump)
                                      : apply_map(additions, module, fd);
}

void add_generated_names(struct additions *additions, const struct symbolize_request *request,
                         struct symbolize_outcome *outcomes)
{
    size_t lacking = 0;
    vector_for_each (outcome, &outcomes->modules)
        lacking += outcome->lacks_generated_names = lacks_names(additions, outcome->id);
    vector_for_each (outcome, &outcomes->modules) {
        if (!outcome->lacks_generated_names)
            continue;
        struct model_module *module = &additions->model->modules.items[outcome->id];
        long pid = pid_in_name(module->path);
        vector_for_each (path, symbol_search_code_maps(additions->search))
            if (pid_in_name(*path) ? pid_in_name(*path) == pid : lacking == 1)
                outcome->named_frames +=
                    apply_file(additions, outcome->id, file_open_regular(AT_FDCWD, *path, 0));
        if (request->open_later_map)
            outcome->named_frames += apply_file(
                additions, outcome->id, request->open_later_map(additions->model, (pid_t)pid));
        outcome->lacks_generated_names = lacks_names(additions, outcome->id);
        if (!outcome->named_frames)
            continue;
        module->flags |= MODULE_HAS_SYMBOLS;
        module->problem = NULL;
    }
}
