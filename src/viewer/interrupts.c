// The tables of `kerntide interrupts`, and the runs that their rows are made of.
#include "analysis/interrupts.h"

#include "base/memory.h"
#include "base/radix_sort.h"
#include "viewer/listing.h"
#include "viewer/questions.h"
#include "viewer/spread.h"

struct error *report_interrupts(struct question *question, struct answer *answer)
{
    const struct selection *selection;
    TRY(question_select(question, &selection));
    bool is_by_cpu = text_is_listed("cpu", &question->grouping.keys);
    add_interrupt_table(selection, is_by_cpu ? BY_HANDLER_AND_CPU : BY_HANDLER, answer)->name =
        "handlers";
    return NULL;
}

// A row's name is its kind, module, irq and name, and then any CPU, with a space after each.
static char *name_of_row(const struct model *model, const struct model_handler *handler)
{
    AUTO_FREE char *irq = handler->role == ROLE_DEVICE
                              ? text_format("%llu", (unsigned long long)handler->number)
                              : text_copy("");
    return text_format("%s %s %s %s ", handler_is_hard(handler) ? "irq" : "softirq",
                       model->modules.items[handler->module].name, irq, handler->name);
}

// Finds the runs of the named rows, or of all rows if no name is given.
static struct error *find_runs(struct question *question, struct id_vector *ret)
{
    const struct selection *selection;
    TRY(question_select(question, &selection));
    const struct model *model = question->model;
    CLEANUP(id_map_deinit) struct id_map wanted = {0}; // By handler, and CPU or UINT64_MAX.
    for (uint32_t id = 0; id < model->handlers.count; id++) {
        AUTO_FREE char *own = name_of_row(model, &model->handlers.items[id]);
        vector_for_each (name, &question->names) {
            const char *cpu = text_starts_with(*name, own) ? *name + strlen(own) : NULL;
            if (cpu)
                id_map_number(&wanted, id, *cpu ? strtoull(cpu, NULL, 10) : UINT64_MAX);
        }
    }
    AUTO_VECTOR VECTOR(uint64_t) times_ns = {0};
    for (uint32_t i = 0; i < model->interrupts.count; i++) {
        const struct model_interrupt *run = &model->interrupts.items[i];
        if (!selection_has_on_cpu(selection, run->cpu, run->time_ns) ||
            (question->names.count && !id_map_get(&wanted, run->handler, UINT64_MAX) &&
             !id_map_get(&wanted, run->handler, run->cpu)))
            continue;
        vector_push(ret, i);
        vector_push(&times_ns, run->time_ns);
    }
    radix_sort(ret->items, times_ns.items, ret->count);
    return NULL;
}

static void find_keys(struct question *question, const char *column, const struct id_vector *items,
                      uint64_t *ret)
{
    const struct model *model = question->model;
    AUTO_VECTOR struct text_vector names = {0};
    vector_for_each (handler, &model->handlers)
        vector_push(&names, handler->name);
    AUTO_FREE uint32_t *ranks = rank_texts(&names);
    bool by_cpu = text_equal(column, "cpu"), by_length = text_equal(column, "length_ns"),
         by_name = text_equal(column, "name");
    for (size_t i = 0; i < items->count; i++) {
        const struct model_interrupt *run = &model->interrupts.items[items->items[i]];
        ret[i] = by_cpu ? run->cpu : by_length ? run->self_ns : by_name ? ranks[run->handler] : i;
    }
}

static void put_run(struct question *question, uint32_t item, struct table *table)
{
    const struct model *model = question->model;
    const struct model_interrupt *run = &model->interrupts.items[item];
    table_id(table, "item", 0, item);
    table_id(table, "time_ns", 0, run->time_ns);
    table_id(table, "cpu", 0, run->cpu);
    table_count(table, "length_ns", 0, run->self_ns);
    put_handler(model, &model->handlers.items[run->handler], true, table);
    table_boolean(table, "unhandled", 0, run->unhandled);
    table_end_row(table);
}

static const struct listing_kind runs = {"runs", find_runs, find_keys, put_run};

struct error *list_runs(struct question *question, struct answer *answer)
{
    return add_listed_rows(&runs, question, answer);
}

struct error *spread_runs(struct question *question, struct answer *answer)
{
    const struct id_vector *items;
    TRY(listing_items(&runs, question, &items));
    struct spread spread = {0};
    vector_for_each (item, items)
        spread_add(&spread, question->model->interrupts.items[*item].self_ns, 1);
    add_spread_table(&spread, answer);
    return NULL;
}

struct error *describe_run(struct question *question, struct answer *answer)
{
    if (question->item < question->model->interrupts.count)
        put_run(question, (uint32_t)question->item, answer_add_table(answer, "run"));
    return NULL;
}
