#include "sdk/sessions.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi/request.h"
#include "abi/ring.h"
#include "sdk/announcement.h"
#include "sdk/catalog.h"
#include "sdk/segments.h"

static unsigned hex_digit(char digit)
{
    return (digit & 15) + (digit >= 'a' ? 9 : 0);
}

static bool decode_request(const char *text, size_t length, struct kt_request *ret)
{
    if (length > 2 * sizeof(*ret))
        return false;
    for (size_t i = 0; i < length / 2; i++)
        ((uint8_t *)ret)[i] = (uint8_t)(hex_digit(text[2 * i]) << 4 | hex_digit(text[2 * i + 1]));
    return ret->version == KT_MEMORY_VERSION && length == 2 * kt_request_size(ret);
}

void kt_sessions_read_environment(struct kt_memory *memory)
{
    const char *text = secure_getenv(KT_REQUESTS_VARIABLE);
    for (unsigned slot = 0; text && *text && slot < KT_MAX_SESSIONS;) {
        size_t length = strcspn(text, ":");
        if (decode_request(text, length, &memory->requests[slot]))
            memory->slots[slot++].active = true;
        text += length + (text[length] == ':');
    }
}

void kt_sessions_copy(struct kt_memory *child, const struct kt_memory *parent)
{
    for (unsigned slot = 0; slot < KT_MAX_SESSIONS; slot++) {
        if (!parent->slots[slot].active)
            continue;
        memcpy(&child->requests[slot], &parent->requests[slot],
               kt_request_size(&parent->requests[slot]));
        child->slots[slot].active = true;
    }
}

void kt_sessions_apply(unsigned id)
{
    const struct kt_entry *entry = kt_catalog_entry(id);
    for (unsigned index = 0; entry && index < KT_MAX_SESSIONS; index++) {
        // A recorder that activates the slot after this test sees the entry, and sets its bit. If
        // the slot changes hands meanwhile, what was set for its previous session is corrected.
        const struct kt_slot *slot = &kt_memory->slots[index];
        for (bool settled = !slot->active; !settled;) {
            uint32_t generation = slot->generation;
            bool active = slot->active;
            kt_set_wanted(kt_memory, id, index,
                          active && kt_request_wants(&kt_memory->requests[index], entry));
            settled = generation == slot->generation && active == slot->active;
        }
    }
}

static void deactivate(unsigned slot)
{
    kt_memory->slots[slot].active = false;
    for (unsigned id = 1; id < kt_catalog_limit(kt_memory); id++)
        kt_set_wanted(kt_memory, id, slot, false);
}

bool kt_sessions_join(void)
{
    unsigned joined = 0, limit = kt_catalog_limit(kt_memory);
    for (unsigned slot = 0; slot < KT_MAX_SESSIONS; slot++)
        joined |= kt_memory->slots[slot].active << slot;
    for (unsigned id = 1; joined && id < limit; id++)
        kt_sessions_apply(id);
    kt_memory->magic = KT_MEMORY_MAGIC;

    for (unsigned slot = 0; slot < KT_MAX_SESSIONS; slot++) {
        if (!(joined >> slot & 1) || kt_announce(slot))
            continue;
        joined &= ~(1U << slot);
        // A recorder that has found us by now may have taken the slot, which changes its
        // generation.
        if (!kt_memory->slots[slot].generation)
            deactivate(slot);
    }
    return joined;
}

bool kt_sessions_can_deliver(unsigned slot)
{
    enum kt_delivery delivery = kt_check_delivery(slot);
    if (delivery == KT_RECORDER_GONE)
        deactivate(slot);
    return delivery == KT_DELIVERABLE;
}

static void evict(unsigned slot, uint32_t generation)
{
    deactivate(slot);
    for (uint32_t i = 0; i < kt_segments_count(); i++) {
        const struct kt_segment_use *use = kt_segment_at(i);
        if (use->session_tag == kt_ring_session_tag(slot, generation) &&
            use->size != KT_SMALL_RING_SIZE)
            madvise((char *)use->address + KT_RING_DATA_OFFSET, use->size - KT_RING_DATA_OFFSET,
                    MADV_REMOVE);
    }
    kt_memory->slots[slot].generation++;
}

// A live recorder holds the slot's lock or, if it has yet to come to us, listens on its socket.
// Without our descriptor there is only the socket to go by.
bool kt_sessions_check(unsigned slot, uint32_t generation)
{
    // Our threads share the OFD lock, so it does not exclude them from each other.
    if (atomic_flag_test_and_set(&kt_fork_state.checking))
        return true;
    int saved_errno = errno, fd = kt_process_descriptor();
    bool unheld = fd < 0 ? !kt_memory->slots[slot].out_of_reach
                         : fcntl(fd, F_OFD_SETLK, &(struct flock){F_WRLCK, SEEK_SET, slot, 1}) == 0;
    bool dead = unheld && kt_memory->slots[slot].generation == generation &&
                !kt_recorder_listens(&kt_memory->requests[slot]);
    if (dead)
        evict(slot, generation);
    if (unheld && fd >= 0)
        fcntl(fd, F_OFD_SETLK, &(struct flock){F_UNLCK, SEEK_SET, slot, 1});
    errno = saved_errno;
    atomic_flag_clear(&kt_fork_state.checking);
    return !dead;
}
