#include <fcntl.h>
#include <sys/socket.h>

#include "os/descriptor_passing.h"
#include "os/file.h"
#include "support/harness.h"

TEST(descriptor_passing_carries_a_file_only_if_one_is_given)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    AUTO_CLOSE int sender = ends[0], receiver = ends[1], received = -1;
    AUTO_CLOSE int file = file_from_memory("sent", (struct bytes){(const uint8_t *)"f", 1});
    assert_int_equal(send_with_descriptor(sender, "a", 1, -1), 0);
    assert_int_equal(send_with_descriptor(sender, "b", 1, file), 0);

    char byte;
    assert_int_equal(receive_with_descriptor(receiver, &byte, 1, &received), 1);
    assert_true(byte == 'a' && received == -1);
    assert_int_equal(receive_with_descriptor(receiver, &byte, 1, &received), 1);
    assert_true(byte == 'b' && fcntl(received, F_GETFD) == FD_CLOEXEC);
    assert_true(file_read_at(received, 0, &byte, 1) && byte == 'f');
}

TEST(descriptor_passing_does_not_leak_a_second_descriptor)
{
    int ends[2], pipe_ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    assert_int_equal(pipe2(pipe_ends, O_NONBLOCK), 0);
    AUTO_CLOSE int sender = ends[0], receiver = ends[1], pipe_reader = pipe_ends[0];
    int sent[2] = {pipe_ends[1], pipe_ends[1]};
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(sent))];
    } control = {{CMSG_LEN(sizeof(sent)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), sent, sizeof(sent));
    char byte = 0;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof(control)};
    assert_int_equal(sendmsg(sender, &message, 0), 1);
    close(pipe_ends[1]);

    int received;
    assert_int_equal(receive_with_descriptor(receiver, &byte, 1, &received), 1);
    assert_int_equal(close(received), 0);
    // A pipe ends only once every descriptor that writes to it is closed.
    assert_int_equal(read(pipe_reader, &byte, 1), 0);
}
