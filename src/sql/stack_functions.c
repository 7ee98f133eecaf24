#include "sql/stack_functions.h"

#include "base/memory.h"
#include "base/name_pattern.h"
#include "base/quote.h"
#include "model/stack_id.h"
#include "sql/values.h"

// Each cached pattern takes a byte for each stack, and a query can make a new pattern for every
// row.
#define MAX_REMEMBERED_PATTERNS 32

enum verdict {
    UNJUDGED,
    ABSENT,
    PRESENT,
};

struct pattern_verdicts {
    uint8_t *of_stacks, *of_frames; // By the model's ids.
};

static void give_folded(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct stack_functions *functions = sqlite3_user_data(context);
    struct cell stack = value_as_key(value_from_sqlite(arguments[0], true));
    if (!value_is_stack_id(stack))
        return;
    uint64_t id;
    const struct model *model = trace_of_stack(functions->traces, stack.integer, &id)->model;
    stack_id_list_frames(model, id, UINT64_MAX, &functions->frames);
    struct buffer *text = &functions->text;
    text->count = 0;
    for (size_t i = functions->frames.count; i-- > 0;) {
        append_folded_frame(text, functions->frames.items[i].own_name);
        buffer_append_text(text, i ? ";" : "");
    }
    if (functions->frames.count)
        value_to_sqlite(context, sized_cell(COLUMN_TEXT, text->items, text->count));
}

static bool function_matches(const struct model *model, uint32_t id, const char *pattern)
{
    const struct model_function *function = &model->functions.items[id];
    return name_matches(pattern, function->name) ||
           (function->short_name != function->name && name_matches(pattern, function->short_name));
}

static bool frame_matches(const struct model *model, uint32_t id, const char *pattern)
{
    const struct model_frame *frame = &model->frames.items[id];
    for (uint32_t depth = 0; depth < frame->location_count; depth++) {
        uint32_t inlined = model->locations.items[frame->first_location + depth].function;
        if (inlined && function_matches(model, inlined, pattern))
            return true;
    }
    return function_matches(model, frame->function, pattern);
}

// Caches the answer for every stack on the walk, so that each stack is visited once.
static bool stack_matches(const struct model *model, uint32_t stack, const char *pattern,
                          struct pattern_verdicts *known)
{
    const struct model_stack *stacks = model->stacks.items;
    uint32_t last = stack;
    enum verdict verdict = UNJUDGED;
    for (; !verdict; last = verdict ? last : stacks[last].parent) {
        uint8_t unkept = UNJUDGED, *frame = known ? &known->of_frames[stacks[last].frame] : &unkept;
        if (known && (verdict = known->of_stacks[last]))
            break;
        *frame = *frame ?: frame_matches(model, stacks[last].frame, pattern) ? PRESENT : ABSENT;
        if (*frame == PRESENT || !stacks[last].parent)
            verdict = *frame;
    }
    for (; known && stack != stacks[last].parent; stack = stacks[stack].parent)
        known->of_stacks[stack] = verdict;
    return verdict == PRESENT;
}

static struct pattern_verdicts *verdicts_of(struct stack_functions *functions, const char *pattern,
                                            const struct sql_trace *trace)
{
    uint32_t id = functions->patterns.texts.count < MAX_REMEMBERED_PATTERNS
                      ? string_pool_id(&functions->patterns, pattern)
                      : string_pool_find(&functions->patterns, pattern);
    if (!id)
        return NULL;
    const struct sql_traces *traces = functions->traces;
    struct pattern_verdicts *verdicts = vector_slot(
        &functions->verdicts, id * traces->all.count + (size_t)(trace - traces->all.items));
    if (!verdicts->of_stacks)
        *verdicts = (struct pattern_verdicts){allocate(trace->model->stacks.count, 1),
                                              allocate(trace->model->frames.count, 1)};
    return verdicts;
}

static void give_on_stack(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct stack_functions *functions = sqlite3_user_data(context);
    struct cell stack = value_as_key(value_from_sqlite(arguments[0], true));
    const char *pattern = (const char *)sqlite3_value_text(arguments[1]);
    if (!pattern)
        return;
    // Nothing is on a missing stack, so that NOT on_stack() keeps all the other rows.
    bool is_on = false;
    uint64_t id;
    const struct sql_trace *trace = trace_of_stack(functions->traces, stack.integer, &id);
    if (value_is_stack_id(stack) && stack_of_id(id) < trace->model->stacks.count)
        is_on = stack_matches(trace->model, (uint32_t)stack_of_id(id), pattern,
                              verdicts_of(functions, pattern, trace)) ||
                (stack_id_is_truncated(id) && name_matches(pattern, TRUNCATED_NAME));
    sqlite3_result_int(context, is_on);
}

void stack_functions_init(struct stack_functions *functions, sqlite3 *connection,
                          const struct sql_traces *traces)
{
    *functions = (struct stack_functions){traces};
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    sqlite3_create_function(connection, "folded", 1, flags, functions, give_folded, NULL, NULL);
    sqlite3_create_function(connection, "on_stack", 2, flags, functions, give_on_stack, NULL, NULL);
}

void stack_functions_forget(struct stack_functions *functions)
{
    vector_for_each (verdicts, &functions->verdicts) {
        free(verdicts->of_stacks);
        free(verdicts->of_frames);
    }
    vector_deinit(&functions->verdicts);
    string_pool_deinit(&functions->patterns);
    functions->patterns = (struct string_pool){0};
}

void stack_functions_deinit(struct stack_functions *functions)
{
    stack_functions_forget(functions);
    vector_deinit(&functions->frames);
    vector_deinit(&functions->text);
}
