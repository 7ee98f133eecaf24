#include "analysis/pmc/tables.h"
#include "support/harness.h"
#include "support/memory_trace.h"

enum {
    EARLY = 1,
    LATE
};

// Two threads of one process. The second starts at 100 ns, when the first ends.
static struct memory_trace start_trace(const char *first_source, const char *second_source)
{
    struct memory_trace trace = memory_trace_start(0);
    WRITE_ROW(&trace, TRACE_PROCESSES, process, 1, 10, .name = "program");
    WRITE_ROW(&trace, TRACE_THREADS, thread, EARLY, 1, 11, 0, 100, "early");
    WRITE_ROW(&trace, TRACE_THREADS, thread, LATE, 1, 12, 100, 0, "late");
    WRITE_ROW(&trace, TRACE_PMC_SOURCES, pmc_source, 1, first_source, "events");
    WRITE_ROW(&trace, TRACE_PMC_SOURCES, pmc_source, 2, second_source, "events");
    return trace;
}

// In `counts`, each byte is 1 plus a count, or 0.
#define WRITE_INTERVAL(trace, start_ns, interval_kind, of_thread, bytes)                           \
    WRITE_ROW(trace, TRACE_PMC_INTERVALS, pmc_interval, start_ns, 10, .kind = (interval_kind),     \
              .thread = (of_thread), .counts = BYTES(bytes))

static struct cell cell_of(const struct table *table, size_t row, const char *column)
{
    assert_true(table_find_column(table, column) >= 0);
    return table_row(table, row)[table_find_column(table, column)];
}

static const struct table *threads_of(struct model *model, struct answer *answer)
{
    CLEANUP(selection_deinit) struct selection selection;
    assert_succeeds(selection_init(&selection, model, NULL));
    return add_pmc_table(&selection, PMC_BY_THREAD, "", answer);
}

TEST(a_source_that_some_cores_lack_gives_no_ratio_and_marks_its_row)
{
    struct memory_trace trace = start_trace("cycles", "instructions");
    WRITE_INTERVAL(&trace, 0, PMC_EXACT, EARLY, "\x29\x51");
    WRITE_INTERVAL(&trace, 100, PMC_EXACT, LATE, "\x0b\x15");
    WRITE_INTERVAL(&trace, 200, PMC_EXACT, LATE, "\x0b\x00");
    CLEANUP(model_destroyp) struct model *model = memory_trace_load(&trace);
    CLEANUP(answer_deinit) struct answer answer = {0};
    const struct table *table = threads_of(model, &answer);
    assert_true(cell_of(table, 0, "ipc").real == 2);
    assert_false(cell_of(table, 0, "inexact").integer);
    assert_int_equal(cell_of(table, 1, "cycles").integer, 20);
    assert_false(cell_of(table, 1, "ipc").present);
    assert_true(cell_of(table, 1, "inexact").integer);
}

TEST(a_gap_marks_only_the_threads_that_were_alive_and_adds_to_none)
{
    struct memory_trace trace = start_trace("cycles", "instructions");
    WRITE_INTERVAL(&trace, 0, PMC_EXACT, EARLY, "\x29\x51");
    WRITE_INTERVAL(&trace, 100, PMC_EXACT, LATE, "\x0b\x15");
    WRITE_INTERVAL(&trace, 200, PMC_MIXED, 0, "\x7f\x7f");
    CLEANUP(model_destroyp) struct model *model = memory_trace_load(&trace);
    CLEANUP(answer_deinit) struct answer answer = {0};
    const struct table *table = threads_of(model, &answer);
    assert_int_equal(table_row_count(table), 2);
    assert_false(cell_of(table, 0, "inexact").integer);
    assert_int_equal(cell_of(table, 1, "cycles").integer, 10);
    assert_true(cell_of(table, 1, "inexact").integer);
}

TEST(a_sources_name_cannot_act_on_a_reader_or_replace_a_column)
{
    struct memory_trace trace = start_trace("=cmd(\033[2J\")", "tid");
    WRITE_INTERVAL(&trace, 0, PMC_EXACT, EARLY, "\x02");
    CLEANUP(model_destroyp) struct model *model = memory_trace_load(&trace);
    CLEANUP(answer_deinit) struct answer answer = {0};
    const struct table *table = threads_of(model, &answer);
    assert_int_equal(cell_of(table, 0, "_cmd___2J__").integer, 1);
    assert_int_equal(cell_of(table, 0, "tid").integer, 11);
    assert_false(cell_of(table, 0, "tid_").present);
}
