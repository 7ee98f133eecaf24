// Records wake-ups, each with the thread, timer or interrupt that caused it.
//
// A thread is woken from wherever the waker runs, so these are read on every CPU, and kept only if
// the woken thread is the target's. The event is that thread's; its stack is the waker's.
#include <stdio.h>

#include "base/text.h"
#include "capture/collectors/kernel/tracer.h"
#include "capture/task_records.h"

#define RECEIVE_SOFTIRQ 3 // NET_RX

struct waker {
    const char *kind; // NULL for none.
    char name[32];
    uint32_t sender_tid; // Whose packet the softirq delivers, or 0.
};

// What a CPU is running, for each kind of context.
struct interrupt_context {
    struct waker hard, soft;
    // A thread that has sent a packet to this machine, whose softirq is yet to run.
    uint32_t sender_tid;
};

struct wakeups {
    struct tracer tracer;
    VECTOR(struct interrupt_context) cpus;
    struct task_table outsiders; // Kept only for their names.
};

static struct waker *running(struct wakeups *collector, const struct kernel_record *record,
                             bool hard)
{
    struct interrupt_context *cpu = vector_slot(&collector->cpus, record->origin.cpu);
    return hard ? &cpu->hard : &cpu->soft;
}

static void enter_handler(void *collector, const struct kernel_record *record)
{
    struct waker *waker = running(collector, record, true);
    struct event_value name = record_text(record, 0);
    *waker = (struct waker){WAKER_INTERRUPT};
    if (name.size)
        memcpy(waker->name, name.data, minimum(name.size, sizeof(waker->name) - 1));
}

static void enter_timer(void *collector, const struct kernel_record *record)
{
    if (tracepoint_record_context(record->raw) == CONTEXT_HARD_INTERRUPT)
        *running(collector, record, true) = (struct waker){WAKER_TIMER, "timer"};
}

static void leave_hard(void *collector, const struct kernel_record *record)
{
    running(collector, record, true)->kind = NULL;
}

// A packet for this machine is delivered by a softirq that the sender raises, and then runs itself.
static void raise_receive(void *state, const struct kernel_record *record)
{
    struct wakeups *collector = state;
    bool is_sent = tracepoint_record_context(record->raw) == CONTEXT_THREAD;
    vector_slot(&collector->cpus, record->origin.cpu)->sender_tid =
        is_sent ? record->origin.tid : 0;
}

static void enter_softirq(void *state, const struct kernel_record *record)
{
    struct wakeups *collector = state;
    struct waker *waker = running(collector, record, false);
    const char *name = softirq_name(record_number(record, 0));
    bool is_timer = text_ends_with(name, "TIMER");
    waker->kind = is_timer ? WAKER_TIMER : WAKER_INTERRUPT;
    snprintf(waker->name, sizeof(waker->name), "%s", is_timer ? "timer" : name);
    waker->sender_tid = 0;
    if (record_number(record, 0) != RECEIVE_SOFTIRQ)
        return;
    uint32_t *sender_tid = &collector->cpus.items[record->origin.cpu].sender_tid;
    waker->sender_tid = *sender_tid == record->origin.tid ? *sender_tid : 0;
    *sender_tid = 0;
}

static const char *name_of(struct wakeups *collector, struct message origin)
{
    if (!origin.tid)
        return collector->outsiders.in_namespace ? OUTSIDE_THE_CONTAINER : "swapper";
    const struct known_thread *thread = task_table_find(collector->tracer.stream.tasks, origin.tid)
                                            ?: task_table_recall(&collector->outsiders, origin.tid);
    if (!thread || !*thread->name) {
        struct task_status status;
        bool found = task_read_status((pid_t)origin.tid, &status);
        task_table_apply(
            &collector->outsiders,
            (struct task_change){TASK_RENAMED, origin, .name = found ? status.name : "[unknown]"});
        thread = task_table_recall(&collector->outsiders, origin.tid);
    }
    return thread->name;
}

static void take_wakeup(void *state, const struct kernel_record *record)
{
    struct wakeups *collector = state;
    const struct task_table *tasks = collector->tracer.stream.tasks;
    const struct known_thread *woken =
        task_table_find(tasks, task_table_own_tid(tasks, (uint32_t)record_number(record, 0)));
    if (!woken)
        return;
    struct event_value values[] = {event_text("[interrupt]"), event_text(WAKER_INTERRUPT), {{0}}};
    enum kernel_context context = tracepoint_record_context(record->raw);
    const struct waker *waker = running(collector, record, context == CONTEXT_HARD_INTERRUPT);
    if (context == CONTEXT_THREAD) {
        // The last thread of a process wakes its parent after perf no longer has an id for it.
        struct message from = record->origin;
        if (from.tid == UINT32_MAX)
            from.tid = task_table_own_tid(tasks, tracepoint_record_tid(record->raw)) ?: from.tid;
        values[0] = event_text(name_of(collector, from));
        values[1] = event_text(WAKER_THREAD);
        values[2] = event_number(from.tid);
    } else if (waker->kind) {
        values[0] = event_text(waker->name);
        values[1] = event_text(waker->kind);
        values[2] = event_number(waker->sender_tid);
    }
    struct message origin = record->origin;
    origin.time_ns = scheduler_time(origin.time_ns);
    origin.pid = woken->pid;
    origin.tid = woken->tid;
    origin.stack_slot = tracer_keep_stack(&collector->tracer, record, STACK_SLOT_NEXT_EVENT);
    tracer_emit(&collector->tracer, origin, &wakeup_event, values);
}

// A waker often exits at once, and is then gone from /proc before we hear of it.
static void take_other(void *state, const struct ring *ring, struct message origin)
{
    struct wakeups *collector = state;
    struct perf_event_header header = ring_header(ring);
    union {
        struct task_record task;
        struct name_record name;
    } body = {0};
    ring_copy(ring, sizeof(header), &body, minimum(header.size - sizeof(header), sizeof(body)));
    if (header.type == PERF_RECORD_LOST) {
        *vector_slot(&collector->cpus, origin.cpu) = (struct interrupt_context){0};
    } else if (header.type == PERF_RECORD_FORK) {
        struct short_text name;
        snprintf(name.text, sizeof(name.text), "%s", name_of(collector, origin));
        origin = (struct message){.pid = body.task.pid, .tid = body.task.tid};
        task_table_apply(&collector->outsiders,
                         (struct task_change){TASK_RENAMED, origin, .name = name.text});
    } else if (header.type == PERF_RECORD_COMM) {
        origin = (struct message){.pid = body.name.pid, .tid = body.name.tid};
        task_table_apply(&collector->outsiders,
                         (struct task_change){TASK_RENAMED, origin, .name = body.name.name});
    }
}

static void start_wakeups(void *state)
{
    struct tracer *tracer = state;
    if (tracer->is_open)
        tracer_define(tracer, &wakeup_event);
    tracer_start(tracer);
}

static void close_wakeups(void *state)
{
    struct wakeups *collector = state;
    tracer_close(&collector->tracer);
    vector_deinit(&collector->cpus);
    task_table_deinit(&collector->outsiders);
}

struct error *wakeups_open(struct collectors *collectors, struct stream_set *streams)
{
    struct wakeups *collector =
        collectors_add(collectors, struct wakeups, .start = start_wakeups, .close = close_wakeups);
    static const struct subscription subscriptions[] = {
        {"irq:irq_handler_exit", leave_hard, .on_every_thread = true},
        {"timer:hrtimer_expire_exit", leave_hard, .on_every_thread = true},
        {"irq:irq_handler_entry", enter_handler, {"name"}, .on_every_thread = true},
        {"timer:hrtimer_expire_entry", enter_timer, .on_every_thread = true},
        {"irq:softirq_entry", enter_softirq, {"vec"}, .on_every_thread = true},
        {"irq:softirq_raise", raise_receive, .filter = "vec == 3", .on_every_thread = true},
        {"sched:sched_waking", take_wakeup, {"pid"}, .stacks = true, .on_every_thread = true},
    };
    task_table_init(&collector->outsiders);
    if (collector->outsiders.in_namespace &&
        !plan_traces(streams->registry->scope->plan, GROUP_CSWITCH))
        return sender_fall_back(
            streams->sender,
            error_failure("in a container, only a thread's switches tell which wake-ups are its "
                          "own; add --trace cswitch"),
            "wakeup events were not recorded");
    TRY(tracer_open_group(&collector->tracer, streams, GROUP_WAKEUP));
    if (!collector->tracer.is_open)
        return NULL;
    collector->tracer.handle_other = take_other;
    TRY(tracer_subscribe_all(&collector->tracer, subscriptions, ARRAY_COUNT(subscriptions)));
    struct perf_event_attr names = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .task = true, .comm = true};
    return stream_add_event(&collector->tracer.stream, names, events_open_on_cpu);
}
