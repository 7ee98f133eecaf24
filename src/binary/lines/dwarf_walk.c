// libdw's own shortcuts cannot be used: dwarf_addrdie needs .debug_aranges, which clang does not
// write, and dwarf_getscopes finds nothing under gcc -flto. So this visits every unit that
// .debug_aranges does not rule out, and walks the whole tree of those that hold a wanted address.
#include "binary/lines/dwarf_walk.h"
#include "binary/demangle.h"

#include <dwarf.h>
#include <xxhash.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "binary/lines/file_digests.h"

#define MAX_TREE_DEPTH 512

struct inlined_call {
    Dwarf_Die die;
    const struct inlined_call *outer;
};

struct wanted {
    file_address address;
    size_t unit; // The number of the unit that claimed it, from 1.
    const struct inlined_call *innermost;
};

enum listing {
    UNIT_NOT_LISTED,
    UNIT_NOT_WANTED,
    UNIT_WANTED,
};

struct walk {
    const struct line_query *query;
    VECTOR(struct wanted) wanted;
    struct buffer *answer;
    struct arena calls;
    struct id_map sent_digests; // By a hash of the record.

    struct id_map listed_units; // From the offset of a unit's DIE to its `enum listing`.

    size_t unit_number;
    Dwarf_Die unit; // With split DWARF, the skeleton, which has the line table.
    const char *directory;
};

// libdw keeps both of these in its caller, from one range to the next.
struct range_position {
    ptrdiff_t offset;
    Dwarf_Addr base;
};

// Steps through the ranges of a DIE. Linkers give discarded functions the address 0 or 1, from
// where a long one would reach into real code.
static bool next_range(Dwarf_Die *die, struct range_position *position, struct address_range *ret)
{
    while ((position->offset =
                dwarf_ranges(die, position->offset, &position->base, &ret->start, &ret->end)) > 0)
        if (ret->start > 1)
            return true;
    return false;
}

static struct wanted *first_wanted(struct walk *walk, struct address_range range)
{
    return walk->wanted.items + vector_upper_bound(&walk->wanted, address, range.start - 1);
}

static bool is_within(const struct walk *walk, const struct wanted *wanted,
                      struct address_range range)
{
    return wanted < walk->wanted.items + walk->wanted.count && wanted->address < range.end;
}

// Makes `die` the innermost scope of the wanted addresses that it covers. For an inlined call that
// covers any, returns the call.
static const struct inlined_call *enter_scope(struct walk *walk, Dwarf_Die *die, bool inlined,
                                              const struct inlined_call *outer)
{
    const struct inlined_call *call = NULL;
    struct address_range range;
    for (struct range_position position = {0}; next_range(die, &position, &range);) {
        for (struct wanted *wanted = first_wanted(walk, range); is_within(walk, wanted, range);
             wanted++) {
            if (wanted->unit != walk->unit_number)
                continue;
            if (inlined && !call)
                call = arena_copy(&walk->calls, &(struct inlined_call){*die, outer}, sizeof(*call));
            wanted->innermost = call;
        }
    }
    return call;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_TREE_DEPTH.
static void walk_children(struct walk *walk, Dwarf_Die *parent, const struct inlined_call *outer,
                          unsigned depth)
{
    Dwarf_Die die;
    if (depth == MAX_TREE_DEPTH || dwarf_child(parent, &die) != 0)
        return;
    do {
        const struct inlined_call *call;
        switch (dwarf_tag(&die)) {
        case DW_TAG_subprogram:
            // Even one that covers nothing may hold a lambda or nested function that does.
            enter_scope(walk, &die, false, NULL);
            walk_children(walk, &die, NULL, depth + 1);
            break;
        case DW_TAG_inlined_subroutine:
            call = enter_scope(walk, &die, true, outer);
            if (call)
                walk_children(walk, &die, call, depth + 1);
            break;
        case DW_TAG_lexical_block:
        case DW_TAG_try_block:
        case DW_TAG_catch_block:
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
        case DW_TAG_enumeration_type:
            walk_children(walk, &die, outer, depth + 1);
            break;
        default:
            break;
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void put_position(struct walk *walk, const char *file, uint64_t line)
{
    if (file && *file != '/' && walk->directory && *walk->directory == '/')
        buffer_printf(walk->answer, "%s/", walk->directory);
    buffer_append_string(walk->answer, file ?: "");
    buffer_append_varint(walk->answer, line);
}

static void put_line(struct walk *walk, Dwarf_Line *line)
{
    int number = 0;
    dwarf_lineno(line, &number);
    put_position(walk, number > 0 ? dwarf_linesrc(line, NULL, NULL) : NULL, maximum(number, 0));
}

static void put_call_site(struct walk *walk, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index, line = 0;
    Dwarf_Die unit;
    Dwarf_Files *files;
    const char *file = NULL;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &index) == 0 &&
        dwarf_diecu(call, &unit, NULL, NULL) && dwarf_getsrcfiles(&unit, &files, NULL) == 0)
        file = dwarf_filesrc(files, index, NULL, NULL);
    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
    put_position(walk, file, line);
}

static const char *inlined_name(Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    const char *linkage =
        dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute)
                             ?: dwarf_attr_integrate(call, DW_AT_MIPS_linkage_name, &attribute));
    const char *name = dwarf_formstring(dwarf_attr_integrate(call, DW_AT_name, &attribute));
    // A linkage name is worth having only if it is a mangled one, with the function's scope in it.
    if (linkage && is_mangled(linkage))
        return linkage;
    return name && *name ? name : "[inlined]";
}

static void put_levels(struct walk *walk, const struct wanted *wanted)
{
    Dwarf_Line *line = dwarf_getsrc_die(&walk->unit, wanted->address);
    if (!line)
        return;
    const struct inlined_call *call = wanted->innermost;
    Dwarf_Die callee;
    for (unsigned depth = 0;; depth++, call = call->outer) {
        Dwarf_Die die = call ? call->die : (Dwarf_Die){0};
        buffer_append_varint(walk->answer, RECORD_INLINE_LEVEL);
        buffer_append_varint(walk->answer, (uint64_t)(wanted - walk->wanted.items));
        buffer_append_varint(walk->answer, depth);
        buffer_append_string(walk->answer, call ? inlined_name(&die) : "");
        if (depth == 0)
            put_line(walk, line);
        else
            put_call_site(walk, &callee);
        if (!call)
            break;
        callee = die;
    }
}

static void put_line_start(struct walk *walk, file_address address)
{
    Dwarf_Line *line = dwarf_getsrc_die(&walk->unit, address);
    buffer_append_varint(walk->answer, RECORD_LINE_START);
    buffer_append_varint(walk->answer, address);
    if (line)
        put_line(walk, line);
    else
        put_position(walk, NULL, 0);
}

static void put_line_starts(struct walk *walk)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(&walk->unit, &lines, &count) != 0)
        return;
    const __auto_type ranges = &walk->query->ranges;
    file_address last = 0;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr address;
        bool ends_sequence;
        if (dwarf_lineaddr(line, &address) || dwarf_lineendsequence(line, &ends_sequence) ||
            ends_sequence || address == last)
            continue;
        last = address;
        size_t after = vector_upper_bound(ranges, start, address);
        if (after && address < ranges->items[after - 1].end)
            put_line_start(walk, address);
    }
}

static void put_file(struct walk *walk, const char *file, uint64_t digest)
{
    buffer_append_varint(walk->answer, RECORD_FILE);
    put_position(walk, file, digest);
}

// Most units have the same headers, so each is sent once.
static void put_digests(struct walk *walk, Dwarf *dwarf)
{
    AUTO_VECTOR struct file_digests digests = {0};
    read_file_digests(dwarf, &walk->unit, &digests);
    Dwarf_Files *files;
    size_t count;
    if (!digests.count || dwarf_getsrcfiles(&walk->unit, &files, &count) != 0)
        return;
    for (size_t i = 0; i < minimum(count, digests.count); i++) {
        size_t start = walk->answer->count;
        put_file(walk, dwarf_filesrc(files, i, NULL, NULL), digests.items[i]);
        size_t sent = walk->sent_digests.count;
        if (id_map_number(&walk->sent_digests, 0,
                          XXH3_64bits(walk->answer->items + start, walk->answer->count - start)) <=
            sent)
            walk->answer->count = start;
    }
}

static void put_positions(struct walk *walk)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(&walk->unit, &lines, &count) != 0)
        return;
    const char *last_file = NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        const char *file = dwarf_linesrc(line, NULL, NULL);
        int number, column;
        bool ends_sequence;
        if (!file || dwarf_lineno(line, &number) || dwarf_linecol(line, &column) ||
            dwarf_lineendsequence(line, &ends_sequence) || ends_sequence)
            continue;
        if (file != last_file)
            put_file(walk, last_file = file, 0);
        buffer_append_varint(walk->answer, RECORD_POSITION);
        buffer_append_varint(walk->answer, (unsigned)number);
        buffer_append_varint(walk->answer, (unsigned)column);
    }
}

// Gives the current unit the wanted addresses that it covers and no earlier unit does.
static bool claim_addresses(struct walk *walk)
{
    bool claimed = false;
    struct address_range range;
    for (struct range_position position = {0}; next_range(&walk->unit, &position, &range);) {
        for (struct wanted *wanted = first_wanted(walk, range); is_within(walk, wanted, range);
             wanted++) {
            claimed |= !wanted->unit;
            wanted->unit = wanted->unit ?: walk->unit_number;
        }
    }
    return claimed;
}

// Asking a unit itself for its ranges takes a microsecond or two, and libc has 4,000 units.
static void read_listed_units(struct walk *walk, Dwarf *dwarf)
{
    Dwarf_Aranges *ranges;
    size_t count;
    if (dwarf_getaranges(dwarf, &ranges, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off unit;
        if (dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, &size, &unit) != 0)
            continue;
        struct address_range range = {start, start + size};
        uint32_t *listing = id_map_slot(&walk->listed_units, 0, unit);
        if (*listing != UNIT_WANTED)
            *listing =
                is_within(walk, first_wanted(walk, range), range) ? UNIT_WANTED : UNIT_NOT_WANTED;
    }
}

void dwarf_answer_query(Dwarf *dwarf, const struct line_query *query, struct buffer *answer)
{
    struct walk walk = {.query = query, .answer = answer};
    vector_for_each (address, &query->addresses)
        vector_push(&walk.wanted, (struct wanted){.address = *address});
    read_listed_units(&walk, dwarf);

    uint8_t type;
    for (Dwarf_CU *unit = NULL;
         walk.wanted.count &&
         dwarf_get_units(dwarf, unit, &unit, NULL, &type, &walk.unit, NULL) == 0;) {
        walk.unit_number++;
        if ((type != DW_UT_compile && type != DW_UT_skeleton) ||
            id_map_get(&walk.listed_units, 0, dwarf_dieoffset(&walk.unit)) == UNIT_NOT_WANTED ||
            !claim_addresses(&walk))
            continue;
        Dwarf_Attribute attribute;
        walk.directory = dwarf_formstring(dwarf_attr(&walk.unit, DW_AT_comp_dir, &attribute));
        put_digests(&walk, dwarf);
        if (query->wants_positions) {
            put_positions(&walk);
            continue;
        }
        Dwarf_Die split = {0};
        if (type == DW_UT_skeleton)
            dwarf_cu_info(unit, NULL, NULL, NULL, &split, NULL, NULL, NULL);
        walk_children(&walk, split.addr ? &split : &walk.unit, NULL, 0);

        vector_for_each (wanted, &walk.wanted)
            if (wanted->unit == walk.unit_number)
                put_levels(&walk, wanted);
        if (query->ranges.count)
            put_line_starts(&walk);
    }
    vector_deinit(&walk.wanted);
    arena_deinit(&walk.calls);
    id_map_deinit(&walk.sent_digests);
    id_map_deinit(&walk.listed_units);
}
