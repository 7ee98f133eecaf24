// The steps of making a model.
#pragma once

#include "model/model.h"

// Fewer load in a few milliseconds, so none of them is left out.
#define MIN_UNLOADED_ROWS 100000

// Each is false if the row cannot be believed. An interval's thread and handler are not checked.
bool model_pmc_add_source(struct model *model, const struct trace_pmc_source *row);
bool model_pmc_add_event(struct model *model, const struct trace_pmc_event *row);
bool model_pmc_add_interval(struct model *model, const struct trace_pmc_interval *row);

// Takes in the rows of a chunk as they are. An id that is used but not defined gets a placeholder.
void model_read_chunk(struct model *model, struct trace_chunk *chunk);
// Tells base/progress.h how far into the file `chunk` is.
void model_report_progress(const struct model *model, const char *task,
                           const struct trace_chunk *chunk);
// The part that a table belongs to, or 0 for one that is always loaded.
unsigned model_part_of(uint32_t table);
// Reads the chunks that have arrived: some now, and the rest into the lists of chunks.
void model_read_arrived(struct model *model);

// Decodes the first of `row_chunks`, from `*next` on, that is of `table`. False if there is none.
bool model_stream_chunk(const struct model *model, uint32_t table, size_t *next,
                        trace_row_handler *handler, void *context);

// Gives each definition without a name a placeholder, and points those that lack what they refer to
// at one.
void model_mend(struct model *model);
// Once all the definitions are in.
void model_tell_names_apart(struct model *model);
void model_name_unnamed(struct model *model, struct model_function *function);
// After the samples have changed: finds their frames, and their sources' totals.
void model_digest_samples(struct model *model);
// Once the rows of `parts` have been read.
void model_finish_parts(struct model *model, unsigned parts);
