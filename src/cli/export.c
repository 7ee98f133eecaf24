#include "analysis/accounts.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/whole_output.h"
#include "model/deep_stacks.h"
#include "render/folded.h"
#include "render/pprof.h"
#include "render/trace_event/trace_event.h"

// Past this many frames of deep stacks, recursion is folded. A slice takes far more room than a
// name.
#define MAX_DEEP_FRAMES 20000000
#define MAX_DEEP_SLICES 1000000

enum export_format {
    EXPORT_FOLDED,
    EXPORT_PPROF,
    EXPORT_TRACE_EVENT
};

static struct error *option_export_format(const char *text, void *target)
{
    static const char *const names[] = {
        [EXPORT_FOLDED] = "folded", [EXPORT_PPROF] = "pprof", [EXPORT_TRACE_EVENT] = "trace-event"};
    return parse_choice(text, names, ARRAY_COUNT(names), target);
}

static void write_folded(const struct selection *selection, const char *root, bool with_inlined,
                         FILE *out)
{
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    call_tree_init(&tree, selection, with_inlined ? TREE_WITH_INLINED : 0);
    const struct model_source *source =
        &selection->model->sources.items[selection_main_source(selection)];
    render_folded(&tree, root, selection->is_mixed ? NULL : source, out);
}

static void write_folded_by_source(const struct selection *selection, bool with_inlined, FILE *out)
{
    const struct model *model = selection->model;
    for (uint32_t id = 1; id < model->sources.count; id++) {
        CLEANUP(selection_deinit) struct selection part;
        selection_init_of_source(&part, selection, id);
        AUTO_FREE char *root = text_format("[%s]", model->sources.items[id].name);
        write_folded(&part, root, with_inlined, out);
    }
}

// These formats spell out each stack, and a timeline may do so for each sample.
static bool is_too_large(const struct selection *selection, enum export_format format)
{
    const struct model *model = selection->model;
    if (!model->depths.count)
        return false;
    AUTO_FREE bool *is_counted = allocate(model->stacks.count, sizeof(*is_counted));
    uint64_t frames = 0;
    vector_for_each (sample, &selection->samples) {
        uint32_t stack = model->samples.stack[*sample];
        const struct stack_depth *deep = model_deep_stack(model, stack);
        frames += deep && !is_counted[stack] ? deep->frames : 0;
        is_counted[stack] = format != EXPORT_TRACE_EVENT;
    }
    return frames > (format == EXPORT_TRACE_EVENT ? MAX_DEEP_SLICES : MAX_DEEP_FRAMES);
}

struct export_request {
    const struct input *input;
    enum export_format format;
    bool with_inlined, side_by_side;
};

static struct error *write_export(const void *context, FILE *file)
{
    const struct export_request *request = context;
    const struct selection *selection = &request->input->selection;
    if (request->format == EXPORT_TRACE_EVENT)
        render_trace_event(selection, request->with_inlined, file);
    else if (request->format == EXPORT_PPROF)
        render_pprof(selection, request->with_inlined, file);
    else if (request->side_by_side)
        write_folded_by_source(selection, request->with_inlined, file);
    else
        write_folded(selection, NULL, request->with_inlined, file);
    return NULL;
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(input_deinit) struct input input = {0};
    struct output output = {.is_page_or_export = true};
    unsigned format = EXPORT_FOLDED;
    bool no_inline = false, side_by_side = false, whole_stacks = false;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options,
                {"format", 0, "FORMAT", "folded (the default), pprof or trace-event",
                 option_export_format, &format},
                {"output", 'o', "FILE", "Write to FILE instead of standard output", option_text,
                 &output.path},
                {"side-by-side", 0, NULL,
                 "Start each folded stack with its source, as the other formats keep them apart",
                 option_flag, &side_by_side},
                {"no-inline", 0, NULL, "Leave inlined calls out", option_flag, &no_inline},
                {"whole-stacks", 0, NULL, "Never fold deep recursion, however large the output",
                 option_flag, &whole_stacks});
    add_input_options(&options, &input, &output);
    struct operands operands;
    TRY(parse_options(&export_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    if (format == EXPORT_PPROF && output_is_terminal(&output))
        return error_usage(
            "pprof is binary, and cannot be shown on a terminal; name a file with -o FILE.pb.gz");
    TRY(input_open(&input, operands, &output));

    CLEANUP(answer_deinit) struct answer answer = {0};
    (format == EXPORT_TRACE_EVENT ? add_warnings_with_events : add_warnings)(&input.selection,
                                                                             input.path, &answer);
    if (format == EXPORT_FOLDED && input.selection.is_mixed && !side_by_side)
        answer_warn(&answer,
                    "samples of several sources are counted alike here; give --side-by-side, or "
                    "choose one as in --source %s",
                    input.model->sources.items[selection_main_source(&input.selection)].name);
    if (format == EXPORT_TRACE_EVENT && !input.selection.is_time)
        answer_warn(
            &answer,
            "samples that are not a timer's have no length, so their slices are drawn up to "
            "1 ms a sample; each slice's arguments have its true value");
    if (whole_stacks) {
        model_forget_depths(input.model);
    } else if (is_too_large(&input.selection, format)) {
        model_fold_recursion(input.model);
        answer_warn(&answer, "there are so many deep stacks that their recursion is folded, which "
                             "keeps each function's time; --whole-stacks writes every frame");
    }
    TRY(output_whole(&output, write_export,
                     &(struct export_request){&input, format, !no_inline, side_by_side}));
    output_warnings(&answer);
    return NULL;
}

const struct cli_command export_command = {
    .name = "export",
    .summary = "Write a trace's stacks for other tools",
    .usage = "[TRACE] --format folded|pprof|trace-event [OPTIONS]",
    .description =
        "folded is for flame graph tools; pprof for go tool pprof, Pyroscope and Parca;\n"
        "and trace-event for Perfetto, Chrome and speedscope. Only that has events and\n"
        "activities. A stack that was not unwound to its root starts with [truncated].",
    .examples = "  kerntide export --format folded | flamegraph.pl > flame.svg\n"
                "  kerntide export --format pprof -o cpu.pb.gz\n"
                "  kerntide export --format trace-event -o timeline.json\n",
    .run = run,
};
