#include "capture/resolve/generated_code.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/memory.h"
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

static void read_map(struct generated_code *generated)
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
    for (ssize_t size; generated->fd >= 0 && (size = read(generated->fd, data, sizeof(data))) > 0;)
        perf_map_feed(&generated->map, (struct bytes){data, (size_t)size});
}

static uint32_t find_function(struct generated_code *generated, struct definitions *definitions,
                              process_address address)
{
    const struct symbol *symbol = perf_map_find(&generated->map, address);
    for (struct generated_code *older = generated->parent; older && !symbol;
         older = older->parent) {
        symbol = perf_map_find(&older->map, address);
    }
    return symbol ? define_function(definitions, generated->module, symbol, symbol->address) : 0;
}

void generated_code_inherit(struct generated_code *generated, struct generated_code *parent)
{
    read_map(parent);
    generated->parent = parent;
}

uint32_t generated_code_frame(struct generated_code *generated, struct definitions *definitions,
                              process_address address, uint64_t time_ns)
{
    if (!generated->module)
        generated->module = define_module(
            definitions, (struct trace_module){.kind = MODULE_JIT, .path = generated->path});
    if (time_ns >= generated->next_read_ns) {
        read_map(generated);
        generated->next_read_ns = time_ns + READ_INTERVAL_NS;
    }

    struct trace_frame frame = {.module = generated->module,
                                .address = address,
                                .function = find_function(generated, definitions, address)};
    uint32_t *id = id_map_slot(&generated->frames, (uint32_t)frame.function, address);
    if (!*id) {
        frame.id = *id = define_frame(definitions, frame);
        if (!frame.function)
            vector_push(&generated->unnamed, frame);
    }
    return *id;
}

static void name_frames(struct generated_code *generated, struct definitions *definitions)
{
    vector_for_each (frame, &generated->unnamed) {
        frame->function = find_function(generated, definitions, frame->address);
        if (frame->function)
            trace_write(definitions->writer, TRACE_FRAMES, frame);
    }
    vector_retain(frame, &generated->unnamed, !frame->function);
}

void generated_code_catch_up(struct generated_code *generated, struct definitions *definitions)
{
    if (!generated->unnamed.count || generated->closed)
        return;
    if (generated->fd < 0)
        map_location_update(&generated->latest, generated->pid);
    read_map(generated);
    name_frames(generated, definitions);
}

void generated_code_close(struct generated_code *generated, struct definitions *definitions)
{
    if (generated->closed)
        return;
    read_map(generated);
    perf_map_finish(&generated->map);
    name_frames(generated, definitions);
    generated->closed = true;
    close_files(generated);
}
