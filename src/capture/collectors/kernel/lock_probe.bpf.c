// Adds the lock's holder to lock:contention_begin, and looks up locks' names. clang compiles it to
// BPF.
#include "capture/collectors/kernel/lock_record.h"
#include "capture/collectors/kernel/tracer_probe.bpf.h"

#define OWNER_FLAGS 7UL
#define HELD_BY_READERS 1 // With this bit, the rest of the word is only a past holder.

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct mutex {
    struct {
        __s64 counter;
    } owner;
};
struct rw_semaphore {
    struct {
        __s64 counter;
    } owner;
};
#pragma clang attribute pop

MAP(requests, BPF_MAP_TYPE_ARRAY, struct name_request, 1, 0);

static __always_inline __u64 owner_of(void *lock, __u32 flags)
{
    struct mutex *mutex = lock;
    struct rw_semaphore *semaphore = lock;
    if (flags & LOCK_IS_MUTEX && bpf_core_field_exists(mutex->owner))
        return BPF_CORE_READ(mutex, owner.counter);
    if ((flags != LOCK_READS && flags != LOCK_WRITES) || !bpf_core_field_exists(semaphore->owner))
        return 0;
    __u64 owner = BPF_CORE_READ(semaphore, owner.counter);
    return owner & HELD_BY_READERS ? 0 : owner;
}

SEC("raw_tracepoint/contention_begin")
int at_contention(struct bpf_raw_tracepoint_args *context)
{
    const struct probe_settings *given = only_value(&settings);
    struct task_struct *owner =
        (void *)(owner_of((void *)context->args[0], context->args[1]) & ~OWNER_FLAGS);
    if (!owner || !given || !is_probed(given))
        return 0;
    struct owner_record record;
    __builtin_memset(&record, 0, sizeof(record));
    record.kernel_tid = BPF_CORE_READ(owner, pid);
    record.address = context->args[0];
    send(context, &record, sizeof(record));
    return 0;
}

SEC("raw_tracepoint/none")
int name_address(void *context)
{
    static const char format[] = "%pS";
    struct name_request *request = only_value(&requests);
    if (request)
        bpf_snprintf(request->name, sizeof(request->name), format, &request->address,
                     sizeof(request->address));
    return 0;
}
