// The table of `events --by`.
#include "tables/event_groups.h"
#include "viewer/questions.h"

struct error *group_events(struct question *question, struct answer *answer)
{
    const struct selection *selection;
    TRY(question_select(question, &selection));
    struct group_request *request = &question->grouping;
    struct selected_events *events = &question->grouped_events;
    struct row_groups *groups = &question->groups;
    selected_events_init(events, selection, &question->events,
                         event_grouping_needs(selection->model, &question->events, request));
    TRY(event_groups_init(groups, request, events));
    row_groups_read(groups);
    row_groups_finish(groups);
    add_event_group_headlines(groups, request, events, answer);
    add_event_group_warnings(groups, request, events, answer);
    add_group_tables(groups, request, FIGURES_AS_THEY_ARE, question->count, answer);
    return NULL;
}
