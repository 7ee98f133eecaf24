#include "capture/process_memory.h"

#include <fcntl.h>

#include "base/numbers.h"
#include "binary/loaded_image.h"
#include "binary/mapping_names.h"
#include "os/file.h"

#define PAGE_PRESENT_OR_SWAPPED (UINT64_C(3) << 62)
// The most mappings between an image's header and its code: its segments, their gaps, and moved
// pieces.
#define MAX_HEADER_DISTANCE 12

static void add_mapping(void *context, const struct executable_mapping *mapping)
{
    struct process_memory *memory = context;
    vector_push(&memory->mappings, *mapping);
    vector_last(&memory->mappings)->path = arena_copy_text(&memory->paths, mapping->path);
}

static int open_of_process(pid_t tid, const char *name)
{
    AUTO_FREE char *path = text_format("/proc/%d/%s", tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

void process_memory_init(struct process_memory *memory, pid_t tid)
{
    *memory = (struct process_memory){tid, .fd = open_of_process(tid, "mem"),
                                      .pagemap_fd = open_of_process(tid, "pagemap")};
    process_for_every_mapping(tid, add_mapping, memory);
}

void process_memory_deinit(struct process_memory *memory)
{
    vector_deinit(&memory->mappings);
    arena_deinit(&memory->paths);
    cleanup_descriptor(&memory->fd);
    cleanup_descriptor(&memory->pagemap_fd);
}

const struct executable_mapping *process_memory_find(const struct process_memory *memory,
                                                     process_address address)
{
    size_t after = vector_upper_bound(&memory->mappings, start, address);
    const struct executable_mapping *found = after ? &memory->mappings.items[after - 1] : NULL;
    return found && address - found->start < found->size ? found : NULL;
}

void process_memory_list_pages(const struct process_memory *memory,
                               const struct executable_mapping *mapping, struct address_range range,
                               struct page_addresses *ret)
{
    uint64_t page_size = (uint64_t)getpagesize(), states[512];
    uint64_t end = (range.end + page_size - 1) / page_size;
    for (uint64_t page = range.start / page_size; page < end; page += ARRAY_COUNT(states)) {
        size_t count = minimum(end - page, ARRAY_COUNT(states));
        bool is_known = mapping_is_anonymous(mapping->path) &&
                        file_read_at(memory->pagemap_fd, page * sizeof(*states), states,
                                     count * sizeof(*states));
        for (size_t i = 0; i < count; i++)
            if (!is_known || states[i] & PAGE_PRESENT_OR_SWAPPED)
                vector_push(ret, (page + i) * page_size);
    }
}

// A header may also be mere data, so all that it describes must be mapped.
static bool is_loaded_at(const struct process_memory *memory, const struct loaded_image *image,
                         struct address_range range)
{
    bool has_code = false;
    layout_for_each_segment (segment, &image->layout) {
        if (segment->p_type != PT_LOAD || !segment->p_filesz)
            continue;
        process_address start = image->bias + segment->p_vaddr, end = start + segment->p_filesz;
        if (!process_memory_find(memory, start) || !process_memory_find(memory, end - 1))
            return false;
        has_code |= segment_is_code(segment) && start < range.end && range.start < end;
    }
    return has_code;
}

const struct executable_mapping *process_memory_find_image(const struct process_memory *memory,
                                                           struct address_range range,
                                                           struct loaded_image *ret)
{
    size_t after = vector_upper_bound(&memory->mappings, start, range.start);
    AUTO_VECTOR struct page_addresses pages = {0};
    for (size_t i = after; i-- > 0 && after - i <= MAX_HEADER_DISTANCE;) {
        const struct executable_mapping *mapping = &memory->mappings.items[i];
        // Reading a device's memory can have side effects.
        if (text_starts_with(mapping->path, "/dev/") && mapping->is_shared &&
            !mapping_is_anonymous(mapping->path) && !text_starts_with(mapping->path, "/dev/shm/"))
            break;
        pages.count = 0;
        process_memory_list_pages(
            memory, mapping, (struct address_range){mapping->start, mapping->start + 1}, &pages);
        if (pages.count && loaded_image_read(memory->fd, mapping->start, ret) &&
            is_loaded_at(memory, ret, range))
            return mapping;
    }
    return NULL;
}

process_address process_memory_entry_point(const struct process_memory *memory, bool is_32_bit)
{
    AUTO_VECTOR struct buffer stored = {0};
    file_read(&stored, "/proc/%d/auxv", memory->tid);
    size_t word = is_32_bit ? 4 : 8;
    for (struct cursor pairs = cursor_over(buffer_bytes(&stored)); pairs.left;) {
        uint64_t type = cursor_integer(&pairs, word), value = cursor_integer(&pairs, word);
        if (type == AT_ENTRY)
            return value;
    }
    return 0;
}
