// Tables that a command builds already. Their cursors pick the columns out of its answer by name.
#include <limits.h>

#include "analysis/accounts.h"
#include "analysis/interrupts.h"
#include "analysis/probes.h"
#include "analysis/system_summary.h"
#include "tables/scan.h"

struct report_scan {
    struct scan scan;
    struct answer answer;
    struct id_vector columns; // For each of ours, the index of the report's.
};

static void deinit(struct row_cursor *rows)
{
    answer_deinit(&((struct report_scan *)rows)->answer);
    vector_deinit(&((struct report_scan *)rows)->columns);
}

static enum row_step next(struct row_cursor *rows)
{
    struct report_scan *self = (struct report_scan *)rows;
    const struct table *report = self->answer.main_table;
    if (rows->error)
        return ROW_END;
    for (size_t i = self->columns.count; i < rows->column_count; i++)
        vector_push(&self->columns, (unsigned)table_find_column(report, rows->columns[i].name));
    return self->scan.next++ < table_row_count(report) ? ROW_READY : ROW_END;
}

static struct cell cell(struct row_cursor *rows, size_t column)
{
    const struct report_scan *self = (struct report_scan *)rows;
    unsigned place = self->columns.items[column];
    // A report leaves out a column that none of its rows could have.
    return place == UINT_MAX ? (struct cell){0}
                             : table_row(self->answer.main_table, self->scan.next - 1)[place];
}

// Defines NAME_table, from NAME_columns and NAME_init.
#define REPORT_TABLE(name, plural, parts, description)                                             \
    const struct table_definition name##_table = {                                                 \
        plural,                                                                                    \
        description,                                                                               \
        parts,                                                                                     \
        TABLE_COLUMNS(name##_columns),                                                             \
        .scan_size = sizeof(struct report_scan),                                                   \
        name##_init,                                                                               \
        next,                                                                                      \
        cell,                                                                                      \
        deinit,                                                                                    \
    }

static const struct column process_columns[] = {
    DESCRIBED("process", COLUMN_TEXT, "Its name; a process has a row for each program it ran."),
    DESCRIBED("pid", COLUMN_ID, "Its id."),
    DESCRIBED("service", COLUMN_TEXT, "Its systemd unit, or else its control group."),
    DESCRIBED("percent", COLUMN_PERCENT, "Its share of the samples that are not idle."),
    DESCRIBED("samples", COLUMN_COUNT, "How many samples it has."),
    DESCRIBED("user_ms", COLUMN_REAL, "Its sampled time in user mode."),
    DESCRIBED("kernel_ms", COLUMN_REAL, "Its sampled time in the kernel, if that was sampled."),
    DESCRIBED("parent_pid", COLUMN_ID, "The id of its parent."),
    DESCRIBED("depth", COLUMN_COUNT, "How many of its ancestors are among the rows."),
    DESCRIBED("name", COLUMN_TEXT, "Its last program. This and the rest are of its whole life."),
    DESCRIBED("command", COLUMN_TEXT, "Its command line or title, if that was recorded."),
    DESCRIBED("start_ms", COLUMN_REAL, "When it started, or 0 if it was running already."),
    DESCRIBED("duration_ms", COLUMN_REAL, "How long it lived, as far as the trace goes."),
    DESCRIBED("exit_status", COLUMN_ID, "Its status, or 128 plus the signal that killed it."),
    DESCRIBED("cpu_ms", COLUMN_REAL, "Its time on a CPU, from switches or else from samples."),
    DESCRIBED("path_ms", COLUMN_REAL, "Its time on the command's critical path."),
};

static void process_init(struct row_cursor *rows)
{
    struct report_scan *self = (struct report_scan *)rows;
    size_t last = ARRAY_COUNT(process_columns) - 1;
    bool with_times = scan_reads(&self->scan, last - 1) || scan_reads(&self->scan, last);
    add_table_of_all_processes(self->scan.selection, with_times, &self->answer);
}

REPORT_TABLE(process, "processes", MODEL_SAMPLES | MODEL_SWITCHES,
             "Each process, and its share of the samples.");

static const struct column module_columns[] = {
    DESCRIBED("module", COLUMN_TEXT, "The name of the program or library."),
    DESCRIBED("samples", COLUMN_COUNT, "How many samples landed in it."),
    DESCRIBED("unnamed", COLUMN_COUNT, "How many of those no symbol covers."),
    DESCRIBED("symbols", COLUMN_BOOLEAN, "Whether its symbols were found."),
    DESCRIBED("lines", COLUMN_BOOLEAN, "Whether its source lines were found."),
    DESCRIBED("build_id", COLUMN_TEXT, "Its build id, in hexadecimal."),
    DESCRIBED("path", COLUMN_TEXT, "Where it was loaded from."),
    DESCRIBED("symbol_file", COLUMN_TEXT, "The file that its symbols came from, if another."),
};

static void module_init(struct row_cursor *rows)
{
    struct report_scan *self = (struct report_scan *)rows;
    add_module_table(self->scan.selection, &self->answer);
}

REPORT_TABLE(module, "modules", MODEL_SAMPLES,
             "Each module on the stacks of samples, as kerntide info shows it.");

static const struct column interrupt_columns[] = {
    HANDLER_COLUMNS,
    DESCRIBED("cpu", COLUMN_ID, "The CPU that it ran on."),
    DESCRIBED("count", COLUMN_COUNT, "How often it ran there."),
    DESCRIBED("total_us", COLUMN_REAL, "The time of all those runs."),
    DESCRIBED("median_us", COLUMN_REAL, "The median time of a run."),
    DESCRIBED("p99_us", COLUMN_REAL, "The time that 99% of the runs kept within."),
    DESCRIBED("max_us", COLUMN_REAL, "The time of the longest run."),
    DESCRIBED("unhandled", COLUMN_COUNT, "How often it said that the interrupt was not its own."),
};

static void interrupt_init(struct row_cursor *rows)
{
    struct report_scan *self = (struct report_scan *)rows;
    add_interrupt_table(self->scan.selection, BY_HANDLER_AND_CPU, &self->answer);
}

REPORT_TABLE(interrupt, "interrupts", MODEL_OTHER_ROWS,
             "Each handler on each CPU, as kerntide interrupts shows it.");

static const struct column probe_columns[] = {
    DESCRIBED("name", COLUMN_TEXT, "The name of the probe."),
    DESCRIBED("module", COLUMN_TEXT,
              "A timed function's binary, or a probe's kernel module; null for a program's probe."),
    DESCRIBED("description", COLUMN_TEXT, "Its description, or else its name."),
    DESCRIBED("count", COLUMN_COUNT, "How many passes it timed."),
    DESCRIBED("total_us", COLUMN_REAL, "The time of all passes, less the probe's own cost."),
    DESCRIBED("average_us", COLUMN_REAL, "The mean time of a pass."),
    DESCRIBED("total_cycles", COLUMN_COUNT, "The same as total_us, in cycles of the clock."),
    DESCRIBED("average_cycles", COLUMN_REAL, "The same as average_us, in cycles."),
    DESCRIBED("min_cycles", COLUMN_COUNT, "The cycles of the shortest pass."),
    DESCRIBED("min_us", COLUMN_REAL, "The time of the shortest pass."),
    DESCRIBED("median_cycles", COLUMN_COUNT, "The median cycles of a pass."),
    DESCRIBED("median_us", COLUMN_REAL, "The median time of a pass."),
    DESCRIBED("p99_cycles", COLUMN_COUNT, "The cycles that 99% of the passes kept within."),
    DESCRIBED("p99_us", COLUMN_REAL, "The time that 99% of the passes kept within."),
    DESCRIBED("max_cycles", COLUMN_COUNT, "The cycles of the longest pass."),
    DESCRIBED("max_us", COLUMN_REAL, "The time of the longest pass."),
    DESCRIBED("overhead_us", COLUMN_REAL,
              "For a timed function, the probes' cost that was taken off each call."),
    DESCRIBED("unfinished", COLUMN_COUNT, "The calls of a timed function that never returned."),
};

static void probe_init(struct row_cursor *rows)
{
    struct report_scan *self = (struct report_scan *)rows;
    struct probe_query query = probe_query_of(self->scan.selection);
    rows->error = add_probe_tables(&query, false, &self->answer);
}

REPORT_TABLE(probe, "probes", MODEL_OTHER_ROWS,
             "Each probe's passes, summed as kerntide probes shows them.");
