#include "capture/probes/module_passes.h"

#include "capture/event_messages.h"
#include "capture/event_watch.h"
#include "trace_writer/event_encoder.h"

#define NO_THRESHOLD UINT64_MAX

static uint64_t scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
    return (uint64_t)minimum((unsigned __int128)value * numerator / denominator,
                             (unsigned __int128)INT64_MAX);
}

// Returns 0 or an errno.
static int lower_threshold(const struct pass_reader *reader, bool *was_higher)
{
    uint64_t ticks = 0;
    int number = module_probes_get(reader->module, "threshold", &ticks);
    *was_higher = ticks > reader->threshold_ticks;
    return *was_higher ? module_probes_set(reader->module, "threshold", reader->threshold_ticks)
                       : number;
}

struct error *pass_reader_init(struct pass_reader *reader, const struct module_probes *module,
                               struct pass_settings settings)
{
    *reader = (struct pass_reader){
        module, settings, scale(settings.min_pass_ns, settings.ticks_per_second, NS_PER_SECOND)};
    vector_for_each (area, &module->areas) {
        AUTO_VECTOR struct module_passes earlier = {0};
        vector_push(&reader->last_passes, 0);
        module_probes_read_ring(module, area, vector_last(&reader->last_passes), &earlier);
    }
    bool was_higher;
    int number = lower_threshold(reader, &was_higher);
    if (!number)
        return NULL;
    pass_reader_deinit(reader);
    return error_advice(error_system(number, "cannot ask module %s for its passes", module->name),
                        "that takes root, and a kernel that is not locked down");
}

void pass_reader_deinit(struct pass_reader *reader)
{
    if (reader->module)
        module_probes_set(reader->module, "threshold", NO_THRESHOLD);
    vector_deinit(&reader->last_passes);
    vector_deinit(&reader->layouts);
    reader->module = NULL;
}

void pass_reader_restore_threshold(struct pass_reader *reader)
{
    bool was_higher;
    if (reader->module && !lower_threshold(reader, &was_higher) && was_higher)
        send_note(reader->settings.sender,
                  "another recording of module %s ended meanwhile, so a few passes may have no "
                  "event; use --probe-events in one at a time",
                  reader->module->name);
}

static const struct event_layout *layout_of(struct pass_reader *reader, unsigned probe)
{
    static const struct event_field fields[] = {{"cycles"}, {"duration_ns"}};
    struct event_layout *layout = vector_slot(&reader->layouts, probe);
    if (!layout->type)
        *layout = send_event_type(reader->settings.sender,
                                  &(struct event_type){PROBE_PROVIDER,
                                                       reader->module->probes.items[probe].name,
                                                       .field_count = ARRAY_COUNT(fields), fields});
    return layout;
}

static int by_thread_and_time(const void *a, const void *b)
{
    const struct kt_module_pass *first = a, *second = b;
    return three_way(first->tid, second->tid) ?: three_way(first->time_ns, second->time_ns);
}

static void send_block(const struct pass_reader *reader, struct event_encoder *encoder,
                       uint32_t tid)
{
    struct sender *sender = reader->settings.sender;
    if (!encoder->block.count)
        return;
    struct trace_event_block block = event_encoder_take(encoder);
    if (tid) {
        send_event_block(sender, task_table_recall(reader->settings.tasks, tid)->pid, tid, &block);
        return;
    }
    send_row(sender, TRACE_EVENT_BLOCKS, (union trace_row){.event_block = block});
    if (sender->event_watch)
        event_watch_block(sender->event_watch, sender, 0, 0, &block);
}

// A block holds the events of one thread. Events of threads that are not recorded get no thread.
static void send_passes(struct pass_reader *reader, uint32_t cpu, struct module_passes *passes)
{
    vector_for_each (pass, passes) {
        pass->tid = task_table_own_tid(reader->settings.tasks, pass->tid);
        pass->tid = task_table_recall(reader->settings.tasks, pass->tid) ? pass->tid : 0;
    }
    vector_sort(passes, by_thread_and_time);
    struct kt_calibration pool[2];
    module_probes_pool(reader->module, pool);
    CLEANUP(event_encoder_deinit) struct event_encoder encoder = {0};
    uint32_t tid = 0;
    vector_for_each (pass, passes) {
        const struct kt_calibration *sums = &pool[reader->module->probes.items[pass->probe].fast];
        uint64_t ticks = kt_less_(
            pass->ticks, kt_cost_of_passes_(kt_cost_(sums->own_ticks, sums->own_count), 1));
        struct event_value values[] = {
            {.number = ticks},
            {.number = scale(ticks, NS_PER_SECOND, reader->settings.ticks_per_second)}};
        if (values[1].number < reader->settings.min_pass_ns)
            continue;
        struct event_context context = {sender_time(reader->settings.sender, pass->time_ns),
                                        .cpu = minimum(cpu, (uint32_t)EVENT_NO_CPU)};
        if (pass->tid != tid || !event_encoder_accepts(&encoder, context.time_ns))
            send_block(reader, &encoder, tid);
        tid = pass->tid;
        event_encoder_add(&encoder, layout_of(reader, pass->probe), &context, values);
    }
    send_block(reader, &encoder, tid);
}

void pass_reader_read(struct pass_reader *reader)
{
    for (size_t i = 0; i < reader->last_passes.count; i++) {
        const struct module_area *area = &reader->module->areas.items[i];
        AUTO_VECTOR struct module_passes passes = {0};
        uint64_t lost =
            module_probes_read_ring(reader->module, area, &reader->last_passes.items[i], &passes);
        if (passes.count)
            send_passes(reader, area->cpu, &passes);
        if (!lost)
            continue;
        struct message when = sender_header(reader->settings.sender, MESSAGE_ROW);
        when.cpu = area->cpu;
        send_incident(reader->settings.sender, when, INCIDENT_KERNEL_EVENTS_LOST, lost);
        send_note(reader->settings.sender,
                  "module %s made passes faster than they could be read as events, and its "
                  "ring does not follow --buffer; give --probe-events a longer time",
                  reader->module->name);
    }
}
