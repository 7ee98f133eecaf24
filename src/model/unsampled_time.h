// The CPU time that the kernel charged to the target, but that the timer's samples do not cover.
// For a source that samples on overflow, it is the same part of the kernel's count.
//
// Leaving that time out would make every share too high, so the model adds rows for it among the
// samples, with the mode MODE_NOT_SAMPLED and one frame, [not sampled]. These rows have time but a
// sample count of 0. Each interval between two readings of the CPU time gets its own shortfall.
#pragma once

#include "model/model.h"

#define NOT_SAMPLED_NAME "[not sampled]"

// Adds nothing if the samples fall short by no more than chance would explain. An extract has the
// rows already, since it lacks the other samples that they were worked out from.
void model_add_unsampled_time(struct model *model);
// False if `samples` samples of the source leave no significant gap. The samples need not be
// loaded, since each stands for one period.
bool model_would_add_unsampled_time(const struct model *model, uint32_t id, uint64_t samples);
