#include "os/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/text.h"

const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int temporary_file_open(void)
{
    AUTO_FREE char *path = text_format("%s/kerntide-XXXXXX", temporary_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

struct error *temporary_file_failure(int number)
{
    return error_advice(
        error_system(number, "cannot write a temporary file in %s", temporary_folder()),
        "set TMPDIR to a folder that you can write to and that has room");
}
