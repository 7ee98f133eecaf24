#include "render/page/page.h"

#include "analysis/accounts.h"
#include "analysis/group.h"
#include "analysis/pmc/tables.h"
#include "analysis/probes.h"
#include "analysis/waits/waits.h"
#include "base/memory.h"
#include "base/text.h"
#include "extract/extract.h"
#include "render/page/code.h"
#include "render/render.h"

#define PLAIN_TEXT_ROWS 20

void page_deinit(struct page *page)
{
    page_blocks_deinit(&page->blocks);
    vector_deinit(&page->traces);
    vector_deinit(&page->comparison);
    vector_deinit(&page->title);
    vector_deinit(&page->plain_text);
}

// The caller frees the text.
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

static void add_answer(struct page *page, const struct answer *answer, struct buffer *manifest)
{
    AUTO_FREE char *json = answer_as_text(answer, true);
    page_blocks_add(&page->blocks, text_bytes(json), manifest);
}

static bool waits_lack_stacks(const struct model *model)
{
    CLEANUP(string_pool_deinit) struct string_pool texts = {0};
    CLEANUP(timeline_deinit) struct timeline timeline;
    timeline_init(&timeline, model, &texts);
    bool has_waits = false;
    for (const struct span *span; (span = timeline_next(&timeline));) {
        if (span->activity == ACTIVITY_BLOCKED && span->stack)
            return false;
        has_waits |= span->activity == ACTIVITY_BLOCKED;
    }
    return has_waits;
}

// Adds the summary and warnings about the whole trace, which the page's reduced copy cannot give.
static void add_accounts(const struct page_trace *trace, struct answer *answer)
{
    const struct selection *selection = trace->selection;
    const struct model *model = trace->model;
    add_summary(selection, answer);
    add_module_table(selection, answer);
    add_incident_table(model, answer);
    add_warnings_with_events(selection, trace->path, answer);
    add_pmc_warnings(selection, answer);
    if (timeline_has_switches(model))
        add_wait_warnings(model, waits_lack_stacks(model), answer);
    struct probe_query query = probe_query_of(selection);
    CLEANUP(probe_totals_deinit) struct probe_totals totals;
    probe_totals_init(&totals, &query);
    if (totals.count)
        add_probe_warnings(&query, &totals, answer);
}

static void add_origin(const struct page_trace *trace, struct answer *answer)
{
    const struct model *model = trace->model;
    struct table *table = answer_add_table(answer, "origin");
    table_text(table, "name", 0, path_base_name(trace->path));
    table_text(table, "filter", 0, trace->selection->narrows ? model->extract.filter : NULL);
    table_boolean(table, "is_extracted", 0, trace->is_extracted);
    table_boolean(table, "is_new", 0, trace->is_new);
    table_boolean(table, "is_damaged", 0, model_is_damaged(model));
    table_end_row(table);
}

void page_add_trace(struct page *page, const struct page_trace *trace, struct answer *warnings)
{
    CLEANUP(answer_deinit) struct answer answer = {0};
    AUTO_VECTOR struct buffer part = {0};
    struct buffer *manifest = &page->traces;
    add_accounts(trace, &answer);
    buffer_printf(manifest, "%s{\"code\":", manifest->count ? "," : "");
    page->source_lines += append_page_code(trace, &answer, &part);
    page_blocks_add(&page->blocks, buffer_bytes(&part), manifest);

    buffer_append_text(manifest, ",\"trace\":");
    CLEANUP(trace_writer_destroyp) struct trace_writer *writer = trace_writer_create_plain(&part);
    extract_write(trace->model, trace->selection,
                  EXTRACT_FOR_PAGE | (trace->with_arguments ? EXTRACT_ARGUMENTS : 0), writer);
    page_blocks_add(&page->blocks, buffer_bytes(&part), manifest);

    buffer_append_text(manifest, ",\"accounts\":");
    add_origin(trace, &answer);
    add_answer(page, &answer, manifest);
    buffer_append_text(manifest, "}");
    if (!page->title.count) {
        buffer_append_text(&page->title, path_base_name(trace->path));
        add_plain_text(page, trace->selection, &answer);
    }
    vector_for_each (warning, &answer.warnings)
        answer_warn(warnings, "%s", *warning);
}

void page_add_comparison(struct page *page, struct answer *comparison)
{
    struct table *notes = answer_add_table(comparison, "notes");
    table_text(table_blank_row(notes), "text", 0, NULL);
    table_end_row(notes);
    vector_for_each (headline, &comparison->headlines) {
        table_text(notes, "text", 0, *headline);
        table_end_row(notes);
    }
    add_answer(page, comparison, &page->comparison);
}
