// What the kernel's account of a source means for its samples.
#pragma once

#include "model/model.h"

void source_add_tally(struct model_source *source, const struct trace_source_tally *row);

// It could not be opened, or it never got a counter.
bool source_is_not_counted(const struct model_source *source);
// Of the whole trace. The first tally of a circular one began before that.
bool source_count_is_known(const struct model *model, const struct model_source *source);
// It had a counter for only a part of the time.
bool source_is_multiplexed(const struct model_source *source);
// What its counts are multiplied by to make up for that.
double source_scale(const struct model_source *source);

// Multiplies each sample's period, once all the rows are in.
void model_scale_multiplexed(struct model *model);
// The period that a sample had before that.
uint64_t source_unscale(const struct model_source *source, uint64_t period);
// Sets each source's `may_be_throttled`, once all the rows are in.
void model_find_throttled(struct model *model);
