#include "trace_writer/circular/narrow.h"

#include "trace_writer/circular/contents.h"

void circular_narrow(struct circular *circular, uint64_t from_ns)
{
    if (from_ns > circular->whole_from_ns)
        circular->whole_from_ns = from_ns;
}

void circular_select(struct circular *circular, uint64_t from_ns)
{
    circular->selected_ns = from_ns;
    circular_drop_before(circular, from_ns);
}

// A chunk's bytes are taken to be spread evenly over its time.
static double size_from(const struct circular *circular, uint64_t from_ns)
{
    double size = 0;
    vector_for_each (chunk, &circular->ring) {
        const struct chunk_header *header = &(*chunk)->header;
        if (header->last_ns < from_ns)
            continue;
        uint64_t kept_ns = header->last_ns - maximum(header->first_ns, from_ns) + 1;
        size += (double)(sizeof(*header) + header->stored_size) * (double)kept_ns /
                (double)(header->last_ns - header->first_ns + 1);
    }
    return size;
}

bool circular_narrow_to_size(struct circular *circular, uint64_t size)
{
    uint64_t before_ns = circular->whole_from_ns, low_ns = before_ns, high_ns = before_ns;
    vector_for_each (chunk, &circular->ring)
        high_ns = maximum(high_ns, (*chunk)->header.last_ns);
    while (low_ns < high_ns) {
        uint64_t middle_ns = low_ns + (high_ns - low_ns) / 2;
        if (size_from(circular, middle_ns) > (double)size)
            low_ns = middle_ns + 1;
        else
            high_ns = middle_ns;
    }
    circular_narrow(circular, low_ns);
    circular->lacks_room = true;
    return low_ns > before_ns;
}
