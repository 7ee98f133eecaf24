// The events of a file or of a live stream, with their losses, in order of time.
//
// A file's chunks of events are read only as they fall due, so memory does not grow with
// the number of events. A live stream's events are held until a checkpoint says that no earlier
// one can follow.
#pragma once

#include "trace/event_names.h"

enum feed_step {
    FEED_EVENT,   // It is `event`.
    FEED_LOSS,    // It is `loss`.
    FEED_WAITING, // Live only: `event_feed_receive` must bring more.
    FEED_END,
};

struct event_feed {
    struct trace_reader *reader;
    bool is_live, has_ended;
    uint64_t from_ns;
    struct event_names names;
    struct event_store store; // Only its types, and a count of the events that have been loaded.
    struct event_stream stream;
    VECTOR(struct trace_chunk) chunks; // Of a file's events that are not due yet, the latest first.
    uint64_t skipped_chunks, block_order, checkpoint_end_ns;
    VECTOR(struct trace_incident) incidents;
    VECTOR(struct trace_incident) losses; // Not reported yet, the latest first.
    const struct stream_event *event;
    struct trace_incident loss;
    struct trace_state state;
    uint64_t start_unix_ns; // 0 if it is not known.
};

// The feed takes over `reader`, and must not be moved. A zeroed feed may be deinitialised.
void event_feed_init(struct event_feed *feed, struct trace_reader *reader);
void event_feed_init_live(struct event_feed *feed);
void event_feed_deinit(struct event_feed *feed);

// Allows it to leave out events before that time, which is faster.
void event_feed_skip_to(struct event_feed *feed, uint64_t time_ns);

// Takes the bytes of a live stream that have arrived. No bytes mean the end.
MUST_CHECK struct error *event_feed_receive(struct event_feed *feed, struct bytes more,
                                            const char *name);
// Gives up on the rest of a live stream, and releases the events that were held.
void event_feed_stop(struct event_feed *feed);

// The slow part of `event_feed_next`.
enum feed_step event_feed_advance(struct event_feed *feed);

static inline enum feed_step event_feed_next(struct event_feed *feed)
{
    feed->event = event_stream_next(&feed->stream);
    return feed->event ? FEED_EVENT : event_feed_advance(feed);
}

// Damage among the events of a file is found only as they are read.
struct trace_state event_feed_state(const struct event_feed *feed);
