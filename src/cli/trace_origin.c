#include "cli/trace_origin.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"
#include "os/sudo.h"

#define MAX_START_DELAY_NS (2 * NS_PER_SECOND)

// A recorder creates its file just before it starts. Nobody can set a file's time of birth, and a
// sender cannot know when theirs will be saved.
enum trace_origin trace_origin(const char *path, const struct model *model)
{
    struct statx status;
    uid_t user = geteuid(), behind_sudo;
    if (sudo_find_user(&behind_sudo, &(gid_t){0}))
        user = behind_sudo;
    if (statx(AT_FDCWD, path, 0, STATX_TYPE | STATX_UID | STATX_BTIME, &status) < 0 ||
        !S_ISREG(status.stx_mode) || status.stx_uid != user)
        return ORIGIN_FOREIGN;
    uint64_t born_ns = (uint64_t)status.stx_btime.tv_sec * NS_PER_SECOND + status.stx_btime.tv_nsec;
    uint64_t start_ns = model_number_property(model, "start_unix_ns", 0);
    return status.stx_mask & STATX_BTIME && born_ns <= start_ns &&
                   start_ns - born_ns < MAX_START_DELAY_NS
               ? ORIGIN_OWN_RECORDING
               : ORIGIN_OWN_FILE;
}
