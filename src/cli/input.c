#include "cli/input.h"

#include <sys/stat.h>

#include "analysis/withhold/withhold.h"
#include "base/shell_word.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/session_label.h"

void input_deinit(struct input *input)
{
    selection_deinit(&input->selection);
    model_destroyp(&input->model);
    filter_deinit(&input->filter);
    trace_opener_deinit(&input->opener);
}

void add_linux_symbol_options(struct cli_options *options, struct symbol_options *symbols)
{
    add_options(options,
                {"symbols", 0, "DIR", "Look for binaries, debug files and perf maps under DIR too",
                 option_text_list, &symbols->directories},
                {"debuginfod", 0, NULL, "Download debug files from $DEBUGINFOD_URLS", option_flag,
                 &symbols->use_debuginfod});
}

void add_symbol_options(struct cli_options *options, struct symbol_options *symbols)
{
    add_linux_symbol_options(options, symbols);
    add_options(options,
                {"symbol-server", 0, "URL", "Download a Windows trace's PDB files from URL",
                 option_text_list, &symbols->servers});
}

void add_opener_options(struct cli_options *options, struct trace_opener *opener)
{
    add_symbol_options(options, &opener->symbols);
    add_options(options,
                {"manifest", 0, "FILE", "Decode an .etl's events with this provider's manifest",
                 option_text_list, &opener->manifests});
}

static struct error *one_too_many(const char *path)
{
    return error_usage("'%s' is one trace too many; name just one", path);
}

static struct error *option_input(const char *text, void *target)
{
    struct input *input = target;
    if (input->path && session_in_label(input->path))
        return one_too_many(text);
    input->path = text;
    return NULL;
}

struct error *option_input_session(const char *text, void *target)
{
    struct input *input = target;
    return input->path ? one_too_many(text)
                       : make_session_label(text, &input->opener.arena, &input->path);
}

void add_input_options(struct cli_options *options, struct input *input, struct output *output)
{
    add_options(options, {"input", 'i', "FILE", "The trace, as for perf", option_input, input});
    add_session_option(options, option_input_session, input);
    input->opener.filter = &input->filter;
    add_filter_options(options, &input->filter);
    add_arguments_option(options, output);
    add_opener_options(options, &input->opener);
}

void add_thread_input_options(struct cli_options *options, struct input *input,
                              struct output *output)
{
    add_input_options(options, input, output);
    vector_retain(option, options, !text_is_among(option->name, "cpu mode source"));
}

struct error *choose_trace(struct operands operands, const char **path)
{
    if (operands.count + (*path != NULL) > 1)
        return one_too_many(operands.items[operands.count - 1]);
    *path = operands.count ? operands.items[0] : *path ?: DEFAULT_TRACE;
    return NULL;
}

struct error *check_filter(const struct filter *filter)
{
    if (filter->has_to && !filter->from_counts_back && !filter->to_counts_back &&
        filter->to_ns <= filter->from_ns)
        return error_usage("--to is not after --from; both count from the start of the trace");
    return NULL;
}

struct error *check_selected_time(const struct selection *selection, const char *path)
{
    uint64_t duration_ns = selection->model->duration_ns;
    if (selection->from_ns > duration_ns)
        return error_failure("%s lasts only %s; give an earlier --from", path,
                             format_duration(duration_ns).text);
    if (selection->from_ns >= selection->to_ns && selection->model->extract.narrows)
        return error_failure("%s is an extract of other times: %s; choose among those", path,
                             selection->model->extract.filter);
    return NULL;
}

struct error *check_not_overwritten(const char *input, const char *output)
{
    struct stat in, out;
    if (output && !text_equal(output, "-") &&
        (text_equal(input, output) || (stat(input, &in) == 0 && stat(output, &out) == 0 &&
                                       in.st_dev == out.st_dev && in.st_ino == out.st_ino)))
        return error_usage("-o %s would overwrite the trace; name another file", output);
    return NULL;
}

struct error *output_add_input(struct output *output, const char *path)
{
    audience_add_input(&output->audience, path);
    return check_not_overwritten(path, output->path);
}

void output_withhold(const struct output *output, struct model *model,
                     const struct selection *selection)
{
    if (output_is_for_sending(output))
        withhold_from_model(model, selection, output->with_arguments);
}

struct error *input_open(struct input *input, struct operands operands, struct output *output)
{
    TRY(choose_trace(operands, &input->path));
    TRY(check_filter(&input->filter));
    TRY(output_add_input(output, input->path));
    TRY(output_check(output));
    TRY(trace_opener_start(&input->opener));

    struct trace_reader *reader;
    TRY(trace_opener_open(&input->opener, input->path, &reader));
    input->model = model_create(reader, MODEL_WHOLE & ~input->unneeded_parts);
    TRY(selection_init(&input->selection, input->model, &input->filter));
    output_withhold(output, input->model, &input->selection);
    return NULL;
}

char *trace_operand(const char *path)
{
    if (text_equal(path, DEFAULT_TRACE))
        return text_copy("");
    if (session_in_label(path))
        return text_format(" --session %s", session_in_label(path));
    AUTO_FREE char *word = shell_word(path);
    return text_format(" %s", word);
}

static char *describe_viewer(const struct input *input, const char *more)
{
    AUTO_FREE char *operand = trace_operand(input->path);
    return text_format("next: kerntide view%s, for %s", operand, more);
}

size_t input_hint_width(const struct input *input, const char *more)
{
    AUTO_FREE char *hint = describe_viewer(input, more);
    return strlen("kerntide: ") + strlen(hint);
}

struct error *input_show(const struct input *input, const struct output *output,
                         const struct answer *answer, const char *more)
{
    TRY(output_answer(output, answer));
    if (output->format == FORMAT_TEXT && output_is_terminal(output)) {
        AUTO_FREE char *hint = describe_viewer(input, more);
        say("%s", hint);
    }
    return NULL;
}
