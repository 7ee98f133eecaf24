#include "annotate/annotate.h"
#include "analysis/accounts.h"
#include "cli/input.h"
#include "cli/trace_origin.h"

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(input_deinit) struct input input = {0};
    struct output output = {0};
    AUTO_VECTOR struct text_vector source_directories = {0};
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options,
                {"module", 0, "MODULE", "The module that FUNCTION is in, if several have one",
                 option_text_list, &input.filter.modules},
                {"source-dir", 0, "DIR", "Look for source files under DIR first", option_text_list,
                 &source_directories});
    add_input_options(&options, &input, &output);
    input.opener.is_about_samples = true;
    add_output_options(&options, &output);
    struct operands operands;
    TRY(parse_options(&annotate_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    if (!operands.count)
        return error_usage("name the function to annotate; kerntide report lists the hot ones");
    TRY(input_open(&input, (struct operands){operands.items + 1, operands.count - 1}, &output));

    CLEANUP(answer_deinit) struct answer answer = {0};
    add_summary(&input.selection, &answer)->hidden = true;
    add_warnings(&input.selection, input.path, &answer);
    add_mixed_sources_warning(&input.selection, output.format == FORMAT_TEXT, &answer);
    struct annotate_request request = {
        operands.items[0],
        {source_directories, input.opener.search,
         trace_origin(input.path, input.model) == ORIGIN_OWN_RECORDING}};
    TRY(annotate_function(&input.selection, &request, &answer));
    return output_list(&output, &answer);
}

const struct cli_command annotate_command = {
    .name = "annotate",
    .summary = "Show a function's samples by instruction, beside its source",
    .usage = "FUNCTION [TRACE] [OPTIONS]",
    .description =
        "Disassembles FUNCTION, with each source's samples on each instruction, and the\n"
        "line that it came from. A timer fires after a slow instruction has finished,\n"
        "so the cost usually belongs to the one above the samples.",
    .examples = "  kerntide annotate parse_line\n"
                "  kerntide annotate 'Tree::insert' run.tide --source-dir ~/src/app\n",
    .run = run,
};
