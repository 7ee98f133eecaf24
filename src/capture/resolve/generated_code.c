#include "capture/resolve/generated_code.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"

#define READ_INTERVAL_NS (5 * NS_PER_MS)

struct generated_code *generated_code_create(pid_t pid, struct map_location location,
                                             uint64_t not_before_ns)
{
    struct generated_code *generated = allocate(1, sizeof(*generated));
    generated->code.generated = true;
    snprintf(generated->path, sizeof(generated->path), "/tmp/perf-%d.map", location.namespace_pid);
    generated->pid = pid;
    generated->first = location;
    generated->fd = -1;
    generated->not_before_ns = not_before_ns;
    return generated;
}

static void close_files(struct generated_code *generated)
{
    map_location_deinit(&generated->first);
    map_location_deinit(&generated->latest);
    cleanup_descriptor(&generated->fd);
}

void generated_code_destroy(struct generated_code *generated)
{
    close_files(generated);
    perf_map_deinit(&generated->map);
    id_map_deinit(&generated->frames);
    vector_deinit(&generated->unnamed);
    free(generated);
}

// Anyone can write to /tmp, so the file must be the process's own.
static int open_map(const struct generated_code *generated, const struct map_location *location)
{
    if (!location->namespace_pid)
        return -1;
    const char *name =
        location->directory_fd == AT_FDCWD ? generated->path : path_base_name(generated->path);
    AUTO_CLOSE int fd = file_open_regular(location->directory_fd, name, O_NOFOLLOW);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || (status.st_uid && status.st_uid != location->owner) ||
        timespec_ns(status.st_ctim) < generated->not_before_ns)
        return -1;
    return take_descriptor(&fd);
}

static void read_map(struct generated_code *generated, struct definitions *definitions)
{
    // One that has been cut is read again from its start.
    struct stat status;
    if (generated->fd >= 0 && fstat(generated->fd, &status) == 0 &&
        status.st_size < lseek(generated->fd, 0, SEEK_CUR))
        lseek(generated->fd, 0, SEEK_SET);
    if (generated->fd < 0)
        generated->fd = open_map(generated, &generated->first);
    if (generated->fd < 0)
        generated->fd = open_map(generated, &generated->latest);
    uint8_t data[16 * KIB];
    size_t symbols = generated->map.symbol_count, ranges = generated->map.ranges.count;
    for (ssize_t size; generated->fd >= 0 && (size = read(generated->fd, data, sizeof(data))) > 0;)
        perf_map_feed(&generated->map, (struct bytes){data, (size_t)size});
    size_t if_none_replaced = ranges + generated->map.symbol_count - symbols;
    definitions->replaced_symbols +=
        if_none_replaced - minimum(generated->map.ranges.count, if_none_replaced);
}

static uint32_t module_of(struct generated_code *generated, struct definitions *definitions)
{
    if (!generated->module)
        generated->module = define_keyed_module(
            definitions, (struct trace_module){.kind = MODULE_JIT, .path = generated->path},
            hash_integer((uint64_t)generated->pid) + generated->not_before_ns);
    return generated->module;
}

static uint32_t find_function(struct generated_code *generated, struct definitions *definitions,
                              process_address address)
{
    const struct symbol *symbol = perf_map_find(&generated->map, address);
    for (struct generated_code *older = generated->parent; older && !symbol;
         older = older->parent) {
        symbol = perf_map_find(&older->map, address);
    }
    return symbol ? define_function(definitions, module_of(generated, definitions), symbol,
                                    symbol->address, NULL)
                  : 0;
}

void generated_code_inherit(struct generated_code *generated, struct generated_code *parent,
                            struct definitions *definitions)
{
    read_map(parent, definitions);
    generated->parent = parent;
}

uint32_t generated_code_frame(struct generated_code *generated, struct definitions *definitions,
                              process_address address, uint64_t time_ns)
{
    uint32_t module = module_of(generated, definitions);
    if (time_ns >= generated->next_read_ns) {
        read_map(generated, definitions);
        generated->next_read_ns = time_ns + READ_INTERVAL_NS;
    }

    struct trace_frame frame = {.module = module,
                                .address = address,
                                .function = find_function(generated, definitions, address)};
    uint32_t *id = id_map_slot(&generated->frames, (uint32_t)frame.function, address);
    if (!*id) {
        *id = define_frame(definitions, frame);
        if (!frame.function)
            vector_push(&generated->unnamed, {address, *id});
    }
    return *id;
}

// One of an earlier generation is defined anew, and a save gives the old one its name.
static bool name_frame(struct generated_code *generated, struct definitions *definitions,
                       const struct unnamed_frame *frame)
{
    uint32_t function = find_function(generated, definitions, frame->address);
    struct trace_frame row = {frame->id, generated->module, frame->address, function};
    if (function && frame->id)
        trace_write(definitions->writer, TRACE_FRAMES, &row);
    else if (function)
        define_frame(definitions, row);
    return function;
}

static void name_frames(struct generated_code *generated, struct definitions *definitions)
{
    vector_retain(frame, &generated->unnamed, !name_frame(generated, definitions, frame));
}

void generated_code_catch_up(struct generated_code *generated, struct definitions *definitions)
{
    if (!generated->unnamed.count || generated->closed)
        return;
    if (generated->fd < 0)
        map_location_update(&generated->latest, generated->pid);
    read_map(generated, definitions);
    name_frames(generated, definitions);
}

void generated_code_close(struct generated_code *generated, struct definitions *definitions)
{
    if (generated->closed)
        return;
    read_map(generated, definitions);
    perf_map_finish(&generated->map);
    name_frames(generated, definitions);
    generated->closed = true;
    close_files(generated);
}

void generated_code_end_generation(struct generated_code *generated, uint64_t now_ns,
                                   uint64_t held_from_ns)
{
    // An address that this generation has seen has a later entry too.
    vector_retain(frame, &generated->unnamed,
                  frame->id || (frame->until_ns >= held_from_ns &&
                                !id_map_get(&generated->frames, 0, frame->address)));
    vector_for_each (frame, &generated->unnamed)
        if (frame->id)
            *frame = (struct unnamed_frame){frame->address, 0, now_ns};
    generated->module = 0;
    id_map_deinit(&generated->frames);
    perf_map_compact(&generated->map);
}
