// Messages on a Unix socket that may each carry one file descriptor.
#pragma once

#include <sys/types.h>

// Returns 0 or an errno, and never raises SIGPIPE. `fd` stays the caller's, and may be -1.
int send_with_descriptor(int socket, const void *data, size_t size, int fd);
// Returns what recv would. `*ret_fd` is -1 or the caller's to close, whatever the message's size.
// If the peer sent several descriptors, only the first is received.
ssize_t receive_with_descriptor(int socket, void *data, size_t size, int *ret_fd);
