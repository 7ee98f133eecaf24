#include "analysis/pmc/tables.h"

#include "analysis/pmu_ratios.h"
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

static void add_key_columns(enum pmc_key key, struct table *table)
{
    if (key == PMC_BY_CPU) {
        table_add_column(table, "cpu", COLUMN_ID, 0);
    } else if (key == PMC_BY_EVENTS) {
        table_add_column(table, "from", COLUMN_TEXT, COLUMN_LABEL);
        table_add_column(table, "to", COLUMN_TEXT, COLUMN_LABEL);
    } else if (key == PMC_BY_HANDLER) {
        table_add_column(table, "kind", COLUMN_TEXT, COLUMN_LABEL);
        table_add_column(table, "module", COLUMN_TEXT, COLUMN_LABEL);
        table_add_column(table, "irq", COLUMN_ID, COLUMN_LABEL | COLUMN_SPARSE);
        table_add_column(table, "name", COLUMN_TEXT, COLUMN_LABEL);
    } else {
        unsigned flags = key == PMC_BY_THREAD ? COLUMN_HIDDEN : COLUMN_LABEL;
        table_add_column(table, "pid", COLUMN_ID, flags);
        table_add_column(table, "process", COLUMN_TEXT, flags);
    }
    if (key == PMC_BY_THREAD) {
        table_add_column(table, "tid", COLUMN_ID, COLUMN_LABEL);
        table_add_column(table, "thread", COLUMN_TEXT, COLUMN_LABEL);
    }
}

static void put_process(const struct model *model, uint32_t id, struct table *table)
{
    table_put_integer(table, model->processes.items[id].pid);
    table_put_text(table, model->processes.items[id].name);
}

static void put_handler(const struct model *model, uint32_t id, struct table *table)
{
    const struct model_handler *handler = &model->handlers.items[id];
    table_put_text(table, handler_is_hard(handler) ? "irq" : "softirq");
    table_put_text(table, model->modules.items[handler->module].name);
    if (handler->role == ROLE_DEVICE)
        table_put_integer(table, handler->number);
    else
        table_put_null(table);
    table_put_text(table, handler->name);
}

static void put_key(const struct model *model, enum pmc_key key, const struct pmc_total *total,
                    struct table *table)
{
    if (key == PMC_BY_PROCESS) {
        put_process(model, total->subject, table);
    } else if (key == PMC_BY_THREAD) {
        const struct model_thread *thread = &model->threads.items[total->subject];
        put_process(model, thread->process, table);
        table_put_integer(table, thread->tid);
        table_put_text(table, thread->name);
    } else if (key == PMC_BY_CPU) {
        table_put_integer(table, total->subject);
    } else if (key == PMC_BY_HANDLER) {
        put_handler(model, total->subject, table);
    } else {
        table_put_text(table, model->pmc.events.items[total->subject].name);
        table_put_text(table, model->pmc.events.items[total->last_event].name);
    }
}

// Only of two sources that were counted over the same intervals.
static void put_ratio(const struct pmu_ratio *ratio, const struct pmc_total *total,
                      struct table *table)
{
    struct pmc_sum above = total->sums[ratio->numerator], below = total->sums[ratio->denominator];
    double value;
    bool known = pmu_ratio_value(ratio, (double)above.value, (double)below.value, &value);
    table_put_real_if(table, known && above.intervals == below.intervals, value);
}

static void put_figures(const struct model *model, const struct pmu_ratios *ratios,
                        const struct pmc_total *total, struct table *table)
{
    bool is_inexact = total->is_inexact;
    table_put_real(table, milliseconds(total->span_ns));
    table_put_integer(table, total->times);
    for (size_t i = 0; i < model->pmc.sources.count; i++) {
        struct pmc_sum sum = total->sums[i];
        is_inexact |= sum.intervals && sum.intervals < total->intervals;
        if (sum.intervals)
            table_put_integer(table, sum.value);
        else
            table_put_null(table);
    }
    vector_for_each (ratio, ratios)
        put_ratio(ratio, total, table);
    table_put_integer(table, is_inexact);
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

// A user can define a source by any name, even that of another column.
static const char *column_name(const struct table *table, const char *name, struct arena *arena)
{
    while (table_find_column(table, name) >= 0 || text_equal(name, "inexact"))
        name = arena_format(arena, "%s_", name);
    return name;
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
    add_key_columns(key, table);
    table_add_column(table, "ms", COLUMN_REAL, COLUMN_FINE);
    table_add_column(table, kinds[key].times, COLUMN_COUNT, 0);
    AUTO_VECTOR struct text_vector names = {0};
    vector_for_each (source, &model->pmc.sources) {
        const char *name = column_name(table, source->name, arena);
        if (names.count == leader)
            table->chart = (struct chart){kinds[key].category, {name}};
        table_add_column(table, name, COLUMN_COUNT, 0);
        vector_push(&names, source->name);
    }
    AUTO_VECTOR struct pmu_ratios ratios = {0};
    pmu_find_ratios(names.items, names.count, arena, &ratios);
    vector_for_each (ratio, &ratios)
        table_add_column(table, column_name(table, ratio->name, arena),
                         ratio->is_percent ? COLUMN_PERCENT : COLUMN_REAL, COLUMN_FINE);
    table_add_column(table, "inexact", COLUMN_BOOLEAN, COLUMN_TAG);

    vector_for_each (total, &totals) {
        put_key(model, key, total, table);
        put_figures(model, &ratios, total, table);
    }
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
