#include "render/counters/tracks.h"

#include <inttypes.h>

#include "render/counters/figures.h"
#include "render/escape.h"

// A track belongs to a process, and no real one has this id.
#define COUNTERS_PID "4194304"

void render_counter_tracks(const struct selection *selection, bool *has_items, FILE *out)
{
    const struct model *model = selection->model;
    CLEANUP(counter_feed_deinit) struct counter_feed feed = {model};
    bool is_named = false;
    for (const struct counter_value *value;
         (value = selection_next_counter_value(selection, &feed));) {
        // The format has no gaps.
        if (isnan(value->value))
            continue;
        if (!is_named)
            fprintf(out,
                    "%s\n{\"ph\":\"M\",\"pid\":" COUNTERS_PID ",\"tid\":" COUNTERS_PID
                    ",\"name\":\"process_name\",\"args\":{\"name\":\"Counters\"}}",
                    *has_items ? "," : "");
        is_named = *has_items = true;
        fputs(",\n{\"ph\":\"C\",\"pid\":" COUNTERS_PID ",\"tid\":" COUNTERS_PID ",\"name\":", out);
        put_json_string(model->counters.items[value->counter], out);
        // A viewer draws a value onwards from its time, and this one is of the span before.
        uint64_t start_ns = value->time_ns - minimum(value->span_ns, value->time_ns);
        fprintf(out, ",\"ts\":%" PRIu64 ".%03" PRIu64 ",\"args\":{\"value\":%s}}",
                start_ns / NS_PER_US, start_ns % NS_PER_US, exact_figure(value->value).text);
    }
}
