#include "capture/resolve/generated_code.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"

#define READ_INTERVAL_NS (5 * NS_PER_MS)
// Samples at one address share an early frame for this long, or for this fraction of the time since
// the jitdump last grew. So a file that never grows costs only a few frames for each address.
#define MIN_SPLIT_INTERVAL_NS (10 * NS_PER_MS)
#define SPLIT_FRACTION 32
#define MAX_EARLY_FRAMES (1 << 20)

struct generated_code *generated_code_create(pid_t pid, struct map_location location,
                                             uint64_t not_before_ns)
{
    struct generated_code *generated = allocate(1, sizeof(*generated));
    generated->code = (struct code_object){.generated = true, .generated_rules = &generated->rules};
    generated->rules.code = generated->binary = generated_binary_create(pid);
    snprintf(generated->path, sizeof(generated->path), "/tmp/perf-%d.map", location.namespace_pid);
    generated->pid = pid;
    generated->first = location;
    generated->fd = -1;
    generated->not_before_ns = not_before_ns;
    return generated;
}

static void release_process(struct generated_code *generated)
{
    map_location_deinit(&generated->first);
    map_location_deinit(&generated->latest);
    cleanup_descriptor(&generated->fd);
    generated_binary_close(generated->binary);
    generated_rules_clear(&generated->rules);
    vector_deinit(&generated->early);
    id_map_deinit(&generated->recent_early);
}

void generated_code_destroy(struct generated_code *generated)
{
    release_process(generated);
    binary_destroy(generated->binary->binary);
    id_map_deinit(&generated->frames);
    vector_deinit(&generated->unnamed);
    free(generated->problem);
    free(generated);
}

void generated_code_note_file(struct generated_code *generated, const char *path)
{
    generated->runtime = maximum(generated->runtime, runtime_of_file(path));
    generated->rules.is_hotspot = generated->runtime == RUNTIME_JVM;
}

void generated_code_note_mapping(struct generated_code *generated, struct address_range range)
{
    // Other runtimes fill their code caches long after they have mapped them.
    if (generated->runtime == RUNTIME_UNKNOWN || generated->runtime == RUNTIME_PYTHON)
        generated_binary_copy_mapping(generated->binary, range);
}

void generated_code_add_jitdump(struct generated_code *generated,
                                const struct jitdump_message *message)
{
    generated->clock.start_ns = message->start_ns;
    generated->dumped_ns = message->header.time_ns;
    if (message->fd >= 0)
        generated_binary_add_jitdump(generated->binary, message->fd);
    else if (!generated->problem)
        generated->problem = text_copy(message->problem);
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
    if (fd < 0 || fstat(fd, &status) < 0 || !map_location_trusts(location, status.st_uid) ||
        timespec_ns(status.st_ctim) < generated->not_before_ns)
        return -1;
    return take_descriptor(&fd);
}

static void read_map(struct generated_code *generated, struct definitions *definitions)
{
    if (generated->fd < 0)
        generated->fd = open_map(generated, &generated->first);
    if (generated->fd < 0)
        generated->fd = open_map(generated, &generated->latest);
    if (generated->fd < 0)
        return;
    struct perf_map *map = &generated->binary->map;
    size_t symbols = map->symbol_count, ranges = map->ranges.count;
    perf_map_follow(map, generated->fd);
    size_t if_none_replaced = ranges + map->symbol_count - symbols;
    definitions->replaced_symbols +=
        if_none_replaced - minimum(map->ranges.count, if_none_replaced);
}

static struct trace_module describe(const struct generated_code *generated)
{
    bool has_file = generated->fd >= 0 || generated->binary->dumps.count;
    return (struct trace_module){generated->written.id,
                                 MODULE_JIT,
                                 has_file ? MODULE_HAS_SYMBOLS : 0,
                                 generated->path,
                                 .problem = generated->problem,
                                 .runtime = generated->runtime};
}

static uint32_t module_of(struct generated_code *generated, struct definitions *definitions)
{
    if (!generated->written.id) {
        generated->written = describe(generated);
        generated->written.id =
            define_keyed_module(definitions, generated->written,
                                hash_integer((uint64_t)generated->pid) + generated->not_before_ns);
    }
    return (uint32_t)generated->written.id;
}

static void update_module(struct generated_code *generated, struct definitions *definitions)
{
    struct trace_module now = describe(generated), *written = &generated->written;
    if (now.id && (now.flags != written->flags || now.problem != written->problem ||
                   now.runtime != written->runtime)) {
        *written = now;
        trace_write(definitions->writer, TRACE_MODULES, written);
    }
}

// The files that name `address`: the process's own, or those of an ancestor. NULL if none does.
static const struct generated_binary *find_naming_binary(const struct generated_code *generated,
                                                         process_address address,
                                                         const struct symbol **ret_symbol)
{
    for (*ret_symbol = NULL; generated; generated = generated->parent) {
        *ret_symbol = binary_find_function(generated->binary->binary, address);
        if (*ret_symbol)
            return generated->binary;
    }
    return NULL;
}

static uint32_t function_of(struct generated_code *generated, struct definitions *definitions,
                            const struct symbol *symbol)
{
    return symbol ? define_function(definitions, module_of(generated, definitions), symbol,
                                    symbol->address, NULL)
                  : 0;
}

// Writes the frame at `address` as it is now. It gets a new id if `id` is 0.
static struct trace_frame write_frame(struct generated_code *generated,
                                      struct definitions *definitions, uint32_t id,
                                      process_address address)
{
    const struct symbol *symbol;
    const struct generated_binary *naming_binary = find_naming_binary(generated, address, &symbol);
    AUTO_VECTOR struct buffer file = {0};
    uint32_t module = module_of(generated, definitions);
    struct trace_frame row = {id, module, address, function_of(generated, definitions, symbol)};
    row.line = naming_binary ? generated_binary_find_line(naming_binary, address, &file) : 0;
    row.file = row.line ? buffer_text(&file) : NULL;
    if (id)
        trace_write(definitions->writer, TRACE_FRAMES, &row);
    else
        row.id = define_frame(definitions, row);
    row.file = NULL;
    return row;
}

// Returns how many functions the dumps placed.
static size_t advance_dumps(struct generated_code *generated, struct definitions *definitions,
                            uint64_t time_ns)
{
    size_t placed = 0;
    vector_for_each (item, &generated->binary->dumps) {
        struct jitdump *dump = *item;
        size_t ranges = dump->ranges.count;
        size_t count = jitdump_clock_advance(&generated->clock, dump, time_ns);
        definitions->replaced_symbols +=
            ranges + count - minimum(dump->ranges.count, ranges + count);
        placed += count;
        if (!generated->problem)
            generated->problem = jitdump_describe_problem(dump);
    }
    if (placed) {
        generated->dumped_ns = time_ns;
        generated->split_ns = 0;
    }
    return placed;
}

// Whether the jitdumps may yet say more about an address, at the time that they have been advanced
// to. A writer without a buffer logs its code before that runs.
static bool may_be_renamed(const struct generated_code *generated, bool has_name)
{
    vector_for_each (dump, &generated->binary->dumps)
        if (!(*dump)->next_time && !(*dump)->problem && ((*dump)->is_behind || !has_name))
            return true;
    return false;
}

static void settle_early_frames(struct generated_code *generated, struct definitions *definitions,
                                bool is_last_chance)
{
    size_t settled = 0;
    for (; settled < generated->early.count; settled++) {
        const struct early_frame *frame = &generated->early.items[settled];
        if (!settled || frame->time_ns != frame[-1].time_ns)
            advance_dumps(generated, definitions, frame->time_ns);
        const struct symbol *symbol;
        find_naming_binary(generated, frame->address, &symbol);
        if (!is_last_chance && may_be_renamed(generated, symbol))
            break;
        if (function_of(generated, definitions, symbol) != frame->function)
            write_frame(generated, definitions, frame->id, frame->address);
        if (!symbol)
            vector_push(&generated->unnamed, {frame->address, frame->id});
    }
    if (!settled)
        return;
    generated->early.count -= settled;
    memmove(generated->early.items, generated->early.items + settled,
            generated->early.count * sizeof(struct early_frame));
    generated->split_ns = 0;
}

void generated_code_advance(struct generated_code *generated, struct definitions *definitions,
                            uint64_t time_ns)
{
    generated->rules.now_ns = time_ns;
    if (!generated->binary->dumps.count || generated->closed)
        return;
    settle_early_frames(generated, definitions, false);
    if (!generated->early.count)
        advance_dumps(generated, definitions, time_ns);
}

void generated_code_inherit(struct generated_code *generated, struct generated_code *parent,
                            struct definitions *definitions)
{
    read_map(parent, definitions);
    generated->parent = parent;
}

static uint32_t early_frame(struct generated_code *generated, struct definitions *definitions,
                            process_address address, uint64_t time_ns)
{
    if (time_ns >= generated->split_ns) {
        uint64_t waited_ns = time_ns - minimum(generated->dumped_ns, time_ns);
        generated->split_ns = time_ns + maximum(waited_ns / SPLIT_FRACTION, MIN_SPLIT_INTERVAL_NS);
        id_map_deinit(&generated->recent_early);
    }
    uint32_t *id = id_map_slot(&generated->recent_early, 0, address);
    if (!*id) {
        struct trace_frame row = write_frame(generated, definitions, 0, address);
        *id = (uint32_t)row.id;
        vector_push(&generated->early, {address, *id, (uint32_t)row.function, time_ns});
    }
    return *id;
}

uint32_t generated_code_frame(struct generated_code *generated, struct definitions *definitions,
                              process_address address, uint64_t time_ns)
{
    if (time_ns >= generated->next_read_ns) {
        read_map(generated, definitions);
        generated->next_read_ns = time_ns + READ_INTERVAL_NS;
    }
    const struct symbol *symbol;
    find_naming_binary(generated, address, &symbol);
    if (!generated->closed && may_be_renamed(generated, symbol) &&
        generated->early.count < MAX_EARLY_FRAMES)
        return early_frame(generated, definitions, address, time_ns);

    uint32_t *id =
        id_map_slot(&generated->frames, function_of(generated, definitions, symbol), address);
    if (!*id) {
        *id = (uint32_t)write_frame(generated, definitions, 0, address).id;
        if (!symbol)
            vector_push(&generated->unnamed, {address, *id});
    }
    return *id;
}

// A frame of an earlier generation is defined anew, and a save gives the old frame its name. What a
// jitdump places at the address of any other frame came after that frame's samples.
static bool name_frame(struct generated_code *generated, struct definitions *definitions,
                       const struct unnamed_frame *frame)
{
    const struct symbol *symbol;
    const struct generated_binary *naming_binary =
        find_naming_binary(generated, frame->address, &symbol);
    if (!naming_binary ||
        (frame->id && symbol != perf_map_find(&naming_binary->map, frame->address)))
        return false;
    write_frame(generated, definitions, frame->id, frame->address);
    return true;
}

static void name_frames(struct generated_code *generated, struct definitions *definitions)
{
    vector_retain(frame, &generated->unnamed, !name_frame(generated, definitions, frame));
    update_module(generated, definitions);
}

void generated_code_catch_up(struct generated_code *generated, struct definitions *definitions)
{
    if ((!generated->unnamed.count && !generated->early.count) || generated->closed)
        return;
    if (generated->fd < 0)
        map_location_update(&generated->latest, generated->pid);
    read_map(generated, definitions);
    settle_early_frames(generated, definitions, false);
    name_frames(generated, definitions);
}

static bool has_unwritten_dump(const struct generated_code *generated)
{
    vector_for_each (dump, &generated->binary->dumps)
        if ((*dump)->is_behind)
            return true;
    return false;
}

void generated_code_close(struct generated_code *generated, struct definitions *definitions)
{
    if (generated->closed)
        return;
    read_map(generated, definitions);
    perf_map_finish(&generated->binary->map);
    settle_early_frames(generated, definitions, true);
    if (!generated->problem && has_unwritten_dump(generated))
        generated->problem = text_copy(PROBLEM_JITDUMP_UNFINISHED);
    name_frames(generated, definitions);
    generated->closed = true;
    release_process(generated);
}

void generated_code_end_generation(struct generated_code *generated, uint64_t now_ns,
                                   uint64_t held_from_ns)
{
    // An address that this generation has seen has a later entry too.
    vector_retain(frame, &generated->unnamed,
                  frame->id || (frame->until_ns >= held_from_ns &&
                                !id_map_get(&generated->frames, 0, frame->address)));
    vector_for_each (frame, &generated->early)
        if (!frame->function && !id_map_get(&generated->frames, 0, frame->address)) {
            *id_map_slot(&generated->frames, 0, frame->address) = frame->id;
            vector_push(&generated->unnamed, {frame->address, frame->id});
        }
    vector_for_each (frame, &generated->unnamed)
        if (frame->id)
            *frame = (struct unnamed_frame){frame->address, 0, now_ns};
    generated->written.id = generated->early.count = generated->split_ns = 0;
    id_map_deinit(&generated->frames);
    // The rules point at the symbols that are about to move.
    generated_rules_clear(&generated->rules);
    perf_map_compact(&generated->binary->map);
    vector_for_each (dump, &generated->binary->dumps)
        jitdump_compact(*dump);
}
