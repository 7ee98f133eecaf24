// Why a thread is in a state, in the words that a report has for it.
//
// Millions of spans have a few hundred causes, so each is described once, and a span has its
// number.
#pragma once

#include "analysis/path/moments.h"
#include "analysis/waits/groups.h"
#include "model/lock_stacks.h"

// Why a cause lacks the details that a span would give.
enum cause_gap {
    GAP_NONE,
    GAP_LOST,        // Records were lost.
    GAP_UNRECORDED,  // The trace does not have that part of the thread's life.
    GAP_NO_SWITCHES, // The trace has only samples, and none of this time.
    GAP_NOTHING,     // The trace has neither samples nor switches.
    GAP_EXITING,     // The kernel is tearing the thread down, after the record of its exit.
};

struct cause_key {
    uint32_t thread, stack;
    enum thread_activity activity;
    uint32_t ending;
    enum cause_gap gap;
    bool has_recorded_waker;
    bool is_brief;     // As in lateness.h.
    uint32_t cpu_user; // The thread that had the CPU that this one was ready for, or 0.
    const struct wait_object *object;
    const char *state, *kernel_function, *waker, *waker_kind;
};

// A walk reads only the first few members, and they are kept together for the CPU's cache.
struct cause {
    uint32_t lock;      // The index in `locks` of the lock that is waited for, or 0.
    uint32_t contended; // That lock's index in `contended_locks`, or 0.
    bool follows_waker;
    bool is_idle;   // No work is under way for the thread, unlike in a disk wait.
    bool is_parked; // On a futex that is no lock.
    struct cause_key key;
    struct wait_place place;
    const char *reason; // For a table, such as "disk: /var/log/x". NULL if it is running.
    const char *phrase; // For a sentence, such as "waited for the disk (/var/log/x)".
};

// A futex, a semaphore, or a lock of the kernel.
struct lock {
    struct moments releases; // Releases that woke a waiter: the stack, and the thread or 0.
    const char *name;
    uint64_t address;
    enum lock_kind kind;
    uint32_t first_cause;
    bool has_several_waiters, is_always_held;
    bool had_queue;        // Two threads have waited for it at once.
    uint64_t last_wait_ns; // When the latest wait ended.
};

// A lock as a report shows it: either one lock, or the per-thread semaphores that several threads
// wait on at one place in the code.
struct contended_lock {
    const char *label, *kind;
    uint32_t pid; // Of its first waiter.
    bool is_kernels, is_by_place;
};

struct causes {
    const struct model *model;
    bool has_wakeups, knows_unrecorded;
    VECTOR(struct cause) all; // These three count from 1.
    VECTOR(struct lock) locks;
    VECTOR(struct contended_lock) contended_locks;
    struct id_map numbers, lock_numbers;
    struct id_map waiters;     // By lock and thread.
    struct wait_groups places; // Also holds the pool of all strings.
};

void causes_init(struct causes *causes, const struct model *model);
void causes_deinit(struct causes *causes);
// The slow part of `causes_number`.
void causes_add(struct causes *causes, struct cause_key key);

// Returns the number of the cause with this key, adding it if new, which may reallocate `all`.
static inline uint32_t causes_number(struct causes *causes, struct cause_key key)
{
    uint64_t small = key.activity | key.gap << 2 | key.has_recorded_waker << 6 | key.is_brief << 7 |
                     key.ending << 8;
    uint64_t hash = hash_integer(small << 32 | (key.stack ^ key.cpu_user)) ^ (uintptr_t)key.object;
    if (key.activity == ACTIVITY_BLOCKED) {
        hash = hash_integer(hash_integer(hash) ^ (uintptr_t)key.state) ^ (uintptr_t)key.waker;
        hash = hash_integer(hash_integer(hash) ^ (uintptr_t)key.kernel_function) ^
               (uintptr_t)key.waker_kind;
    }
    uint32_t number = id_map_number(&causes->numbers, key.thread, hash);
    if (number == causes->all.count)
        causes_add(causes, key);
    return number;
}

// Decides which waits are for locks, and labels those locks. Call once all waits are known.
void causes_settle_locks(struct causes *causes);

// In contention.c, for causes.c: sets the cause's `lock`, if it may have one.
void causes_find_lock(struct causes *causes, uint32_t number);
