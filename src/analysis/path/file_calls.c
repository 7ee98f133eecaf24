#include "analysis/path/file_calls.h"

void file_calls_deinit(struct file_calls *calls)
{
    vector_for_each (edges, &calls->threads)
        vector_deinit(edges);
    vector_deinit(&calls->threads);
    vector_deinit(&calls->files);
}

static bool is_file_call(const struct event_type *type)
{
    return type->name && !type->level && text_equal(type->provider, KERNEL_PROVIDER) &&
           text_starts_with(type->name, "file_") && event_type_find_field(type, "path") == 0 &&
           type->fields[0].kind == FIELD_TEXT;
}

void file_calls_init(struct file_calls *calls, struct timeline *timeline)
{
    *calls = (struct file_calls){0};
    const struct model *model = timeline->steps.model;
    AUTO_VECTOR VECTOR(bool) is_call = {0};
    bool has_calls = false;
    vector_for_each (type, &model->event_types.by_id)
        has_calls |= vector_push(&is_call, is_file_call(type));
    if (!has_calls || steps_are_defined(model, STEP_WAIT_ON))
        return;
    CLEANUP(id_map_deinit) struct id_map numbers = {0};
    CLEANUP(event_feed_deinit) struct event_feed feed;
    event_feed_init(&feed, model, false);
    for (enum feed_step step; (step = event_feed_next(&feed)) != FEED_END;) {
        const struct stream_event *call = feed.event;
        uint64_t duration_ns;
        if (step != FEED_EVENT || !*vector_slot(&is_call, call->type_id) || !call->values[0].size ||
            !event_feed_duration(&feed, &duration_ns))
            continue;
        struct event_value fields[4] = {event_text(OBJECT_FILE), call->values[0]};
        const struct wait_object *file = wait_objects_keep(&timeline->steps.objects, fields);
        uint32_t number = id_map_number(&numbers, 0, (uintptr_t)file);
        *vector_slot(&calls->files, number) = file;
        struct moments *edges =
            vector_slot(&calls->threads, timeline->lives.items[call->context.thread].last);
        uint64_t end_ns = call->context.time_ns;
        uint64_t earliest_ns = edges->count ? vector_last(edges)->time_ns : 0;
        vector_push(edges, {maximum(end_ns - minimum(duration_ns, end_ns), earliest_ns), number});
        vector_push(edges, {end_ns});
    }
}
