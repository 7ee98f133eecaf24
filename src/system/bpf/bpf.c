#include "system/bpf/bpf.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "os/file.h"
#include "system/perf_access.h"

int bpf_call(enum bpf_cmd command, union bpf_attr *attributes, size_t size)
{
    return (int)syscall(SYS_bpf, command, attributes, size);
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

void bpf_map_visit(int map_fd, size_t key_size, size_t value_size,
                   void (*visit)(void *context, const void *key, const void *value), void *context)
{
    const uint32_t at_once = 1024;
    AUTO_FREE char *keys = allocate(at_once, key_size);
    AUTO_FREE char *values = allocate(at_once, value_size);
    uint64_t position = 0;
    for (bool has_more = true; has_more;) {
        union bpf_attr call = {.batch = {(uintptr_t)&position, (uintptr_t)&position,
                                         (uintptr_t)keys, (uintptr_t)values, at_once,
                                         (uint32_t)map_fd}};
        has_more = bpf_call(BPF_MAP_LOOKUP_BATCH, &call, sizeof(call.batch)) == 0;
        uint32_t count = has_more || errno == ENOENT ? call.batch.count : 0;
        for (uint32_t i = 0; i < count; i++)
            visit(context, keys + i * key_size, values + i * value_size);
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
