#include "sdk/segments.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "abi/ring.h"

// Asking whether a thread has ended takes a system call. Stopping after this many leaves, at
// worst, about one unused segment for every so many in use.
#define MAX_LIVENESS_CHECKS 16
#define ALIGNED_ROOM_FRACTION 16

// Where the unused part of the file begins, and the address at which its first page is mapped.
// A segment is mapped by extending that page's mapping, since the descriptor may have been closed.
union frontier {
    struct {
        uint64_t offset_units : 28, address_pages : 36;
    };
    uint64_t word;
};

#define ADDRESS_SHIFT 12

SMALL_STATE struct kt_segment_use *_Atomic kt_segments;
SMALL_STATE static _Atomic uint32_t segment_count, next_to_try;
SMALL_STATE static _Atomic uint32_t list_capacity; // Set once, before the list is mapped.
SMALL_STATE static _Atomic uint64_t frontier;
SMALL_STATE static uint64_t file_size;

static uint64_t frontier_word(uint64_t offset, const char *address)
{
    return (union frontier){{offset / KT_SEGMENT_UNIT, (uintptr_t)address >> ADDRESS_SHIFT}}.word;
}

uint32_t kt_segments_count(void)
{
    uint32_t count = segment_count;
    return count < list_capacity ? count : list_capacity;
}

uint64_t kt_address_limit(void)
{
    struct rlimit limit = {RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    return limit.rlim_cur;
}

uint64_t kt_segments_file_room(void)
{
    uint64_t used = (uint64_t)(union frontier){.word = frontier}.offset_units * KT_SEGMENT_UNIT;
    return file_size > used ? file_size - used : 0;
}

static char *page_of(void *address)
{
    return (char *)((uintptr_t)address & -(uintptr_t)getpagesize());
}

// Includes the first page of the next segment.
uint64_t kt_segment_mapped_size(const struct kt_segment_use *segment)
{
    char *address = segment->address;
    return (uint64_t)(address - page_of(address)) + segment->size + (uint64_t)getpagesize();
}

void kt_segments_start(uint64_t size)
{
    file_size = size;
    frontier = frontier_word(KT_HEADER_SIZE, (char *)kt_memory + KT_HEADER_SIZE);
}

void kt_segments_forget(void)
{
    for (uint32_t i = 0; i < kt_segments_count(); i++) {
        struct kt_segment_use *segment = kt_segment_at(i);
        size_t size = kt_segment_mapped_size(segment);
        // If a signal handler forked, the write that it interrupted will go on, and must not land
        // in the parent's ring.
        if (segment->address && kt_depth)
            (void)mmap(page_of(segment->address), size, PROT_READ | PROT_WRITE,
                       MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        else if (segment->address)
            munmap(page_of(segment->address), size);
        segment->kind = 0;
        if (!kt_depth)
            memset(segment, 0, sizeof(*segment));
    }
    if (!kt_depth)
        segment_count = 0;
    file_size = 0;
}

// Maps `size` bytes from `first_page` on, with the byte at `aligned` at the start of a huge page.
static char *map_aligned(void *first_page, size_t size, size_t aligned)
{
    char *room = mmap(NULL, size + HUGE_PAGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return MAP_FAILED;
    size_t before = -((uintptr_t)room + aligned) % HUGE_PAGE_SIZE;
    char *address = mremap(first_page, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, room + before);
    // After a failure, the range between these two may be another thread's already.
    munmap(room, before);
    munmap(room + before + size, HUGE_PAGE_SIZE - before);
    return address;
}

// A ring can have huge pages only if its data starts at a huge page boundary, both in the file and
// in memory. Under a limit, no room is spent on that.
static bool deserves_alignment(enum kt_segment_kind kind, uint64_t size)
{
    return kind == KT_SEGMENT_RING && size > HUGE_PAGE_SIZE && getpagesize() == 4096 &&
           kt_address_limit() == UINT64_MAX &&
           kt_segments_file_room() / ALIGNED_ROOM_FRACTION > size;
}

static void *map_next(uint64_t size, bool aligns, uint64_t *ret_offset)
{
    size_t page_size = (size_t)getpagesize();
    for (union frontier old = {.word = frontier};;) {
        uint64_t first = (uint64_t)old.offset_units * KT_SEGMENT_UNIT;
        uint64_t gap = aligns ? -(first + KT_RING_DATA_OFFSET) % HUGE_PAGE_SIZE : 0;
        uint64_t offset = *ret_offset = first + gap;
        if (offset + size > file_size)
            return NULL;
        void *first_page = (void *)((uintptr_t)old.address_pages << ADDRESS_SHIFT);
        // Under mlockall, the new mapping would be locked like this one, and filled in whole.
        munlock(first_page, page_size);
        char *address =
            aligns ? map_aligned(first_page, gap + size + page_size, gap + KT_RING_DATA_OFFSET)
                   : MAP_FAILED;
        if (address == MAP_FAILED)
            address = mremap(first_page, 0, gap + size + page_size, MREMAP_MAYMOVE);
        if (address == MAP_FAILED)
            return NULL;
        if (gap)
            munmap(address, gap);
        address += gap;
        if (atomic_compare_exchange_strong(&frontier, &old.word,
                                           frontier_word(offset + size, address + size)))
            return address;
        munmap(address, size + page_size);
    }
}

// Where nothing can be shared, as under an emulator, the program can still read its own figures.
static void *map_private(uint64_t size)
{
    void *address = mmap(NULL, size + (size_t)getpagesize(), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return address == MAP_FAILED ? NULL : address;
}

static bool map_list(void)
{
    if (kt_segments)
        return true;
    // Under ulimit -v only so many segments fit: small rings get a sixteenth of the limit.
    uint64_t possible = kt_address_limit() / KT_SEGMENT_UNIT / 2 + 1;
    atomic_compare_exchange_strong(&list_capacity, &(uint32_t){0},
                                   possible < KT_MAX_SEGMENTS ? (uint32_t)possible
                                                              : KT_MAX_SEGMENTS);
    size_t size = list_capacity * sizeof(*kt_segments);
    struct kt_segment_use *none = NULL, *list = mmap(NULL, size, PROT_READ | PROT_WRITE,
                                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (list == MAP_FAILED)
        return false;
    // A huge page would commit half of the list at once.
    madvise(list, size, MADV_NOHUGEPAGE);
    if (!atomic_compare_exchange_strong(&kt_segments, &none, list))
        munmap(list, size);
    return true;
}

struct kt_segment_use *kt_segment_add(enum kt_segment_kind kind, uint64_t size)
{
    if (!map_list() || segment_count >= list_capacity)
        return NULL;
    uint64_t offset, unused = size < KT_SEGMENT_UNIT ? KT_SEGMENT_UNIT - size : 0;
    char *start = map_next(unused + size, deserves_alignment(kind, size), &offset);
    char *shared = start ? start + unused : NULL;
    if (page_of(shared) != start)
        munmap(start, (size_t)(page_of(shared) - start));
    void *address = shared || kind != KT_SEGMENT_PROBES ? shared : map_private(size);
    uint32_t index = address ? segment_count++ : KT_MAX_SEGMENTS;
    if (index >= list_capacity)
        return NULL;
    struct kt_segment_use *segment = kt_segment_at(index);
    segment->size = size;
    segment->kind = kind;
    segment->tid = gettid();
    segment->address = address;
    if (!shared)
        kt_memory->private_segments++;
    else
        kt_memory->segments[kt_memory->segment_count++ % KT_MAX_SEGMENTS] = (union kt_segment){
            {kind, offset / KT_SEGMENT_UNIT, (unused + size) / KT_SEGMENT_UNIT}}.word;
    return segment;
}

struct kt_segment_use *kt_segment_reuse(enum kt_segment_kind kind, kt_segment_test *suits,
                                        const void *context)
{
    int self = gettid();
    uint32_t count = kt_segments_count(), first = next_to_try;
    for (uint32_t i = 0, checks = 0; i < count && checks < MAX_LIVENESS_CHECKS; i++) {
        uint32_t index = (first + i) % count;
        struct kt_segment_use *segment = kt_segment_at(index);
        if (!segment->address || segment->kind != kind || !suits(segment, context))
            continue;
        next_to_try = index + 1;
        int owner = segment->tid;
        checks += owner != 0;
        if ((!owner || (tgkill(getpid(), owner, 0) < 0 && errno == ESRCH)) &&
            atomic_compare_exchange_strong(&segment->tid, &owner, self))
            return segment;
    }
    return NULL;
}

struct kt_segment_use *kt_segment_take(enum kt_segment_kind kind, uint64_t size,
                                       kt_segment_test *suits, const void *context)
{
    return kt_segment_reuse(kind, suits, context) ?: kt_segment_add(kind, size);
}
