#include "binary/pdb/layout.h"

#include "base/numbers.h"
#include "binary/pdb/records.h"
#include "binary/pe/section.h"

#define SECTION_MAP_ENTRY_SIZE 20
#define SECTION_IS_ABSOLUTE 0x200
#define MIN_ALIGNMENT (4 * KIB)
#define MAX_ALIGNMENT (64 * KIB)
#define ADDRESS_LIMIT (4 * GIB)

void pdb_layout_deinit(struct pdb_layout *layout)
{
    vector_deinit(&layout->sections);
    vector_deinit(&layout->omap);
}

void pdb_layout_add_headers(struct pdb_layout *layout, struct bytes section_headers)
{
    struct cursor headers = cursor_over(section_headers);
    for (struct pe_section section; pe_section_read(&headers, &section);)
        vector_push(&layout->sections,
                    {{section.range.start, section.range.end}, section.has_code});
}

// Returns the size of the image. Its headers come first.
static uint64_t place_sections(struct pdb_layout *layout, struct bytes section_map,
                               uint64_t alignment)
{
    layout->sections.count = 0;
    uint64_t next = alignment;
    for (struct cursor entries = cursor_from(section_map, 4);
         entries.left >= SECTION_MAP_ENTRY_SIZE;) {
        uint64_t flags = cursor_integer(&entries, 2);
        cursor_bytes(&entries, 14);
        uint64_t size = cursor_u32(&entries);
        if (flags & SECTION_IS_ABSOLUTE || next + size > ADDRESS_LIMIT)
            break;
        vector_push(&layout->sections, {{next, next + size}});
        next += (size + alignment - 1) / alignment * alignment;
    }
    return next;
}

bool pdb_layout_add_sizes(struct pdb_layout *layout, struct bytes section_map, uint64_t image_size)
{
    for (uint64_t alignment = MIN_ALIGNMENT; alignment <= MAX_ALIGNMENT; alignment *= 2)
        if (place_sections(layout, section_map, alignment) == image_size || !image_size)
            return true;
    return false;
}

static int compare_entries(const void *left, const void *right)
{
    const struct omap_entry *a = left, *b = right;
    return three_way(a->address, b->address);
}

void pdb_layout_add_omap(struct pdb_layout *layout, struct bytes omap)
{
    for (struct cursor entries = cursor_over(omap); entries.left >= sizeof(struct omap_entry);) {
        uint32_t address = cursor_u32(&entries);
        vector_push(&layout->omap, {address, cursor_u32(&entries)});
    }
    vector_sort(&layout->omap, compare_entries);
}

const struct pdb_section *pdb_layout_section(const struct pdb_layout *layout, uint64_t number)
{
    return number - 1 < layout->sections.count ? &layout->sections.items[number - 1] : NULL;
}

linked_address pdb_layout_place(const struct pdb_layout *layout, uint64_t section, uint64_t offset)
{
    const struct pdb_section *found = pdb_layout_section(layout, section);
    return found && found->range.start + offset < found->range.end ? found->range.start + offset
                                                                   : 0;
}

linked_address pdb_layout_read_place(const struct pdb_layout *layout, struct cursor *cursor)
{
    uint32_t offset = cursor_u32(cursor);
    return pdb_layout_place(layout, cursor_integer(cursor, 2), offset);
}

static file_address start_of(const struct pdb_layout *layout, size_t index)
{
    return index < layout->omap.count ? layout->omap.items[index].address : ADDRESS_LIMIT;
}

linked_address pdb_layout_linked(const struct pdb_layout *layout, file_address address,
                                 file_address *ret_end)
{
    *ret_end = UINT64_MAX;
    if (address >= ADDRESS_LIMIT)
        return 0;
    size_t after = vector_upper_bound(&layout->omap, address, address);
    *ret_end = start_of(layout, after);
    if (!layout->omap.count)
        return address;
    const struct omap_entry *entry = after ? &layout->omap.items[after - 1] : NULL;
    return entry && entry->linked ? entry->linked + (address - entry->address) : 0;
}

// The part of an entry that was linked in `function`, which may be empty.
static struct address_range part_in(const struct pdb_layout *layout, size_t index,
                                    struct linked_range function)
{
    struct omap_entry entry = layout->omap.items[index];
    linked_address start = maximum(function.start, entry.linked);
    linked_address end =
        minimum(function.end, entry.linked + (start_of(layout, index + 1) - entry.address));
    if (!entry.linked || start >= end)
        return (struct address_range){UINT64_MAX, UINT64_MAX};
    return (struct address_range){entry.address + (start - entry.linked),
                                  entry.address + (end - entry.linked)};
}

struct address_range pdb_layout_piece(const struct pdb_layout *layout, file_address address,
                                      struct linked_range function)
{
    if (!layout->omap.count)
        return (struct address_range){function.start, function.end};
    size_t index = vector_upper_bound(&layout->omap, address, address) - 1;
    struct address_range piece = part_in(layout, index, function);
    for (size_t i = index; i && part_in(layout, i - 1, function).end == piece.start; i--)
        piece.start = part_in(layout, i - 1, function).start;
    for (size_t i = index + 1;
         i < layout->omap.count && part_in(layout, i, function).start == piece.end; i++)
        piece.end = part_in(layout, i, function).end;
    return piece;
}
