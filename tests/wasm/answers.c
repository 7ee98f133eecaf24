// Reads a trace from standard input into memory, asks the engine many questions, and prints every
// cell. It is built both natively and as WebAssembly, and the two must print the same.
#include <inttypes.h>
#include <stdio.h>

#include "analysis/accounts.h"
#include "analysis/call_table.h"
#include "analysis/group.h"
#include "analysis/interrupts.h"
#include "analysis/locks/locks.h"
#include "analysis/path/why.h"
#include "analysis/pmc/tables.h"
#include "analysis/probes.h"
#include "analysis/process_tree.h"
#include "analysis/system_summary.h"
#include "analysis/waits/waits.h"
#include "model/event_feed.h"
#include "model/timeline.h"

static struct error *ask(const struct selection *selection, struct answer *answer)
{
    static const char *const key_lists[] = {"module,function", "process,thread,cpu,mode",
                                            "line,bucket"};
    const struct model *model = selection->model;
    add_summary(selection, answer);
    add_warnings(selection, "the trace", answer);
    for (size_t i = 0; i < ARRAY_COUNT(key_lists); i++) {
        CLEANUP(grouping_deinit) struct grouping grouping = {0};
        grouping_set_keys(&grouping, key_lists[i]);
        group_samples(selection, &grouping, key_lists[i], 0, answer);
    }
    TRY(add_call_table(selection, &(struct calls_request){.with_inlined = true}, answer));
    add_cpu_table(selection, answer);
    if (model->interrupts.count)
        add_interrupt_table(selection, BY_HANDLER_AND_CPU, answer);
    if (timeline_has_switches(model))
        add_wait_tables(selection, true, answer);
    CLEANUP(subject_deinit) struct subject subject = {0};
    if (succeeds(
            subject_init(&subject, (struct model *)model, selection, &(struct subject_request){0})))
        add_why_tables(model, &subject, (struct chain_request){true}, answer);
    add_lock_tables(selection, (struct lock_limits){0}, true, answer);
    add_process_tree(selection, false, answer);
    if (model->pmc.sources.count)
        add_pmc_tables(selection, "", 0, answer);
    struct probe_query probes = probe_query_of(selection);
    return probes.row_count ? add_probe_tables(&probes, true, answer) : NULL;
}

static void print_cell(const struct column *column, struct cell cell)
{
    enum column_type type = cell_type(column, cell);
    printf("\t%s=", column->name);
    if (!cell.present)
        return;
    if (column_is_string(type))
        fwrite(cell.text, 1, cell_bytes(cell).size, stdout);
    else if (column_is_real(type))
        printf("%.10g", cell.real);
    else
        printf("%" PRIu64, cell.integer);
}

static void print_answer(const struct answer *answer)
{
    vector_for_each (headline, &answer->headlines)
        printf("headline\t%s\n", *headline);
    vector_for_each (table, &answer->tables) {
        struct table_cursor room;
        for (struct row_cursor *rows = table_rows(*table, &room); row_cursor_next(rows);) {
            printf("%s", (*table)->name);
            for (size_t i = 0; i < rows->column_count; i++)
                print_cell(&rows->columns[i], row_cursor_cell(rows, i));
            putchar('\n');
        }
    }
    vector_for_each (warning, &answer->warnings)
        printf("warning\t%s\n", *warning);
}

static void print_events(struct model *model)
{
    CLEANUP(event_feed_deinit) struct event_feed feed;
    event_feed_init(&feed, model, true);
    for (enum feed_step step; (step = event_feed_next(&feed)) != FEED_END;) {
        if (step != FEED_EVENT)
            continue;
        const struct stream_event *event = feed.event;
        printf("event\t%" PRIu64 "\t%s", event->context.time_ns, event->type->name);
        for (unsigned i = 0; i < event->type->field_count; i++) {
            if (field_is_variable(&event->type->fields[i]))
                printf("\t%zu bytes", event->values[i].size);
            else
                printf("\t%" PRIu64, event->values[i].number);
        }
        putchar('\n');
    }
}

static struct error *run(void)
{
    struct buffer bytes = {0};
    char part[4096];
    for (size_t size; (size = fread(part, 1, sizeof(part), stdin));)
        buffer_append(&bytes, part, size);
    struct trace_reader *reader;
    TRY(trace_reader_create_in_memory(&bytes, "the trace", &reader));
    CLEANUP(model_destroyp) struct model *model = model_create(reader, MODEL_WHOLE);
    CLEANUP(selection_deinit) struct selection selection = {0};
    CLEANUP(answer_deinit) struct answer answer = {0};
    TRY(selection_init(&selection, model, NULL));
    TRY(ask(&selection, &answer));
    print_answer(&answer);
    print_events(model);
    return NULL;
}

int main(void)
{
    struct error *err = run();
    bool has_failed = err;
    if (err)
        printf("error\t%s\n", err->message);
    error_destroy(err);
    return has_failed;
}
