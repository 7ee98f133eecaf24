#include "capture/sources/spare_samples.h"

// Each has about 250 bytes of its own, and this part of the ring for its stack.
#define COPIES_PER_RING 4096
#define MIN_COPY_SIZE 64
#define MAX_COPY_SIZE KIB

static bool note_first(void *context, struct sample_facts *sample)
{
    *vector_slot(&((struct spare_samples *)context)->latest, sample->origin.cpu) = *sample;
    return true;
}

static bool keep_unless_twin(void *context, struct sample_facts *sample)
{
    struct sample_facts *latest =
        vector_slot(&((struct spare_samples *)context)->latest, sample->origin.cpu);
    bool is_twin = latest->period && latest->origin.tid == sample->origin.tid &&
                   latest->address == sample->address;
    *latest = (struct sample_facts){0};
    return !is_twin;
}

static uint64_t no_loss(void *context, uint64_t count)
{
    return 0;
}

struct error *spare_samples_open(struct spare_samples *spare, struct sampler *first,
                                 const struct id_vector *cpus)
{
    struct capture *capture = first->stream.capture;
    struct sampler *sampler = &spare->sampler;
    TRY(sampler_open(sampler, capture, first->source, cpus));
    sampler->is_spare = true;
    sampler->stack_copy_size = (uint32_t)minimum(
        maximum(capture->ring_size / COPIES_PER_RING, (size_t)MIN_COPY_SIZE), MAX_COPY_SIZE);
    sampler->keep = keep_unless_twin;
    first->keep = note_first;
    first->stream.judge_loss = no_loss;
    first->stream.context = sampler->stream.context = spare;
    return NULL;
}

void spare_samples_close(struct spare_samples *spare)
{
    sampler_close(&spare->sampler);
    vector_deinit(&spare->latest);
}
