#include "viewer/question.h"

#include "base/memory.h"
#include "base/parse.h"
#include "select/lookup.h"
#include "select/options.h"

// A view asks with and without the source and the mode.
#define KEPT_SELECTIONS 3

static struct error *option_number(const char *text, void *target)
{
    return parse_count(text, target);
}

static struct error *option_item(const char *text, void *target)
{
    struct question *question = target;
    question->has_item = true;
    return parse_count(text, &question->item);
}

static struct error *option_real(const char *text, void *target)
{
    *(double *)target = strtod(text, NULL);
    return NULL;
}

static struct error *option_name(const char *text, void *target)
{
    vector_push((struct text_vector *)target, text);
    return NULL;
}

static void add_subject_options(struct cli_options *options, struct question *question)
{
    add_event_filter_options(options, &question->events);
    add_options(options, {"trace", .parse = option_number, &question->trace_number},
                {"by", .parse = option_group_keys, &question->grouping},
                {"value", .parse = option_text, &question->grouping.value},
                {"module", .parse = option_text, &question->module},
                {"function", .parse = option_text, &question->function},
                {"stacks", .parse = option_text, &question->stacks},
                {"matching", .parse = option_text, &question->matching},
                {"upward", .parse = option_flag, &question->is_upward},
                {"slowest", .parse = option_text, &question->subject.slowest},
                {"id", .parse = option_text, &question->subject.id},
                {"critical", .parse = option_flag, &question->only_critical},
                {"old", .parse = option_id_list, &question->old_traces},
                {"new", .parse = option_id_list, &question->new_traces},
                {"name", .parse = option_name, &question->names},
                {"sort", .parse = option_text, &question->sort});
}

static void add_part_options(struct cli_options *options, struct question *question)
{
    add_options(options, {"item", .parse = option_item, question},
                {"first", .parse = option_number, &question->first},
                {"count", .parse = option_number, &question->count},
                {"track", .parse = option_number, &question->track},
                {"lane", .parse = option_number, &question->lane},
                {"width", .parse = option_number, &question->width},
                {"path", .parse = option_text, &question->path},
                {"left", .parse = option_real, &question->left},
                {"right", .parse = option_real, &question->right},
                {"least", .parse = option_real, &question->least});
}

static struct error *read_options(struct question *question, struct cursor *words)
{
    AUTO_VECTOR struct cli_options options = {0};
    add_filter_options(&options, &question->filter);
    size_t filter_count = options.count;
    add_subject_options(&options, question);
    size_t subject_count = options.count;
    add_part_options(&options, question);

    AUTO_VECTOR struct buffer filter_key = {0}, key = {0};
    while (words->left) {
        const char *name = cursor_string(words), *value = cursor_string(words);
        size_t index = 0;
        while (index < options.count && !text_equal(options.items[index].name, name))
            index++;
        if (words->overrun || index == options.count)
            return error_usage("a question has the unknown option --%s", name);
        TRY(option_apply(&options.items[index], value));
        if (index < filter_count)
            buffer_printf(&filter_key, "%s %zu %s", name, strlen(value), value);
        if (index < subject_count)
            buffer_printf(&key, "%s %zu %s", name, strlen(value), value);
    }
    question->filter_key = arena_copy_text(&question->arena, buffer_text(&filter_key));
    question->key = arena_copy_text(&question->arena, buffer_text(&key));
    return NULL;
}

struct error *question_init(struct question *question, struct viewed_traces *traces, char *words,
                            size_t size)
{
    struct cursor cursor = cursor_over((struct bytes){(const uint8_t *)words, size});
    *question = (struct question){cursor_string(&cursor), traces, .words = words};
    TRY(read_options(question, &cursor));
    TRY(viewed_traces_open(traces, question->trace_number, &question->trace));
    question->model = question->trace->model;
    // As with --source, ignore `stacks` if those stacks have already replaced the samples.
    if (question->stacks && question->model->extract.source_kind &&
        find_source(question->model, question->stacks))
        question->stacks = NULL;
    return NULL;
}

void question_deinit(struct question *question)
{
    row_groups_deinit(&question->groups);
    selected_events_deinit(&question->grouped_events);
    filter_deinit(&question->filter);
    event_filter_deinit(&question->events);
    group_request_deinit(&question->grouping);
    vector_deinit(&question->old_traces);
    vector_deinit(&question->new_traces);
    vector_deinit(&question->names);
    arena_deinit(&question->arena);
    free(question->words);
}

static void chosen_destroy(void *value)
{
    struct chosen *chosen = value;
    selection_deinit(&chosen->selection);
    filter_deinit(&chosen->filter);
    vector_deinit(&chosen->remarks);
    if (chosen->owns_model)
        model_destroy(chosen->model);
    free(chosen);
}

// Takes ownership of the question's filter, and copies `source`, its only borrowed string.
static struct chosen *chosen_create(struct question *question)
{
    struct chosen *chosen = allocate(1, sizeof(*chosen));
    struct filter *filter = &chosen->filter;
    *filter = question->filter;
    question->filter = (struct filter){0};
    filter->source = filter->source ? arena_copy_text(&filter->arena, filter->source) : NULL;
    // If waits have replaced the samples, a selection clips them in place, so it needs its own
    // model.
    chosen->owns_model = question->model->extract.source_kind != KIND_SAMPLES;
    chosen->model =
        chosen->owns_model ? viewed_trace_load(question->trace) : question->trace->model;
    return chosen;
}

struct error *question_choose(struct question *question, struct chosen **ret)
{
    struct cache *selections = &question->trace->selections;
    if ((*ret = cache_find(selections, question->filter_key)))
        return NULL;
    const char *source = question->filter.source;
    if (source && !find_source(question->model, source))
        return error_usage("the trace has no source '%s'", source);
    cache_make_room(selections, KEPT_SELECTIONS);
    struct chosen *chosen = chosen_create(question);
    struct model *model = chosen->model;
    model->remarks.count = 0;
    struct error *err = selection_init(&chosen->selection, model, &chosen->filter);
    if (err) {
        chosen_destroy(chosen);
        return err;
    }
    vector_for_each (remark, &model->remarks)
        vector_push(&chosen->remarks, *remark);
    *ret = cache_add(selections, question->filter_key, chosen, chosen_destroy);
    return NULL;
}

struct error *question_select(struct question *question, const struct selection **ret)
{
    struct chosen *chosen;
    TRY(question_choose(question, &chosen));
    *ret = &chosen->selection;
    return NULL;
}
