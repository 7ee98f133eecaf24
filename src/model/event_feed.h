// All the events of a file or of a live stream, with their losses, in order of time.
//
// A file's chunks of events are read only as they fall due, so memory does not grow with
// the number of events. A live stream's events are held until a checkpoint says that no earlier
// one can follow.
#pragma once

#include "model/model.h"
#include "trace/activity_pairing.h"

enum feed_step {
    FEED_EVENT,   // The event is in `event`.
    FEED_LOSS,    // The loss is in `loss`.
    FEED_WAITING, // Live only: more must arrive.
    FEED_END,
};

struct event_feed {
    const struct model *model;
    const struct stream_event *event;
    struct trace_incident loss;

    // `end` and `start` describe the latest start or stop event, if activities are paired.
    struct activity_end end;
    struct activity_end *start; // The start itself, or a stop's matching start; NULL if unseen.

    bool pairs_activities, has_ended;
    uint64_t from_ns;
    uint64_t first_live_ns; // Of the earliest event that a session has sent, or 0.
    uint64_t loaded_events, skipped_chunks, block_order;
    size_t next_chunk, next_incident;
    struct event_stream stream;
    VECTOR(struct trace_incident) losses; // Not reported yet, the latest first.
    struct activity_pairing pairing;
    struct activity_end stopped;
    VECTOR(uint8_t) duration_fields; // By type: 2 plus the index, or 0 if that is not known yet.
};

// A feed without `pairs_activities` is faster, but its stop events have no duration. The threads
// and stacks that events name are valid indexes. The feed must not be moved. A zeroed feed may be
// deinitialised.
void event_feed_init(struct event_feed *feed, const struct model *model, bool pairs_activities);
void event_feed_deinit(struct event_feed *feed);

// Lets the feed skip events before `time_ns`, for speed.
void event_feed_skip_to(struct event_feed *feed, uint64_t time_ns);
// Like `event_feed_skip_to`, for a reader that wants the events in [from_ns, to_ns) and the
// durations of the activities that stop there. The feed reads back only as far as their starts.
// With `awaits_stops`, the reader also wants the later stops of activities that start in the range.
void event_feed_skip_to_part(struct event_feed *feed, uint64_t from_ns, uint64_t to_ns,
                             bool awaits_stops);
// Like `event_feed_skip_to`, for a reader that wants only the activities that start in the range.
void event_feed_skip_to_starts(struct event_feed *feed, uint64_t from_ns, uint64_t to_ns);

// Gives the feed's live model the bytes that have arrived. No bytes mean the end.
MUST_CHECK struct error *event_feed_receive(struct event_feed *feed, struct model *model,
                                            struct bytes more, const char *name);
// Gives up on the rest of a live stream, and releases the events that were held.
void event_feed_stop(struct event_feed *feed);

// The slow parts of `event_feed_next`.
enum feed_step event_feed_advance(struct event_feed *feed);
void event_feed_pair(struct event_feed *feed);

static inline enum feed_step event_feed_next(struct event_feed *feed)
{
    feed->event = event_stream_next(&feed->stream);
    enum feed_step step = feed->event ? FEED_EVENT : event_feed_advance(feed);
    if (step == FEED_EVENT && feed->pairs_activities && feed->event->type->opcode)
        event_feed_pair(feed);
    return step;
}

// How long the event lasted, up to its time: since its start, for the stop of an activity, and
// otherwise as its field says. False if it has no duration.
static inline bool event_feed_duration(struct event_feed *feed, uint64_t *ret_ns)
{
    const struct stream_event *event = feed->event;
    if (event->type->opcode == OPCODE_STOP && feed->start) {
        *ret_ns = activity_duration_ns(feed->start, &feed->end);
        return true;
    }
    uint8_t *field = vector_slot(&feed->duration_fields, event->type_id);
    *field = *field ?: (uint8_t)(2 + event_type_duration_field(event->type));
    if (*field < 2 || event->values[*field - 2].number > INT64_MAX)
        return false;
    *ret_ns = event->values[*field - 2].number;
    return true;
}
