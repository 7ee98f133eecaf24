#include "select/events.h"
#include "tables/scan.h"

enum {
    PROVIDER,
    NAME,
    ID,
    START,
    DURATION,
    THREAD,
    END = THREAD + THREAD_COLUMN_COUNT,
    STOP_TID,
};

static const struct column columns[] = {
    DESCRIBED("provider", COLUMN_TEXT, "The provider that wrote its start and stop."),
    DESCRIBED("name", COLUMN_TEXT, "The name that its start and stop share."),
    DESCRIBED("id", COLUMN_ID, "The number that the program paired them by."),
    DESCRIBED("start_ns", COLUMN_COUNT, "When it started, from the start of the trace."),
    DESCRIBED("duration_ns", COLUMN_COUNT, "The time from its start to its stop."),
    THREAD_COLUMNS,
    DESCRIBED("end_ns", COLUMN_COUNT, "When it stopped."),
    DESCRIBED("stop_tid", COLUMN_ID, "The thread that stopped it; tid is the one that started it."),
};

struct activity_scan {
    struct scan scan;
    struct selection bounded;
    struct selected_events events;
};

static void init(struct row_cursor *rows)
{
    struct activity_scan *self = (struct activity_scan *)rows;
    // A filter also keeps an activity by its stop, which bounds on its start must not cut off.
    const struct selection *selection = self->scan.selection;
    self->bounded = selection->narrows ? *selection : scan_bounded_selection(&self->scan);
    selected_events_init(&self->events, &self->bounded, self->scan.request.events,
                         EVENTS_WITH_WHOLE_ACTIVITIES);
    if (!selection->narrows)
        event_feed_skip_to_starts(&self->events.feed, self->bounded.from_ns, self->bounded.to_ns);
}

static void deinit(struct row_cursor *rows)
{
    selected_events_deinit(&((struct activity_scan *)rows)->events);
}

static enum row_step next(struct row_cursor *rows)
{
    struct activity_scan *self = (struct activity_scan *)rows;
    const struct event_feed *feed = &self->events.feed;
    if (!feed->pairs_activities)
        return ROW_END;
    for (const struct stream_event *event; (event = selected_events_next_event(&self->events));)
        if (event->type->opcode == OPCODE_STOP && feed->start &&
            scan_wants_time(&self->scan, feed->start->time_ns) &&
            scan_wants_thread(&self->scan, feed->start->thread))
            return ROW_READY;
    return ROW_END;
}

static struct cell cell(struct row_cursor *rows, size_t column)
{
    const struct event_feed *feed = &((struct activity_scan *)rows)->events.feed;
    switch (column) {
    case PROVIDER:
        return text_cell(feed->event->type->provider);
    case NAME:
        return text_cell(feed->event->type->name);
    case ID:
        return unsigned_cell(feed->start->id);
    case START:
        return unsigned_cell(feed->start->time_ns);
    case DURATION:
        return unsigned_cell(activity_duration_ns(feed->start, &feed->end));
    case END:
        return unsigned_cell(feed->end.time_ns);
    case STOP_TID:
        return unsigned_cell(feed->end.tid);
    default:
        return thread_cell(feed->model, feed->start->thread, column - THREAD);
    }
}

const struct table_definition activity_table = {
    "activities",
    "Each activity whose start and stop are both in the trace, in the order of their stops.",
    TABLE_COLUMNS(columns),
    .time_column = "start_ns",
    .scan_size = sizeof(struct activity_scan),
    init,
    next,
    cell,
    deinit,
};
