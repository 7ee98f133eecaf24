#include "cli/top/packet.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>

#include "os/descriptor_passing.h"
#include "os/file.h"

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
    send_with_descriptor(socket, packet, sizeof(*packet), fd);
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
    if (receive_with_descriptor(socket, ret, sizeof(*ret), ret_fd) == sizeof(*ret))
        return true;
    cleanup_descriptor(ret_fd);
    return false;
}

struct error *packet_error(const struct packet *packet)
{
    return *packet->refusal ? error_create(packet->refusal_kind, "%s", packet->refusal) : NULL;
}
