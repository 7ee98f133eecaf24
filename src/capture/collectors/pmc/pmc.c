// Counters on events: a group on each CPU, which the kernel reads at each context switch and at the
// events that the plan chose.
//
// A group that follows a thread cannot be read on events if children are to inherit it, before
// Linux 6.12. So the groups count whole CPUs, and only the target's intervals are kept.
#include "base/text.h"
#include "capture/collectors/kernel/tracer.h"
#include "capture/collectors/pmc/group.h"
#include "capture/collectors/pmu_fallback.h"
#include "capture/collectors/sampler.h"
#include "os/file.h"
#include "pmu/claims.h"

// A thread that never leaves its CPU is read this often, so that a saved, circular or killed
// recording has its counts, and a filter by time can divide them.
#define READ_INTERVAL_NS (90 * NS_PER_MS)

struct counted_cpu {
    struct pmc *pmc;
    struct ring *ring;
    struct counter_group group;
    struct pmc_accounting accounting;
};

struct pmc {
    struct tracer tracer; // Used only for its rings.
    struct handlers *handlers;
    struct pmc_choice choice;
    struct triggers triggers;
    VECTOR(struct counted_cpu) cpus; // By number.
    int claim_fd;
    uint64_t next_read_ns;
    bool is_stopping;
    bool command_has_begun;
    struct buffer counts;
};

#define for_each_cpu(cpu, pmc)                                                                     \
    vector_for_each (cpu, &(pmc)->cpus)                                                            \
        if ((cpu)->ring)

static bool send_interval(void *context, const struct counted_interval *interval)
{
    const struct counted_cpu *cpu = context;
    struct pmc *pmc = cpu->pmc;
    struct sender *sender = pmc->tracer.stream.sender;
    if (interval->kind != PMC_STOPPED && !pmc->is_stopping && sender_is_behind(sender)) {
        pmc->tracer.stream.dropped++;
        return false;
    }
    struct buffer *counts = &pmc->counts;
    counts->count = 0;
    for (size_t i = 0; i < pmc->choice.named.count; i++) {
        bool counted = interval->kind != PMC_STOPPED && cpu->group.pmu_events & 1U << i;
        buffer_append_varint(counts, counted ? interval->counts[i] + 1 : 0);
    }
    struct message header = {.kind = MESSAGE_PMC_INTERVAL,
                             .time_ns = interval->end_ns,
                             .pid = interval->thread.pid,
                             .tid = interval->thread.tid};
    struct pmc_interval_message *message =
        send_message(sender, header, sizeof(*message) + counts->count);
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

// Returns false if the sample belongs to no trigger.
static bool identify(struct pmc *pmc, enum group_sample sample, struct reading *reading)
{
    struct bytes raw = buffer_bytes(&pmc->tracer.raw);
    reading->event = sample == SAMPLE_OF_SWITCH
                         ? 1
                         : id_map_get(&pmc->triggers.by_tracepoint, 0, tracepoint_record_id(raw));
    if (!reading->event)
        return false;
    const struct trigger *trigger = &pmc->triggers.list.items[reading->event - 1];
    struct handler_entry entry = trigger->handler;
    entry.raw = raw;
    reading->role = trigger->role;
    reading->span_kind = entry.type ? (unsigned)(entry.type - span_types) : 0;
    if (trigger->role == PMC_HANDLER_ENTRY)
        reading->handler = handlers_identify(pmc->handlers, entry, true);
    return true;
}

// The task table learns of a command only just after the reading at its exec.
static struct running_thread running_thread_of(const struct pmc *pmc, struct message origin)
{
    bool is_command = pmc->command_has_begun &&
                      (pid_t)origin.tid == pmc->tracer.stream.scope->target->command.pid;
    return (struct running_thread){origin.pid, origin.tid, true,
                                   is_command || tracer_is_target(&pmc->tracer, origin.tid)};
}

static void add_reading(struct counted_cpu *cpu, struct message origin, struct reading *reading)
{
    struct pmc *pmc = cpu->pmc;
    pid_t command = pmc->tracer.stream.scope->target->command.pid;
    pmc->command_has_begun |=
        command && (pid_t)origin.tid == command && reading->event == pmc->triggers.exec;
    reading->thread = running_thread_of(pmc, origin);
    accounting_add(&cpu->accounting, reading);
}

static void decode(struct stream *stream, const struct ring *ring, struct message origin)
{
    struct pmc *pmc = (struct pmc *)stream;
    struct counted_cpu *cpu = &pmc->cpus.items[ring->cpu];
    struct perf_event_header header = ring_header(ring);
    bool is_switch_in =
        header.type == PERF_RECORD_SWITCH_CPU_WIDE && !(header.misc & PERF_RECORD_MISC_SWITCH_OUT);
    if (header.type == PERF_RECORD_LOST)
        accounting_lose(&cpu->accounting);
    if (!cpu->group.members.count || (!is_switch_in && header.type != PERF_RECORD_SAMPLE))
        return;
    if (is_switch_in) {
        accounting_switch_in(&cpu->accounting, running_thread_of(pmc, origin), origin.time_ns);
        return;
    }
    struct reading reading = {origin.time_ns};
    enum group_sample sample = counter_group_decode(&cpu->group, ring, &pmc->tracer.raw, &reading);
    if (sample == SAMPLE_OF_INITIAL_THREAD)
        accounting_notice(&cpu->accounting, running_thread_of(pmc, origin));
    else if (sample != SAMPLE_OF_BROKEN_GROUP && identify(pmc, sample, &reading))
        add_reading(cpu, origin, &reading);
}

static void claim(struct pmc *pmc, const struct plan *plan)
{
    AUTO_VECTOR struct buffer events = {0};
    vector_for_each (name, &plan->pmu.counted_on)
        buffer_printf(&events, "%s%s", events.count ? "," : "", *name);
    pmc->claim_fd = pmu_claim(&pmc->choice.usable, PMU_COUNT,
                              events.count ? buffer_text(&events) : "cswitch", NULL);
}

static uint32_t find_clocks(const struct pmc_choice *choice)
{
    uint32_t clocks = 0;
    for (size_t i = 0; i < choice->named.count; i++) {
        const struct pmu_event *event = choice->named.items[i];
        const struct pmu_encoding *first = event->encodings.items;
        // That PMU's first event is the time-stamp counter.
        if (text_equal(event->unit, "ns") ||
            (event->encodings.count && text_equal(first->pmu, "msr") && !first->config))
            clocks |= 1U << i;
    }
    return clocks;
}

static uint64_t now_ns(const struct pmc *pmc)
{
    return sender_now_ns(pmc->tracer.stream.sender);
}

static void start_group(struct counted_cpu *cpu)
{
    struct reading first = {0};
    counter_group_read(&cpu->group, &first);
    first.time_ns = now_ns(cpu->pmc);
    counter_group_enable(&cpu->group);
    accounting_start(&cpu->accounting, &first);
}

static void define(const struct pmc *pmc)
{
    for (size_t i = 0; i < pmc->choice.named.count; i++) {
        const struct pmu_event *named = pmc->choice.named.items[i];
        struct trace_pmc_source row = {i + 1, named->name, named->unit};
        send_row(pmc->tracer.stream.sender, TRACE_PMC_SOURCES,
                 (union trace_row){.pmc_source = row});
    }
    for (size_t i = 0; i < pmc->triggers.list.count; i++) {
        const struct trigger *trigger = &pmc->triggers.list.items[i];
        send_row(pmc->tracer.stream.sender, TRACE_PMC_EVENTS,
                 (union trace_row){.pmc_event = {i + 1, trigger->role, trigger->name}});
    }
}

static void start_pmc(void *state)
{
    struct pmc *pmc = state;
    if (pmc->choice.is_allowed)
        define(pmc);
    for_each_cpu (cpu, pmc)
        if (cpu->group.members.count)
            start_group(cpu);
}

static void read_group(struct counted_cpu *cpu, uint64_t time_ns)
{
    struct pmc *pmc = cpu->pmc;
    struct reading reading = {time_ns};
    if (counter_group_read(&cpu->group, &reading)) {
        struct ring *ring = cpu->ring;
        ring_refresh(ring);
        (pmc->is_stopping ? accounting_finish : accounting_catch_up)(
            &cpu->accounting, &reading, ring->head == ring->tail && !ring->may_have_filled);
        return;
    }
    send_note(pmc->tracer.stream.sender,
              "counters stopped for a time, as a CPU went offline or something else took them; "
              "kerntide pmc marks the counts that are inexact");
    accounting_break(&cpu->accounting, reading.time_ns);
    counter_group_close(&cpu->group);
}

// The group was closed a round ago, so its ring has nothing of the old group.
static void reopen_group(struct counted_cpu *cpu)
{
    struct pmc *pmc = cpu->pmc;
    struct error *err =
        counter_group_open(&cpu->group, cpu->ring, &pmc->choice, &pmc->triggers, false);
    bool failed = err;
    send_refusal(pmc->tracer.stream.sender, err, "counters could not be started again");
    if (failed)
        counter_group_close(&cpu->group);
    // Nothing is missing while a CPU is offline.
    if (!failed && !cpu->group.members.count) {
        cpu->accounting.last.time_ns = now_ns(pmc);
        return;
    }
    accounting_break(&cpu->accounting, now_ns(pmc));
    if (!failed)
        start_group(cpu);
}

static void poll_pmc(void *state, uint64_t clock_ns, bool flushing)
{
    struct pmc *pmc = state;
    if (!flushing && clock_ns < pmc->next_read_ns)
        return;
    pmc->next_read_ns = clock_ns + READ_INTERVAL_NS;
    for_each_cpu (cpu, pmc) {
        if (cpu->group.members.count)
            read_group(cpu, now_ns(pmc));
        else
            reopen_group(cpu);
    }
}

// The groups are not among the stream's events, as each ends with a reading of its own. Disabling a
// group that has lost its counters would hide the loss, so that is checked first.
static void stop_pmc(void *state)
{
    struct pmc *pmc = state;
    pmc->is_stopping = true;
    for_each_cpu (cpu, pmc) {
        if (!cpu->group.members.count)
            continue;
        if (counter_group_read(&cpu->group, &(struct reading){0}))
            counter_group_disable(&cpu->group);
        uint64_t end_ns = now_ns(pmc);
        for (ring_refresh(cpu->ring); cpu->ring->tail != cpu->ring->head;)
            stream_read_record(&pmc->tracer.stream, cpu->ring);
        read_group(cpu, end_ns);
    }
}

static void close_pmc(void *state)
{
    struct pmc *pmc = state;
    vector_for_each (cpu, &pmc->cpus)
        counter_group_close(&cpu->group);
    vector_deinit(&pmc->cpus);
    cleanup_descriptor(&pmc->claim_fd);
    tracer_close(&pmc->tracer);
    triggers_deinit(&pmc->triggers);
    pmc_choice_deinit(&pmc->choice);
    vector_deinit(&pmc->counts);
}

struct error *pmc_open(struct collectors *collectors, struct stream_set *streams,
                       struct handlers *handlers, const struct sample_sources *sources)
{
    struct pmc *pmc = collectors_add(collectors, struct pmc, .start = start_pmc, .poll = poll_pmc,
                                     .stop = stop_pmc, .close = close_pmc);
    const struct plan *plan = streams->registry->scope->plan;
    pmc->handlers = handlers;
    pmc->claim_fd = -1;
    bool records_more = is_worth_making_without_pmu(plan);
    vector_for_each (source, sources)
        records_more |= !(source->flags & SOURCE_NOT_COUNTED);
    TRY(pmc_choice_init(&pmc->choice, plan, streams->sender, records_more));
    if (!pmc->choice.is_allowed)
        return NULL;
    TRY(tracer_open(&pmc->tracer, streams, false));
    pmc->tracer.stream.decode = decode;
    TRY(triggers_init(&pmc->triggers, plan, streams->sender, pmc->tracer.tracepoints));
    vector_for_each (ring, &pmc->tracer.stream.rings)
        vector_slot(&pmc->cpus, ring->cpu)->ring = ring;
    for_each_cpu (cpu, pmc) {
        cpu->pmc = pmc;
        cpu->accounting = (struct pmc_accounting){pmc->choice.named.count,
                                                  find_clocks(&pmc->choice),
                                                  pmc->triggers.has_handlers,
                                                  pmc->triggers.exec != 0,
                                                  send_interval,
                                                  cpu};
        TRY(counter_group_open(&cpu->group, cpu->ring, &pmc->choice, &pmc->triggers,
                               plan_requires_counters(plan)));
    }
    claim(pmc, plan);
    return NULL;
}
