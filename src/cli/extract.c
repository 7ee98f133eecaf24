#include "extract/extract.h"

#include <unistd.h>

#include "analysis/accounts.h"
#include "base/shell_word.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "trace_file/output_file.h"

static struct error *check_destination(const char *input, const struct output *output)
{
    if (!output->path)
        return error_usage("the extract needs a name; give one with -o FILE.tide");
    if (output_is_terminal(output))
        return error_usage(
            "a trace is binary, and cannot be shown on a terminal; name a file with -o FILE.tide");
    AUTO_FREE char *older = text_format("%s.old", output->path);
    struct error *err = check_not_overwritten(input, older);
    if (!err)
        return check_not_overwritten(input, output->path);
    error_destroy(err);
    return error_usage("-o %s would keep its older file as %s, which is the trace to be read; name "
                       "another file",
                       output->path, older);
}

static void say_what_it_holds(const char *path, struct extract_totals totals, uint64_t size)
{
    AUTO_FREE char *word = shell_word(path);
    say("wrote %s: %s sample%s and %s event%s, %s; next: kerntide view %s", path,
        format_count(totals.samples).text, plural(totals.samples), format_count(totals.events).text,
        plural(totals.events), format_size(size).text, word);
}

static struct error *write_extract(struct input *input, const struct output *output)
{
    bool has_name = !is_standard_output(output);
    CLEANUP(output_file_deinit) struct output_file file = OUTPUT_FILE_NONE;
    if (has_name)
        TRY(output_file_init(&file, output->path));
    CLEANUP(trace_writer_destroyp) struct trace_writer *writer = NULL;
    TRY(trace_writer_create(has_name ? file.fd : STDOUT_FILENO, 0, &writer));
    CLEANUP(answer_deinit) struct answer answer = {0};
    size_t remarks = input->model->remarks.count;
    // Copy the remarks before they are cut to what the extract may say.
    vector_for_each (remark, &input->model->remarks)
        answer_warn(&answer, "%s", *remark);
    struct extract_totals totals = extract_write(
        input->model, &input->selection, output->with_arguments ? EXTRACT_ARGUMENTS : 0, writer);
    if (trace_writer_failure(writer))
        return error_advice(
            error_system(trace_writer_failure(writer), "cannot write %s", output->path),
            "make room, or name another file with -o");
    if (has_name)
        TRY(output_file_publish(&file));

    while (remarks--)
        vector_take_first(&input->model->remarks);
    add_ending_warnings(input->model, &answer);
    if (!totals.rows && input->selection.narrows)
        answer_warn(&answer, "nothing passes the filters; kerntide report --by process,thread and "
                             "kerntide events --summary show what the trace holds");
    output_warnings(&answer);
    if (file.is_published)
        say_what_it_holds(output->path, totals, trace_writer_size(writer));
    return NULL;
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(input_deinit) struct input input = {.unneeded_parts = ~EXTRACTED_PARTS};
    struct output output = {0};
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options, {"output", 'o', "FILE", "The new trace; an older one is kept as FILE.old",
                           option_text, &output.path});
    add_input_options(&options, &input, &output);
    struct operands operands;
    TRY(parse_options(&extract_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    TRY(choose_trace(operands, &input.path));
    TRY(check_destination(input.path, &output));
    // The rules for a trace's file are not those for a result's.
    TRY(input_open(&input, (struct operands){0}, &(struct output){0}));
    TRY(check_selected_time(&input.selection, input.path));
    return write_extract(&input, &output);
}

const struct cli_command extract_command = {
    .name = "extract",
    .summary = "Write a part of a trace as a trace of its own",
    .usage = "[TRACE] [FILTERS] -o FILE",
    .description =
        "Every command gives the same figures for the extract as for the whole trace with\n"
        "these filters, and times stay as they are. The extract has nothing that the filters\n"
        "leave out, and names the command without its arguments, so it can be passed on.",
    .examples = "  kerntide extract --from 2s --to 5s -o spike.tide\n"
                "  kerntide extract system.tide --pid 4242 -o server.tide\n",
    .run = run,
};
