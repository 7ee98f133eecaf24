#include "capture/merge.h"

#include "base/numbers.h"
#include "capture/copier/copier.h"
#include "capture/drainers.h"
#include "os/clock.h"

// Starting a process makes a burst of urgent records. They are gathered for this long, instead of
// waking for each one.
#define BURST_NS NS_PER_MS

void merge_deinit(struct merge *merge)
{
    vector_deinit(&merge->heap);
    vector_deinit(&merge->waited);
}

bool merge_wait(struct merge *merge, int other_fd, uint64_t timeout_ns)
{
    merge->waited.count = 0;
    vector_push(&merge->waited, (struct pollfd){.fd = other_fd, .events = POLLIN});
    vector_for_each (stream, &merge->streams->list)
        if (!merge->busy || !(*stream)->urgent)
            vector_for_each (ring, &(*stream)->rings)
                vector_push(&merge->waited, (struct pollfd){.fd = ring->fd, .events = POLLIN});
    vector_for_each (fd, &merge->streams->wake_fds)
        vector_push(&merge->waited, (struct pollfd){.fd = *fd, .events = POLLIN});
    if (merge->busy)
        timeout_ns = minimum(timeout_ns, BURST_NS);
    struct timespec timeout = timespec_from_ns(timeout_ns);
    return ppoll(merge->waited.items, merge->waited.count, &timeout, NULL) > 0 &&
           merge->waited.items[0].revents;
}

bool merge_has_urgent_records(const struct merge *merge)
{
    vector_for_each (stream, &merge->streams->list) {
        for (size_t i = 0; (*stream)->urgent && i < (*stream)->rings.count; i++) {
            struct ring *ring = &(*stream)->rings.items[i];
            ring_refresh(ring);
            if (ring->tail != ring->head)
                return true;
        }
    }
    return false;
}

static void sift_down(struct merge *merge, size_t index)
{
    struct merge_input *heap = merge->heap.items;
    for (size_t child; (child = 2 * index + 1) < merge->heap.count; index = child) {
        child += child + 1 < merge->heap.count && heap[child + 1].time < heap[child].time;
        if (heap[index].time <= heap[child].time)
            return;
        struct merge_input parent = heap[index];
        heap[index] = heap[child];
        heap[child] = parent;
    }
}

static void build_heap(struct merge *merge)
{
    merge->heap.count = 0;
    merge->busy = false;
    vector_for_each (stream, &merge->streams->list) {
        vector_for_each (ring, &(*stream)->rings) {
            ring_refresh(ring);
            if (ring->tail == ring->head || !(*stream)->decode)
                continue;
            merge->busy |= (*stream)->urgent;
            vector_push(&merge->heap,
                        (struct merge_input){*stream, ring, stream_record_time(*stream, ring)});
        }
    }
    for (size_t index = merge->heap.count / 2; index-- > 0;)
        sift_down(merge, index);
}

void merge_drain(struct merge *merge, uint64_t clock_ns)
{
    build_heap(merge);
    while (merge->heap.count && merge->heap.items[0].time <= clock_ns) {
        struct merge_input *oldest = &merge->heap.items[0];
        stream_read_record(oldest->stream, oldest->ring);
        if (oldest->ring->tail == oldest->ring->head)
            *oldest = merge->heap.items[--merge->heap.count];
        else
            oldest->time = stream_record_time(oldest->stream, oldest->ring);
        sift_down(merge, 0);
    }
    if (merge->streams->drainers)
        drainers_finish(merge->streams->drainers);
    if (merge->streams->copier)
        copier_catch_up(merge->streams->copier, clock_ns);
    vector_for_each (stream, &merge->streams->list) {
        stream_note_emptied(*stream);
        stream_report_drops(*stream);
    }
}
