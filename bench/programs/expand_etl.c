// Only decompresses the buffers of an .etl file: the least that any reader of it must do.
#include <fcntl.h>
#include <libfwnt.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define HEADER_SIZE 72
#define FLAGS_OFFSET 52
#define COMPRESSED 0x40

static uint8_t stored[16 << 20], expanded[16 << 20];

int main(int count, char **arguments)
{
    int fd = count == 2 ? open(arguments[1], O_RDONLY | O_CLOEXEC) : -1;
    for (uint8_t header[HEADER_SIZE]; fd >= 0 && read(fd, header, HEADER_SIZE) == HEADER_SIZE;) {
        uint32_t size;
        memcpy(&size, header, sizeof(size));
        size -= HEADER_SIZE;
        size_t room = sizeof(expanded);
        if (size > sizeof(stored) || read(fd, stored, size) != size ||
            (header[FLAGS_OFFSET] & COMPRESSED &&
             libfwnt_lzxpress_decompress(stored, size, expanded, &room, NULL) != 1))
            return 1;
    }
    return fd < 0;
}
