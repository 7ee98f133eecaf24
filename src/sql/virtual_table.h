// Shows the schema's tables to SQLite. Each is declared only when a statement first names it.
#pragma once

#include "sql/plan.h"
#include "sql/sample_filter.h"

struct virtual_tables {
    VECTOR(struct table_module) modules;
    VECTOR(struct plan *) plans; // SQLite knows them by their indexes.
    struct sample_filter filter;
};

void virtual_tables_init(struct virtual_tables *tables, sqlite3 *connection,
                         const struct sql_schema *schema);
// Call once the connection is closed.
void virtual_tables_deinit(struct virtual_tables *tables);
// Frees plans and their indexes, once no statement is prepared.
void virtual_tables_forget_plans(struct virtual_tables *tables);

// For xConnect. `more` follows the columns in the declaration.
int declare_virtual_table(sqlite3 *connection, const struct sql_table *table, const char *more);
int disconnect_virtual_table(sqlite3_vtab *table);
