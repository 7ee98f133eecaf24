#include "analysis/accounts.h"
#include "analysis/group.h"
#include "analysis/pmc/tables.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/timeline.h"
#include "render/page/parts.h"
#include "render/render.h"

#define PLAIN_TEXT_ROWS 20

void page_deinit(struct page *page)
{
    page_data_deinit(&page->data);
    vector_deinit(&page->title);
    vector_deinit(&page->plain_text);
}

struct page_table *writer_add_table(struct page_writer *writer, const char *name,
                                    const char *columns)
{
    AUTO_FREE char *numbered = text_format("%zu/%s", writer->page->trace_count, name);
    return page_data_add_table(&writer->page->data, numbered, columns);
}

// The caller frees it.
static char *answer_as_text(const struct answer *answer, bool as_json)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        out_of_memory(0);
    if (as_json)
        render_json(answer, file);
    else
        render_text(answer, 0, file);
    if (fclose(file) != 0)
        out_of_memory(size);
    return text;
}

static void add_plain_text(struct page *page, const struct selection *selection,
                           const struct answer *accounts)
{
    CLEANUP(answer_deinit) struct answer answer = {0};
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    add_summary(selection, &answer)->hidden = true;
    grouping_set_keys(&grouping, "module,function");
    if (selection->samples.count)
        group_samples(selection, &grouping, "samples", PLAIN_TEXT_ROWS, &answer);
    vector_for_each (warning, &accounts->warnings)
        answer_headline(&answer, "warning: %s", *warning);
    AUTO_FREE char *text = answer_as_text(&answer, false);
    buffer_append_text(&page->plain_text, text);
}

uint32_t writer_thread(struct page_writer *writer, uint32_t id)
{
    if (!writer->thread_rows[id]) {
        const struct model_thread *thread = &writer->model->threads.items[id];
        const struct model_process *process = &writer->model->processes.items[thread->process];
        page_put_row(writer->threads, writer_text(writer, thread->name), thread->tid,
                     writer_text(writer, process->name), process->pid, thread->start_ns,
                     thread->end_ns);
        writer->thread_rows[id] = (uint32_t)writer->threads->rows;
    }
    return writer->thread_rows[id] - 1;
}

// Row 0 stands for no thread. A page of a whole trace has even those that did nothing.
static void start_threads(struct page_writer *writer)
{
    writer->threads = writer_add_table(writer, "threads", "name tid process pid start end");
    size_t count = writer->trace->selection->narrows ? 1 : writer->model->threads.count;
    for (uint32_t id = 0; id < count; id++)
        writer_thread(writer, id);
}

static void write_description(struct page_writer *writer)
{
    struct page *page = writer->page;
    const struct model *model = writer->model;
    const struct selection *selection = writer->selection;
    if (!page->traces)
        page->traces = page_data_add_table(
            &page->data, "traces",
            "name accounts from to isNew filter isWholeSystem hasKernelSamples hasWakeups "
            "mainSource ticksPerSecond damagedParts damagedEventBlocks");
    AUTO_FREE char *accounts = answer_as_text(writer->answer, true);
    // The last moment belongs to the trace too.
    uint64_t to_ns = minimum(model->duration_ns + 1, selection->to_ns);
    page_put_row(
        page->traces, writer_text(writer, path_base_name(writer->trace->path)),
        writer_text(writer, accounts), selection->from_ns, maximum(to_ns, selection->from_ns + 1),
        writer->trace->is_new, selection->narrows ? writer_text(writer, model->extract.filter) : 0,
        model_is_whole_system(model), model_samples_kernel(model), timeline_has_wakeups(model),
        selection_main_source(writer->trace->selection), model->tick_rate.ticks_per_second,
        model_health(model).damaged_parts ?: model_is_damaged(model),
        model_health(model).damaged_event_blocks);
}

void page_add_trace(struct page *page, const struct page_trace *trace, struct answer *warnings)
{
    const struct selection *selection = trace->selection;
    CLEANUP(answer_deinit) struct answer answer = {0};
    add_summary(selection, &answer);
    add_module_table(selection, &answer);
    add_incident_table(selection->model, &answer);
    add_warnings_with_events(selection, trace->path, &answer);
    add_pmc_warnings(selection, &answer);

    struct page_writer writer = {page, trace, selection->model, selection, &answer};
    stack_merger_init(&writer.stacks, &writer.tree, writer.model, true);
    AUTO_FREE uint32_t *thread_rows = allocate(writer.model->threads.count, sizeof(*thread_rows));
    writer.thread_rows = thread_rows;
    start_threads(&writer);
    write_samples(&writer);
    write_spans(&writer);
    write_events(&writer);
    write_interrupts(&writer);
    write_activity(&writer);
    write_counters(&writer);
    write_probes(&writer);
    write_hardware(&writer);
    write_calls(&writer);
    write_description(&writer);
    stack_merger_deinit(&writer.stacks);
    call_tree_deinit(&writer.tree);

    if (!page->trace_count++) {
        buffer_append_text(&page->title, path_base_name(trace->path));
        add_plain_text(page, selection, &answer);
    }
    vector_for_each (warning, &answer.warnings)
        answer_warn_of_input(warnings, trace->path, *warning);
}

void page_add_comparison(struct page *page, const struct answer *comparison)
{
    AUTO_FREE char *json = answer_as_text(comparison, true);
    struct page_table *table = page_data_add_table(&page->data, "comparison", "answer");
    page_put_row(table, page_data_text(&page->data, json));
    table = page_data_add_table(&page->data, "comparisonNotes", "text");
    vector_for_each (headline, &comparison->headlines)
        page_put_row(table, page_data_text(&page->data, *headline));
}
