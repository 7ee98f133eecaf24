#include "capture/moved_text.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "binary/loaded_image.h"
#include "binary/mapping_names.h"
#include "os/clock.h"
#include "os/file.h"

#define COMPARED_PAGES 32
// Breakpoints and patches change a few bytes. Other code has hardly any in common.
#define BYTES_PER_TOLERATED_CHANGE 32
#define FIRST_DELAY_NS NS_PER_MS
#define LAST_DELAY_NS (4 * NS_PER_SECOND)
// An image in writable memory is copied no sooner than this, as its loader may be at work.
#define LOADING_NS (30 * NS_PER_MS)
#define MAX_UNSETTLED 256
// This many of a process's mappings are examined even in a gap, as a loader may put an image there.
#define ALWAYS_EXAMINED 8

// A process that has had executable memory without a file.
struct examined_process {
    uint32_t pid;
    unsigned examined_count;
    // Ranges between files that hold no binary's code have the value 1. A JIT compiler can map
    // memory thousands of times a second, and each look at its process would hold that up.
    struct range_map gaps;
};

struct unsettled_mapping {
    struct message origin;
    struct address_range range;
    bool was_rebuilt;             // Reported as an image in memory, so only a file would do better.
    struct placed_file taken_for; // The binary that it has been reported as, or none.
    // The mapping is where a binary's code belongs, and that code is still being copied.
    bool awaits_text;
    uint64_t due_ns, delay_ns;
};

struct moved_text {
    struct mapped_files *files;
    code_handler *handler;
    void *context;
    VECTOR(struct examined_process) processes;
    struct id_map process_numbers;
    VECTOR(struct unsettled_mapping) unsettled;
};

struct moved_text *moved_text_create(struct mapped_files *files, code_handler *handler,
                                     void *context)
{
    struct moved_text *moved = allocate(1, sizeof(*moved));
    *moved = (struct moved_text){files, handler, context};
    return moved;
}

void moved_text_destroy(struct moved_text *moved)
{
    vector_for_each (process, &moved->processes)
        vector_deinit(&process->gaps);
    vector_deinit(&moved->processes);
    id_map_deinit(&moved->process_numbers);
    vector_deinit(&moved->unsettled);
    free(moved);
}

static struct address_range overlap(struct address_range a, struct address_range b)
{
    return (struct address_range){maximum(a.start, b.start), minimum(a.end, b.end)};
}

static bool overlaps(struct address_range a, struct address_range b)
{
    return a.start < b.end && b.start < a.end;
}

static struct address_range segment_range(const GElf_Phdr *segment, uint64_t bias)
{
    return (struct address_range){bias + segment->p_vaddr,
                                  bias + segment->p_vaddr + segment->p_filesz};
}

// One look at a mapping, and what it found.
struct inspection {
    struct mapped_files *files;
    const struct process_memory *memory;
    const struct executable_mapping *mapping; // The mapping as it is now.
    struct address_range range;
    struct address_range gap; // The range between the binaries around it.
    bool gap_has_text;

    struct placed_file owner; // The binary whose code belongs in `text`, a part of the range.
    struct address_range text;
    bool is_text, is_settled;
};

struct comparison {
    uint64_t equal, different;
    bool is_incomplete; // Some of the file's bytes are still zeros in memory.
};

static void compare_piece(const struct inspection *inspection, struct address_range piece,
                          struct comparison *result)
{
    struct address_range in_file = {piece.start - inspection->owner.bias,
                                    piece.end - inspection->owner.bias};
    AUTO_VECTOR struct buffer expected = {0}, found = {0};
    if (!elf_file_read_code(inspection->owner.file->layout, in_file.start, &in_file, &expected) ||
        !file_read_at(inspection->memory->fd, piece.start, buffer_room(&found, expected.count),
                      expected.count)) {
        result->is_incomplete = true;
        return;
    }
    for (size_t i = 0; i < expected.count; i++) {
        if (found.items[i])
            ++*(found.items[i] == expected.items[i] ? &result->equal : &result->different);
        else
            result->is_incomplete |= expected.items[i] != 0;
    }
}

// `is_loaded` is the evidence of the other segments.
static void compare_bytes(struct inspection *inspection, bool is_loaded)
{
    uint64_t page_size = (uint64_t)getpagesize();
    AUTO_VECTOR struct page_addresses pages = {0};
    if (inspection->memory->fd >= 0)
        process_memory_list_pages(inspection->memory, inspection->mapping, inspection->text,
                                  &pages);
    struct comparison result = {.is_incomplete = pages.count * page_size <
                                                 inspection->text.end - inspection->text.start};
    for (size_t i = 0; i < pages.count; i += pages.count / COMPARED_PAGES + 1) {
        struct address_range page = {pages.items[i], pages.items[i] + page_size};
        compare_piece(inspection, overlap(page, inspection->text), &result);
    }
    bool differs = result.different * BYTES_PER_TOLERATED_CHANGE > result.equal;
    inspection->is_text = !differs && (result.equal || is_loaded);
    inspection->is_settled = differs || !result.is_incomplete || inspection->memory->fd < 0;
}

static void try_owner(struct inspection *inspection, struct placed_file owner, bool is_loaded)
{
    vector_for_each (segment, &owner.file->layout->segments) {
        struct address_range text = segment_range(segment, owner.bias);
        if (!segment_is_code(segment))
            continue;
        inspection->gap_has_text |= overlaps(text, inspection->gap);
        if (inspection->is_text || !overlaps(text, inspection->range))
            continue;
        inspection->owner = owner;
        inspection->text = overlap(text, inspection->range);
        compare_bytes(inspection, is_loaded);
    }
}

// A file that is mapped as data has no segments in place, and none that is writable. Segments share
// pages of the file, so one mapping may be of any of several.
static void try_neighbour(struct inspection *inspection, const struct executable_mapping *neighbour,
                          struct mapped_file *file)
{
    vector_for_each (segment, &file->layout->segments) {
        if (!overlaps(
                (struct address_range){neighbour->offset, neighbour->offset + neighbour->size},
                (struct address_range){segment->p_offset, segment->p_offset + segment->p_filesz}))
            continue;
        uint64_t bias = neighbour->start - neighbour->offset - segment->p_vaddr + segment->p_offset;
        bool fits = true, has_variables = false;
        vector_for_each (other, &file->layout->segments) {
            process_address last = segment_range(other, bias).end - 1;
            const struct executable_mapping *there = process_memory_find(inspection->memory, last);
            bool is_of_file = there && there->inode == neighbour->inode;
            fits &= !other->p_filesz ||
                    (there && (!is_of_file || there->offset + (last - there->start) ==
                                                  other->p_offset + other->p_filesz - 1));
            has_variables |= is_of_file && there->is_writable && other->p_flags & PF_W;
        }
        if (fits)
            try_owner(inspection, (struct placed_file){file, bias}, has_variables);
    }
}

// `step` is 1 or -1. A binary's segments are private mappings, which hugetlbfs's need not be.
static const struct executable_mapping *find_neighbour(const struct inspection *inspection,
                                                       long step)
{
    const struct executable_mapping *all = inspection->memory->mappings.items;
    for (size_t i = (size_t)(inspection->mapping - all + step);
         i < inspection->memory->mappings.count; i += (size_t)step)
        if (*all[i].path == '/' && !mapping_is_anonymous(all[i].path) && !all[i].is_shared &&
            all[i].inode != inspection->mapping->inode)
            return &all[i];
    return NULL;
}

// The kernel knows where a program is even if none of its file is mapped any more.
static void try_program(struct inspection *inspection)
{
    pid_t tid = inspection->memory->tid;
    AUTO_FREE char *link = text_format("/proc/%d/exe", tid);
    AUTO_FREE char *path = file_read_link("%s", link);
    struct stat status;
    if (stat(link, &status) < 0)
        return;
    struct mapped_file *file =
        mapped_files_find(inspection->files, tid,
                          &(struct executable_mapping){
                              .path = path, .device = status.st_dev, .inode = status.st_ino});
    if (!file)
        return;
    const GElf_Ehdr *header = &file->layout->header;
    process_address entry =
        process_memory_entry_point(inspection->memory, header->e_ident[EI_CLASS] == ELFCLASS32);
    if (entry)
        try_owner(inspection, (struct placed_file){file, entry - header->e_entry}, true);
}

static void try_files(struct inspection *inspection)
{
    const struct executable_mapping *neighbours[] = {find_neighbour(inspection, -1),
                                                     find_neighbour(inspection, 1)};
    inspection->gap = (struct address_range){neighbours[0] ? mapping_range(neighbours[0]).end : 0,
                                             neighbours[1] ? neighbours[1]->start : UINT64_MAX};
    for (size_t i = 0; i < ARRAY_COUNT(neighbours); i++) {
        struct mapped_file *file =
            neighbours[i]
                ? mapped_files_find(inspection->files, inspection->memory->tid, neighbours[i])
                : NULL;
        if (file)
            try_neighbour(inspection, neighbours[i], file);
    }
    if (!inspection->is_text)
        try_program(inspection);
}

// `is_filled` says that the mapping's contents can be taken as they are.
static void try_image(struct inspection *inspection, bool is_filled)
{
    struct loaded_image image;
    if (!process_memory_find_image(inspection->memory, inspection->range, &image))
        return;
    inspection->gap_has_text = true;
    inspection->is_settled = is_filled;
    struct placed_file loaded =
        is_filled
            ? mapped_files_open_loaded(inspection->files, inspection->memory, inspection->range)
            : (struct placed_file){0};
    if (loaded.file)
        try_owner(inspection, loaded, false);
}

// Reports what has changed since `subject` was last looked at. Returns whether that is final.
static bool look_at(struct moved_text *moved, struct unsettled_mapping *subject,
                    const struct executable_mapping *reported, bool is_filled,
                    struct range_map *gaps)
{
    CLEANUP(process_memory_deinit) struct process_memory memory;
    process_memory_init(&memory, (pid_t)subject->origin.tid);
    struct inspection inspection = {moved->files, &memory,
                                    process_memory_find(&memory, subject->range.start),
                                    subject->range, .is_settled = true};
    // A file that has been mapped there since will be reported next.
    if (!inspection.mapping || (reported && !mapping_is_anonymous(inspection.mapping->path) &&
                                mapping_is_anonymous(reported->path)))
        return true;
    try_files(&inspection);
    if (!inspection.owner.file && !subject->was_rebuilt)
        try_image(&inspection, is_filled);
    // A copy that is under way can match at the wrong offset, so a new match is looked at again.
    struct placed_file found = inspection.is_text ? inspection.owner : (struct placed_file){0};
    bool has_changed =
        found.file != subject->taken_for.file || found.bias != subject->taken_for.bias;
    if (has_changed)
        moved->handler(moved->context, subject->origin,
                       found.file ? inspection.text : subject->range, found);
    subject->taken_for = found;
    subject->awaits_text = inspection.owner.file && (!found.file || has_changed);
    if (gaps && !inspection.gap_has_text)
        range_map_insert(gaps, (struct range){inspection.gap.start, inspection.gap.end, true});
    return inspection.is_settled && !(has_changed && inspection.mapping->is_writable);
}

static struct examined_process *add_process(struct moved_text *moved, uint32_t pid)
{
    uint32_t *number = id_map_slot(&moved->process_numbers, 0, pid);
    if (!*number) {
        vector_push(&moved->processes, {pid});
        *number = (uint32_t)moved->processes.count;
    }
    return &moved->processes.items[*number - 1];
}

void moved_text_examine(struct moved_text *moved, struct message origin,
                        const struct executable_mapping *mapping, const struct mapped_file *file,
                        bool existing)
{
    bool is_plain = file && (*file->path == '[' || (file->layout && !file->is_from_memory));
    if (is_plain && !id_map_get(&moved->process_numbers, 0, origin.pid))
        return;
    struct address_range range = mapping_range(mapping);
    vector_retain(earlier, &moved->unsettled,
                  earlier->origin.pid != origin.pid || !overlaps(earlier->range, range));
    struct examined_process *process = add_process(moved, origin.pid);
    if (is_plain) {
        range_map_insert(&process->gaps, (struct range){range.start, range.end, false});
        return;
    }
    const struct range *gap = range_map_find(&process->gaps, range.start);
    if (process->examined_count >= ALWAYS_EXAMINED && gap && gap->value && range.end <= gap->end)
        return;
    process->examined_count++;
    struct unsettled_mapping subject = {origin, range, file && file->is_from_memory,
                                        .due_ns = clock_now_ns() + FIRST_DELAY_NS, FIRST_DELAY_NS};
    if (!look_at(moved, &subject, mapping, existing || !mapping->is_writable, &process->gaps) &&
        moved->unsettled.count < MAX_UNSETTLED)
        vector_push(&moved->unsettled, subject);
}

void moved_text_forget(struct moved_text *moved, uint32_t pid)
{
    uint32_t number = id_map_get(&moved->process_numbers, 0, pid);
    if (!number)
        return;
    vector_retain(subject, &moved->unsettled, subject->origin.pid != pid);
    struct examined_process *process = &moved->processes.items[number - 1];
    vector_deinit(&process->gaps);
    *process = moved->processes.items[--moved->processes.count];
    *id_map_slot(&moved->process_numbers, 0, process->pid) = number;
    id_map_remove(&moved->process_numbers, 0, pid);
}

static bool stays_unsettled(struct moved_text *moved, struct unsettled_mapping *subject,
                            uint64_t clock_ns)
{
    if (clock_ns < subject->due_ns)
        return true;
    subject->delay_ns *= 2;
    subject->due_ns = clock_ns + subject->delay_ns;
    return !look_at(moved, subject, NULL, subject->delay_ns > LOADING_NS, NULL) &&
           subject->delay_ns <= LAST_DELAY_NS;
}

void moved_text_poll(struct moved_text *moved, uint64_t clock_ns)
{
    vector_retain(subject, &moved->unsettled, stays_unsettled(moved, subject, clock_ns));
}

void moved_text_look_ahead(struct moved_text *moved)
{
    vector_retain(subject, &moved->unsettled,
                  !subject->awaits_text ||
                      !look_at(moved, subject, NULL, subject->delay_ns > LOADING_NS, NULL));
}

uint64_t moved_text_deadline_ns(const struct moved_text *moved)
{
    uint64_t deadline_ns = UINT64_MAX;
    vector_for_each (subject, &moved->unsettled)
        deadline_ns = minimum(deadline_ns, subject->due_ns);
    return deadline_ns;
}
