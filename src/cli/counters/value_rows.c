#include "cli/counters/value_rows.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "counters/path.h"
#include "render/counters/figures.h"

enum {
    CLOCK,
    TIME,
    PATH,
    VALUE
};
enum {
    KEY_FRAME = 1,
    KEY_PATH
};

static const struct column columns[] = {
    [CLOCK] = {"clock", COLUMN_TEXT, .key = KEY_FRAME, .width = 24},
    [TIME] = {"time", COLUMN_SECONDS, .key = KEY_FRAME, .width = 10},
    [PATH] = {"path", COLUMN_TEXT, COLUMN_LABEL, .key = KEY_PATH},
    [VALUE] = {"value", COLUMN_DOUBLE, .width = 16},
};

struct value_rows {
    struct row_cursor rows;
    struct display *display;
    const struct counter_frame *frame; // NULL between frames.
    size_t index;
    struct short_text clock;
    char *path;
};

static enum row_step next(struct row_cursor *rows)
{
    struct value_rows *values = (struct value_rows *)rows;
    struct display *display = values->display;
    if (rows->count && rows->count == display->request->output.top) {
        display_end_frames(display);
        return ROW_END;
    }
    for (values->index++; !values->frame || values->index >= values->frame->points.count;) {
        if (take_pointer(values->frame) && display->is_live)
            return ROW_PAUSE;
        if (!(values->frame = display_next_frame(display)))
            return ROW_END;
        values->index = 0;
        rows->keys[KEY_FRAME]++;
    }
    rows->keys[KEY_PATH] = values->frame->points.items[values->index].id;
    return ROW_READY;
}

static struct cell cell(struct row_cursor *rows, size_t column)
{
    struct value_rows *values = (struct value_rows *)rows;
    const struct counter_point *point = &values->frame->points.items[values->index];
    enum output_format format = values->display->request->output.format;
    switch (&rows->columns[column] - columns) {
    case CLOCK:
        values->clock = clock_text(values->display->epoch, values->frame->time_ns);
        return text_cell(values->clock.text);
    case TIME:
        return real_cell(seconds(values->frame->time_ns));
    case PATH:
        if (format == FORMAT_JSON || format == FORMAT_JSON_LINES)
            return text_cell(point->path);
        free(values->path);
        return text_cell(values->path = counter_path_on_one_line(point->path));
    default:
        return cell_if(!isnan(point->value), real_cell(point->value));
    }
}

static void destroy(struct row_cursor *rows)
{
    free(((struct value_rows *)rows)->path);
    free(rows);
}

struct row_cursor *value_rows_create(struct display *display)
{
    // An empty frame comes first, so that the headings are shown before the first wait.
    static const struct counter_frame empty;
    size_t first = display->request->clock ? CLOCK : TIME;
    struct value_rows *values = allocate(1, sizeof(*values));
    *values = (struct value_rows){
        {columns + first, ARRAY_COUNT(columns) - first, next, cell, destroy}, display, &empty};
    return &values->rows;
}
