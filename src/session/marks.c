#include "session/marks.h"

#include "capture/event_messages.h"
#include "capture/event_watch.h"
#include "trace_writer/event_encoder.h"

static const struct event_field text_field = {"text", FIELD_TEXT};
const struct event_type mark_type = {OWN_PROVIDER, "mark", .field_count = 1, .fields = &text_field};

void own_event_add(struct sender *sender, const struct event_type *type,
                   struct event_layout *layout, uint64_t time_ns, const struct event_value *values)
{
    if (!layout->type)
        *layout = send_event_type(sender, type);
    CLEANUP(event_encoder_deinit) struct event_encoder encoder = {0};
    struct event_context context = {time_ns, .cpu = EVENT_NO_CPU};
    event_encoder_add(&encoder, layout, &context, values);
    send_row(sender, TRACE_EVENT_BLOCKS,
             (union trace_row){.event_block = event_encoder_take(&encoder)});
}

void mark_add(struct sender *sender, struct event_layout *layout, const char *text)
{
    struct message now = sender_header(sender, MESSAGE_ROW);
    struct event_value value = event_text(text);
    own_event_add(sender, &mark_type, layout, now.time_ns, &value);
    if (sender->event_watch)
        event_watch_event(sender->event_watch, sender, &now, layout->type, &value);
}
