#include "system/thread_state.h"

#include <stdio.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"
#include "system/processes.h"

// The file ends with the stack pointer and the program counter, unless it says "running".
static void read_registers(char *text, struct thread_state *state)
{
    char *rest;
    state->call = strtol(text, &rest, 10);
    state->call = rest == text ? -1 : state->call;
    for (size_t i = 0; i < ARRAY_COUNT(state->arguments); i++)
        state->arguments[i] = strtoull(rest, &rest, 16);
    char *pc = strrchr(text, ' ');
    if (!pc)
        return;
    *pc++ = '\0';
    const char *sp = strrchr(text, ' ');
    if (!sp)
        return;
    state->pc = strtoull(pc, NULL, 16);
    state->sp = strtoull(sp, NULL, 16);
}

bool thread_read_state(pid_t pid, pid_t tid, struct thread_state *ret)
{
    AUTO_VECTOR struct buffer contents = {0};
    const char *state = task_read_stat(pid, tid, &contents);
    if (!state)
        return false;
    *ret = (struct thread_state){*state, .call = -1};
    if (ret->letter == 'R')
        return true;
    if (!file_read(&contents, "/proc/%d/task/%d/wchan", pid, tid) &&
        !text_equal(buffer_text(&contents), "0"))
        snprintf(ret->kernel_function, sizeof(ret->kernel_function), "%s", buffer_text(&contents));
    if (!file_read(&contents, "/proc/%d/task/%d/syscall", pid, tid))
        read_registers(buffer_text(&contents), ret);
    return true;
}
