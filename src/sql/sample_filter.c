#include "sql/sample_filter.h"

#include "sql/table_scan.h"
#include "tables/scan.h"

// After this many rows, a filter that keeps most of them is abandoned. The scan repeats its tests
// anyway.
#define TRIAL_ROWS 200000

void sample_filter_deinit(struct sample_filter *filter)
{
    vector_for_each (constraint, &filter->constraints)
        constraint_deinit(constraint);
    vector_deinit(&filter->constraints);
}

static bool has_constraint(const struct sample_filter *filter, const struct constraint *wanted)
{
    vector_for_each (constraint, &filter->constraints)
        if (constraint->test.column == wanted->test.column &&
            constraint->test.op == wanted->test.op &&
            constraint->operand.type == wanted->operand.type &&
            value_compare(constraint->operand, wanted->operand) == 0)
            return true;
    return false;
}

void sample_filter_add_use(struct sample_filter *filter, const struct sql_table *table,
                           const struct sql_tests *tests, sqlite3_index_info *request)
{
    if (table->parts.items->definition != &sample_table)
        return;
    struct sample_filter shared = {table};
    for (int i = 0; i < request->nConstraint; i++) {
        int argument = request->aConstraintUsage[i].argvIndex;
        sqlite3_value *constant = NULL;
        if (!argument || !tests->items[argument - 1].is_constant ||
            SINCE_SQLITE_3_38(sqlite3_vtab_rhs_value(request, i, &constant) != SQLITE_OK, true))
            continue;
        struct constraint constraint = {0};
        constraint_set(&constraint, &tests->items[argument - 1], constant);
        if (!filter->table || has_constraint(filter, &constraint))
            vector_push(&shared.constraints, constraint);
        else
            constraint_deinit(&constraint);
    }
    sample_filter_deinit(filter);
    *filter = shared;
}

static void sift(void *context, const struct model *model, struct id_vector *samples)
{
    struct sample_filter *filter = context;
    if (filter->seen > TRIAL_ROWS && filter->kept > filter->seen / 2)
        return;
    const struct selection selection = {model, .samples = *samples};
    CLEANUP(table_scan_deinit) struct table_scan scan;
    table_scan_init_of_selection(&scan, filter->table, &selection);
    size_t kept = 0;
    while (table_scan_next(&scan)) {
        bool passes = true;
        for (size_t i = 0; passes && i < filter->constraints.count; i++)
            passes = table_scan_passes(&scan, &filter->constraints.items[i]);
        if (passes)
            samples->items[kept++] = samples->items[scan.count - 1];
    }
    filter->seen += samples->count;
    filter->kept += samples->count = kept;
}

void sample_filter_attach(struct sample_filter *filter, struct wanted_samples *wanted)
{
    wanted->sift = filter->constraints.count ? sift : NULL;
    wanted->context = filter;
    vector_for_each (constraint, &filter->constraints)
        wanted->sifts_by_frame |=
            filter->table->columns.items[constraint->test.column].key == KEY_STACK;
}
