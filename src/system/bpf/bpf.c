#include "system/bpf/bpf.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "os/file.h"
#include "system/perf_access.h"

// Above the size of any of our maps. A bound is needed because the kernel restarts from the first
// key when it is given a removed one.
#define MAX_VISITS (1 << 20)

int bpf_call(enum bpf_cmd command, union bpf_attr *attributes, size_t size)
{
    return (int)syscall(SYS_bpf, command, attributes, size);
}

int bpf_map_read(int map_fd, const void *key, void *ret_value)
{
    return BPF(BPF_MAP_LOOKUP_ELEM, flags, .map_fd = (uint32_t)map_fd, .key = (uintptr_t)key,
               .value = (uintptr_t)ret_value);
}

int bpf_map_store(int map_fd, const void *key, const void *value)
{
    return BPF(BPF_MAP_UPDATE_ELEM, value, .map_fd = (uint32_t)map_fd, .key = (uintptr_t)key,
               .value = (uintptr_t)value);
}

int bpf_map_remove(int map_fd, const void *key)
{
    return BPF(BPF_MAP_DELETE_ELEM, key, .map_fd = (uint32_t)map_fd, .key = (uintptr_t)key);
}

int bpf_map_put(int map_fd, uint32_t key, const void *value)
{
    return bpf_map_store(map_fd, &key, value);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes it.
static bool find_next_key(int map_fd, const char *key, char *ret)
{
    return BPF(BPF_MAP_GET_NEXT_KEY, next_key, .map_fd = (uint32_t)map_fd, .key = (uintptr_t)key,
               .next_key = (uintptr_t)ret) == 0;
}

// During a lookup, the kernel runs no kprobe's program on that CPU, so an interrupt's calls are
// lost. Here that lasts for one element. A batch lookup would be quicker, but there it lasts for
// each run of empty buckets, which in a sparse map is nearly the whole call.
void bpf_map_visit(int map_fd, size_t key_size, size_t value_size,
                   void (*visit)(void *context, const void *key, const void *value), void *context)
{
    AUTO_FREE char *key = allocate(2, key_size);
    AUTO_FREE char *value = allocate(1, value_size);
    char *next = key + key_size;
    bool has_next = find_next_key(map_fd, NULL, next);
    for (unsigned i = 0; has_next && i < MAX_VISITS; i++) {
        memcpy(key, next, key_size);
        has_next = find_next_key(map_fd, key, next);
        if (bpf_map_read(map_fd, key, value) == 0)
            visit(context, key, value);
    }
}

int bpf_open_tracepoint_holder(uint64_t tracepoint_id)
{
    struct perf_event_attr holder = {
        .type = PERF_TYPE_TRACEPOINT, .config = tracepoint_id, .disabled = true};
    return perf_event_open(&holder, 0, -1);
}

struct error *bpf_check_result(int result)
{
    return result >= 0 ? NULL
                       : error_advice(error_system(errno, "cannot use BPF"),
                                      "run with sudo; in Docker, add --cap-add BPF");
}

struct error *bpf_check_access(void)
{
    // This type of map always takes the privilege that a tracing program does.
    AUTO_CLOSE int fd = BPF(BPF_MAP_CREATE, max_entries, .map_type = BPF_MAP_TYPE_LRU_HASH,
                            .key_size = 1, .value_size = 1, .max_entries = 1);
    return bpf_check_result(fd);
}
