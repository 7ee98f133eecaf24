#include "capture/providers/slot.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "abi/request.h"
#include "base/text.h"
#include "capture/providers/listener.h"
#include "system/published/program_catalog.h"

static bool set_lock(const struct program_memory *memory, unsigned index, short type)
{
    return fcntl(memory->fd, F_OFD_SETLK, &(struct flock){type, SEEK_SET, index, 1}) == 0;
}

static bool shares_network(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/ns/net", pid);
    struct stat theirs, ours;
    return stat(path, &theirs) == 0 && stat("/proc/self/ns/net", &ours) == 0 &&
           theirs.st_ino == ours.st_ino;
}

// Another recorder that holds the lock now is only checking, and will leave the slot to us, since
// we are alive.
static bool find_inherited(const struct program_memory *memory, const struct kt_request *request,
                           struct slot *ret)
{
    for (unsigned index = 0; index < KT_MAX_SESSIONS; index++) {
        const struct kt_slot *slot = &memory->header->slots[index];
        if (slot->active && memory->header->requests[index].session == request->session) {
            set_lock(memory, index, F_WRLCK);
            *ret = (struct slot){index, slot->generation, .inherited = true};
            return true;
        }
    }
    return false;
}

bool slot_claim(const struct program_memory *memory, const struct kt_request *request,
                struct slot *ret)
{
    if (find_inherited(memory, request, ret))
        return true;
    for (unsigned index = 0; index < KT_MAX_SESSIONS; index++) {
        struct kt_slot *slot = &memory->header->slots[index];
        if (!set_lock(memory, index, F_WRLCK))
            continue;
        // The program may have claimed the slot for a recorder that has yet to come.
        if (slot->active && listener_exists(memory->header->requests[index].session)) {
            set_lock(memory, index, F_UNLCK);
            continue;
        }
        slot_disable(memory, (struct slot){index});
        slot->events_without_ring = 0;
        slot->out_of_reach = !shares_network(memory->pid);
        *ret = (struct slot){index, ++slot->generation};
        return true;
    }
    return false;
}

void slot_enable(const struct program_memory *memory, struct slot slot,
                 const struct kt_request *request)
{
    struct kt_memory *header = memory->header;
    if (slot.inherited)
        set_lock(memory, slot.index, F_WRLCK);
    if (header->slots[slot.index].active || !slot_is_held(memory, slot))
        return;
    memcpy(&header->requests[slot.index], request, kt_request_size(request));
    header->slots[slot.index].active = true;
    struct catalog_entry entry;
    for (unsigned id = 1, limit = catalog_limit(memory); id < limit; id++)
        if (catalog_read(memory, id, &entry))
            kt_set_wanted(header, id, slot.index, kt_request_wants(request, &entry.heading));
}

bool slot_is_held(const struct program_memory *memory, struct slot slot)
{
    return memory->header->slots[slot.index].generation == slot.generation;
}

void slot_disable(const struct program_memory *memory, struct slot slot)
{
    memory->header->slots[slot.index].active = false;
    for (unsigned id = 1, limit = catalog_limit(memory); id < limit; id++)
        kt_set_wanted(memory->header, id, slot.index, false);
}

void slot_release(const struct program_memory *memory, struct slot slot)
{
    slot_disable(memory, slot);
    memory->header->slots[slot.index].generation++;
    set_lock(memory, slot.index, F_UNLCK);
}
