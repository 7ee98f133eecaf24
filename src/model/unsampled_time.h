// The CPU time that the kernel charged to the target, but that the timer's samples do not cover.
// For a source that samples on overflow, it is the same part of the kernel's count.
//
// Left out, it would make every share too high. So the model has rows for it among the samples,
// with the mode MODE_NOT_SAMPLED and one frame, [not sampled]. They have time, but count as no
// samples. Each span between two readings of the kernel's account gets what it lacks.
#pragma once

#include "model/model.h"

#define NOT_SAMPLED_NAME "[not sampled]"

// Adds nothing if the samples fall short by no more than chance would explain. An extract has the
// rows already, since it lacks the other samples that they were worked out from.
void model_add_unsampled_time(struct model *model);
// False if that many samples of the source leave no gap. They need not be loaded, since each sample
// of such a source stands for one period.
bool model_would_add_unsampled_time(const struct model *model, uint32_t id, uint64_t samples);
