// odd_loader WAY FILE [OFFSET]: gets bare_library.c into memory in an unusual way, takes the name
// WAY, and prints its pid. After a byte of input it calls the library for 40 ms and closes its
// output. It lives until its input ends, so that a slow recorder still finds it.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "spin.h"

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))
#define RW (PROT_READ | PROT_WRITE)
#define RX (PROT_READ | PROT_EXEC)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

typedef void function(void);

static const char *way;
static size_t page;

static int is(const char *name)
{
    return strcmp(way, name) == 0;
}

static function *open_library(const char *path, void **ret_handle)
{
    *ret_handle = dlopen(path, RTLD_NOW);
    CHECK(*ret_handle);
    return (function *)dlsym(*ret_handle, "library_entry");
}

static function *open_copy(const char *path)
{
    char name[64], other[80];
    snprintf(name, sizeof(name), "./%s.so", way);
    snprintf(other, sizeof(other), "%s.old", name);
    int is_nameless = is("memfd") || is("memfd_closed") || is("tmpfile");
    int fd = is("tmpfile") ? open(".", O_TMPFILE | O_RDWR, 0700)
             : is_nameless ? memfd_create(way, 0)
                           : open(name, O_CREAT | O_EXCL | O_RDWR, 0700);
    CHECK(fd >= 0 && sendfile(fd, open(path, O_RDONLY), NULL, 1 << 30) > 0);
    if (is_nameless)
        snprintf(name, sizeof(name), "/proc/self/fd/%d", fd);
    void *handle;
    function *entry = open_library(name, &handle);
    if (!is("memfd") && !is("tmpfile"))
        close(fd);
    if (!is_nameless)
        CHECK((is("renamed") ? rename(name, other) : unlink(name)) == 0);
    if (is("replaced"))
        CHECK(symlink("/bin/sh", name) == 0);
    return entry;
}

// In place, which the program cannot do to its own text.
static void refill(char *start, size_t size, int protection)
{
    char *copy = memcpy(malloc(size), start, size);
    int fd = is("text_memfd") ? memfd_create(way, 0) : -1;
    CHECK(fd < 0 || ftruncate(fd, (off_t)size) == 0);
    CHECK(mmap(start, size, is("text_late") ? RW | PROT_EXEC : RW,
               MAP_FIXED | (fd < 0 ? ANONYMOUS : MAP_SHARED), fd, 0) == start);
    if (is("text_late"))
        usleep(20000);
    memcpy(start, copy, size);
    free(copy);
    CHECK(is("text_late") || mprotect(start, size, protection) == 0);
}

// As libhugetlbfs does: a private mapping of a file that has no name.
static void map_copy(char *start, size_t size, int protection)
{
    int fd = open(".", O_TMPFILE | O_RDWR, 0700);
    CHECK(write(fd, start, size) == (ssize_t)size);
    CHECK(mmap(start, size, protection, MAP_FIXED | MAP_PRIVATE, fd, 0) == start);
    close(fd);
}

static void swap_in(char *start, size_t size, int protection)
{
    char *copy = memcpy(mmap(NULL, size, RW, ANONYMOUS, -1, 0), start, size);
    CHECK(mprotect(copy, size, protection | PROT_WRITE) == 0);
    CHECK(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == start);
    CHECK(mprotect(start, size, protection) == 0);
}

static int protection_of(const ElfW(Phdr) * segment)
{
    return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

static void move_segments(function *within)
{
    Dl_info found;
    CHECK(dladdr((void *)within, &found));
    ElfW(Ehdr) header = *(ElfW(Ehdr) *)found.dli_fbase;
    for (int i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment = ((ElfW(Phdr) *)((char *)found.dli_fbase + header.e_phoff))[i];
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X || strstr(way, "whole")))
            continue;
        size_t skipped = segment.p_vaddr % page;
        size_t size = (skipped + segment.p_memsz + page - 1) / page * page;
        char *start = (char *)found.dli_fbase + segment.p_vaddr - skipped;
        if (is("text_part"))
            refill((char *)within - (size_t)within % page, page, RX);
        else if (strstr(way, "file"))
            map_copy(start, size, protection_of(&segment));
        else
            (strstr(way, "program") ? swap_in : refill)(start, size, protection_of(&segment));
    }
}

// Puts a loop of its own where the library's entry is, and names it in a perf map.
static void generate_at(function *entry)
{
#ifdef __aarch64__
    static const unsigned code[] = {0xd2a00020, 0xf1000400, 0x54ffffe1, 0xd65f03c0};
#else
    static const unsigned char code[] = {0xb8, 0, 0, 1, 0, 0xff, 0xc8, 0x75, 0xfc, 0xc3};
#endif
    char *at = (char *)entry, *start = at - (size_t)at % page, path[64];
    CHECK(mmap(start, page, RW | PROT_EXEC, MAP_FIXED | ANONYMOUS, -1, 0) == start);
    memcpy(at, code, sizeof(code));
    __builtin___clear_cache(at, at + sizeof(code));
    CHECK(is("jit_after") || mprotect(start, page, RX) == 0);
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    CHECK(map && fprintf(map, "%zx %zx generated_loop\n", (size_t)at, sizeof(code)) > 0);
    fclose(map);
}

static function *load_by_hand(const char *path, off_t offset)
{
    int fd = open(path, O_RDONLY);
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[32];
    CHECK(pread(fd, &header, sizeof(header), offset) > 0 &&
          pread(fd, segments, sizeof(segments), offset + (off_t)header.e_phoff) > 0);
    char *base = mmap(NULL, 1 << 22, PROT_NONE, ANONYMOUS, -1, 0);
    for (const ElfW(Phdr) *segment = segments; segment < segments + header.e_phnum; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        size_t skipped = segment->p_vaddr % page, size = skipped + segment->p_filesz;
        char *start = base + segment->p_vaddr - skipped;
        off_t from = offset + (off_t)(segment->p_offset - skipped);
        if (is("read"))
            CHECK(mprotect(start, size, RW) == 0 && pread(fd, start, size, from) > 0 &&
                  mprotect(start, size, protection_of(segment)) == 0);
        else
            CHECK(mmap(start, size, protection_of(segment), MAP_PRIVATE | MAP_FIXED, fd, from) ==
                  start);
    }
    close(fd);
    return (function *)(base + header.e_entry);
}

DISTINCT static void call_library(function *entry)
{
    FOR_CPU_MS(40)
    {
        entry();
    }
}

static int linger(void)
{
    close(1);
    close(2);
    return poll(&(struct pollfd){.fd = 0}, 1, -1) < 0;
}

int main(int count, char **arguments)
{
    way = arguments[1];
    page = (size_t)getpagesize();
    prctl(PR_SET_NAME, way);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); // Or Yama would hide its memory from record -p.
    int is_moved = strstr(way, "text") || strstr(way, "program"), is_jit = !!strstr(way, "jit");
    void *handle = NULL;
    function *entry = count > 3            ? load_by_hand(arguments[2], atol(arguments[3]))
                      : is_moved || is_jit ? open_library(arguments[2], &handle)
                                           : open_copy(arguments[2]);
    if (is_moved)
        move_segments(strstr(way, "program") ? (function *)call_library : entry);
    if (handle && is("jit_after"))
        dlclose(handle);
    if (is_jit)
        generate_at(entry);
    if (strstr(way, "forked") && fork())
        return linger();
    printf("%d\n", getpid());
    fflush(stdout);
    char byte;
    CHECK(read(0, &byte, 1) >= 0);
    call_library(entry);
    return linger();
}
