#include "analysis/command_ending.h"

#include <inttypes.h>

#include "base/numbers.h"

#define SHELL_SIGNAL_BASE 128

// Uses Linux's signal numbers, whatever system reads the trace. They are the same on every
// architecture that can record.
static const char *signal_name(uint64_t number)
{
    static const char *const names[] = {
        NULL,   "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1",
        "SEGV", "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN",
        "TTOU", "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};
    return number < ARRAY_COUNT(names) ? names[number] : NULL;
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
