// The property `target` says what was recorded. Readers take it apart, so its forms cannot change:
//
//   COMMAND                              as words for a shell
//   NAME (pid N), NAME (pid N)...
//   the whole system
//   the whole system, during: COMMAND
//   the control group PATH
#pragma once

#include <stddef.h>

#define TARGET_SYSTEM "the whole system"
#define TARGET_DURING ", during: "
#define TARGET_CGROUP "the control group "

// Returns where the command starts in `target`, or NULL if it has none.
const char *target_command(const char *target);
// Returns the length of `target` without the command's arguments.
__attribute__((nonnull)) size_t target_length_without_arguments(const char *target);
