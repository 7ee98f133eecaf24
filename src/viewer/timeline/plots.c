// Plots a track from time `left` to `right` over `width` pixels, and finds the item at a point.
#include <math.h>

#include "model/wait_place.h"
#include "viewer/events/details.h"
#include "viewer/events/event_index.h"
#include "viewer/questions.h"
#include "viewer/timeline/tracks.h"

#define MAX_WIDTH 16384
// These are in pixels.
#define BIN_WIDTH 2
#define RATE_BIN_WIDTH 6 // A rate over fewer pixels is mostly noise.
#define MIN_SLICE_WIDTH 4
#define MIN_LABELLED_WIDTH 28
#define ROOM_FOR_A_SPAN 16 // Spans are drawn singly if each visible span has this much.
// A ratio of samples is averaged over at least this many samples of its denominator.
#define MIN_SAMPLES 16

struct plot {
    struct tracks *tracks;
    const struct track *track;
    struct lane *lanes;
    double left, right, pixel; // `pixel` is the width of a pixel, in nanoseconds.
    uint32_t width;
    struct answer *answer;
};

static double time_at(const struct plot *plot, double x)
{
    return plot->left + x * plot->pixel;
}

static double x_at(const struct plot *plot, double time)
{
    return fmax(-1, fmin(plot->width + 1, (time - plot->left) / plot->pixel));
}

// The table `bins`, with each lane's weight in a column.
static void add_load(const struct plot *plot, size_t lane_count)
{
    static const char *const names[] = {"first", "second"};
    struct lane_reader readers[ARRAY_COUNT(names)];
    lane_count = minimum(lane_count, ARRAY_COUNT(names));
    for (size_t i = 0; i < lane_count; i++)
        readers[i] = lane_reader_at(&plot->lanes[i], plot->left - 0.5, &plot->tracks->arena);
    struct table *table = answer_add_table(plot->answer, "bins");
    for (uint32_t x = 0; x < plot->width; x += BIN_WIDTH) {
        for (size_t i = 0; i < lane_count; i++)
            table_real(table, names[i], 0,
                       lane_reader_advance(&readers[i], time_at(plot, x + BIN_WIDTH)));
        table_end_row(table);
    }
}

static const char *label_of_event(const struct plot *plot, uint32_t row)
{
    struct event_index *index = viewed_trace_events(plot->tracks->trace);
    struct arena *arena = &plot->answer->arena;
    const struct event_type *type = event_index_outline(index, row).type;
    if (row >= index->count)
        return arena_format(arena, "%s (never stopped)", type->name);
    if (plot->track->plot != PLOT_FLAGS && !text_equal(type->provider, "kernel"))
        return type->name;
    const struct stream_event *event = event_index_fetch(index, row);
    if (plot->track->plot == PLOT_FLAGS)
        return type->field_count ? event_field_text(event, type->fields->name, arena) : NULL;
    const char *operation = event_field_text(event, "operation", arena);
    const char *path = event_field_text(event, "path", arena);
    return event_field_text(event, "name", arena)
               ?: arena_format(arena, "%s%s%s%s%s", type->name, operation ? " " : "",
                               operation ?: "", path ? " " : "", path ?: "");
}

static const char *label_of_span(const struct plot *plot, uint32_t row)
{
    const struct tracks *tracks = plot->tracks;
    const struct span *span = &tracks->trace->spans.all.items[tracks->pieces.span.items[row]];
    if (plot->track->has_cpu)
        return tracks->model->threads.items[tracks->pieces.thread.items[row]].name;
    if (span->activity != ACTIVITY_BLOCKED)
        return NULL;
    CLEANUP(string_pool_deinit) struct string_pool texts = {0};
    struct wait_place place = wait_place_of(tracks->model, span, &texts);
    return arena_format(&plot->answer->arena, "%s%s%s", place.reason ?: "",
                        place.reason && place.function ? " in " : "", place.function ?: "");
}

// `shade` is the same for slices that are of one kind, thread or handler.
static void put_slice(const struct plot *plot, size_t lane, uint32_t row, double left, double right,
                      bool is_labelled, struct table *table)
{
    const struct tracks *tracks = plot->tracks;
    const struct model *model = tracks->model;
    const char *label = NULL;
    uint32_t shade;
    if (plot->track->items == ITEMS_EVENTS) {
        shade = tracks->trace->events->type[row];
        label = is_labelled ? label_of_event(plot, row) : NULL;
    } else if (plot->track->items == ITEMS_SPANS) {
        shade = model->threads.items[tracks->pieces.thread.items[row]].tid;
        label = is_labelled ? label_of_span(plot, row) : NULL;
    } else {
        shade = model->interrupts.items[row].handler;
        label = model->handlers.items[shade].name;
    }
    table_id(table, "lane", 0, lane);
    table_real(table, "left", 0, left);
    table_real(table, "right", 0, right);
    table_id(table, "shade", 0, shade);
    table_text(table, "label", 0, label);
    table_end_row(table);
}

// Each pixel that a thin slice touches, with the share of its time that slices fill.
static void put_thin(const struct plot *plot, size_t lane, double left, double right,
                     struct lane_reader *reader, double *next_x, struct table *table)
{
    for (int x = (int)fmax(floor(left), *next_x); x <= right; x++) {
        lane_reader_advance(reader, time_at(plot, x));
        double weight = lane_reader_advance(reader, time_at(plot, x + 1));
        table_id(table, "lane", 0, lane);
        table_real(table, "x", 0, x);
        table_real(table, "share", 0, reader->lane->sums ? fmin(1, weight / plot->pixel) : 1);
        table_end_row(table);
        *next_x = x + 1;
    }
}

// Of the rows that end within one pixel, only the first is visited. `thin` may be NULL.
static void put_lane(const struct plot *plot, size_t number, struct table *slices,
                     struct table *thin)
{
    struct lane *lane = &plot->lanes[number];
    struct lane_reader reader = {0};
    if (thin)
        reader = lane_reader_at(lane, time_at(plot, -1), &plot->tracks->arena);
    double next_x = -1;
    for (uint32_t index = lane_after(lane, plot->left - 1, 0);
         index < lane->count && lane_start(lane, index) < plot->right;) {
        double left = x_at(plot, lane_start(lane, index)),
               right = x_at(plot, lane_end(lane, index));
        uint32_t next = lane_after(lane, time_at(plot, floor(right) + 1), index + 1);
        // A flag's label runs up to the next.
        if (plot->track->plot == PLOT_FLAGS)
            right = next < lane->count ? x_at(plot, lane_end(lane, next)) : plot->width;
        if (thin && right - left < MIN_SLICE_WIDTH)
            put_thin(plot, number, left, right, &reader, &next_x, thin);
        else
            put_slice(plot, number, lane->rows[index], left, right,
                      right - left >= MIN_LABELLED_WIDTH, slices);
        index = next;
    }
}

// The tables `slices` and `thin`, for `count` lanes from the `first`.
static void add_slices(const struct plot *plot, uint64_t first, uint64_t count)
{
    struct table *slices = answer_add_table(plot->answer, "slices");
    struct table *thin =
        plot->track->plot == PLOT_FLAGS ? NULL : answer_add_table(plot->answer, "thin");
    for (uint64_t lane = first; lane < plot->track->lane_count && lane - first < count; lane++)
        put_lane(plot, (size_t)lane, slices, thin);
}

// Draws waits as slices. Running and ready spans are slices too if few, and otherwise bins.
static void add_states(const struct plot *plot)
{
    uint64_t in_sight = 0;
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        in_sight += lane_after(&plot->lanes[i], plot->right, 0) -
                    lane_after(&plot->lanes[i], plot->left, 0);
    bool are_few = ROOM_FOR_A_SPAN * in_sight <= plot->width;
    struct table *slices = answer_add_table(plot->answer, "slices");
    for (size_t i = are_few ? 0 : ACTIVITY_BLOCKED; i < ACTIVITY_COUNT; i++)
        put_lane(plot, i, slices, NULL);
    if (!are_few)
        add_load(plot, ACTIVITY_BLOCKED);
}

struct extremes {
    double low, high; // NaN for a gap.
};

static struct extremes extremes_between(const struct plot *plot, double from, double to)
{
    const struct lane *lane = plot->lanes;
    struct extremes extremes = {NAN, NAN};
    for (uint32_t index = lane_after(lane, nextafter(from, -INFINITY), 0);
         index < lane->count && lane_start(lane, index) < to; index++) {
        double value = plot->track->values[lane->rows[index]];
        if (isfinite(value))
            extremes = (struct extremes){fmin(extremes.low, value), fmax(extremes.high, value)};
    }
    return extremes;
}

static double weight_between(const struct plot *plot, size_t lane, double from, double to)
{
    struct lane_reader reader = lane_reader_at(&plot->lanes[lane], from, &plot->tracks->arena);
    return lane_reader_advance(&reader, to);
}

static double quotient_between(const struct plot *plot, double from, double to)
{
    const struct lane *below = &plot->lanes[1];
    uint32_t next = lane_after(below, from, 0);
    if (!below->columns.length_ns && next && next < below->count) {
        from = fmin(from, lane_end(below, next - minimum(next, MIN_SAMPLES / 2U)));
        to = fmax(to, lane_end(below, minimum(next + MIN_SAMPLES / 2, below->count - 1)));
    }
    double above = weight_between(plot, 0, from, to), divisor = weight_between(plot, 1, from, to);
    return !(divisor > 0)                   ? NAN
           : plot->track->plot == PLOT_RATE ? above * (double)NS_PER_SECOND / (to - from)
                                            : plot->track->scale * above / divisor;
}

// The table `bins`, with the `low` and the `high` of each, so that a spike stays in sight.
static void add_level(const struct plot *plot)
{
    bool is_level = plot->track->plot == PLOT_LEVEL;
    uint32_t bin_width = is_level ? 1 : RATE_BIN_WIDTH;
    struct table *table = answer_add_table(plot->answer, "bins");
    for (uint32_t x = 0; x < plot->width; x += bin_width) {
        double from = time_at(plot, x), to = time_at(plot, x + bin_width);
        double quotient = is_level ? NAN : quotient_between(plot, from, to);
        struct extremes extremes =
            is_level ? extremes_between(plot, from, to) : (struct extremes){quotient, quotient};
        table_id(table, "x", 0, x);
        table_real_if(table, "low", 0, !isnan(extremes.low), extremes.low);
        table_real_if(table, "high", 0, !isnan(extremes.high), extremes.high);
        table_end_row(table);
    }
}

static struct error *check_part(const struct tracks *tracks, const struct question *question)
{
    if (question->track >= tracks->all.count || !question->width || question->width > MAX_WIDTH ||
        !(question->left < question->right) || !isfinite(question->right - question->left))
        return error_usage("there is no such part of the timeline");
    return NULL;
}

static struct plot plot_of(struct tracks *tracks, const struct question *question,
                           struct answer *answer)
{
    const struct track *track = &tracks->all.items[question->track];
    return (struct plot){tracks,
                         track,
                         tracks->lanes.items + track->first_lane,
                         question->left,
                         question->right,
                         (question->right - question->left) / (double)question->width,
                         (uint32_t)question->width,
                         answer};
}

struct error *plot_track(struct question *question, struct answer *answer)
{
    struct tracks *tracks;
    TRY(find_tracks(question, &tracks));
    TRY(check_part(tracks, question));
    struct plot plot = plot_of(tracks, question, answer);
    enum plot_kind kind = plot.track->plot;
    if (kind == PLOT_LOAD)
        add_load(&plot, plot.track->lane_count);
    else if (kind == PLOT_SLICES || kind == PLOT_FLAGS)
        add_slices(&plot, question->first, question->count);
    else if (kind == PLOT_STATES)
        add_states(&plot);
    else if (kind != PLOT_NOTHING)
        add_level(&plot);
    return NULL;
}

static void put_hit(const struct plot *plot, const struct lane *lane, uint32_t index)
{
    static const char *const kinds[] = {[ITEMS_EVENTS] = "event", "span", "run"};
    const struct tracks *tracks = plot->tracks;
    uint32_t row = lane->rows[index];
    bool is_span = plot->track->items == ITEMS_SPANS;
    struct table *table = answer_add_table(plot->answer, "hit");
    table_text(table, "kind", 0, kinds[plot->track->items]);
    table_id(table, "item", 0,
             is_span                            ? tracks->pieces.span.items[row]
             : plot->track->items == ITEMS_RUNS ? row
                                                : event_index_item(tracks->trace->events, row));
    table_real(table, "start_ns", 0, lane_start(lane, index));
    table_real(table, "end_ns", 0, lane_end(lane, index));
    table_id_if(table, "thread", 0, is_span, is_span ? tracks->pieces.thread.items[row] : 0);
    table_count(table, "nearby", 0,
                lane->columns.length_ns
                    ? 0
                    : lane_after(lane, plot->right, 0) - lane_after(lane, plot->left - 1, 0) - 1);
    table_end_row(table);
}

// Adds the table `hit`: the item in `lane` that is nearest the midpoint of `left` and `right`.
struct error *hit_track(struct question *question, struct answer *answer)
{
    struct tracks *tracks;
    TRY(find_tracks(question, &tracks));
    TRY(check_part(tracks, question));
    struct plot plot = plot_of(tracks, question, answer);
    double slack = (plot.right - plot.left) / 2, time = plot.left + slack, least = INFINITY;
    const struct lane *nearest = NULL;
    uint32_t nearest_index = 0;
    for (size_t i = 0; plot.track->items && i < plot.track->lane_count; i++) {
        const struct lane *lane = &plot.lanes[i];
        bool is_pointed_at = plot.track->plot == PLOT_STATES || i == question->lane;
        uint32_t index = is_pointed_at ? lane_near(lane, time, slack) : NO_LANE;
        if (index == NO_LANE)
            continue;
        double distance = fmax(lane_start(lane, index) - time, time - lane_end(lane, index));
        if (distance < least) {
            least = distance;
            nearest = lane;
            nearest_index = index;
        }
    }
    if (nearest)
        put_hit(&plot, nearest, nearest_index);
    return NULL;
}
