#include "analysis/interrupts.h"

#include "base/ranks.h"

struct interrupt_group {
    const struct model_handler *handler;
    uint32_t cpu;
    uint64_t total_ns, unhandled;
    VECTOR(uint64_t) times_ns;
};

struct interrupt_groups VECTOR_OF(struct interrupt_group);

static const char *module_of(const struct model *model, const struct model_handler *handler)
{
    return model->modules.items[handler->module].name;
}

void identify_handlers(const struct model *model, enum interrupt_grouping grouping,
                       struct id_vector *ret)
{
    CLEANUP(id_map_deinit) struct id_map modules = {0}, names = {0}, handlers = {0};
    vector_for_each (handler, &model->handlers) {
        uint32_t identity =
            id_map_number(&modules, handler_is_hard(handler), (uintptr_t)module_of(model, handler));
        if (grouping != BY_MODULE)
            identity =
                id_map_number(&handlers, id_map_number(&names, identity, (uintptr_t)handler->name),
                              handler->number);
        vector_push(ret, identity);
    }
}

static void find_groups(const struct selection *selection, enum interrupt_grouping grouping,
                        struct interrupt_groups *groups)
{
    const struct model *model = selection->model;
    AUTO_VECTOR struct id_vector identities = {0};
    CLEANUP(id_map_deinit) struct id_map numbers = {0};
    identify_handlers(model, grouping, &identities);
    vector_for_each (run, &model->interrupts) {
        if (run->handler >= identities.count ||
            !selection_has_on_cpu(selection, run->cpu, run->time_ns))
            continue;
        uint32_t number = id_map_number(&numbers, identities.items[run->handler],
                                        grouping == BY_HANDLER_AND_CPU ? run->cpu : 0);
        struct interrupt_group *group = vector_slot(groups, number - 1);
        group->handler = &model->handlers.items[run->handler];
        group->cpu = run->cpu;
        group->total_ns += run->self_ns;
        group->unhandled += run->unhandled;
        vector_push(&group->times_ns, run->self_ns);
    }
}

static int compare_groups(const void *left, const void *right)
{
    const struct interrupt_group *a = left, *b = right;
    return three_way(b->total_ns, a->total_ns) ?: three_way(a->handler, b->handler) ?: three_way(a->cpu, b->cpu);
}

void put_handler(const struct model *model, const struct model_handler *handler, bool whole,
                 struct table *table)
{
    table_text(table, "kind", COLUMN_LABEL, handler_is_hard(handler) ? "irq" : "softirq");
    table_text(table, "module", COLUMN_LABEL, module_of(model, handler));
    if (whole) {
        table_id_if(table, "irq", COLUMN_LABEL | COLUMN_SPARSE, handler->role == ROLE_DEVICE,
                    handler->number);
        table_text(table, "name", COLUMN_LABEL, handler->name);
    }
}

static void put_group(const struct model *model, enum interrupt_grouping grouping,
                      struct interrupt_group *group, bool any_unhandled, struct table *table)
{
    static const char *const ranks[] = {"median_us", "p99_us", "max_us"};
    static const unsigned percents[] = {50, 99, 100};
    uint64_t ns[ARRAY_COUNT(percents)];
    find_percentiles(group->times_ns.items, group->times_ns.count, percents, ARRAY_COUNT(ns), ns);
    put_handler(model, group->handler, grouping != BY_MODULE, table);
    if (grouping == BY_HANDLER_AND_CPU)
        table_id(table, "cpu", 0, group->cpu);
    table_count(table, "count", 0, group->times_ns.count);
    table_real(table, "total_us", 0, (double)group->total_ns / NS_PER_US);
    for (size_t i = 0; i < ARRAY_COUNT(ns); i++)
        table_real(table, ranks[i], 0, (double)ns[i] / NS_PER_US);
    table_count(table, "unhandled", any_unhandled ? COLUMN_SPARSE : COLUMN_HIDDEN,
                group->unhandled);
    table_end_row(table);
}

struct table *add_interrupt_table(const struct selection *selection,
                                  enum interrupt_grouping grouping, struct answer *answer)
{
    const struct model *model = selection->model;
    static const struct {
        const char *name, *title, *sheet, *category;
    } kinds[] = {
        [BY_HANDLER_AND_CPU] = {"interrupts", "By CPU", "Interrupts by CPU"},
        [BY_HANDLER] = {"handlers", "By handler", "Interrupts", "name"},
        [BY_MODULE] = {"modules", "By module", "Interrupts by module", "module"},
    };
    AUTO_VECTOR struct interrupt_groups groups = {0};
    find_groups(selection, grouping, &groups);
    vector_sort(&groups, compare_groups);
    bool any_unhandled = false;
    vector_for_each (group, &groups)
        any_unhandled |= group->unhandled > 0;

    struct table *table = answer_add_table(answer, kinds[grouping].name);
    table->title = kinds[grouping].title;
    table->sheet = kinds[grouping].sheet;
    table->chart = (struct chart){kinds[grouping].category, {"total_us"}};
    put_group(model, grouping, &(struct interrupt_group){&(struct model_handler){0}}, any_unhandled,
              table_blank_row(table));
    vector_for_each (group, &groups) {
        put_group(model, grouping, group, any_unhandled, table);
        vector_deinit(&group->times_ns);
    }
    return table;
}
