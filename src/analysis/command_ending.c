#include "analysis/command_ending.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#define SHELL_SIGNAL_BASE 128

// The architectures that can record all number their signals alike.
static const char *signal_name(uint64_t number)
{
    return number < NSIG ? sigabbrev_np((int)number) : NULL;
}

static const char *describe_signal(uint64_t number, struct arena *arena)
{
    const char *name = signal_name(number);
    return name ? arena_format(arena, "signal %" PRIu64 " (SIG%s)", number, name)
                : arena_format(arena, "signal %" PRIu64, number);
}

const char *describe_command_ending(const struct trace_end *end, struct arena *arena)
{
    uint64_t code = end->command_code;
    switch (end->command_ending) {
    case COMMAND_EXITED:
        if (code > SHELL_SIGNAL_BASE && signal_name(code - SHELL_SIGNAL_BASE))
            return arena_format(arena, "exited with status %" PRIu64 ", a shell's for %s", code,
                                describe_signal(code - SHELL_SIGNAL_BASE, arena));
        return arena_format(arena, "exited with status %" PRIu64, code);
    case COMMAND_KILLED:
        return arena_format(arena, "was killed by %s", describe_signal(code, arena));
    case COMMAND_STOPPED:
        if (end->reason == END_SIGNAL)
            return arena_format(arena, "was interrupted by %s", describe_signal(code, arena));
        return "was stopped with the recording";
    default:
        return NULL;
    }
}
