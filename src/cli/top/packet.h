// Packets between the processes of `top`, on sockets of the type SOCK_SEQPACKET.
#pragma once

#include <stdint.h>

#include "base/error.h"

#define MAX_REFUSAL_SIZE 2048

enum packet_kind {
    PACKET_STARTED, // From the recorder, once.
    PACKET_STOPPED, // From the recorder, when the target has ended. Windows can still be taken.
    PACKET_WINDOW,  // Asks the recorder for a window, and carries the socket for the answer.
    PACKET_DETAILS, // On that socket: asks for the window again, with lines and code.
    PACKET_TRACE,   // The answer to either, which carries a file in memory.
};

struct packet {
    enum packet_kind kind;
    // STARTED: when the recording began, on the trace clock. WINDOW and TRACE: where the window
    // begins and ends, from then.
    uint64_t time_ns;
    bool has_target_exited; // STOPPED: false after a signal or --duration.
    enum error_kind refusal_kind;
    char refusal[MAX_REFUSAL_SIZE]; // Empty unless the request failed.
};

MUST_CHECK struct error *packet_sockets(int *ret_one, int *ret_other);
// `fd` may be -1, and stays the caller's. A peer that is gone is noticed at the next receive.
void packet_send(int socket, const struct packet *packet, int fd);
// Takes over `err`, which may be NULL, and puts it in the packet.
void packet_answer(int socket, struct packet packet, struct error *err, int fd);
// False if the peer is gone. `*ret_fd` is the caller's to close, or -1.
bool packet_receive(int socket, struct packet *ret, int *ret_fd);
MUST_CHECK struct error *packet_error(const struct packet *packet);
