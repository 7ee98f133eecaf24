// The two halves of making a model.
#pragma once

#include "model/model.h"

// Each is false if the row cannot be believed. An interval's thread and handler are not checked.
bool model_pmc_add_source(struct model *model, const struct trace_pmc_source *row);
bool model_pmc_add_event(struct model *model, const struct trace_pmc_event *row);
bool model_pmc_add_interval(struct model *model, const struct trace_pmc_interval *row);

// Fills a zeroed model, mainly by the two steps below.
void model_load(struct model *model, struct trace_reader *reader);
// Takes in the rows as they are. Ids that are used but never defined get zeroed entries.
void model_read_rows(struct model *model, struct trace_reader *reader);
// Gives every entry a name.
void model_settle_names(struct model *model);
