#include "capture/providers/loss_page.h"

#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

void loss_page_init(struct loss_page *page, struct kt_request *request)
{
    *page = (struct loss_page){.token = kt_loss_token(request)};
    // Root records other users' programs too.
    int id =
        shmget(IPC_PRIVATE, sizeof(*page->shared), geteuid() ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    if (id < 0)
        return;
    struct kt_loss_page *shared = shmat(id, NULL, 0);
    // Linux lets a removed segment be attached until its last user has gone.
    shmctl(id, IPC_RMID, NULL);
    if ((intptr_t)shared == -1)
        return;
    shared->session = request->session = request->session << 32 | (uint32_t)id;
    page->shared = shared;
}

void loss_page_deinit(struct loss_page *page)
{
    if (page->shared)
        shmdt(take_pointer(page->shared));
}

uint32_t loss_page_processes(const struct loss_page *page)
{
    return page->shared && page->shared->token == page->token ? page->shared->processes : 0;
}

void loss_page_read(struct loss_page *page, struct sender *sender)
{
    uint64_t events = loss_page_processes(page) ? page->shared->events : 0;
    struct message now = sender_header(sender, MESSAGE_ROW);
    // Rejects an impossible count: no process loses an event every nanosecond.
    if (events <= page->events || events > now.time_ns)
        return;
    send_incident(sender, now, INCIDENT_EVENTS_LOST, events - page->events);
    page->events = events;
    sender_mark_incomplete(sender);
    send_note(sender, "a process could not share its memory with the recorder, so its events "
                      "are counted as lost; leave it two free descriptors as it starts, and "
                      "a ulimit -f of 7 MiB or more");
}
