// The comparisons of a WHERE or an ON that SQLite hands to a table. SQLite repeats each comparison
// that is not marked exact, so a value passes here whenever the answer depends on SQLite's
// conversions.
#pragma once

#include "sql/values.h"

struct sql_test {
    unsigned column;
    unsigned char op; // An SQLITE_INDEX_CONSTRAINT_.
    bool is_numeric;  // Whether the column is numeric.
    bool is_list, is_constant;
};

struct sql_tests VECTOR_OF(struct sql_test);

static inline bool op_is_lower_bound(unsigned char op)
{
    return op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE;
}

static inline bool op_is_upper_bound(unsigned char op)
{
    return op == SQLITE_INDEX_CONSTRAINT_LT || op == SQLITE_INDEX_CONSTRAINT_LE;
}

static inline bool test_is_equality(const struct sql_test *test)
{
    return !test->is_list &&
           (test->op == SQLITE_INDEX_CONSTRAINT_EQ || test->op == SQLITE_INDEX_CONSTRAINT_IS);
}

static inline bool test_is_key(const struct sql_test *test)
{
    return test_is_equality(test) && !test->is_constant;
}

bool op_is_tested(unsigned char op, bool has_outer_join);
// Whether `constraint_passes` gives SQLite's own answer for every value of such a column.
bool test_is_exact(const struct sql_test *test, enum column_type type, struct cell constant);

struct bounds {
    long double low, high; // Both are inclusive.
};

#define ALL_NUMBERS ((struct bounds){-INFINITY, INFINITY})

// Leaves out numbers that cannot pass the test.
void bounds_narrow(struct bounds *bounds, const struct sql_test *test, struct cell operand);

static inline uint64_t bound_as_time(long double ns)
{
    return ns <= 0 ? 0 : ns >= (long double)UINT64_MAX ? UINT64_MAX : (uint64_t)ns;
}

// A test, and what it compares with during one search.
struct constraint {
    struct sql_test test;
    struct cell operand;
    VECTOR(struct cell) list; // Sorted.
    struct buffer text;       // Of the operand, or of the list.
    struct buffer subject;    // The last text that was matched with a pattern.
    bool has_matched;
    VECTOR(uint8_t) verdicts; // For `table_scan_passes`.
};

// `constraint` must be zeroed, or set by an earlier call.
void constraint_set(struct constraint *constraint, const struct sql_test *test,
                    sqlite3_value *argument);
void constraint_deinit(struct constraint *constraint);
bool constraint_passes(struct constraint *constraint, struct cell value);
