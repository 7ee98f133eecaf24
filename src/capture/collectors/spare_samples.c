#include "capture/collectors/spare_samples.h"

#include <sys/mman.h>

#include "os/file.h"
#include "system/perf_access.h"

// A copy of the top of a stack takes this fraction of its ring.
#define COPIES_PER_RING 2048
#define MIN_COPY_SIZE 512
#define MAX_COPY_SIZE KIB

// Samples a fault of our own with a stack, and then without, and looks at the second record.
bool spare_samples_can_work(void)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_PAGE_FAULTS,
                                         .sample_period = 1,
                                         .sample_type = PERF_SAMPLE_IP,
                                         .exclude_kernel = true};
    AUTO_CLOSE int bare_fd = perf_event_open(&attributes, 0, ANY_CPU);
    attributes.sample_type |= PERF_SAMPLE_STACK_USER;
    attributes.sample_stack_user = MIN_COPY_SIZE;
    AUTO_CLOSE int stack_fd = perf_event_open(&attributes, 0, ANY_CPU);
    size_t page_size = (size_t)getpagesize();
    char *ring = mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, bare_fd, 0);
    char *fresh = mmap(NULL, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool works = stack_fd >= 0 && ring != MAP_FAILED && fresh != MAP_FAILED;
    if (works) {
        (void)*(volatile char *)fresh;
        works = ((volatile struct perf_event_header *)(ring + page_size))->size ==
                sizeof(struct perf_event_header) + sizeof(uint64_t);
    }
    if (ring != MAP_FAILED)
        munmap(ring, 2 * page_size);
    if (fresh != MAP_FAILED)
        munmap(fresh, page_size);
    return works;
}

static bool keep_unless_duplicate(struct spare_samples *spare, const struct sample_facts *sample,
                                  unsigned duplicates_to_come)
{
    struct latest_sample *latest = vector_slot(&spare->latest, sample->origin.cpu);
    bool is_duplicate = latest->duplicates_to_come > duplicates_to_come &&
                        latest->tid == sample->origin.tid && latest->address == sample->address;
    *latest = (struct latest_sample){sample->origin.tid, duplicates_to_come, sample->address};
    return !is_duplicate;
}

static bool keep_whole(void *context, struct sample_facts *sample)
{
    return keep_unless_duplicate(context, sample, SPARE_SAMPLERS);
}

static bool keep_spare(void *context, struct sample_facts *sample)
{
    struct spare_sampler *own = context;
    return keep_unless_duplicate(own->owner, sample, (unsigned)(own - own->owner->samplers));
}

struct error *spare_samples_open(struct spare_samples *spare, struct sampler *whole,
                                 const struct id_vector *cpus)
{
    struct trace_source source = {.id = whole->source, .period = whole->period};
    size_t ring_size = whole->stream.scope->ring_size / SPARE_SAMPLERS;
    size_t top_size = maximum(ring_size / COPIES_PER_RING, (size_t)MIN_COPY_SIZE);
    whole->keep = keep_whole;
    whole->stream.context = spare;
    whole->stream.filter_loss = stream_report_no_loss;
    while (spare->count < SPARE_SAMPLERS) {
        bool is_last_resort = !spare->count;
        struct spare_sampler *own = &spare->samplers[spare->count++];
        TRY(sampler_open(&own->sampler, whole->stream.set, source, cpus, ring_size));
        own->owner = spare;
        own->sampler.is_spare = true;
        own->sampler.stack_copy_size =
            is_last_resort ? 0 : (uint32_t)minimum(top_size, MAX_COPY_SIZE);
        own->sampler.keep = keep_spare;
        own->sampler.stream.context = own;
        own->sampler.stream.filter_loss = is_last_resort ? NULL : stream_report_no_loss;
    }
    return NULL;
}

void spare_samples_close(struct spare_samples *spare)
{
    for (unsigned i = 0; i < spare->count; i++)
        sampler_close(&spare->samplers[i].sampler);
    vector_deinit(&spare->latest);
}
