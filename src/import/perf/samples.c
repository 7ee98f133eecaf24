#include <linux/perf_event.h>

#include "base/numbers.h"
#include "base/text.h"
#include "import/perf/event_names.h"
#include "import/perf/importer.h"
#include "os/linux_abi.h"

static uint64_t fixed_period(const struct perf_event *event)
{
    if (perf_event_is_off_cpu(event))
        return 0;
    if (!event->is_frequency)
        return event->period_or_frequency;
    return perf_event_is_timer(event) && event->period_or_frequency
               ? NS_PER_SECOND / event->period_or_frequency
               : 0;
}

static uint32_t source_of(struct importer *importer, size_t index, uint64_t flags)
{
    unsigned *source = vector_slot(&importer->sources, index);
    if (*source)
        return *source;
    *source = ++importer->source_count;
    struct perf_description *description = &importer->file.description;
    const struct perf_event *event = &description->events.items[index];
    const char *name = perf_event_name(description, event);
    // Modifiers such as :ppp or /P say how it was counted, not what.
    const char *unit = perf_event_is_timer(event) || perf_event_is_off_cpu(event) ? "ns"
                       : event->type == PERF_TYPE_TRACEPOINT
                           ? "events"
                           : arena_format(&importer->arena, "%.*s", (int)strcspn(name, ":"), name);
    trace_write(importer->writer, TRACE_SOURCES,
                &(struct trace_source){*source, name, unit, fixed_period(event),
                                       flags | (event->excludes_kernel ? SOURCE_USER_ONLY : 0)});
    return *source;
}

static const struct range_map *space_for(struct importer *importer, const struct process *process,
                                         uint64_t context)
{
    static const struct range_map nothing;
    if (context == PERF_CONTEXT_KERNEL || context == PERF_CONTEXT_USER)
        return context == PERF_CONTEXT_USER ? &process->address_space : &importer->kernel_space;
    return &nothing;
}

// Returns NULL for an unknown architecture.
static const struct architecture *recorded_architecture(const struct importer *importer)
{
    const char *name = importer->file.description.architecture;
    return name ? architecture_named(name) : architecture_native();
}

// False if the sample's registers are not ones that we can unwind from.
static bool read_registers(const struct architecture *architecture, const struct perf_event *event,
                           struct perf_sample sample, struct registers *ret)
{
    if (!architecture || !sample.abi || sample.registers.big_endian ||
        (sample.abi == PERF_SAMPLE_REGS_ABI_32 && architecture->word_size == 8 &&
         !architecture->compat))
        return false;
    uint64_t values[64] = {0};
    for (unsigned bit = 0, count = 0; bit < 64; bit++) {
        uint64_t value = event->user_register_mask >> bit & 1 ? field_u64(&sample.registers) : 0;
        if (architecture->perf_register_mask >> bit & 1)
            values[count++] = value;
    }
    architecture->read_perf_registers(values, ret);
    return true;
}

// A chain of frame pointers lacks the caller of a function that has not saved its link register,
// so perf records that register too. Returns 0 if the chain lacks nothing, or we cannot tell.
static process_address missing_caller(const struct importer *importer,
                                      const struct process *process,
                                      const struct perf_sample *sample, process_address pc,
                                      struct fields rest_of_chain)
{
    const struct architecture *architecture = recorded_architecture(importer);
    struct registers registers = {0};
    if (!architecture || !architecture->has_link_register ||
        !read_registers(architecture,
                        &importer->file.description.events.items[sample->origin.event], *sample,
                        &registers))
        return 0;
    registers.pc = pc;
    return unwind_caller_in_link_register(architecture, &process->address_space, &registers,
                                          field_u64(&rest_of_chain));
}

// Markers in a chain say whose addresses follow, and the first after each is exact. The others are
// return addresses, which simpleperf has already moved into their calls. Returns how many of the
// frames are in user space.
static size_t add_chain(struct importer *importer, const struct process *process,
                        const struct perf_sample *sample, uint64_t context, bool only_user_leaf)
{
    bool in_calls = importer->file.description.simpleperf.is_recorder;
    size_t user_frames = 0;
    struct fields chain = sample->callchain;
    for (bool exact = true; chain.cursor.left && !(only_user_leaf && user_frames);) {
        uint64_t address = field_u64(&chain);
        if (address >= PERF_CONTEXT_MAX) {
            context = address;
            exact = true;
        } else if (address) {
            const struct range_map *space = space_for(importer, process, context);
            vector_push(&importer->stack,
                        import_frame_at(importer, space, address - !(exact || in_calls)));
            bool in_user = context == PERF_CONTEXT_USER;
            process_address caller = in_user && exact && sample->abi
                                         ? missing_caller(importer, process, sample, address, chain)
                                         : 0;
            if (caller)
                vector_push(&importer->stack, import_frame_at(importer, space, caller - 1));
            user_frames += in_user + (caller != 0);
            exact = false;
        }
    }
    return user_frames;
}

static enum stack_ending unwind(struct importer *importer, const struct thread *thread,
                                const struct perf_sample *sample, bool in_user)
{
    const struct perf_description *description = &importer->file.description;
    const struct architecture *architecture = recorded_architecture(importer);
    struct registers registers = {0};
    if (!read_registers(architecture, &description->events.items[sample->origin.event], *sample,
                        &registers)) {
        importer->omissions[OMITTED_STACK_COPIES]++;
        return STACK_NOT_RECORDED;
    }
    struct process *process = thread->process;
    if (!in_user && !thread_has_user_stack(thread, registers.pc, sample->stack.size))
        return STACK_COMPLETE;
    process->loading = false;
    struct stack_copy stack = {registers.values[architecture->stack_pointer], sample->stack};
    enum walk_ending ending =
        unwind_walk(architecture, &process->address_space, registers, stack, &importer->walked);
    vector_for_each (frame, &importer->walked)
        vector_push(
            &importer->stack,
            import_frame_in(importer, (struct imported_module *)frame->object, frame->address));
    if (ending == WALK_LEFT_COPY)
        return sample->stack_is_full ? STACK_BEYOND_PERF_COPY : STACK_NOT_RESIDENT;
    return (enum stack_ending)ending;
}

// Unless told to follow frame pointers, simpleperf unwinds as it records, and stores a chain.
static bool chains_were_unwound(const struct perf_description *description)
{
    return description->simpleperf.is_recorder &&
           !strstr(description->command_line ?: "", "--call-graph fp");
}

// A chain does not say why it stopped. One that found no caller at all, or wandered out of every
// mapping, surely did not reach its root; the rest are taken as perf takes them.
static enum stack_ending chain_ending(const struct importer *importer,
                                      const struct perf_event *event, size_t user_frames)
{
    bool was_unwound = chains_were_unwound(&importer->file.description);
    if (!was_unwound && importer->stack.count >= (event->max_chain_depth ?: PERF_MAX_STACK_DEPTH))
        return STACK_TOO_DEEP;
    uint32_t unmapped = id_map_get(&importer->frames, (uint32_t)importer->unknown_module.row.id, 0);
    if (!user_frames || (user_frames > 1 && *vector_last(&importer->stack) != unmapped))
        return STACK_COMPLETE;
    return was_unwound ? STACK_ENDED_BY_SIMPLEPERF : STACK_BROKEN_CHAIN;
}

static bool has_lbr_stacks(const struct perf_event *event)
{
    return event->sample_type & PERF_SAMPLE_BRANCH_STACK &&
           event->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

static enum stack_ending build_stack(struct importer *importer, const struct thread *thread,
                                     const struct perf_sample *sample, uint64_t context)
{
    const struct perf_event *event = &importer->file.description.events.items[sample->origin.event];
    importer->stack.count = 0;
    bool has_calls = has_lbr_stacks(event) && sample->branches.cursor.left;
    size_t chained = add_chain(importer, thread->process, sample, context, has_calls);
    size_t kernel_frames = importer->stack.count - chained;
    // A kernel thread has no user part, and the processor's calls are then another thread's.
    bool is_in_process = chained || !kernel_frames ||
                         (event->excludes_user_chain && thread->process->address_space.count);
    enum stack_ending ending = STACK_NOT_RECORDED;
    if (!chained && sample->abi && event->sample_type & PERF_SAMPLE_STACK_USER) {
        ending = unwind(importer, thread, sample, context == PERF_CONTEXT_USER);
    } else if (has_lbr_stacks(event) && chained <= 1 && is_in_process &&
               context != PERF_CONTEXT_GUEST) {
        ending = import_lbr_callers(importer, thread->process, sample->branches, !chained);
    } else if (importer->stack.count) {
        ending = chain_ending(importer, event, chained);
        importer->chained_samples += chained && !chains_were_unwound(&importer->file.description);
    }

    // The sampled address is more exact than the registers, where the processor gave it.
    if (!(event->sample_type & PERF_SAMPLE_IP) && importer->stack.count)
        return ending;
    const struct range_map *space = space_for(importer, thread->process, context);
    uint32_t leaf = import_frame_at(importer, space, sample->ip);
    bool chain_is_of_user = context == PERF_CONTEXT_KERNEL && !kernel_frames;
    if (chain_is_of_user || !importer->stack.count) {
        vector_push(&importer->stack, 0);
        memmove(importer->stack.items + 1, importer->stack.items,
                (importer->stack.count - 1) * sizeof(unsigned));
    }
    importer->stack.items[0] = leaf;
    return ending;
}

// When a group's leader is sampled with the members' counts, each member's increase since the last
// sample is charged to this sample's stack.
static void add_group_members(struct importer *importer, const struct perf_sample *sample,
                              struct trace_sample row)
{
    const struct perf_description *description = &importer->file.description;
    uint64_t format = description->events.items[sample->origin.event].read_format;
    if (!(format & PERF_FORMAT_GROUP) || !(format & PERF_FORMAT_ID))
        return;
    for (struct fields counts = sample->counts; counts.cursor.left;) {
        uint64_t value = field_u64(&counts), id = field_u64(&counts);
        if (format & READ_FORMAT_LOST)
            field_u64(&counts);
        uint32_t number = id_map_get(&description->events_by_id, 0, id);
        if (!number || number - 1 == sample->origin.event)
            continue;
        // An inherited counter counts each thread separately.
        uint32_t thread = description->events.items[number - 1].inherits ? sample->origin.tid : 0;
        uint64_t *last =
            vector_slot(&importer->counts, id_map_number(&importer->counters, thread, id));
        row.period = value > *last ? value - *last : 0;
        *last = value;
        row.source = source_of(importer, number - 1, SOURCE_FOLLOWER);
        if (row.period)
            sample_queue_add(&importer->samples, (struct queued_sample){row, .shares_stack = true});
    }
}

static void count_omissions(struct importer *importer, const struct perf_event *event,
                            uint64_t context)
{
    uint64_t *omissions = importer->omissions, type = event->sample_type;
    omissions[OMITTED_TRACEPOINT_FIELDS] += type & PERF_SAMPLE_RAW && !perf_event_is_off_cpu(event);
    omissions[OMITTED_BRANCH_STACKS] += type & PERF_SAMPLE_BRANCH_STACK && !has_lbr_stacks(event);
    // perf asks for data addresses with every stack copy, whether the event has any or not.
    omissions[OMITTED_DATA_ADDRESSES] +=
        type & (PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_PHYS_ADDR) ||
        (type & PERF_SAMPLE_ADDR && !(type & PERF_SAMPLE_STACK_USER));
    omissions[OMITTED_GUEST_CODE] += context == PERF_CONTEXT_GUEST;
}

// Cuts the marker and the cookie from a chain whose user part is to come. False if it has none.
static bool cut_cookie(struct fields *chain, uint64_t *ret)
{
    for (struct fields rest = *chain; rest.cursor.left;) {
        size_t left = rest.cursor.left;
        if (field_u64(&rest) != CONTEXT_USER_DEFERRED)
            continue;
        *ret = field_u64(&rest);
        chain->cursor.left -= left;
        return true;
    }
    return false;
}

void import_deferred_chain(struct importer *importer, const struct perf_record *record,
                           uint64_t time_ns)
{
    bool big_endian = importer->file.description.big_endian;
    struct fields fields = fields_over(record->body, big_endian);
    uint64_t cookie = field_u64(&fields);
    struct fields addresses = field_array(&fields, field_u64(&fields), sizeof(uint64_t));
    struct bytes user_part = cursor_bytes(&addresses.cursor, addresses.cursor.left);
    uint64_t marker = big_endian ? __builtin_bswap64(PERF_CONTEXT_USER) : PERF_CONTEXT_USER;
    for (struct queued_sample *waiting;
         user_part.size && (waiting = sample_queue_next_waiting(&importer->samples, cookie));) {
        buffer_append(&waiting->chain, &marker, sizeof(marker));
        buffer_append(&waiting->chain, user_part.data, user_part.size);
        struct perf_sample sample = {
            waiting->origin, waiting->ip,
            .callchain = fields_over((struct bytes){waiting->chain.items, waiting->chain.count},
                                     big_endian)};
        const struct thread *thread = tasks_find_thread(
            &importer->tasks, (struct task_moment){time_ns, sample.origin.pid, sample.origin.tid});
        waiting->row.ending = build_stack(importer, thread, &sample, waiting->context);
        waiting->row.stack = stack_tree_intern(&importer->stacks, &importer->stack);
        vector_deinit(&waiting->chain);
    }
}

// Where the kernel has no records of switches, `simpleperf record --trace-offcpu` samples each
// switch out, and takes the thread to be off its CPU until its next sample.
static void infer_switches(struct importer *importer, const struct perf_event *event,
                           const struct trace_sample *row)
{
    const struct perf_description *description = &importer->file.description;
    if (!description->simpleperf.traces_off_cpu || description->events.items[0].records_switches ||
        event->records_switches)
        return;
    bool *is_out = vector_slot(&importer->is_switched_out, row->thread);
    struct trace_context_switch change = {row->time_ns, row->cpu, row->thread, SWITCH_IN};
    if (*is_out)
        trace_write(importer->writer, TRACE_SWITCHES, &change);
    *is_out = event->type == PERF_TYPE_TRACEPOINT;
    change.kind = SWITCH_OUT;
    if (*is_out)
        trace_write(importer->writer, TRACE_SWITCHES, &change);
}

void import_sample(struct importer *importer, const struct perf_record *record, uint64_t time_ns)
{
    struct perf_sample sample;
    perf_parse_sample(&importer->file.description, record, &sample);
    const struct perf_event *event = &importer->file.description.events.items[sample.origin.event];
    // The program that writes off-CPU samples runs in the kernel, but their stacks are the user's.
    unsigned mode = perf_event_is_off_cpu(event) ? PERF_RECORD_MISC_USER
                                                 : record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    uint64_t context = mode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL
                       : mode <= PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER
                                                       : PERF_CONTEXT_GUEST;
    count_omissions(importer, event, context);
    struct queued_sample queued = {.ip = sample.ip, .context = context, .origin = sample.origin};
    queued.is_waiting = cut_cookie(&sample.callchain, &queued.cookie);

    const struct thread *thread = tasks_find_thread(
        &importer->tasks, (struct task_moment){time_ns, sample.origin.pid, sample.origin.tid});
    struct trace_sample row = {
        .time_ns = time_ns,
        .source = source_of(importer, sample.origin.event, 0),
        .period = event->sample_type & PERF_SAMPLE_PERIOD ? sample.period : sample.period ?: fixed_period(event) ?: 1,
        .thread = thread->row.id,
        .cpu = minimum(sample.origin.cpu, (uint32_t)SAMPLE_NO_CPU),
        .mode = context == PERF_CONTEXT_USER || mode == PERF_RECORD_MISC_GUEST_USER ? MODE_USER : MODE_KERNEL,
        .ending = build_stack(importer, thread, &sample, context),
    };
    row.stack = stack_tree_intern(&importer->stacks, &importer->stack);
    queued.row = row;
    if (queued.is_waiting) {
        queued.row.ending = STACK_NOT_RECORDED;
        struct bytes part = cursor_bytes(&sample.callchain.cursor, sample.callchain.cursor.left);
        if (part.size)
            buffer_append(&queued.chain, part.data, part.size);
    }
    sample_queue_add(&importer->samples, queued);
    add_group_members(importer, &sample, row);
    infer_switches(importer, event, &row);
}
