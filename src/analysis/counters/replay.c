#include "analysis/counters/replay.h"

#include "base/text.h"

void counter_replay_deinit(struct counter_replay *replay)
{
    counter_feed_deinit(&replay->feed);
    vector_deinit(&replay->places);
    vector_deinit(&replay->weights);
    vector_deinit(&replay->frame.points);
}

static int ascending(const void *a, const void *b)
{
    return three_way(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t counters_usual_step_ns(const struct model *model)
{
    AUTO_VECTOR VECTOR(uint64_t) steps = {0};
    for (size_t i = 1; i < model->counter_times.count; i++)
        vector_push(&steps, model->counter_times.items[i] - model->counter_times.items[i - 1]);
    vector_sort(&steps, ascending);
    return steps.count ? steps.items[steps.count / 2] : 0;
}

struct counter_epoch counters_epoch(const struct model *model)
{
    const char *utc = model_property(model, "start_unix_ns"),
               *text = utc ?: model_property(model, "start_local_ns");
    if (!text)
        return (struct counter_epoch){EPOCH_UNKNOWN};
    return (struct counter_epoch){utc ? EPOCH_UTC : EPOCH_LOCAL, strtoull(text, NULL, 10),
                                  text_equal(model_property(model, "recorder") ?: "", "PDH"),
                                  model_property(model, "clock_offsets")};
}

uint64_t counter_clock_ns(struct counter_epoch epoch, uint64_t time_ns)
{
    uint64_t offset_s = 0; // In two's complement.
    char *end;
    for (const char *next = epoch.clock_offsets;
         next && strtoull(next, &end, 10) <= time_ns && *end == ':'; next = strchr(end, ' '))
        offset_s = (uint64_t)strtoll(end + 1, NULL, 10);
    return epoch.ns + time_ns + offset_s * NS_PER_SECOND;
}

static void advance(struct counter_replay *replay)
{
    do
        replay->next = selection_next_counter_value(replay->selection, &replay->feed);
    while (replay->next && replay->wanted && !replay->wanted[replay->next->counter]);
}

// Readings are a little early or late, so each is placed by the middle of what it stands for.
static uint64_t interval_start_ns(const struct counter_replay *replay,
                                  const struct counter_value *value)
{
    uint64_t interval_ns = replay->interval_ns, from_ns = replay->selection->from_ns;
    uint64_t since_ns = value->time_ns - from_ns;
    uint64_t half_ns = minimum(value->span_ns ?: replay->usual_step_ns, interval_ns) / 2;
    since_ns = value->span_ns ? since_ns - minimum(half_ns, since_ns) : since_ns + half_ns;
    return from_ns + since_ns / interval_ns * interval_ns;
}

static void accumulate(struct counter_replay *replay, const struct counter_value *value,
                       unsigned *place)
{
    struct counter_frame *frame = &replay->frame;
    if (!*place) {
        vector_push(&frame->points, {replay->selection->model->counters.items[value->counter], NAN,
                                     value->counter});
        vector_push(&replay->weights, 0);
        *place = (unsigned)frame->points.count;
    }
    if (isnan(value->value))
        return;
    // A running mean leaves a single value, or a constant one, exactly as it was.
    double *mean = &frame->points.items[*place - 1].value,
           *total = &replay->weights.items[*place - 1];
    double weight = counter_weight(value->observations, value->span_ns);
    bool is_first = *total == 0;
    *total += weight;
    *mean = is_first ? value->value : *mean + (value->value - *mean) * (weight / *total);
    frame->points.items[*place - 1].observations = value->observations ? 1 + (uint64_t)*total : 0;
}

const struct counter_frame *counter_replay_next(struct counter_replay *replay)
{
    const struct model *model = replay->selection->model;
    struct counter_frame *frame = &replay->frame;
    struct counter_feed *feed = &replay->feed;
    if (!feed->model) {
        *feed = (struct counter_feed){model};
        advance(replay);
        replay->usual_step_ns = replay->interval_ns ? counters_usual_step_ns(model) : 0;
    }
    vector_for_each (point, &frame->points)
        replay->places.items[point->id] = 0;
    frame->points.count = replay->weights.count = frame->span_ns = 0;

    uint64_t start_ns = 0, last_ns = UINT64_MAX;
    for (const struct counter_value *value; (value = replay->next); advance(replay)) {
        unsigned *place = vector_slot(&replay->places, value->counter);
        uint64_t own_ns = replay->interval_ns ? interval_start_ns(replay, value) : value->time_ns;
        if (frame->points.count && (own_ns != start_ns || (*place && !replay->interval_ns)))
            break;
        start_ns = own_ns;
        frame->span_ns += value->time_ns == last_ns ? 0 : value->span_ns;
        last_ns = value->time_ns;
        accumulate(replay, value, place);
    }
    // The last interval is cut short where the readings end.
    frame->time_ns = frame->span_ns ? minimum(start_ns + replay->interval_ns, last_ns) : start_ns;
    return frame->points.count ? frame : NULL;
}
