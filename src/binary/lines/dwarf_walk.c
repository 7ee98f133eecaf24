// libdw's own shortcuts cannot be used: dwarf_addrdie needs .debug_aranges, which clang does not
// write, and dwarf_getscopes finds nothing under gcc -flto. So this visits every unit that
// .debug_aranges does not rule out, and walks the whole tree of those that hold a wanted address.
#include "binary/lines/dwarf_walk.h"

#include <dwarf.h>
#include <xxhash.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "binary/lines/dwarf_dies.h"
#include "binary/lines/file_digests.h"

struct inlined_call {
    Dwarf_Die die;
    const struct inlined_call *outer;
};

struct wanted {
    file_address address;
    size_t unit; // The number of the unit that claimed it, from 1.
    const struct inlined_call *innermost;
    Dwarf_Die owner;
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
    struct dwarf_unit *unit;
};

static struct wanted *first_wanted(struct walk *walk, struct address_range range)
{
    return walk->wanted.items + vector_upper_bound(&walk->wanted, address, range.start - 1);
}

static bool is_within(const struct walk *walk, const struct wanted *wanted,
                      struct address_range range)
{
    return wanted < walk->wanted.items + walk->wanted.count && wanted->address < range.end;
}

static void put_name(struct walk *walk, Dwarf_Die *function)
{
    buffer_append_string(walk->answer, (function->addr ? die_function_name(function) : NULL) ?: "");
}

static void put_owner(struct walk *walk, const struct wanted *wanted, Dwarf_Die *function)
{
    buffer_append_varint(walk->answer, RECORD_OWNER);
    buffer_append_varint(walk->answer, (uint64_t)(wanted - walk->wanted.items));
    put_name(walk, function);
    buffer_append_varint(walk->answer, wanted->unit == walk->unit_number);
}

// Makes `die` the innermost scope of the wanted addresses that it covers. For an inlined call that
// covers any, returns the call.
static const struct inlined_call *enter_scope(struct walk *walk, Dwarf_Die *die, bool inlined,
                                              const struct inlined_call *outer)
{
    const struct inlined_call *call = NULL;
    struct address_range range;
    for (struct range_position position = {0};
         die_next_range(walk->unit, die, &position, &range);) {
        for (struct wanted *wanted = first_wanted(walk, range); is_within(walk, wanted, range);
             wanted++) {
            if (!inlined && walk->query->wants_callees)
                put_owner(walk, wanted, die);
            if (wanted->unit != walk->unit_number)
                continue;
            if (inlined && !call)
                call = arena_copy(&walk->calls, &(struct inlined_call){*die, outer}, sizeof(*call));
            wanted->innermost = call;
            if (!inlined)
                wanted->owner = *die;
        }
    }
    return call;
}

// DWARF 5 has its own attributes for what GNU's extension to DWARF 4 says with older ones.
static void put_callee(struct walk *walk, Dwarf_Die *site, bool is_gnu)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr after;
    if (dwarf_formaddr(dwarf_attr(site, is_gnu ? DW_AT_low_pc : DW_AT_call_return_pc, &attribute),
                       &after) != 0)
        return;
    struct address_range last_byte = {after - 1, after};
    struct wanted *wanted = first_wanted(walk, last_byte);
    Dwarf_Die callee;
    const char *name =
        is_within(walk, wanted, last_byte) && wanted->unit == walk->unit_number &&
                die_follow(site, is_gnu ? DW_AT_abstract_origin : DW_AT_call_origin, &callee)
            ? die_function_name(&callee)
            : NULL;
    if (!name)
        return;
    buffer_append_varint(walk->answer, RECORD_CALLEE);
    buffer_append_varint(walk->answer, (uint64_t)(wanted - walk->wanted.items));
    buffer_append_string(walk->answer, name);
    put_name(walk, &wanted->owner);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_TREE_DEPTH.
static void walk_children(struct walk *walk, Dwarf_Die *parent, const struct inlined_call *outer,
                          unsigned depth)
{
    for (Dwarf_Die die = {0}; depth < MAX_TREE_DEPTH && die_next_child(walk->unit, parent, &die);) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram) {
            // Even a function that covers no wanted address may hold a lambda or nested function
            // that does.
            enter_scope(walk, &die, false, NULL);
            walk_children(walk, &die, NULL, depth + 1);
        } else if (tag == DW_TAG_inlined_subroutine) {
            const struct inlined_call *call = enter_scope(walk, &die, true, outer);
            if (call)
                walk_children(walk, &die, call, depth + 1);
        } else if (tag_is_scope(tag)) {
            walk_children(walk, &die, outer, depth + 1);
        } else if (walk->query->wants_callees &&
                   (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)) {
            put_callee(walk, &die, tag == DW_TAG_GNU_call_site);
        }
    }
}

static void put_position(struct walk *walk, const char *file, uint64_t line)
{
    if (file && *file != '/' && walk->unit->directory && *walk->unit->directory == '/')
        buffer_printf(walk->answer, "%s/", walk->unit->directory);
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
    const char *file = die_file(walk->unit, dwarf_attr(call, DW_AT_call_file, &attribute));
    put_position(walk, file, die_number(dwarf_attr(call, DW_AT_call_line, &attribute)));
}

static const char *inlined_name(struct walk *walk, Dwarf_Die *call)
{
    const char *name = die_function_name(call);
    Dwarf_Die origin;
    Dwarf_Attribute attribute;
    // A compiler's own functions may have no name, but then they have no attribute for one.
    if (!name && (!die_follow(call, DW_AT_abstract_origin, &origin) ||
                  die_inherited(call, DW_AT_name, &attribute)))
        dwarf_unit_note_damage(walk->unit);
    return name ?: "[inlined]";
}

static void put_levels(struct walk *walk, const struct wanted *wanted)
{
    Dwarf_Line *line = dwarf_getsrc_die(&walk->unit->skeleton, wanted->address);
    if (!line)
        return;
    const struct inlined_call *call = wanted->innermost;
    Dwarf_Die callee;
    for (unsigned depth = 0;; depth++, call = call->outer) {
        Dwarf_Die die = call ? call->die : (Dwarf_Die){0};
        buffer_append_varint(walk->answer, RECORD_INLINE_LEVEL);
        buffer_append_varint(walk->answer, (uint64_t)(wanted - walk->wanted.items));
        buffer_append_varint(walk->answer, depth);
        buffer_append_string(walk->answer, call ? inlined_name(walk, &die) : "");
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
    Dwarf_Line *line = dwarf_getsrc_die(&walk->unit->skeleton, address);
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
    if (dwarf_getsrclines(&walk->unit->skeleton, &lines, &count) != 0)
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
static void put_digests(struct walk *walk)
{
    AUTO_VECTOR struct file_digests digests = {0};
    read_file_digests(walk->unit->info->sections.of[DEBUG_LINE], &walk->unit->skeleton, &digests);
    Dwarf_Files *files;
    size_t count;
    if (!digests.count || dwarf_getsrcfiles(&walk->unit->skeleton, &files, &count) != 0)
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
    if (dwarf_getsrclines(&walk->unit->skeleton, &lines, &count) != 0)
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
    for (struct range_position position = {0};
         die_next_range(walk->unit, &walk->unit->skeleton, &position, &range);) {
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

static void put_fault(struct walk *walk, const char *fault)
{
    if (!fault)
        return;
    buffer_append_varint(walk->answer, RECORD_FAULT);
    buffer_append_string(walk->answer, fault);
}

static void answer_for_unit(struct walk *walk)
{
    put_digests(walk);
    if (walk->query->wants_positions) {
        put_positions(walk);
        return;
    }
    walk_children(walk, dwarf_unit_root(walk->unit), NULL, 0);
    if (dwarf_hasattr(&walk->unit->skeleton, DW_AT_stmt_list) &&
        dwarf_getsrclines(&walk->unit->skeleton, &(Dwarf_Lines *){NULL}, &(size_t){0}) != 0)
        debug_info_note_damage(walk->unit->info);
    vector_for_each (wanted, &walk->wanted)
        if (wanted->unit == walk->unit_number)
            put_levels(walk, wanted);
    if (walk->query->ranges.count)
        put_line_starts(walk);

    // rustc, and clang on request, keep the inlined calls in the skeleton too.
    struct dwarf_unit *unit = walk->unit;
    if (!unit->split.root.addr && is_skeleton(&unit->skeleton) &&
        dwarf_haschildren(&unit->skeleton))
        return;
    put_fault(walk, unit->fault);
    vector_for_each (wanted, &walk->wanted) {
        if (wanted->unit == walk->unit_number && (unit->fault || unit->info->supplementary_fault)) {
            buffer_append_varint(walk->answer, RECORD_INCOMPLETE);
            buffer_append_varint(walk->answer, (uint64_t)(wanted - walk->wanted.items));
        }
    }
}

void dwarf_answer_query(struct debug_info *info, const struct line_query *query,
                        struct buffer *answer)
{
    struct walk walk = {.query = query, .answer = answer};
    vector_for_each (address, &query->addresses)
        vector_push(&walk.wanted, (struct wanted){.address = *address});
    read_listed_units(&walk, info->dwarf);

    for (Dwarf_Die unit = {0}; walk.wanted.count && debug_info_next_unit(info, &unit);) {
        walk.unit_number++;
        if (id_map_get(&walk.listed_units, 0, dwarf_dieoffset(&unit)) == UNIT_NOT_WANTED)
            continue;
        walk.unit = debug_info_unit(info, &unit);
        if (claim_addresses(&walk))
            answer_for_unit(&walk);
    }
    put_fault(&walk, info->fault);
    put_fault(&walk, info->supplementary_fault);
    vector_deinit(&walk.wanted);
    arena_deinit(&walk.calls);
    id_map_deinit(&walk.sent_digests);
    id_map_deinit(&walk.listed_units);
}
