#include "analysis/counters/summary.h"

#include "base/numbers.h"

void counter_summary_deinit(struct counter_summary *summary)
{
    string_pool_deinit(&summary->paths);
    vector_deinit(&summary->series);
}

static void clear_outline(struct counter_series *series, size_t from)
{
    for (size_t i = from; i < OUTLINE_LENGTH; i++)
        series->outline[i] = NAN;
}

// Halves the outlines: drops the older half if scrolling, or else merges each pair of points.
static void halve_outlines(struct counter_summary *summary)
{
    const size_t half = summary->outline_length = OUTLINE_LENGTH / 2;
    summary->stretch *= summary->scrolls ? 1 : 2;
    vector_for_each (series, &summary->series) {
        float *outline = series->outline;
        for (size_t i = 0; i < half; i++)
            outline[i] =
                summary->scrolls ? outline[half + i] : fmaxf(outline[2 * i], outline[2 * i + 1]);
        clear_outline(series, half);
    }
}

static void start_frame(struct counter_summary *summary, const struct counter_frame *frame)
{
    if (!summary->frames++) {
        summary->first_ns = frame->time_ns;
        summary->stretch = summary->frames_in_stretch = 1;
    }
    summary->last_ns = frame->time_ns;
    if (summary->frames_in_stretch == summary->stretch) {
        if (summary->outline_length == OUTLINE_LENGTH)
            halve_outlines(summary);
        summary->outline_length++;
        summary->frames_in_stretch = 0;
    }
    summary->frames_in_stretch++;
    vector_for_each (series, &summary->series)
        series->last = NAN;
}

static struct counter_series *series_of(struct counter_summary *summary, const char *path)
{
    uint32_t id = string_pool_id(&summary->paths, path);
    if (id > summary->series.count) {
        vector_push(&summary->series, {summary->paths.texts.items[id - 1], NAN, NAN, NAN, NAN});
        clear_outline(vector_last(&summary->series), 0);
    }
    return &summary->series.items[id - 1];
}

static void note_extremes(struct counter_series *series, double value, uint64_t time_ns)
{
    if (value < series->minimum) {
        series->minimum = value;
        series->minimum_time_ns = time_ns;
    }
    if (value > series->maximum) {
        series->maximum = value;
        series->maximum_time_ns = time_ns;
    }
}

void counter_summary_add(struct counter_summary *summary, const struct counter_frame *frame)
{
    start_frame(summary, frame);
    vector_for_each (point, &frame->points) {
        struct counter_series *series = series_of(summary, point->path);
        double value = series->last = point->value;
        if (isnan(value)) {
            series->gaps++;
            continue;
        }
        series->values++;
        // An average of no observations shows as 0, and counts only until a real value arrives.
        double weight = counter_weight(point->observations, frame->span_ns);
        if (series->weight == 0 && (weight > 0 || value != series->mean)) {
            series->mean = series->minimum = series->maximum = value;
            series->minimum_time_ns = series->maximum_time_ns = frame->time_ns;
        }
        if (weight > 0) {
            series->weight += weight;
            series->mean += (value - series->mean) * (weight / series->weight);
            note_extremes(series, value, frame->time_ns);
        }
        float *highest = &series->outline[summary->outline_length - 1];
        *highest = fmaxf(*highest, (float)value);
    }
}

static void put_figure(struct table *table, const char *name, double value)
{
    table_put(table, (struct column){name, COLUMN_NUMBER},
              cell_if(!isnan(value), real_cell(value)));
}

static void put_time(struct table *table, const char *name, bool is_known, uint64_t time_ns)
{
    table_put(table, (struct column){name, COLUMN_SECONDS},
              cell_if(is_known, real_cell(seconds(time_ns))));
}

static void put_series(struct table *table, const struct counter_series *series)
{
    table_text(table, "path", COLUMN_LABEL, series->path);
    put_figure(table, "last", series->last);
    put_figure(table, "mean", series->mean);
    put_figure(table, "minimum", series->minimum);
    put_figure(table, "maximum", series->maximum);
    table_count(table, "values", 0, series->values);
    table_count(table, "gaps", 0, series->gaps);
    put_time(table, "minimum_time", series->values, series->minimum_time_ns);
    put_time(table, "maximum_time", series->values, series->maximum_time_ns);
    table_end_row(table);
}

void counter_summary_tabulate(const struct counter_summary *summary, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "summary");
    put_series(table_blank_row(table), &(struct counter_series){0});
    vector_for_each (series, &summary->series)
        put_series(table, series);
}
