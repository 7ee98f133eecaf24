// What threads waited for: the tables of `kerntide waits`, and then one row's waits, and one wait.
#include "analysis/waits/waits.h"

#include "viewer/questions.h"
#include "viewer/spread.h"
#include "viewer/stack_table.h"

struct error *report_waits(struct question *question, struct answer *answer)
{
    const struct selection *selection;
    viewed_trace_spans(question->trace);
    TRY(question_select(question, &selection));
    add_wait_tables(selection, false, answer);
    return NULL;
}

// The names of a row of `waits`, as the page gives them.
enum {
    ROW_THREAD,
    ROW_REASON,
    ROW_WAKER,
    ROW_STACK,
    ROW_NAME_COUNT,
};

static bool is_of_row(const struct model *model, const struct wait_group *group,
                      const struct text_vector *names)
{
    const struct model_thread *thread = &model->threads.items[group->thread];
    AUTO_FREE char *label = text_format("%s %u", thread->name, thread->tid);
    const char *own[ROW_NAME_COUNT] = {[ROW_THREAD] = label,
                                       [ROW_REASON] = group->place.reason,
                                       [ROW_WAKER] = group->waker,
                                       [ROW_STACK] = group->place.stack};
    for (size_t i = 0; i < names->count && i < ROW_NAME_COUNT; i++)
        if (!text_equal(own[i] ?: "", names->items[i]))
            return false;
    return true;
}

// Adds a histogram of one row's waits, or of all waits if no name is given, and the table
// `longest`.
struct error *spread_waits(struct question *question, struct answer *answer)
{
    const struct selection *selection;
    viewed_trace_spans(question->trace);
    TRY(question_select(question, &selection));
    CLEANUP(wait_groups_deinit) struct wait_groups waits = {0};
    CLEANUP(selected_spans_deinit) struct selected_spans spans;
    selected_spans_init(&spans, selection, &waits.texts);
    AUTO_VECTOR VECTOR(bool) is_wanted = {0}; // By group.
    struct spread spread = {0};
    uint64_t longest = 0, longest_ns = 0;
    for (const struct span *span; (span = selected_spans_next(&spans));) {
        if (span->activity != ACTIVITY_BLOCKED)
            continue;
        uint32_t group = wait_groups_add(&waits, selection->model, span) - 1;
        if (group == is_wanted.count)
            vector_push(&is_wanted,
                        is_of_row(selection->model, &waits.groups.items[group], &question->names));
        if (!*vector_slot(&is_wanted, group))
            continue;
        spread_add(&spread, span->end_ns - span->start_ns, 1);
        if (!longest || span->end_ns - span->start_ns > longest_ns) {
            longest = spans.timeline.spans_read;
            longest_ns = span->end_ns - span->start_ns;
        }
    }
    add_spread_table(&spread, answer);
    struct table *table = answer_add_table(answer, "longest");
    table_id_if(table, "item", 0, longest, longest - 1);
    table_end_row(table);
    return NULL;
}

// The model's thread that had the id at that time, or 0.
static uint32_t thread_at(const struct model *model, uint32_t tid, uint64_t time_ns)
{
    uint32_t found = 0;
    for (uint32_t id = 1; tid && id < model->threads.count; id++)
        if (model->threads.items[id].tid == tid &&
            (!found || model->threads.items[id].start_ns <= time_ns))
            found = id;
    return found;
}

struct error *describe_span(struct question *question, struct answer *answer)
{
    static const char *const activities[ACTIVITY_COUNT] = {"running", "ready", "blocked"};
    const struct model *model = question->model;
    const struct kept_spans *spans = viewed_trace_spans(question->trace);
    if (question->item >= spans->all.count)
        return NULL;
    const struct span *span = &spans->all.items[question->item];
    bool is_blocked = span->activity == ACTIVITY_BLOCKED;
    CLEANUP(string_pool_deinit) struct string_pool texts = {0};
    struct wait_place place =
        is_blocked ? wait_place_of(model, span, &texts) : (struct wait_place){0};
    uint32_t waker = is_blocked ? thread_at(model, span->waker_tid, span->end_ns) : 0;
    struct table *table = answer_add_table(answer, "span");
    table_text(table, "activity", 0, activities[span->activity]);
    table_id(table, "start_ns", 0, span->start_ns);
    table_id(table, "end_ns", 0, span->end_ns);
    table_id(table, "thread", 0,
             thread_at(model, model->threads.items[span->thread].tid, span->start_ns));
    table_id_if(table, "cpu", 0, span->cpu != EVENT_NO_CPU, span->cpu);
    table_boolean(table, "preempted", 0, span->preempted);
    table_text_copy(table, "reason", 0, place.reason);
    table_text_copy(table, "function", 0, place.function);
    table_text_copy(table, "call", 0, place.call);
    table_text(table, "waker", 0, is_blocked ? span->waker : NULL);
    table_text(table, "waker_kind", 0, is_blocked ? span->waker_kind : NULL);
    table_id_if(table, "waker_tid", 0, is_blocked && span->waker_tid, span->waker_tid);
    table_id_if(table, "waker_thread", 0, waker, waker);
    table_end_row(table);
    add_stack_table(model, is_blocked ? span->stack : 0, span->ending, answer);
    return NULL;
}
