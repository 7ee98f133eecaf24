#include "pmu/json_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"
#include "os/saved_text.h"

// Intel's largest file is about 6 MiB.
#define MAX_FILE_SIZE (64 * MIB)

struct error *definition_file_read(const char *path, const char *encoding, struct buffer *ret)
{
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return errno == EINVAL ? error_failure("%s is not a regular file; save it as one", path)
                               : error_system(errno, "cannot read %s", path);
    if ((uint64_t)status.st_size > MAX_FILE_SIZE)
        return error_failure("%s is larger than %s; check that it is the right file", path,
                             format_size(MAX_FILE_SIZE).text);
    AUTO_VECTOR struct buffer saved = {0};
    int failure = file_read_rest(fd, &saved);
    if (failure)
        return error_system(failure, "cannot read %s", path);
    struct decoding decoding;
    struct error *err = saved_text_decode(buffer_bytes(&saved), encoding, ret, &decoding);
    return err ? error_context(err, "%s", path) : NULL;
}

struct error *json_file_read(const char *path, const char *encoding, const char *advice,
                             json_t **ret)
{
    AUTO_VECTOR struct buffer text = {0};
    TRY(definition_file_read(path, encoding, &text));
    json_error_t failure;
    *ret = json_loads(buffer_text(&text), 0, &failure);
    if (!*ret)
        return error_failure("%s:%d: this is not JSON: %s; %s", path, failure.line, failure.text,
                             advice);
    return NULL;
}
