#include "serve/own_processes.h"

#include <unistd.h>

#include "os/sudo.h"
#include "system/processes.h"

bool process_is_another_users(pid_t pid)
{
    uid_t caller;
    if (!sudo_find_user(&caller, &(gid_t){0}))
        caller = geteuid();
    struct task_status status;
    return pid && task_read_status(pid, &status) && status.uid != caller;
}
