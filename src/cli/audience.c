#include "cli/audience.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/text.h"

void audience_make_private(struct audience *audience)
{
    audience->limit.denied = S_IRWXG | S_IRWXO;
}

void audience_add_input(struct audience *audience, const char *path)
{
    path = text_equal(path, "-") ? "/dev/stdin" : path;
    struct stat status;
    // A session's trace is private, and so are the files in a folder, whatever its own mode.
    if (stat(path, &status) < 0 || S_ISDIR(status.st_mode)) {
        audience_make_private(audience);
        return;
    }
    if (status.st_mode & S_IROTH)
        return;
    audience->limit.denied |= S_IRWXO;
    // With an access control list, the group's bits are only a limit for its entries.
    if (!(status.st_mode & S_IRGRP) || getxattr(path, "system.posix_acl_access", NULL, 0) > 0 ||
        (audience->has_private_input && audience->limit.group != status.st_gid))
        audience_make_private(audience);
    audience->owner = status.st_uid;
    audience->limit.group = status.st_gid;
    audience->has_private_input = true;
}

struct error *audience_check_output(const struct audience *audience, const char *path)
{
    // Under sudo, such a file is replaced. A descriptor was opened by the caller's own choice.
    struct stat status;
    if (!audience->limit.denied || sudo_is_active() || text_starts_with(path, "/dev/fd/") ||
        text_starts_with(path, "/dev/std") || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_uid == geteuid() ||
        (geteuid() == 0 && audience->has_private_input && status.st_uid == audience->owner))
        return NULL;
    return error_failure("%s is another user's file, and the input is private; remove it, or name "
                         "another file with -o",
                         path);
}
