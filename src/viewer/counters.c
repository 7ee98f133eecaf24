// The tables of `kerntide probes`, `counters --input` and `pmc`.
#include "analysis/counters/replay.h"
#include "analysis/counters/summary.h"
#include "analysis/pmc/tables.h"
#include "analysis/probes.h"
#include "base/memory.h"
#include "select/probe_passes.h"
#include "viewer/questions.h"
#include "viewer/spread.h"

// Adds the histogram of one probe: `names` gives its name and module. The default is the costliest.
static void add_pass_spread(const struct probe_query *query, const struct text_vector *names,
                            struct answer *answer)
{
    CLEANUP(probe_totals_deinit) struct probe_totals totals;
    probe_totals_init(&totals, query);
    const struct probe_total *chosen = totals.count ? totals.items[0] : NULL;
    vector_for_each (total, &totals) {
        const struct trace_probe *row = (*total)->first;
        if (names->count == 2 && text_equal(row->name, names->items[0]) &&
            text_equal(probe_row_module(row) ?: "", names->items[1]))
            chosen = *total;
    }
    struct spread spread = {0};
    uint64_t passes = chosen ? chosen->summary.count : 0;
    for (unsigned i = 0; passes && i < KT_PROBE_BUCKETS; i++) {
        uint64_t middle = kt_bucket_start_(i) / 2 + kt_bucket_start_(i + 1) / 2;
        middle = maximum(kt_less_(middle, (chosen->own_ticks + passes / 2) / passes),
                         chosen->summary.minimum);
        spread_add(&spread, minimum(middle, chosen->summary.maximum), chosen->record.buckets[i]);
    }
    add_spread_table(&spread, answer);
}

struct error *report_probes(struct question *question, struct answer *answer)
{
    struct chosen *chosen;
    TRY(question_choose(question, &chosen));
    // Under --within, recounting replaces the model's probe rows, so save them and restore them
    // below.
    struct model *model = chosen->model;
    struct selection selection = chosen->selection;
    size_t count = model->probes.count;
    const void *rows =
        arena_copy(&question->arena, model->probes.items, count * sizeof(*model->probes.items));
    model->remarks.count = 0;
    TRY(selection_recount_probes(&selection, model));
    vector_for_each (remark, &model->remarks)
        answer_warn(answer, "%s", *remark);
    struct probe_query query = probe_query_of(&selection);
    add_pass_spread(&query, &question->names, answer);
    struct error *err = add_probe_tables(&query, false, answer);
    if (count)
        memcpy(model->probes.items, rows, count * sizeof(*model->probes.items));
    model->probes.count = count;
    return err;
}

struct error *report_counters(struct question *question, struct answer *answer)
{
    const struct selection *selection;
    TRY(question_select(question, &selection));
    CLEANUP(counter_replay_deinit) struct counter_replay replay = {selection};
    CLEANUP(counter_summary_deinit) struct counter_summary summary = {0};
    for (const struct counter_frame *frame; (frame = counter_replay_next(&replay));)
        counter_summary_add(&summary, frame);
    vector_for_each (series, &summary.series)
        series->path = arena_copy_text(&answer->arena, series->path);
    counter_summary_tabulate(&summary, answer);
    return NULL;
}

struct error *report_pmc(struct question *question, struct answer *answer)
{
    const struct selection *selection;
    TRY(question_select(question, &selection));
    add_pmc_table(selection, PMC_BY_THREAD, "", answer);
    if (pmc_has_table(selection->model, PMC_BY_HANDLER))
        add_pmc_table(selection, PMC_BY_HANDLER, "", answer);
    return NULL;
}
