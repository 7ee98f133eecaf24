// Shows the counters of a trace, or of a log from Windows.
#include "analysis/counters/replay.h"

#include "analysis/absence.h"
#include "analysis/accounts.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/counters/modes.h"
#include "cli/input.h"
#include "counters/path.h"
#include "counters/query.h"
#include "render/counters/figures.h"

struct source {
    struct model *model;
    struct selection selection;
    VECTOR(struct counter_path) paths; // For each id; zeroed if it does not parse.
    bool *wanted;
};

static void source_deinit(struct source *source)
{
    vector_for_each (path, &source->paths)
        counter_path_deinit(path);
    vector_deinit(&source->paths);
    free(source->wanted);
    selection_deinit(&source->selection);
    model_destroyp(&source->model);
}

static struct error *explain_mismatch(const struct source *source, const struct counter_path *path,
                                      const char *input)
{
    AUTO_VECTOR VECTOR(struct counter_name) names = {0};
    vector_for_each (known, &source->paths)
        if (known->text)
            vector_push(&names, known->name);
    AUTO_FREE char *place = text_format("in %s", input);
    return counter_path_explain(path, names.items, names.count, place);
}

static struct error *select_path(struct source *source, const char *text, const char *input)
{
    CLEANUP(counter_path_deinit) struct counter_path path = {0};
    TRY(counter_path_parse(text, &path));
    bool found = false;
    for (size_t id = 1; id < source->paths.count; id++) {
        const struct counter_path *known = &source->paths.items[id];
        if (known->text && counter_path_matches(&path, &known->name))
            found = source->wanted[id] = true;
    }
    return found ? NULL : explain_mismatch(source, &path, input);
}

// An instance is named for its process, or as PROCESS/THREAD.
static bool is_of_selected_task(const struct selection *selection, const struct counter_path *path)
{
    AUTO_FREE char *process = text_copy(path->name.instance ?: "");
    char *thread = process;
    strsep(&thread, "/");
    return selection_has_names(selection,
                               (struct thread_names){.process = process, .thread = thread ?: ""});
}

static struct error *load(const struct counters_request *request, struct source *source)
{
    TRY(check_filter(&request->filter));
    struct trace_reader *reader;
    TRY(open_trace_or_log(request->input, &request->spelling, &request->filter, &reader));
    const struct model *model = source->model = model_create(reader, MODEL_WHOLE);
    TRY(selection_init(&source->selection, source->model, &request->filter));
    source->wanted = allocate(model->counters.count + 1, sizeof(bool));
    for (size_t id = 1; id < model->counters.count; id++) {
        struct counter_path path = {0};
        struct error *err = counter_path_parse(model->counters.items[id], &path);
        *vector_slot(&source->paths, id) = err ? (struct counter_path){0} : path;
        error_destroy(err);
        source->wanted[id] = !request->list.paths.count;
    }
    if (!model->counter_value_count)
        return absence_error(model, request->input, "counters",
                             "record some with: kerntide record --counter "
                             "'\\Processor(_Total)\\% Processor Time' -- COMMAND");
    vector_for_each (text, &request->list.paths)
        TRY(select_path(source, *text, request->input));
    bool has_any = false;
    for (size_t id = 1; id < model->counters.count; id++) {
        source->wanted[id] &= is_of_selected_task(&source->selection, &source->paths.items[id]);
        has_any |= source->wanted[id];
    }
    if (!has_any)
        return error_failure("no counter in %s is of such a process or thread; kerntide counters "
                             "--list --input shows their paths",
                             request->input);
    output_withhold(&request->display.output, source->model, &source->selection);
    for (size_t id = 1; id < model->counters.count; id++)
        source->wanted[id] &= model->counters.items[id] != NULL;
    return NULL;
}

static void describe(const struct counters_request *request, const struct model *model,
                     struct display *display)
{
    struct answer *answer = &display->answer;
    const char *target = model_property(model, "target") ?: request->input;
    if (display->epoch.kind == EPOCH_UNKNOWN)
        answer_headline(answer, "%s", target);
    else
        answer_headline(answer, "time 0 is %s; %s", clock_text(display->epoch, 0).text, target);
    add_trace_warnings(model, answer);
    uint64_t step_ns = request->interval_ns ? counters_usual_step_ns(model) : 0;
    if (request->interval_ns < step_ns - step_ns / 10)
        answer_warn(answer, "the readings are %s apart, and a shorter --interval makes up no more",
                    format_duration(step_ns).text);
}

struct frames {
    struct counter_replay *replay;
    const struct counter_frame *first; // NULL once the frame has been taken.
    uint64_t left;
};

static const struct counter_frame *next_frame(void *source)
{
    struct frames *frames = source;
    return frames->left-- ? take_pointer(frames->first) ?: counter_replay_next(frames->replay)
                          : NULL;
}

struct error *replay_counters(const struct counters_request *request)
{
    CLEANUP(source_deinit) struct source source = {0};
    TRY(load(request, &source));
    const struct model *model = source.model;
    CLEANUP(counter_replay_deinit)
    struct counter_replay replay = {&source.selection, source.wanted, request->interval_ns};
    struct frames frames = {&replay, counter_replay_next(&replay), request->count ?: UINT64_MAX};
    CLEANUP(display_deinit)
    struct display display = {&request->display, false, &frames, next_frame,
                              .epoch = counters_epoch(model)};
    describe(request, model, &display);
    if (!frames.first)
        answer_warn(&display.answer,
                    "no reading passes --from, --to and --within; they are from %.3f to %.3f s",
                    seconds(model->counter_times.items[0]),
                    seconds(*vector_last(&model->counter_times)));
    for (uint32_t id = 1; id < model->counters.count; id++)
        if (source.wanted[id])
            display_expect(&display, &(struct counter_point){model->counters.items[id], .id = id});
    return display_show(&display);
}

struct error *list_replayed_counters(const struct counters_request *request)
{
    CLEANUP(source_deinit) struct source source = {0};
    CLEANUP(answer_deinit) struct answer answer = {0};
    TRY(load(request, &source));
    add_trace_warnings(source.model, &answer);
    struct table *table = answer_add_table(&answer, "paths");
    counter_put_path(table_blank_row(table), NULL);
    for (size_t id = 1; id < source.model->counters.count; id++)
        if (source.wanted[id])
            counter_put_path(table, source.model->counters.items[id]);
    table_truncate(table, output_row_limit(&request->display.output, 0));
    return output_answer(&request->display.output, &answer);
}
