#include "session/triggers/saved_trace.h"

#include <sys/stat.h>

#include "base/text.h"
#include "base/utc_time.h"
#include "os/file.h"

char *saved_trace_warning(const struct saved_trace *saved)
{
    if (*saved->failure)
        return text_format("nothing was saved for %s at %s: %s", saved->cause,
                           format_utc_ms(saved->unix_ns).text, saved->failure);
    if (saved->is_partial)
        return text_format("%s had room only for the newest part, %s; free some space, or raise "
                           "ulimit -f",
                           saved->path, format_duration(saved->totals.elapsed_ns).text);
    if (saved->is_cramped)
        return text_format("%s holds only %s around its condition; a larger --circular would "
                           "keep all of --save-before and --save-after",
                           saved->path, format_duration(saved->totals.elapsed_ns).text);
    return NULL;
}

static uint64_t offset_of(size_t index)
{
    return sizeof(struct session_record) + index * sizeof(struct saved_trace);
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
