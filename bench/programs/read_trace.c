// read_trace (events | selected | fields | stacks) TRACE, or read_trace counters PATH
//
// Reads through libkerntide-trace. It writes the text that it was given, as a caller would.
#include <kerntide/trace.h>
#include <stdio.h>
#include <string.h>

static void put_fields(const struct kt_trace_event *event)
{
    uint64_t duration_ns;
    kt_trace_event_duration_ns(event, &duration_ns);
    puts(kt_trace_event_thread_name(event));
    for (int field = 0; field < kt_trace_field_count(event); field++)
        if (kt_trace_field_kind(event, field) == KT_TRACE_TEXT)
            puts(kt_trace_field_text(event, field));
        else
            putchar((int)kt_trace_field_u64(event, field));
}

static void put_stack(const struct kt_trace_event *event)
{
    for (size_t frame = 0; frame < kt_trace_frame_count(event); frame++)
        fputs_unlocked(kt_trace_frame_function(event, frame), stdout);
}

static int read_events(const char *what, const char *path)
{
    struct kt_trace *trace;
    if (kt_trace_open(path, &trace))
        return 1;
    if (strcmp(what, "selected") == 0)
        kt_trace_select(trace, "Bench", "Step1*");
    bool has_fields = strcmp(what, "fields") == 0, has_stacks = strcmp(what, "stacks") == 0;
    const struct kt_trace_event *event;
    enum kt_trace_step step;
    while ((step = kt_trace_next(trace, -1, &event)) > KT_TRACE_END) {
        puts(kt_trace_event_name(event));
        if (has_fields)
            put_fields(event);
        if (has_stacks)
            put_stack(event);
    }
    kt_trace_close(trace);
    return step != KT_TRACE_END;
}

static int read_counters(const char *path)
{
    struct kt_trace_counters *counters;
    if (kt_trace_counters_open(&path, 1, 0, &counters))
        return 1;
    size_t count = kt_trace_counters_collect(counters);
    for (size_t i = 0; i < count; i++)
        puts(kt_trace_reading_path(kt_trace_counters_reading(counters, i)));
    kt_trace_counters_close(counters);
    return !count;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    return strcmp(arguments[1], "counters") == 0 ? read_counters(arguments[2])
                                                 : read_events(arguments[1], arguments[2]);
}
