#include "cli/session/saved_list.h"

#include <errno.h>
#include <sys/stat.h>

#include "os/file.h"

static uint64_t offset_of(size_t index)
{
    return sizeof(struct session_record) + index * sizeof(struct saved_trace);
}

struct error *saved_list_clear(const struct session *session)
{
    return ftruncate(session->record_fd, (off_t)offset_of(0)) < 0
               ? error_system(errno, "cannot keep session %s", session->name)
               : NULL;
}

bool saved_list_add(const struct session *session, const struct saved_trace *saved)
{
    struct stat status;
    if (fstat(session->record_fd, &status) < 0)
        return false;
    size_t count = ((uint64_t)status.st_size - offset_of(0)) / sizeof(*saved);
    return pwrite(session->record_fd, saved, sizeof(*saved), (off_t)offset_of(count)) ==
           sizeof(*saved);
}

bool saved_list_read(const struct session *session, size_t index, struct saved_trace *ret)
{
    if (!session->record.version ||
        !file_read_at(session->record_fd, offset_of(index), ret, sizeof(*ret)))
        return false;
    ret->condition[CAUSE_SIZE - 1] = ret->cause[CAUSE_SIZE - 1] = '\0';
    ret->failure[CAUSE_SIZE - 1] = ret->path[PATH_MAX - 1] = '\0';
    return true;
}

void say_saved_list(const struct session *session, bool quiet)
{
    struct saved_trace saved;
    for (size_t i = 0; saved_list_read(session, i, &saved); i++)
        say_saved_trace(&saved, quiet);
}
