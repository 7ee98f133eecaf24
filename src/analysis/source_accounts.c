#include "analysis/source_accounts.h"

#include "analysis/source_columns.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/source_tallies.h"

// Every thread leaves a part of an interval uncounted. Past this share of the count, we say so.
#define TOLERATED_GAP_PERCENT 10
#define TOLERATED_LOSS_PERCENT 1

const char *const source_status_names[] = {
    [STATUS_COUNTED] = "counted",
    [STATUS_ESTIMATE] = "estimate",
    [STATUS_NOT_COUNTED] = "not counted",
};

static bool lost_many(const struct model_source *source)
{
    uint64_t lost = source->tally.lost * source->period;
    return lost && percent_of(lost, maximum(source->tally.count, lost)) >= TOLERATED_LOSS_PERCENT;
}

enum source_status source_status_of(const struct model *model, uint32_t id)
{
    const struct model_source *source = &model->sources.items[id];
    if (source_is_not_counted(source))
        return STATUS_NOT_COUNTED;
    return source_is_multiplexed(source) || source->may_be_throttled || lost_many(source)
               ? STATUS_ESTIMATE
               : STATUS_COUNTED;
}

bool has_notable_sources(const struct model *model)
{
    const struct model_source *last = vector_last(&model->sources);
    return model->sources.count > 2 || (model->sources.count == 2 && last->kind == KIND_SAMPLES &&
                                        (last->is_tallied || !last->is_timer));
}

static uint64_t scaled_count(const struct model_source *source)
{
    return (uint64_t)minimum((double)source->tally.count * source_scale(source) + 0.5, 0x1p63);
}

static double running_percent(const struct model_source *source)
{
    return source_is_not_counted(source) ? 0 : 100 / source_scale(source);
}

static struct short_text format_amount(const struct model_source *source, uint64_t amount)
{
    return source->is_timer ? format_duration(amount) : format_count(amount);
}

// Lists the selected sources, even if they are too many to set side by side.
static struct source_columns list_sources(const struct selection *selection)
{
    const struct model *model = selection->model;
    AUTO_FREE struct weight *totals = allocate(model->sources.count, sizeof(*totals));
    vector_for_each (sample, &selection->samples)
        if (model->samples.mode[*sample] != MODE_NOT_SAMPLED)
            weight_add(&totals[model->samples.source[*sample]], sample_weight(model, *sample));
    struct source_columns sources = {0};
    for (uint32_t id = 1; id < model->sources.count; id++)
        if (!selection->source || id == selection->source)
            vector_push(&sources,
                        {&model->sources.items[id], source_status_of(model, id), totals[id]});
    return sources;
}

void add_source_headlines(const struct selection *selection, struct answer *answer)
{
    AUTO_VECTOR struct source_columns sources = list_sources(selection);
    if (sources.count > MAX_SOURCES_SIDE_BY_SIDE)
        return;
    vector_for_each (column, &sources) {
        const struct model_source *source = column->source;
        if (column->status == STATUS_NOT_COUNTED) {
            answer_headline(answer, "  %s: not counted", source->name);
            continue;
        }
        AUTO_VECTOR struct buffer line = {0};
        buffer_printf(&line, "  %s: %s sample%s", source->name,
                      format_count(column->total.samples).text, plural(column->total.samples));
        if (source->period)
            buffer_printf(&line, " at intervals of %s", format_amount(source, source->period).text);
        if (column->total.value)
            buffer_printf(&line, "; %s in all", format_amount(source, column->total.value).text);
        answer_headline(answer, "%s%s", buffer_text(&line),
                        column->status == STATUS_ESTIMATE ? " (estimate)" : "");
    }
}

static void put_source(const struct selection *selection, const struct source_column *column,
                       struct table *table)
{
    const struct model_source *source = column->source;
    bool counted = column->status != STATUS_NOT_COUNTED;
    table_text(table, "source", 0, source->name);
    table_text(table, "unit", COLUMN_HIDDEN, source->unit);
    table_count_if(table, "interval", 0, source->period, source->period);
    table_count_if(table, "samples", 0, counted, column->total.samples);
    table_count_if(table, "value", 0, counted, column->total.value);
    table_count_if(table, "count", 0,
                   source_count_is_known(selection->model, source) && !selection->narrows,
                   scaled_count(source));
    table_percent_if(table, "running_percent", 0, source->is_tallied, running_percent(source));
    table_heading(table, "running");
    table_count_if(table, "lost", 0, counted && source->is_tallied, source->tally.lost);
    table_count_if(table, "throttles", 0, counted && source->is_tallied, source->tally.throttles);
    table_text(table, "status", 0, source_status_names[column->status]);
    table_end_row(table);
}

struct table *add_source_table(const struct selection *selection, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "sources");
    table->sheet = "Sources";
    put_source(selection, &(struct source_column){selection->model->sources.items},
               table_blank_row(table));
    AUTO_VECTOR struct source_columns sources = list_sources(selection);
    vector_for_each (column, &sources)
        put_source(selection, column, table);
    return table;
}

static void warn_of_estimate(const struct model_source *source, struct answer *answer)
{
    const struct trace_source_tally *tally = &source->tally;
    if (source_is_multiplexed(source))
        answer_warn(answer,
                    "%s is an estimate: it had a counter %.1f%% of the time, and is scaled up; "
                    "sample fewer sources at once",
                    source->name, running_percent(source));
    if (tally->throttles)
        answer_warn(answer,
                    "%s is an estimate, and too low: the kernel throttled it %s time%s; raise its "
                    "interval",
                    source->name, format_count(tally->throttles).text, plural(tally->throttles));
    if (lost_many(source))
        answer_warn(answer,
                    "%s is an estimate, and too low: %s of its samples were lost; raise its "
                    "interval, or --buffer",
                    source->name, format_count(tally->lost).text);
}

static void warn_of_gap(const struct model *model, const struct model_source *source,
                        struct answer *answer)
{
    uint64_t count = source->tally.count,
             covered = (source->rows + source->tally.lost) * source->period;
    if (!count)
        answer_warn(answer,
                    "%s ran, but counted nothing: it did not happen, or this CPU does not "
                    "implement it; see kerntide sources",
                    source->name);
    else if (!covered && count < 2 * source->period)
        answer_warn(answer, "%s has no samples: it counted %s, and its interval is %s; lower that",
                    source->name, format_count(count).text, format_count(source->period).text);
    else if (percent_of(covered, count) < 100 - TOLERATED_GAP_PERCENT &&
             count - covered >= source->period && !source->tally.throttles)
        answer_warn(answer,
                    "samples of %s cover only %s of the %s that it counted: %s, or its interrupts "
                    "came late; try another interval",
                    source->name, format_count(covered).text, format_count(count).text,
                    model_is_whole_system(model)
                        ? "each CPU leaves up to an interval over"
                        : "each thread leaves up to an interval over on each CPU");
}

void add_source_warnings(const struct model *model, struct answer *answer)
{
    if (!has_notable_sources(model))
        return;
    vector_for_each (source, &model->sources) {
        if (source->is_tallied && source_is_not_counted(source))
            answer_warn(answer,
                        "%s was not counted: it never got a counter; kerntide sources shows who "
                        "holds them",
                        source->name);
        warn_of_estimate(source, answer);
        // A clock counts every mode, whichever it samples, and CPU time has a warning of its own.
        if (source_count_is_known(model, source) && !source->is_timer)
            warn_of_gap(model, source, answer);
    }
}
