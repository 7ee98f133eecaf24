// Where to listen: [HOST:]PORT, which is loopback unless a host is given, or unix:PATH, a socket
// that only its owner can connect to. A path with a slash and no colon needs no prefix.
#pragma once

#include <stdbool.h>

#include "serve/transient_file.h"

#define ADDRESS_SIZE 128

enum socket_reach {
    REACH_OWNER,
    REACH_MACHINE,
    REACH_NETWORK,
};

// A zeroed one holds nothing.
struct listening_socket {
    int fd; // The caller's to close.
    enum socket_reach reach;
    // A path, or as a URL has it, with the port that port 0 turned out to be.
    char address[ADDRESS_SIZE];
    struct transient_file file;
};

// Checks only the syntax.
MUST_CHECK struct error *address_check(const char *text);
// Whether the kernel is to choose the port.
bool address_has_any_port(const char *text);

MUST_CHECK struct error *listening_socket_init(struct listening_socket *listener, const char *text);
void listening_socket_deinit(struct listening_socket *listener);
// Where a client finds `path`, in words for a message. The caller frees it.
char *listening_socket_describe(const struct listening_socket *listener, const char *path);
