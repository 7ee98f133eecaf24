#include "system/build_id_leak.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "os/file.h"
#include "system/perf_access.h"

static int watch_mappings(bool with_build_ids)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .exclude_kernel = true,
                                         .mmap = true,
                                         .mmap2 = true,
                                         .build_id = with_build_ids};
    return perf_event_open(&attributes, 0, -1);
}

// A profiler that watches us gets the trial's record too, and takes the file's major number for the
// size of a build ID. perf aborts on a large one, and a file in memory has 0.
static void map_own_headers(size_t size)
{
    uint8_t headers[4096];
    AUTO_CLOSE int own_fd = file_open_regular(AT_FDCWD, "/proc/self/exe", 0);
    AUTO_CLOSE int fd = file_from_memory(
        "trial", (struct bytes){headers, file_read_part(own_fd, 0, headers, sizeof(headers))});
    void *code = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    if (code != MAP_FAILED)
        munmap(code, size);
}

static size_t count_flagged(const struct perf_event_mmap_page *control)
{
    const char *records = (const char *)control + control->data_offset;
    size_t count = 0;
    for (uint64_t offset = 0; offset < __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);) {
        const struct perf_event_header *header = (const void *)(records + offset);
        count += header->type == PERF_RECORD_MMAP2 && header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
        offset += header->size;
    }
    return count;
}

// In whichever order the kernel notifies the three events, one that asks for build IDs comes before
// the one that does not. Only two records should have the flag.
bool kernel_leaks_build_ids(void)
{
    AUTO_CLOSE int first = watch_mappings(true);
    AUTO_CLOSE int bystander = watch_mappings(false);
    AUTO_CLOSE int last = watch_mappings(true);
    size_t page_size = (size_t)getpagesize();
    void *ring = mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, bystander, 0);
    if (ring == MAP_FAILED)
        return false;
    ioctl(first, PERF_EVENT_IOC_SET_OUTPUT, bystander);
    ioctl(last, PERF_EVENT_IOC_SET_OUTPUT, bystander);
    map_own_headers(page_size);
    bool leaks = count_flagged(ring) != 2;
    munmap(ring, 2 * page_size);
    return leaks;
}
