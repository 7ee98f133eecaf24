// Samples of CPU time.
//
// Where it is allowed, the timer belongs to the CPUs, and only the target's samples are kept. It
// then runs on from one thread to the next, so a thread is sampled however short its life, and
// starting one costs nothing. A control group's timer does the same, and the kernel chooses its
// samples. Otherwise each thread inherits a timer, which starts afresh; the model shows what that
// misses as [not sampled].
//
// In every case the rate is irregular: see rotation.h. Where the kernel is the subject, a cycle
// counter takes the samples if it can do so by NMI: see cycle_time.h.
#include <inttypes.h>
#include <sys/resource.h>

#include "base/text.h"
#include "capture/collectors/collector.h"
#include "capture/collectors/timer/cycle_time.h"
#include "capture/collectors/timer/nmi.h"
#include "capture/collectors/timer/rotation.h"
#include "capture/copier/copier.h"
#include "system/perf_access.h"

// Each thread that starts must copy these events on every CPU, and leaves part of a period in each.
#define INHERITED_EVENTS 4
// The limit over all threads and CPUs. More would make attaching slow, and turns seconds long.
#define MAX_INHERITED_EVENTS 16384

// A sample without its stack is a hundredth of the size.
#define BARE_RING_FRACTION 32
#define MIN_BARE_RING_SIZE (256 * KIB)

// A tick takes longer than this to arrive. Finer times would only be noise that does not compress.
#define TICK_RESOLUTION_NS 1024

struct timer_cpu {
    uint64_t due_ns[MAX_ROTATED_EVENTS]; // The count of each event at its latest tick, if on time.
    uint64_t gaps[MAX_ROTATED_EVENTS];   // The sampler's losses and throttles by then.
    struct cycle_time cycle_time;        // Zeroed unless the CPU samples by NMI.
};

struct timer {
    const struct event_list *cpu_time; // The target's. NULL for the whole system.
    struct rotation ticks, cycles;
    VECTOR(struct timer_cpu) cpus;
    uint64_t accounted_ns; // The time covered by the samples that were kept or reported as lost.
};

// The kernel takes one sample for a tick that is late, and skips the periods that have passed.
static uint32_t count_skipped_ticks(struct timer *timer, const struct sample_facts *tick)
{
    const struct rotation *ticks = &timer->ticks;
    unsigned index = 0;
    while (index < ticks->count && ticks->events[index].period != tick->period)
        index++;
    if (!tick->count || index == ticks->count)
        return 0;
    struct timer_cpu *cpu = vector_slot(&timer->cpus, tick->origin.cpu);
    // Ticks that were lost or throttled were not skipped.
    uint64_t gaps = ticks->sampler.stream.announced_loss + ticks->sampler.throttles;
    bool follows_gap = cpu->gaps[index] != gaps;
    cpu->gaps[index] = gaps;
    uint64_t *due_ns = &cpu->due_ns[index];
    uint64_t late_ns = tick->count - minimum(tick->count, *due_ns + tick->period);
    // Each pause moves the count against the timer a little, so we start again from any tick that
    // was on time.
    bool is_on_time = !late_ns || tick->in_user || follows_gap;
    *due_ns = tick->count - (is_on_time ? 0 : late_ns % tick->period);
    return is_on_time ? 0 : (uint32_t)(late_ns / tick->period);
}

// In a container, the processes outside it have pid 0 too.
static bool is_in_idle_task(const struct sample_facts *sample)
{
    return !sample->origin.pid && !sample->has_user_state;
}

static bool keep_if_targets(struct timer *timer, const struct sample_facts *sample)
{
    const struct stream *stream = &timer->ticks.sampler.stream;
    if (timer->ticks.sampler.on_whole_cpus && !stream->scope->plan->whole_system &&
        !task_table_has_running(stream->tasks, sample->origin, sample->in_user))
        return false;
    timer->accounted_ns += (1 + sample->repeats) * timer->ticks.sampler.period;
    return true;
}

static bool keep_tick(void *context, struct sample_facts *tick)
{
    struct timer *timer = context;
    // The tick is from before the start, when the timers were being staggered.
    if (!tick->origin.time_ns)
        return false;
    tick->origin.time_ns -= tick->origin.time_ns % TICK_RESOLUTION_NS;
    tick->skipped_ticks = count_skipped_ticks(timer, tick);
    struct cycle_time *time = &vector_slot(&timer->cpus, tick->origin.cpu)->cycle_time;
    if (time->period_ns && !cycle_time_tick(time, 1 + tick->skipped_ticks, is_in_idle_task(tick)))
        return false;
    return keep_if_targets(timer, tick);
}

static bool keep_nmi(void *context, struct sample_facts *sample)
{
    struct timer *timer = context;
    uint32_t periods = cycle_time_sample(&timer->cpus.items[sample->origin.cpu].cycle_time,
                                         sample->period, is_in_idle_task(sample));
    sample->repeats = periods - 1;
    return periods && keep_if_targets(timer, sample);
}

// A CPU's ring loses other processes' samples too. The target can have lost only as many as its CPU
// time has room for.
static uint64_t filter_loss(void *context, uint64_t count)
{
    struct timer *timer = context;
    uint64_t period_ns = timer->ticks.sampler.period;
    uint64_t cpu_ns = events_read(timer->cpu_time, ANY_CPU).value;
    uint64_t missing_ns = cpu_ns - minimum(cpu_ns, timer->accounted_ns);
    count = minimum(count, missing_ns / period_ns);
    timer->accounted_ns += count * period_ns;
    return count;
}

static struct error *choose_period(const struct plan *plan, struct sender *sender, uint64_t *ret_ns)
{
    *ret_ns = plan->timer_period_ns;
    struct error *refusal = perf_check_frequency(plan_frequency_hz(plan));
    if (!refusal)
        return NULL;
    *ret_ns = NS_PER_SECOND / perf_max_frequency_hz();
    AUTO_FREE char *instead = text_format("sampled at %" PRIu64 " Hz", perf_max_frequency_hz());
    return sender_fall_back(sender, refusal, instead);
}

static unsigned count_inherited_events(const struct recording_scope *scope)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    uint64_t copies = scope->target->threads.count * scope->sampled_cpus.count;
    uint64_t limit = minimum((uint64_t)MAX_INHERITED_EVENTS, files.rlim_cur / 2);
    unsigned count = INHERITED_EVENTS;
    while (count > 1 && count * copies > limit)
        count /= 2;
    return count;
}

static struct error *open_sampler(struct timer *timer, struct stream_set *streams,
                                  struct sampler *sampler, struct trace_source source,
                                  const struct id_vector *cpus)
{
    const struct recording_scope *scope = streams->registry->scope;
    struct copier *copier = copier_of(streams);
    size_t ring_size = copier ? maximum(scope->ring_size / BARE_RING_FRACTION,
                                        minimum(scope->ring_size, MIN_BARE_RING_SIZE))
                              : scope->ring_size;
    TRY(sampler_open(sampler, streams, source, cpus, ring_size));
    sampler->copier = copier;
    sampler->on_whole_cpus = scope->cpu_wide_allowed && !scope->target->follows_cgroup;
    sampler->stream.context = timer;
    if (sampler->on_whole_cpus && timer->cpu_time)
        sampler->stream.filter_loss = filter_loss;
    return NULL;
}

static struct error *open_ticks(struct timer *timer, struct stream_set *streams,
                                struct trace_source source)
{
    const struct recording_scope *scope = streams->registry->scope;
    struct sampler *sampler = &timer->ticks.sampler;
    TRY(open_sampler(timer, streams, sampler, source, &scope->sampled_cpus));
    sampler->keep = keep_tick;
    sampler->is_maskable = true;
    bool inherited = source.flags & SOURCE_ON_THREADS;
    AUTO_VECTOR VECTOR(struct perf_event_attr) by_ring = {0};
    while (by_ring.count < sampler->stream.rings.count)
        // Before Linux 6.12, the samples of an inherited event cannot have its count.
        vector_push(&by_ring, {.type = PERF_TYPE_SOFTWARE,
                               .config = PERF_COUNT_SW_CPU_CLOCK,
                               .sample_type = inherited ? 0 : PERF_SAMPLE_READ,
                               .exclude_kernel = (source.flags & SOURCE_USER_ONLY) != 0});
    return rotation_add_events(&timer->ticks,
                               inherited ? count_inherited_events(scope) : MAX_ROTATED_EVENTS,
                               source.period, by_ring.items);
}

static struct error *open_cycles(struct timer *timer, struct stream_set *streams,
                                 struct trace_source source, const struct nmi_counters *counters)
{
    TRY(open_sampler(timer, streams, &timer->cycles.sampler, source, &counters->cpus));
    timer->cycles.sampler.keep = keep_nmi;
    vector_for_each (cpu, &counters->cpus)
        vector_slot(&timer->cpus, *cpu)->cycle_time =
            cycle_time_make(source.period, counters->cycles_per_ns);
    return rotation_add_events(&timer->cycles, MAX_ROTATED_EVENTS,
                               (uint64_t)((double)source.period * counters->cycles_per_ns),
                               counters->attributes.items);
}

// Sampling by NMI must not take a counter that the plan asks for, or approach the kernel's rate
// limit.
static bool wants_nmi(const struct recording_scope *scope)
{
    const struct plan *plan = scope->plan;
    return (plan->whole_system || plan->interrupts) && scope->cpu_wide_allowed &&
           !pmu_requests_any(&plan->pmu) &&
           (double)plan_frequency_hz(plan) * (1 + ROTATION_SPREAD) <
               (double)perf_max_frequency_hz();
}

static void stagger_timers(void *state)
{
    struct timer *timer = state;
    if (timer->ticks.sampler.on_whole_cpus)
        rotation_stagger(&timer->ticks);
}

static void start_timer(void *state)
{
    struct timer *timer = state;
    rotation_start(&timer->ticks);
    rotation_start(&timer->cycles);
}

static void poll_timer(void *state, uint64_t clock_ns, bool flushing)
{
    struct timer *timer = state;
    rotation_poll(&timer->ticks, clock_ns);
    rotation_poll(&timer->cycles, clock_ns);
}

static uint64_t timer_deadline_ns(const void *state)
{
    const struct timer *timer = state;
    return minimum(rotation_deadline_ns(&timer->ticks), rotation_deadline_ns(&timer->cycles));
}

static void close_timer(void *state)
{
    struct timer *timer = state;
    sampler_close(&timer->ticks.sampler);
    sampler_close(&timer->cycles.sampler);
    vector_deinit(&timer->cpus);
}

struct error *timer_open(struct collectors *collectors, struct stream_set *streams,
                         struct sample_sources *sources, const struct event_list *cpu_time)
{
    struct timer *timer =
        collectors_add(collectors, struct timer, .survey = stagger_timers, .start = start_timer,
                       .poll = poll_timer, .deadline_ns = timer_deadline_ns, .close = close_timer);
    const struct recording_scope *scope = streams->registry->scope;
    const struct plan *plan = scope->plan;
    timer->cpu_time = cpu_time;
    struct trace_source source = {.name = "cpu-clock", .unit = "ns"};
    TRY(choose_period(plan, streams->sender, &source.period));
    struct error *refusal = perf_check_kernel_sampling();
    source.flags = SOURCE_IRREGULAR | (refusal ? SOURCE_USER_ONLY : 0);
    TRY(sender_fall_back(streams->sender, refusal, "only user time was sampled"));
    if (!plan->whole_system)
        source.flags |= scope->cpu_wide_allowed ? SOURCE_ON_CPUS : SOURCE_ON_THREADS;

    CLEANUP(nmi_counters_deinit) struct nmi_counters counters = {0};
    if (wants_nmi(scope))
        nmi_counters_init(&counters, scope);
    source.flags |= counters.cpus.count ? SOURCE_BY_NMI : 0;

    source = sample_sources_add(sources, source);
    TRY(open_ticks(timer, streams, source));
    return counters.cpus.count ? open_cycles(timer, streams, source, &counters) : NULL;
}
