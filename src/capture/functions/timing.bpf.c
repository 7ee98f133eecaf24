// Times the calls of programs' functions, at uprobes. clang compiles it to BPF.
//
// A call is kept under the stack pointer of its entry, and not on a stack of calls. Recursion,
// longjmp, exceptions and coroutines then need no care: a call that never returns is found when
// another begins in its place.
#include "binary/probing/point_roles.h"
#include "capture/functions/kernel_calls.bpf.h"

// No signed return address has a signature in these bits.
#define ADDRESS_MASK ((1ULL << 36) - 1)
#define LIFE_OF_STATIC_PROBE 0xfffffffe
#define LOADER_TIMEOUT_NS 5000000000ULL
#define MAX_REPEATS (1 << 23)

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 64 * 1024); // The largest page size.
} doorbell SEC(".maps");

MAP_BY(points, BPF_MAP_TYPE_HASH, struct point_key, struct point, MAX_PROBE_POINTS,
       BPF_F_NO_PREALLOC);
MAP(copier, BPF_MAP_TYPE_PROG_ARRAY, int, 1, 0);

// The verifier allows the registers to be read only at fixed places.
#define REGISTER(hit, x86, arm64)                                                                  \
    ({                                                                                             \
        __u64 value_;                                                                              \
        if (is_x86()) {                                                                            \
            value_ = (hit)->registers[x86];                                                        \
            HIDE(value_);                                                                          \
        } else {                                                                                   \
            value_ = (hit)->registers[arm64];                                                      \
            asm volatile("%0 += 0" : "+r"(value_));                                                \
        }                                                                                          \
        value_;                                                                                    \
    })

static __always_inline struct point *find_point(const struct hit *hit)
{
    struct uprobe_dispatch_data *dispatch = (void *)hit->task->utask->vaddr;
    struct point_key key = {bpf_get_attach_cookie(hit->registers),
                            BPF_CORE_READ(dispatch, tu, offset)};
    return bpf_map_lookup_elem(&points, &key);
}

// Go moves a stack when it grows, so a place counts from the top that its goroutine's record gives.
// A thread runs other goroutines while one waits, so each has an overhead of its own. That is kept
// in the slot at the very top, where no call can be.
static __always_inline void move_to_goroutine(struct hit *hit)
{
    __u64 goroutine = REGISTER(hit, X86_R14, ARM64_X28), stack_pointer = hit->key.place, bounds[2];
    bpf_probe_read_user(bounds, sizeof(bounds), (void *)goroutine);
    if (stack_pointer - bounds[0] >= bounds[1] - bounds[0])
        return;
    hit->key.place = goroutine;
    struct call_slot *top = find_slot(hit);
    if (top) {
        top->pid = hit->thread->pid;
        hit->overhead = &top->calls->overhead;
    }
    hit->key.place += (bounds[1] - stack_pointer) * 0x9e3779b97f4a7c15;
}

// Valid where the stack pointer is the entry's. Never returns 0.
static __always_inline __u64 return_address(const struct hit *hit, __u64 stack_pointer)
{
    __u64 address = is_x86() ? user_word(stack_pointer) : REGISTER(hit, X86_IP, ARM64_LINK);
    return address | ~ADDRESS_MASK;
}

static __always_inline __u64 step_cost(const struct timing_state *shared)
{
    return less(shared->costs[TRIAL_OF_STEP].whole, shared->costs[TRIAL_OF_RETURN_PROBE].whole);
}

static __always_inline __u64 point_cost(const struct timing_state *shared)
{
    return shared->costs[TRIAL_OF_POINTS].whole / 2;
}

struct reading {
    struct hit *hit;
    const struct value_list *list;
    struct probe_record *record;
};

static long read_one(__u32 index, struct reading *reading)
{
    __u64 number = index;
    HIDE(number);
    if (number >= MAX_PROBED_VALUES)
        return 1;
    const struct value_place *place = &reading->list->arguments[number];
    reading->record->arguments[number] = read_value(reading->hit, place);
    if (place->flags & PLACE_OF_TEXT)
        add_text(reading->record, reading->record->arguments[number] << 1 >> 1);
    return 0;
}

// NULL if there is no room.
static __always_inline struct probe_record *read_arguments(struct hit *hit,
                                                           const struct slot_key *key, __u32 values)
{
    const struct value_list *list = bpf_map_lookup_elem(&value_lists, &values);
    struct probe_record *record = list ? open_record(hit, key, values) : 0;
    if (!record)
        return 0;
    record->entry_address = REGISTER(hit, X86_IP, ARM64_PC);
    repeat(list->count, read_one, &(struct reading){hit, list, record}, 0);
    return record;
}

static __always_inline void send_call(struct hit *hit, const struct open_call *call,
                                      __u32 place_in_slot, const struct call_length *length,
                                      enum trial exit)
{
    __u64 start_ns = bpf_ktime_get_ns();
    struct slot_key key = record_key(hit, place_in_slot);
    struct probe_record *record = bpf_map_lookup_elem(&records, &key);
    const struct value_list *list = record ? bpf_map_lookup_elem(&value_lists, &record->values) : 0;
    if (list && time_record(hit, record, call, length)) {
        record->result = read_register(hit->registers, list->result.base);
        record->flags = exit == TRIAL_OF_RETURN_PROBE ? RECORD_AFTER_RETURN : 0;
        send_record(hit, record, &user_outputs);
        hit->wants_stack = true;
    }
    bpf_map_delete_elem(&records, &key);
    hit->extra_ns += bpf_ktime_get_ns() - start_ns;
}

static __always_inline void send_static_probe(struct hit *hit, __u32 values)
{
    struct slot_key key = {hit->task->pid, LIFE_OF_STATIC_PROBE};
    struct probe_record *record = read_arguments(hit, &key, values);
    const struct value_list *list = bpf_map_lookup_elem(&value_lists, &values);
    if (!record || !list)
        return;
    send_record(hit, record, &user_outputs);
    hit->wants_stack |= list->wants_stack;
    bpf_map_delete_elem(&records, &key);
}

// A tail call from a subroutine returns to its caller.
static __noinline int copy_stack(void *registers)
{
    bpf_tail_call(registers, &copier, 0);
    int nothing = 0;
    HIDE(nothing);
    return nothing;
}

static __always_inline void end_hit(struct hit *hit, __u64 cost)
{
    *hit->overhead += cost + hit->extra_ns * COST_UNIT;
    if (!hit->makes_events || !hit->wants_stack)
        return;
    __u64 start_ns = bpf_ktime_get_ns();
    int nothing = copy_stack(hit->registers);
    HIDE(nothing);
    add_overhead_since(hit, start_ns);
}

struct ending {
    struct hit *hit;
    struct call_slot *slot;
    enum trial exit;
};

static long finish_one(__u32 index, struct ending *ending)
{
    struct hit *hit = ending->hit;
    __u32 place = (ending->slot->count - 1 - index) % MAX_TAIL_CALLS;
    const struct open_call *call = &ending->slot->calls[place];
    struct call_length length =
        measure_call(hit, call, shares_overhead(hit, ending->slot), ending->exit);
    count_call(hit->shared, (struct cell_key){hit->thread->pid, hit->thread->tid, call->function},
               &length, false);
    if (hit->makes_events && call->has_record)
        send_call(hit, call, place, &length, ending->exit);
    return 0;
}

static long abandon_one(__u32 index, struct ending *ending)
{
    const struct call_slot *slot = ending->slot;
    count_unfinished(
        ending->hit->shared,
        (struct cell_key){slot->pid, slot->tid, slot->calls[index % MAX_TAIL_CALLS].function});
    return 0;
}

// Finishes the slot's calls from `first` on.
static __always_inline void finish_calls(struct hit *hit, struct call_slot *slot, __u32 first,
                                         enum trial exit)
{
    repeat(slot->count - first, finish_one, &(struct ending){hit, slot, exit}, 0);
    slot->count = first;
}

// `address` is the address that the call returns to.
static __always_inline void leave(struct hit *hit, __u64 address, enum trial exit)
{
    struct call_slot *slot = bpf_map_lookup_elem(&slots, &hit->key);
    if (!slot || !slot->count)
        return;
    // On a mismatch, the call in the slot never returned, and this is the end of an untimed call.
    if (slot->return_address ? slot->return_address != address : exit != TRIAL_OF_RETURN_PROBE)
        return;
    finish_calls(hit, slot, 0, exit);
    if (hit->shared->slot_count > MAX_KEPT_SLOTS && !bpf_map_delete_elem(&slots, &hit->key))
        __sync_fetch_and_add(&hit->shared->slot_count, -1);
}

// Whether the calls in the slot are still under way, and have jumped to this entry.
static __always_inline bool is_jumped_to(const struct hit *hit, const struct call_slot *slot,
                                         const struct point *point, __u64 address)
{
    if (!(slot->last_traits & FUNCTION_MAKES_TAIL_CALLS) || !shares_overhead(hit, slot))
        return false;
    if (slot->calls[0].function == point->function && !(point->traits & FUNCTION_IS_IN_TAIL_CYCLE))
        return false;
    return slot->last_traits & FUNCTION_HOOKS_RETURN || !slot->return_address ||
           slot->return_address == address;
}

// Returns the call, whose time has yet to be set; or NULL.
static __always_inline struct open_call *enter(struct hit *hit, const struct point *point,
                                               __u64 stack_pointer)
{
    struct call_slot *slot = find_slot(hit);
    if (!slot)
        return 0;
    bool has_return_probe = point->roles & POINT_HOOKS_RETURN;
    __u64 address = has_return_probe && !slot->count ? 0 : return_address(hit, stack_pointer);
    if (slot->count) {
        bool may_loop = (point->traits | slot->last_traits) & FUNCTION_LOOPS_TO_ENTRY;
        slot->last_traits &= ~FUNCTION_LOOPS_TO_ENTRY;
        if (may_loop && shares_overhead(hit, slot) &&
            slot->calls[(slot->count - 1) % MAX_TAIL_CALLS].function == point->function &&
            (!slot->return_address || slot->return_address == address))
            return 0;
        if (!is_jumped_to(hit, slot, point, address)) {
            repeat(slot->count, abandon_one, &(struct ending){hit, slot}, 0);
            slot->count = 0;
        } else if (slot->count == MAX_TAIL_CALLS) {
            hit->now_ns = bpf_ktime_get_ns();
            finish_calls(hit, slot, MAX_TAIL_CALLS - 1, TRIAL_OF_POINTS);
        }
    }
    if (!slot->count) {
        slot->return_address = has_return_probe ? 0 : address;
        slot->pid = hit->thread->pid;
        slot->tid = hit->thread->tid;
        slot->last_traits = 0;
    }
    // Once one of the slot's calls has a return probe, the stack no longer has the return address.
    slot->last_traits = point->traits | (slot->last_traits & FUNCTION_HOOKS_RETURN);
    struct open_call *call = &slot->calls[slot->count++ % MAX_TAIL_CALLS];
    call->function = point->function;
    call->entry_is_stepped = !!(point->roles & POINT_IS_STEPPED);
    call->has_record = false;
    if (hit->makes_events && point->call_values) {
        __u64 start_ns = bpf_ktime_get_ns();
        struct slot_key key = record_key(hit, (slot->count - 1) % MAX_TAIL_CALLS);
        call->has_record = read_arguments(hit, &key, point->call_values) != 0;
        add_overhead_since(hit, start_ns);
    }
    return call;
}

static __always_inline int pass_point(void *registers, bool makes_events)
{
    struct hit hit;
    if (!begin_hit(&hit, registers))
        return 0;
    hit.makes_events = makes_events;
    const struct point *point = find_point(&hit);
    if (!point)
        return 0;
    bool enters = point->roles & POINT_ENTERS && is_for_thread(&hit, point->function);
    __u64 stack_pointer = REGISTER(&hit, X86_SP, ARM64_SP) + point->stack_offset;
    hit.key.place = stack_pointer;
    if (point->roles & POINT_IS_IN_GO)
        move_to_goroutine(&hit);
    __u64 cost =
        point_cost(hit.shared) + (point->roles & POINT_IS_STEPPED ? step_cost(hit.shared) : 0);

    struct open_call *call = enters ? enter(&hit, point, stack_pointer) : 0;
    hit.now_ns = bpf_ktime_get_ns();
    if (call) {
        call->start_ns = hit.now_ns;
        call->overhead = *hit.overhead + cost;
    }
    if (makes_events && point->static_values && is_for_thread(&hit, TRIAL_COUNT)) {
        send_static_probe(&hit, point->static_values);
        add_overhead_since(&hit, hit.now_ns);
    }
    struct call_slot *restarted =
        point->roles & POINT_RESTARTS ? bpf_map_lookup_elem(&slots, &hit.key) : 0;
    if (restarted)
        restarted->last_traits |= FUNCTION_LOOPS_TO_ENTRY;
    if (point->roles & (POINT_RETURNS | POINT_JUMPS_OUT)) {
        // A call that ends at its own entry point has cost nothing yet.
        if (call) {
            call->start_ns -= hit.shared->costs[TRIAL_OF_POINTS].own / COST_UNIT;
            call->overhead -= cost;
            call->entry_is_stepped = false;
        }
        leave(&hit, return_address(&hit, stack_pointer), TRIAL_OF_POINTS);
    }
    end_hit(&hit, cost);
    return 0;
}

static __always_inline int pass_return(void *registers, bool makes_events)
{
    __u64 now_ns = bpf_ktime_get_ns();
    struct hit hit;
    if (!begin_hit(&hit, registers))
        return 0;
    hit.now_ns = now_ns;
    hit.makes_events = makes_events;
    hit.key.place = REGISTER(&hit, X86_SP, ARM64_SP) - (is_x86() ? sizeof(__u64) : 0);
    leave(&hit, REGISTER(&hit, X86_IP, ARM64_PC) | ~ADDRESS_MASK, TRIAL_OF_RETURN_PROBE);
    end_hit(&hit, less(hit.shared->costs[TRIAL_OF_RETURN_PROBE].whole, point_cost(hit.shared)));
    return 0;
}

SEC("uprobe")
int at_point(void *registers)
{
    return pass_point(registers, false);
}

SEC("uretprobe")
int at_return(void *registers)
{
    return pass_return(registers, false);
}

SEC("uprobe")
int record_point(void *registers)
{
    return pass_point(registers, true);
}

SEC("uretprobe")
int record_return(void *registers)
{
    return pass_return(registers, true);
}

static __always_inline void touch_values(const struct hit *hit, __u32 values)
{
    const struct value_list *list = bpf_map_lookup_elem(&value_lists, &values);
    for (__u32 i = 0; list && i < MAX_PROBED_VALUES && i < list->count; i++) {
        const struct value_place *place = &list->arguments[i];
        __u8 byte;
        if (place->flags & PLACE_IN_MEMORY)
            bpf_copy_from_user(&byte, 1, (void *)sum_of(hit, place));
        if (place->flags & PLACE_OF_TEXT)
            bpf_copy_from_user(&byte, 1, (void *)read_value(hit, place));
    }
}

// Runs before `record_point`, which cannot wait for a page that the program has yet to use.
SEC("uprobe.s")
int fault_values_in(void *registers)
{
    __u64 start_ns = bpf_ktime_get_ns();
    struct hit hit;
    const struct point *point = begin_hit(&hit, registers) ? find_point(&hit) : 0;
    if (!point)
        return 0;
    touch_values(&hit, point->call_values ?: point->static_values);
    add_overhead_since(&hit, start_ns);
    return 0;
}

struct waiter {
    struct timing_state *shared;
    __u64 ticket, deadline_ns, address;
    __u64
        waiter_id; // What the thread put in its waiter slot, or WAITER_FREE if the slot was taken.
    __u64 may_go;
};

static __always_inline __u64 *waiter_slot_of(const struct waiter *waiter)
{
    return &waiter->shared->waiter_slots[waiter->ticket % WAITER_SLOTS];
}

static long wait_once(__u32 index, struct waiter *waiter)
{
    // Reading in this way gives up the CPU if another thread needs it, under any kind of
    // preemption.
    __u8 byte;
    read_task(&byte, 1, (void *)waiter->address, (void *)bpf_get_current_task_btf(), 0);
    __u64 waiter_id = waiter->waiter_id, *waiter_slot = waiter_slot_of(waiter);
    if (*(volatile __u64 *)&waiter->shared->served_ticket >= waiter->ticket)
        waiter->may_go = !waiter_id || __sync_val_compare_and_swap(waiter_slot, waiter_id,
                                                                   WAITER_FREE) == waiter_id;
    if (waiter_id && !waiter->may_go)
        waiter->may_go =
            __sync_val_compare_and_swap(waiter_slot, WAITER_STOPPED, WAITER_FREE) == WAITER_STOPPED;
    return waiter->may_go || bpf_ktime_get_ns() > waiter->deadline_ns;
}

// See loader_hold.h. BPF has no way to sleep for a time.
SEC("uprobe.s")
int hold_loader(void *registers)
{
    struct hit hit;
    if (!begin_hit(&hit, registers) || hit.thread->pid == hit.shared->recorder_pid ||
        hit.thread->tid == hit.shared->keeper_tid)
        return 0;
    __u64 start_ns = bpf_ktime_get_ns();
    struct waiter waiter = {hit.shared, __sync_fetch_and_add(&hit.shared->tickets, 1) + 1,
                            start_ns + LOADER_TIMEOUT_NS, REGISTER(&hit, X86_SP, ARM64_SP)};
    __u64 waiter_id = waiter.ticket << 32 | hit.thread->tid;
    if (__sync_val_compare_and_swap(waiter_slot_of(&waiter), WAITER_FREE, waiter_id) == WAITER_FREE)
        waiter.waiter_id = waiter_id;
    bpf_ringbuf_output(&doorbell, &start_ns, sizeof(start_ns), BPF_RB_FORCE_WAKEUP);
    repeat(MAX_REPEATS, wait_once, &waiter, 0);
    if (!waiter.may_go) {
        __sync_fetch_and_add(&hit.shared->timed_out_loaders, 1);
        __sync_val_compare_and_swap(waiter_slot_of(&waiter), waiter_id, WAITER_FREE);
    }
    *hit.overhead += (bpf_ktime_get_ns() - start_ns) * COST_UNIT;
    return 0;
}

// The recorder runs this itself.
SEC("raw_tracepoint")
int learn_namespace(void *arguments)
{
    struct timing_state *shared = only_value(&state);
    if (shared)
        learn_pid_space(&shared->pids);
    return 0;
}
