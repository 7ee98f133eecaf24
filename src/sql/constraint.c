#include "sql/constraint.h"

#include "base/numbers.h"

static bool op_is_pattern(unsigned char op)
{
    return op == SQLITE_INDEX_CONSTRAINT_LIKE || op == SQLITE_INDEX_CONSTRAINT_GLOB;
}

bool op_is_tested(unsigned char op, bool has_outer_join)
{
    // SQLite offers these from the ON of an outer join also to the table that must keep all of its
    // rows, and nothing tells them from those of a WHERE.
    if (op == SQLITE_INDEX_CONSTRAINT_NE || op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL ||
        op_is_pattern(op))
        return !has_outer_join;
    return op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_IS ||
           op == SQLITE_INDEX_CONSTRAINT_ISNULL || op_is_lower_bound(op) || op_is_upper_bound(op);
}

bool test_is_exact(const struct sql_test *test, enum column_type type, struct cell constant)
{
    if (!constant.present || test->is_list)
        return false;
    if (type == COLUMN_TEXT)
        return constant.type == VALUE_TEXT;
    return test->is_numeric && constant.type == VALUE_INTEGER && !op_is_pattern(test->op);
}

void bounds_narrow(struct bounds *bounds, const struct sql_test *test, struct cell operand)
{
    if (!value_is_number(operand))
        return;
    if (test_is_equality(test) || op_is_lower_bound(test->op))
        bounds->low = maximum(bounds->low, value_number(operand));
    if (test_is_equality(test) || op_is_upper_bound(test->op))
        bounds->high = minimum(bounds->high, value_number(operand));
}

static int compare_values(const void *a, const void *b)
{
    return value_compare(*(const struct cell *)a, *(const struct cell *)b);
}

// The operand becomes the list's first member, or null if the members differ in type.
static void set_list(struct constraint *constraint, sqlite3_value *list)
{
    sqlite3_value *member = NULL;
    for (int status = SINCE_SQLITE_3_38(sqlite3_vtab_in_first(list, &member), SQLITE_DONE);
         status == SQLITE_OK;
         status = SINCE_SQLITE_3_38(sqlite3_vtab_in_next(list, &member), SQLITE_DONE))
        value_encode(&constraint->text, value_from_sqlite(member, constraint->test.is_numeric));
    for (struct cursor rest = cursor_over(buffer_bytes(&constraint->text)); rest.left;)
        vector_push(&constraint->list, value_decode(&rest));
    vector_sort(&constraint->list, compare_values);
    constraint->operand = constraint->list.count ? constraint->list.items[0] : NULL_CELL;
    vector_for_each (value, &constraint->list)
        if (value->type != constraint->operand.type)
            constraint->operand = NULL_CELL;
}

void constraint_set(struct constraint *constraint, const struct sql_test *test,
                    sqlite3_value *argument)
{
    constraint->test = *test;
    constraint->text.count = constraint->list.count = constraint->verdicts.count = 0;
    if (test->is_list) {
        set_list(constraint, argument);
        return;
    }
    constraint->operand = value_from_sqlite(argument, test->is_numeric && !op_is_pattern(test->op));
    if (constraint->operand.present && value_is_string(constraint->operand)) {
        buffer_append(&constraint->text, constraint->operand.text, constraint->operand.size);
        constraint->operand.text = buffer_text(&constraint->text);
    }
    if (op_is_pattern(test->op))
        vector_deinit(&constraint->subject);
}

void constraint_deinit(struct constraint *constraint)
{
    vector_deinit(&constraint->list);
    vector_deinit(&constraint->verdicts);
    vector_deinit(&constraint->text);
    vector_deinit(&constraint->subject);
}

static bool matches(struct constraint *constraint, struct cell value)
{
    struct buffer *subject = &constraint->subject;
    if (subject->items && bytes_equal(buffer_bytes(subject), cell_bytes(value)))
        return constraint->has_matched;
    subject->count = 0;
    buffer_append(subject, value.text, value.size);
    const char *pattern = constraint->operand.text, *text = buffer_text(subject);
    return constraint->has_matched = constraint->test.op == SQLITE_INDEX_CONSTRAINT_LIKE
                                         ? sqlite3_strlike(pattern, text, 0) == 0
                                         : sqlite3_strglob(pattern, text) == 0;
}

// SQLite rounds a large integer to compare it with a real.
static bool may_be_converted(struct cell a, struct cell b)
{
    return a.type != b.type && (value_is_string(a) || value_is_string(b) ||
                                (a.type != VALUE_INTEGER && b.type != VALUE_INTEGER));
}

bool constraint_passes(struct constraint *constraint, struct cell value)
{
    unsigned char op = constraint->test.op;
    struct cell operand = constraint->operand;
    if (op == SQLITE_INDEX_CONSTRAINT_ISNULL || op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL)
        return value.present == (op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL);
    if (constraint->test.is_list && !operand.present)
        return true;
    if (!value.present || !operand.present)
        return op == SQLITE_INDEX_CONSTRAINT_IS && value.present == operand.present;
    if (op_is_pattern(op))
        return value.type != VALUE_TEXT || operand.type != VALUE_TEXT || matches(constraint, value);
    if (may_be_converted(value, operand))
        return true;
    if (constraint->test.is_list)
        return bsearch(&value, constraint->list.items, constraint->list.count, sizeof(value),
                       compare_values);
    int order = value_compare(value, operand);
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_GT:
        return order > 0;
    case SQLITE_INDEX_CONSTRAINT_GE:
        return order >= 0;
    case SQLITE_INDEX_CONSTRAINT_LT:
        return order < 0;
    case SQLITE_INDEX_CONSTRAINT_LE:
        return order <= 0;
    case SQLITE_INDEX_CONSTRAINT_NE:
        return order != 0;
    default:
        return order == 0;
    }
}
