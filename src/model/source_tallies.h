// Applies the kernel's totals for a source (count, running time, throttling) to its samples.
#pragma once

#include "model/model.h"

void source_add_tally(struct model_source *source, const struct trace_source_tally *row);

// Whether the source could not be opened, or never got a hardware counter.
bool source_is_not_counted(const struct model_source *source);
// Whether the count covers exactly this trace. A circular trace's first tally starts earlier.
bool source_count_is_known(const struct model *model, const struct model_source *source);
// Whether the source had a hardware counter for only part of the time.
bool source_is_multiplexed(const struct model_source *source);
// The factor that corrects the source's counts for multiplexing.
double source_scale(const struct model_source *source);

// Scales each sample's period for multiplexing. Call once all the rows are read.
void model_scale_multiplexed(struct model *model);
// Returns the period that a sample had before `model_scale_multiplexed`.
uint64_t source_unscale(const struct model_source *source, uint64_t period);
// Sets each source's `may_be_throttled`, once all the rows are in.
void model_find_throttled(struct model *model);
