#include "cli/top/packet.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union one_descriptor {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

struct error *packet_sockets(int *ret_one, int *ret_other)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_system(errno, "cannot make a socket to the recorder");
    *ret_one = ends[0];
    *ret_other = ends[1];
    return NULL;
}

void packet_send(int socket, const struct packet *packet, int fd)
{
    union one_descriptor control = {
        .header = {CMSG_LEN(sizeof(fd)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)packet, sizeof(*packet)},
                             .msg_iovlen = 1,
                             .msg_control = fd < 0 ? NULL : &control,
                             .msg_controllen = fd < 0 ? 0 : sizeof(control)};
    TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
}

void packet_answer(int socket, struct packet packet, struct error *err, int fd)
{
    if (err) {
        packet.refusal_kind = err->kind;
        snprintf(packet.refusal, sizeof(packet.refusal), "%s", err->message);
    }
    packet_send(socket, &packet, err ? -1 : fd);
    error_destroy(err);
}

bool packet_receive(int socket, struct packet *ret, int *ret_fd)
{
    union one_descriptor control;
    struct msghdr message = {.msg_iov = &(struct iovec){ret, sizeof(*ret)},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof(control)};
    *ret_fd = -1;
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != sizeof(*ret))
        return false;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header)
        memcpy(ret_fd, CMSG_DATA(header), sizeof(*ret_fd));
    return true;
}

struct error *packet_error(const struct packet *packet)
{
    return *packet->refusal ? error_create(packet->refusal_kind, "%s", packet->refusal) : NULL;
}
