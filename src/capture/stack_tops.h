// Where each thread's stack begins, as learnt from unwinding it, so that no more is queued.
//
// The kernel copies until it meets unmapped memory: the environment above a main thread's stack,
// and for other threads often all 64 KiB of whatever lies next. The resolver tells the draining
// thread how much was needed. The resolver lags, so each use of a thread id has a number, its
// `life`, and reports about an earlier life are ignored.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/numbers.h"

#define STACK_TOP_SLOTS 1024
#define STACK_TOP_BITS 48
#define STACK_TOP_UNKNOWABLE ((UINT64_C(1) << STACK_TOP_BITS) - 1)
// The dynamic loader's first frame and the program's are a few words apart.
#define STACK_TOP_MARGIN 256
// How much is copied of a stack whose top is not known, such as a coroutine's, unless the thread
// had a deeper one within DEEP_STACK_MEMORY_NS.
#define USUAL_STACK_SIZE (64 * KIB)
#define DEEP_STACK_MEMORY_NS NS_PER_SECOND

// Starts zeroed.
struct stack_tops {
    struct {
        uint32_t tid; // `tid` and `life` belong to the draining thread.
        uint16_t life;
        _Atomic uint64_t learnt; // Written by the resolver: a life, above an address.
        _Atomic uint64_t deep_until_ns;
    } slots[STACK_TOP_SLOTS];
};

// For the draining thread, when `tid` starts or runs another program.
static inline void stack_tops_forget(struct stack_tops *tops, uint32_t tid)
{
    tops->slots[tid % STACK_TOP_SLOTS].tid = tid;
    tops->slots[tid % STACK_TOP_SLOTS].life++;
}

struct stack_advice {
    uint64_t top; // 0 if it is not known yet.
    bool is_deep;
};

// For the draining thread.
static inline struct stack_advice stack_tops_advise(struct stack_tops *tops, uint32_t tid,
                                                    uint64_t time_ns, uint16_t *ret_life)
{
    __auto_type slot = &tops->slots[tid % STACK_TOP_SLOTS];
    if (slot->tid != tid)
        stack_tops_forget(tops, tid);
    *ret_life = slot->life;
    uint64_t learnt = atomic_load_explicit(&slot->learnt, memory_order_relaxed);
    return (struct stack_advice){
        learnt >> STACK_TOP_BITS == slot->life ? learnt & STACK_TOP_UNKNOWABLE : 0,
        time_ns < atomic_load_explicit(&slot->deep_until_ns, memory_order_relaxed)};
}

// For the draining thread: how much of a copy of `size` bytes from `sp` is worth queueing.
static inline size_t stack_tops_trim(struct stack_tops *tops, uint32_t tid, uint64_t sp,
                                     size_t size, uint16_t *ret_life)
{
    uint64_t top = stack_tops_advise(tops, tid, 0, ret_life).top;
    return top > sp ? minimum(size, top - sp + STACK_TOP_MARGIN) : size;
}

// For the resolver.
static inline void stack_tops_note_depth(struct stack_tops *tops, uint32_t tid, uint64_t time_ns)
{
    atomic_store_explicit(&tops->slots[tid % STACK_TOP_SLOTS].deep_until_ns,
                          time_ns + DEEP_STACK_MEMORY_NS, memory_order_relaxed);
}

// For the resolver. The highest top wins. A thread that changes stacks may turn out to need what
// was trimmed, and is then given STACK_TOP_UNKNOWABLE.
static inline void stack_tops_learn(struct stack_tops *tops, uint32_t tid, uint16_t life,
                                    uint64_t top)
{
    _Atomic uint64_t *learnt = &tops->slots[tid % STACK_TOP_SLOTS].learnt;
    uint64_t old = atomic_load_explicit(learnt, memory_order_relaxed);
    uint64_t new = (uint64_t)life << STACK_TOP_BITS | minimum(top, STACK_TOP_UNKNOWABLE);
    if (old >> STACK_TOP_BITS != life || new > old)
        atomic_store_explicit(learnt, new, memory_order_relaxed);
}
