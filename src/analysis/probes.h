// What probes measured, from the rows of a trace or of a live reading.
#pragma once

#include <kerntide/detail/probe_record.h>

#include "select/selection.h"
#include "trace/probe_rows.h"

enum probe_detail {
    DETAIL_NONE,
    DETAIL_PROCESS,
    DETAIL_THREAD,
    DETAIL_CPU,
};

struct probe_query {
    const struct trace_probe *rows;
    size_t row_count;
    struct trace_tick_rate rate;
    const struct selection *selection;
    struct text_vector names; // Empty for all.
    enum probe_detail detail;
    bool ignores_binaries; // Timed functions of one name are one, as two builds may be named apart.
};

// The passes of one name: in one module, or in any program.
struct probe_total {
    const struct trace_probe *first; // Gives the name, and the process, thread or CPU.
    const char *description;
    struct kt_probe_record record;
    uint64_t own_ticks, pair_cost;
    uint64_t unfinished, nested_ticks;
    struct kt_probe_summary summary;
};

// The costliest first.
struct probe_totals VECTOR_OF(struct probe_total *);

void probe_totals_init(struct probe_totals *totals, const struct probe_query *query);
void probe_totals_deinit(struct probe_totals *totals);

// Returns a query for all the probe rows that the selection keeps.
struct probe_query probe_query_of(const struct selection *selection);

static inline double ticks_to_us(double ticks, struct trace_tick_rate rate)
{
    return ticks * 1e6 / (double)rate.ticks_per_second;
}

// Fails if any of the query's names matches no row.
MUST_CHECK struct error *probe_query_check_names(const struct probe_query *query);
// Adds the tables `probes` and `calibration`, and `histogram` on request, with their warnings.
MUST_CHECK struct error *add_probe_tables(const struct probe_query *query, bool histogram,
                                          struct answer *answer);
// Adds only the warnings of `add_probe_tables`.
void add_probe_warnings(const struct probe_query *query, const struct probe_totals *totals,
                        struct answer *answer);
// Warns "NAME, NAME and 3 more: TEXT", unless there are no names.
void warn_of_named_probes(const struct text_vector *names, const char *text, struct answer *answer);
