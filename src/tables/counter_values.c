#include <math.h>

#include "tables/scan.h"

enum {
    TIME,
    PATH,
    VALUE,
    SPAN,
};

static const struct column columns[] = {
    DESCRIBED("time_ns", COLUMN_COUNT, "When it was read, from the start of the trace."),
    DESCRIBED("path", COLUMN_TEXT, "The path of the counter.", .key = KEY_TYPE),
    DESCRIBED("value", COLUMN_DOUBLE, "Its value, or null if it could not be read."),
    DESCRIBED("span_ns", COLUMN_COUNT, "The time before the reading that the value is of."),
};

struct counter_scan {
    struct scan scan;
    struct selection bounded;
    struct counter_feed feed;
    const struct counter_value *value;
};

static void init(struct row_cursor *rows)
{
    struct counter_scan *self = (struct counter_scan *)rows;
    self->bounded = scan_bounded_selection(&self->scan);
    self->feed.model = self->scan.model;
}

static void deinit(struct row_cursor *rows)
{
    counter_feed_deinit(&((struct counter_scan *)rows)->feed);
}

static enum row_step next(struct row_cursor *rows)
{
    struct counter_scan *self = (struct counter_scan *)rows;
    while ((self->value = selection_next_counter_value(&self->bounded, &self->feed))) {
        rows->keys[KEY_TYPE] = self->value->counter;
        if (self->scan.model->counters.items[self->value->counter])
            return ROW_READY;
    }
    return ROW_END;
}

static struct cell cell(struct row_cursor *rows, size_t column)
{
    const struct counter_scan *self = (struct counter_scan *)rows;
    const struct counter_value *value = self->value;
    switch (column) {
    case TIME:
        return unsigned_cell(value->time_ns);
    case PATH:
        return text_cell(self->scan.model->counters.items[value->counter]);
    case VALUE:
        return cell_if(!isnan(value->value), real_cell(value->value));
    default:
        return unsigned_cell(value->span_ns);
    }
}

const struct table_definition counter_value_table = {
    "counter_values",
    "Each reading of each counter, in order of time.",
    TABLE_COLUMNS(columns),
    .time_column = "time_ns",
    .is_in_time_order = true,
    .scan_size = sizeof(struct counter_scan),
    init,
    next,
    cell,
    deinit,
};
