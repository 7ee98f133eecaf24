// The tables about CPUs: `handlers`, `interrupts` and `activity`.
#include "analysis/interrupts.h"
#include "render/page/parts.h"

static int compare_starts(const void *left, const void *right)
{
    const struct model_interrupt *a = left, *b = right;
    return three_way(a->time_ns, b->time_ns);
}

void write_interrupts(struct page_writer *writer)
{
    const struct model *model = writer->model;
    AUTO_VECTOR struct id_vector identities = {0};
    identify_handlers(model, BY_HANDLER, &identities);
    struct page_table *table = writer_add_table(writer, "handlers", "name module isHard irq");
    for (size_t id = 0; id < identities.count; id++) {
        const struct model_handler *handler = &model->handlers.items[id];
        if (identities.items[id] > table->rows)
            page_put_row(table, writer_text(writer, handler->name),
                         writer_text(writer, model->modules.items[handler->module].name),
                         handler_is_hard(handler),
                         handler->role == ROLE_DEVICE ? 1 + handler->number : 0);
    }

    AUTO_VECTOR VECTOR(struct model_interrupt) runs = {0};
    vector_for_each (run, &model->interrupts)
        vector_push(&runs, *run);
    vector_sort(&runs, compare_starts);
    table = writer_add_table(writer, "interrupts", "time length cpu handler isUnhandled");
    vector_for_each (run, &runs)
        page_put_row(table, run->time_ns, run->self_ns, page_cpu(run->cpu),
                     identities.items[run->handler] - 1, run->unhandled);
}

void write_activity(struct page_writer *writer)
{
    struct page_table *table =
        writer_add_table(writer, "activity", "end length cpu user kernel idle irq softirq");
    vector_for_each (row, &writer->model->activity)
        if (row->scope != SCOPE_MACHINE)
            page_put_row(table, row->time_ns, row->span_ns, page_cpu(row->cpu), row->user_ns,
                         row->kernel_ns, row->idle_ns, row->interrupt_ns, row->softirq_ns);
}
