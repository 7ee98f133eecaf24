#include "sql/percentile.h"

#include "base/memory.h"
#include "base/ranks.h"
#include "sql/values.h"

// P is counted in billionths, so that 99.9% of 1,000 is exactly 999.
#define PARTS_OF_A_PERCENT 1e9
#define SIGN_BIT (UINT64_C(1) << 63)

struct population {
    VECTOR(struct cell) values;
    bool has_percent;
    double percent;
};

static bool take_percent(sqlite3_context *context, struct population *population,
                         sqlite3_value *given)
{
    struct cell value = value_from_sqlite(given, true);
    double percent = value_is_number(value) ? (double)value_number(value) : -1;
    const char *problem = percent < 0 || percent > 100
                              ? "percentile() takes a P from 0 to 100, as in percentile(x, 99)"
                          : population->has_percent && percent != population->percent
                              ? "percentile() takes the same P for every row"
                              : NULL;
    if (problem)
        sqlite3_result_error(context, problem, -1);
    population->has_percent = true;
    population->percent = percent;
    return !problem;
}

static void add_value(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct population *population = sqlite3_aggregate_context(context, sizeof(*population));
    if (!population) {
        sqlite3_result_error_nomem(context);
        return;
    }
    struct cell value = value_from_sqlite(arguments[0], true);
    if (!take_percent(context, population, arguments[1]) || !value.present)
        return;
    if (value_is_number(value))
        vector_push(&population->values, value);
    else
        sqlite3_result_error(context, "percentile() takes numbers, and was given text", -1);
}

// The inverse step, for a sliding window.
static void remove_value(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct population *population = sqlite3_aggregate_context(context, sizeof(*population));
    struct cell gone = value_from_sqlite(arguments[0], true);
    vector_for_each (value, &population->values) {
        if (value_compare(*value, gone) == 0) {
            *value = population->values.items[--population->values.count];
            return;
        }
    }
}

// These two functions convert a number to an unsigned integer that sorts alike, and back.

static uint64_t to_sortable(struct cell value, enum value_type type)
{
    if (type != VALUE_REAL)
        return value.integer ^ (type == VALUE_INTEGER ? SIGN_BIT : 0);
    uint64_t bits = real_cell(cell_as_real(value)).integer;
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static struct cell from_sortable(uint64_t sortable, enum value_type type)
{
    if (type == VALUE_REAL)
        return (struct cell){true, VALUE_REAL,
                             .integer = sortable & SIGN_BIT ? sortable ^ SIGN_BIT : ~sortable};
    return type == VALUE_INTEGER ? signed_cell((int64_t)(sortable ^ SIGN_BIT))
                                 : value_of_cell(COLUMN_COUNT, unsigned_cell(sortable));
}

static struct cell value_at(const struct population *population, size_t index)
{
    bool has_real = false, has_large = false, has_negative = false;
    vector_for_each (value, &population->values) {
        has_real |= value->type == VALUE_REAL;
        has_large |= value->type == VALUE_LARGE;
        has_negative |= value->type == VALUE_INTEGER && value->integer & SIGN_BIT;
    }
    enum value_type type = has_real || (has_large && has_negative) ? VALUE_REAL
                           : has_large                             ? VALUE_LARGE
                                                                   : VALUE_INTEGER;
    size_t count = population->values.count;
    AUTO_FREE uint64_t *sortables = reallocate(NULL, count, sizeof(*sortables));
    for (size_t i = 0; i < count; i++)
        sortables[i] = to_sortable(population->values.items[i], type);
    select_index(sortables, count, index);
    return from_sortable(sortables[index], type);
}

static void give_percentile(sqlite3_context *context)
{
    struct population *population = sqlite3_aggregate_context(context, 0);
    if (!population || !population->values.count)
        return;
    uint64_t whole = (uint64_t)(100 * PARTS_OF_A_PERCENT);
    unsigned __int128 parts = (uint64_t)llround(population->percent * PARTS_OF_A_PERCENT);
    size_t rank = (size_t)((parts * population->values.count + whole - 1) / whole);
    value_to_sqlite(context, value_at(population, (rank ?: 1) - 1));
}

static void finish(sqlite3_context *context)
{
    struct population *population = sqlite3_aggregate_context(context, 0);
    if (!population)
        return;
    // SQLite also calls this to clean up after a P that was refused.
    if (population->percent >= 0 && population->percent <= 100)
        give_percentile(context);
    vector_deinit(&population->values);
}

void add_percentile_function(sqlite3 *connection)
{
    sqlite3_create_window_function(connection, "percentile", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                   NULL, add_value, finish, give_percentile, remove_value, NULL);
}
