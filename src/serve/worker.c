#include "serve/worker.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "os/file.h"
#include "os/linux_abi.h"

// The status comes first in the file, and is written last, so a reply that has one is whole.
static bool store_reply(int fd, const struct http_reply *reply)
{
    return lseek(fd, sizeof(reply->status), SEEK_SET) >= 0 &&
           !file_write_all(fd, reply->body.items, reply->body.count) &&
           pwrite(fd, &reply->status, sizeof(reply->status), 0) == sizeof(reply->status);
}

static bool load_reply(int fd, struct http_reply *ret)
{
    return file_read_at(fd, 0, &ret->status, sizeof(ret->status)) && ret->status &&
           lseek(fd, sizeof(ret->status), SEEK_SET) >= 0 && !file_read_rest(fd, &ret->body);
}

int worker_start(struct worker *worker, void (*work)(void *context, struct http_reply *reply),
                 void *context)
{
    pid_t parent = getpid();
    AUTO_CLOSE int reply_fd = memfd_create("reply", MFD_CLOEXEC);
    pid_t pid = reply_fd < 0 ? -1 : fork();
    if (pid < 0)
        return errno;
    if (pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
            _exit(EXIT_FAILURE);
        struct http_reply reply = {HTTP_OK};
        work(context, &reply);
        _exit(store_reply(reply_fd, &reply) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    *worker = (struct worker){pid, sys_pidfd_open(pid), take_descriptor(&reply_fd)};
    int failure = worker->pidfd < 0 ? errno : 0;
    if (failure)
        worker_deinit(worker);
    return failure;
}

void worker_finish(struct worker *worker, struct http_reply *ret)
{
    if (!load_reply(worker->reply_fd, ret))
        http_refuse(ret, HTTP_INTERNAL_ERROR,
                    "the process that was making this reply died; see whether memory ran out, and "
                    "try again");
    worker_deinit(worker);
}

void worker_deinit(struct worker *worker)
{
    if (!worker->pid)
        return;
    kill(worker->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(worker->pid, NULL, 0));
    cleanup_descriptor(&worker->pidfd);
    cleanup_descriptor(&worker->reply_fd);
    worker->pid = 0;
}
