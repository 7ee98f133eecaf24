// A timer sample stands for the period before it, so each becomes exactly that much of a slice, and
// a function's slices add up to its time in a report. Other sources have no length in time: their
// samples are drawn up to a millisecond long. The end of such a slice has its count and its value.
#include "base/text.h"
#include "render/trace_event/items.h"

#define NOMINAL_SAMPLE_NS NS_PER_MS
// Thread ids stay below this, so a further source's tracks are numbered from its multiples.
#define TID_LIMIT (UINT64_C(1) << 22)

struct slice {
    const char *name, *module;
    struct weight before; // The track's total when the slice began.
};

struct track {
    struct track_id id;
    uint64_t end_ns; // Of the last sample.
    struct weight total;
    VECTOR(struct slice) open;
    uint32_t stack; // The stack that the open slices show, if there are any.
    bool is_truncated;
};

struct timeline {
    const struct model *model;
    struct item_writer *items;
    bool with_inlined;
    uint32_t main_source;
    struct id_map numbers, named_threads;
    VECTOR(struct track) tracks;
    VECTOR(struct slice) stack; // The current sample's new frames, leaf first.
};

// The programs that one thread runs in turn share its track, under the name of the last.
static struct track *track_of(struct timeline *timeline, size_t sample)
{
    const struct model *model = timeline->model;
    uint32_t thread_id = model->samples.thread[sample], source = model->samples.source[sample];
    const struct model_thread *thread = &model->threads.items[thread_id];
    const struct model_process *process = &model->processes.items[thread->process];
    uint64_t tid = thread->tid + (source == timeline->main_source ? 0 : source * TID_LIMIT);
    // Every CPU's idle thread has id 0, and they run at once.
    if (!process->pid)
        tid += model->samples.cpu[sample];
    struct track *track =
        vector_slot(&timeline->tracks, id_map_number(&timeline->numbers, process->pid, tid) - 1);
    track->id = (struct track_id){process->pid, tid};

    size_t known = timeline->named_threads.count;
    if (id_map_number(&timeline->named_threads, thread_id, tid) > known) {
        AUTO_FREE char *name =
            source == timeline->main_source
                ? text_copy(thread->name)
                : text_format("%s: %s", thread->name, model->sources.items[source].name);
        name_track(timeline->items, track->id, process->name, name);
    }
    return track;
}

// `next` is the name of the slice that begins as these end, if any. speedscope takes an end and a
// beginning with the same time, name and arguments for one empty slice, so such an end gets
// arguments.
static void close_slices(struct timeline *timeline, struct track *track, size_t keep,
                         const char *next)
{
    for (; track->open.count > keep; track->open.count--) {
        const struct slice *slice = vector_last(&track->open);
        begin_item(timeline->items, 'E', track->id, slice->name, track->end_ns);
        bool has_arguments = !timeline->model->sources.items[timeline->main_source].is_timer ||
                             track->id.tid >= TID_LIMIT || (next && text_equal(slice->name, next));
        if (has_arguments) {
            put_item_number(timeline->items, ",\"args\":{\"samples\":",
                            track->total.samples - slice->before.samples);
            put_item_number(timeline->items,
                            ",\"value\":", track->total.value - slice->before.value);
        }
        end_item(timeline->items, has_arguments ? "}}" : "}");
    }
}

// Appends the slices of a stack's innermost frame, and returns the rest of the stack.
static uint32_t read_frame(struct timeline *timeline, uint32_t stack)
{
    const struct model *model = timeline->model;
    const struct model_frame *frame = model_leaf_frame(model, stack);
    const char *module = model->modules.items[frame->module].name;
    for (uint32_t depth = 0; timeline->with_inlined && depth < frame->location_count; depth++) {
        uint32_t inlined = model->locations.items[frame->first_location + depth].function;
        if (inlined)
            vector_push(&timeline->stack, {model->functions.items[inlined].name, module});
    }
    vector_push(&timeline->stack, {model->functions.items[frame->function].name, module});
    return model->stacks.items[stack].parent;
}

// Reads a sample's stack up to where it joins the track's previous stack, so that unchanged frames
// cost nothing. Returns how many open slices the two share.
static size_t read_stack(struct timeline *timeline, struct track *track, size_t sample)
{
    const struct model *model = timeline->model;
    uint32_t stack = model->samples.stack[sample], last = track->stack;
    bool is_truncated = model->samples.ending[sample] != STACK_COMPLETE;
    bool goes_on = track->open.count && stack && last && is_truncated == track->is_truncated;
    track->stack = stack;
    track->is_truncated = is_truncated;
    timeline->stack.count = 0;
    if (!goes_on) {
        do
            stack = read_frame(timeline, stack);
        while (stack);
        if (is_truncated)
            vector_push(&timeline->stack, {TRUNCATED_NAME, TRUNCATED_NAME});
        return 0;
    }
    // A stack's id is above its parent's.
    size_t shared = track->open.count;
    while (stack != last) {
        size_t kept = timeline->stack.count;
        if (stack > last) {
            stack = read_frame(timeline, stack);
        } else {
            last = read_frame(timeline, last);
            shared -= timeline->stack.count - kept;
            timeline->stack.count = kept;
        }
    }
    return shared;
}

static void add_sample(struct timeline *timeline, size_t sample)
{
    const struct model *model = timeline->model;
    struct track *track = track_of(timeline, sample);
    uint64_t time_ns = model->samples.time_ns[sample],
             since_ns = time_ns - minimum(time_ns, track->end_ns);
    const struct model_source *source = &model->sources.items[model->samples.source[sample]];
    uint64_t length_ns = source->is_timer
                             ? model->samples.period[sample]
                             : minimum(maximum(since_ns, NS_PER_US), NOMINAL_SAMPLE_NS);
    bool is_wait = source->kind == KIND_WAITS;
    // Timers jitter, so only a gap of half a sample means that the thread slept. Irregular ticks
    // can be three periods apart.
    bool is_irregular = source->flags & SOURCE_IRREGULAR;
    if (is_wait || since_ns > (is_irregular ? 3 : 1) * length_ns + length_ns / 2) {
        close_slices(timeline, track, 0, NULL);
        track->end_ns = is_wait ? time_ns : time_ns - length_ns;
    }

    size_t depth = read_stack(timeline, track, sample), *left = &timeline->stack.count;
    for (; depth < track->open.count && *left &&
           track->open.items[depth].name == vector_last(&timeline->stack)->name;
         --*left)
        depth++;
    close_slices(timeline, track, depth, *left ? vector_last(&timeline->stack)->name : NULL);
    for (; *left; --*left) {
        struct slice slice = *vector_last(&timeline->stack);
        slice.before = track->total;
        vector_push(&track->open, slice);
        begin_item(timeline->items, 'B', track->id, slice.name, track->end_ns);
        put_item_text(timeline->items, ",\"cat\":", slice.module);
        end_item(timeline->items, "}");
    }
    track->end_ns += length_ns;
    weight_add(&track->total, sample_weight(model, sample));
}

void write_sample_items(struct item_writer *items, bool with_inlined)
{
    const struct selection *selection = items->selection;
    struct timeline timeline = {selection->model, items, with_inlined,
                                selection_main_source(selection)};
    vector_for_each (sample, &selection->samples)
        add_sample(&timeline, *sample);
    vector_for_each (track, &timeline.tracks) {
        close_slices(&timeline, track, 0, NULL);
        vector_deinit(&track->open);
    }
    id_map_deinit(&timeline.numbers);
    id_map_deinit(&timeline.named_threads);
    vector_deinit(&timeline.tracks);
    vector_deinit(&timeline.stack);
}
