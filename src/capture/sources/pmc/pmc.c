// Counters on events: a group on each CPU, which the kernel reads at each context switch and at the
// events that the plan chose.
//
// A group that follows a thread cannot be read on events if children are to inherit it, before
// Linux 6.12. So the groups count whole CPUs, and only the target's intervals are kept.
#include "base/text.h"
#include "capture/sources/kernel/tracer.h"
#include "capture/sources/pmc/group.h"
#include "os/clock.h"
#include "pmu/claims.h"

// A thread that never leaves its CPU is read this often, so that a saved, circular or killed
// recording has its counts, and a filter by time can divide them.
#define READ_INTERVAL_NS (90 * NS_PER_MS)

struct counted_cpu {
    struct pmc *source;
    struct ring *ring;
    struct counter_group group;
    struct ledger ledger;
};

struct pmc {
    struct tracer tracer; // For its rings.
    struct pmc_choice choice;
    struct triggers triggers;
    VECTOR(struct counted_cpu) cpus; // By number.
    int claim_fd;
    uint64_t next_read_ns;
    bool is_stopping;
    bool command_has_begun;
    struct buffer counts;
};

#define for_each_cpu(cpu, source)                                                                  \
    vector_for_each (cpu, &(source)->cpus)                                                         \
        if ((cpu)->ring)

static bool send_interval(void *context, const struct ledger_interval *interval)
{
    const struct counted_cpu *cpu = context;
    struct pmc *source = cpu->source;
    struct capture *capture = source->tracer.stream.capture;
    if (interval->kind != PMC_STOPPED && !source->is_stopping && queue_is_full(capture->queue)) {
        source->tracer.stream.dropped++;
        return false;
    }
    struct buffer *counts = &source->counts;
    counts->count = 0;
    for (size_t i = 0; i < source->choice.named.count; i++) {
        bool counted = interval->kind != PMC_STOPPED && cpu->group.sources & 1U << i;
        buffer_append_varint(counts, counted ? interval->counts[i] + 1 : 0);
    }
    struct message header = {.kind = MESSAGE_PMC_INTERVAL,
                             .time_ns = interval->end_ns,
                             .pid = interval->thread.pid,
                             .tid = interval->thread.tid};
    struct pmc_interval_message *message =
        queue_add(capture->queue, header, sizeof(*message) + counts->count);
    message->row = (struct trace_pmc_interval){
        .time_ns = interval->start_ns,
        .span_ns = interval->end_ns - interval->start_ns,
        .cpu = cpu->ring->cpu,
        .kind = interval->kind,
        .unseen_ns = interval->unseen_ns,
        .handler = interval->handler,
        .event = interval->event,
        .counts = {memcpy(message + 1, counts->items, counts->count), counts->count}};
    return true;
}

// False if it is of no trigger.
static bool identify(struct pmc *source, enum group_sample sample, struct reading *reading)
{
    struct bytes raw = buffer_bytes(&source->tracer.raw);
    reading->event = sample == SAMPLE_OF_SWITCH ? 1
                                                : id_map_get(&source->triggers.by_tracepoint, 0,
                                                             tracepoint_record_id(raw));
    if (!reading->event)
        return false;
    const struct trigger *trigger = &source->triggers.list.items[reading->event - 1];
    struct handler_entry entry = trigger->handler;
    entry.raw = raw;
    reading->role = trigger->role;
    reading->span_kind = entry.type ? (unsigned)(entry.type - span_types) : 0;
    if (trigger->role == PMC_HANDLER_ENTRY)
        reading->handler = capture_identify_handler(source->tracer.stream.capture, entry, true);
    return true;
}

// The roster learns of a command only just after the reading at its exec.
static struct occupant occupant_of(const struct pmc *source, struct message origin)
{
    const struct capture *capture = source->tracer.stream.capture;
    bool is_command =
        source->command_has_begun && (pid_t)origin.tid == capture->target->command.pid;
    return (struct occupant){origin.pid, origin.tid, true,
                             is_command || is_target(capture, origin.tid)};
}

static void add_reading(struct counted_cpu *cpu, struct message origin, struct reading *reading)
{
    struct pmc *source = cpu->source;
    pid_t command = source->tracer.stream.capture->target->command.pid;
    source->command_has_begun |=
        command && (pid_t)origin.tid == command && reading->event == source->triggers.exec;
    reading->thread = occupant_of(source, origin);
    ledger_add(&cpu->ledger, reading);
}

static void decode(struct stream *stream, const struct ring *ring, struct message origin)
{
    struct pmc *source = (struct pmc *)stream;
    struct counted_cpu *cpu = &source->cpus.items[ring->cpu];
    struct perf_event_header header = ring_header(ring);
    bool is_arrival =
        header.type == PERF_RECORD_SWITCH_CPU_WIDE && !(header.misc & PERF_RECORD_MISC_SWITCH_OUT);
    if (header.type == PERF_RECORD_LOST)
        ledger_lose(&cpu->ledger);
    if (!cpu->group.members.count || (!is_arrival && header.type != PERF_RECORD_SAMPLE))
        return;
    if (is_arrival) {
        ledger_switch_in(&cpu->ledger, occupant_of(source, origin), origin.time_ns);
        return;
    }
    struct reading reading = {origin.time_ns};
    enum group_sample sample =
        counter_group_decode(&cpu->group, ring, &source->tracer.raw, &reading);
    if (sample == SAMPLE_OF_SCOUT)
        ledger_notice(&cpu->ledger, occupant_of(source, origin));
    else if (sample != SAMPLE_OF_BROKEN_GROUP && identify(source, sample, &reading))
        add_reading(cpu, origin, &reading);
}

static void claim(struct pmc *source, const struct plan *plan)
{
    AUTO_VECTOR struct buffer events = {0};
    vector_for_each (name, &plan->pmu.counted_on)
        buffer_printf(&events, "%s%s", events.count ? "," : "", *name);
    source->claim_fd = pmu_claim(&source->choice.usable, PMU_COUNT,
                                 events.count ? buffer_text(&events) : "cswitch");
}

static uint32_t find_clocks(const struct pmc_choice *choice)
{
    uint32_t clocks = 0;
    for (size_t i = 0; i < choice->named.count; i++) {
        const struct pmu_source *source = choice->named.items[i];
        const struct pmu_encoding *first = source->encodings.items;
        // That PMU's first event is the time-stamp counter.
        if (text_equal(source->unit, "ns") ||
            (source->encodings.count && text_equal(first->pmu, "msr") && !first->config))
            clocks |= 1U << i;
    }
    return clocks;
}

static struct error *open_pmc(void *state, struct capture *capture)
{
    struct pmc *source = state;
    source->claim_fd = -1;
    TRY(pmc_choice_init(&source->choice, capture));
    if (!source->choice.is_allowed)
        return NULL;
    TRY(tracer_open(&source->tracer, capture, false));
    source->tracer.stream.decode = decode;
    TRY(triggers_init(&source->triggers, capture, source->tracer.tracepoints));
    vector_for_each (ring, &source->tracer.stream.rings)
        vector_slot(&source->cpus, ring->cpu)->ring = ring;
    for_each_cpu (cpu, source) {
        cpu->source = source;
        cpu->ledger = (struct ledger){source->choice.named.count,
                                      find_clocks(&source->choice),
                                      source->triggers.has_handlers,
                                      source->triggers.exec != 0,
                                      send_interval,
                                      cpu};
        TRY(counter_group_open(&cpu->group, capture, cpu->ring, &source->choice, &source->triggers,
                               plan_requires_counters(capture->plan)));
    }
    claim(source, capture->plan);
    return NULL;
}

static uint64_t now_ns(const struct pmc *source)
{
    return capture_time(source->tracer.stream.capture, clock_now_ns());
}

static void start_group(struct counted_cpu *cpu)
{
    struct reading first = {0};
    counter_group_read(&cpu->group, &first);
    first.time_ns = now_ns(cpu->source);
    counter_group_enable(&cpu->group);
    ledger_start(&cpu->ledger, &first);
}

// The arena outlasts the resolver.
static void define(const struct pmc *source, struct capture *capture)
{
    for (size_t i = 0; i < source->choice.named.count; i++) {
        const struct pmu_source *named = source->choice.named.items[i];
        struct trace_pmc_source row = {i + 1, arena_copy_text(&capture->arena, named->name),
                                       arena_copy_text(&capture->arena, named->unit)};
        capture_write(capture, TRACE_PMC_SOURCES, (union trace_row){.pmc_source = row});
    }
    for (size_t i = 0; i < source->triggers.list.count; i++) {
        const struct trigger *trigger = &source->triggers.list.items[i];
        capture_write(capture, TRACE_PMC_EVENTS,
                      (union trace_row){.pmc_event = {i + 1, trigger->role, trigger->name}});
    }
}

static void start_pmc(void *state, struct capture *capture)
{
    struct pmc *source = state;
    capture->has_pmc = source->choice.is_allowed;
    if (capture->has_pmc)
        define(source, capture);
    for_each_cpu (cpu, source)
        if (cpu->group.members.count)
            start_group(cpu);
}

static void read_group(struct counted_cpu *cpu, uint64_t time_ns)
{
    struct pmc *source = cpu->source;
    struct reading reading = {time_ns};
    if (counter_group_read(&cpu->group, &reading)) {
        struct ring *ring = cpu->ring;
        ring_refresh(ring);
        (source->is_stopping ? ledger_finish : ledger_catch_up)(
            &cpu->ledger, &reading, ring->head == ring->tail && !ring->may_have_filled);
        return;
    }
    capture_note(source->tracer.stream.capture,
                 "counters stopped for a time, as a CPU went offline or something else took them; "
                 "kerntide pmc marks the counts that are inexact");
    ledger_break(&cpu->ledger, reading.time_ns);
    counter_group_close(&cpu->group);
}

// It was closed a round ago, so its ring has nothing of the old group.
static void revive_group(struct counted_cpu *cpu, struct capture *capture)
{
    struct pmc *source = cpu->source;
    struct error *err = counter_group_open(&cpu->group, capture, cpu->ring, &source->choice,
                                           &source->triggers, false);
    if (err) {
        capture_note(capture, "counters could not be started again: %s", err->message);
        error_destroy(err);
        counter_group_close(&cpu->group);
    }
    // Nothing is missing while a CPU is offline.
    if (!err && !cpu->group.members.count) {
        cpu->ledger.last.time_ns = now_ns(source);
        return;
    }
    ledger_break(&cpu->ledger, now_ns(source));
    if (!err)
        start_group(cpu);
}

static void poll_pmc(void *state, struct capture *capture, uint64_t clock_ns, bool flushing)
{
    struct pmc *source = state;
    if (!flushing && clock_ns < source->next_read_ns)
        return;
    source->next_read_ns = clock_ns + READ_INTERVAL_NS;
    for_each_cpu (cpu, source) {
        if (cpu->group.members.count)
            read_group(cpu, now_ns(source));
        else
            revive_group(cpu, capture);
    }
}

// The groups are not among the stream's events, as each ends with a reading of its own. Disabling
// one that has lost its counters would hide that, so that is asked first.
static void stop_pmc(void *state, struct capture *capture)
{
    struct pmc *source = state;
    source->is_stopping = true;
    for_each_cpu (cpu, source) {
        if (!cpu->group.members.count)
            continue;
        if (counter_group_read(&cpu->group, &(struct reading){0}))
            counter_group_disable(&cpu->group);
        uint64_t end_ns = now_ns(source);
        for (ring_refresh(cpu->ring); cpu->ring->tail != cpu->ring->head;)
            stream_read_record(&source->tracer.stream, cpu->ring);
        read_group(cpu, end_ns);
    }
}

static bool is_wanted(const struct plan *plan)
{
    return plan->pmu.counted.count;
}

static void close_pmc(void *state)
{
    struct pmc *source = state;
    vector_for_each (cpu, &source->cpus)
        counter_group_close(&cpu->group);
    vector_deinit(&source->cpus);
    cleanup_descriptor(&source->claim_fd);
    tracer_close(&source->tracer);
    triggers_deinit(&source->triggers);
    pmc_choice_deinit(&source->choice);
    vector_deinit(&source->counts);
}

const struct source_type pmc_source = {
    .state_size = sizeof(struct pmc),
    .is_wanted = is_wanted,
    .open = open_pmc,
    .start = start_pmc,
    .poll = poll_pmc,
    .stop = stop_pmc,
    .close = close_pmc,
};
