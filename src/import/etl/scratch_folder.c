#include "import/etl/scratch_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "os/file.h"
#include "os/temporary_file.h"

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    remove(path);
    return 0;
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

// The child keeps every signal blocked, as Ctrl-C goes to the whole process group.
static struct error *start_remover(struct scratch_folder *folder)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return temporary_file_failure(errno);
    AUTO_CLOSE int read_end = ends[0], write_end = ends[1];
    pid_t child = fork();
    if (child < 0)
        return error_system(errno, "cannot start a process to remove %s afterwards", folder->path);
    if (child == 0) {
        close(write_end);
        while (read(read_end, &(char){0}, 1) < 0 && errno == EINTR)
            continue;
        remove_tree(folder->path);
        _exit(EXIT_SUCCESS);
    }
    folder->remover = child;
    folder->pipe_fd = take_descriptor(&write_end);
    return NULL;
}

struct error *scratch_folder_init(struct scratch_folder *folder)
{
    AUTO_FREE char *path = text_format("%s/kerntide-XXXXXX", temporary_folder());
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &earlier);
    struct error *err = mkdtemp(path) ? NULL : temporary_file_failure(errno);
    if (!err) {
        folder->path = take_pointer(path);
        err = start_remover(folder);
    }
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return err;
}

void scratch_folder_deinit(struct scratch_folder *folder)
{
    if (folder->path)
        remove_tree(folder->path);
    if (folder->remover) {
        kill(folder->remover, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(folder->remover, NULL, 0));
        close(folder->pipe_fd);
    }
    free(folder->path);
}
