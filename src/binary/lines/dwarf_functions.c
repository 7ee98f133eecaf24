#include "binary/lines/dwarf_functions.h"

#include <dwarf.h>

#include "base/numbers.h"
#include "binary/lines/dwarf_dies.h"
#include "binary/probing/signature.h"

// Debug information of this size takes about a tenth of a second to read whole.
#define MAX_SIZE_READ_WHOLE (8 * MIB)
#define MAX_QUALIFIERS 32
#define MAX_IN_REGISTERS 16

struct inlined_function {
    const char *name;
    uint64_t places;
};

struct walk {
    VECTOR(struct address_range) wanted; // Each range is one byte long.
    struct dwarf_unit *unit;
    struct buffer *answer;
    struct id_map origins; // From an inlined function's DIE to its index in `inlined`, from 1.
    VECTOR(struct inlined_function) inlined;
};

static bool is_qualifier(int tag)
{
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

static bool follow_type(Dwarf_Die *die, Dwarf_Die *ret)
{
    Dwarf_Die owner = *die;
    for (int i = 0; i < MAX_QUALIFIERS && !dwarf_hasattr(&owner, DW_AT_type); i++)
        if (!die_follow(&owner, DW_AT_abstract_origin, &owner) &&
            !die_follow(&owner, DW_AT_specification, &owner))
            return false;
    return die_follow(&owner, DW_AT_type, ret);
}

static struct declared_value classify_number(Dwarf_Die *type, unsigned size)
{
    Dwarf_Attribute attribute;
    uint64_t encoding = die_number(dwarf_attr(type, DW_AT_encoding, &attribute));
    if (size > sizeof(uint64_t) || encoding == DW_ATE_complex_float)
        return (struct declared_value){.class = DECLARED_OTHER};
    if (encoding == DW_ATE_float)
        return (struct declared_value){.class = DECLARED_REAL};
    bool is_signed = !encoding || encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    return (struct declared_value){NULL, size ? DECLARED_SCALAR : DECLARED_VOID,
                                   encoding == DW_ATE_boolean ? PROBED_BOOLEAN
                                   : is_signed                ? PROBED_SIGNED
                                                              : PROBED_UNSIGNED,
                                   size};
}

// The type of a parameter, or the result of a function.
static struct declared_value classify(Dwarf_Die *die)
{
    Dwarf_Die type = *die;
    for (int i = 0; i == 0 || is_qualifier(dwarf_tag(&type)); i++)
        if (i == MAX_QUALIFIERS || !follow_type(&type, &type))
            return (struct declared_value){0};
    unsigned size = (unsigned)maximum(dwarf_bytesize(&type), 0);
    switch (dwarf_tag(&type)) {
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return (struct declared_value){NULL, DECLARED_SCALAR, PROBED_ADDRESS, sizeof(uint64_t)};
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type:
        return classify_number(&type, size);
    default:
        return (struct declared_value){.class = size > MAX_IN_REGISTERS ? DECLARED_IN_MEMORY
                                                                        : DECLARED_OTHER};
    }
}

static void put_declaration(struct walk *walk, Dwarf_Die *function, file_address address)
{
    Dwarf_Attribute attribute;
    // A compiler that sees all the callers may pass the arguments in its own way.
    if (die_number(die_inherited(function, DW_AT_calling_convention, &attribute)) == DW_CC_nocall)
        return;
    AUTO_VECTOR struct declared_values values = {0};
    vector_push(&values, classify(function));
    for (Dwarf_Die die = {0}; die_next_child(walk->unit, function, &die);) {
        if (dwarf_tag(&die) != DW_TAG_formal_parameter)
            continue;
        // clang 14 drops a static function's unused and constant parameters, and says no more.
        if (!dwarf_hasattr(&die, DW_AT_location) &&
            !die_inherited(function, DW_AT_external, &attribute))
            return;
        struct declared_value value = classify(&die);
        value.name = dwarf_formstring(die_inherited(&die, DW_AT_name, &attribute));
        // Go lists its results as parameters, and the first is in the first register.
        bool is_result = false;
        dwarf_formflag(die_inherited(&die, DW_AT_variable_parameter, &attribute), &is_result);
        if (!is_result)
            vector_push(&values, value);
        else if (values.items->class == DECLARED_VOID)
            *values.items = value;
    }
    buffer_append_varint(walk->answer, FACT_DECLARATION);
    buffer_append_varint(walk->answer, address);
    buffer_append_varint(walk->answer, values.count);
    vector_for_each (value, &values) {
        buffer_append_string(walk->answer, value->name ?: "");
        buffer_append_varint(walk->answer, value->class);
        buffer_append_varint(walk->answer, value->kind);
        buffer_append_varint(walk->answer, value->size);
    }
}

// The first wanted address that the DIE covers, or 0.
static file_address find_wanted(struct walk *walk, Dwarf_Die *die)
{
    struct address_range range;
    for (struct range_position position = {0};
         die_next_range(walk->unit, die, &position, &range);) {
        size_t next = vector_upper_bound(&walk->wanted, start, range.start - 1);
        if (next < walk->wanted.count && walk->wanted.items[next].start < range.end)
            return walk->wanted.items[next].start;
    }
    return 0;
}

// gcc splits a function in two, and may describe one half as inlined into the other.
static void count_inlined(struct walk *walk, Dwarf_Die *call, Dwarf_Die *function)
{
    Dwarf_Die origin, outer;
    Dwarf_Attribute attribute;
    if (!die_follow(call, DW_AT_abstract_origin, &origin) ||
        !die_next_range(walk->unit, call, &(struct range_position){0},
                        &(struct address_range){0}) ||
        (function && die_follow(function, DW_AT_abstract_origin, &outer) &&
         outer.addr == origin.addr &&
         die_number(dwarf_attr(call, DW_AT_call_line, &attribute)) ==
             die_number(die_inherited(&origin, DW_AT_decl_line, &attribute))))
        return;
    struct inlined_function *inlined =
        vector_slot(&walk->inlined, id_map_number(&walk->origins, 0, (uintptr_t)origin.addr) - 1);
    if (!inlined->places++)
        inlined->name = die_function_name(&origin);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_TREE_DEPTH.
static void walk_children(struct walk *walk, Dwarf_Die *parent, Dwarf_Die *function, unsigned depth)
{
    for (Dwarf_Die die = {0}; depth < MAX_TREE_DEPTH && die_next_child(walk->unit, parent, &die);) {
        int tag = dwarf_tag(&die);
        file_address address = tag == DW_TAG_subprogram ? find_wanted(walk, &die) : 0;
        if (address)
            put_declaration(walk, &die, address);
        if (tag == DW_TAG_inlined_subroutine)
            count_inlined(walk, &die, function);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine || tag_is_scope(tag))
            walk_children(walk, &die, tag == DW_TAG_subprogram ? &die : function, depth + 1);
    }
}

void dwarf_describe_functions(struct debug_info *info, const struct line_query *query,
                              struct buffer *answer)
{
    struct walk walk = {.answer = answer};
    vector_for_each (address, &query->addresses)
        vector_push(&walk.wanted, {*address, *address + 1});
    bool reads_all = info->sections.of[DEBUG_INFO].size <= MAX_SIZE_READ_WHOLE;
    for (Dwarf_Die unit = {0}; debug_info_next_unit(info, &unit);) {
        walk.unit = debug_info_unit(info, &unit);
        if (reads_all || find_wanted(&walk, &walk.unit->skeleton))
            walk_children(&walk, dwarf_unit_root(walk.unit), NULL, 0);
    }
    vector_for_each (inlined, &walk.inlined) {
        buffer_append_varint(answer, FACT_INLINED);
        buffer_append_string(answer, inlined->name ?: "");
        buffer_append_varint(answer, inlined->places);
    }
    vector_deinit(&walk.wanted);
    vector_deinit(&walk.inlined);
    id_map_deinit(&walk.origins);
}
