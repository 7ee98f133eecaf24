#include "system/bpf/bpf.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "os/file.h"
#include "system/perf_access.h"

int bpf_call(enum bpf_cmd command, const union bpf_attr *attributes, size_t size)
{
    return (int)syscall(SYS_bpf, command, attributes, size);
}

int bpf_map_put(int map_fd, uint32_t key, const void *value)
{
    return BPF(BPF_MAP_UPDATE_ELEM, value, .map_fd = (uint32_t)map_fd, .key = (uintptr_t)&key,
               .value = (uintptr_t)value);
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
