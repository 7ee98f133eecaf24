// Waits for the kernel's own locks, from lock:contention_begin and contention_end.
//
// The stack is taken at the beginning, where copying it does not keep the lock held for longer.
#include "base/text.h"
#include "capture/collectors/kernel/lock_ids.h"
#include "capture/collectors/kernel/lock_record.h"
#include "capture/collectors/kernel/tracer_probe.h"
#include "capture/task_slots.h"
#include "system/bpf/bpf.h"

// Enough for a mutex, the spinlock of its queue, and the locks of a softirq and an interrupt that
// come meanwhile.
#define MAX_NESTED_WAITS 4

struct open_wait {
    uint64_t address, start_ns;
    uint32_t flags, stack_slot;
};

struct waiter {
    struct open_wait waits[MAX_NESTED_WAITS];
    unsigned count;
    uint64_t owned_address; // The last lock that the waiter found held, and its holder.
    uint32_t owner_tid;
};

struct kernel_locks {
    struct tracer tracer;
    struct tracer_probe probe;
    struct lock_ids ids;
    struct task_slots slots;
    VECTOR(struct waiter) waiters;
};

// Every CPU's idle thread has the id 0, and every thread -1 at its very end.
static uint32_t waiter_key(const struct kernel_record *record)
{
    return record->origin.tid + 1 > 1 ? record->origin.tid : ~record->origin.cpu;
}

static struct waiter *waiter_of(struct kernel_locks *collector, const struct kernel_record *record)
{
    return vector_slot(&collector->waiters, task_slot(&collector->slots, waiter_key(record)));
}

static const char *kind_of(uint32_t flags)
{
    if (flags & LOCK_IS_MUTEX || flags == LOCK_IS_REAL_TIME)
        return OBJECT_KERNEL_LOCK "mutex";
    if (flags & LOCK_SPINS)
        return flags == LOCK_SPINS ? OBJECT_KERNEL_LOCK "spinlock" : OBJECT_KERNEL_LOCK "rwlock";
    return flags ? OBJECT_KERNEL_LOCK "rwsem" : OBJECT_KERNEL_LOCK "semaphore";
}

// The kernel writes NAME+0xOFFSET/0xSIZE [MODULE], or for a lock that is not a static variable, its
// address.
static const char *look_up_name(struct kernel_locks *collector, struct name_request *request)
{
    const struct bpf_programs *programs = collector->probe.programs;
    if (!programs || !succeeds(tracer_probe_put(&collector->probe, "requests", 0, request)) ||
        !succeeds(bpf_programs_run(programs, "name_address")) ||
        bpf_map_read(bpf_programs_map(programs, "requests"), &(uint32_t){0}, request) < 0)
        return "";
    char *end = strstr(request->name, "+0x0/") ?: strchr(request->name, '/') ?: request->name;
    *end = '\0';
    return request->name;
}

static void emit(struct kernel_locks *collector, struct message origin,
                 const struct event_type *type, const struct open_wait *wait, uint32_t holder_tid)
{
    uint64_t id = lock_id_of(&collector->ids, 0, wait->address);
    const char *name =
        lock_ids_recall(&collector->ids, id)
            ?: lock_ids_keep(&collector->ids, id,
                             look_up_name(collector, &(struct name_request){wait->address}));
    // The address of a variable would tell where the kernel lies.
    struct event_value values[] = {event_text(kind_of(wait->flags)),
                                   event_text(name),
                                   event_number(*name ? 0 : wait->address),
                                   event_number(id),
                                   event_number(holder_tid),
                                   event_number(origin.time_ns - wait->start_ns)};
    tracer_emit(&collector->tracer, origin, type, values);
}

static unsigned find_wait(const struct waiter *waiter, uint64_t address)
{
    unsigned depth = 0;
    while (depth < waiter->count && waiter->waits[depth].address != address)
        depth++;
    return depth;
}

// A mutex begins again when its waiter goes from spinning to sleeping, and back.
static void begin(void *state, const struct kernel_record *record)
{
    struct kernel_locks *collector = state;
    struct waiter *waiter = waiter_of(collector, record);
    uint64_t address = record_number(record, 0);
    uint32_t flags = (uint32_t)record_number(record, 1);
    unsigned depth = find_wait(waiter, address);
    if (depth == MAX_NESTED_WAITS)
        return;
    struct open_wait *wait = &waiter->waits[depth];
    if (depth == waiter->count) {
        size_t index = (size_t)(waiter - collector->waiters.items) * MAX_NESTED_WAITS + depth;
        *wait = (struct open_wait){
            address, record->origin.time_ns, flags,
            tracer_keep_stack(&collector->tracer, record, STACK_SLOT_OF_LOCK_WAIT(index))};
    }
    waiter->count = depth + 1;
    if (!(flags & LOCK_SPINS) && plan_traces(collector->tracer.stream.scope->plan, GROUP_WAIT)) {
        struct message origin = record->origin;
        origin.time_ns = scheduler_time(origin.time_ns);
        emit(collector, origin, &wait_on_event, wait, 0);
    }
}

static void end(void *state, const struct kernel_record *record)
{
    struct kernel_locks *collector = state;
    struct waiter *waiter = waiter_of(collector, record);
    unsigned depth = find_wait(waiter, record_number(record, 0));
    if (depth < waiter->count) {
        const struct open_wait *wait = &waiter->waits[depth];
        struct message origin = record->origin;
        origin.stack_slot = wait->stack_slot;
        emit(collector, origin, &lock_wait_event, wait,
             waiter->owned_address == wait->address ? waiter->owner_tid : 0);
        waiter->count = depth;
    }
    if (!waiter->count) {
        *waiter = (struct waiter){0};
        task_slot_release(&collector->slots, waiter_key(record));
    }
}

static void take_owner(void *state, const struct kernel_record *record)
{
    struct kernel_locks *collector = state;
    if (!tracer_is_target(&collector->tracer, record->origin.tid))
        return;
    struct owner_record owner = probe_record_as(struct owner_record, record);
    struct waiter *waiter = waiter_of(collector, record);
    if (waiter->owned_address != owner.address) {
        waiter->owned_address = owner.address;
        waiter->owner_tid = task_table_own_tid(collector->tracer.stream.tasks, owner.kernel_tid);
    }
}

// The end of any open wait may have been lost.
static void take_loss(void *state, const struct ring *ring, struct message origin)
{
    struct kernel_locks *collector = state;
    if (ring_header(ring).type == PERF_RECORD_LOST)
        vector_for_each (waiter, &collector->waiters)
            *waiter = (struct waiter){0};
}

static struct error *open_probe(struct kernel_locks *collector)
{
    TRY(tracer_probe_open(&collector->probe, &collector->tracer, PROBE_OBJECT(lock_probe),
                          take_owner));
    return tracer_probe_attach_raw(&collector->probe, "contention_begin", "at_contention");
}

static void start_kernel_locks(void *state)
{
    struct tracer *tracer = state;
    if (tracer->is_open)
        tracer_define(tracer, &lock_wait_event);
    tracer_start(tracer);
}

static void close_kernel_locks(void *state)
{
    struct kernel_locks *collector = state;
    tracer_probe_close(&collector->probe);
    tracer_close(&collector->tracer);
    lock_ids_deinit(&collector->ids);
    task_slots_deinit(&collector->slots);
    vector_deinit(&collector->waiters);
}

struct error *kernel_locks_open(struct collectors *collectors, struct stream_set *streams)
{
    struct kernel_locks *collector = collectors_add(
        collectors, struct kernel_locks, .start = start_kernel_locks, .close = close_kernel_locks);
    static const struct subscription subscriptions[] = {
        {"lock:contention_end", end, {"lock_addr"}},
        {"lock:contention_begin", begin, {"lock_addr", "flags"}, .stacks = true},
    };
    lock_ids_init(&collector->ids);
    struct tracer *tracer = &collector->tracer;
    tracer->needs_every_cpu = true;
    TRY(tracer_open_group(tracer, streams, GROUP_LOCK));
    if (!tracer->is_open)
        return NULL;
    tracer->handle_other = take_loss;
    TRY(tracer_subscribe_all(tracer, subscriptions, ARRAY_COUNT(subscriptions)));
    return sender_fall_back(streams->sender, open_probe(collector), LOCKS_WITHOUT_NAMES);
}
