#include "binary/generated_binary.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "binary/reader.h"
#include "os/file.h"
#include "os/remote_memory.h"

#define PAGE (4 * KIB)
#define MAX_COPIED_SIZE (256 * KIB)

static const struct jitdump_function *find_in_dumps(const struct generated_binary *generated,
                                                    process_address address,
                                                    const struct jitdump **ret_dump)
{
    vector_for_each (dump, &generated->dumps) {
        const struct jitdump_function *function = jitdump_find(*dump, address);
        *ret_dump = *dump;
        if (function)
            return function;
    }
    return NULL;
}

static const struct symbol *find_dumped_function(void *generated, file_address address)
{
    const struct jitdump *dump;
    const struct jitdump_function *function = find_in_dumps(generated, address, &dump);
    return function && *function->symbol.name ? &function->symbol : NULL;
}

static bool find_dumped_rule(void *generated, file_address address, struct stated_rule *ret)
{
    const struct jitdump *dump;
    const struct jitdump_function *function = find_in_dumps(generated, address, &dump);
    return function && jitdump_find_rule(dump, function, address, &ret->rule);
}

unsigned generated_binary_find_line(const struct generated_binary *generated,
                                    process_address address, struct buffer *file)
{
    const struct jitdump *dump;
    const struct jitdump_function *function = find_in_dumps(generated, address, &dump);
    return function ? jitdump_find_line(dump, function, address, file) : 0;
}

static void destroy_dumps(void *reader)
{
    struct generated_binary *generated = reader;
    vector_for_each (dump, &generated->dumps) {
        jitdump_deinit(*dump);
        free(*dump);
    }
    vector_deinit(&generated->dumps);
}

static const struct symbol *find_mapped_function(void *map, file_address address)
{
    return perf_map_find(map, address);
}

static void destroy_map(void *map)
{
    perf_map_deinit(map);
}

// Appends as much of `range` as can be read without a gap, and returns how much that is.
static size_t read_process(const struct generated_binary *generated, struct address_range range,
                           struct buffer *code)
{
    size_t size = range.end - range.start;
    char *room = buffer_room(code, size);
    size_t copied =
        generated->pid ? remote_memory_read(generated->pid, range.start, room, size) : 0;
    code->count += copied;
    return copied;
}

// `bytes` start at `start`. Only their whole pages count.
static void copy_pages(struct generated_binary *generated, process_address start,
                       struct bytes bytes)
{
    for (size_t offset = -start % PAGE; offset + PAGE <= bytes.size; offset += PAGE) {
        uint32_t number = id_map_get(&generated->page_numbers, 0, start + offset);
        if (number) {
            memcpy(generated->pages.items + (number - 1) * PAGE, bytes.data + offset, PAGE);
        } else if (generated->pages.count < MAX_COPIED_SIZE) {
            id_map_number(&generated->page_numbers, 0, start + offset);
            buffer_append(&generated->pages, bytes.data + offset, PAGE);
        }
    }
}

static bool read_copy(const struct generated_binary *generated, process_address within,
                      struct address_range *range, struct buffer *code)
{
    const struct id_map *numbers = &generated->page_numbers;
    process_address next = within / PAGE * PAGE;
    while (next > range->start && id_map_get(numbers, 0, next - PAGE))
        next -= PAGE;
    range->start = next = maximum(next, range->start);
    code->count = 0;
    for (uint32_t number;
         next < range->end && (number = id_map_get(numbers, 0, next / PAGE * PAGE));) {
        size_t size = minimum(PAGE - next % PAGE, range->end - next);
        buffer_append(code, generated->pages.items + (number - 1) * PAGE + next % PAGE, size);
        next += size;
    }
    range->end = next;
    return within < next;
}

static bool read_code_around(const void *image, file_address within, struct address_range *range,
                             struct buffer *code)
{
    // The cast drops const, because the page copies are only a cache.
    struct generated_binary *generated = (struct generated_binary *)image;
    const struct jitdump *dump;
    const struct jitdump_function *function = find_in_dumps(generated, within, &dump);
    struct address_range dumped = *range;
    generated->gave_copy = false;
    if (function && jitdump_read_code(dump, function, &dumped, code)) {
        *range = dumped;
        return true;
    }
    // A code cache may have pages that are not in use yet on either side.
    const process_address starts[] = {range->start, maximum(range->start, within / PAGE * PAGE)};
    for (size_t i = 0; i < ARRAY_COUNT(starts); i++) {
        code->count = 0;
        size_t size = read_process(generated, (struct address_range){starts[i], range->end}, code);
        if (within < starts[i] + size) {
            *range = (struct address_range){starts[i], starts[i] + size};
            copy_pages(generated, range->start, buffer_bytes(code));
            return true;
        }
    }
    generated->gave_copy = true;
    return read_copy(generated, within, range, code);
}

void generated_binary_copy_mapping(struct generated_binary *generated, struct address_range range)
{
    AUTO_VECTOR struct buffer code = {0};
    if (range.end - range.start <= MAX_COPIED_SIZE - generated->pages.count &&
        read_process(generated, range, &code))
        copy_pages(generated, range.start, buffer_bytes(&code));
}

void generated_binary_close(struct generated_binary *generated)
{
    generated->pid = 0;
    vector_deinit(&generated->pages);
    id_map_deinit(&generated->page_numbers);
    vector_for_each (dump, &generated->dumps)
        cleanup_descriptor(&(*dump)->fd);
}

static void destroy_image(void *image)
{
    generated_binary_close(image);
    free(image);
}

static uint64_t offset_bias(const void *image, uint64_t offset, uint64_t size)
{
    return 0;
}

static bool never(const void *image)
{
    return false;
}

static const char *symbol_file(void *image)
{
    return NULL;
}

static bool download_debug_file(void *image)
{
    return false;
}

struct generated_binary *generated_binary_create(pid_t pid)
{
    static const struct image_operations image = {.destroy = destroy_image,
                                                  .offset_bias = offset_bias,
                                                  .changed = never,
                                                  .is_program = never,
                                                  .read_code_around = read_code_around,
                                                  .symbol_file = symbol_file,
                                                  .download_debug_file = download_debug_file};
    static const struct reader_operations dumps = {destroy_dumps,
                                                   .find_function = find_dumped_function,
                                                   .find_rule = find_dumped_rule},
                                          map = {destroy_map,
                                                 .find_function = find_mapped_function};
    struct generated_binary *generated = allocate(1, sizeof(*generated));
    generated->pid = pid;
    generated->binary =
        binary_assemble((struct binary_header){.has_code = true}, &image, generated);
    binary_add_reader(generated->binary, &dumps, generated);
    binary_add_reader(generated->binary, &map, &generated->map);
    return generated;
}

static bool is_same_file(int a, int b)
{
    struct stat first, second;
    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

void generated_binary_add_jitdump(struct generated_binary *generated, int fd)
{
    bool is_wanted = generated->dumps.count < MAX_JITDUMPS;
    vector_for_each (dump, &generated->dumps)
        is_wanted &= !is_same_file((*dump)->fd, fd);
    if (!is_wanted) {
        close(fd);
        return;
    }
    vector_push(&generated->dumps, allocate(1, sizeof(struct jitdump)));
    jitdump_init(*vector_last(&generated->dumps), fd);
}
