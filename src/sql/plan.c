#include "sql/plan.h"

#include "base/memory.h"
#include "tables/scan.h"

// SQLite chooses the order of a join by these costs. They rank the ways of reading a table, and
// are no estimates of its size, which is not known until it has been read.
#define WHOLE_TABLE 1e6
#define ROWS_OF_A_KEY 20
#define ROWS_OF_A_RANGE 4
#define FORBIDDING 1e18

#define MAX_KEYS 64

enum bound {
    BOUND_LOWER = 1 << 0,
    BOUND_UPPER = 1 << 1,
    BOUND_BOTH = BOUND_LOWER | BOUND_UPPER,
};

static unsigned bound_of(unsigned char op)
{
    return op_is_lower_bound(op) ? BOUND_LOWER : op_is_upper_bound(op) ? BOUND_UPPER : 0;
}

static void choose_groups(struct plan *plan, sqlite3_index_info *request)
{
    const int is_group_by = 1;
    if (SINCE_SQLITE_3_38(sqlite3_vtab_distinct(request), 0) != is_group_by ||
        request->nOrderBy > MAX_KEYS)
        return;
    for (int i = 0; i < request->nOrderBy; i++)
        if (request->aOrderBy[i].iColumn < 0)
            return;
    for (int i = 0; i < request->nOrderBy; i++) {
        vector_push(&plan->groups, (unsigned)request->aOrderBy[i].iColumn);
        plan->descending |= (uint64_t)request->aOrderBy[i].desc << i;
    }
    request->orderByConsumed = true;
}

static bool compares_exactly(sqlite3_index_info *request, int index)
{
    const char *collation = sqlite3_vtab_collation(request, index);
    return sqlite3_stricmp(collation, "BINARY") == 0 ||
           sqlite3_stricmp(collation, UNSIGNED_COLLATION) == 0;
}

static void consider(struct plan *plan, const struct sql_table *table, sqlite3_index_info *request,
                     int index, struct bounds *time)
{
    const struct sqlite3_index_constraint *constraint = &request->aConstraint[index];
    if (!constraint->usable || constraint->iColumn < 0 ||
        !op_is_tested(constraint->op, table->traces->has_outer_join) ||
        !compares_exactly(request, index))
        return;
    enum column_type type = table->columns.items[constraint->iColumn].type;
    struct sql_test test = {(unsigned)constraint->iColumn, constraint->op, column_is_numeric(type)};
    // SQLite would search once for each member of a list. It tests a list as fast as we could, so
    // one is worth taking only to spare rows from being put in groups.
    test.is_list = SINCE_SQLITE_3_38(sqlite3_vtab_in(request, index, -1), false);
    if (test.is_list &&
        !(plan->groups.count && SINCE_SQLITE_3_38(sqlite3_vtab_in(request, index, true), false)))
        return;
    sqlite3_value *constant = NULL;
    test.is_constant =
        SINCE_SQLITE_3_38(sqlite3_vtab_rhs_value(request, index, &constant) == SQLITE_OK, false);
    struct cell operand = test.is_constant ? value_from_sqlite(constant, false) : NULL_CELL;
    if (constraint->iColumn == table->time_column)
        bounds_narrow(time, &test, operand);
    vector_push(&plan->tests, test);
    request->aConstraintUsage[index] = (struct sqlite3_index_constraint_usage){
        (int)plan->tests.count, test_is_exact(&test, type, operand)};
}

static unsigned varying_bounds(const struct plan *plan, unsigned column)
{
    unsigned bounds = 0;
    vector_for_each (test, &plan->tests)
        if (test->column == column && test->is_numeric && !test->is_constant)
            bounds |= bound_of(test->op);
    return bounds;
}

// Ranks by a column with both bounds, or else by one with an upper bound, such as a span's start.
static void choose_index(struct plan *plan, const struct sql_table *table)
{
    unsigned best = 0;
    vector_for_each (test, &plan->tests) {
        if (test_is_key(test) && plan->keys.count < MAX_KEYS &&
            !id_vector_contains(&plan->keys, test->column))
            vector_push(&plan->keys, test->column);
        unsigned bounds = varying_bounds(plan, test->column);
        if (bounds > best ||
            (bounds && bounds == best && (int)test->column == table->time_column)) {
            best = bounds;
            plan->rank_column = (int)test->column;
        }
    }
    vector_for_each (test, &plan->tests)
        if (best == BOUND_UPPER && varying_bounds(plan, test->column) == BOUND_LOWER)
            plan->reach_column = (int)test->column;
}

// Whether another table, if it came first, would bound a column on both sides. In the other order
// that table would have only one of the bounds, or none, and the join would be quadratic.
static bool belongs_further_in(const sqlite3_index_info *request)
{
    const struct sqlite3_index_constraint *all = request->aConstraint;
    for (int low = 0; low < request->nConstraint; low++)
        for (int high = 0; high < request->nConstraint; high++)
            if (!all[low].usable && !all[high].usable && all[low].iColumn == all[high].iColumn &&
                op_is_lower_bound(all[low].op) && op_is_upper_bound(all[high].op))
                return true;
    return false;
}

static void estimate(const struct plan *plan, sqlite3_index_info *request)
{
    double read = plan->keys.count ? ROWS_OF_A_KEY : WHOLE_TABLE;
    if (plan->rank_column >= 0 && (plan->reach_column >= 0 ||
                                   varying_bounds(plan, (unsigned)plan->rank_column) == BOUND_BOTH))
        read = plan->keys.count ? ROWS_OF_A_RANGE : ROWS_OF_A_KEY;
    // Between plans that are alike otherwise, the one that tests more is better.
    read /= 1 + (double)plan->tests.count / 8;
    request->estimatedRows = (sqlite3_int64)read + 1;
    request->estimatedCost = belongs_further_in(request) ? FORBIDDING : read;
}

struct plan *plan_create(const struct sql_table *table, sqlite3_index_info *request)
{
    struct plan *plan = allocate(1, sizeof(*plan));
    plan->rank_column = plan->reach_column = -1;
    // The last bit stands for all the columns from there on.
    for (unsigned column = 0; column < table->columns.count; column++)
        if (request->colUsed >> minimum(column, 63U) & 1)
            vector_push(&plan->used, column);
    vector_for_each (column, &plan->used)
        table->traces->needs.reads_stacks |=
            (int)*column == table->stack_column || table->columns.items[*column].key == KEY_STACK;
    choose_groups(plan, request);
    struct bounds time = ALL_NUMBERS;
    for (int i = 0; i < request->nConstraint; i++)
        consider(plan, table, request, i, &time);
    vector_for_each (part, &table->parts)
        sql_traces_need(table->traces, part->definition, bound_as_time(time.low),
                        bound_as_time(time.high));
    choose_index(plan, table);
    estimate(plan, request);
    return plan;
}

void plan_destroy(struct plan *plan)
{
    vector_deinit(&plan->tests);
    vector_deinit(&plan->used);
    vector_deinit(&plan->groups);
    vector_deinit(&plan->keys);
    row_index_deinit(&plan->index);
    free(plan);
}
