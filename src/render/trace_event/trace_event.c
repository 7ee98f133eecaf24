#include "render/trace_event/trace_event.h"

#include "base/digits.h"
#include "render/counters/figures.h"
#include "render/trace_event/items.h"

// A track belongs to a process, and no real one has this id.
#define COUNTERS_PID 4194304
#define BATCH_SIZE (64 * KIB)

// Metadata, whose phase is M, has no time.
void begin_item(struct item_writer *items, char phase, struct track_id track, const char *name,
                uint64_t time_ns)
{
    struct buffer *out = &items->out;
    char *next = buffer_room(out, (size_t)3 * NUMBER_ROOM);
    *next = ',';
    next = stpcpy(next + items->has_items, "\n{\"ph\":\"");
    items->has_items = true;
    *next++ = phase;
    next = write_decimal(stpcpy(next, "\",\"pid\":"), track.pid);
    next = write_decimal(stpcpy(next, ",\"tid\":"), track.tid);
    buffer_end_at(out, stpcpy(next, ",\"name\":"));
    escape_for_json(out, text_bytes(name));
    if (phase == 'M')
        return;
    next = stpcpy(buffer_room(out, (size_t)3 * NUMBER_ROOM), ",\"ts\":");
    char *point = write_decimal(next, time_ns / NS_PER_US);
    buffer_end_at(out, write_decimal(point, NS_PER_US + time_ns % NS_PER_US));
    *point = '.';
}

static void flush_items(struct item_writer *items)
{
    fwrite_unlocked(items->out.items, 1, items->out.count, items->file);
    items->out.count = 0;
}

void end_item(struct item_writer *items, const char *ending)
{
    buffer_append_text(&items->out, ending);
    if (items->out.count >= BATCH_SIZE)
        flush_items(items);
}

void name_track(struct item_writer *items, struct track_id track, const char *process,
                const char *thread)
{
    for (int is_thread = 0; is_thread <= (thread != NULL); is_thread++) {
        begin_item(items, 'M', track, is_thread ? "thread_name" : "process_name", 0);
        put_item_text(items, ",\"args\":{\"name\":", is_thread ? thread : process);
        end_item(items, "}}");
    }
}

static void write_switches(struct item_writer *items)
{
    static const char *const names[SWITCH_KIND_LIMIT] = {"switch in", "switch out", "preempted"};
    const struct model *model = items->selection->model;
    vector_for_each (row, &model->switches) {
        struct thread_names thread = model_thread_names(model, (uint32_t)row->thread);
        begin_item(items, 'i', (struct track_id){thread.pid, thread.tid}, names[row->kind],
                   row->time_ns);
        end_item(items, ",\"s\":\"t\"}");
    }
}

static void write_counters(struct item_writer *items)
{
    const struct track_id track = {COUNTERS_PID, COUNTERS_PID};
    CLEANUP(counter_feed_deinit) struct counter_feed feed = {items->selection->model};
    bool is_named = false;
    for (const struct counter_value *value;
         (value = selection_next_counter_value(items->selection, &feed));) {
        // The format has no gaps.
        if (isnan(value->value))
            continue;
        if (!is_named)
            name_track(items, track, "Counters", NULL);
        is_named = true;
        // A viewer draws a value onwards from its time, but ours describes the span before it.
        begin_item(items, 'C', track, feed.model->counters.items[value->counter],
                   value->time_ns - minimum(value->span_ns, value->time_ns));
        buffer_printf(&items->out, ",\"args\":{\"value\":%s", exact_figure(value->value).text);
        end_item(items, "}}");
    }
}

void render_trace_event(const struct selection *selection, bool with_inlined, FILE *out)
{
    struct item_writer items = {selection, out};
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
    write_sample_items(&items, with_inlined);
    if (!selection->narrows)
        write_switches(&items);
    write_event_items(&items);
    write_counters(&items);
    end_item(&items, "\n]}\n");
    flush_items(&items);
    vector_deinit(&items.out);
}
