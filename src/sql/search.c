#include "sql/search.h"

#include "base/memory.h"
#include "base/numbers.h"

#define NO_COLUMN ((unsigned)-1)

void search_init(struct search *search, const struct sql_table *table)
{
    *search =
        (struct search){table, .row = allocate(table->columns.count + 1, sizeof(struct cell))};
}

void search_deinit(struct search *search)
{
    vector_for_each (constraint, &search->constraints)
        constraint_deinit(constraint);
    vector_deinit(&search->constraints);
    table_scan_deinit(&search->scan);
    row_reader_deinit(&search->lookup.reader);
    sorter_deinit(&search->groups);
    vector_deinit(&search->indexed);
    vector_deinit(&search->grouped);
    vector_deinit(&search->key);
    vector_deinit(&search->values);
    vector_deinit(&search->wanted_key);
    free(search->row);
}

static unsigned id_column(const struct search *search)
{
    return (unsigned)search->table->columns.count;
}

// A key does not distinguish 1.0 from 1, so a key column that can hold reals is also stored as a
// value.
static void list_stored(const struct search *search, const struct id_vector *keys,
                        struct id_vector *stored)
{
    vector_for_each (column, &search->plan->used) {
        enum column_type type = search->table->columns.items[*column].type;
        if (!id_vector_contains(stored, *column) &&
            (!id_vector_contains(keys, *column) || type == COLUMN_ANY || column_is_real(type)))
            vector_push(stored, *column);
    }
}

static void store_row(struct search *search, const struct id_vector *keys,
                      const struct id_vector *stored, struct sorter *sorter)
{
    search->key.count = search->values.count = 0;
    vector_for_each (column, keys)
        value_encode(&search->key, value_as_key(search_value(search, *column)));
    vector_for_each (column, stored)
        value_encode(&search->values,
                     *column == NO_COLUMN ? NULL_CELL : search_value(search, *column));
    sorter_add(sorter, buffer_bytes(&search->key), buffer_bytes(&search->values));
}

static void unpack(struct search *search, struct bytes encoded, const struct id_vector *columns)
{
    struct cursor cursor = cursor_over(encoded);
    vector_for_each (column, columns) {
        struct cell value = value_decode(&cursor);
        if (*column != NO_COLUMN)
            search->row[*column] = value;
    }
}

static bool passes(struct search *search, bool only_constants)
{
    for (size_t i = 0; i < search->plan->tests.count; i++) {
        struct constraint *constraint = &search->constraints.items[i];
        if (only_constants && !constraint->test.is_constant)
            continue;
        if (search->origin == FROM_SCAN
                ? !table_scan_passes(&search->scan, constraint)
                : !constraint_passes(constraint, search->row[constraint->test.column]))
            return false;
    }
    return true;
}

static struct bounds bounds_of(const struct search *search, int column)
{
    struct bounds bounds = ALL_NUMBERS;
    for (size_t i = 0; i < search->plan->tests.count; i++) {
        const struct constraint *constraint = &search->constraints.items[i];
        if ((int)constraint->test.column == column)
            bounds_narrow(&bounds, &constraint->test, constraint->operand);
    }
    return bounds;
}

static void start_scan(struct search *search, bool is_whole)
{
    struct bounds time = bounds_of(search, is_whole ? -1 : search->table->time_column);
    search->origin = FROM_SCAN;
    table_scan_deinit(&search->scan);
    table_scan_init(&search->scan, search->table, &search->plan->used, bound_as_time(time.low),
                    bound_as_time(time.high));
}

static struct error *build_index(struct search *search)
{
    struct plan *plan = search->plan;
    CLEANUP(sorter_deinit) struct sorter sorter = {.is_ranked = plan->rank_column >= 0};
    start_scan(search, true);
    while (table_scan_next(&search->scan)) {
        if (!passes(search, true))
            continue;
        store_row(search, &plan->keys, &search->indexed, &sorter);
        struct cursor key = cursor_over(buffer_bytes(&search->key));
        for (unsigned i = 0; key.left; i++) {
            struct cell value = value_decode(&key);
            plan->keys_with_text |= (uint64_t)(value.present && value.type == VALUE_TEXT) << i;
        }
    }
    TRY(take_pointer(search->scan.error));
    sorter_finish(&sorter);
    row_index_init(&plan->index, &sorter);
    plan->has_index = true;
    return row_file_check(&plan->index.file);
}

static struct cell wanted_value(const struct search *search, unsigned column)
{
    const struct constraint *constraint = search->constraints.items;
    while (constraint->test.column != column || !test_is_key(&constraint->test))
        constraint++;
    return constraint->operand;
}

// No row passes a comparison with null, and an index would give all of its nulls to be tested.
static bool compares_with_null(const struct search *search)
{
    for (size_t i = 0; i < search->plan->tests.count; i++) {
        const struct constraint *constraint = &search->constraints.items[i];
        unsigned char op = constraint->test.op;
        if (!constraint->operand.present && !constraint->test.is_list &&
            (op == SQLITE_INDEX_CONSTRAINT_EQ || op_is_lower_bound(op) || op_is_upper_bound(op)))
            return true;
    }
    return false;
}

static void start_lookup(struct search *search)
{
    struct plan *plan = search->plan;
    struct index_search *lookup = &search->lookup;
    lookup->takes_all = false;
    search->wanted_key.count = 0;
    for (size_t i = 0; i < plan->keys.count; i++) {
        struct cell value = wanted_value(search, plan->keys.items[i]);
        // SQLite may convert text to compare it with a number, and rounds large integers.
        lookup->takes_all |= (value_is_number(value) && plan->keys_with_text >> i & 1) ||
                             (value.type == VALUE_REAL && value.real >= 0x1p63);
        value_encode(&search->wanted_key, value_as_key(value));
    }
    struct bounds rank = bounds_of(search, plan->rank_column);
    lookup->key = buffer_bytes(&search->wanted_key);
    lookup->min_rank = (double)rank.low;
    lookup->max_rank = (double)rank.high;
    lookup->min_reach = (double)bounds_of(search, plan->reach_column).low;
    index_search_start(lookup, &plan->index);
    search->origin = FROM_INDEX;
}

static bool step(struct search *search)
{
    if (search->origin == FROM_SCAN)
        return table_scan_next(&search->scan);
    bool is_indexed = search->origin == FROM_INDEX;
    const struct keyed_row *row =
        is_indexed ? index_search_next(&search->lookup) : sorter_next(&search->groups);
    if (!row)
        return false;
    // A lookup skips rows, so `has_same_key` may not refer to the last row that it returned.
    if (is_indexed || !row->has_same_key)
        unpack(search, row->key, is_indexed ? &search->plan->keys : &search->plan->groups);
    unpack(search, row->values, is_indexed ? &search->indexed : &search->grouped);
    return true;
}

struct error *search_next(struct search *search)
{
    while (step(search)) {
        if (search->origin == FROM_GROUPS || passes(search, false)) {
            search->count++;
            return NULL;
        }
    }
    search->has_ended = true;
    return take_pointer(search->scan.error)
               ?: row_file_check(search->origin == FROM_GROUPS ? &search->groups.file
                                                               : &search->plan->index.file);
}

static struct error *put_in_groups(struct search *search)
{
    const struct plan *plan = search->plan;
    search->grouped.count = 0;
    list_stored(search, &plan->groups, &search->grouped);
    if (plan->needs_row_ids)
        vector_push(&search->grouped, id_column(search));
    sorter_deinit(&search->groups);
    search->groups.descending = plan->descending;
    while (!search->has_ended) {
        store_row(search, &plan->groups, &search->grouped, &search->groups);
        TRY(search_next(search));
    }
    sorter_finish(&search->groups);
    search->origin = FROM_GROUPS;
    search->has_ended = false;
    search->count = 0;
    return search_next(search);
}

static struct error *start(struct search *search, bool uses_index)
{
    struct plan *plan = search->plan;
    search->count = 0;
    if ((search->has_ended = compares_with_null(search)))
        return NULL;
    if (uses_index && !plan->has_index)
        TRY(build_index(search));
    if (uses_index)
        start_lookup(search);
    else
        start_scan(search, plan->needs_row_ids);
    plan->has_scanned = true;
    TRY(search_next(search));
    return plan->groups.count ? put_in_groups(search) : NULL;
}

struct error *search_start(struct search *search, struct plan *plan, sqlite3_value **arguments)
{
    if (search->plan != plan) {
        search->plan = plan;
        search->indexed.count = 0;
        vector_push(&search->indexed, (unsigned)plan->rank_column);
        vector_push(&search->indexed, (unsigned)plan->reach_column);
        vector_push(&search->indexed, id_column(search));
        list_stored(search, &plan->keys, &search->indexed);
    }
    for (size_t i = 0; i < plan->tests.count; i++)
        constraint_set(vector_slot(&search->constraints, i), &plan->tests.items[i], arguments[i]);
    return start(search, plan->has_scanned);
}

struct error *search_row_id(struct search *search, uint64_t *ret)
{
    // Few statements need row ids. A scan of part of the time cannot number its rows, so the first
    // request restarts the scan over everything, and returns to the same row.
    if (!search->plan->needs_row_ids && search->origin != FROM_INDEX) {
        uint64_t count = search->count;
        search->plan->needs_row_ids = true;
        TRY(start(search, search->plan->has_index));
        while (search->count < count && !search->has_ended)
            TRY(search_next(search));
    }
    *ret = search->has_ended ? 0 : search_value(search, id_column(search)).integer;
    return NULL;
}
