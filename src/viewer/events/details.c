#include "viewer/events/details.h"

#include "analysis/events/tally.h"
#include "analysis/events/values.h"
#include "select/weighted_stacks.h"
#include "viewer/events/event_index.h"
#include "viewer/questions.h"
#include "viewer/stack_table.h"
#include "viewer/timeline/tracks.h"

static const char *text_of_field(const struct stream_event *event, unsigned index,
                                 struct arena *arena)
{
    AUTO_VECTOR struct buffer text = {0};
    append_bare_value(&text, &event->type->fields[index], event->values[index]);
    return arena_copy_text(arena, buffer_text(&text));
}

const char *event_field_text(const struct stream_event *event, const char *field,
                             struct arena *arena)
{
    int index = event_type_find_field(event->type, field);
    return index < 0 ? NULL : text_of_field(event, (unsigned)index, arena);
}

void put_event(struct question *question, uint32_t item, struct table *table)
{
    struct event_index *index = viewed_trace_events(question->trace);
    const struct stream_event *event = event_index_fetch(index, item);
    const struct event_type *type = event->type;
    uint64_t time_ns = index->time_ns[item], duration_ns = index->duration_ns[item];
    bool is_unstopped = duration_ns == NEVER_STOPPED;
    AUTO_VECTOR struct buffer fields = {0};
    for (unsigned i = 0; i < type->field_count; i++) {
        buffer_printf(&fields, "%s%s=", i ? "  " : "", type->fields[i].name);
        append_bare_value(&fields, &type->fields[i], event->values[i]);
    }

    table_id(table, "item", 0, item);
    table_id(table, "time_ns", 0, time_ns);
    table_id_if(table, "cpu", 0, index->cpu[item] != EVENT_NO_CPU, index->cpu[item]);
    table_id(table, "thread", 0, index->thread[item]);
    table_text(table, "provider", 0, type->provider);
    table_text(table, "event", 0, type->name);
    table_text(table, "opcode", 0, opcode_name(type->opcode));
    table_text(table, "level", 0, type->level < LEVEL_LIMIT ? level_names[type->level] : NULL);
    table_count_if(table, "duration_ns", 0, duration_ns != NO_DURATION,
                   is_unstopped ? maximum(viewed_end_ns(index->model) - 1, time_ns) - time_ns
                                : duration_ns);
    table_boolean(table, "is_unstopped", 0, is_unstopped);
    table_text(table, "style", 0, style_of_event(index->model, type, duration_ns != NO_DURATION));
    table_text_copy(table, "fields", 0, buffer_text(&fields));
    table_end_row(table);
}

struct error *describe_event(struct question *question, struct answer *answer)
{
    struct event_index *index = viewed_trace_events(question->trace);
    if (question->item >= index->count)
        return NULL;
    put_event(question, (uint32_t)question->item, answer_add_table(answer, "event"));
    const struct stream_event *event = event_index_fetch(index, (uint32_t)question->item);
    struct table *table = answer_add_table(answer, "fields");
    for (unsigned i = 0; i < event->type->field_count; i++) {
        table_text(table, "field", 0, event->type->fields[i].name);
        table_text(table, "value", 0, text_of_field(event, i, &answer->arena));
        table_boolean(table, "is_array", 0, event->type->fields[i].element_size);
        table_end_row(table);
    }
    add_stack_table(index->model, event->context.stack, event->context.ending, answer);
    return NULL;
}

// Lists the sources besides the samples that can weight stacks, as --source names them.
struct error *list_stack_sources(struct question *question, struct answer *answer)
{
    const struct model *model = question->model;
    CLEANUP(string_pool_deinit) struct string_pool names = {0};
    vector_for_each (span, &viewed_trace_spans(question->trace)->all) {
        if (span->activity == ACTIVITY_BLOCKED && span->stack) {
            string_pool_id(&names, BLOCKED_SOURCE);
            break;
        }
    }
    const struct event_index *index = viewed_trace_events(question->trace);
    for (size_t id = 1; id < model->event_types.by_id.count; id++) {
        const struct event_type *type = &model->event_types.by_id.items[id];
        if (index->has_stacks[id])
            string_pool_id(&names,
                           arena_format(&question->arena, "%s:%s", type->provider, type->name));
    }
    vector_for_each (name, &names.texts)
        answer_headline(answer, "%s", *name);
    return NULL;
}
