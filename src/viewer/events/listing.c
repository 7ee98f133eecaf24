// The events that a question keeps: as a list, by kind, and by how long they took.
#include "viewer/listing.h"

#include "analysis/events/tally.h"
#include "base/memory.h"
#include "select/events.h"
#include "viewer/events/details.h"
#include "viewer/events/event_index.h"
#include "viewer/questions.h"
#include "viewer/spread.h"

static struct error *find_events(struct question *question, struct id_vector *ret)
{
    const struct selection *selection;
    TRY(question_select(question, &selection));
    struct event_index *index = viewed_trace_events(question->trace);
    const struct event_filter *filter = &question->events;
    CLEANUP(selected_events_deinit) struct selected_events judge;
    selected_events_init_without_feed(&judge, selection, filter);
    bool needs_values = filter->conditions.count || filter->words.count;
    uint32_t first = event_index_find(index, selection->from_ns);
    uint32_t end = maximum(first, event_index_find(index, selection->to_ns));
    vector_reserve(ret, end - first);
    for (uint32_t item = first; item < end; item++) {
        struct stream_event outline = event_index_outline(index, item);
        const uint64_t *duration_ns = &index->duration_ns[item];
        if (!judge.is_narrowed ||
            (selected_events_may_keep(&judge, &outline) &&
             selected_events_keep(&judge, needs_values ? event_index_fetch(index, item) : &outline,
                                  *duration_ns < NEVER_STOPPED ? duration_ns : NULL)))
            ret->items[ret->count++] = item;
    }
    return NULL;
}

static uint32_t *rank_names(struct question *question, bool of_threads)
{
    const struct model *model = question->model;
    AUTO_VECTOR struct text_vector names = {0};
    for (size_t id = 0; of_threads && id < model->threads.count; id++)
        vector_push(&names, arena_format(&question->arena, "%s %10u", model->threads.items[id].name,
                                         model->threads.items[id].tid));
    for (size_t id = 0; !of_threads && id <= model->event_types.by_id.count; id++) {
        const struct event_type *type = &model->event_types.by_id.items[id];
        bool is_known = id && id < model->event_types.by_id.count && type->name;
        vector_push(&names, is_known
                                ? arena_format(&question->arena, "%s %u", type->name, type->opcode)
                                : DAMAGED_NAME);
    }
    return rank_texts(&names);
}

// An activity that never stops sorts as the longest. Among those, an earlier start is longer.
static void find_duration_keys(const struct event_index *index, const struct id_vector *items,
                               uint64_t *ret)
{
    uint64_t longest_ns = 0;
    vector_for_each (item, items)
        if (index->duration_ns[*item] < NEVER_STOPPED)
            longest_ns = maximum(longest_ns, index->duration_ns[*item]);
    for (size_t i = 0; i < items->count; i++) {
        uint64_t duration_ns = index->duration_ns[items->items[i]];
        ret[i] = duration_ns == NEVER_STOPPED ? longest_ns + items->count - i : duration_ns;
    }
}

static void find_keys(struct question *question, const char *column, const struct id_vector *items,
                      uint64_t *ret)
{
    const struct event_index *index = viewed_trace_events(question->trace);
    if (text_equal(column, DURATION_FIELD)) {
        find_duration_keys(index, items, ret);
        return;
    }
    bool by_cpu = text_equal(column, "cpu"), by_thread = text_equal(column, "thread"),
         by_event = text_equal(column, "event");
    AUTO_FREE uint32_t *ranks = rank_names(question, by_thread);
    for (size_t i = 0; i < items->count; i++) {
        uint32_t item = items->items[i];
        ret[i] = by_cpu      ? (index->cpu[item] == EVENT_NO_CPU ? UINT64_MAX : index->cpu[item])
                 : by_thread ? ranks[index->thread[item]]
                 : by_event  ? ranks[index->type[item]]
                             : i;
    }
}

static const struct listing_kind events = {"events", find_events, find_keys, put_event};

struct error *list_events(struct question *question, struct answer *answer)
{
    return add_listed_rows(&events, question, answer);
}

// Gives the table of `events --summary`.
struct error *count_event_kinds(struct question *question, struct answer *answer)
{
    const struct id_vector *items;
    TRY(listing_items(&events, question, &items));
    const struct event_index *index = viewed_trace_events(question->trace);
    AUTO_VECTOR struct event_tally tally = {0};
    uint64_t unstopped = 0;
    vector_for_each (item, items) {
        event_tally_add(&tally,
                        &(struct stream_event){{index->time_ns[*item]}, index->type[*item]});
        unstopped += index->duration_ns[*item] == NEVER_STOPPED;
    }
    const struct event_types *types = &question->model->event_types;
    add_event_summary(&tally, types, 0, answer);
    event_filter_warn_of_names(&question->events, types, answer);
    struct table *table = answer_add_table(answer, "totals");
    table_count(table, "events", 0, items->count);
    table_count(table, "unstopped", 0, unstopped);
    table_end_row(table);
    return NULL;
}

// Adds a histogram of the events' durations, or if they have none, of the times between them.
struct error *spread_events(struct question *question, struct answer *answer)
{
    const struct id_vector *items;
    TRY(listing_items(&events, question, &items));
    const struct event_index *index = viewed_trace_events(question->trace);
    struct spread spread = {0};
    bool has_durations = false;
    vector_for_each (item, items) {
        if (index->duration_ns[*item] >= NEVER_STOPPED)
            continue;
        has_durations = true;
        spread_add(&spread, index->duration_ns[*item], 1);
    }
    for (size_t i = 1; !has_durations && i < items->count; i++)
        spread_add(&spread, index->time_ns[items->items[i]] - index->time_ns[items->items[i - 1]],
                   1);
    answer_headline(answer, "%s", has_durations ? "Durations" : "Time between events");
    add_spread_table(&spread, answer);
    return NULL;
}
