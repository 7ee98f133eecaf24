#include "trace_file/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "model/event_feed.h"
#include "os/file.h"

#define RECEIVE_SIZE (256 * KIB)

static size_t read_part(void *context, uint64_t offset, void *ret, size_t size)
{
    return file_read_part(*(int *)context, offset, ret, size);
}

static void close_file(void *context)
{
    cleanup_descriptor(context);
    free(context);
}

static struct error *read_stream(int fd, const char *name, struct trace_reader **ret)
{
    AUTO_VECTOR struct buffer bytes = {0};
    int failure = file_read_limited(fd, TRACE_START_SIZE - 1, &bytes);
    if (failure == EFBIG) {
        TRY(trace_check_start(&bytes, name));
        failure = file_read_rest(fd, &bytes);
    }
    return failure ? error_system(failure, "cannot read %s", name)
                   : trace_reader_create_in_memory(&bytes, name, ret);
}

struct error *trace_reader_create(int fd, const char *name, struct trace_reader **ret)
{
    struct stat status;
    // Files in /proc report a size of 0.
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return read_stream(fd, name, ret);
    off_t size = lseek(fd, 0, SEEK_END);
    AUTO_FREE int *copy = allocate(1, sizeof(*copy));
    if (size < 0 || (*copy = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
        return error_system(errno, "cannot read %s", name);
    struct trace_input input = {read_part, close_file, take_pointer(copy)};
    return trace_reader_create_on_input(input, (uint64_t)size, name, ret);
}

struct error *event_feed_read(struct event_feed *feed, struct model *model, int fd,
                              const char *name)
{
    AUTO_FREE uint8_t *data = reallocate(NULL, RECEIVE_SIZE, 1);
    ssize_t got = read(fd, data, RECEIVE_SIZE);
    if (got >= 0 || errno == ECONNRESET)
        return event_feed_receive(feed, model, (struct bytes){data, (size_t)maximum(got, 0)}, name);
    return errno == EINTR || errno == EAGAIN ? NULL : error_system(errno, "cannot read %s", name);
}
