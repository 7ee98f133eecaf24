#include "cli/top/view.h"

#include <strings.h>

#include "analysis/accounts.h"
#include "analysis/call_table.h"
#include "analysis/group.h"
#include "annotate/annotate.h"
#include "base/text.h"
#include "select/lookup.h"
#include "select/weighted_stacks.h"
#include "trace_file/input_file.h"

// The trace's name in the commands that warnings suggest. Such a command needs a saved window.
#define TRACE_IN_ADVICE "SAVED.tide"
// The smallest caller that is shown, as a fraction of the function's own share.
#define MIN_CALLER_FRACTION 0.01

void view_answer_deinit(struct view_answer *result)
{
    answer_deinit(&result->answer);
    selection_deinit(&result->selection);
    model_destroyp(&result->model);
    filter_deinit(&result->filter);
    *result = (struct view_answer){0};
}

bool is_blocked_source(const char *source)
{
    return source && strcasecmp(source, BLOCKED_SOURCE) == 0;
}

// A filter that names what the trace lacks is an error, but a window may well lack it for a while.
static bool has_subject(const struct view *view, const struct model *model)
{
    bool has_task = !view->pid && !view->tid;
    for (uint32_t id = 1; !has_task && id < model->threads.count; id++) {
        struct thread_names names = model_thread_names(model, id);
        has_task = view->tid ? names.tid == view->tid : names.pid == view->pid;
    }
    const char *module;
    AUTO_VECTOR struct id_vector functions = {0};
    return has_task &&
           (view->function
                ? succeeds(lookup_functions(model, view->function, &functions))
                : !view->module || succeeds(lookup_module(model, view->module, &module)));
}

static bool is_in_several_modules(const struct model *model, const char *function)
{
    AUTO_VECTOR struct id_vector ids = {0};
    error_destroy(lookup_functions(model, function, &ids));
    vector_for_each (id, &ids)
        if (model->functions.items[*id].module != model->functions.items[ids.items[0]].module)
            return true;
    return false;
}

static void narrow_to_subject(const struct view *view, const struct model *model,
                              struct filter *filter)
{
    if (view->pid)
        vector_push(&filter->pids, view->pid);
    if (view->tid)
        vector_push(&filter->tids, view->tid);
    // A function's share is to be of all modules, wherever its name alone can choose it.
    bool needs_module = view->kind == VIEW_GROUPS || (view->kind == VIEW_INSTRUCTIONS &&
                                                      is_in_several_modules(model, view->function));
    const char *module;
    if (view->module && needs_module && succeeds(lookup_module(model, view->module, &module)))
        vector_push(&filter->modules, module);
}

static struct error *add_callers(const struct view *view, struct view_answer *result)
{
    const char *module;
    bool has_module = view->module && !strchr(view->module, ':') && *view->function != ':' &&
                      succeeds(lookup_module(result->model, view->module, &module));
    struct calls_request request = {
        has_module ? arena_format(&result->answer.arena, "%s:%s", view->module, view->function)
                   : view->function,
        .brevity = CALLS_BRIEF};
    // The first row has the function's share, against which its callers are pruned.
    CLEANUP(answer_deinit) struct answer whole = {0};
    TRY(add_call_table(&result->selection, &request, &whole));
    struct row_cursor *rows = whole.main_table->stream;
    if (row_cursor_next(rows))
        request.min_percent =
            MIN_CALLER_FRACTION *
            row_cursor_cell(rows, (size_t)row_cursor_find_column(rows, "percent")).real;
    return add_call_table(&result->selection, &request, &result->answer);
}

struct error *view_ask(const struct view *view, int fd, uint64_t top, struct symbol_search *search,
                       struct view_answer *ret)
{
    struct trace_reader *reader;
    TRY(trace_reader_create(fd, "the window", &reader));
    ret->model = model_create(reader, MODEL_WHOLE);
    ret->filter = (struct filter){.modes = view->modes, .source = view->source};
    bool is_present = has_subject(view, ret->model);
    if (is_present)
        narrow_to_subject(view, ret->model, &ret->filter);
    TRY(selection_init(&ret->selection, ret->model, &ret->filter));
    struct answer *answer = &ret->answer;
    add_summary(&ret->selection, answer)->hidden = true;
    add_warnings(&ret->selection, TRACE_IN_ADVICE, answer);
    answer->main_table = NULL;
    if (!is_present)
        return NULL;
    if (view->kind == VIEW_CALLERS)
        return add_callers(view, ret);
    if (view->kind == VIEW_INSTRUCTIONS)
        return annotate_function(&ret->selection,
                                 &(struct annotate_request){
                                     view->function, {.search = search, .is_own_recording = true}},
                                 answer);
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    grouping_set_keys(&grouping, view->keys);
    group_samples(&ret->selection, &grouping, "samples", top, answer);
    return NULL;
}
