#include "capture/functions/loader_hold.h"

#include <sys/mman.h>
#include <unistd.h>

#include "system/bpf/bpf.h"

struct error *loader_hold_init(struct loader_hold *hold, const struct bpf_programs *programs,
                               struct timing_state *state, struct stream_set *streams)
{
    // A BPF ring starts with a page for each position. This ring only wakes us, so its data is not
    // mapped.
    int fd = bpf_programs_map(programs, "doorbell");
    size_t page_size = (size_t)getpagesize();
    void *read = mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    TRY(bpf_check_result(read == MAP_FAILED ? -1 : 0));
    hold->read_position = read;
    void *written = mmap(NULL, page_size, PROT_READ, MAP_SHARED, fd, (off_t)page_size);
    TRY(bpf_check_result(written == MAP_FAILED ? -1 : 0));
    hold->write_position = written;
    hold->state = state;
    vector_push(&streams->wake_fds, fd);
    return NULL;
}

void loader_hold_deinit(struct loader_hold *hold)
{
    if (hold->state)
        __atomic_store_n(&hold->state->served_ticket, UINT64_MAX, __ATOMIC_RELEASE);
    if (hold->read_position)
        munmap(hold->read_position, (size_t)getpagesize());
    if (hold->write_position)
        munmap((void *)hold->write_position, (size_t)getpagesize());
    *hold = (struct loader_hold){0};
}

void loader_hold_serve(struct loader_hold *hold)
{
    if (!hold->state)
        return;
    __atomic_store_n(&hold->state->served_ticket, hold->seen_ticket, __ATOMIC_RELEASE);
    __atomic_store_n(hold->read_position, __atomic_load_n(hold->write_position, __ATOMIC_ACQUIRE),
                     __ATOMIC_SEQ_CST);
    hold->seen_ticket = __atomic_load_n(&hold->state->tickets, __ATOMIC_SEQ_CST);
}

bool loader_hold_is_urgent(const struct loader_hold *hold)
{
    return hold->state && hold->seen_ticket != hold->state->served_ticket;
}
