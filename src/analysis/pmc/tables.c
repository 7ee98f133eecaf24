#include "analysis/pmc/tables.h"

#include "analysis/interrupts.h"
#include "analysis/pmu_ratios.h"
#include "base/memory.h"
#include "base/text.h"

const char *const pmc_key_names[PMC_KEY_COUNT] = {"process", "thread", "cpu", "handler", "event"};

static const struct {
    const char *name, *title, *sheet, *category, *times;
} kinds[PMC_KEY_COUNT] = {
    {"processes", "By process", "Counts by process", "process", "switches"},
    {"threads", "By thread", "Counts by thread", "thread", "switches"},
    {"cpus", "By CPU", "Counts by CPU", NULL, "switches"},
    {"handlers", "By handler", "Counts by handler", "name", "count"},
    {"events", "From one event to a thread's next", "Counts between events", "from", "count"},
};

bool pmc_has_table(const struct model *model, enum pmc_key key)
{
    if (key != PMC_BY_HANDLER && key != PMC_BY_EVENTS)
        return true;
    vector_for_each (event, &model->pmc.events)
        if (event->role == (key == PMC_BY_HANDLER ? PMC_HANDLER_ENTRY : PMC_CHOSEN))
            return true;
    return false;
}

static void put_process(const struct model *model, uint32_t id, unsigned flags, struct table *table)
{
    table_id(table, "pid", flags, model->processes.items[id].pid);
    table_text(table, "process", flags, model->processes.items[id].name);
}

static void put_key(const struct model *model, enum pmc_key key, const struct pmc_total *total,
                    struct table *table)
{
    if (key == PMC_BY_PROCESS) {
        put_process(model, total->subject, COLUMN_LABEL, table);
    } else if (key == PMC_BY_THREAD) {
        const struct model_thread *thread = &model->threads.items[total->subject];
        put_process(model, thread->process, COLUMN_HIDDEN, table);
        table_id(table, "tid", COLUMN_LABEL, thread->tid);
        table_text(table, "thread", COLUMN_LABEL, thread->name);
    } else if (key == PMC_BY_CPU) {
        table_id(table, "cpu", 0, total->subject);
    } else if (key == PMC_BY_HANDLER) {
        put_handler(model,
                    table->is_blank ? &(struct model_handler){0}
                                    : &model->handlers.items[total->subject],
                    true, table);
    } else {
        const struct pmc_event *events = model->pmc.events.items;
        table_text(table, "from", COLUMN_LABEL,
                   table->is_blank ? NULL : events[total->subject].name);
        table_text(table, "to", COLUMN_LABEL,
                   table->is_blank ? NULL : events[total->last_event].name);
    }
}

// A user can define a source by any name, even that of another column.
static const char *column_name(struct table *table, const char *name)
{
    while (!table->is_named && (table_find_column(table, name) >= 0 || text_equal(name, "inexact")))
        name = table_name(table, "%s_", name);
    return name;
}

// The ratio is null unless both sources were counted over the same intervals.
static void put_ratio(const struct pmu_ratio *ratio, const struct pmc_total *total,
                      struct table *table)
{
    struct pmc_sum above = total->sums[ratio->numerator], below = total->sums[ratio->denominator];
    double value;
    bool known = pmu_ratio_value(ratio, (double)above.value, (double)below.value, &value);
    (ratio->is_percent ? table_percent_if
                       : table_real_if)(table, column_name(table, ratio->name), COLUMN_FINE,
                                        known && above.intervals == below.intervals, value);
}

// The chart is of the source `leader`.
static void put_total(const struct model *model, enum pmc_key key, const struct pmu_ratios *ratios,
                      size_t leader, const struct pmc_total *total, struct table *table)
{
    bool is_inexact = total->is_inexact;
    put_key(model, key, total, table);
    table_ms(table, "ms", COLUMN_FINE, total->span_ns);
    table_count(table, kinds[key].times, 0, total->times);
    for (size_t i = 0; i < model->pmc.sources.count; i++) {
        struct pmc_sum sum = total->sums[i];
        const char *name = column_name(table, model->pmc.sources.items[i].name);
        is_inexact |= sum.intervals && sum.intervals < total->intervals;
        table_count_if(table, name, 0, sum.intervals, sum.value);
        if (i == leader && !table->is_named)
            table->chart = (struct chart){kinds[key].category, {name}};
    }
    vector_for_each (ratio, ratios)
        put_ratio(ratio, total, table);
    table_boolean(table, "inexact", COLUMN_TAG, is_inexact);
    table_end_row(table);
}

// The first source that was counted at all.
static size_t leading_source(const struct model *model, const struct pmc_totals *totals)
{
    for (size_t i = 0; i < model->pmc.sources.count; i++)
        vector_for_each (total, totals)
            if (total->sums[i].intervals)
                return i;
    return 0;
}

static int compare_totals(const void *left, const void *right)
{
    const struct pmc_total *a = left, *b = right;
    return three_way(b->rank, a->rank) ?: three_way(b->span_ns, a->span_ns) ?: three_way(a->subject, b->subject);
}

static int compare_cpus(const void *left, const void *right)
{
    return three_way(((const struct pmc_total *)left)->subject,
                     ((const struct pmc_total *)right)->subject);
}

struct table *add_pmc_table(const struct selection *selection, enum pmc_key key, const char *prefix,
                            struct answer *answer)
{
    const struct model *model = selection->model;
    struct arena *arena = &answer->arena;
    AUTO_VECTOR struct pmc_totals totals = {0};
    pmc_tally(selection, key, arena, &totals);
    size_t leader = leading_source(model, &totals);
    vector_for_each (total, &totals)
        total->rank = model->pmc.sources.count ? total->sums[leader].value : 0;
    vector_sort(&totals, key == PMC_BY_CPU ? compare_cpus : compare_totals);

    struct table *table =
        answer_add_table(answer, arena_format(arena, "%s%s", prefix, kinds[key].name));
    table->title = kinds[key].title;
    table->sheet = kinds[key].sheet;
    AUTO_VECTOR struct text_vector names = {0};
    vector_for_each (source, &model->pmc.sources)
        vector_push(&names, source->name);
    AUTO_VECTOR struct pmu_ratios ratios = {0};
    pmu_find_ratios(names.items, names.count, arena, &ratios);
    AUTO_FREE struct pmc_sum *no_sums = allocate(names.count, sizeof(*no_sums));
    put_total(model, key, &ratios, leader, &(struct pmc_total){.sums = no_sums},
              table_blank_row(table));
    vector_for_each (total, &totals)
        put_total(model, key, &ratios, leader, total, table);
    return table;
}

void add_pmc_tables(const struct selection *selection, const char *prefix, uint64_t row_limit,
                    struct answer *answer)
{
    const struct model *model = selection->model;
    struct table *tables[PMC_KEY_COUNT] = {0};
    for (enum pmc_key key = 0; key < PMC_KEY_COUNT; key++) {
        if (!pmc_has_table(model, key))
            continue;
        tables[key] = add_pmc_table(selection, key, prefix, answer);
        table_truncate(tables[key], row_limit);
        tables[key]->omitted_hint =
            arena_format(&answer->arena, "see kerntide pmc --by %s", pmc_key_names[key]);
    }
    answer->main_table = tables[PMC_BY_THREAD];
}
