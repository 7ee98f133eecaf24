#include "analysis/kernrate_report.h"

#include <inttypes.h>

#include "analysis/accounts.h"
#include "analysis/group.h"
#include "analysis/source_columns.h"
#include "analysis/system_summary.h"
#include "base/memory.h"
#include "base/text.h"
#include "select/lookup.h"

struct classic {
    const struct selection *all;
    const struct kernrate_request *request;
    struct source_columns sources; // Of `all`. The first is the timer.
    uint64_t events_per_hit;
    struct answer *answer;
};

static struct cell cell_named(const struct table *table, size_t row, const char *column)
{
    return table_row(table, row)[table_find_column(table, column)];
}

// `figures` are a source's cells in a profile.
static void put_further_source(const struct source_column *column, const struct cell *figures,
                               uint64_t msec, struct table *table)
{
    const char *name = column->source->name, *mark = column->status == STATUS_ESTIMATE ? "~" : "";
    struct cell amount = figures[SOURCE_AMOUNT];
    double events = column->source->is_timer ? amount.real * NS_PER_MS : (double)amount.integer;
    table_id_if(table, table_name(table, "%s hits", name), 0, amount.present,
                figures[SOURCE_SAMPLES].integer);
    table_heading(table, table_name(table, "%s%s", mark, name));
    table_percent_if(table, table_name(table, "%s percent", name), 0, amount.present,
                     figures[SOURCE_PERCENT].real);
    table_heading(table, "%Total");
    table_id_if(table, table_name(table, "%s events_per_s", name), 0, amount.present,
                (uint64_t)(events * 1000 / (double)msec));
    table_heading(table, table_name(table, "%sEvents/Sec", mark));
}

// Restates a row of `profile`.
static void put_hits(const struct classic *classic, const struct table *profile,
                     const struct cell *row, struct table *table)
{
    static const char *const headings[][2] = {
        {"cpu", "CPU"}, {"module", "Module"}, {"function", "Function"}, {"bucket", "Bucket"}};
    size_t key_count = profile->columns.count - COLUMNS_PER_SOURCE * classic->sources.count;
    for (size_t i = 0; i < key_count; i++) {
        struct column column = profile->columns.items[i];
        column.flags &= ~(unsigned)COLUMN_LABEL;
        for (size_t j = 0; j < ARRAY_COUNT(headings); j++)
            if (text_equal(column.name, headings[j][0]))
                column.heading = headings[j][1];
        table_put(table, column, row[i]);
    }
    const struct cell *figures = row + key_count;
    uint64_t hits = figures[SOURCE_SAMPLES].integer;
    uint64_t msec = maximum(model_recorded_ns(classic->all->model) / NS_PER_MS, UINT64_C(1));
    table_id(table, "hits", 0, hits);
    table_heading(table, "Hits");
    table_id(table, "msec", 0, msec);
    table_percent(table, "percent", 0, figures[SOURCE_PERCENT].real);
    table_heading(table, "%Total");
    table_id(table, "events_per_s", 0, hits * classic->events_per_hit * 1000 / msec);
    table_heading(table, "Events/Sec");
    table_percent(table, "percent_of_all",
                  classic->request->verbosity & VERBOSE_MODULES ? 0 : COLUMN_HIDDEN,
                  percent_of(hits, classic->sources.items->total.samples));
    table_heading(table, "%All CPU");
    for (size_t i = 1; i < classic->sources.count; i++)
        put_further_source(&classic->sources.items[i], figures + i * COLUMNS_PER_SOURCE, msec,
                           table);
    table_end_row(table);
}

// Restates a flat profile of `selection` in Kernrate's columns.
static struct table *add_hits(const struct classic *classic, const struct selection *selection,
                              const char *keys, const char *name, const char *title)
{
    CLEANUP(grouping_deinit)
    struct grouping grouping = {.bucket_size = classic->request->bucket_size};
    grouping_set_keys(&grouping, keys);
    struct table *profile = group_side_by_side(selection, &grouping, name, 0, classic->answer);
    struct table source = *profile;
    *profile = (struct table){.name = name, .title = title, .arena = source.arena};
    AUTO_FREE struct cell *blank = allocate(source.columns.count, sizeof(*blank));
    put_hits(classic, &source, blank, table_blank_row(profile));
    for (size_t row = 0; row < table_row_count(&source); row++)
        put_hits(classic, &source, table_row(&source, row), profile);
    vector_deinit(&source.columns);
    vector_deinit(&source.cells);
    return profile;
}

// Adds the table for a part of the samples, by `key`, and under -m the same for each CPU.
static void add_section(const struct classic *classic, const struct selection *selection,
                        const char *key, const char *name, const char *subject)
{
    struct arena *arena = &classic->answer->arena;
    CLEANUP(source_columns_deinit) struct source_columns own;
    source_columns_init(&own, selection);
    add_hits(classic, selection, key, name,
             arena_format(arena, "%s: %u hits, %" PRIu64 " events per hit", subject,
                          own.items->total.samples, classic->events_per_hit));
    if (classic->request->per_cpu && selection->total.samples)
        add_hits(classic, selection, arena_format(arena, "cpu,%s", key),
                 arena_format(arena, "%s_per_cpu", name),
                 arena_format(arena, "%s, per CPU", subject));
}

static void add_mode(const struct classic *classic, enum sample_mode mode)
{
    // Kernrate counts the idle loop as the kernel's.
    CLEANUP(selection_deinit) struct selection selection;
    selection_init_part(&selection, classic->all,
                        mode == MODE_USER ? 1U << MODE_USER : 1U << MODE_KERNEL | 1U << MODE_IDLE,
                        NULL);
    add_section(classic, &selection, "module",
                mode == MODE_USER ? "user_modules" : "kernel_modules",
                mode == MODE_USER ? "Results for User Mode" : "Results for Kernel Mode");
}

static struct error *add_zoom(const struct classic *classic, const char *typed)
{
    const char *module;
    TRY(lookup_module(classic->all->model, typed, &module));
    const struct kernrate_request *request = classic->request;
    struct arena *arena = &classic->answer->arena;
    CLEANUP(selection_deinit) struct selection selection;
    selection_init_part(&selection, classic->all, 0, module);
    const char *name = arena_format(arena, "zoom_%s", typed);
    add_section(classic, &selection, "function", name,
                arena_format(arena, "Zoomed module %s", module));
    if (!selection.total.samples || !(request->bucket_size || request->verbosity & VERBOSE_BUCKETS))
        return NULL;

    struct table *buckets =
        add_hits(classic, &selection, "bucket", arena_format(arena, "%s_buckets", name), NULL);
    size_t shared = 0;
    for (size_t row = 0; row < table_row_count(buckets); row++)
        shared += cell_named(buckets, row, "shared").integer;
    buckets->title = arena_format(
        arena, "Buckets of %s: %" PRIu64 " bytes each, %zu of %zu shared between functions", module,
        request->bucket_size ?: DEFAULT_BUCKET_SIZE, shared, table_row_count(buckets));
    return NULL;
}

// The counts that only the machine as a whole has, or that the table of CPUs shows only as rates.
static void add_counts(const struct table *cpus, struct answer *answer)
{
    static const char *const rows[][3] = {
        {"Interrupts", "interrupts", "interrupts_per_s"},
        {"Context Switches", "context_switches", "context_switches_per_s"},
        {"Page Faults", "faults", "faults_per_s"},
        {"I/O Read Operations", "reads", "reads_per_s"},
        {"I/O Write Operations", "writes", "writes_per_s"},
    };
    struct table *table = answer_add_table(answer, "counts");
    size_t last = table_row_count(cpus) - 1;
    for (size_t i = 0; i < ARRAY_COUNT(rows); i++) {
        table_put(table, (struct column){"count", COLUMN_TEXT, 0, ""}, text_cell(rows[i][0]));
        table_put(table, (struct column){"total", COLUMN_ID, 0, "Total"},
                  cell_named(cpus, last, rows[i][1]));
        table_put(table, (struct column){"per_s", COLUMN_REAL, 0, "Avg. Rate/s"},
                  cell_named(cpus, last, rows[i][2]));
        table_end_row(table);
    }
}

static void add_machine(const struct classic *classic)
{
    static const char *const shown[][2] = {
        {"cpu", "CPU"},
        {"user_percent", "User"},
        {"kernel_percent", "Kernel"},
        {"idle_percent", "Idle"},
        {"interrupt_percent", "Interrupt"},
        {"softirq_percent", "DPC (softirq)"},
        {"interrupts", "Interrupts"},
        {"interrupts_per_s", "Rate/s"},
    };
    struct table *cpus = add_cpu_table(classic->all, classic->answer);
    if (!cpus || !table_row_count(cpus))
        return;
    cpus->title = "Overall Summary";
    vector_for_each (column, &cpus->columns)
        column->flags |= COLUMN_HIDDEN;
    for (size_t i = 0; i < ARRAY_COUNT(shown); i++) {
        struct column *column = &cpus->columns.items[table_find_column(cpus, shown[i][0])];
        column->flags &= ~(unsigned)COLUMN_HIDDEN;
        column->heading = shown[i][1];
    }
    add_counts(cpus, classic->answer);
}

struct error *add_kernrate_report(const struct selection *selection,
                                  const struct kernrate_request *request, struct answer *answer)
{
    const struct model_source *timer = accounts_of(selection).timer;
    CLEANUP(source_columns_deinit) struct source_columns sources;
    source_columns_init(&sources, selection);
    struct classic classic = {selection, request, sources,
                              timer ? timer->period / KERNRATE_EVENT_NS : 0, answer};
    answer_headline(answer, "Source: Time, %" PRIu64 " events per hit", classic.events_per_hit);
    for (size_t i = 1; i < sources.count; i++)
        answer_headline(answer, "Source: %s, %" PRIu64 " events per hit",
                        sources.items[i].source->name, sources.items[i].source->period);
    add_machine(&classic);
    if (request->processes)
        add_process_table(selection, 0, answer)->title = "Process Summary";
    if (selection_samples_kernel(selection))
        add_mode(&classic, MODE_KERNEL);
    if (request->user_mode)
        add_mode(&classic, MODE_USER);

    struct error *first_error = NULL;
    vector_for_each (module, &request->zoomed) {
        struct error *err = add_zoom(&classic, *module);
        if (err && first_error) {
            answer_warn(answer, "%s", err->message);
            error_destroy(err);
        } else {
            first_error = first_error ?: err;
        }
    }
    if (request->verbosity & VERBOSE_MODULES) {
        add_module_table(selection, answer);
        answer->main_table->title = "Symbols";
    }
    return first_error;
}
