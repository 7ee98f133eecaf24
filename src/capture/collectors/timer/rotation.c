#include "capture/collectors/timer/rotation.h"

#include <math.h>

#include "base/id_map.h"
#include "capture/pacer.h"

// An event that does beat with the work errs the same way for a whole turn, so there must be many
// turns. A long recording has enough of them even if they are long.
#define PERIODS_PER_TURN 16
#define LATER_TURNS 16
#define PERIODS_OF_LONG_RECORDING 4096
#define LONGEST_WANTED_TURN_NS (100 * NS_PER_MS)
#define PERIODS_PER_LONG_TURN 100 // At a low rate, this is the longer limit.
// A change of turn visits every thread's events on every CPU. Changes take at most 1/TIME_FRACTION
// of the time.
#define TIME_FRACTION 400
#define LONGEST_STAGGER_NS (2 * NS_PER_MS)

// Returns a random number from 0 to 1. The low digits of the clock are random enough, once they are
// mixed.
static double draw(void)
{
    return ldexp((double)(hash_integer(clock_now_ns()) >> 11), -53);
}

static void draw_periods(struct rotation *rotation, uint64_t period)
{
    unsigned pairs = rotation->count / 2;
    rotation->events[0].period = period;
    for (size_t pair = 0; pair < pairs; pair++) {
        double offset = ROTATION_SPREAD * ((double)pair + draw()) / pairs;
        double usual = (double)(period * rotation->together);
        rotation->events[2 * pair].period = (uint64_t)(usual / (1 + offset));
        rotation->events[2 * pair + 1].period = (uint64_t)(usual / (1 - offset));
    }
    for (unsigned i = 0; pairs && i < rotation->count; i++)
        rotation->events[i].period += i - rotation->events[i].period % MAX_ROTATED_EVENTS;
}

struct error *rotation_add_events(struct rotation *rotation, unsigned count, uint64_t period,
                                  const struct perf_event_attr *by_ring)
{
    struct stream *stream = &rotation->sampler.stream;
    rotation->count = count;
    rotation->together = count > 1 && by_ring->type == PERF_TYPE_SOFTWARE ? 2 : 1;
    draw_periods(rotation, period);
    for (unsigned index = 0; index < count; index++) {
        for (size_t i = 0; i < stream->rings.count; i++) {
            struct perf_event_attr attributes = by_ring[i];
            attributes.sample_period = rotation->events[index].period;
            attributes.sample_type |= PERF_SAMPLE_PERIOD;
            attributes.disabled = index >= rotation->together;
            TRY(sampler_add_event(&rotation->sampler, &stream->rings.items[i], attributes));
        }
        rotation->events[index + 1].first = stream->events.count;
    }
    return NULL;
}

static void set_paused(struct rotation *rotation, unsigned index, unsigned count, bool paused)
{
    size_t first = rotation->events[index].first;
    events_pause(&rotation->sampler.stream.events, first,
                 rotation->events[index + count].first - first, paused);
}

// The sampler's period is about half of each event's.
void rotation_stagger(struct rotation *rotation)
{
    if (rotation->sampler.period > LONGEST_STAGGER_NS)
        return;
    set_paused(rotation, 0, rotation->count, false);
    nanosleep(&(struct timespec){.tv_nsec = (long)rotation->sampler.period}, NULL);
    set_paused(rotation, 0, rotation->count, true);
}

static void begin_turn(struct rotation *rotation)
{
    uint64_t now_ns = clock_now_ns();
    uint64_t elapsed_ns = now_ns - rotation->started_ns;
    bool is_long = elapsed_ns > PERIODS_OF_LONG_RECORDING * rotation->sampler.period;
    uint64_t longest_ns =
        maximum(LONGEST_WANTED_TURN_NS, PERIODS_PER_LONG_TURN * rotation->sampler.period);
    uint64_t wanted_ns = is_long ? minimum(elapsed_ns / LATER_TURNS, longest_ns) : 0;
    wanted_ns = maximum(wanted_ns, PERIODS_PER_TURN * rotation->sampler.period);
    uint64_t usual_ns = maximum(wanted_ns, TIME_FRACTION * rotation->cost_ns);
    rotation->due_ns = now_ns + (uint64_t)((double)usual_ns * (0.5 + draw()));
}

void rotation_start(struct rotation *rotation)
{
    struct event_list *events = &rotation->sampler.stream.events;
    if (events->count && !events->items[0].attributes->enable_on_exec)
        set_paused(rotation, 0, rotation->together, false);
    rotation->started_ns = clock_now_ns();
    if (rotation->count > rotation->together)
        begin_turn(rotation);
}

void rotation_poll(struct rotation *rotation, uint64_t clock_ns)
{
    if (clock_ns < rotation_deadline_ns(rotation))
        return;
    struct pacer change;
    pacer_begin(&change);
    unsigned ending = rotation->current, together = rotation->together;
    rotation->current = (ending + together) % rotation->count;
    // For a moment both turns run, or neither does, and over two changes that cancels out. A
    // counter must be given up first.
    bool overlaps = rotation->turns++ % 2 && together > 1;
    if (overlaps)
        set_paused(rotation, rotation->current, together, false);
    set_paused(rotation, ending, together, true);
    if (!overlaps)
        set_paused(rotation, rotation->current, together, false);
    rotation->cost_ns = (7 * rotation->cost_ns + pacer_measure(&change)) / 8;
    begin_turn(rotation);
}
