// The tables about CPUs: `handlers`, `interrupts` and `activity`.
#include "analysis/interrupts.h"
#include "base/memory.h"
#include "render/page/parts.h"

static int compare_starts(const void *left, const void *right)
{
    const struct model_interrupt *a = left, *b = right;
    return three_way(a->time_ns, b->time_ns);
}

// By a handler's identity, whether the page has a run or an interval of it. The caller frees it.
static bool *find_used_handlers(const struct page_writer *writer,
                                const struct id_vector *identities)
{
    bool *is_used = allocate(identities->count + 1, sizeof(*is_used));
    vector_for_each (run, &writer->model->interrupts)
        if (run->handler < identities->count &&
            selection_has_on_cpu(writer->selection, run->cpu, run->time_ns))
            is_used[identities->items[run->handler]] = true;
    vector_for_each (interval, &writer->model->pmc.intervals)
        if (interval->handler < identities->count &&
            selection_has_on_cpu(writer->selection, interval->cpu, interval->start_ns))
            is_used[identities->items[interval->handler]] = true;
    return is_used;
}

void write_interrupts(struct page_writer *writer)
{
    const struct model *model = writer->model;
    AUTO_VECTOR struct id_vector identities = {0};
    identify_handlers(model, BY_HANDLER, &identities);
    AUTO_FREE bool *is_used = find_used_handlers(writer, &identities);
    struct page_table *table = writer_add_table(writer, "handlers", "name module isHard irq");
    for (size_t id = 0; id < identities.count; id++) {
        const struct model_handler *handler = &model->handlers.items[id];
        if (identities.items[id] <= table->rows)
            continue;
        if (!is_used[identities.items[id]])
            page_put_row(table, 0, 0, 0, 0);
        else
            page_put_row(table, writer_text(writer, handler->name),
                         writer_text(writer, model->modules.items[handler->module].name),
                         handler_is_hard(handler),
                         handler->role == ROLE_DEVICE ? 1 + handler->number : 0);
    }

    AUTO_VECTOR VECTOR(struct model_interrupt) runs = {0};
    vector_for_each (run, &model->interrupts)
        if (run->handler < identities.count &&
            selection_has_on_cpu(writer->selection, run->cpu, run->time_ns))
            vector_push(&runs, *run);
    vector_sort(&runs, compare_starts);
    table = writer_add_table(writer, "interrupts", "time length cpu handler isUnhandled");
    vector_for_each (run, &runs)
        page_put_row(table, run->time_ns, run->self_ns, page_cpu(run->cpu),
                     identities.items[run->handler] - 1, run->unhandled);
}

void write_activity(struct page_writer *writer)
{
    const struct selection *selection = writer->selection;
    struct page_table *table =
        writer_add_table(writer, "activity", "end length cpu user kernel idle irq softirq");
    vector_for_each (row, &writer->model->activity)
        if (row->scope != SCOPE_MACHINE && selection_has_cpu(selection, row->cpu) &&
            selection_overlap_ns(selection, row->time_ns - minimum(row->time_ns, row->span_ns),
                                 row->time_ns + 1))
            page_put_row(table, row->time_ns, row->span_ns, page_cpu(row->cpu), row->user_ns,
                         row->kernel_ns, row->idle_ns, row->interrupt_ns, row->softirq_ns);
}
