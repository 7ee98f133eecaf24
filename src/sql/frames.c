#include "sql/frames.h"

#include "base/memory.h"
#include "base/text.h"
#include "sql/table_scan.h"
#include "sql/virtual_table.h"

#define USUAL_DEPTH 10

struct frames_table {
    sqlite3_vtab base;
    const struct sql_table *table;
};

struct frames_cursor {
    sqlite3_vtab_cursor base;
    struct table_scan scan;
    struct cell stack_id;
    bool has_row;
};

static const struct sql_table *table_of(sqlite3_vtab *table)
{
    return ((struct frames_table *)table)->table;
}

static int connect_frames(sqlite3 *connection, void *context, int count,
                          const char *const *arguments, sqlite3_vtab **ret, char **message)
{
    const struct frames_module *module = context;
    int status =
        declare_virtual_table(connection, module->table,
                              module->names_argument ? ", " STACK_COLUMN_NAME " INTEGER HIDDEN"
                                                     : ", \"the stack\" INTEGER HIDDEN");
    if (status != SQLITE_OK)
        return status;
    struct frames_table *table = allocate(1, sizeof(*table));
    table->table = module->table;
    *ret = &table->base;
    return SQLITE_OK;
}

// Passes on a bound on `depth`, so that a deep stack is listed only as far as needed. SQLite still
// tests each row.
static void pass_bound_of_depth(const struct sql_table *table, sqlite3_index_info *request)
{
    for (int i = 0; i < request->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &request->aConstraint[i];
        if (constraint->usable && (size_t)constraint->iColumn < table->columns.count &&
            text_equal(table->columns.items[constraint->iColumn].name, "depth") &&
            (constraint->op == SQLITE_INDEX_CONSTRAINT_EQ ||
             constraint->op == SQLITE_INDEX_CONSTRAINT_LT ||
             constraint->op == SQLITE_INDEX_CONSTRAINT_LE)) {
            request->aConstraintUsage[i].argvIndex = 2;
            return;
        }
    }
}

static int require_stack(sqlite3_vtab *table, sqlite3_index_info *request)
{
    bool has_stack = false;
    table_of(table)->traces->needs.reads_stacks = true;
    for (int i = 0; i < request->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &request->aConstraint[i];
        if (constraint->iColumn != (int)table_of(table)->columns.count ||
            constraint->op != SQLITE_INDEX_CONSTRAINT_EQ)
            continue;
        has_stack = true;
        if (constraint->usable) {
            request->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){1, true};
            request->estimatedCost = request->estimatedRows = USUAL_DEPTH;
            pass_bound_of_depth(table_of(table), request);
            return SQLITE_OK;
        }
    }
    // SQLite plans one side of an OR without the stack, so only running such a plan is an error.
    request->estimatedCost = 1e30;
    return has_stack ? SQLITE_CONSTRAINT : SQLITE_OK;
}

static int open_frames(sqlite3_vtab *table, sqlite3_vtab_cursor **ret)
{
    *ret = allocate(1, sizeof(struct frames_cursor));
    return SQLITE_OK;
}

static int close_frames(sqlite3_vtab_cursor *cursor)
{
    table_scan_deinit(&((struct frames_cursor *)cursor)->scan);
    free(cursor);
    return SQLITE_OK;
}

static int next_frame(sqlite3_vtab_cursor *cursor)
{
    struct frames_cursor *frames = (struct frames_cursor *)cursor;
    frames->has_row = value_is_stack_id(frames->stack_id) && table_scan_next(&frames->scan);
    return sqlite_fail(cursor->pVtab, take_pointer(frames->scan.error));
}

static int list_frames(sqlite3_vtab_cursor *cursor, int plan, const char *unused, int count,
                       sqlite3_value **arguments)
{
    struct frames_cursor *frames = (struct frames_cursor *)cursor;
    if (!count)
        return sqlite_fail(cursor->pVtab,
                           error_usage("frames takes a stack, as in: FROM samples s, "
                                       "frames(s.stack_id)"));
    frames->stack_id = value_as_key(value_from_sqlite(arguments[0], true));
    table_scan_deinit(&frames->scan);
    bool is_bounded = count > 1 && sqlite3_value_type(arguments[1]) == SQLITE_INTEGER;
    uint64_t wanted =
        is_bounded ? (uint64_t)maximum(sqlite3_value_int64(arguments[1]), 0LL) + 1 : UINT64_MAX;
    table_scan_init_of_stack(&frames->scan, table_of(cursor->pVtab), frames->stack_id.integer,
                             wanted);
    return next_frame(cursor);
}

static int frames_have_ended(sqlite3_vtab_cursor *cursor)
{
    return !((struct frames_cursor *)cursor)->has_row;
}

static int give_frame_value(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column)
{
    struct frames_cursor *frames = (struct frames_cursor *)cursor;
    value_to_sqlite(context, (size_t)column == frames->scan.table->columns.count
                                 ? frames->stack_id
                                 : table_scan_value(&frames->scan, (size_t)column));
    return SQLITE_OK;
}

static int give_frame_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *ret)
{
    const struct frames_cursor *frames = (struct frames_cursor *)cursor;
    *ret = (sqlite3_int64)(frames->stack_id.integer << 24 | frames->scan.count);
    return SQLITE_OK;
}

void add_frames_table(sqlite3 *connection, struct frames_module *module)
{
    static const sqlite3_module methods = {
        .xConnect = connect_frames,
        .xBestIndex = require_stack,
        .xDisconnect = disconnect_virtual_table,
        .xOpen = open_frames,
        .xClose = close_frames,
        .xFilter = list_frames,
        .xNext = next_frame,
        .xEof = frames_have_ended,
        .xColumn = give_frame_value,
        .xRowid = give_frame_id,
    };
    sqlite3_create_module(connection, module->table->name, &methods, module);
}
