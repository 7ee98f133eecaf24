// The names of system calls, and of their arguments.
#pragma once

#include "system/tracepoints/tracepoints.h"

#define MAX_CALL_ARGUMENTS 6

// NULL if it is unknown; the caller frees it. `foreign` is for a 32-bit process.
char *system_call_name(long number, bool foreign);
// Negative if this architecture has no such call.
int system_call_number(const char *name);

struct system_call_id {
    char name[40];
    int numbers[2]; // In a 64-bit process and in a 32-bit one. Negative where there is no such
                    // call.
};

// Finds a call by its name in any letter case, or as syscall_NUMBER. The usage error gives near
// matches.
MUST_CHECK struct error *system_call_find(const char *name, struct system_call_id *ret);
// Appends the call's arguments, as fields of the array of six that raw_syscalls:sys_enter has.
// Where the kernel does not describe them, as for a 32-bit process, they are arg0 to arg5.
void system_call_list_arguments(struct tracepoints *tracepoints, const char *name, bool foreign,
                                struct tracepoint_columns *ret);
