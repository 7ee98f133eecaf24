#include "model/events.h"

#include "base/memory.h"
#include "model/load.h"

void event_threads_init(struct event_threads *threads, const struct model *model)
{
    threads->processes = allocate(model->processes.count, sizeof(*threads->processes));
    threads->threads = allocate(model->threads.count, sizeof(*threads->threads));
    for (uint32_t id = 0; id < model->processes.count; id++) {
        const struct model_process *process = &model->processes.items[id];
        threads->processes[id] = (struct event_process){id, process->pid, process->name};
    }
    for (uint32_t id = 0; id < model->threads.count; id++) {
        const struct model_thread *thread = &model->threads.items[id];
        threads->threads[id] =
            (struct event_thread){thread->tid, thread->name, &threads->processes[thread->process]};
    }
}

void event_threads_deinit(struct event_threads *threads)
{
    free(threads->processes);
    free(threads->threads);
}

struct sifting {
    struct event_store *kept;
    uint64_t from_ns, to_ns, max_count;
    uint64_t count, last_ns; // Of all the events.
};

static bool sift_block(void *context, const union trace_row *row)
{
    struct sifting *sifting = context;
    const struct trace_event_block *block = &row->event_block;
    if (!event_block_makes_sense(block))
        return false;
    sifting->count += block->count;
    sifting->last_ns = maximum(sifting->last_ns, block->last_ns);
    return block->last_ns < sifting->from_ns || block->time_ns >= sifting->to_ns ||
           sifting->count > sifting->max_count || event_store_add_block(sifting->kept, block);
}

static struct model *load_sifted(struct model *model, struct trace_reader *reader, uint64_t from_ns,
                                 uint64_t to_ns, uint64_t max_count)
{
    struct sifting sifting = {&model->events, from_ns, to_ns, max_count};
    trace_reader_divert(reader, TRACE_EVENT_BLOCKS, sift_block, &sifting);
    model_load(model, reader);
    trace_reader_divert(reader, TRACE_EVENT_BLOCKS, NULL, NULL);
    model->events.count = sifting.count;
    model->events.last_ns = sifting.last_ns;
    model->duration_ns = maximum(model->duration_ns, sifting.last_ns);
    return model;
}

static struct model *create_sifted(struct trace_reader *reader, uint64_t from_ns, uint64_t to_ns,
                                   uint64_t max_count)
{
    return load_sifted(allocate(1, sizeof(struct model)), reader, from_ns, to_ns, max_count);
}

struct model *model_create_for_counter_feed(struct trace_reader *reader)
{
    struct model *model = allocate(1, sizeof(*model));
    model->has_only_counter_times = true;
    return load_sifted(model, reader, 0, 0, 0);
}

struct model *model_create_without_events(struct trace_reader *reader)
{
    return create_sifted(reader, 0, 0, 0);
}

struct model *model_create_with_events_in(struct trace_reader *reader, uint64_t from_ns,
                                          uint64_t to_ns)
{
    return create_sifted(reader, from_ns, to_ns, UINT64_MAX);
}

struct model *model_create_with_events_up_to(struct trace_reader *reader, uint64_t max_count)
{
    return create_sifted(reader, 0, UINT64_MAX, max_count);
}
