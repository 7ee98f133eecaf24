#include "cli/counters/display.h"

#include <errno.h>
#include <sys/utsname.h>

#include "base/numbers.h"
#include "cli/messages.h"
#include "cli/output_workbook.h"
#include "counters/path.h"
#include "render/counters/figures.h"
#include "render/counters/overview.h"
#include "render/escape.h"
#include "render/render.h"
#include "table/row_spool.h"

// The headline, the headings, the count of what is not shown, and the cursor's line.
#define VIEW_MARGIN 4
#define USUAL_SCREEN ((struct screen){80, 24})

struct error *display_request_check(const struct display_request *request)
{
    if (request->summary && (request->rows || request->pdh_separator || request->clock))
        return error_usage("--summary has a row for each counter, not for each value; leave out %s",
                           request->rows    ? "--rows"
                           : request->clock ? "--clock"
                                            : "the PDH format");
    return request->pdh_separator ? NULL : output_check(&request->output);
}

void display_deinit(struct display *display)
{
    if (display->file && display->file != stdout)
        fclose(display->file);
    answer_deinit(&display->answer);
    counter_rows_deinit(&display->rows);
    pdh_log_deinit(&display->log);
    counter_summary_deinit(&display->summary);
}

static void choose_kind(struct display *display)
{
    const struct display_request *request = display->request;
    bool is_watched = request->output.format == FORMAT_TEXT &&
                      output_is_terminal(&request->output) && !request->rows && !request->clock &&
                      !text_equal(getenv("TERM") ?: "", "dumb");
    if (request->pdh_separator)
        display->kind = DISPLAY_PDH;
    else if (request->summary || (is_watched && !display->is_live))
        display->kind = DISPLAY_SUMMARY;
    else if (is_watched)
        display->kind = DISPLAY_VIEW;
    else
        display->kind = request->output.format == FORMAT_XLSX ? DISPLAY_WORKBOOK : DISPLAY_ROWS;
}

static void start_workbook(struct display *display)
{
    struct table *table = answer_add_table(&display->answer, "counters");
    table->spool = row_spool_create();
    if (display->request->clock)
        table_add_column(table, "clock", COLUMN_TEXT, 0);
    table_add_column(table, "time", COLUMN_NUMBER, 0);
    table_add_column(table, "path", COLUMN_TEXT, 0);
    table_add_column(table, "value", COLUMN_NUMBER, 0);
}

// False if writing has failed.
static bool flush(struct display *display)
{
    if (!display->file)
        return display->kind != DISPLAY_WORKBOOK ||
               !row_spool_has_failed(display->answer.main_table->spool);
    if ((display->is_live && fflush(display->file) != 0) || ferror(display->file))
        display->failure = display->failure ?: errno;
    return !display->failure;
}

static void put_headline(const struct display *display, size_t width, struct buffer *out)
{
    const struct counter_summary *summary = &display->summary;
    AUTO_VECTOR struct buffer line = {0};
    buffer_printf(&line, "%s reading%s", format_count(summary->frames).text,
                  plural(summary->frames));
    if (summary->frames)
        buffer_printf(&line, ", from %.1f to %.1f s", seconds(summary->first_ns),
                      seconds(summary->last_ns));
    vector_for_each (headline, &display->answer.headlines) {
        buffer_append_text(&line, "; ");
        escape_for_terminal(&line, *headline);
    }
    const char *text = buffer_text(&line);
    buffer_printf(out, "%.*s\n", (int)display_prefix(text, width ?: SIZE_MAX), text);
}

// Leaves the cursor at the view's first line.
static void rewind_view(struct display *display)
{
    if (display->drawn_lines)
        fprintf(display->file, "\r\033[%zuA", display->drawn_lines);
    display->drawn_lines = 0;
}

// In place, so that what was on the terminal stays, and so does the last view.
static void draw_view(struct display *display)
{
    const struct output *output = &display->request->output;
    struct screen screen = output_screen(output);
    screen = screen.columns && screen.rows ? screen : USUAL_SCREEN;
    size_t room = screen.rows > VIEW_MARGIN ? screen.rows - VIEW_MARGIN : 1;
    // Erasing from the last column would take its character too.
    size_t width = maximum(screen.columns - 1, (size_t)1);
    AUTO_VECTOR struct buffer view = {0}, erasing = {0};
    put_headline(display, width, &view);
    render_counter_overview(&display->summary, width, minimum(output->top ?: room, room), &view);
    rewind_view(display);
    char *rest = buffer_text(&view);
    for (const char *line; (line = strsep(&rest, "\n")) && rest; display->drawn_lines++)
        buffer_printf(&erasing, "%s\033[K\n", line);
    fprintf(display->file, "%s\033[J", buffer_text(&erasing));
}

struct error *display_open(struct display *display)
{
    static const enum row_style styles[] = {[FORMAT_TEXT] = ROWS_TEXT,
                                            [FORMAT_CSV] = ROWS_CSV,
                                            [FORMAT_JSON] = ROWS_JSON,
                                            [FORMAT_JSON_LINES] = ROWS_JSON_LINES};
    const struct display_request *request = display->request;
    if ((request->clock || request->pdh_separator) && display->epoch.kind == EPOCH_UNKNOWN)
        return error_failure("the trace does not say when it started; use a table's format, "
                             "without --clock");
    // A workbook's file is not touched until all of it is made.
    if (request->output.format != FORMAT_XLSX || request->pdh_separator)
        TRY(output_open(&request->output, &display->file));
    choose_kind(display);
    if (display->kind == DISPLAY_ROWS) {
        display->rows = (struct counter_rows){styles[request->output.format],
                                              request->clock ? &display->epoch : NULL,
                                              display->file, counter_path_on_one_line};
        counter_rows_begin(&display->rows);
    } else if (display->kind == DISPLAY_PDH) {
        display->log =
            (struct pdh_log){request->pdh_separator, display->file == stdout ? "\n" : "\r\n",
                             display->epoch, display->file};
    } else if (display->kind == DISPLAY_WORKBOOK) {
        start_workbook(display);
    }
    display->summary.scrolls = display->kind == DISPLAY_VIEW;
    display_say_warnings(display);
    if (display->kind == DISPLAY_VIEW)
        draw_view(display);
    flush(display);
    return NULL;
}

void display_expect(struct display *display, const struct counter_point *point)
{
    if (display->kind != DISPLAY_PDH)
        return;
    struct utsname system;
    bool is_local = display->is_live && uname(&system) == 0;
    AUTO_FREE char *path = counter_path_on_one_line(point->path);
    AUTO_FREE char *heading = is_local ? text_format("\\\\%s%s", system.nodename, path) : NULL;
    pdh_log_add_column(&display->log, point, heading ?: path);
}

static void begin_log(struct display *display, const struct counter_frame *first)
{
    if (display->has_columns)
        return;
    vector_for_each (point, &first->points)
        display_expect(display, point);
    pdh_log_begin(&display->log);
    display->has_columns = true;
}

static void add_to_log(struct display *display, const struct counter_frame *frame)
{
    begin_log(display, frame);
    bool was_whole = !display->log.left_out.count;
    pdh_log_add(&display->log, frame);
    if (was_whole && display->log.left_out.count)
        answer_warn(&display->answer,
                    "%s is not logged, nor is any other counter that appears from now on, as the "
                    "columns are fixed; kerntide counters --format csv follows them all",
                    display->log.left_out.items[0]);
}

static void add_to_workbook(struct display *display, const struct counter_frame *frame,
                            size_t count)
{
    struct table *table = display->answer.main_table;
    struct short_text clock = display->request->clock ? clock_text(display->epoch, frame->time_ns)
                                                      : (struct short_text){0};
    for (const struct counter_point *point = frame->points.items; count--; point++) {
        if (display->request->clock)
            table_put_text(table, clock.text);
        table_put_real(table, round(seconds(frame->time_ns) * 1e6) / 1e6);
        AUTO_FREE char *path = counter_path_on_one_line(point->path);
        table_put_text(table, path);
        table_put_real_if(table, !isnan(point->value), point->value);
        table_spool_rows(table);
    }
}

void display_say_warnings(struct display *display)
{
    const struct text_vector *warnings = &display->answer.warnings;
    if (display->said_warnings == warnings->count)
        return;
    bool was_drawn = display->drawn_lines;
    if (was_drawn) {
        rewind_view(display);
        fputs("\033[J", display->file);
    }
    while (display->said_warnings < warnings->count)
        say_warning("%s", warnings->items[display->said_warnings++]);
    if (was_drawn)
        draw_view(display);
}

bool display_add(struct display *display, const struct counter_frame *frame)
{
    bool summarises = display->kind == DISPLAY_SUMMARY || display->kind == DISPLAY_VIEW;
    uint64_t limit = summarises ? UINT64_MAX : display->request->output.top ?: UINT64_MAX;
    size_t count =
        display->kind == DISPLAY_PDH ? 1 : minimum(frame->points.count, limit - display->row_count);
    display->row_count += count;
    if (summarises)
        counter_summary_add(&display->summary, frame);
    if (display->kind == DISPLAY_ROWS)
        counter_rows_add(&display->rows, frame, count);
    else if (display->kind == DISPLAY_PDH)
        add_to_log(display, frame);
    else if (display->kind == DISPLAY_WORKBOOK)
        add_to_workbook(display, frame, count);
    else if (display->kind == DISPLAY_VIEW)
        draw_view(display);
    bool is_written = flush(display);
    display_say_warnings(display);
    return is_written && display->row_count < limit;
}

static void write_summary(struct display *display)
{
    const struct output *output = &display->request->output;
    struct answer *answer = &display->answer;
    if (output->format == FORMAT_TEXT) {
        AUTO_VECTOR struct buffer text = {0};
        size_t width = output_screen(output).columns;
        put_headline(display, width, &text);
        render_counter_overview(&display->summary, width, output->top, &text);
        fputs(buffer_text(&text), display->file);
        return;
    }
    counter_summary_tabulate(&display->summary, answer);
    table_truncate(answer->main_table, output->top);
    if (output->format == FORMAT_XLSX)
        return;
    (output->format == FORMAT_JSON  ? render_json
     : output->format == FORMAT_CSV ? render_csv
                                    : render_json_lines)(answer, display->file);
}

struct error *display_close(struct display *display)
{
    const struct output *output = &display->request->output;
    if (display->kind == DISPLAY_ROWS)
        counter_rows_end(&display->rows, &display->answer);
    else if (display->kind == DISPLAY_PDH)
        begin_log(display, &(struct counter_frame){0});
    else if (display->kind == DISPLAY_SUMMARY)
        write_summary(display);
    else if (display->kind == DISPLAY_VIEW)
        fputs("\r\033[K", display->file); // The echo of Ctrl-C.
    flush(display);
    display_say_warnings(display);
    if (!display->file)
        return output_workbook(output, &display->answer);
    if (display->failure)
        return display->failure == EPIPE ? NULL : output_failure(output, display->failure);
    return output_close(output, take_pointer(display->file));
}
