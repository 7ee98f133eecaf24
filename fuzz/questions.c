#include "questions.h"

#include "analysis/accounts.h"
#include "analysis/call_tree.h"
#include "analysis/compare/comparison.h"
#include "analysis/counters/replay.h"
#include "analysis/events/activities.h"
#include "analysis/events/tally.h"
#include "analysis/group.h"
#include "analysis/inclusive_table.h"
#include "analysis/interrupts.h"
#include "analysis/kernrate_report.h"
#include "analysis/locks/locks.h"
#include "analysis/module_calls.h"
#include "analysis/path/why.h"
#include "analysis/pmc/tables.h"
#include "analysis/probes.h"
#include "analysis/process_tree.h"
#include "analysis/system_summary.h"
#include "analysis/waits/waits.h"
#include "analysis/workbook.h"
#include "annotate/annotate.h"
#include "harness.h"
#include "model/event_feed.h"
#include "model/timeline.h"
#include "page_questions.h"
#include "render/counters/overview.h"
#include "render/events/lines.h"
#include "render/folded.h"
#include "render/page/page.h"
#include "render/pprof.h"
#include "render/render.h"
#include "render/trace_event/trace_event.h"

#define TRACE_NAME "fuzzed.tide"

struct question {
    struct model *model;
    unsigned variant; // Any number, for a question that has several.
    struct selection selection;
    struct symbol_search *search;
    struct answer answer;
    const char *function, *module; // Those of the first sample, or NULL.
};

static void ask_for_reports(struct question *question)
{
    static const char *const key_lists[] = {"module,function", "process,thread,cpu",
                                            "command,service,mode,source", "line,bucket"};
    const struct selection *selection = &question->selection;
    struct answer *answer = &question->answer;
    add_summary(selection, answer);
    add_warnings(selection, TRACE_NAME, answer);
    for (size_t i = 0; i < ARRAY_COUNT(key_lists); i++) {
        CLEANUP(grouping_deinit) struct grouping grouping = {.innermost_inline = i % 2};
        grouping_set_keys(&grouping, key_lists[i]);
        group_samples(selection, &grouping, "samples", 0, answer);
        if (selection_spans_sources(selection))
            group_side_by_side(selection, &grouping, "sides", 0, answer);
    }
}

static void ask_for_calls(struct question *question)
{
    const struct selection *selection = &question->selection;
    struct answer *answer = &question->answer;
    succeeded(add_call_table(selection, &(struct calls_request){.with_inlined = true}, answer));
    add_inclusive_table(selection, true, 0, answer);
    if (!question->function)
        return;
    succeeded(add_call_table(selection, &(struct calls_request){question->function}, answer));
    succeeded(add_module_calls(selection, question->module, 0, answer));
    succeeded(annotate_function(
        selection, &(struct annotate_request){question->function, {.search = question->search}},
        answer));
}

static void ask_for_classic_reports(struct question *question)
{
    struct text_vector zoomed = {&question->module, question->module != NULL};
    struct kernrate_request request = {zoomed, .user_mode = true, .per_cpu = true,
                                       .processes = true,
                                       .verbosity = VERBOSE_MODULES | VERBOSE_BUCKETS};
    succeeded(add_kernrate_report(&question->selection, &request, &question->answer));
    succeeded(
        add_workbook(&question->selection, &(struct workbook_request){&zoomed}, &question->answer));
}

static void ask_for_paths(struct question *question)
{
    const struct selection *selection = &question->selection;
    CLEANUP(subject_deinit) struct subject subject = {0};
    struct subject_request request = {question->variant % 2 ? "*" : NULL};
    if (succeeded(subject_init(&subject, question->model, selection, &request)))
        add_why_tables(question->model, &subject, (struct chain_request){true, 10},
                       &question->answer);
    add_lock_tables(selection, (struct lock_limits){0}, true, &question->answer);
    add_process_tree(selection, false, &question->answer);
}

static void ask_about_the_machine(struct question *question)
{
    const struct model *model = question->model;
    struct answer *answer = &question->answer;
    add_cpu_table(&question->selection, answer);
    if (model->interrupts.count)
        for (enum interrupt_grouping by = BY_HANDLER_AND_CPU; by <= BY_MODULE; by++)
            add_interrupt_table(&question->selection, by, answer);
    if (timeline_has_switches(model))
        add_wait_tables(&question->selection, true, answer);
    if (model->pmc.sources.count) {
        add_pmc_headline(model, "", answer);
        add_pmc_tables(&question->selection, "", 0, answer);
    }
    ask_for_paths(question);
    struct probe_query probes = probe_query_of(&question->selection);
    if (probes.row_count)
        succeeded(add_probe_tables(&probes, true, answer));
}

static void ask_for_counters(struct question *question)
{
    for (uint64_t interval_ns = 0; interval_ns <= NS_PER_SECOND; interval_ns += NS_PER_SECOND) {
        CLEANUP(counter_replay_deinit)
        struct counter_replay replay = {&question->selection, NULL, interval_ns};
        CLEANUP(counter_summary_deinit) struct counter_summary summary = {0};
        for (const struct counter_frame *frame; (frame = counter_replay_next(&replay));)
            counter_summary_add(&summary, frame);
        AUTO_VECTOR struct buffer lines = {0};
        render_counter_overview(&summary, 80, 10, &lines);
    }
}

static void ask_for_exports(struct question *question)
{
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    call_tree_init(&tree, &question->selection, TREE_WITH_INLINED);
    render_folded(&tree, NULL, vector_last(&question->model->sources), discarded());
    render_pprof(&question->selection, true, discarded());
    render_trace_event(&question->selection, true, discarded());
}

static void ask_for_a_comparison(struct question *question)
{
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    grouping_set_keys(&grouping, "module,function");
    CLEANUP(comparison_deinit) struct comparison comparison = {&grouping};
    CLEANUP(answer_deinit) struct answer answer = {0};
    for (int side = 0; side < 2; side++)
        if (!succeeded(comparison_add(&comparison, TRACE_NAME, &question->selection, &answer)))
            return;
    comparison_finish(&comparison, &answer);
    add_side_by_side(&comparison, &answer);
    succeeded(add_versus(&comparison, (struct versus_request){1}, &answer, &(struct slowdown){0}));
    render_and_discard(&answer);
}

static void ask_for_the_page(struct question *question)
{
    CLEANUP(page_deinit) struct page page = {0};
    struct page_trace trace = {TRACE_NAME, question->model, &question->selection,
                               .search = question->search};
    page_add_trace(&page, &trace, &question->answer);
    page_finish(&page);
    render_page(&page, discarded());
    ask_as_a_page(question->model, &question->selection, question->variant);
}

void ask_of_model(struct model *model, unsigned choice)
{
    static void (*const questions[])(struct question *) = {
        ask_for_reports,  ask_for_calls,   ask_for_classic_reports, ask_about_the_machine,
        ask_for_counters, ask_for_exports, ask_for_a_comparison,    ask_for_the_page,
    };
    struct question question = {model, choice / ARRAY_COUNT(questions)};
    REQUIRE(succeeded(selection_init(&question.selection, model, NULL)));
    REQUIRE(succeeded(symbol_search_create(&(struct symbol_options){0}, &question.search)));
    if (model->samples.count) {
        const struct model_frame *frame = model_leaf_frame(model, model->samples.stack[0]);
        question.function = model->functions.items[frame->function].name;
        question.module = model->modules.items[frame->module].name;
    }
    questions[choice % ARRAY_COUNT(questions)](&question);
    render_and_discard(&question.answer);
    answer_deinit(&question.answer);
    symbol_search_destroy(question.search);
    selection_deinit(&question.selection);
}

struct event_counts {
    struct event_feed feed;
    struct activity_times times;
    struct event_tally tally;
};

static void event_counts_deinit(struct event_counts *counts)
{
    vector_deinit(&counts->tally);
    activity_times_deinit(&counts->times);
    event_feed_deinit(&counts->feed);
}

static enum feed_step count_next(void *context)
{
    struct event_counts *counts = context;
    struct event_feed *feed = &counts->feed;
    enum feed_step step = event_feed_next(feed);
    if (step == FEED_EVENT && feed->event->type->opcode == OPCODE_STOP)
        activity_times_add(&counts->times, feed->start, &feed->end);
    if (step == FEED_EVENT)
        event_tally_add(&counts->tally, feed->event);
    return step;
}

void list_and_count_events(struct model *model, unsigned choice)
{
    CLEANUP(event_counts_deinit) struct event_counts counts = {0};
    event_feed_init(&counts.feed, model, true);
    struct listing_options options = {.with_details = true};
    bool is_flat = choice % 3 == 2;
    struct event_listing *listing = event_listing_create(
        &options, is_flat ? LISTING_FLAT : LISTING_NESTED, &counts.feed, count_next, &counts);
    CLEANUP(answer_deinit) struct answer listed = {0};
    answer_add_stream(&listed, "events", &listing->rows);
    if (choice % 3)
        (is_flat ? render_csv : render_json)(&listed, discarded());
    else
        render_event_lines(listing, discarded());
    CLEANUP(answer_deinit) struct answer answer = {0};
    add_event_summary(&counts.tally, &model->event_types, model->duration_ns, &answer);
    add_activity_tables(&counts.times, &counts.feed.pairing, &answer);
    render_and_discard(&answer);
}
