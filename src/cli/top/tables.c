#include "cli/top/tables.h"

#include <ctype.h>
#include <poll.h>

#include "analysis/accounts.h"
#include "base/memory.h"
#include "cli/messages.h"
#include "cli/output_workbook.h"
#include "os/clock.h"

// These bound the memory of a run that goes on for days.
#define MAX_REMEMBERED_WARNINGS 1000
#define MAX_WARNINGS_IN_RESULT 1000

struct printer {
    struct sampler *sampler;
    const struct view *view;
    const struct output *output;
    uint64_t count, printed;
    bool has_ended;
    uint64_t end_ns;
    struct view_answer latest;
    struct string_pool said_warnings; // The warnings so far, without their figures.
    struct answer result;             // For formats other than text.
};

static void printer_deinit(struct printer *printer)
{
    answer_deinit(&printer->result);
    view_answer_deinit(&printer->latest);
    string_pool_deinit(&printer->said_warnings);
}

static bool is_new_warning(struct printer *printer, const char *warning)
{
    if (printer->said_warnings.texts.count >= MAX_REMEMBERED_WARNINGS) {
        string_pool_deinit(&printer->said_warnings);
        printer->said_warnings = (struct string_pool){0};
    }
    AUTO_VECTOR struct buffer words = {0};
    for (const char *next = warning; *next; next++)
        if (isalpha((unsigned char)*next))
            vector_push(&words, (uint8_t)*next);
    bool is_new = !string_pool_find(&printer->said_warnings, buffer_text(&words));
    string_pool_id(&printer->said_warnings, buffer_text(&words));
    return is_new;
}

// The end of a recording can fall just after an interval's.
static bool is_empty_remainder(const struct printer *printer)
{
    return printer->has_ended && printer->printed > 1 && printer->printed != printer->count &&
           !table_row_count(printer->latest.answer.main_table);
}

// A warning is not repeated for a change in its figures, unless the interval lost something.
static void say_warnings(struct printer *printer)
{
    struct accounts accounts = accounts_of(&printer->latest.selection);
    vector_for_each (warning, &printer->latest.answer.warnings) {
        if (!is_new_warning(printer, *warning) && !accounts.lost_samples && !accounts.lost_events)
            continue;
        say_warning("%s", *warning);
        size_t kept = printer->result.warnings.count;
        if (kept <= MAX_WARNINGS_IN_RESULT)
            answer_warn(&printer->result, "%s",
                        kept < MAX_WARNINGS_IN_RESULT ? *warning
                                                      : "later warnings went to standard error");
    }
}

static struct error *wait_for_interval(struct sampler *sampler)
{
    struct pollfd watched[] = {{sampler->socket, POLLIN}, {sampler->signals->fd, POLLIN}};
    for (uint64_t now_ns; (now_ns = clock_now_ns()) < cadence_next_ns(&sampler->cadence);) {
        struct timespec timeout = cadence_wait(&sampler->cadence, now_ns);
        ppoll(watched, ARRAY_COUNT(watched), &timeout, NULL);
        signals_read(sampler->signals);
        if (watched[0].revents || sampler->signals->stop_signal)
            break;
    }
    signals_read(sampler->signals);
    return poll(watched, 1, 0) > 0 ? sampler_notice_stop(sampler) : NULL;
}

static struct error *take_table(struct printer *printer)
{
    struct sampler *sampler = printer->sampler;
    view_answer_deinit(&printer->latest);
    TRY(wait_for_interval(sampler));
    printer->has_ended = ++printer->printed == printer->count || sampler->has_stopped ||
                         sampler->signals->stop_signal;
    CLEANUP(live_window_deinit) struct live_window window = LIVE_WINDOW_NONE;
    TRY(sampler_take_window(sampler, WINDOW_WITHOUT_GAP, &window));
    printer->end_ns = window.end_ns;
    return view_ask(printer->view, window.fd, output_row_limit(printer->output, DEFAULT_TEXT_ROWS),
                    NULL, &printer->latest);
}

static struct error *print_text(struct printer *printer, FILE *file)
{
    while (!printer->has_ended && !ferror(file)) {
        TRY(take_table(printer));
        if (is_empty_remainder(printer))
            break;
        if (printer->printed > 1)
            fputc('\n', file);
        output_render(printer->output, &printer->latest.answer, file);
        fflush(file);
        say_warnings(printer);
    }
    return NULL;
}

// The rows of every interval. The columns are `time`, and then those of the first table.
struct interval_rows {
    struct row_cursor rows;
    struct printer *printer;
    VECTOR(struct column) columns;
    size_t next_row; // An index into the latest table.
    bool has_paused;
};

static enum row_step next_row(struct row_cursor *rows)
{
    struct interval_rows *intervals = (struct interval_rows *)rows;
    struct printer *printer = intervals->printer;
    while (intervals->next_row == table_row_count(printer->latest.answer.main_table)) {
        if (printer->has_ended)
            return ROW_END;
        intervals->has_paused = !intervals->has_paused;
        if (intervals->has_paused)
            return ROW_PAUSE;
        rows->error = take_table(printer);
        if (rows->error || is_empty_remainder(printer))
            return ROW_END;
        say_warnings(printer);
        intervals->next_row = 0;
    }
    intervals->next_row++;
    return ROW_READY;
}

static struct cell cell_of_row(struct row_cursor *rows, size_t column)
{
    const struct interval_rows *intervals = (struct interval_rows *)rows;
    const struct table *table = intervals->printer->latest.answer.main_table;
    if (!column)
        return real_cell(seconds(intervals->printer->end_ns));
    int index = table_find_column(table, rows->columns[column].name);
    return index < 0 ? NULL_CELL : table_row(table, intervals->next_row - 1)[index];
}

static void destroy_rows(struct row_cursor *rows)
{
    vector_deinit(&((struct interval_rows *)rows)->columns);
    free(rows);
}

static struct error *start_rows(struct printer *printer)
{
    TRY(take_table(printer));
    say_warnings(printer);
    struct interval_rows *intervals = allocate(1, sizeof(*intervals));
    vector_push(&intervals->columns, {"time", COLUMN_SECONDS});
    vector_for_each (column, &printer->latest.answer.main_table->columns)
        vector_push(&intervals->columns, {arena_copy_text(&printer->result.arena, column->name),
                                          column->type, column->flags});
    intervals->printer = printer;
    intervals->rows = (struct row_cursor){intervals->columns.items, intervals->columns.count,
                                          next_row, cell_of_row, destroy_rows};
    answer_add_stream(&printer->result, "samples", &intervals->rows);
    return NULL;
}

static struct error *print_rows(struct printer *printer, FILE *file)
{
    TRY(start_rows(printer));
    output_render(printer->output, &printer->result, file);
    return answer_take_error(&printer->result);
}

struct error *print_tables(struct sampler *sampler, const struct view *view, uint64_t count,
                           const struct output *output)
{
    CLEANUP(printer_deinit) struct printer printer = {sampler, view, output, count};
    if (output->format == FORMAT_XLSX) {
        TRY(start_rows(&printer));
        return output_workbook(output, &printer.result);
    }
    FILE *file;
    TRY(output_open(output, &file));
    struct error *err = (output->format == FORMAT_TEXT ? print_text : print_rows)(&printer, file);
    struct error *closing = output_close(output, file);
    if (err)
        error_destroy(closing);
    return err ?: closing;
}
