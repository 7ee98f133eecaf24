#include "render/counters/overview.h"

#include "base/numbers.h"
#include "render/counters/figures.h"
#include "render/escape.h"

#define GAP 2
#define FIGURE_COUNT 4
#define MIN_SPARKLINE_WIDTH ((size_t)8)
#define MAX_SPARKLINE_WIDTH ((size_t)OUTLINE_LENGTH / 2)
#define MIN_PATH_WIDTH ((size_t)12)
// A sparkline spans at least this part of its highest value, so that noise stays flat.
#define SMALLEST_RANGE 0.1

struct line {
    const struct counter_series *series;
    double rank;
};

struct lines VECTOR_OF(struct line);

// The prefix and suffix that all paths share, which are shown once, in the heading.
struct shared_parts {
    size_t computer; // The length of \\COMPUTER, which is left out.
    size_t start;    // The prefix's length, up to the opening bracket if only instances differ.
    size_t end;      // The suffix's length from the closing bracket in that case, or else 0.
};

struct layout {
    struct shared_parts shared;
    size_t path, sparkline; // Column widths.
    size_t figure_count;
    size_t moment; // The width of the maximum's time, with its gap, or 0 if it is not shown.
};

static struct shared_parts find_shared_parts(const struct counter_summary *summary)
{
    if (!summary->series.count)
        return (struct shared_parts){0};
    const char *first = summary->series.items[0].path;
    size_t computer = text_starts_with(first, "\\\\") ? 2 + strcspn(first + 2, "\\") : 0;
    const char *opening = strchr(first + computer, '('), *counter = strrchr(first, '\\');
    bool only_instances_differ =
        summary->series.count > 1 && opening && counter && opening < counter;
    size_t start = only_instances_differ ? (size_t)(opening + 1 - first) : 0;
    vector_for_each (series, &summary->series) {
        if (strncmp(series->path, first, computer + 1) != 0)
            return (struct shared_parts){0};
        only_instances_differ = only_instances_differ && strncmp(series->path, first, start) == 0 &&
                                text_ends_with(series->path + start, counter - 1);
    }
    if (!only_instances_differ)
        return (struct shared_parts){computer, computer};
    return (struct shared_parts){computer, start, strlen(counter - 1)};
}

static char *label_of(const struct counter_series *series, struct shared_parts shared)
{
    const char *start = series->path + shared.start;
    return text_format("%.*s", (int)(strlen(start) - shared.end), start);
}

static char *heading_of(const struct counter_summary *summary, struct shared_parts shared)
{
    if (!shared.end)
        return text_copy("counter");
    const char *first = summary->series.items[0].path;
    return text_format("%.*s*%s", (int)(shared.start - shared.computer), first + shared.computer,
                       first + strlen(first) - shared.end);
}

static int by_rank(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    return three_way(b->rank, a->rank) ?: three_way(a->series, b->series);
}

// Different counters cannot be ranked, so among them only those without a value are dropped first.
static void choose_lines(const struct counter_summary *summary, bool are_alike, size_t limit,
                         struct lines *lines)
{
    vector_for_each (series, &summary->series) {
        double value = summary->scrolls ? series->last : series->mean;
        vector_push(lines, {series, isnan(value) ? -INFINITY : are_alike ? value : 0});
    }
    if (limit && lines->count > limit) {
        vector_sort(lines, by_rank);
        lines->count = limit;
    }
}

// Takes over `raw`.
static size_t width_of(char *raw)
{
    AUTO_VECTOR struct buffer safe = {0};
    escape_for_terminal(&safe, raw);
    free(raw);
    return display_width(buffer_text(&safe));
}

// The path is shortened to leave room for a short sparkline. A very narrow screen also drops the
// later figures.
static struct layout lay_out(const struct counter_summary *summary, struct shared_parts shared,
                             const struct lines *lines, size_t width)
{
    struct layout layout = {shared, width_of(heading_of(summary, shared)), MAX_SPARKLINE_WIDTH,
                            FIGURE_COUNT};
    vector_for_each (line, lines)
        layout.path = maximum(layout.path, width_of(label_of(line->series, shared)));
    if (!summary->scrolls) {
        layout.sparkline = minimum(layout.sparkline, summary->outline_length);
        layout.moment = GAP + strlen(moment_text(summary, summary->last_ns).text);
    }
    if (!width)
        return layout;
    const size_t least = MIN_PATH_WIDTH + GAP + MIN_SPARKLINE_WIDTH;
    if (least + (size_t)FIGURE_COUNT * (FIGURE_WIDTH + 1) + layout.moment > width)
        layout.moment = 0;
    while (layout.figure_count > 1 && least + layout.figure_count * (FIGURE_WIDTH + 1) > width)
        layout.figure_count--;
    size_t room =
        width - minimum(width, layout.figure_count * (FIGURE_WIDTH + 1) + layout.moment + GAP);
    size_t kept = minimum(layout.sparkline, room < least ? room / 2 : MIN_SPARKLINE_WIDTH);
    layout.path = minimum(layout.path, room - kept);
    layout.sparkline = minimum(layout.sparkline, room - layout.path);
    return layout;
}

// The middle is cut out, since the start and the end tell counters apart.
static void put_path(const char *raw, size_t width, struct buffer *out)
{
    AUTO_VECTOR struct buffer safe = {0};
    escape_for_terminal(&safe, raw);
    const char *text = buffer_text(&safe), *tail = text;
    size_t start = out->count;
    if (display_width(text) > width) {
        if (!width)
            return;
        const char *instance = strchr(text, '(');
        size_t head = instance ? minimum((size_t)(instance - text), width / 6) : width / 3;
        buffer_append(out, text, display_prefix(text, head));
        buffer_append_text(out, "\u2026");
        size_t room = width - head - 1;
        // The object is shortened first, as the instance is often all that differs.
        if (instance && display_width(instance) > room && room > 2) {
            buffer_append(out, instance, display_prefix(instance, room / 2));
            buffer_append_text(out, "\u2026");
            room -= room / 2 + 1;
        }
        while (display_width(tail) > room)
            utf8_next(&tail);
    }
    buffer_append_text(out, tail);
    buffer_printf(out, "%*s", (int)(width - display_width(buffer_text(out) + start)), "");
}

static void put_sparkline(const struct counter_summary *summary, const float *outline, size_t width,
                          struct buffer *out)
{
    static const char *const bars[] = {"\u2581", "\u2582", "\u2583", "\u2584",
                                       "\u2585", "\u2586", "\u2587", "\u2588"};
    size_t length = summary->outline_length;
    width = minimum(width, length);
    if (summary->scrolls) {
        outline += length - width;
        length = width;
    }
    double heights[MAX_SPARKLINE_WIDTH], low = NAN, high = NAN;
    for (size_t column = 0; column < width; column++) {
        heights[column] = NAN;
        for (size_t i = column * length / width; i < (column + 1) * length / width; i++)
            heights[column] = fmax(heights[column], outline[i]);
        low = fmin(low, heights[column]);
        high = fmax(high, heights[column]);
    }
    // A steady value is then drawn at half height, and a steady zero at the bottom.
    double range = fmax(high - low, fabs(high) * SMALLEST_RANGE);
    low -= (range - (high - low)) / 2;
    const size_t top = ARRAY_COUNT(bars) - 1;
    for (size_t column = 0; column < width; column++) {
        double level = fmin(fmax((heights[column] - low) / range, 0), 1) * (double)top;
        buffer_append_text(out, isnan(heights[column]) ? " " : bars[(size_t)(level + 0.45)]);
    }
}

static void end_line(struct buffer *out)
{
    while (out->count && *vector_last(out) == ' ')
        out->count--;
    vector_push(out, '\n');
}

static void put_line(const struct counter_summary *summary, const struct counter_series *series,
                     struct layout layout, struct buffer *out)
{
    const double figures[] = {series->last, series->mean, series->minimum, series->maximum};
    AUTO_FREE char *label = label_of(series, layout.shared);
    put_path(label, layout.path, out);
    for (size_t i = 0; i < layout.figure_count; i++)
        buffer_printf(out, " %*s", FIGURE_WIDTH,
                      isnan(figures[i]) ? "-" : brief_figure(figures[i]).text);
    if (layout.moment)
        buffer_printf(out, "%*s", (int)layout.moment,
                      series->values ? moment_text(summary, series->maximum_time_ns).text : "-");
    buffer_printf(out, "%*s", GAP, "");
    put_sparkline(summary, series->outline, layout.sparkline, out);
    end_line(out);
}

void render_counter_overview(const struct counter_summary *summary, size_t width, size_t limit,
                             struct buffer *out)
{
    static const char *const headings[FIGURE_COUNT] = {"last", "mean", "minimum", "maximum"};
    AUTO_VECTOR struct lines lines = {0};
    struct shared_parts shared = find_shared_parts(summary);
    choose_lines(summary, shared.end, limit, &lines);
    struct layout layout = lay_out(summary, shared, &lines, width);
    AUTO_FREE char *heading = heading_of(summary, shared);
    put_path(heading, layout.path, out);
    for (size_t i = 0; i < layout.figure_count; i++)
        buffer_printf(out, " %*s", FIGURE_WIDTH, headings[i]);
    // The longer heading extends over the sparklines, which have no heading.
    const char *moment = "at (log's clock)";
    if (!summary->epoch.is_of_log ||
        (width && GAP + strlen(moment) > layout.moment + GAP + layout.sparkline))
        moment = "at";
    if (layout.moment)
        buffer_printf(out, "%*s%s", GAP, "", moment);
    end_line(out);
    vector_for_each (line, &lines)
        put_line(summary, line->series, layout, out);
    if (lines.count == summary->series.count)
        return;
    AUTO_FREE char *rest = text_format("(and %s %s; --rows shows all)",
                                       format_count(summary->series.count - lines.count).text,
                                       shared.end ? "that are lower" : "more");
    buffer_printf(out, "%.*s\n", (int)(width ?: strlen(rest)), rest);
}
