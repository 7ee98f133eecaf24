// A row's keys are packed into words: for each, one with its type and size, and then its content.
// Keys of any type and number are then hashed and compared alike. A group's record is its count,
// its number and its keys.
//
// Rows are looked up a batch at a time, so that with a million groups, their cache misses overlap.
#include "tables/row_groups.h"

#include <math.h>

#include "base/id_map.h"
#include "base/memory.h"
#include "base/numbers.h"

#define BATCH_ROWS 512
#define MIN_SLOTS 1024
#define MAX_CACHED_GROUPS 4096
#define FETCH_AHEAD ((size_t)16)
#define SIGN_BIT (UINT64_C(1) << 63)
#define SIZE_SHIFT 32
#define IS_PRESENT 0x100

enum {
    RECORD_COUNT,
    RECORD_NUMBER,
    RECORD_KEYS,
};

struct batch {
    VECTOR(uint64_t) words;
    size_t count;
    struct batch_row {
        size_t first_word, end_word;
        uint32_t hash;
        struct cell value;
    } rows[BATCH_ROWS];
};

void row_groups_deinit(struct row_groups *groups)
{
    row_cursor_destroyp(&groups->rows);
    vector_deinit(&groups->keys);
    vector_deinit(&groups->records);
    vector_deinit(&groups->words);
    vector_deinit(&groups->slots);
    vector_deinit(&groups->numbers);
    for (size_t i = 0; i <= OWN_LIST_COUNT; i++)
        vector_deinit(&groups->lists[i]);
    free(groups->value_ends);
    free(groups->order);
}

static uint64_t sortable_real(double real)
{
    uint64_t bits = real_cell(real).integer;
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

struct cell row_groups_value(const struct row_groups *groups, uint64_t value)
{
    if (groups->domain == VALUES_UNSIGNED)
        return (struct cell){true, COLUMN_COUNT, .integer = value};
    if (groups->domain == VALUES_SIGNED)
        return (struct cell){true, value & SIGN_BIT ? COLUMN_COUNT : COLUMN_INTEGER,
                             .integer = value ^ SIGN_BIT};
    return (struct cell){true, COLUMN_DOUBLE,
                         .integer = value & SIGN_BIT ? value ^ SIGN_BIT : ~value};
}

static void widen(struct row_groups *groups, enum value_domain domain)
{
    for (size_t i = 0; i <= OWN_LIST_COUNT; i++)
        vector_for_each (value, &groups->lists[i])
            domain = *value & SIGN_BIT ? VALUES_REAL : domain;
    for (size_t i = 0; i <= OWN_LIST_COUNT; i++)
        vector_for_each (value, &groups->lists[i])
            *value = domain == VALUES_SIGNED
                         ? *value ^ SIGN_BIT
                         : sortable_real(cell_as_real(row_groups_value(groups, *value)));
    groups->domain = domain;
}

static uint64_t sortable_value(struct row_groups *groups, struct cell cell)
{
    enum value_domain needed = column_is_real(cell.type)         ? VALUES_REAL
                               : !(cell.integer & SIGN_BIT)      ? VALUES_UNSIGNED
                               : cell.type == COLUMN_INTEGER     ? VALUES_SIGNED
                               : groups->domain == VALUES_SIGNED ? VALUES_REAL
                                                                 : VALUES_UNSIGNED;
    if (needed > groups->domain)
        widen(groups, needed);
    return groups->domain == VALUES_REAL     ? sortable_real(cell_as_real(cell))
           : groups->domain == VALUES_SIGNED ? cell.integer ^ SIGN_BIT
                                             : cell.integer;
}

static inline void add_value(struct row_groups *groups, size_t number, struct cell cell)
{
    uint64_t value = cell.type == COLUMN_COUNT && groups->domain == VALUES_UNSIGNED
                         ? cell.integer
                         : sortable_value(groups, cell);
    struct value_list *list = &groups->lists[minimum(number, (size_t)OWN_LIST_COUNT)];
    vector_push(list, value);
    if (number >= OWN_LIST_COUNT)
        vector_push(&groups->numbers, (unsigned)(number - OWN_LIST_COUNT));
    groups->value_count++;
}

static inline struct cell typed_cell(struct row_cursor *rows, size_t column)
{
    struct cell cell = row_cursor_cell(rows, column);
    cell.type = (uint8_t)cell_type(&rows->columns[column], cell);
    return cell;
}

// Null unless it is a finite number.
static inline struct cell value_of_row(const struct row_groups *groups)
{
    struct cell cell = typed_cell(groups->rows, groups->value);
    bool is_number =
        cell.type == COLUMN_COUNT ||
        (column_is_real(cell.type) ? isfinite(cell.real) : !column_is_string(cell.type));
    return is_number ? cell : NULL_CELL;
}

static inline void pack_key(struct batch *batch, struct cell cell)
{
    bool is_string = cell.present && column_is_string(cell.type);
    size_t size = is_string ? cell_bytes(cell).size : 0, length = size / 8 + 2;
    vector_reserve(&batch->words, batch->words.count + length);
    uint64_t *words = batch->words.items + batch->words.count;
    batch->words.count += length;
    // Types that share a field may disagree on its sign, and a key is a name rather than an amount.
    if (cell.type == COLUMN_COUNT || (cell.type == COLUMN_INTEGER && !(cell.integer & SIGN_BIT)))
        cell.type = COLUMN_ID;
    words[0] = cell.present ? (uint64_t)size << SIZE_SHIFT | IS_PRESENT | cell.type : 0;
    words[length - 1] = cell.present && !is_string ? cell.integer : 0;
    if (is_string)
        memcpy(words + 1, cell.text, size);
}

struct cell row_group_key(const struct row_group *group, size_t index)
{
    const uint64_t *words = group->keys;
    while (index--)
        words += (*words >> SIZE_SHIFT) / 8 + 2;
    enum column_type type = (uint8_t)*words;
    if (*words && column_is_string(type))
        return sized_cell(type, words + 1, (size_t)(*words >> SIZE_SHIFT));
    return (struct cell){*words != 0, (uint8_t)type, .integer = words[1]};
}

// False if the row is left out.
static inline bool pack_row(struct row_groups *groups, struct batch *batch, bool needs_field)
{
    struct batch_row *row = &batch->rows[batch->count];
    row->first_word = batch->words.count;
    for (size_t i = 0; i < groups->keys.count; i++) {
        struct cell cell = typed_cell(groups->rows, groups->keys.items[i]);
        needs_field &= !(cell.present && groups->keys.items[i] >= groups->first_field);
        pack_key(batch, cell);
    }
    row->value = needs_field ? NULL_CELL : value_of_row(groups);
    if (needs_field || (!row->value.present && groups->value >= groups->first_field)) {
        batch->words.count = row->first_word;
        return false;
    }
    row->end_word = batch->words.count;
    batch->count++;
    return true;
}

static void grow_slots(struct row_groups *groups)
{
    size_t count = maximum(4 * groups->slots.count, (size_t)MIN_SLOTS);
    uint64_t *slots = allocate(count, sizeof(*slots));
    vector_for_each (slot, &groups->slots) {
        if (!*slot)
            continue;
        size_t index = (size_t)(*slot >> 32);
        while (slots[index & (count - 1)])
            index++;
        slots[index & (count - 1)] = *slot;
    }
    free(groups->slots.items);
    groups->slots = (__typeof__(groups->slots)){slots, count, count};
}

static __attribute__((noinline)) uint32_t add_group(struct row_groups *groups, const uint64_t *keys,
                                                    size_t length)
{
    size_t start = groups->words.count, end = start + RECORD_KEYS + length;
    if ((uint64_t)end >> 32)
        out_of_memory(SIZE_MAX);
    vector_reserve(&groups->words, end);
    groups->words.count = end;
    uint64_t *record = groups->words.items + start;
    record[RECORD_COUNT] = 0;
    record[RECORD_NUMBER] = groups->records.count;
    for (size_t i = 0; i < length; i++)
        record[RECORD_KEYS + i] = keys[i];
    vector_push(&groups->records, (unsigned)start);
    return (uint32_t)start + RECORD_KEYS;
}

// Keys of different lengths differ in a size word, so the loop stops before the shorter one ends.
static inline bool keys_equal(const uint64_t *a, const uint64_t *b, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

// A slot points past the record's head, so that none in use is 0.
static inline uint64_t *find_record(struct row_groups *groups, const uint64_t *keys, size_t length,
                                    uint32_t hash)
{
    for (size_t index = hash;; index++) {
        uint64_t *slot = &groups->slots.items[index & (groups->slots.count - 1)];
        if (!*slot)
            *slot = (uint64_t)hash << 32 | add_group(groups, keys, length);
        uint64_t *known = groups->words.items + (uint32_t)*slot;
        if (*slot >> 32 == hash && keys_equal(known, keys, length))
            return known - RECORD_KEYS;
    }
}

static inline void prefetch_record(const struct row_groups *groups, const struct batch_row *row)
{
    for (size_t index = row->hash;; index++) {
        uint64_t slot = groups->slots.items[index & (groups->slots.count - 1)];
        if (!slot)
            return;
        if (slot >> 32 == row->hash) {
            const uint64_t *keys = groups->words.items + (uint32_t)slot;
            __builtin_prefetch(keys - RECORD_KEYS);
            __builtin_prefetch(keys + (row->end_word - row->first_word) - 1);
            return;
        }
    }
}

static void add_batch(struct row_groups *groups, struct batch *batch)
{
    if (2 * (groups->records.count + BATCH_ROWS) > groups->slots.count)
        grow_slots(groups);
    const uint64_t *words = batch->words.items, *slots = groups->slots.items;
    size_t mask = groups->slots.count - 1;
    struct batch_row *end = batch->rows + batch->count;
    for (struct batch_row *row = batch->rows; row < end; row++) {
        uint64_t hash = 0;
        for (size_t i = row->first_word; i < row->end_word; i++)
            hash = hash_integer(hash + words[i]);
        row->hash = (uint32_t)(hash >> 32 ^ hash);
    }
    bool is_cached = groups->records.count <= MAX_CACHED_GROUPS;
    for (const struct batch_row *row = batch->rows; row < end; row++) {
        if (!is_cached && (size_t)(end - row) > 2 * FETCH_AHEAD)
            __builtin_prefetch(&slots[row[2 * FETCH_AHEAD].hash & mask]);
        if (!is_cached && (size_t)(end - row) > FETCH_AHEAD)
            prefetch_record(groups, row + FETCH_AHEAD);
        uint64_t *record = find_record(groups, words + row->first_word,
                                       row->end_word - row->first_word, row->hash);
        record[RECORD_COUNT]++;
        if (row->value.present)
            add_value(groups, (size_t)record[RECORD_NUMBER], row->value);
    }
    groups->row_count += batch->count;
    batch->count = batch->words.count = 0;
}

enum row_step row_groups_read(struct row_groups *groups)
{
    bool needs_field = false;
    vector_for_each (key, &groups->keys)
        needs_field |= *key >= groups->first_field;
    struct batch batch = {0};
    vector_reserve(&batch.words, BATCH_ROWS);
    enum row_step step;
    while ((step = row_cursor_step(groups->rows)) == ROW_READY) {
        if (!pack_row(groups, &batch, needs_field))
            groups->left_out_count++;
        else if (batch.count == BATCH_ROWS)
            add_batch(groups, &batch);
    }
    add_batch(groups, &batch);
    vector_deinit(&batch.words);
    return step;
}

// A counting sort.
static void gather_shared_values(struct row_groups *groups)
{
    struct value_list *shared = &groups->lists[OWN_LIST_COUNT];
    size_t count = shared->count;
    const unsigned *numbers = groups->numbers.items;
    size_t *ends = groups->value_ends = allocate(groups->records.count + 1, sizeof(*ends));
    for (size_t i = 0; i < count; i++)
        ends[numbers[i] + 1]++;
    for (size_t i = 1; i < groups->records.count; i++)
        ends[i] += ends[i - 1];
    uint64_t *gathered = reallocate(NULL, count, sizeof(*gathered));
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * FETCH_AHEAD < count) {
            __builtin_prefetch(&ends[numbers[i + 2 * FETCH_AHEAD]]);
            __builtin_prefetch(&gathered[ends[numbers[i + FETCH_AHEAD]]], 1);
        }
        gathered[ends[numbers[i]]++] = shared->items[i];
    }
    free(shared->items);
    *shared = (struct value_list){gathered, count, count};
}

// Leaves `count` at 0, to avoid a cache miss on the group's record.
static struct row_group group_of(const struct row_groups *groups, size_t number)
{
    const uint64_t *record = groups->words.items + groups->records.items[number];
    struct value_list list = groups->lists[minimum(number, (size_t)OWN_LIST_COUNT)];
    if (number >= OWN_LIST_COUNT) {
        size_t index = number - OWN_LIST_COUNT, start = index ? groups->value_ends[index - 1] : 0;
        list = (struct value_list){list.items + start, groups->value_ends[index] - start};
    }
    return (struct row_group){0, list.items, list.count, record + RECORD_KEYS};
}

struct row_group row_groups_get(const struct row_groups *groups, size_t rank)
{
    // Groups are read in order of rank, and lie in the order in which they were first seen.
    if (rank + 2 * FETCH_AHEAD < groups->records.count) {
        uint32_t later = groups->order[rank + 2 * FETCH_AHEAD].number;
        __builtin_prefetch(&groups->records.items[later]);
        __builtin_prefetch(&groups->value_ends[later - minimum(later, (uint32_t)OWN_LIST_COUNT)]);
        struct row_group soon = group_of(groups, groups->order[rank + FETCH_AHEAD].number);
        __builtin_prefetch(soon.keys - RECORD_KEYS);
        __builtin_prefetch(soon.keys + 2);
        __builtin_prefetch(soon.values);
        if (soon.value_count)
            __builtin_prefetch(&soon.values[soon.value_count - 1]);
    }
    struct row_group group = group_of(groups, groups->order[rank].number);
    group.count = group.keys[RECORD_COUNT - RECORD_KEYS];
    return group;
}

struct cell row_groups_sum(const struct row_groups *groups, const struct row_group *group)
{
    if (groups->domain == VALUES_REAL) {
        double sum = 0;
        for (size_t i = 0; i < group->value_count; i++)
            sum += row_groups_value(groups, group->values[i]).real;
        return real_cell(sum);
    }
    __int128 sum = groups->domain == VALUES_SIGNED ? (__int128)INT64_MIN * group->value_count : 0;
    for (size_t i = 0; i < group->value_count; i++)
        sum += group->values[i];
    if (sum >= 0 && sum <= UINT64_MAX)
        return (struct cell){true, COLUMN_COUNT, .integer = (uint64_t)sum};
    return sum < 0 && sum >= INT64_MIN ? signed_cell((int64_t)sum) : real_cell((double)sum);
}

// A radix sort, which is stable, and passes over the bytes in which no two ranks differ.
static void sort_by_rank(struct ranked_group *order, size_t count)
{
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= order[i].rank ^ order->rank;
    AUTO_FREE struct ranked_group *spare = reallocate(NULL, count, sizeof(*spare));
    struct ranked_group *from = order, *to = spare;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(uint8_t)(differences >> shift))
            continue;
        size_t starts[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(from[i].rank >> shift) + 1]++;
        for (size_t i = 1; i <= UINT8_MAX; i++)
            starts[i] += starts[i - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(uint8_t)(from[i].rank >> shift)]++] = from[i];
        to = from;
        from = from == order ? spare : order;
    }
    if (from != order)
        memcpy(order, from, count * sizeof(*order));
}

void row_groups_finish(struct row_groups *groups)
{
    vector_deinit(&groups->slots);
    gather_shared_values(groups);
    vector_deinit(&groups->numbers);
    size_t count = groups->records.count, ranked = 0;
    groups->order = reallocate(NULL, count, sizeof(*groups->order));
    for (int with_values = true; with_values >= 0; with_values--) {
        size_t first = ranked;
        for (uint32_t number = 0; number < count && ranked < count; number++) {
            struct row_group group = group_of(groups, number);
            if ((group.value_count != 0) != with_values)
                continue;
            uint64_t weight = with_values
                                  ? sortable_real(cell_as_real(row_groups_sum(groups, &group)))
                                  : group.keys[RECORD_COUNT - RECORD_KEYS];
            groups->order[ranked++] = (struct ranked_group){~weight, number};
        }
        sort_by_rank(groups->order + first, ranked - first);
    }
}
