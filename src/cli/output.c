#include "cli/output.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/numbers.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/output_workbook.h"
#include "cli/progress.h"
#include "cli/trace_opener.h"
#include "os/file.h"
#include "render/render.h"

static const char *const format_names[] = {[FORMAT_TEXT] = "text",
                                           [FORMAT_JSON] = "json",
                                           [FORMAT_CSV] = "csv",
                                           [FORMAT_XLSX] = "xlsx",
                                           [FORMAT_JSON_LINES] = "jsonl"};

struct error *option_format(const char *text, void *target)
{
    struct output *output = target;
    output->has_format = true;
    return parse_choice(text, format_names, ARRAY_COUNT(format_names), &output->format);
}

struct error *option_output_path(const char *text, void *target)
{
    struct output *output = target;
    const char *extension = strrchr(path_base_name(text), '.');
    if (extension && !output->has_format)
        error_destroy(
            parse_choice(extension + 1, format_names, ARRAY_COUNT(format_names), &output->format));
    return option_text(text, &output->path);
}

struct error *option_top(const char *text, void *target)
{
    struct output *output = target;
    output->has_top = true;
    return parse_count(text, &output->top);
}

void add_format_option(struct cli_options *options, struct output *output)
{
    add_options(options, {"format", 0, "FORMAT",
                          "text, json, jsonl, csv or xlsx; by default, as -o's name ends",
                          option_format, output});
}

void add_output_path_option(struct cli_options *options, struct output *output)
{
    add_options(options, {"output", 'o', "FILE", "Write to FILE instead of standard output",
                          option_output_path, output});
}

void add_top_option(struct cli_options *options, struct output *output)
{
    add_options(options,
                {"top", 0, "N", "Show only the first N rows; 0 shows all", option_top, output});
}

void add_output_options(struct cli_options *options, struct output *output)
{
    add_format_option(options, output);
    add_output_path_option(options, output);
    add_top_option(options, output);
}

void add_arguments_option(struct cli_options *options, struct output *output)
{
    add_options(options,
                {"with-arguments", 0, NULL,
                 "Put command lines in a page, export or workbook, not only programs' names",
                 option_flag, &output->with_arguments});
}

bool is_standard_output(const struct output *output)
{
    return !output->path || text_equal(output->path, "-");
}

bool output_is_terminal(const struct output *output)
{
    return is_standard_output(output) && isatty(STDOUT_FILENO);
}

struct error *output_check_spares_traces(const struct output *output)
{
    if (is_standard_output(output))
        return NULL;
    if (is_trace_file(output->path))
        return error_usage("-o %s would overwrite a trace with a result that is not one; name "
                           "another file",
                           output->path);
    if (text_ends_with(output->path, ".tide"))
        return error_usage("-o %s names a trace, but this command does not write one; name another "
                           "file, or make a trace with: kerntide record",
                           output->path);
    return NULL;
}

struct error *output_check(const struct output *output)
{
    TRY(output_check_spares_traces(output));
    return output->format == FORMAT_XLSX ? output_check_workbook(output) : NULL;
}

struct screen output_screen(const struct output *output)
{
    struct winsize size;
    if (!is_standard_output(output) || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
        return (struct screen){0};
    return (struct screen){size.ws_col, size.ws_row};
}

uint64_t output_row_limit(const struct output *output, uint64_t for_text)
{
    if (output->has_top)
        return output->top;
    return output->format == FORMAT_TEXT ? for_text : 0;
}

struct error *output_open(const struct output *output, FILE **ret)
{
    *ret = stdout;
    if (is_standard_output(output)) {
        progress_yield_to_output();
        return NULL;
    }
    TRY(output_check_spares_traces(output));
    AUTO_CLOSE int fd = -1;
    TRY(audience_check_output(&output->audience, output->path));
    TRY(output_open_in_place(output->path, output->audience.limit, &fd));
    *ret = fdopen(fd, "w");
    if (!*ret)
        return output_failure(output, errno);
    take_descriptor(&fd);
    return NULL;
}

struct error *output_failure(const struct output *output, int number)
{
    return error_advice(error_system(number, "cannot write %s",
                                     is_standard_output(output) ? "the output" : output->path),
                        "what was written is incomplete");
}

struct error *output_close(const struct output *output, FILE *file)
{
    progress_end();
    bool failed = ferror(file);
    failed |= (file == stdout ? fflush(file) : fclose(file)) != 0;
    // EPIPE only means that the reader, such as head, has seen enough.
    return !failed || errno == EPIPE ? NULL : output_failure(output, errno);
}

void output_warnings(const struct answer *answer)
{
    vector_for_each (warning, &answer->warnings)
        say_warning("%s", *warning);
}

void output_render(const struct output *output, const struct answer *answer, FILE *file)
{
    switch (output->format) {
    case FORMAT_TEXT:
        render_text(answer, output_screen(output).columns, file);
        break;
    case FORMAT_JSON:
        render_json(answer, file);
        break;
    case FORMAT_JSON_LINES:
        render_json_lines(answer, file);
        break;
    default:
        render_csv(answer, file);
        break;
    }
}

static struct error *write_answer(const struct output *output, const struct answer *answer)
{
    FILE *file;
    TRY(output_open(output, &file));
    output_render(output, answer, file);
    TRY(output_close(output, file));
    return answer_take_error(answer);
}

struct error *output_answer(const struct output *output, const struct answer *answer)
{
    TRY(output_check(output));
    struct error *err =
        (output->format == FORMAT_XLSX ? output_workbook : write_answer)(output, answer);
    output_warnings(answer);
    return err;
}

struct error *output_list(const struct output *output, struct answer *answer)
{
    table_truncate(answer->main_table, output_row_limit(output, 0));
    return output_answer(output, answer);
}
