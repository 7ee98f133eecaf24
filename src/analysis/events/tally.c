#include "analysis/events/tally.h"

#include "base/text.h"

const char *const level_names[LEVEL_LIMIT] = {NULL,      "critical", "error",
                                              "warning", "info",     "verbose"};

const char *opcode_name(enum event_opcode opcode)
{
    return opcode == OPCODE_START ? "start" : opcode == OPCODE_STOP ? "stop" : NULL;
}

// Each site in a program may have a type of its own, with other fields, level or keywords.
struct named_count {
    struct event_type type;
    struct type_count total;
    bool levels_differ;
    struct text_vector fields;
};

struct named_counts VECTOR_OF(struct named_count);

static void add_type(struct named_count *row, const struct event_type *type,
                     const struct type_count *count)
{
    if (!row->total.count)
        *row = (struct named_count){*type, {0, count->first_ns}};
    row->total.count += count->count;
    row->total.first_ns = minimum(row->total.first_ns, count->first_ns);
    row->total.last_ns = maximum(row->total.last_ns, count->last_ns);
    row->levels_differ |= row->type.level != type->level;
    row->type.keywords |= type->keywords;
    for (unsigned i = 0; i < type->field_count; i++) {
        bool is_known = false;
        vector_for_each (name, &row->fields)
            is_known |= text_equal(*name, type->fields[i].name);
        if (!is_known && row->fields.count < MAX_EVENT_FIELDS)
            vector_push(&row->fields, type->fields[i].name);
    }
}

static void merge_by_name(const struct event_tally *tally, const struct event_types *types,
                          struct named_counts *rows)
{
    static const struct event_type damaged = {DAMAGED_NAME, DAMAGED_NAME};
    CLEANUP(string_pool_deinit) struct string_pool names = {0};
    CLEANUP(id_map_deinit) struct id_map numbers = {0};
    for (size_t id = 0; id < tally->count; id++) {
        if (!tally->items[id].count)
            continue;
        const struct event_type *type = id ? &types->by_id.items[id] : &damaged;
        uint32_t provider = string_pool_id(&names, type->provider);
        uint64_t name = (uint64_t)string_pool_id(&names, type->name) << 2 | type->opcode;
        add_type(vector_slot(rows, id_map_number(&numbers, provider, name) - 1), type,
                 &tally->items[id]);
    }
}

static int commonest_first(const void *a, const void *b)
{
    const struct named_count *first = a, *second = b;
    return three_way(second->total.count, first->total.count)
               ?: strcmp(first->type.provider, second->type.provider)
               ?: strcmp(first->type.name, second->type.name)
               ?: three_way(first->type.opcode, second->type.opcode);
}

static const char *join(const struct text_vector *names, struct arena *arena)
{
    AUTO_VECTOR struct buffer list = {0};
    vector_for_each (name, names)
        buffer_printf(&list, "%s%s", name == names->items ? "" : " ", *name);
    return arena_copy_text(arena, buffer_text(&list));
}

static void put_type(struct table *table, const struct named_count *row, uint64_t total,
                     uint64_t span_ns, bool has_opcodes)
{
    table_text(table, "provider", COLUMN_LABEL, row->type.provider);
    table_text(table, "event", COLUMN_LABEL, row->type.name);
    table_count(table, "count", 0, row->total.count);
    table_percent(table, "percent", 0, percent_of(row->total.count, total));
    table_real_if(table, "per_second", 0, span_ns,
                  (double)row->total.count / seconds(span_ns ?: 1));
    table_ms(table, "first_ms", COLUMN_HIDDEN, row->total.first_ns);
    table_ms(table, "last_ms", COLUMN_HIDDEN, row->total.last_ns);
    table_text(table, "opcode", has_opcodes ? COLUMN_LABEL : COLUMN_HIDDEN,
               opcode_name(row->type.opcode));
    table_id_if(table, "level", 0, row->type.level && !row->levels_differ, row->type.level);
    table_address(table, "keywords", COLUMN_SPARSE, row->type.keywords);
    table_text(table, "fields", COLUMN_LABEL, join(&row->fields, table->arena));
    table_end_row(table);
}

void add_event_summary(const struct event_tally *tally, const struct event_types *types,
                       uint64_t span_ns, struct answer *answer)
{
    AUTO_VECTOR struct named_counts rows = {0};
    merge_by_name(tally, types, &rows);
    vector_sort(&rows, commonest_first);
    uint64_t total = 0;
    bool has_opcodes = false;
    vector_for_each (row, &rows) {
        total += row->total.count;
        has_opcodes |= row->type.opcode != OPCODE_NONE;
    }

    struct table *table = answer_add_table(answer, "events");
    table->chart = (struct chart){"event", {"count"}};
    put_type(table_blank_row(table), &(struct named_count){0}, total, span_ns, has_opcodes);
    vector_for_each (row, &rows) {
        put_type(table, row, total, span_ns, has_opcodes);
        vector_deinit(&row->fields);
    }
}
