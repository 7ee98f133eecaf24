#include "binary/pdb/unit.h"

#include "binary/pdb/records.h"

#define SIGNATURE_C13 4
#define INLINEES_HAVE_MORE_FILES 1
#define LINE_MASK 0xffffff
// These line numbers tell a debugger to step over or into the code.
#define LINE_HIDDEN 0xfeefee
#define LINE_ALWAYS_ENTERED 0xf00f00

enum subsection_kind {
    SUBSECTION_LINES = 0xf2,
    SUBSECTION_FILES = 0xf4,
    SUBSECTION_INLINEES = 0xf6,
};

static void add_function(struct pdb_unit *unit, linked_address start, uint64_t size,
                         struct pdb_function function)
{
    function.range = (struct linked_range){start, start + size};
    if (start && size)
        vector_push(&unit->functions, function);
}

// `rest` is what follows the record.
static void read_procedure(struct pdb_unit *unit, const struct pdb_layout *layout,
                           struct codeview_record record, struct cursor rest)
{
    struct cursor *body = &record.body;
    cursor_u32(body);
    uint64_t end = cursor_u32(body), here = (uint64_t)(rest.next - unit->stream.items);
    cursor_u32(body);
    uint32_t size = cursor_u32(body);
    cursor_bytes(body, 12); // Its prologue, epilogue and type.
    linked_address start = pdb_layout_read_place(layout, body);
    cursor_bytes(body, 1);
    add_function(unit, start, size,
                 (struct pdb_function){
                     .name = cursor_string(body),
                     .entry = start,
                     .is_global = record.kind == S_GPROC32 || record.kind == S_GPROC32_ID,
                     .scope = cursor_bytes(&rest, end - here),
                 });
}

static void read_thunk(struct pdb_unit *unit, const struct pdb_layout *layout, struct cursor body)
{
    cursor_bytes(&body, 12);
    linked_address start = pdb_layout_read_place(layout, &body);
    uint64_t size = cursor_integer(&body, 2);
    cursor_bytes(&body, 1);
    add_function(
        unit, start, size,
        (struct pdb_function){.name = cursor_string(&body), .entry = start, .is_global = true});
}

// A moved part gets its name once all functions are known.
static void read_moved_part(struct pdb_unit *unit, const struct pdb_layout *layout,
                            struct cursor body)
{
    cursor_bytes(&body, 8);
    uint32_t size = cursor_u32(&body);
    cursor_u32(&body);
    uint32_t offset = cursor_u32(&body), parent_offset = cursor_u32(&body);
    linked_address start = pdb_layout_place(layout, cursor_integer(&body, 2), offset);
    linked_address entry = pdb_layout_place(layout, cursor_integer(&body, 2), parent_offset);
    add_function(unit, start, size, (struct pdb_function){.name = "", .entry = entry});
}

// Of functions that were folded into one, the first in the stream comes last, and so is found.
static int compare_functions(const void *left, const void *right)
{
    const struct pdb_function *a = left, *b = right;
    return three_way(a->range.start, b->range.start)
               ?: three_way((uintptr_t)b->name, (uintptr_t)a->name);
}

void pdb_unit_init(struct pdb_unit *unit, struct pdb_file *file, uint32_t index)
{
    struct pdb_unit_header header = file->units.items[index];
    struct cursor stream = cursor_over(pdb_file_read(file, header.stream, &unit->stream));
    struct cursor records = cursor_part(&stream, header.symbols_size);
    cursor_bytes(&stream, header.old_lines_size);
    unit->subsections = cursor_bytes(&stream, header.lines_size);
    file->is_damaged |= stream.overrun && header.stream != PDB_NO_STREAM;
    if (cursor_u32(&records) != SIGNATURE_C13)
        return;
    for (struct codeview_record record; codeview_next_record(&records, &record);) {
        if (record.kind == S_GPROC32 || record.kind == S_LPROC32 || record.kind == S_GPROC32_ID ||
            record.kind == S_LPROC32_ID)
            read_procedure(unit, &file->layout, record, records);
        else if (record.kind == S_THUNK32)
            read_thunk(unit, &file->layout, record.body);
        else if (record.kind == S_SEPCODE)
            read_moved_part(unit, &file->layout, record.body);
    }
    vector_sort(&unit->functions, compare_functions);
    vector_for_each (part, &unit->functions) {
        const struct pdb_function *whole =
            *part->name ? NULL : pdb_unit_function(unit, part->entry, &(struct linked_range){0});
        if (whole)
            *part = (struct pdb_function){part->range, whole->name, whole->entry, whole->is_global};
    }
    vector_retain(function, &unit->functions, *function->name);
}

void pdb_unit_deinit(struct pdb_unit *unit)
{
    vector_deinit(&unit->stream);
    vector_deinit(&unit->functions);
    vector_deinit(&unit->lines);
    vector_deinit(&unit->inlinee_starts);
    id_map_deinit(&unit->inlinee_numbers);
}

const struct pdb_function *pdb_unit_function(const struct pdb_unit *unit, linked_address address,
                                             struct linked_range *ret_gap)
{
    const struct pdb_function *functions = unit->functions.items;
    size_t after = vector_upper_bound(&unit->functions, range.start, address);
    if (after && address < functions[after - 1].range.end)
        return &functions[after - 1];
    ret_gap->start = after ? functions[after - 1].range.end : 0;
    ret_gap->end = after < unit->functions.count ? functions[after].range.start : UINT64_MAX;
    return NULL;
}

// Reads the lines of one range of code, which has a block of lines for each run of it that comes
// from one file. Folded functions each have such a range, and the first is used, like its name.
static void read_line_blocks(struct pdb_unit *unit, const struct pdb_layout *layout,
                             struct cursor blocks, struct id_map *starts)
{
    linked_address start = pdb_layout_read_place(layout, &blocks);
    cursor_bytes(&blocks, 2);
    uint32_t size = cursor_u32(&blocks);
    if (!start || (*id_map_slot(starts, 0, start))++)
        return;
    vector_push(&unit->lines, {start + size});
    size_t first = unit->lines.count;
    while (blocks.left) {
        uint32_t file = cursor_u32(&blocks), count = cursor_u32(&blocks);
        // The block's size includes these three words, and any columns after the lines.
        struct cursor entries = cursor_part(&blocks, (uint64_t)cursor_u32(&blocks) - 12);
        for (uint32_t i = 0; i < count && entries.left; i++) {
            uint32_t offset = cursor_u32(&entries), line = cursor_u32(&entries) & LINE_MASK;
            if (line == LINE_HIDDEN || line == LINE_ALWAYS_ENTERED)
                line = 0;
            if (offset < size)
                vector_push(&unit->lines,
                            {start + offset, {file, line}, (uint32_t)unit->lines.count});
        }
    }
    // clang has no entry for an inlined call that a function starts with.
    if (first < unit->lines.count)
        unit->lines.items[first].start = start;
}

static void read_inlinees(struct pdb_unit *unit, struct cursor entries)
{
    bool has_more_files = cursor_u32(&entries) == INLINEES_HAVE_MORE_FILES;
    while (entries.left) {
        uint32_t id = cursor_u32(&entries), file = cursor_u32(&entries);
        uint32_t number = id_map_number(&unit->inlinee_numbers, 0, id);
        *vector_slot(&unit->inlinee_starts, number - 1) =
            (struct pdb_position){file, cursor_u32(&entries)};
        if (has_more_files)
            cursor_bytes(&entries, (uint64_t)cursor_u32(&entries) * sizeof(uint32_t));
    }
}

static int compare_lines(const void *left, const void *right)
{
    const struct pdb_line *a = left, *b = right;
    return three_way(a->start, b->start) ?: three_way(a->order, b->order);
}

void pdb_unit_read_lines(struct pdb_unit *unit, const struct pdb_layout *layout)
{
    if (unit->has_read_lines)
        return;
    unit->has_read_lines = true;
    CLEANUP(id_map_deinit) struct id_map starts = {0};
    for (struct cursor rest = cursor_over(unit->subsections); rest.left;) {
        uint32_t kind = cursor_u32(&rest);
        struct bytes body = cursor_bytes(&rest, cursor_u32(&rest));
        cursor_pad(&rest, body.size);
        if (kind == SUBSECTION_LINES)
            read_line_blocks(unit, layout, cursor_over(body), &starts);
        else if (kind == SUBSECTION_FILES)
            unit->files = body;
        else if (kind == SUBSECTION_INLINEES)
            read_inlinees(unit, cursor_over(body));
    }
    vector_sort(&unit->lines, compare_lines);
}

struct pdb_position pdb_unit_position(const struct pdb_unit *unit, linked_address address,
                                      linked_address *end)
{
    size_t after = vector_upper_bound(&unit->lines, start, address);
    if (after < unit->lines.count)
        *end = minimum(*end, unit->lines.items[after].start);
    return after ? unit->lines.items[after - 1].position : (struct pdb_position){0};
}

bool pdb_unit_inlinee_start(const struct pdb_unit *unit, uint32_t id, struct pdb_position *ret)
{
    uint32_t number = id_map_get(&unit->inlinee_numbers, 0, id);
    *ret = number ? unit->inlinee_starts.items[number - 1] : (struct pdb_position){0};
    return number;
}
