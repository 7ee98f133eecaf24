#include "tables/event_groups.h"

#include "base/text.h"
#include "tables/event_columns.h"
#include "tables/events.h"

static bool is_field(const char *name)
{
    return row_cursor_find_column(
               &(struct row_cursor){event_table.columns, event_table.column_count}, name) < 0;
}

static bool some_type_has(const struct model *model, const struct event_filter *filter,
                          const char *name, bool only_activities)
{
    vector_for_each (type, &model->event_types.by_id)
        if (type->name && (type->opcode || !only_activities) &&
            event_type_find_field(type, field_name_of_column(name)) >= 0 &&
            event_filter_allows_type(filter, type))
            return true;
    return false;
}

// Whether any activity could be in a group. Pairing is most of the work, so it is skipped if not.
static bool keeps_activities(const struct model *model, const struct event_filter *filter,
                             const struct group_request *request)
{
    bool needs_key = false, has_key = false;
    vector_for_each (key, &request->keys) {
        needs_key |= is_field(*key);
        has_key |= some_type_has(model, filter, *key, true);
    }
    const char *value = group_request_value(request);
    return model->is_live || ((has_key || !needs_key) &&
                              (!is_field(value) || some_type_has(model, filter, value, true)));
}

unsigned event_grouping_needs(const struct model *model, const struct event_filter *filter,
                              const struct group_request *request)
{
    if (text_is_listed("opcode", &request->keys) && !some_type_has(model, filter, "opcode", false))
        return EVENTS_WITH_DURATIONS;
    return keeps_activities(model, filter, request)
               ? EVENTS_WITH_WHOLE_ACTIVITIES | EVENTS_WITH_ALL_STARTS
               : 0;
}

struct error *event_groups_init(struct row_groups *groups, struct group_request *request,
                                struct selected_events *events)
{
    const struct model *model = events->selection->model;
    AUTO_VECTOR struct text_vector names = {0};
    vector_for_each (key, &request->keys)
        vector_push(&names, *key);
    vector_push(&names, group_request_value(request));
    const struct table_definition *table =
        event_table_with_fields(model, events->filter, &names, &request->arena);
    CLEANUP(string_pool_deinit) struct string_pool fields = {0};
    vector_for_each (type, &model->event_types.by_id)
        if (type->name && event_filter_allows_type(events->filter, type))
            for (unsigned i = 0; i < type->field_count; i++)
                string_pool_id(&fields, type->fields[i].name);
    return row_groups_init(
        groups, table_open(table, events->selection, &(struct scan_request){.source = events}),
        EVENT_FIRST_FIELD, request, &fields.texts);
}

// What an event must have to be in a group: "path or name, and bytes".
static const char *describe_needs(const struct row_groups *groups, struct arena *arena)
{
    AUTO_VECTOR struct buffer text = {0};
    const struct column *columns = groups->rows->columns;
    vector_for_each (key, &groups->keys)
        if (*key >= groups->first_field)
            buffer_printf(&text, "%s%s", text.count ? " or " : "", columns[*key].name);
    if (groups->value >= groups->first_field &&
        !text_equal(buffer_text(&text), columns[groups->value].name))
        buffer_printf(&text, "%s%s", text.count ? ", and " : "", columns[groups->value].name);
    return arena_copy_text(arena, buffer_text(&text));
}

void add_event_group_headlines(const struct row_groups *groups, const struct group_request *request,
                               const struct selected_events *events, struct answer *answer)
{
    const struct model *model = events->feed.model;
    bool joins = events->has_whole_activities && events->feed.pairing.kinds.count;
    answer_headline(
        answer, "%s %s in %s group%s%s%s; %s lost", format_count(groups->row_count).text,
        groups->row_count == 1 ? (joins ? "event or activity" : "event")
                               : (joins ? "events or activities" : "events"),
        format_count(groups->records.count).text, plural(groups->records.count),
        groups->value_count ? "; the figures are of " : "",
        groups->value_count ? group_request_value(request) : "",
        format_count(count_lost_events(model->incidents.items, model->incidents.count)).text);
    if (groups->left_out_count && groups->row_count)
        answer_headline(answer, "Only those that have %s are counted",
                        describe_needs(groups, &answer->arena));
}

// Whether some group has that key, and not null.
static bool is_ever_known(const struct row_groups *groups, size_t index)
{
    for (size_t rank = 0; rank < groups->records.count; rank++) {
        struct row_group group = row_groups_get(groups, rank);
        if (row_group_key(&group, index).present)
            return true;
    }
    return false;
}

void add_event_group_warnings(const struct row_groups *groups, const struct group_request *request,
                              const struct selected_events *events, struct answer *answer)
{
    if (groups->left_out_count && !groups->row_count)
        answer_warn(answer,
                    "no selected event has %s; kerntide events --summary shows the fields of each",
                    describe_needs(groups, &answer->arena));
    else if (groups->row_count && !groups->value_count && request->has_histogram)
        answer_warn(answer, "these events have no duration, so there is no histogram; name a "
                            "field with --value");
    vector_for_each (key, &groups->keys) {
        const char *name = groups->rows->columns[*key].name;
        if (*key < EVENT_OPCODE && *key != EVENT_DURATION &&
            some_type_has(events->feed.model, events->filter, name, false))
            answer_warn(answer, "%s is that of the event itself; for its field, use --by fields.%s",
                        name, name);
        if (*key == EVENT_FUNCTION && groups->row_count &&
            !is_ever_known(groups, (size_t)(key - groups->keys.items)))
            answer_warn(answer, "these events have no stacks, and so no functions; record the "
                                "kernel's with --stacks");
    }
    uint64_t unstopped = 0;
    vector_for_each (open, &events->feed.pairing.slots)
        unstopped += events->has_whole_activities && open->is_open && !open->start.is_left_out;
    if (unstopped)
        answer_warn(answer,
                    "%s start%s had no stop, and %s in no group; kerntide events --activities "
                    "lists such starts",
                    format_count(unstopped).text, plural(unstopped), unstopped == 1 ? "is" : "are");
}
