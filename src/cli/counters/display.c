#include "cli/counters/display.h"

#include <sys/utsname.h>

#include "base/numbers.h"
#include "base/text.h"
#include "cli/counters/value_rows.h"
#include "cli/messages.h"
#include "cli/output_workbook.h"
#include "counters/path.h"
#include "render/counters/overview.h"
#include "render/escape.h"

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
    answer_deinit(&display->answer);
    pdh_log_deinit(&display->log);
    counter_summary_deinit(&display->summary);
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

// Redraws in place, so that the terminal keeps its earlier text and the last view.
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

static void say_warnings(struct display *display)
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

void display_end_frames(struct display *display)
{
    if (display->finish)
        take_pointer(display->finish)(display->source);
    say_warnings(display);
}

const struct counter_frame *display_next_frame(struct display *display)
{
    say_warnings(display);
    FILE *file = display->file;
    if (file && ((display->is_live && fflush(file) != 0) || ferror(file)))
        return NULL;
    const struct counter_frame *frame = display->next_frame(display->source);
    if (!frame)
        display_end_frames(display);
    return frame;
}

static void show_view(struct display *display)
{
    display->summary.scrolls = true;
    say_warnings(display);
    draw_view(display);
    for (const struct counter_frame *frame; (frame = display_next_frame(display));) {
        counter_summary_add(&display->summary, frame);
        draw_view(display);
    }
    fputs("\r\033[K", display->file); // The echo of Ctrl-C.
    display->drawn_lines = 0;
}

void display_expect(struct display *display, const struct counter_point *point)
{
    if (!display->request->pdh_separator)
        return;
    struct utsname system;
    bool is_local = display->is_live && uname(&system) == 0;
    AUTO_FREE char *path = counter_path_on_one_line(point->path);
    AUTO_FREE char *heading = is_local ? text_format("\\\\%s%s", system.nodename, path) : NULL;
    pdh_log_add_column(&display->log, point, heading ?: path);
}

static void show_log(struct display *display)
{
    struct pdh_log *log = &display->log;
    log->separator = display->request->pdh_separator;
    log->line_ending = display->file == stdout ? "\n" : "\r\n";
    log->epoch = display->epoch;
    log->out = display->file;
    const struct counter_frame *frame = display_next_frame(display);
    for (size_t i = 0; frame && i < frame->points.count; i++)
        display_expect(display, &frame->points.items[i]);
    pdh_log_begin(log);
    for (uint64_t left = display->request->output.top; frame;
         frame = --left ? display_next_frame(display) : NULL) {
        bool was_whole = !log->left_out.count;
        pdh_log_add(log, frame);
        if (was_whole && log->left_out.count)
            answer_warn(
                &display->answer,
                "%s is not logged, nor is any other counter that appears from now on, as the "
                "columns are fixed; kerntide counters --format csv follows them all",
                log->left_out.items[0]);
    }
}

static void summarise(struct display *display)
{
    const struct output *output = &display->request->output;
    for (const struct counter_frame *frame; (frame = display_next_frame(display));)
        counter_summary_add(&display->summary, frame);
    if (output->format != FORMAT_TEXT) {
        counter_summary_tabulate(&display->summary, &display->answer);
        table_truncate(display->answer.main_table, output->top);
        return;
    }
    AUTO_VECTOR struct buffer text = {0};
    size_t width = output_screen(output).columns;
    display->summary.epoch = display->epoch;
    put_headline(display, width, &text);
    render_counter_overview(&display->summary, width, output->top, &text);
    fputs(buffer_text(&text), display->file);
}

struct error *display_show(struct display *display)
{
    const struct display_request *request = display->request;
    const struct output *output = &request->output;
    struct answer *answer = &display->answer;
    if ((request->clock || request->pdh_separator) && display->epoch.kind == EPOCH_UNKNOWN)
        return error_failure("the trace does not say when it started; use a table's format, "
                             "without --clock");
    // A workbook's file is not touched until all of it is made.
    if (output->format != FORMAT_XLSX || request->pdh_separator)
        TRY(output_open(output, &display->file));
    bool is_watched = output->format == FORMAT_TEXT && output_is_terminal(output) &&
                      !request->rows && !request->clock &&
                      !text_equal(getenv("TERM") ?: "", "dumb");
    if (request->pdh_separator)
        show_log(display);
    else if (request->summary || (is_watched && !display->is_live))
        summarise(display);
    else if (is_watched)
        show_view(display);
    else
        answer_add_stream(answer, "counters", value_rows_create(display));
    if (display->file && answer->main_table) {
        answer->headlines.count = 0; // Rows of text are for scripts too.
        output_render(output, answer, display->file);
    }
    struct error *err = display->file ? output_close(output, take_pointer(display->file))
                                      : output_workbook(output, answer);
    display_end_frames(display);
    return err;
}
