#include "capture/functions/stopped_loaders.h"

#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static bool is_served(__u64 waiter_id, const struct timing_state *state)
{
    return waiter_id >> 32 <= __atomic_load_n(&state->served_ticket, __ATOMIC_ACQUIRE);
}

static void let_go(pid_t tid)
{
    int status;
    // The thread may have stopped for a signal first, which it must still get.
    if (waitpid(tid, &status, __WALL) == tid && WIFSTOPPED(status))
        ptrace(PTRACE_DETACH, tid, NULL, (uintptr_t)(status >> 16 ? 0 : WSTOPSIG(status)));
}

// NOLINTNEXTLINE(readability-non-const-parameter): the atomics write it.
static void stop(struct stopped_loaders *loaders, __u64 *waiter_slot, __u64 waiter_id)
{
    if (!__sync_bool_compare_and_swap(waiter_slot, waiter_id, WAITER_CLAIMED))
        return;
    pid_t tid = (pid_t)(uint32_t)waiter_id;
    bool is_stopped =
        !ptrace(PTRACE_SEIZE, tid, NULL, NULL) && !ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    if (is_stopped)
        loaders->waiter_ids[loaders->count++] = waiter_id;
    __atomic_store_n(waiter_slot, is_stopped ? WAITER_STOPPED : waiter_id, __ATOMIC_RELEASE);
}

void stopped_loaders_update(struct stopped_loaders *loaders, struct timing_state *state)
{
    for (size_t i = 0; i < WAITER_SLOTS && loaders->count < MAX_STOPPED_LOADERS; i++) {
        __u64 waiter_id = __atomic_load_n(&state->waiter_slots[i], __ATOMIC_ACQUIRE);
        if (!is_served(waiter_id, state))
            stop(loaders, &state->waiter_slots[i], waiter_id);
    }
    for (size_t i = loaders->count; i-- > 0;) {
        if (!is_served(loaders->waiter_ids[i], state))
            continue;
        let_go((pid_t)(uint32_t)loaders->waiter_ids[i]);
        loaders->waiter_ids[i] = loaders->waiter_ids[--loaders->count];
    }
}
