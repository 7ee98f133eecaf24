#include "rotation/pruning.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "os/file.h"
#include "os/sudo.h"
#include "rotation/period_file.h"

struct own_period {
    const char *name;
    uint64_t start_unix_ns, size;
};

static bool is_own(int folder_fd, const char *name, const char *session, struct own_period *ret)
{
    if (!period_name_is_of(name, session))
        return false;
    AUTO_CLOSE int fd = file_open_regular(folder_fd, name, O_NOFOLLOW);
    struct stat status;
    struct period_header header;
    if (fd < 0 || fstat(fd, &status) < 0 || (status.st_uid != geteuid() && !sudo_user_owns(fd)) ||
        !period_header_read(fd, &header) || !text_equal(header.name, name))
        return false;
    *ret = (struct own_period){name, header.start_unix_ns, (uint64_t)status.st_size};
    return true;
}

static int oldest_first(const void *a, const void *b)
{
    return three_way(((const struct own_period *)a)->start_unix_ns,
                     ((const struct own_period *)b)->start_unix_ns);
}

uint64_t prune_periods(const char *folder, const char *session, uint64_t size,
                       uint64_t spared_unix_ns)
{
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    AUTO_CLOSE int folder_fd = pinned_path_init(&pinned, folder)
                                   ? -1
                                   : open(pinned.path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct text_vector names = {0};
    if (folder_fd < 0 || list_trace_names(folder_fd, &arena, &names))
        return 0;
    AUTO_VECTOR VECTOR(struct own_period) periods = {0};
    uint64_t total = 0;
    struct own_period period;
    vector_for_each (name, &names) {
        if (!is_own(folder_fd, *name, session, &period))
            continue;
        vector_push(&periods, period);
        total += period.size;
    }
    vector_sort(&periods, oldest_first);
    size_t up_to_spared = vector_upper_bound(&periods, start_unix_ns, spared_unix_ns);
    for (size_t i = 0; i + 1 < up_to_spared && total > size; i++)
        if (unlinkat(folder_fd, periods.items[i].name, 0) == 0)
            total -= periods.items[i].size;
    return total;
}
