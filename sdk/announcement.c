#include "sdk/announcement.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/shm.h>
#include <unistd.h>

#include "abi/loss_page.h"
#include "abi/request.h"

#define EVENTS_BETWEEN_TRIES 256

enum outcome {
    SENT,
    UNSENT,
    REFUSED,
};

SMALL_STATE static struct {
    struct kt_loss_page *page; // A child keeps its parent's.
    _Atomic bool is_unsent;
    _Atomic uint32_t lost;
} announcements[KT_MAX_SESSIONS];

// With an `fd` of -1, only checks that the recorder listens.
static enum outcome send_memory(const struct kt_request *request, int fd)
{
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return UNSENT;
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(fd))];
    } rights = {
        {.cmsg_len = CMSG_LEN(sizeof(fd)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
    uint64_t secret = request->secret;
    struct msghdr message = {.msg_iov = &(struct iovec){&secret, sizeof(secret)},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = sizeof(rights)};
    struct sockaddr_un address;
    socklen_t length = kt_session_address(request->session, &address);
    bool connected = connect(connection, (struct sockaddr *)&address, length) == 0;
    // A recorder that is too far behind to be told may still find us.
    enum outcome outcome = !connected && errno != EAGAIN ? REFUSED : fd < 0 ? UNSENT : SENT;
    // sendmsg can fail because too many descriptors are in flight.
    if (connected && fd >= 0 && sendmsg(connection, &message, MSG_NOSIGNAL) < 0)
        outcome = UNSENT;
    close(connection);
    return outcome;
}

bool kt_recorder_listens(const struct kt_request *request)
{
    return send_memory(request, -1) != REFUSED;
}

static bool attach_page(struct kt_loss_page **page, uint64_t session)
{
    if (*page && (*page)->session == session)
        return true;
    struct kt_loss_page *found = shmat(kt_loss_page_id(session), NULL, 0);
    if ((intptr_t)found == -1)
        return false;
    if (found->session != session) {
        shmdt(found);
        return false;
    }
    *page = found;
    return true;
}

bool kt_announce(unsigned slot)
{
    const struct kt_request *request = &kt_memory->requests[slot];
    enum outcome outcome = send_memory(request, kt_process_descriptor());
    announcements[slot].is_unsent = false;
    if (outcome != UNSENT || !attach_page(&announcements[slot].page, request->session))
        return outcome == SENT;
    announcements[slot].page->token = kt_loss_token(request);
    announcements[slot].page->processes++;
    announcements[slot].is_unsent = true;
    return true;
}

// A recorder that finds the process by itself takes the slot's lock.
static bool was_found(unsigned slot, int fd)
{
    struct flock lock = {F_WRLCK, SEEK_SET, slot, 1};
    return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

enum kt_delivery kt_check_delivery(unsigned slot)
{
    const struct kt_request *request = &kt_memory->requests[slot];
    if (!announcements[slot].is_unsent || announcements[slot].page->session != request->session)
        return KT_DELIVERABLE;
    int fd = kt_process_descriptor();
    enum outcome outcome = UNSENT;
    if (was_found(slot, fd))
        outcome = SENT;
    else if (announcements[slot].lost++ % EVENTS_BETWEEN_TRIES == 0)
        outcome = send_memory(request, fd);
    if (outcome == UNSENT) {
        announcements[slot].page->events++;
        return KT_COUNTED;
    }
    announcements[slot].is_unsent = false;
    return outcome == SENT ? KT_DELIVERABLE : KT_RECORDER_GONE;
}
