// Samples of the profile timer and of hardware counters. Timer samples also give each CPU's time
// accounting, which Windows does not log.
#include "import/etl/importer.h"

#define TIMER_SOURCE 0
#define MAX_SOURCES 1024
#define DEFAULT_TIMER_INTERVAL 10000 // In units of FILETIME_NS.
#define DEFAULT_COUNTER_INTERVAL 65536
#define ACTIVITY_SPAN_NS (100 * NS_PER_MS)

enum sample_flag {
    SAMPLE_IN_DPC = 1,
    SAMPLE_IN_INTERRUPT = 2
};

void etl_samples_deinit(struct etl_samples *samples)
{
    vector_deinit(&samples->sources);
}

// The record at the end of a session may have a new interval of 0, beside the old one.
static struct profile_source *read_interval(struct etl_importer *importer,
                                            const struct etl_record *record, uint64_t *ret)
{
    uint64_t number = integer_at(record->payload, 0, 4);
    *ret = integer_at(record->payload, 4, 4) ?: integer_at(record->payload, 8, 4);
    return *ret && number < MAX_SOURCES ? vector_slot(&importer->samples.sources, number) : NULL;
}

void survey_interval(struct etl_importer *importer, const struct etl_record *record)
{
    uint64_t interval;
    struct profile_source *source = read_interval(importer, record, &interval);
    if (!source)
        return;
    if (!source->interval || record->id == KERNEL_INTERVAL_AT_START)
        source->interval = interval;
    struct cursor name = cursor_from(record->payload, 12);
    if (!source->name && *cursor_utf16(&name, &importer->text))
        source->name = arena_copy_text(&importer->arena, buffer_text(&importer->text));
}

bool import_interval(struct etl_importer *importer, struct due_record due)
{
    uint64_t interval;
    struct profile_source *source = read_interval(importer, due.record, &interval);
    if (source)
        source->interval = interval;
    return false;
}

static uint64_t period_of(const struct profile_source *source, bool is_timer)
{
    return is_timer ? (source->interval ?: DEFAULT_TIMER_INTERVAL) * FILETIME_NS
                    : source->interval ?: DEFAULT_COUNTER_INTERVAL;
}

static const struct profile_source *find_source(struct etl_importer *importer, uint64_t number)
{
    struct profile_source *source = vector_slot(&importer->samples.sources, number);
    if (source->id)
        return source;
    bool is_timer = number == TIMER_SOURCE;
    const char *name =
        is_timer ? "timer"
                 : source->name ?: arena_format(&importer->arena, "source_%u", (unsigned)number);
    source->id = ++importer->samples.source_count;
    trace_write(importer->writer, TRACE_SOURCES,
                &(struct trace_source){source->id, name, is_timer ? "ns" : name,
                                       period_of(source, is_timer), SOURCE_SEES_INTERRUPTS});
    if (!source->interval)
        trace_write_note(importer->writer,
                         "the file does not give the interval of %s, so Windows' default of %s is "
                         "assumed",
                         name, is_timer ? "1 ms" : "65,536 events");
    return source;
}

// A CPU in deep sleep takes no samples, so its idle time is the span less its busy time.
static void write_activity(struct etl_importer *importer, struct trace_activity *row)
{
    uint64_t busy_ns = row->user_ns + row->kernel_ns + row->interrupt_ns + row->softirq_ns;
    row->idle_ns = row->span_ns - minimum(row->span_ns, busy_ns);
    trace_write(importer->writer, TRACE_ACTIVITY, row);
    *row = (struct trace_activity){row->time_ns};
}

// Each CPU's account runs from the first sample of any CPU to the last.
static struct trace_activity *extend_account(struct etl_importer *importer, uint32_t cpu)
{
    struct trace_activity *row = &vector_slot(&importer->cpus, cpu)->activity;
    row->span_ns += importer->samples.until_ns - (row->time_ns ?: importer->samples.from_ns);
    row->time_ns = importer->samples.until_ns;
    row->scope = SCOPE_CPU_UNCOUNTED;
    row->cpu = cpu;
    return row;
}

static void account(struct etl_importer *importer, const struct trace_sample *sample,
                    enum code_context context)
{
    if (!importer->counts.samples)
        importer->samples.from_ns = sample->time_ns - minimum(sample->period, sample->time_ns);
    importer->samples.until_ns = sample->time_ns;
    struct trace_activity *row = extend_account(importer, (uint32_t)sample->cpu);
    *(context == IN_INTERRUPT     ? &row->interrupt_ns
      : context == IN_DPC         ? &row->softirq_ns
      : sample->mode == MODE_USER ? &row->user_ns
      : sample->mode == MODE_IDLE ? &row->idle_ns
                                  : &row->kernel_ns) += sample->period;
    if (row->span_ns >= ACTIVITY_SPAN_NS)
        write_activity(importer, row);
}

void finish_samples(struct etl_importer *importer)
{
    uint32_t stated =
        minimum(importer->recording.files.items->etl.cpu_count, (uint32_t)MAX_ETL_CPUS);
    for (uint32_t cpu = 0; cpu < stated || cpu < importer->cpus.count; cpu++) {
        struct trace_activity *row = extend_account(importer, cpu);
        if (row->span_ns)
            write_activity(importer, row);
    }
}

static void build_stack(struct etl_importer *importer, const struct process *process,
                        uint64_t address, struct raw_stack stack, enum code_context context)
{
    struct address_list first = stack.parts[!stack.parts[0].bytes.size];
    bool has_leaf = first.bytes.size && integer_at(first.bytes, 0, first.pointer_size) == address;
    if (!has_leaf || !address)
        vector_push(&importer->frames.stack, frame_at(importer, process, address));
    push_frames(importer, process, stack, has_leaf);
    if (context != IN_THREAD)
        vector_push(&importer->frames.stack, context_frame(importer, context));
}

static void count_sample(struct record_counts *counts, bool is_idle, const struct raw_stack *stack)
{
    counts->samples++;
    counts->busy_samples += !is_idle;
    counts->busy_with_stack += !is_idle && !raw_stack_is_empty(stack);
    counts->busy_with_two_parts += !is_idle && stack->parts[0].bytes.size &&
                                   stack->parts[1].bytes.size && !stack->shares_user_part;
}

bool import_profile_sample(struct etl_importer *importer, struct due_record due)
{
    const struct etl_record *record = due.record;
    struct cursor cursor = cursor_over(record->payload);
    uint64_t address = cursor_pointer(&cursor, record);
    uint32_t tid = cursor_u32(&cursor);
    uint64_t number = cursor_integer(&cursor, 2);
    bool is_profile = record->id == KERNEL_SAMPLE;
    number = is_profile ? TIMER_SOURCE : number;
    if (cursor.overrun || number >= MAX_SOURCES)
        return false;
    uint64_t flags = is_profile ? cursor_integer(&cursor, 1) : 0;
    enum code_context context = flags & SAMPLE_IN_INTERRUPT ? IN_INTERRUPT
                                : flags & SAMPLE_IN_DPC     ? IN_DPC
                                                            : IN_THREAD;
    const struct thread *thread = find_thread(importer, NO_ID, tid, due.time_ns);
    if (thread && thread->process->row.pid == NO_ID && record->pid != NO_ID)
        thread = find_thread(importer, record->pid, tid, due.time_ns);
    const struct process *process = thread ? thread->process : NULL;
    bool is_idle = !tid && context == IN_THREAD;
    bool in_kernel =
        context != IN_THREAD || (is_kernel_address(address, record->pointer_size) &&
                                 !(process && range_map_find(&process->address_space, address)));
    importer->frames.stack.count = 0;
    if (is_idle)
        vector_push(&importer->frames.stack, idle_frame(importer));
    else
        build_stack(importer, process, address, *due.stack, context);

    const struct profile_source *source = find_source(importer, number);
    struct trace_sample row = {
        .time_ns = due.time_ns,
        .source = source->id,
        .period = period_of(source, number == TIMER_SOURCE),
        .thread = thread ? thread->row.id : 0,
        .cpu = record->cpu,
        .mode = is_idle     ? MODE_IDLE
                : in_kernel ? MODE_KERNEL
                            : MODE_USER,
        .stack = stack_tree_intern(&importer->frames.stacks, &importer->frames.stack),
        .ending = is_idle || !raw_stack_is_empty(due.stack) ? STACK_COMPLETE : STACK_NOT_WALKED,
    };
    trace_write(importer->writer, TRACE_SAMPLES, &row);
    importer->last_measured_ns = due.time_ns;
    importer->counts.counter_samples += !is_profile;
    if (is_profile) {
        account(importer, &row, context);
        count_sample(&importer->counts, is_idle, due.stack);
    }
    return true;
}
