// A control group that a user names as a target. It includes the groups below it.
#pragma once

#include "base/bytes.h"

// `name` is a folder of a cgroup file system, or a path in one, as /proc/PID/cgroup shows it. The
// caller frees `ret_folder`.
MUST_CHECK struct error *control_group_find(const char *name, char **ret_folder);
// Appends the group's processes, except this process.
void control_group_list_processes(const char *folder, struct id_vector *ret);
