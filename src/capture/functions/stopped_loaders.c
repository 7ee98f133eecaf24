#include "capture/functions/stopped_loaders.h"

#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static bool is_served(__u64 seated, const struct timing_state *state)
{
    return seated >> 32 <= __atomic_load_n(&state->served_ticket, __ATOMIC_ACQUIRE);
}

static void let_go(pid_t tid)
{
    int status;
    // The thread may have stopped for a signal first, which it must still get.
    if (waitpid(tid, &status, __WALL) == tid && WIFSTOPPED(status))
        ptrace(PTRACE_DETACH, tid, NULL, (uintptr_t)(status >> 16 ? 0 : WSTOPSIG(status)));
}

// NOLINTNEXTLINE(readability-non-const-parameter): the atomics write it.
static void stop(struct stopped_loaders *loaders, __u64 *seat, __u64 seated)
{
    if (!__sync_bool_compare_and_swap(seat, seated, SEAT_CLAIMED))
        return;
    pid_t tid = (pid_t)(uint32_t)seated;
    bool is_stopped =
        !ptrace(PTRACE_SEIZE, tid, NULL, NULL) && !ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    if (is_stopped)
        loaders->seated[loaders->count++] = seated;
    __atomic_store_n(seat, is_stopped ? SEAT_STOPPED : seated, __ATOMIC_RELEASE);
}

void stopped_loaders_update(struct stopped_loaders *loaders, struct timing_state *state)
{
    for (size_t i = 0; i < LOADER_SEATS && loaders->count < MAX_STOPPED_LOADERS; i++) {
        __u64 seated = __atomic_load_n(&state->seats[i], __ATOMIC_ACQUIRE);
        if (!is_served(seated, state))
            stop(loaders, &state->seats[i], seated);
    }
    for (size_t i = loaders->count; i-- > 0;) {
        if (!is_served(loaders->seated[i], state))
            continue;
        let_go((pid_t)(uint32_t)loaders->seated[i]);
        loaders->seated[i] = loaders->seated[--loaders->count];
    }
}
