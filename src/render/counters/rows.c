#include "render/counters/rows.h"

#include "base/numbers.h"
#include "render/counters/figures.h"
#include "render/escape.h"
#include "render/render.h"

#define TIME_WIDTH 10
#define VALUE_WIDTH 16
#define CLOCK_WIDTH 24
#define BATCH_SIZE (64 * KIB)

void counter_rows_deinit(struct counter_rows *rows)
{
    vector_for_each (path, &rows->escaped)
        vector_deinit(&path->text);
    vector_deinit(&rows->escaped);
    vector_deinit(&rows->lines);
    vector_deinit(&rows->opening);
}

void counter_rows_begin(struct counter_rows *rows)
{
    if (rows->style == ROWS_TEXT && rows->epoch)
        fprintf(rows->out, "%-*s  ", CLOCK_WIDTH, "clock");
    if (rows->style == ROWS_TEXT)
        fprintf(rows->out, "%*s  %*s  path\n", TIME_WIDTH, "time", VALUE_WIDTH, "value");
    else if (rows->style == ROWS_CSV)
        fputs(rows->epoch ? "clock,time,path,value\n" : "time,path,value\n", rows->out);
    else if (rows->style == ROWS_JSON)
        fputs("{\"tables\": {\n  \"counters\": [", rows->out);
}

// What each row of the frame starts with.
static void make_opening(struct counter_rows *rows, uint64_t time_ns)
{
    struct buffer *opening = &rows->opening;
    struct short_text clock =
        rows->epoch ? clock_text(*rows->epoch, time_ns) : (struct short_text){0};
    opening->count = 0;
    if (rows->style == ROWS_TEXT) {
        buffer_printf(opening, "%-*s%*.3f  ", rows->epoch ? CLOCK_WIDTH + 2 : 0, clock.text,
                      TIME_WIDTH, seconds(time_ns));
    } else if (rows->style == ROWS_CSV) {
        buffer_printf(opening, "%s%s%.6f,", clock.text, rows->epoch ? "," : "", seconds(time_ns));
    } else {
        buffer_printf(opening, rows->epoch ? "{\"clock\": \"%s\", " : "{%s", clock.text);
        buffer_printf(opening, "\"time\": %.6f, \"path\": ", seconds(time_ns));
    }
}

static void append_path(struct counter_rows *rows, const struct counter_point *point)
{
    struct escaped_path *known = &rows->escaped.items[point->id % rows->escaped.count];
    if (!point->id || known->id != point->id) {
        known->id = point->id;
        known->text.count = 0;
        bool is_json = rows->style == ROWS_JSON || rows->style == ROWS_JSON_LINES;
        AUTO_FREE char *line = is_json ? NULL : rows->on_one_line(point->path);
        if (line)
            (rows->style == ROWS_CSV ? escape_for_csv
                                     : escape_bytes_for_terminal)(&known->text, text_bytes(line));
        else
            escape_for_json(&known->text,
                            (struct bytes){(const uint8_t *)point->path, strlen(point->path)});
    }
    buffer_append(&rows->lines, known->text.items, known->text.count);
}

static void append_text_cells(struct counter_rows *rows, const struct counter_point *point)
{
    static const char padding[VALUE_WIDTH + 1] = "                ";
    struct short_text value =
        isnan(point->value) ? (struct short_text){"-"} : rounded_figure(point->value);
    buffer_append_text(&rows->lines, padding + minimum(strlen(value.text), (size_t)VALUE_WIDTH));
    buffer_append_text(&rows->lines, value.text);
    buffer_append_text(&rows->lines, "  ");
    append_path(rows, point);
}

static void append_row(struct counter_rows *rows, const struct counter_point *point)
{
    struct buffer *lines = &rows->lines;
    bool is_gap = isnan(point->value);
    if (rows->style == ROWS_JSON)
        buffer_append_text(lines, rows->count ? ",\n    " : "\n    ");
    buffer_append(lines, rows->opening.items, rows->opening.count);
    if (rows->style == ROWS_TEXT) {
        append_text_cells(rows, point);
    } else if (rows->style == ROWS_CSV) {
        append_path(rows, point);
        vector_push(lines, ',');
        buffer_append_text(lines, is_gap ? "" : exact_figure(point->value).text);
    } else {
        append_path(rows, point);
        buffer_append_text(lines, ", \"value\": ");
        buffer_append_text(lines, is_gap ? "null" : exact_figure(point->value).text);
        vector_push(lines, '}');
    }
    if (rows->style != ROWS_JSON)
        vector_push(lines, '\n');
    rows->count++;
}

void counter_rows_add(struct counter_rows *rows, const struct counter_frame *frame, size_t count)
{
    make_opening(rows, frame->time_ns);
    if (rows->escaped.count <= count)
        vector_slot(&rows->escaped, 2 * count);
    for (size_t i = 0; i < count; i++) {
        append_row(rows, &frame->points.items[i]);
        if (rows->lines.count >= BATCH_SIZE || i + 1 == count) {
            fwrite(rows->lines.items, 1, rows->lines.count, rows->out);
            rows->lines.count = 0;
        }
    }
}

void counter_rows_end(struct counter_rows *rows, const struct answer *answer)
{
    if (rows->style != ROWS_JSON)
        return;
    fputs(rows->count ? "\n  ]" : "]", rows->out);
    render_json_ending(answer, rows->out);
}
