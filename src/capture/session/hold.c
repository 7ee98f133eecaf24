#include "capture/session/hold.h"
#include "os/file.h"

#include <errno.h>
#include <sys/eventfd.h>

struct error *hold_init(struct hold *hold)
{
    sem_init(&hold->released, 0, 0);
    hold->fd = eventfd(0, EFD_CLOEXEC);
    return hold->fd < 0 ? error_system(errno, "cannot make an eventfd") : NULL;
}

void hold_deinit(struct hold *hold)
{
    if (hold->fd >= 0)
        sem_destroy(&hold->released);
    cleanup_descriptor(&hold->fd);
}

static void stand_still(void *context)
{
    struct hold *hold = context;
    eventfd_write(hold->fd, 1);
    TEMP_FAILURE_RETRY(sem_wait(&hold->released));
}

void hold_request(struct hold *hold, struct capture *capture)
{
    struct call_message *call =
        queue_add(capture->queue, (struct message){.kind = MESSAGE_CALL}, sizeof(*call));
    call->function = stand_still;
    call->context = hold;
    queue_publish(capture->queue);
}

bool hold_wait(struct hold *hold, int timeout_ms)
{
    eventfd_t count;
    return poll(&(struct pollfd){hold->fd, POLLIN}, 1, timeout_ms) > 0 &&
           eventfd_read(hold->fd, &count) == 0;
}

void hold_release(struct hold *hold)
{
    sem_post(&hold->released);
}
