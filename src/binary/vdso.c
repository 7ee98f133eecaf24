#include "binary/vdso.h"

#include <errno.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "os/file.h"

struct elf_file *vdso_open_own(void)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number.
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    // The section headers come last in the image.
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return elf_file_from_memory((struct bytes){(const uint8_t *)header, size});
}

#ifdef __x86_64__
#include <asm/prctl.h>

// The first mapping of this process whose name starts with `name`; empty if there is none.
static struct bytes find_own_mapping(const char *name)
{
    AUTO_VECTOR struct buffer maps = {0};
    const char *line =
        file_read(&maps, "/proc/self/maps") ? NULL : strstr(buffer_text(&maps), name);
    while (line && line > buffer_text(&maps) && line[-1] != '\n')
        line--;
    void *start, *end;
    if (!line || sscanf(line, "%p-%p", &start, &end) != 2)
        return (struct bytes){0};
    return (struct bytes){start, (size_t)((char *)end - (char *)start)};
}

static void write_32_bit_vdso(int fd)
{
    struct bytes found;
    while ((found = find_own_mapping("  [vvar")).size ||
           (found = find_own_mapping("  [vdso]")).size)
        if (munmap((void *)found.data, found.size) < 0)
            return;
    if (syscall(SYS_arch_prctl, ARCH_MAP_VDSO_32, 0) < 0)
        return;
    found = find_own_mapping("  [vdso]");
    file_write_all(fd, found.data, found.size);
}

// A child exchanges its own vdso for the 32-bit one. Unlike reading a 32-bit process's memory, this
// needs no permission, and works after that process has gone.
struct elf_file *vdso_open_32_bit(void)
{
    AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);
    pid_t child = fd < 0 ? -1 : fork();
    if (child < 0)
        return NULL;
    if (!child) {
        write_32_bit_vdso(fd);
        _exit(0);
    }
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return elf_file_create(take_descriptor(&fd));
}
#else
struct elf_file *vdso_open_32_bit(void)
{
    return NULL;
}
#endif
