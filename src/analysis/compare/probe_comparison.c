#include "analysis/compare/probe_comparison.h"

#include <math.h>

#include "analysis/accounts.h"
#include "analysis/probes.h"
#include "base/suggest.h"
#include "base/text.h"

// How far the cost that is taken off each pass may be from the truth, as a part of it.
#define CALIBRATION_ERROR 0.1

void probe_comparison_deinit(struct probe_comparison *comparison)
{
    vector_for_each (probe, &comparison->probes)
        vector_deinit(&probe->runs);
    vector_deinit(&comparison->probes);
    vector_deinit(&comparison->names);
    id_map_deinit(&comparison->numbers);
}

// Returns the probe's run in the newest input.
static struct probe_run *run_of(struct probe_comparison *comparison, const struct trace_probe *row)
{
    struct string_pool *names = &comparison->common->names;
    const char *name = string_pool_intern(names, row->name);
    const char *module = row->pid || *row->binary ? NULL : string_pool_intern(names, row->owner);
    uint32_t number =
        id_map_number(&comparison->numbers, string_pool_id(names, name), (uintptr_t)module);
    struct compared_probe *probe = vector_slot(&comparison->probes, number - 1);
    probe->name = name;
    probe->module = module;
    return vector_slot(&probe->runs, comparison->common->inputs.count - 1);
}

// In squared ticks. Each pass is taken to be anywhere in its bucket.
static double pass_variance(const struct kt_probe_record *record, uint64_t count)
{
    double mean = (double)record->total / (double)count, sum = 0;
    for (unsigned i = 0; i < KT_PROBE_BUCKETS; i++) {
        double low = (double)kt_bucket_start_(i), width = (double)kt_bucket_start_(i + 1) - low;
        sum += (double)record->buckets[i] * (pow(low + width / 2 - mean, 2) + width * width / 12);
    }
    return sum / (double)count;
}

// The ticks that `rank` passes are below, if each bucket's are spread evenly over it.
static double ticks_at_rank(const struct kt_probe_record *record, double rank)
{
    double ticks = (double)record->maximum;
    for (unsigned i = 0; i < KT_PROBE_BUCKETS; i++) {
        double held = (double)record->buckets[i], low = (double)kt_bucket_start_(i);
        if (held > 0 && rank <= held) {
            ticks = low + rank / held * ((double)kt_bucket_start_(i + 1) - low);
            break;
        }
        rank -= held;
    }
    return fmax((double)~record->inverted_minimum, fmin(ticks, (double)record->maximum));
}

static void measure(struct probe_run *run, const struct probe_total *total,
                    struct trace_tick_rate rate)
{
    run->count = total->summary.count;
    if (!run->count)
        return;
    const struct kt_probe_record *record = &total->record;
    double count = (double)run->count, own = (double)total->own_ticks / count;
    // The rank of the true median among the passes is binomial, with this standard deviation.
    double ranks = sqrt(count) / 2;
    double median_error =
        (ticks_at_rank(record, count / 2 + ranks) - ticks_at_rank(record, count / 2 - ranks)) / 2;
    double average_error = sqrt(pass_variance(record, run->count) / count);
    run->total_us = ticks_to_us((double)total->summary.total, rate);
    double median = ticks_at_rank(record, count / 2);
    run->median_us = ticks_to_us(fmax(0, median - own), rate);
    run->median_slack = (median - (double)~record->inverted_minimum) / fmax(1, median);
    run->average_error_us =
        ticks_to_us(add_in_quadrature(average_error, CALIBRATION_ERROR * own), rate);
    run->median_error_us =
        ticks_to_us(add_in_quadrature(median_error, CALIBRATION_ERROR * own), rate);
}

// Adds the warnings that `kerntide probes` would give for the same passes.
static struct error *pass_on_warnings(const struct model *model, struct probe_query query,
                                      const struct probe_totals *totals, const char *path,
                                      struct answer *answer)
{
    CLEANUP(answer_deinit) struct answer own = {0};
    add_trace_warnings(model, &own);
    AUTO_VECTOR struct text_vector present = {0};
    for (size_t i = 0; query.names.count && i < totals->count; i++)
        vector_push(&present, totals->items[i]->first->name);
    query.names = present;
    if (totals->count)
        TRY(add_probe_tables(&query, false, &own));
    vector_for_each (warning, &own.warnings)
        answer_warn_of_input(answer, path, *warning);
    return NULL;
}

struct error *probe_comparison_add(struct probe_comparison *comparison, const char *path,
                                   const struct selection *selection, struct answer *answer)
{
    const struct model *model = selection->model;
    struct probe_query query = probe_query_of(selection);
    if (!query.row_count)
        return error_failure("%s holds no probes, so it cannot be compared by probe; record it "
                             "again with --probes, or leave it out",
                             path);
    if (!query.rate.ticks_per_second)
        return error_failure("%s is cut short or damaged, and does not say how long a cycle is; "
                             "record it again, or leave it out",
                             path);
    query.names = comparison->names;
    struct compared_input *input = comparison_add_input(comparison->common, path, model);
    input->unit = "passes";
    comparison->has_partial_run |= model->extract.narrows & NARROWS_EVENTS || !model->has_end ||
                                   model->end.reason != END_TARGET_EXITED;
    comparison->common->is_narrowed = comparison->has_partial_run || comparison->names.count ||
                                      selection->narrows & NARROWS_EVENTS;
    query.ignores_binaries = true;

    // Whatever the filters, so that a probe that was not passed differs from one that is not there.
    vector_for_each (row, &model->probes)
        run_of(comparison, row)->modes |= 1U << (row->fast != 0);
    CLEANUP(probe_totals_deinit) struct probe_totals totals;
    probe_totals_init(&totals, &query);
    vector_for_each (total, &totals) {
        measure(run_of(comparison, (*total)->first), *total, query.rate);
        input->total.value += (*total)->summary.count;
    }
    if (!input->total.value)
        answer_warn_of_input(answer, path, "no probe that is compared was passed");
    return pass_on_warnings(model, query, &totals, path, answer);
}

static struct error *check_names(const struct probe_comparison *comparison)
{
    AUTO_VECTOR struct text_vector known = {0};
    vector_for_each (probe, &comparison->probes)
        vector_push(&known, probe->name);
    vector_for_each (name, &comparison->names) {
        if (text_is_listed(*name, &known))
            continue;
        AUTO_FREE char *near = suggest_names(*name, &known);
        struct error *err = error_failure("none of the traces has a probe '%s'", *name);
        return near ? error_advice(err, "did you mean %s?", near)
                    : error_advice(err, "leave out --probe to list them");
    }
    return NULL;
}

static bool was_passed(const struct compared_probe *probe)
{
    vector_for_each (run, &probe->runs)
        if (run->count)
            return true;
    return false;
}

static bool is_missing_somewhere(const struct compared_probe *probe)
{
    vector_for_each (run, &probe->runs)
        if (!run->modes)
            return true;
    return false;
}

static bool differs_in_mode(const struct compared_probe *probe)
{
    unsigned first = 0;
    vector_for_each (run, &probe->runs) {
        first = first ?: run->modes;
        if (run->modes && run->modes != first)
            return true;
    }
    return false;
}

static void warn_of_probes(const struct probe_comparison *comparison,
                           bool (*test)(const struct compared_probe *), const char *text,
                           struct answer *answer)
{
    AUTO_VECTOR struct text_vector names = {0};
    vector_for_each (probe, &comparison->probes)
        if (test(probe))
            vector_push(&names, probe->name);
    warn_of_named_probes(&names, text, answer);
}

struct error *probe_comparison_finish(struct probe_comparison *comparison, struct answer *answer)
{
    TRY(check_names(comparison));
    size_t kept = 0;
    vector_for_each (probe, &comparison->probes) {
        if (!was_passed(probe)) {
            vector_deinit(&probe->runs);
            continue;
        }
        vector_slot(&probe->runs, comparison->common->inputs.count - 1);
        comparison->probes.items[kept++] = *probe;
    }
    comparison->probes.count = kept;
    if (!kept)
        return error_failure("no probe that is compared was passed in any trace; see what each "
                             "holds with: kerntide probes FILE --by thread");
    comparison_warn_of_differences(comparison->common, answer);
    warn_of_probes(comparison, is_missing_somewhere,
                   "not in every trace, and left out of those that lack it", answer);
    warn_of_probes(comparison, differs_in_mode,
                   "built with KT_PROBES_FAST in only some traces, which reads short regions as "
                   "shorter; build them all alike",
                   answer);
    if (comparison->has_partial_run)
        answer_warn(answer,
                    "a recording ended before its program did, so times and counts depend on "
                    "how long it lasted; go by the average of a pass");
    return NULL;
}

void probe_comparison_put_keys(const struct probe_comparison *comparison,
                               const struct compared_probe *probe, struct table *table)
{
    unsigned module_flags = COLUMN_HIDDEN;
    if (!table->is_named)
        vector_for_each (other, &comparison->probes)
            module_flags = other->module ? COLUMN_LABEL : module_flags;
    table_text(table, "name", COLUMN_LABEL, probe->name);
    table_text(table, "module", module_flags, probe->module);
}
