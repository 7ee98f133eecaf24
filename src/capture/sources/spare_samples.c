#include "capture/sources/spare_samples.h"

// The top of a stack gets this part of its ring.
#define COPIES_PER_RING 2048
#define MIN_COPY_SIZE 512
#define MAX_COPY_SIZE KIB

static bool keep_unless_twin(struct spare_samples *spare, const struct sample_facts *sample,
                             unsigned twins_to_come)
{
    struct latest_sample *latest = vector_slot(&spare->latest, sample->origin.cpu);
    bool is_twin = latest->twins_to_come > twins_to_come && latest->tid == sample->origin.tid &&
                   latest->address == sample->address;
    *latest = (struct latest_sample){sample->origin.tid, twins_to_come, sample->address};
    return !is_twin;
}

static bool keep_whole(void *context, struct sample_facts *sample)
{
    return keep_unless_twin(context, sample, SPARE_SAMPLERS);
}

static bool keep_spare(void *context, struct sample_facts *sample)
{
    struct spare_sampler *own = context;
    return keep_unless_twin(own->owner, sample, (unsigned)(own - own->owner->samplers));
}

static uint64_t no_loss(void *context, uint64_t count)
{
    return 0;
}

struct error *spare_samples_open(struct spare_samples *spare, struct sampler *whole,
                                 const struct id_vector *cpus)
{
    struct capture *capture = whole->stream.capture;
    size_t ring_size = capture->ring_size / SPARE_SAMPLERS;
    size_t top_size = maximum(ring_size / COPIES_PER_RING, (size_t)MIN_COPY_SIZE);
    whole->keep = keep_whole;
    whole->stream.context = spare;
    whole->stream.judge_loss = no_loss;
    while (spare->count < SPARE_SAMPLERS) {
        bool is_last_resort = !spare->count;
        struct spare_sampler *own = &spare->samplers[spare->count++];
        TRY(sampler_open(&own->sampler, capture, whole->source, cpus, ring_size));
        own->owner = spare;
        own->sampler.is_spare = true;
        own->sampler.stack_copy_size =
            is_last_resort ? 0 : (uint32_t)minimum(top_size, MAX_COPY_SIZE);
        own->sampler.keep = keep_spare;
        own->sampler.stream.context = own;
        own->sampler.stream.judge_loss = is_last_resort ? NULL : no_loss;
    }
    return NULL;
}

void spare_samples_close(struct spare_samples *spare)
{
    for (unsigned i = 0; i < spare->count; i++)
        sampler_close(&spare->samplers[i].sampler);
    vector_deinit(&spare->latest);
}
