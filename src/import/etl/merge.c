// Merges runs of records with a heap. A run joins the heap at the time of its first record.
#include "base/memory.h"
#include "base/progress.h"
#include "import/etl/packed_switches.h"
#include "import/etl/recording.h"

// Past this limit, a run waits for room, and its early records are given a later time.
#define MAX_OPEN_BYTES (128 * MIB)

struct open_run {
    struct etl_record record; // The run's next record.
    uint32_t number;
    struct cursor rest;
    struct buffer room;
};

struct merge {
    struct etl_recording *recording;
    VECTOR(struct open_run *) heap, spare;
    struct buffer packed;
    uint64_t open_bytes;
};

static void open_run_destroy(struct open_run *run)
{
    vector_deinit(&run->room);
    free(run);
}

static void merge_deinit(struct merge *merge)
{
    vector_for_each (run, &merge->heap)
        open_run_destroy(*run);
    vector_for_each (run, &merge->spare)
        open_run_destroy(*run);
    vector_deinit(&merge->heap);
    vector_deinit(&merge->spare);
    vector_deinit(&merge->packed);
}

static bool precedes(const struct open_run *a, const struct open_run *b)
{
    return a->record.time_ns != b->record.time_ns ? a->record.time_ns < b->record.time_ns
                                                  : a->number < b->number;
}

static void heap_add(struct merge *merge, struct open_run *run)
{
    vector_push(&merge->heap, run);
    struct open_run **heap = merge->heap.items;
    size_t at = merge->heap.count - 1;
    for (; at && precedes(run, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = run;
}

static void heap_settle_first(struct merge *merge)
{
    struct open_run **heap = merge->heap.items, *run = heap[0];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < merge->heap.count; at = child) {
        child += child + 1 < merge->heap.count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], run))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

static void unpack_switches(const struct etl_recording *recording, const struct record_run *run,
                            struct bytes records, struct buffer *ret)
{
    uint32_t build = recording->files.items[run->file].etl.build;
    struct etl_record record = {.file = run->file};
    ret->count = 0;
    for (struct cursor rest = cursor_over(records);
         recording_step(recording, &rest, &record) < STEP_END;) {
        if (!record_is(&record, KERNEL_PACKED_SWITCHES))
            continue;
        struct packed_switches switches = packed_switches_over(record.payload, build);
        for (struct packed_switch next; packed_switches_next(&switches, &next);)
            append_unpacked_switch(ret, next);
    }
    name_incoming_thread(ret, run->next_tid);
}

static struct error *open_run(struct merge *merge, const struct record_run *run)
{
    struct etl_recording *recording = merge->recording;
    progress_update("importing", (uint64_t)(run - recording->runs.items), recording->runs.count);
    if (!merge->spare.count)
        vector_push(&merge->spare, allocate(1, sizeof(struct open_run)));
    struct open_run *open = *vector_last(&merge->spare);
    struct bytes records = run->kept;
    if (!records.size) {
        struct buffer *room = run->is_packed ? &merge->packed : &open->room;
        TRY(buffer_read(&recording->reader, &recording->files.items[run->file].etl, &run->buffer,
                        room));
        records = buffer_bytes(room);
    }
    if (run->is_packed) {
        unpack_switches(recording, run, records, &open->room);
        records = buffer_bytes(&open->room);
    }
    open->number = run->number;
    open->rest = cursor_over(records);
    open->record = (struct etl_record){.cpu = run->buffer.cpu,
                                       .file = run->file,
                                       .lasts = run->kept.size && !run->is_packed,
                                       .time_ns = run->first_ns};
    if (recording_step(recording, &open->rest, &open->record) >= STEP_END)
        return NULL;
    merge->spare.count--;
    merge->open_bytes += sizeof(*open) + open->room.capacity;
    heap_add(merge, open);
    return NULL;
}

static void close_first(struct merge *merge)
{
    struct open_run *run = merge->heap.items[0];
    merge->open_bytes -= sizeof(*run) + run->room.capacity;
    merge->heap.items[0] = merge->heap.items[--merge->heap.count];
    if (merge->spare.count < 2)
        vector_push(&merge->spare, run);
    else
        open_run_destroy(run);
}

static bool is_due(const struct merge *merge, const struct record_run *run)
{
    return !merge->heap.count || (run->first_ns <= merge->heap.items[0]->record.time_ns &&
                                  merge->open_bytes < MAX_OPEN_BYTES);
}

struct error *etl_recording_merge(struct etl_recording *recording, record_visitor *visit,
                                  void *context)
{
    CLEANUP(merge_deinit) struct merge merge = {recording};
    int64_t now_ns = 0;
    for (size_t next = 0;;) {
        while (next < recording->runs.count && is_due(&merge, &recording->runs.items[next]))
            TRY(open_run(&merge, &recording->runs.items[next++]));
        if (!merge.heap.count)
            return NULL;
        struct open_run *run = merge.heap.items[0];
        now_ns = run->record.time_ns = maximum(now_ns, run->record.time_ns);
        if (!record_is(&run->record, KERNEL_PACKED_SWITCHES))
            visit(context, &run->record);
        if (recording_step(recording, &run->rest, &run->record) >= STEP_END)
            close_first(&merge);
        if (merge.heap.count)
            heap_settle_first(&merge);
    }
}
