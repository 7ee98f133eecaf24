// A timer sample stands for the period before it, so each becomes exactly that much of a slice, and
// a function's slices add up to its time in a report. Other sources have no length in time: their
// samples are drawn up to a millisecond long. The end of such a slice has its count and its value.
#include "render/trace_event.h"

#include <inttypes.h>

#include "analysis/call_tree.h"
#include "base/text.h"
#include "render/counters/tracks.h"
#include "render/escape.h"
#include "render/events/timeline.h"

#define NOMINAL_SAMPLE_NS NS_PER_MS
// Thread ids stay below this, so a further source's tracks are numbered from its multiples.
#define TID_LIMIT (UINT64_C(1) << 22)

struct slice {
    const char *name, *module;
    struct weight before; // The track's total when the slice began.
};

struct track {
    uint64_t pid, tid;
    uint64_t end_ns; // Of the last sample.
    struct weight total;
    VECTOR(struct slice) open;
};

struct timeline {
    const struct model *model;
    FILE *out;
    bool with_inlined, has_events;
    uint32_t main_source;
    struct id_map numbers, named_threads;
    VECTOR(struct track) tracks;
    VECTOR(struct slice) stack; // Of the current sample, leaf first.
};

static void start_event(struct timeline *timeline, char phase, uint64_t pid, uint64_t tid,
                        const char *name)
{
    fprintf(timeline->out, "%s{\"ph\":\"%c\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64 ",\"name\":",
            timeline->has_events ? ",\n" : "\n", phase, pid, tid);
    put_json_string(name, timeline->out);
    timeline->has_events = true;
}

static void put_time(struct timeline *timeline, uint64_t time_ns)
{
    fprintf(timeline->out, ",\"ts\":%" PRIu64 ".%03" PRIu64, time_ns / NS_PER_US,
            time_ns % NS_PER_US);
}

static void put_name(struct timeline *timeline, const struct track *track, const char *kind,
                     const char *name)
{
    start_event(timeline, 'M', track->pid, track->tid, kind);
    fputs(",\"args\":{\"name\":", timeline->out);
    put_json_string(name, timeline->out);
    fputs("}}", timeline->out);
}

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
    track->pid = process->pid;
    track->tid = tid;

    size_t known = timeline->named_threads.count;
    if (id_map_number(&timeline->named_threads, thread_id, tid) > known) {
        AUTO_FREE char *name =
            source == timeline->main_source
                ? text_copy(thread->name)
                : text_format("%s: %s", thread->name, model->sources.items[source].name);
        put_name(timeline, track, "process_name", process->name);
        put_name(timeline, track, "thread_name", name);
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
        start_event(timeline, 'E', track->pid, track->tid, slice->name);
        put_time(timeline, track->end_ns);
        if (timeline->model->sources.items[timeline->main_source].is_timer &&
            track->tid < TID_LIMIT && !(next && text_equal(slice->name, next)))
            putc('}', timeline->out);
        else
            fprintf(timeline->out, ",\"args\":{\"samples\":%u,\"value\":%" PRIu64 "}}",
                    track->total.samples - slice->before.samples,
                    track->total.value - slice->before.value);
    }
}

static void read_stack(struct timeline *timeline, size_t sample)
{
    const struct model *model = timeline->model;
    timeline->stack.count = 0;
    uint32_t stack = model->samples.stack[sample];
    do {
        const struct model_frame *frame = model_leaf_frame(model, stack);
        const char *module = model->modules.items[frame->module].name;
        for (uint32_t depth = 0; timeline->with_inlined && depth < frame->location_count; depth++) {
            uint32_t inlined = model->locations.items[frame->first_location + depth].function;
            if (inlined)
                vector_push(&timeline->stack, {model->functions.items[inlined].name, module});
        }
        vector_push(&timeline->stack, {model->functions.items[frame->function].name, module});
        stack = model->stacks.items[stack].parent;
    } while (stack);
    if (model->samples.ending[sample] != STACK_COMPLETE)
        vector_push(&timeline->stack, {TRUNCATED_NAME, TRUNCATED_NAME});
}

static void add_sample(struct timeline *timeline, size_t sample)
{
    const struct model *model = timeline->model;
    struct track *track = track_of(timeline, sample);
    uint64_t time_ns = model->samples.time_ns[sample],
             since_ns = time_ns - minimum(time_ns, track->end_ns);
    uint64_t length_ns = model->sources.items[model->samples.source[sample]].is_timer
                             ? model->samples.period[sample]
                             : minimum(maximum(since_ns, NS_PER_US), NOMINAL_SAMPLE_NS);
    bool is_wait = model->sources.items[model->samples.source[sample]].kind == KIND_WAITS;
    // Timers are a little late by turns, so only a gap of half a sample means that the thread
    // slept. Irregular ticks can be three periods apart.
    bool is_irregular =
        model->sources.items[model->samples.source[sample]].flags & SOURCE_IRREGULAR;
    if (is_wait || since_ns > (is_irregular ? 3 : 1) * length_ns + length_ns / 2) {
        close_slices(timeline, track, 0, NULL);
        track->end_ns = is_wait ? time_ns : time_ns - length_ns;
    }

    read_stack(timeline, sample);
    const struct slice *root = vector_last(&timeline->stack);
    size_t depth = 0;
    while (depth < track->open.count && depth < timeline->stack.count &&
           track->open.items[depth].name == (root - depth)->name)
        depth++;
    close_slices(timeline, track, depth,
                 depth < timeline->stack.count ? (root - depth)->name : NULL);
    for (; depth < timeline->stack.count; depth++) {
        struct slice slice = {(root - depth)->name, (root - depth)->module, track->total};
        vector_push(&track->open, slice);
        start_event(timeline, 'B', track->pid, track->tid, slice.name);
        put_time(timeline, track->end_ns);
        fputs(",\"cat\":", timeline->out);
        put_json_string(slice.module, timeline->out);
        putc('}', timeline->out);
    }
    track->end_ns += length_ns;
    weight_add(&track->total, sample_weight(model, sample));
}

static void add_switches(struct timeline *timeline)
{
    static const char *const names[SWITCH_KIND_LIMIT] = {"switch in", "switch out", "preempted"};
    const struct model *model = timeline->model;
    vector_for_each (event, &model->switches) {
        const struct model_thread *thread = &model->threads.items[event->thread];
        start_event(timeline, 'i', model->processes.items[thread->process].pid, thread->tid,
                    names[event->kind]);
        put_time(timeline, event->time_ns);
        fputs(",\"s\":\"t\"}", timeline->out);
    }
}

void render_trace_event(const struct selection *selection, bool with_inlined, FILE *out)
{
    struct timeline timeline = {selection->model, out, with_inlined,
                                .main_source = selection_main_source(selection)};
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
    vector_for_each (sample, &selection->samples)
        add_sample(&timeline, *sample);
    vector_for_each (track, &timeline.tracks) {
        close_slices(&timeline, track, 0, NULL);
        vector_deinit(&track->open);
    }
    if (!selection->narrows)
        add_switches(&timeline);
    render_timeline_events(selection, &timeline.has_events, out);
    render_counter_tracks(selection, &timeline.has_events, out);
    fputs("\n]}\n", out);
    id_map_deinit(&timeline.numbers);
    id_map_deinit(&timeline.named_threads);
    vector_deinit(&timeline.tracks);
    vector_deinit(&timeline.stack);
}
