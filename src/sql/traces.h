// The traces that SQL is run on. Each is loaded only as far as the statements need.
#pragma once

#include <signal.h>

#include "tables/catalog.h"

struct sql_trace {
    const char *name;
    struct model *model;
    struct catalog catalog;
    struct selection selection; // Set once the trace is loaded.
};

// What the statements read. A zeroed struct needs nothing.
struct trace_needs {
    unsigned parts; // Of the model.
    bool reads_samples, reads_stacks;
    bool needs_all_samples, reads_probes;
    struct wanted_samples samples; // Applies unless `needs_all_samples` is set.
};

struct sql_traces {
    VECTOR(struct sql_trace) all;
    struct trace_needs needs;
    bool has_outer_join;                // Some statement or view so far may have an outer join.
    volatile sig_atomic_t is_cancelled; // Statements then fail.
};

// Takes over `reader`. `name` must outlive `traces`.
void sql_traces_add(struct sql_traces *traces, const char *name, struct trace_reader *reader);
void sql_traces_deinit(struct sql_traces *traces);

// Notes that a table will be read, at least from the first time to the last.
void sql_traces_need(struct sql_traces *traces, const struct table_definition *table,
                     uint64_t first_ns, uint64_t last_ns);
void sql_traces_need_all(struct sql_traces *traces);
// Loads what is needed, and applies `filter`, which must outlive `traces`. Call only once.
MUST_CHECK struct error *sql_traces_load(struct sql_traces *traces, const struct filter *filter);
void sql_traces_add_warnings(const struct sql_traces *traces, struct answer *answer);

// A stack's id in SQL tells its trace too.
static inline uint64_t sql_stack_id(const struct sql_traces *traces, size_t trace, uint64_t own_id)
{
    return own_id * traces->all.count + trace;
}

static inline const struct sql_trace *trace_of_stack(const struct sql_traces *traces, uint64_t id,
                                                     uint64_t *ret_own_id)
{
    *ret_own_id = id / traces->all.count;
    return &traces->all.items[id % traces->all.count];
}
