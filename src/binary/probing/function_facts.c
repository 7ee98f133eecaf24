#include "binary/probing/function_facts.h"

#include "binary/go/reader.h"
#include "binary/lines/dwarf_functions.h"

static struct declared_value read_value(struct cursor *cursor)
{
    struct declared_value value = {cursor_string(cursor)};
    value.class = (enum declared_class)cursor_varint(cursor);
    value.kind = (enum probed_kind)cursor_varint(cursor);
    value.size = (unsigned)cursor_varint(cursor);
    return value;
}

static void read_declaration(struct cursor *cursor, struct declared_values *ret)
{
    ret->count = 0;
    for (uint64_t left = cursor_varint(cursor); left && !cursor->overrun; left--)
        vector_push(ret, read_value(cursor));
}

void function_facts_init(struct function_facts *facts, struct binary *binary,
                         struct symbol_search *search, const struct named_functions *functions)
{
    *facts = (struct function_facts){binary};
    CLEANUP(line_query_deinit) struct line_query query = {.answer = dwarf_describe_functions};
    vector_for_each (function, functions)
        vector_push(&query.addresses, function->address);
    line_query_sort(&query);
    CLEANUP(line_results_deinit) struct line_results results = {0};
    // The functions can be timed without DWARF.
    error_destroy(binary_read_lines(binary, search, &query, &results));
    facts->answer = results.storage;
    results.storage = (struct buffer){0};

    AUTO_VECTOR struct declared_values values = {0};
    for (struct cursor cursor = cursor_over(buffer_bytes(&facts->answer)); cursor.left;) {
        if (cursor_varint(&cursor) == FACT_INLINED) {
            uint32_t id = string_pool_id(&facts->inlined, cursor_string(&cursor));
            *vector_slot(&facts->places, id) += (unsigned)cursor_varint(&cursor);
            continue;
        }
        uint32_t *place = id_map_slot(&facts->declarations, 0, cursor_varint(&cursor));
        *place = (uint32_t)(facts->answer.count - cursor.left) + 1;
        read_declaration(&cursor, &values);
    }
}

void function_facts_deinit(struct function_facts *facts)
{
    string_pool_deinit(&facts->inlined);
    vector_deinit(&facts->places);
    id_map_deinit(&facts->declarations);
    vector_deinit(&facts->answer);
}

uint32_t function_facts_inlined(const struct function_facts *facts,
                                const struct named_function *function)
{
    // gcc gives only the plain name of a static C++ function.
    const char *scope = strrchr(function->name, ':');
    uint32_t id = string_pool_find(&facts->inlined, function->symbol)
                      ?: string_pool_find(&facts->inlined, scope ? scope + 1 : function->name);
    return id ? facts->places.items[id] : 0;
}

uint32_t function_facts_inlined_by_name(const struct function_facts *facts, const char *pattern)
{
    uint32_t count = 0;
    for (size_t i = 0; i < facts->inlined.texts.count; i++)
        if (symbol_matches(facts->binary, pattern, facts->inlined.texts.items[i]))
            count += facts->places.items[i + 1];
    return count;
}

void function_facts_signature(const struct function_facts *facts,
                              const struct named_function *function, struct signature *ret)
{
    const struct architecture *architecture = architecture_native();
    const struct calling_convention *convention =
        binary_has_go_function(facts->binary, function->address) ? &architecture->go_calls
                                                                 : &architecture->c_calls;
    uint32_t place = id_map_get(&facts->declarations, 0, function->address);
    struct cursor cursor = cursor_from(buffer_bytes(&facts->answer), place - 1);
    AUTO_VECTOR struct declared_values values = {0};
    if (place && !function->is_clone)
        read_declaration(&cursor, &values);
    if (values.count)
        signature_from_declaration(convention, &values, ret);
    else
        signature_from_registers(convention, ret);
}
